import Foundation

/// How a fixture's method, query and body differ from a request's.
enum Difference {
  private static let pagingWords: [String] = ["page", "offset", "cursor", "after", "before", "skip", "start"]

  static func distance(from file: FixtureFile, to key: RequestKey) -> Int {
    let stored = file.name.query
    let asked = key.url.query
    let shared = stored.count { asked.contains($0) }
    let sameNames = stored.count { item in asked.contains { $0.name == item.name } }
    // Another value counts 2, a missing parameter 3 and another body 1.
    let query = 3 * (stored.count + asked.count) - 4 * sameNames - 2 * shared
    let body = key.body.isAnswered(by: file.name.body) ? 0 : 1
    return (file.method == key.method ? 0 : 1000) + query + body
  }

  static func phrases(
    from file: FixtureFile, to key: RequestKey, among neighbours: [FixtureFile], rules: KeyRules, mayBeConditions: Bool
  )
    -> [String]
  {
    var phrases: [String] = []
    let method = file.method
    if method != key.method { phrases.append("it answers \(method), not \(key.method)") }
    let stored = rules.significant(inName: file.name.query).map { item in
      key.url.query.first { Wildcard.matches([item], [$0]) } ?? item
    }
    let isBareAsset = stored.isEmpty && MediaType.kind(ofExtension: file.name.ext) != .data
    if isBareAsset,
      let objection = QuerySelection.objection(to: key.url.query, by: file, siblings: neighbours.flatMap(\.name.query))
    {
      return phrases + [objection]
    }
    phrases += query(stored: stored, asked: key.url.query, among: phrases.isEmpty ? neighbours : nil)
    if !key.body.isAnswered(by: file.name.body) { phrases.append(body(of: file, key: key)) }
    return phrases.isEmpty && mayBeConditions
      ? conditions(of: file, key: key, rules: rules).map { [$0] } ?? [] : phrases
  }

  /// Why a file for this very key does not answer.
  static func conditions(of file: FixtureFile, key: RequestKey?, rules: KeyRules) -> String? {
    guard var key, let variant = try? Variant.all(in: [file], for: key).first else { return nil }
    key.noteSecrets(matchedBy: file.name, inFolder: file.path.parentPath)
    if let objection = variant.objection(to: RequestTraits(key, rules: rules)) { return objection }
    guard let conditions = variant.conditions, conditions.hasCredential != nil else { return nil }
    guard variant.status != 401 else { return "it is a 401 for a request without this one's credential" }
    let names: [String] = conditions.marks.filter { !$0.value.isEmpty }.keys.sorted()
    guard !names.isEmpty else { return nil }
    return "it was recorded for another value of \(names.joined(separator: ", ")), and values get different replies; "
      + "send one that was recorded, or if it is no secret, list it under \"keep\" and record again"
  }

  /// - Parameter neighbours: The files for the same path. Nil where no advice is wanted.
  private static func query(stored: [QueryItem], asked: [QueryItem], among neighbours: [FixtureFile]?) -> [String] {
    let left = Dictionary(grouping: stored, by: \.name)
    let right = Dictionary(grouping: asked, by: \.name)
    let names: [String] = Array(Set(left.keys).union(right.keys).filter { left[$0] != right[$0] }.sorted().prefix(5))
    guard !names.isEmpty else { return [] }
    let phrases = names.map { name in
      switch (left[name].map(QueryItem.text(of:)), right[name].map(QueryItem.text(of:))) {
      case (let has?, let wanted?): "it has \(has), not \(wanted)"
      case (let has?, nil): "it has \(has), and the request does not"
      case (nil, let wanted): "it lacks \(wanted ?? name)"
      }
    }
    guard let neighbours, mayBeIgnored(names, among: neighbours) else { return phrases }
    let list = names.map { JSONScanner.quoted(NameText.decoded($0)) }.joined(separator: ", ")
    return phrases + ["if that does not matter, put \"ignoreQuery\": [\(list)] in \(FixturePath.configuration)"]
  }

  /// Not if they choose a page, or tell two files apart: one reply would then answer for all.
  private static func mayBeIgnored(_ names: [String], among files: [FixtureFile]) -> Bool {
    guard !names.contains(where: { name in pagingWords.contains { name.lowercased().contains($0) } }) else {
      return false
    }
    let queries = Set(files.lazy.map(\.name.query))
    return queries.count <= 1000 && Set(queries.map { $0.filter { !names.contains($0.name) } }).count == queries.count
  }

  private static func body(of file: FixtureFile, key: RequestKey) -> String {
    guard file.name.body != .empty else { return "it is for a request with no body and no matched header" }
    let hint = "\"ignoreBodyFields\" leaves a field out"
    guard let text = try? file.requestText(), (try? Formats.describedRequest(in: text, name: "")) == nil,
      let stored = text.cut(at: "\n").tail
    else { return "it is for another body; \(hint)" }
    let (has, wanted) = FieldDifferences.excerpts(stored, key.body.summary)
    return "its request has \(has) where this one has \(wanted); \(hint)"
  }
}
