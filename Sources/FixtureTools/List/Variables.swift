import Foundation
import LocalResourcesCore

/// `${NAME}` in a URL, a header or a body of the list.
enum Variables {
  static func occur(in text: String) -> Bool { text.holds("${") }

  /// - Parameters:
  ///   - advice: Ends the refusal of a malformed one.
  ///   - value: Is also given the text between the variable and the one before it.
  static func expand(_ text: String, advice: String = "", value: (_ name: String, _ before: String) throws -> String)
    throws -> String
  {
    guard occur(in: text) else { return text }
    let parts = text.components(separatedBy: "${")
    var before = parts[0]
    return try parts.dropFirst().reduce(into: parts[0]) { result, part in
      let (name, rest) = part.cut(at: "}")
      guard let rest, !name.isEmpty, name.utf8.allSatisfy({ $0.isLetterOrDigit || $0 == .underscore }) else {
        throw UsageError("A variable is written ${NAME}, with letters, digits and _ only." + advice)
      }
      result += try value(name, before) + rest
      before = rest
    }
  }

  static func blanked(_ text: String) throws -> String { try expand(text) { _, _ in Secrets.placeholder } }
}

/// A URL's text, cut at the parts that can hold secrets. Foundation would not parse one with variables in it.
struct URLTemplate {
  private let scheme: String
  var user: String?
  /// The host and the path.
  var location: String
  var query: String?

  init(_ text: String) {
    let (start, query) = text.cut(at: "#").head.cut(at: "?")
    let parts = start.pieces(separatedBy: "/", limit: 4)
    self.query = query
    guard parts.count > 2, let at = parts[2].lastIndex(of: "@") else {
      scheme = ""
      location = start
      return
    }
    scheme = parts[0] + "/" + parts[1] + "/"
    user = String(parts[2][..<at])
    location = ([String(parts[2][at...].dropFirst())] + parts.dropFirst(3)).joined(separator: "/")
  }

  var text: String { scheme + (user.map { $0 + "@" } ?? "") + location + (query.map { "?" + $0 } ?? "") }

  var withoutUser: String { scheme + location + (query.map { "?" + $0 } ?? "") }
}
