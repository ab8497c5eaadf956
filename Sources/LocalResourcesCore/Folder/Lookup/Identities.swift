import Foundation

/// What one service has settled about credentials that no recording knows, as on a CI with dummy values.
package final class Identities: Sendable {
  private struct State {
    var marks: [RequestTraits.Credential: String] = [:]
    var taken: Set<String> = []
    var refusals: [RequestKey: Int] = [:]
  }

  private let state: Synchronized<State> = .init(State())

  package init() {}

  package func reset() { state.withLock { $0 = State() } }

  /// Counts a refusal of a marked credential.
  package func noteRefusal(of key: RequestKey) { state.withLock { $0.refusals[key.aliased ?? key, default: 0] += 1 } }

  package func refusals(of key: RequestKey) -> Int { state.withLock { $0.refusals[key.aliased ?? key] ?? 0 } }

  /// The recorded mark that the credential has come to stand for.
  func mark(for credential: RequestTraits.Credential) -> String? { state.withLock { $0.marks[credential] } }

  func isTaken(_ mark: String?) -> Bool { state.withLock { $0.taken.contains(mark ?? "") } }

  func take(_ credential: RequestTraits.Credential, as mark: String?) {
    guard let mark, !mark.isEmpty else { return }
    state.withLock { state in
      guard state.marks[credential] == nil else { return }
      state.marks[credential] = mark
      state.taken.insert(mark)
    }
  }
}
