import Foundation
import LocalResourcesCore

/// What a listed request sends.
enum RequestBody: Sendable, Hashable {
  /// It may hold variables.
  case text(String)
  case bytes(Data)

  /// How a value is written inside a body.
  enum Syntax {
    case json, form, xml, other

    private static let entities: [(plain: String, escaped: String)] = [
      ("&", "&amp;"), ("<", "&lt;"), (">", "&gt;"), ("\"", "&quot;"), ("'", "&apos;"),
    ]

    func escape(_ value: String) -> String {
      switch self {
      case .json: String(JSONScanner.quoted(value).unicodeScalars.dropFirst().dropLast())
      case .form: value.asURLComponent
      case .xml: Self.entities.reduce(value) { $0.replacingAll($1.plain, with: $1.escaped) }
      case .other: value
      }
    }

    func unescape(_ value: String) -> String {
      switch self {
      case .json: JSONTree.scalar("\"" + value + "\"").string ?? value
      case .form: value.formDecoded
      case .xml: Self.entities.reversed().reduce(value) { $0.replacingAll($1.escaped, with: $1.plain) }
      case .other: value
      }
    }
  }

  /// In bytes. It stands on one line of the list.
  static let sizeLimit: Int = 1 << 20

  init(_ data: Data) throws {
    guard data.count <= Self.sizeLimit else {
      throw UsageError(
        "A listed body may have \(Self.sizeLimit) bytes. Record a larger request with FIXTURES_MODE=record.")
    }
    let text = String(decoding: data, as: UTF8.self)
    let isText = text.utf8.elementsEqual(data) && !data.contains(0)
    // In the list a leading @ would look like a file's name.
    self = isText && data.first != .atSign ? .text(text) : .bytes(data)
  }

  /// The Content-Type that is sent unless a header gives one.
  var impliedType: String {
    guard case .text = self else { return MediaType.unknown }
    return syntax(type: nil) == .json
      ? "application/json" : syntax(type: nil) == .xml ? "application/xml" : HTTPRequest.formType
  }

  func syntax(type: String?) -> Syntax {
    guard case .text(let text) = self else { return .other }
    let first: UInt8? = text.utf8.first { !$0.isSpace }
    if first == .openBrace || first == .openBracket { return .json }
    if first == .lessThan { return .xml }
    return [nil, HTTPRequest.formType].contains(type.map(MediaType.essence)) ? .form : .other
  }

  /// The bytes, with each variable's value escaped for where it lands.
  /// - Parameter value: Nil gives a placeholder.
  func filled(type: String?, value: (String) throws -> String? = { _ in nil }) throws -> Data {
    switch self {
    case .bytes(let data): return data
    case .text(let text):
      let syntax = syntax(type: type)
      var isInString = false
      let advice = syntax == .json ? #" To send a literal ${ in a JSON body, write \u0024{."# : ""
      let result = try Variables.expand(text, advice: advice) { name, before in
        var isEscaped = false
        for byte in before.utf8 {
          if byte == .quote && !isEscaped { isInString.toggle() }
          isEscaped = byte == .backslash && !isEscaped
        }
        guard syntax != .json || isInString else { return try value(name) ?? "0" }
        return try value(name).map(syntax.escape) ?? Secrets.placeholder
      }
      return Data(result.utf8)
    }
  }
}
