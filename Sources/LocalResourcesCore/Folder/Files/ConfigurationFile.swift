import Foundation

/// Reads `fixtures.config.json`.
enum ConfigurationFile {
  private static let format: Int = 2
  private static let sizeLimit: Int = 1 << 20
  private static var lists: [String: WritableKeyPath<MatchingRules, [String]>] {
    [
      "ignoreQuery": \.ignoreQuery, "ignoreBodyFields": \.ignoreBodyFields, "matchHeaders": \.matchHeaders,
      "redact": \.redact, "keep": \.keep, "passthrough": \.passthrough,
    ]
  }

  /// The defaults if `root` has no such file.
  static func rules(in root: String) throws -> MatchingRules {
    let path: String = root + "/" + FixturePath.configuration
    guard let text = try TextFile.read(path, limit: sizeLimit), !text.trimmed.isEmpty else { return MatchingRules() }
    do {
      return try rules(from: text)
    } catch let error as FixtureError {
      throw FixtureError("\(Wording.printable(path)): \(error)")
    }
  }

  /// The file's text with the present format stated, and all else as it was. Nil if it says so already.
  static func marked(in root: String) throws -> String? {
    let text: String = try TextFile.read(root + "/" + FixturePath.configuration, limit: sizeLimit) ?? ""
    let settings: [String: Any] = text.trimmed.isEmpty ? [:] : try object(from: text)
    let line = "\"format\": \(format)"
    guard settings["format"] as? Int ?? 0 < format else { return nil }
    if settings.keys.allSatisfy({ $0 == "format" }) { return "{\n  \(line)\n}\n" }
    if let stated = text.range(of: #""format"\s*:\s*[0-9.]+"#, options: .regularExpression) {
      return text.replacingCharacters(in: stated, with: line)
    }
    let (before, after): (String, String?) = text.cut(at: "{")
    return before + "{" + (after ?? "").prefix(while: \.isWhitespace) + line + "," + (after ?? "")
  }

  private static func rules(from text: String) throws -> MatchingRules {
    let settings: [String: Any] = try object(from: text)
    // First, because a newer format would explain any key that is unknown.
    if let stated = settings["format"], !(1...format).contains(stated as? Int ?? 0) {
      throw FixtureError(
        stated as? Int ?? 0 > format
          ? "it has format \(stated), and this version reads format \(format). Update LocalResources."
          : "\"format\" must be the number 1 or \(format).")
    }
    var rules = MatchingRules()
    for (key, value) in settings.sorted(by: { $0.key < $1.key }) where key != "format" {
      if let list = lists[key] {
        guard let names = value as? [String] else {
          throw FixtureError("\"\(key)\" must be a list of names, such as [\"name\"].")
        }
        rules[keyPath: list] = names.map(\.trimmed)
      } else if key == "matching" {
        guard let word = (value as? String)?.trimmed.lowercased(), word == "exact" || word == "tiered" else {
          throw FixtureError("\"matching\" must be \"exact\" or \"tiered\".")
        }
        rules.isExact = word == "exact"
      } else if key == "recordings" {
        guard let word = (value as? String)?.trimmed.lowercased(), word == "per-test" || word == "shared" else {
          throw FixtureError("\"recordings\" must be \"per-test\" or \"shared\".")
        }
        rules.recordsPerTest = word == "per-test"
      } else {
        let known: [String] = (lists.keys + ["format", "matching", "recordings"]).sorted()
        throw FixtureError(
          "unknown key \"\(Wording.printable(key))\".\(Wording.suggestion(for: key, in: known)) "
            + "The keys are \(known.joined(separator: ", ")).")
      }
    }
    return rules
  }

  private static func object(from text: String) throws -> [String: Any] {
    let parsed: Any
    do {
      parsed = try JSONSerialization.jsonObject(with: Data(text.utf8))
    } catch {
      let cause: String = (error as NSError).userInfo[NSDebugDescriptionErrorKey] as? String ?? ""
      throw FixtureError("it is not valid JSON. \(Wording.printable(cause)) Use straight quotes, and no comments.")
    }
    guard let object = parsed as? [String: Any] else {
      throw FixtureError("it must hold one object, such as {\"format\": \(format)}.")
    }
    return object
  }
}
