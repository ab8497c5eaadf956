import Foundation
import LocalResources

/// A reply that the API may send, and that the code under test cannot take.
public struct SweepFinding: Sendable, CustomStringConvertible {
  /// What was done to one value.
  public enum Change: Sendable, Hashable, CustomStringConvertible {
    /// It became null.
    case null
    /// Its field was left out.
    case absent
    /// It became an array with no elements.
    case empty
    /// It became another value of its enum, which is given as JSON.
    case value(String)

    /// What the value is then: `null`, `absent`, `empty`, or the JSON.
    public var description: String {
      switch self {
      case .null: "null"
      case .absent: "absent"
      case .empty: "empty"
      case .value(let json): json
      }
    }
  }

  /// The operation, as in `GET /users/{id}`.
  public let request: String
  /// The JSON Pointer of the value in the reply.
  public let pointer: String
  /// What was done to it.
  public let change: Change
  /// What the closure threw or, if the change led it to a request that has no fixture, that miss.
  public let error: any Error

  /// One sentence, without the error.
  public var description: String {
    let isMiss = (error as? URLError)?.isFixtureMiss == true
    return
      "\(request): \(isMiss ? "needs another fixture" : "fails") when \(change.phrase(at: pointer)), which the description allows"
  }
}
