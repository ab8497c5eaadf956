import Foundation

/// Reads `fixtures.config.json`.
enum ConfigurationFile {
  private static let format: Int = Formats.current
  private static let sizeLimit: Int = 1 << 20
  private static let aliasLimit: Int = 100
  private static let wildcardLimit: Int = 1000
  private static let otherKeys: [String] = ["format", "matching", "recordings", "placeholders", "aliases", "wildcards"]
  private static var lists: [String: WritableKeyPath<MatchingRules, [String]>] {
    [
      "ignoreQuery": \.ignoreQuery, "ignoreBodyFields": \.ignoreBodyFields, "matchHeaders": \.matchHeaders,
      "redact": \.redact, "keep": \.keep, "passthrough": \.passthrough,
    ]
  }

  /// The defaults if `root` has no such file.
  static func rules(in root: String) throws -> MatchingRules {
    let path = root + "/" + FixturePath.configuration
    guard let text = try TextFile.read(path, limit: sizeLimit), !text.trimmed.isEmpty else { return MatchingRules() }
    let name = Wording.printable(path)
    var rules = MatchingRules()
    let settings: [String: Any]
    do {
      settings = try object(from: text)
      try read(settings, into: &rules)
    } catch let error as FixtureError {
      throw FixtureError("\(name): \(error)")
    }
    let lines = TextFile.lines(of: text)
    func place(of words: String) -> String {
      lines.firstIndex { $0.holds(words) }.map { "\(name), line \($0 + 1)" } ?? name
    }
    for (host, target) in (settings["aliases"] as? [String: String] ?? [:]).sorted(by: <) {
      try rules.aliases.add(host, for: target, at: place(of: "\"\(host)\":"))
    }
    rules.wildcards = try (settings["wildcards"] as? [String] ?? []).map {
      try WildcardRoute($0, at: place(of: "\"\($0)\""))
    }
    return rules
  }

  /// The file's text with the present format stated, and all else as it was. Nil if it says so already.
  static func marked(in root: String) throws -> String? {
    let text = try TextFile.read(root + "/" + FixturePath.configuration, limit: sizeLimit) ?? ""
    let settings = text.trimmed.isEmpty ? [:] : try object(from: text)
    let line = "\"format\": \(format)"
    guard settings["format"] as? Int ?? 0 < format else { return nil }
    if settings.keys.allSatisfy({ $0 == "format" }) { return "{\n  \(line)\n}\n" }
    if let stated = text.range(of: #""format"\s*:\s*[0-9.]+"#, options: .regularExpression) {
      return text.replacingCharacters(in: stated, with: line)
    }
    let (before, after) = text.cut(at: "{")
    return before + "{" + (after ?? "").prefix(while: \.isWhitespace) + line + "," + (after ?? "")
  }

  private static func read(_ settings: [String: Any], into rules: inout MatchingRules) throws {
    // First, because a newer format would explain any key that is unknown.
    if let stated = settings["format"], !(1...format).contains(stated as? Int ?? 0) {
      throw FixtureError(
        stated as? Int ?? 0 > format
          ? "it has format \(stated), and this version reads format \(format). Update LocalResources."
          : "\"format\" must be a number from 1 to \(format).")
    }
    for (key, value) in settings.sorted(by: { $0.key < $1.key }) where key != "format" {
      func need<Value>(_ read: Value?, toBe form: String) throws -> Value {
        guard let read else { throw FixtureError("\"\(key)\" must be \(form).") }
        return read
      }
      func isWord(_ on: String, or off: String) throws -> Bool {
        try need(
          [on: true, off: false][(value as? String)?.trimmed.lowercased() ?? ""], toBe: "\"\(on)\" or \"\(off)\"")
      }
      switch key {
      case "matching": rules.isExact = try isWord("exact", or: "tiered")
      case "recordings": rules.sharesRecordings = try !isWord("per-test", or: "shared")
      case "placeholders": rules.usesPlaceholders = try need(value as? Bool, toBe: "true or false")
      case "aliases":
        let aliases = try need(value as? [String: String], toBe: #"an object, such as {"a.test": "b.test"}"#)
        _ = try need(aliases.count <= aliasLimit ? aliases : nil, toBe: "no more than \(aliasLimit). Use * in a host")
      case "wildcards":
        let paths = try need(value as? [String], toBe: #"a list of paths, such as ["/receipts/{id}.txt"]"#)
        _ = try need(paths.count <= wildcardLimit ? paths : nil, toBe: "no more than \(wildcardLimit)")
      default:
        guard let list = lists[key] else {
          let known = (lists.keys + otherKeys).sorted()
          throw FixtureError(
            "unknown key \"\(Wording.printable(key))\".\(Wording.suggestion(for: key, in: known)) "
              + "The keys are \(known.joined(separator: ", ")).")
        }
        rules[keyPath: list] = try need(value as? [String], toBe: #"a list of names, such as ["name"]"#).map(\.trimmed)
      }
    }
  }

  private static func object(from text: String) throws -> [String: Any] {
    let parsed: Any
    do {
      parsed = try JSONSerialization.jsonObject(with: Data(text.utf8))
    } catch {
      let cause = (error as NSError).userInfo[NSDebugDescriptionErrorKey] as? String ?? ""
      throw FixtureError("it is not valid JSON. \(Wording.printable(cause)) Use straight quotes, and no comments.")
    }
    guard let object = parsed as? [String: Any] else {
      throw FixtureError("it must hold one object, such as {\"format\": \(format)}.")
    }
    return object
  }
}
