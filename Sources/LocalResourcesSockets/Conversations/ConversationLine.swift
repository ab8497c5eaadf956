import Foundation
import LocalResourcesCore

/// One line of a `.ws` file. docs/live-connections.md has the grammar.
package struct ConversationLine: Sendable, Equatable {
  package enum Timing: Sendable, Equatable {
    case inTurn
    /// A client's may come at any time. A server's answers the client's one above it.
    case heartbeat
    case every(seconds: Int)
  }

  /// Stands for any binary message, as one with a secret in it must.
  static let anyBytes: String = "base64 {{any}}"

  package let isFromClient: Bool
  package var timing: Timing = .inTurn
  /// A text may have slots. Nil for ``anyBytes``.
  package var message: SocketMessage?

  package init(isFromClient: Bool, timing: Timing = .inTurn, message: SocketMessage?) {
    self.isFromClient = isFromClient
    self.timing = timing
    self.message = message
  }

  package var text: String {
    let lead: String =
      switch timing {
      case .inTurn: ""
      case .heartbeat: "heartbeat "
      case .every(let seconds): "every \(seconds)s "
      }
    let start = (isFromClient ? "> " : "< ") + lead
    switch message {
    case nil: return start + Self.anyBytes
    case .binary(let data): return (start + "base64 " + data.base64EncodedString()).trimmed
    case .close(let code, let reason):
      return (start + "close \(code) " + TextFile.lines(of: reason).joined(separator: " ")).trimmed
    case .text(let text):
      let readsBack = !text.utf8.contains { $0 < .space } && (try? Self(start + text)) == self
      return start + (readsBack ? text : "text " + JSONScanner.quoted(text))
    }
  }
}

extension ConversationLine {
  /// Nil for a blank line or a comment.
  /// - Throws: A sentence that needs the file and the line before it.
  package init?(_ raw: String) throws {
    let line = raw.trimmed
    guard let mark = line.utf8.first, mark != .numberSign else { return nil }
    guard mark == .lessThan || mark == .greaterThan else {
      throw FixtureError(
        "a line starts with < for the server, > for the client or # for a comment. Write a line break as in `< text \"a\\nb\"`."
      )
    }
    isFromClient = mark == .greaterThan
    var rest = String(decoding: line.utf8.dropFirst(), as: UTF8.self).trimmed
    if case ("heartbeat", let tail?) = rest.cut(at: " ") {
      (timing, rest) = (.heartbeat, tail.trimmed)
    } else if case ("every", let tail?) = rest.cut(at: " "), tail.utf8.first?.isDigit == true {
      guard case (let period, let beat?) = tail.cut(at: " "), period.hasSuffix("s"), !isFromClient,
        let seconds = String(period.dropLast()).wholeNumber, (1...86400).contains(seconds)
      else { throw FixtureError("a server's own heartbeat is written as in `< every 25s ping`.") }
      (timing, rest) = (.every(seconds: seconds), beat.trimmed)
    }
    message = isFromClient && rest == Self.anyBytes ? nil : try Self.message(spelled: rest)
  }

  private static func message(spelled text: String) throws -> SocketMessage {
    switch text.cut(at: " ") {
    case ("", nil): throw FixtureError("the line has no message. Write an empty one as `text \"\"`.")
    case ("close", nil): return .close(CloseCode.normal)
    case ("close", let rest?) where rest.utf8.first?.isDigit == true:
      let (digits, reason) = rest.cut(at: " ")
      guard let code = digits.wholeNumber,
        CloseCode.mayBeSent(code) || [CloseCode.absent, CloseCode.broken].contains(code)
      else {
        throw FixtureError("that is no close code. Write one such as 1000, 1001, 1011 or 4000.")
      }
      return .close(code, reason: reason?.trimmed ?? "")
    case ("base64", let rest):
      guard let data = Data(base64Encoded: rest?.trimmed ?? "") else {
        throw FixtureError("that is not base64. For a text that starts with the word, write `text \"base64 …\"`.")
      }
      return .binary(data)
    case ("text", let rest?) where rest.hasPrefix("\""):
      guard let string = (try? JSONTree(Data("[\(rest)]".utf8), name: ""))?.elements, string.count == 1,
        let text = string[0].exactString
      else { throw FixtureError("`text` takes one JSON string, as in `text \"a\\nb\"`.") }
      return .text(text)
    default: return .text(text)
    }
  }
}
