import Foundation

/// Saves tapes among the files that everyone shares, or in a scenario. A tape may be saved again as it grows.
package struct SharedFolder: Sendable {
  /// Where a take goes.
  private enum Destination {
    /// With its last file, as it was left.
    case variant(Int, last: (path: String, stamp: FileStamp?)?)
    /// Files that stay, and that its replies are only compared with.
    case others([FixtureFile])
  }

  private struct TakeID: Hashable {
    let key: RequestKey
    let place: Int
  }

  private static let perTestAdvice: String =
    "The test helpers keep each test's replies apart, with \"recordings\": \"per-test\", which is the default."

  private let area: Transaction.Area
  private let replaces: Bool
  private var destinations: [TakeID: Destination] = [:]
  private var unstamped: [(id: TakeID, number: Int, path: String)] = []

  package init(area: Transaction.Area, replaces: Bool) {
    self.area = area
    self.replaces = replaces
  }

  /// Returns the files that it has staged, and adds to `news` what to tell the user.
  /// - Parameter isReplaceable: Whether `rerecord` may replace a variant.
  package mutating func save(
    _ tape: inout Tape, ledger: SecretLedger, in transaction: Transaction, news: inout [String],
    isReplaceable: (Variant) throws -> Bool
  ) throws -> [RecordedFile] {
    var written: [RecordedFile] = []
    var lastNumber = 0
    for place in tape.takes.indices where !tape.takes[place].replies.isEmpty {
      let (take, id) = (tape.takes[place], TakeID(key: tape.key, place: place))
      if destinations[id] == nil {
        let stored = try Variant.all(in: transaction.files(for: tape.key, in: area), for: tape.key)
        let traits = RequestTraits(take.replies[0].key, rules: transaction.writer.rules, ledger: ledger)
        let same =
          try stored.first { $0.wasRecorded(for: traits, status: take.replies[0].status) }
          ?? stored.first { try replaces && !$0.isRecorded && isReplaceable($0) }
        let twins = stored.filter { $0.conditions?.mayBeMistaken(for: take.conditions) == true }
        let otherTwins = twins.filter { take.replies.count > 1 || !take.replies[0].isStored(in: $0.files[0]) }
        // Tokens are renewed between runs. Without this, each run would add its own copy of every reply.
        if same == nil && stored.count == 1 && twins.count > otherTwins.count { continue }
        if !otherTwins.isEmpty {
          news.append(Self.warning(about: tape.key, "different replies for different credentials"))
        }
        lastNumber = max(lastNumber, stored.map(\.number).max() ?? 0) + (same == nil ? 1 : 0)
        guard lastNumber <= FixtureName.variantLimit else { throw Tape.tooMany("variants", for: tape.key) }
        let isDue = try same.map { try replaces && isReplaceable($0) } ?? true
        destinations[id] = try same.flatMap { try refuge(from: $0, for: take, isDue: isDue, news: &news) }
        if destinations[id] == nil {
          try transaction.delete(same?.files ?? [])
          destinations[id] = .variant(same?.number ?? lastNumber, last: nil)
        }
      }
      tape.takes[place].noteStored()
      if case .others(let files) = destinations[id] { news += try compare(take, with: files) }
      guard case .variant(let number, let last) = destinations[id] else { continue }
      // If another process has recorded the request since, it keeps its sequence whole.
      if let last, FileStamp(path: last.path) != last.stamp { continue }
      let files = try transaction.stage(take, for: tape.key, in: area, variant: number, ledger: ledger)
      for file in files { try transaction.put(file) }
      let path = transaction.writer.root.path + "/" + files[files.count - 1].path
      unstamped.append((id, number, path))
      news.append((transaction.changedPaths.isEmpty ? "unchanged " : "recorded ") + path)
      written += files
    }
    if tape.mixesRequests {
      let cause =
        "a new reply, and only a password, a cookie, a signature or a wildcard's value tells its requests apart"
      news.append(Self.warning(about: tape.key, cause))
    }
    return written
  }

  /// Call it once the transaction has been committed, while it still keeps other writers out.
  package mutating func noteCommitted() {
    for (id, number, path) in unstamped { destinations[id] = .variant(number, last: (path, FileStamp(path: path))) }
    unstamped = []
  }

  /// Where a take goes that must not replace the variant for its conditions. Nil if it does replace it.
  private func refuge(from variant: Variant, for take: Tape.Take, isDue: Bool, news: inout [String]) throws
    -> Destination?
  {
    let (file, reply) = (variant.files[0], take.replies[0])
    if take.replies.contains(where: \.isTrouble) && !variant.files.contains(where: \.isTrouble) {
      news.append(reply.warningOfTrouble(keeping: file.path))
      return .others([])
    }
    let goesFurther = reply.ending == .whole || reply.body.count > FileStamp(path: file.path)?.size ?? 0
    if variant.wasLeftOpen, goesFurther, try Author(of: variant.files).isRecording { return nil }
    // A client that left early has seen only the start of what is stored.
    if reply.ending == .open && !(isDue && variant.wasLeftOpen) { return .others([]) }
    return isDue ? nil : .others(variant.files)
  }

  /// Whoever made these requests must still get on replay what it has got now.
  private func compare(_ take: Tape.Take, with files: [FixtureFile]) throws -> [String] {
    guard !files.isEmpty else { return [] }
    return try take.replies.enumerated().compactMap { offset, reply in
      let file = files[min(take.storedCount + offset, files.count - 1)]
      guard !reply.isStored(in: file) else { return nil }
      let advice = "If that is an old reply, use FIXTURES_MODE=rerecord. \(Self.perTestAdvice)"
      let status = try file.sideFile().status
      guard status != reply.status else {
        return "warning: \(reply.key) got a reply that differs from \(file.path), which replay will give. \(advice)"
      }
      throw FixtureError(
        "\(reply.key) got \(reply.status) from the server, but on replay it would get the \(status) in "
          + "\(Wording.printable(file.path)), and nothing tells the two requests apart. \(advice)")
    }
  }

  private static func warning(about key: RequestKey, _ cause: String) -> String {
    "warning: \(key) got \(cause). Replay tells them apart by their order, and may get that wrong. \(perTestAdvice)"
  }
}
