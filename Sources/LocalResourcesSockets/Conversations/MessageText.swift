import Foundation
import LocalResourcesCore

/// A text message, taken apart into its JSON and what a protocol puts around that, such as Socket.IO's `42`.
struct MessageText {
  /// A value by which a client knows the answer to one of its messages.
  struct Reference {
    /// The same in the message and in its answer.
    let key: String
    /// In the message's ``body``.
    let place: String
    /// In its text.
    let range: Range<Int>
    /// Whether it only means something if an earlier message has had it.
    let isAnswer: Bool
  }

  private static let heartbeatWords: [String] = ["ping", "pong", "heartbeat", "heartbeatack", "keepalive", "ka"]
  private static let kindNames: Set<String> = [
    "type", "event", "op", "action", "method", "cmd", "command", "msg", "kind", "t",
  ]
  private static let referenceNames: Set<String> = [
    "ref", "joinref", "msgid", "requestid", "reqid", "correlationid", "invocationid",
  ]

  private(set) var prefix: String
  private(set) var json: String?
  /// SignalR ends each message with a separator.
  private(set) var suffix: String = ""
  private var fields: [RequestText.Field] = []

  /// - Parameter hasSlots: Whether `{{…}}` may stand for a value.
  init(_ text: String, hasSlots: Bool = false) {
    prefix = text
    var sample = Array(text.utf8)
    if hasSlots { Self.overwriteSlots(in: &sample) }
    let end = sample.count - (sample.last == 0x1E ? 1 : 0)
    guard let start = sample.prefix(256).firstIndex(where: { $0 == .openBrace || $0 == .openBracket }), start < end,
      let found = RequestText.fields(ofJSON: Data(sample[start..<end]), at: start)
    else { return }
    let bytes = Array(text.utf8)
    (prefix, json) = (
      String(decoding: bytes[..<start], as: UTF8.self), String(decoding: bytes[start..<end], as: UTF8.self)
    )
    (suffix, fields) = (String(decoding: bytes[end...], as: UTF8.self), found)
  }

  /// As one JSON document, which is compared as a request's body is.
  var body: String {
    guard let json else { return Self.body(ofPlain: prefix) }
    return prefix.isEmpty ? json : "[\(JSONScanner.quoted(prefix)),\(json)]"
  }

  static func body(ofPlain text: String) -> String { "[\(JSONScanner.quoted(text))]" }

  /// The message for a ``body`` of this one's form, which may be indented and have slots.
  func text(ofBody body: String) -> String {
    let line = TextFile.lines(of: body).map(\.trimmed).joined()
    guard json == nil || !prefix.isEmpty else { return line + suffix }
    var quoting = HTTPHeaders.Quoting()
    let inner = Array(line.utf8).dropFirst().dropLast()
    let quotedCount = inner.prefix { quoting.isInside(at: $0) }.count + 1
    let start = JSONTree.scalar(String(decoding: inner.prefix(quotedCount), as: UTF8.self)).string ?? ""
    return start + String(decoding: inner.dropFirst(quotedCount + 1), as: UTF8.self) + suffix
  }

  /// - Parameters:
  ///   - isEngineIO: Whether the connection is one of Socket.IO's, whose ping is `2` and whose pong is `3`.
  ///   - isExpected: Whether a heartbeat has had no answer yet. Otherwise one that says anything more is none.
  func isHeartbeat(isEngineIO: Bool, isExpected: Bool = false) -> Bool {
    func isWord(_ text: some StringProtocol) -> Bool {
      Self.heartbeatWords.contains(text.prefix(40).lowercased().filter { !"_-\r\n".contains($0) })
    }
    guard json != nil else { return isWord(prefix) || prefix == "\n" || (isEngineIO && ["2", "3"].contains(prefix)) }
    if !suffix.isEmpty { return value(at: "/type") == "6" }
    if isPhoenix || value(at: "/topic") == "phoenix" { return value(at: isPhoenix ? "/2" : "/topic") == "phoenix" }
    let kind = fields.first { field in
      let isKind = field.place == "/" + field.name && Self.kindNames.contains(field.name)
      return isKind && isWord(field.value.prefix(40).split { ":/".contains($0) }.last ?? "")
    }
    let saysMore = fields.contains { field in
      let isPlumbing = field.place == kind?.place || field.name == "jsonrpc" || field.name.lowercased().hasSuffix("id")
      return field.kind == .string && !isPlumbing && field.value.utf8.first?.isDigit == false
    }
    return kind != nil && (isExpected || !saysMore)
  }

