import LocalResourcesCore

/// How far a run has come. A display may read it from any thread.
package final class FetchProgress: Sendable {
  package struct Counts: Sendable {
    package enum Phase: Sendable {
      /// For another command that is at work in the folder.
      case waiting
      case fetching
      case saving
    }

    package var phase: Phase = .fetching
    /// The URLs known so far.
    package var total: Int = 0
    package var done: Int = 0
    package var retries: Int = 0
    /// The last segment of a URL that is under way, in canonical text.
    package var name: String = ""
    package var bytes: Int = 0
    /// What the transfers under way have announced and not yet brought.
    package var awaitedBytes: Int = 0
  }

  private let counts: Synchronized<Counts> = .init(Counts())

  init() {}

  package var current: Counts { counts.current }

  func update(_ change: (inout Counts) -> Void) { counts.withLock(change) }
}
