import Foundation

/// The variables that steer the library. Tests pass their own, since the process has only one set.
package struct Environment: Sendable {
  private let values: [String: String]?

  package static let process: Environment = .init(nil)

  package init(_ values: [String: String]?) { self.values = values }

  /// An empty variable counts as unset.
  package subscript(name: String) -> String? {
    let value: String? = if let values { values[name] } else { getenv(name).map { String(cString: $0) } }
    return value?.isEmpty == false ? value : nil
  }

  package var fixturePaths: [String] { self["FIXTURES_PATH"]?.split(separator: ":").map(String.init) ?? [] }

  package func isOn(_ name: String) -> Bool {
    self[name].map { !["0", "false", "no", "off"].contains($0.lowercased()) } ?? false
  }
}
