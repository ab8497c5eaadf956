import Foundation
import LocalResourcesCore

/// What a command did, or in a dry run would do. `--json` prints it as it is, so its field names are a promise.
package struct Report: Sendable, Encodable {
  package struct Change: Sendable, Encodable {
    package enum Kind: String, Sendable, Encodable, CaseIterable {
      case added, restored, updated, removed, unlocked
    }

    package let kind: Kind
    let url: String
    package let file: String
    let size: Int
    /// For an update: what differs.
    package var details: [String] = []
  }

  package struct Remark: Sendable, Encodable, Hashable {
    package let url: String
    package let reason: String
  }

  package var changes: [Change] = []
  package var unchanged: Int = 0
  package var failures: [Remark] = []
  /// Requests that may change something, and were not sent.
  package var heldBack: [Remark] = []
  package var leftOut: [Remark] = []
  package var warnings: [Remark] = []
  /// Locked URLs that the list no longer leads to.
  package var unneeded: [String] = []
  /// Variables that now stand for secrets in the list.
  package var variables: [String] = []
  /// The names of the fields, parameters and headers whose values were not stored.
  package var blanked: [String] = []
  /// Whether this run raised an older lock to the current format.
  package var markedFormat2: Bool = false
  package var interrupted: Bool = false
}
