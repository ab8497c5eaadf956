import Foundation

/// One reply, or one sequence, of those that a key has, and when it answers.
package struct Variant: Sendable {
  /// In order, and never empty.
  package let files: [FixtureFile]
  /// The first one. Nil if it has no side file, or cannot be read.
  private let first: LoadedFixture?

  /// Nil for a file that says nothing of it.
  package var conditions: Conditions? { first?.side.conditions }
  package var status: Int { first?.reply.status ?? 200 }
  package var wasLeftOpen: Bool { first?.side.script?.staysOpen == true }
  package var number: Int { files[0].name.variant }
  package var isRefusal: Bool { Conditions.isRefusal(status) }
  package var isRecorded: Bool { conditions?.isRecorded == true }
  var refusesCredential: Bool { conditions?.refusesCredential(status: status) == true }
  var earlierRefusals: Int { conditions?.earlierRefusals ?? 0 }
  var marks: [String: String] { conditions?.marks ?? [:] }

  /// Sorts the files for one key. Two at one position that no condition tells apart are an error, never a guess.
  package static func all(in files: [FixtureFile], for key: RequestKey) throws -> [Variant] {
    guard files.count > 1 else { return files.count == 0 ? [] : [try Variant(files, for: key)] }
    let ordered = files.sorted { ($0.name.position, $0.path) < ($1.name.position, $1.path) }
    return try Dictionary(grouping: ordered, by: \.name.variant).sorted { $0.key < $1.key }.flatMap {
      _, group -> [Variant] in
      let heads = group.filter { $0.name.position == group[0].name.position }
      // People write `report~GET.json` and `report~GET.csv`, with a line to say when each answers.
      let parts = heads.count == 1 ? [group] : heads.map { head in group.filter { $0.name.ext == head.name.ext } }
      let variants = try parts.map { try Variant($0, for: key) }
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
    first = files[0].sidePath == nil ? nil : try? files[0].load(urlExtension: key.url.fileExtension)
  }

  /// The variant that a recording of the request would belong to. A password that one of them refused is that one's.
  package static func fitting(_ request: RequestTraits, among variants: [Variant]) -> Variant? {
    let fitting = variants.filter { $0.wasRecorded(for: request, status: $0.status) }
    return fitting.first(where: \.isRefusal) ?? fitting.first
  }

  func wasRecorded(for request: RequestTraits, status: Int) -> Bool {
    isRecorded && conditions?.fit(request, status: status) == true
  }

  /// Whether a glance shows that it may answer, as it does for most requests.
  func plainlyAnswers(_ key: RequestKey) -> Bool {
    guard let conditions else { return true }
    guard conditions.hasCredential != true, status != 401, key.headers["Range"] == nil, key.urlSecrets.isEmpty else {
      return false
    }
    return conditions.headers["accept"] == key.headers["Accept"]
      && conditions.headers.allSatisfy { (key.headers[$0.key] ?? "") == $0.value }
  }

  /// Why it is not for this request, however well the others fit. Nil if it may answer.
  func objection(to request: RequestTraits) -> String? {
    guard let conditions else { return nil }
    if status != 401, let lacking = conditions.credential(lackedBy: request) {
      return "it is for a request with \(lacking); send any dummy value, or record the request without it"
    }
    let misfits: [String] = conditions.headers.keys.filter { conditions.place(ofHeader: $0, in: request) == nil }
    if let name = misfits.filter(Conditions.selectsResource).min() {
      let wanted = conditions.headers[name] ?? ""
      return "it is for a request with " + (wanted.isEmpty ? "no \(name) header" : "\(name): \(wanted)")
    }
    if first?.side.digest != nil, let data = request.disguisedParameter, conditions.marks[data.slot] == nil {
      return "it is for a request without \(Wording.printable(data.name))"
    }
    // Recordings that have no digest took every range off their requests.
    if let range = request.value(ofHeader: "range"), conditions.headers["range"] == nil, first?.side.digest != nil {
      return "it is for a request without Range: \(range)"
    }
    // A server may ignore `Accept`, so what it sent for this very value stands.
    let isAsRecorded = conditions.headers["accept"] != nil && !misfits.contains("accept")
    return isAsRecorded ? nil : request.value(ofHeader: "accept").flatMap { first?.reply.objection(toAccept: $0) }
  }

  func hasSameReplies(as other: Variant) -> Bool {
    status == other.status && files.count == other.files.count
      && zip(files, other.files).allSatisfy { (try? Disk.haveSameContents($0.path, $1.path)) == true }
  }
}

extension FixtureError {
  init(ambiguous files: [FixtureFile], for key: RequestKey) {
    let names = files.map { "\n  " + Wording.printable($0.path) }.sorted().prefix(10).joined()
    let fix =
      Set(files.map(\.name.query)).count > 1 && !files.contains { Wildcard.occurs(in: $0.path) }
      ? "They differ only in what \"ignoreQuery\" or \"redact\" in \(FixturePath.configuration) leaves out. Change that, or remove"
      : "Remove or rename"
    self.init("\(files.count) files answer \(key) equally well. \(fix) all but one:\(names)")
  }
}
