import Foundation

/// What this process has recorded, so that parallel tests neither write over each other nor mix up their secrets.
package final class RecordingRun: Sendable {
  /// One variant of one key, in one part of a folder.
  struct TapeID: Hashable {
    let root: FixtureRoot
    let area: Transaction.Area
    let key: RequestKey
    private(set) var conditions: Conditions

    init(root: FixtureRoot, area: Transaction.Area, key: RequestKey, conditions: Conditions) {
      self.root = root
      self.area = area
      self.key = key
      self.conditions = conditions
      self.conditions.earlierRefusals = 0
    }
  }

  struct Tape {
    /// The service that may add replies. Nil for files of an earlier run, which were only checked.
    var owner: UUID?
    /// The replies on disk, as this process left them. If they differ, another has recorded the request since.
    var files: [(path: String, stamp: FileStamp?)] = []
    /// How often the last one has come again since. Those are written only if a different one follows.
    var repeats: Int = 0
    /// Whether the files would mislead a test that goes on to the real server, as a blanked token would.
    var isUnfitForLiveUse: Bool = false
    var hasOtherReaders: Bool = false
    /// Those that the server has been asked with.
    var passwords: Set<[RequestTraits.Credential]> = []
    /// Those of the latest request.
    var headers: HTTPHeaders = .init()
    var unmarked: [String] = []

    var isAsLeft: Bool { files.allSatisfy { FileStamp(path: $0.path) == $0.stamp } }
  }

  static let process: RecordingRun = .init()

  let ledger: SecretLedger = .init()
  let tapes: Synchronized<[TapeID: Tape]> = .init([:])
  /// Saves take turns. Lookups use only `tapes`, and never wait for the disk.
  let saving: Synchronized<RecentReplies> = .init(RecentReplies())
  private let said: Synchronized<Set<String>> = .init([])
  private let output: @Sendable (String) -> Void

  package init(output: @escaping @Sendable (String) -> Void = { Wording.writeToStandardError($0) }) {
    self.output = output
  }

  func say(_ text: String) { output(Wording.printable(text)) }

  func warnOnce(_ text: String) { if said.withLock({ $0.insert(text).inserted }) { say("warning: " + text) } }
}
