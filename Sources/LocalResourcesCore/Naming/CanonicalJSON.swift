import Foundation

/// A JSON object or array with sorted keys, no spaces, and one spelling for each string and number.
struct CanonicalJSON {
  private struct Container {
    let isObject: Bool
    /// The key whose value is being read.
    var key: String = ""
    var isSecret: Bool
    var members: [(key: String, text: String)] = []
  }

  private(set) var text: String = ""
  private(set) var operationName: String?
  private var open: [Container] = []

  init?(_ json: [UInt8], rules: KeyRules) {
    var isContainer = false
    let isJSON: Bool = JSONScanner.scan(json) { token in
      switch token {
      case .beginObject, .beginArray:
        isContainer = true
        let isObject: Bool = if case .beginObject = token { true } else { false }
        open.append(Container(isObject: isObject, isSecret: open.last?.isSecret == true))
      case .endObject, .endArray: add(Self.text(of: open.removeLast()), rules: rules)
      case .key(let range):
        let key: String = JSONScanner.string(at: range, in: json)
        let isInSecret: Bool = open.dropLast().last?.isSecret == true
        open[open.count - 1].key = key
        open[open.count - 1].isSecret = rules.secrets.isSecret(field: key) || (isInSecret && key == "value")
      case .string(let range):
        add(JSONScanner.quoted(read(JSONScanner.string(at: range, in: json), secrets: rules.secrets)), rules: rules)
      case .number(let range):
        let number: String = Self.number(String(decoding: json[range], as: UTF8.self))
        add(open.last?.isSecret == true ? JSONScanner.quoted(Secrets.placeholder) : number, rules: rules)
      case .literal(let range): add(String(decoding: json[range], as: UTF8.self), rules: rules)
      }
    }
    guard isJSON && isContainer else { return nil }
  }

  private mutating func read(_ value: String, secrets: Secrets) -> String {
    guard let container = open.last else { return value }
    if container.isSecret { return Secrets.placeholder }
    let isOperation: Bool = open.count == 1 || (open.count == 2 && !open[0].isObject)
    if isOperation && container.key == "operationName" { operationName = value }
    if isOperation && container.key == "query", let document = GraphQLDocument(value, secrets: secrets) {
      operationName = operationName ?? document.operationName
      return document.text
    }
    return secrets.redact(link: value)
  }

  private mutating func add(_ value: String, rules: KeyRules) {
    guard let (isObject, key) = open.last.map({ ($0.isObject, $0.key) }) else {
      text = value
      return
    }
    if isObject && rules.ignoresField(key, path: open.filter(\.isObject).map(\.key).joined(separator: ".")) { return }
    open[open.count - 1].members.append((key, value))
  }

  private static func text(of container: Container) -> String {
    guard container.isObject else { return "[" + container.members.map(\.text).joined(separator: ",") + "]" }
    let members: [String] = container.members.sorted { $0.key.utf8.lexicographicallyPrecedes($1.key.utf8) }
      .map { JSONScanner.quoted($0.key) + ":" + $0.text }
    return "{" + members.joined(separator: ",") + "}"
  }

  /// The exact decimal value, so that `1.0` is `1` and no digit of a 20-digit identifier is lost.
  private static func number(_ literal: String) -> String {
    let isNegative: Bool = literal.hasPrefix("-")
    let (mantissa, power): (String, String?) = String(literal.dropFirst(isNegative ? 1 : 0)).lowercased().cut(at: "e")
    let (whole, fraction): (String, String?) = mantissa.cut(at: ".")
    guard let stated = Int32(power ?? "0") else { return literal }
    var digits: Substring = (whole + (fraction ?? "")).drop { $0 == "0" }
    var exponent: Int = Int(stated) - (fraction?.utf8.count ?? 0)
    while digits.last == "0" {
      digits.removeLast()
      exponent += 1
    }
    guard !digits.isEmpty else { return "0" }
    let sign: String = isNegative ? "-" : ""
    if exponent >= 0 && exponent <= 40 { return sign + digits + String(repeating: "0", count: exponent) }
    if exponent < 0 && -exponent < digits.count {
      return sign + digits.dropLast(-exponent) + "." + digits.suffix(-exponent)
    }
    return "\(sign)\(digits)e\(exponent)"
  }
}
