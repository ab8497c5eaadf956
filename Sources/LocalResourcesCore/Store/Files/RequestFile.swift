import Foundation

/// The `.request` file beside a fixture, as it was last read.
final class RequestFile: Sendable {
  private struct Reading {
    let stamp: FileStamp?
    let ignored: [[String]]
    let description: RequestDescription?
  }

  let path: String
  private let last: Synchronized<Reading?> = .init(nil)

  init(path: String) { self.path = path }

  var stamp: FileStamp? { FileStamp(path: path) }

  func text() throws -> String? {
    try Descriptors.briefly { try TextFile.read(path, limit: RequestDescription.sizeLimit) }
  }

  /// Nil if it only shows its request to people.
  func description(rules: KeyRules) throws -> RequestDescription? {
    let (stamp, ignored) = (stamp, [rules.given.ignoreQuery, rules.given.ignoreBodyFields])
    if let known = last.current, known.stamp == stamp, known.ignored == ignored { return known.description }
    let isSettled = stamp?.isSettled(at: FileStamp.now) == true
    let description = try text().flatMap {
      try RequestDescription(
        $0, name: Wording.printable(path), rules: rules, comparesPath: path.parentPath.lastComponent == FixturePath.long
      )
    }
    if isSettled { last.withLock { $0 = Reading(stamp: stamp, ignored: ignored, description: description) } }
    return description
  }
}

extension FixtureFile {
  var hasRequestFile: Bool { requestFile != nil }
  var requestStamp: FileStamp? { requestFile?.stamp }

  func description(rules: KeyRules) throws -> RequestDescription? { try requestFile?.description(rules: rules) }

  /// That of the first reply of its sequence.
  package func requestText() throws -> String? { try RequestFile(path: firstPath + FixtureName.requestSuffix).text() }

  /// Whether its `.request` file has a slot in braces. Throws if that file cannot be read.
  package func hasSlots(rules: KeyRules) throws -> Bool {
    try description(rules: rules).map { $0.selector == nil } ?? false
  }

  /// The start of the body that its `.request` file shows, on one line. Nil if it answers any body, or none.
  package func requestBody(limit: Int) -> String? {
    guard name.body != .empty, let text = try? requestText() else { return nil }
    let lines = TextFile.lines(of: (try? Formats.describedRequest(in: text, name: "")) ?? text).dropFirst()
    let body = Data(lines.drop { !$0.isEmpty }.joined(separator: "\n").trimmed.utf8)
    let compact = CanonicalJSON.mayStart(body) ? JSONSpacing.compact.restore(body) : body
    let line = (lines.prefix { !$0.isEmpty } + TextFile.lines(of: String(decoding: compact, as: UTF8.self))).joined(
      separator: " ")
    return line.isEmpty ? nil : line.count > limit ? line.prefix(limit) + "…" : line
  }
}
