import Foundation
import LocalResourcesCore

/// The replies that one key got in a capture, redacted and sorted into variants as a recording would have kept them.
struct CapturedReplies {
  struct Reply {
    let entry: Int
    let status: Int
    let headers: HTTPHeaders
    let body: Data
    /// Whether it is a 304 that came with the cached body.
    var isCached: Bool = false
  }

  struct Sequence {
    var conditions: Conditions?
    var replies: [Reply] = []
    /// The entries that only repeat the last reply.
    var repeats: [Int] = []
  }

  let key: RequestKey
  private(set) var variants: [Sequence] = []
  private(set) var skips: [(entry: Int, skip: Skip)] = []
  private var refusals: Int = 0

  init(key: RequestKey) { self.key = key }

  /// - Parameter key: The entry's own, which has its headers and secrets.
  mutating func add(_ entry: HAREntry, key: RequestKey, folder: String?, rules: KeyRules, ledger: SecretLedger)
    throws(Skip)
  {
    let (status, headers, body) = try entry.reply(folder: folder)
    let traits = RequestTraits(key, rules: rules, ledger: ledger)
    let varying = Conditions.varying(in: headers) + (variants.last?.conditions?.headerNames ?? [])
    let conditions = Conditions(traits, status: status, varying: varying)
    let index: Int = variants.firstIndex { $0.conditions?.fit(traits, status: status) == true } ?? variants.count
    guard index < FixtureName.variantLimit else { throw Self.tooMany }
    if index == variants.count { variants.append(Sequence(conditions: conditions)) }
    if conditions.refusesCredential(status: status) {
      refusals += 1
    } else if conditions.marksHeader && variants[index].replies.isEmpty {
      variants[index].conditions?.earlierRefusals = refusals
    }
    let clean = ledger.redact(
      headers, body: body, urlExtension: key.url.fileExtension, fixture: key.standInLabel(for: conditions),
      secrets: rules.secrets)
    variants[index].replies.append(
      Reply(
        entry: entry.number, status: status, headers: clean.headers, body: clean.body, isCached: entry.status == 304))
  }

  /// Leaves out what says nothing new.
  mutating func finish() {
    if variants.contains(where: { $0.replies.contains { $0.status == 200 && !$0.isCached } }) {
      let skip = Skip(.notModified, "it is a 304, and the capture has the real reply")
      skips += variants.flatMap(\.replies).filter(\.isCached).map { ($0.entry, skip) }
      for index in variants.indices { variants[index].replies.removeAll(where: \.isCached) }
      variants.removeAll { $0.replies.isEmpty }
    }
    guard let first = variants.first?.replies[0] else { return }
    // A browser's headers differ all the time, which matters only if its replies do.
    if variants.count > 1 && variants.allSatisfy({ $0.replies.allSatisfy(first.isSame) }) && first.status != 401 {
      variants = [Sequence(replies: variants.flatMap(\.replies))]
    }
    if variants.count == 1 && first.status != 401 { variants[0].conditions = nil }
    for index in variants.indices { skips += variants[index].trim().map { ($0, Self.tooMany) } }
  }

  /// Whether `files` give these replies already.
  func areStored(in files: [FixtureFile]) -> Bool {
    let replies = variants.flatMap(\.replies)
    let ordered = files.sorted {
      ($0.name.variant, $0.name.position) < ($1.name.variant, $1.name.position)
    }
    return files.count == replies.count
      && zip(ordered, replies).allSatisfy { file, reply in
        guard let side = try? file.sideFile(), let open = try? OpenFile.at(file.path),
          let body = try? open.contents(0..<open.size)
        else { return false }
        return reply.isSame(as: Reply(entry: 0, status: side.status, headers: side.headers, body: body))
      }
  }

  private static let tooMany: Skip = .init(.tooMany, "its request has had \(FixtureName.variantLimit) replies already")
}

extension CapturedReplies.Sequence {
  /// Takes repeats off the end, and returns the entries that there is no room for.
  fileprivate mutating func trim() -> [Int] {
    while replies.count > 1, let last = replies.last, last.isSame(as: replies[replies.count - 2]) {
      repeats.append(replies.removeLast().entry)
    }
    let excess = replies.dropFirst(FixtureName.variantLimit).map(\.entry)
    guard !excess.isEmpty else { return [] }
    replies.removeLast(excess.count)
    defer { repeats = [] }
    return excess + repeats
  }
}

extension CapturedReplies.Reply {
  /// Other headers, such as a quota, differ from reply to reply.
  fileprivate func isSame(as other: Self) -> Bool {
    status == other.status && SecretValue.areAlike(body, other.body)
      && SecretValue.areAlike(Data((headers["Location"] ?? "").utf8), Data((other.headers["Location"] ?? "").utf8))
  }
}
