import Foundation

package enum SocketMessage: Sendable, Equatable {
  case text(String)
  case binary(Data)
  /// The last one.
  case close(Int, reason: String = "")

  /// In bytes.
  package static let sizeLimit: Int = 16 << 20

  package var isClose: Bool { if case .close = self { true } else { false } }
}

/// RFC 6455, section 7.4.
package enum CloseCode {
  package static let normal: Int = 1000
  package static let goingAway: Int = 1001
  package static let protocolError: Int = 1002
  /// It stands for a close that had no code.
  package static let absent: Int = 1005
  /// It stands for a connection that broke with no close.
  package static let broken: Int = 1006
  package static let badText: Int = 1007
  package static let refused: Int = 1008
  package static let tooLarge: Int = 1009
  package static let serverError: Int = 1011

  package static func mayBeSent(_ code: Int) -> Bool {
    (1000...1003).contains(code) || (1007...1014).contains(code) || (3000...4999).contains(code)
  }
}
