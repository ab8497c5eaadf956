import Foundation

/// What a slot of a template asks for.
enum TemplateSource: Sendable {
  case path(String)
  case query(String)
  case header(String)
  case body([String])
  case now(TemplateTime)
  /// What a slot of a `.request` file has stood for, perhaps in another spelling.
  case named(String, Respelling?)

  enum Respelling: String {
    case lower, upper, url
  }

  static func isSlotName(_ name: String) -> Bool {
    !name.isEmpty && name.utf8.allSatisfy { $0.isLetterOrDigit || $0 == .underscore || $0 == .hyphen }
  }

  /// - Throws: The rest of a sentence that begins with the slot.
  init(_ slot: String) throws {
    let words = slot.trimmed
    let (kind, name) = words.cut(at: ".")
    switch (kind, name) {
    case ("any", let rest?), ("new", let rest?), ("now", let rest?):
      let (label, word) = rest.cut(at: " ")
      let respelling = word.flatMap { Respelling(rawValue: $0.trimmed) }
      guard Self.isSlotName(label), word == nil || respelling != nil else {
        throw FixtureError(
          "cannot be read. Write the name that the .request file has, and perhaps lower, upper or url.")
      }
      self = .named(kind + "." + label, respelling)
    case _ where words.hasPrefix("now") && words.utf8.dropFirst(3).first?.isLetter != true:
      self = .now(try TemplateTime(String(words.dropFirst(3))))
    case ("path", let name?) where !name.isEmpty: self = .path(name)
    case ("query", let name?) where !name.isEmpty: self = .query(name)
    case ("header", let name?) where HTTPHeaders.isToken(name): self = .header(name)
    case ("body", let name?) where !name.isEmpty: self = .body(name.pieces(separatedBy: "."))
    default:
      throw FixtureError(
        "is unknown. Write {{path.NAME}}, {{query.NAME}}, {{header.NAME}}, {{body.NAME}}, {{any.NAME}} or {{now}}, or "
          + "{{{{ for two braces. For loops and conditions, use a stub with a closure.")
    }
  }
}

/// What one request gives a template.
package final class TemplateValues {
  enum Value {
    /// From a URL, a header or a form, where nothing says whether it is a number.
    case text(String)
    case json(JSONTree)

    var text: String {
      switch self {
      case .text(let text): text
      case .json(let tree): tree.string ?? tree.text
      }
    }
  }

  private let request: HTTPRequest
  private let path: [String: String]
  private let now: Date
  /// What the slots of `.request` files have stood for.
  var named: [String: BoundValue] = [:]
  private lazy var query: [String: String] = Self.parameters(in: request.url.query ?? "")
  private lazy var json: JSONTree? = try? JSONTree(request.body, name: "")
  private lazy var form: [String: String] = Self.parameters(in: String(decoding: request.body, as: UTF8.self))

  /// - Parameters:
  ///   - path: What the wildcards have matched, decoded.
  ///   - now: Nil for the real time.
  package init(request: HTTPRequest, path: [String: String], now: Date?) {
    self.request = request
    self.path = path
    self.now = now ?? Date()
  }

  /// - Throws: The rest of a sentence that begins with the slot. It quotes no value, which may be a secret.
  func value(of source: TemplateSource) throws -> Value {
    switch source {
    case .now(let time): return try time.value(at: now)
    case .path(let name):
      guard let value = path[name] else { throw FixtureError(Self.lack(ofPath: name, among: Array(path.keys))) }
      return .text(value)
    case .query(let name): return .text(try Self.need(query[name], "parameter", named: name, among: query))
    case .header(let name):
      let values = request.headers.values(name)
      let value = values.isEmpty ? nil : values.joined(separator: ", ")
      return .text(try Self.need(value, "header", named: name, among: request.headers.joined))
    case .body(let steps): return try field(at: steps)
    case .named(let name, let respelling):
      guard let value = named[name] else {
        throw FixtureError(
          "cannot be filled: no request has had that slot yet. Make the one whose .request file has it first.")
      }
      return switch respelling {
      case .lower: .text(value.text.lowercased())
      case .upper: .text(value.text.uppercased())
      case .url: .text(value.text.asURLComponent)
      case nil: value.json.flatMap { try? JSONTree(Data($0.utf8), name: "") }.map(Value.json) ?? .text(value.text)
      }
    }
  }

  static func lack(ofPath name: String, among names: [String]) -> String {
    "cannot be filled: the file's path has no {\(Wording.printable(name))}.\(Wording.suggestion(for: name, in: names)) "
      + "Put that wildcard in the name of the file or of a folder."
  }

  private func field(at steps: [String]) throws -> Value {
    guard var tree = json else {
      guard request.headers["Content-Type"].map(MediaType.essence) == HTTPRequest.formType else {
        throw FixtureError("cannot be filled: the request's body is neither JSON nor a URL-encoded form. \(Self.mend)")
      }
      let name = steps.joined(separator: ".")
      return .text(try Self.need(form[name], "form field", named: name, among: form))
    }
    for (depth, step) in steps.enumerated() {
      guard let inner = tree[step] else {
        let place = (["body"] + steps[..<depth]).joined(separator: ".")
        throw FixtureError(
          Wording.printable("cannot be filled: the request's \(place) \(tree.lack(of: step)) \(Self.mend)"))
      }
      tree = inner
    }
    return .json(tree)
  }

  private static let mend: String = "Correct the template, or give this request a file of its own."

  private static func need(_ value: String?, _ kind: String, named name: String, among all: [String: String]) throws
    -> String
  {
    if let value { return value }
    let hint = Wording.suggestion(for: name, in: Array(all.keys.sorted().prefix(1000)))
    throw FixtureError(Wording.printable("cannot be filled: the request has no \(kind) \(name).\(hint) \(mend)"))
  }

  /// The first value of each name.
  private static func parameters(in text: String) -> [String: String] {
    Dictionary(text.formFields.map { ($0.name, $0.value) }) { first, _ in first }
  }
}
