import Foundation

/// One reply, or one sequence, of those that a key has, and when it answers.
package struct Variant: Sendable {
  /// In order, and never empty.
  package let files: [FixtureFile]
  /// Nil for a file that says nothing of it, as in format 1.
  package let conditions: Conditions?
  /// That of the first reply.
  let status: Int

  package var number: Int { files[0].name.variant }
  package var isRefusal: Bool { Conditions.isRefusal(status) }
  package var isRecorded: Bool { conditions?.isRecorded == true }
  var refusesCredential: Bool { conditions?.refusesCredential(status: status) == true }
  var marks: [String: String] { conditions?.marks ?? [:] }

  /// Sorts the files for one key. Two at one position that no condition tells apart are an error, never a guess.
  package static func all(in files: [FixtureFile], for key: RequestKey) throws -> [Variant] {
    guard files.count > 1 else { return files.count == 0 ? [] : [try Variant(files, for: key)] }
    let ordered: [FixtureFile] = files.sorted { ($0.name.position, $0.path) < ($1.name.position, $1.path) }
    return try Dictionary(grouping: ordered, by: \.name.variant).sorted { $0.key < $1.key }.flatMap {
      _, group -> [Variant] in
      let heads: [FixtureFile] = group.filter { $0.name.position == group[0].name.position }
      // People write `report~GET.json` and `report~GET.csv`, with a line to say when each answers.
      let parts: [[FixtureFile]] =
        heads.count == 1 ? [group] : heads.map { head in group.filter { $0.name.ext == head.name.ext } }
      let variants: [Variant] = try parts.map { try Variant($0, for: key) }
      guard Set(variants.map(\.conditions)).count == heads.count else { throw FixtureError(ambiguous: heads, for: key) }
      return variants
    }
  }

  private init(_ files: [FixtureFile], for key: RequestKey) throws {
    if files.count > 1,
      let twin = zip(files, files.dropFirst()).first(where: { $0.name.position == $1.name.position })?.0
    {
      throw FixtureError(ambiguous: files.filter { $0.name.position == twin.name.position }, for: key)
    }
    self.files = files
    let loaded: LoadedFixture? =
      files[0].sidePath == nil ? nil : try? files[0].load(urlExtension: key.url.fileExtension)
    conditions = loaded?.conditions
    status = loaded?.reply.status ?? 200
  }

  /// The variant that a recording of the request would belong to. A password that one of them refused is that one's.
  package static func fitting(_ request: RequestTraits, among variants: [Variant]) -> Variant? {
    let fitting: [Variant] = variants.filter { $0.isRecorded && $0.conditions?.fit(request, status: $0.status) == true }
    return fitting.first(where: \.isRefusal) ?? fitting.first
  }

  func hasSameReplies(as other: Variant) -> Bool {
    status == other.status && files.count == other.files.count
      && zip(files, other.files).allSatisfy { (try? Disk.haveSameContents($0.path, $1.path)) == true }
  }
}

extension FixtureError {
  init(ambiguous files: [FixtureFile], for key: RequestKey) {
    let names: String = files.map { "\n  " + Wording.printable($0.path) }.sorted().prefix(10).joined()
    let fix: String =
      Set(files.map(\.name.query)).count > 1 && !files.contains { Wildcard.occurs(in: $0.path) }
      ? "They differ only in what \"ignoreQuery\" or \"redact\" in \(FixturePath.configuration) leaves out. Change that, or remove"
      : "Remove or rename"
    self.init("\(files.count) files answer \(key) equally well. \(fix) all but one:\(names)")
  }
}