  /// Whether it is the one answer to a call, as in JSON-RPC, after which that call's id means nothing.
  var isResult: Bool { fields.contains { $0.place == "/result" || $0.place == "/error" } }

  /// In a heartbeat every number may count or tell the time.
  var numbers: [Reference] {
    fields.filter { $0.kind == .bare && Double($0.value) != nil && $0.place != "/id" && $0.place != "/type" }.map {
      Reference(
        key: "number " + $0.value, place: (prefix.isEmpty ? "" : "/1") + $0.place, range: $0.range, isAnswer: true)
    }
  }

  /// How often an Engine.IO server will ping, if this is its first message.
  var pingSeconds: Int? { prefix == "0" ? value(at: "/pingInterval")?.wholeNumber.map { $0 / 1000 } : nil }

  var references: [Reference] {
    let isCall = value(at: "/method") != nil || ["subscribe", "start"].contains(value(at: "/type"))
    let inJSON: [Reference] = fields.filter { $0.kind != .container && $0.value != "null" }.compactMap { field in
      let isShallow = field.place == "/" + field.name || field.place.hasSuffix("header/" + field.name)
      let word =
        isPhoenix && ["/0", "/1"].contains(field.place)
        ? "ref" : isShallow ? field.name.lowercased().filter(\.isLetter) : ""
      // A `ref` may be a branch's name too.
      let isOpaque = field.value.wholeNumber != nil || (field.value.utf8.count >= 16 && word != "ref")
      guard field.place == "/id" || (Self.referenceNames.contains(word) && isOpaque) else { return nil }
      return Reference(
        key: (word == "joinref" ? "ref" : word) + " " + field.value, place: (prefix.isEmpty ? "" : "/1") + field.place,
        range: field.range, isAnswer: field.place == "/id" && !isCall)
    }
    return inJSON + (acknowledgement.map { [$0] } ?? [])
  }

  /// Socket.IO numbers an event that wants an answer: `427[…]` is answered by `437[…]`.
  private var acknowledgement: Reference? {
    let count = prefix.utf8.dropFirst(2).reversed().prefix { $0.isDigit }.count
    guard json != nil, count > 0, ["42", "43", "45", "46"].contains(prefix.prefix(2)) else { return nil }
    return Reference(
      key: "ack " + prefix.suffix(count), place: "/0", range: prefix.utf8.count - count..<prefix.utf8.count,
      isAnswer: ["43", "46"].contains(prefix.prefix(2)))
  }

  /// Its messages are `[join_ref, ref, topic, event, payload]`.
  private var isPhoenix: Bool {
    let kinds = ["/2", "/3", "/4", "/5"].map { place in fields.first { $0.place == place }?.kind }
    return prefix.isEmpty && kinds == [.string, .string, .container, nil]
  }

  private func value(at place: String) -> String? { fields.first { $0.place == place }?.value }

  /// With digits, which may stand both for a value and in a string.
  private static func overwriteSlots(in bytes: inout [UInt8]) {
    var index = 0
    while index + 3 < bytes.count {
      var end = index + 1
      if bytes[index] == .openBrace && bytes[index + 1] == .openBrace {
        let isEscape = bytes[index + 2] == .openBrace && bytes[index + 3] == .openBrace
        end =
          isEscape
          ? index + 4 : min((bytes[index...].prefix(204).firstIndex(of: .closeBrace) ?? index) + 2, bytes.count)
        bytes.replaceSubrange(index..<end, with: repeatElement(UInt8(ascii: "1"), count: end - index))
      }
      index = end
    }
  }
}

extension HTTPRequest {
  /// What a client's message is compared and written down as.
  init(messageBody body: String) {
    self.init(
      method: "POST", url: MessageSlots.url, headers: ["Content-Type": "application/json"], body: Data(body.utf8))
    isFromAnotherProcess = true
  }

  var isEngineIO: Bool { url.query?.holds("EIO=") == true }
}
