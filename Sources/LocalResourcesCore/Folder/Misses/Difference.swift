import Foundation

/// How a fixture's method, query and body differ from a request's.
enum Difference {
  private static let excerptLength: Int = 60

  static func distance(from file: FixtureFile, to key: RequestKey) -> Int {
    let stored: [QueryItem] = file.name.query
    let asked: [QueryItem] = key.url.query
    let shared: Int = stored.count { asked.contains($0) }
    let sameNames: Int = stored.count { item in asked.contains { $0.name == item.name } }
    // Another value counts 2, a missing parameter 3 and another body 1.
    let query: Int = 3 * (stored.count + asked.count) - 4 * sameNames - 2 * shared
    let body: Int = file.name.body == .any || key.body.isAnswered(by: file.name.body) ? 0 : 1
    return (file.method == key.method ? 0 : 1000) + query + body
  }

  static func phrases(from file: FixtureFile, to key: RequestKey, rules: KeyRules) -> [String] {
    var phrases: [String] = []
    let method: String = file.method
    if method != key.method { phrases.append("it answers \(method), not \(key.method)") }
    phrases += query(stored: rules.significant(file.name.query), asked: key.url.query, hints: phrases.isEmpty)
    if file.name.body != .any && !key.body.isAnswered(by: file.name.body) { phrases.append(body(of: file, key: key)) }
    return phrases
  }

  private static func query(stored: [QueryItem], asked: [QueryItem], hints: Bool) -> [String] {
    let left: [String: [QueryItem]] = Dictionary(grouping: stored, by: \.name)
    let right: [String: [QueryItem]] = Dictionary(grouping: asked, by: \.name)
    let names: [String] = Array(Set(left.keys).union(right.keys).filter { left[$0] != right[$0] }.sorted().prefix(5))
    guard !names.isEmpty else { return [] }
    let phrases: [String] = names.map { name in
      switch (left[name].map(QueryItem.text(of:)), right[name].map(QueryItem.text(of:))) {
      case (let has?, let wanted?): "it has \(has), not \(wanted)"
      case (let has?, nil): "it has \(has), and the request does not"
      case (nil, let wanted): "it lacks \(wanted ?? name)"
      }
    }
    guard hints else { return phrases }
    let list: String = names.map { JSONScanner.quoted(NameText.decoded($0)) }.joined(separator: ", ")
    return phrases + ["if that does not matter, put \"ignoreQuery\": [\(list)] in \(FixturePath.configuration)"]
  }

  private static func body(of file: FixtureFile, key: RequestKey) -> String {
    guard file.name.body != .empty else { return "it is for a request with no body and no matched header" }
    let hint = "\"ignoreBodyFields\" leaves a field out"
    guard let request = try? TextFile.read(file.path + FixtureName.requestSuffix, limit: 1 << 20),
      let stored = request.cut(at: "\n").tail.map({ Array($0.utf8) })
    else { return "it is for another body; \(hint)" }
    let asked: [UInt8] = Array(key.body.summary.utf8)
    let start: Int = max(0, zip(stored, asked).prefix { $0 == $1 }.count - excerptLength / 2)
    let excerpt: ([UInt8]) -> String = { bytes in
      let text: String = String(decoding: bytes.dropFirst(start).prefix(excerptLength), as: UTF8.self).trimmed
      return text.isEmpty ? "nothing" : text.replacingOccurrences(of: "\n", with: " ")
    }
    return "its request has \(excerpt(stored)) where this one has \(excerpt(asked)); \(hint)"
  }
}
