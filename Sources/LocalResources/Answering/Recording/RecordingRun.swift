import Foundation

/// Which service has recorded which key in this process, so that parallel tests do not write over each other.
package final class RecordingRun: Sendable {
  struct Subject: Hashable {
    let root: FixtureRoot
    let area: Transaction.Area
    let key: RequestKey
  }

  struct Tape {
    let owner: UUID
    /// The replies on disk, as this process left them. If they differ, another has recorded the request since.
    var stamps: [FileStamp?] = []
    var count: Int { stamps.count }
    /// How often the last one has come again since. Those are written only if a different one follows.
    var repeats: Int = 0
    /// Whether the files would mislead a test that goes on to the real server, as a blanked token would.
    var isUnfitForLiveUse: Bool = false
  }

  static let process: RecordingRun = .init()

  let tapes: Synchronized<[Subject: Tape]> = .init([:])
  /// Saves take turns. Lookups use only `tapes`, and never wait for the disk.
  let saving: Synchronized<Void> = .init(())

  package init() {}
}
