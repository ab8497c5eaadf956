import Foundation

/// What one client may ask of the server. docs/server.md states these figures.
package struct ServerLimits: Sendable {
  /// The request line and headers together, in bytes.
  package var headSize: Int = 64 << 10
  package var bodySize: Int = 256 << 20
  package var connections: Int = 1024
  /// From the first byte of a request to the end of its headers.
  package var headTime: Duration = .seconds(10)
  /// With no byte moving, while it is the client's turn.
  package var idleTime: Duration = .seconds(60)

  package init() {}
}
