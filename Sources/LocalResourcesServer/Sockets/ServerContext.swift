import Foundation
import LocalResources

/// What the connections of one server share. Only the server's thread changes or reads the variables.
final class ServerContext {
  let responder: Responder
  let limits: ServerLimits
  let mailbox: Mailbox
  /// Connections read into it in turn.
  let scratch: UnsafeMutableRawBufferPointer = .allocate(byteCount: 64 << 10, alignment: 16)
  /// When the latest wait for events ended.
  private(set) var now: ContinuousClock.Instant = .now
  /// For the Date header.
  private(set) var date: String = ""
  private var dateSecond: time_t = 0

  init(responder: Responder, limits: ServerLimits) throws {
    self.responder = responder
    self.limits = limits
    mailbox = try Mailbox()
  }

  deinit { scratch.deallocate() }

  func readClocks() {
    now = .now
    let second: time_t = time(nil)
    if second != dateSecond {
      dateSecond = second
      date = HTTPDate.text(of: Date(timeIntervalSince1970: TimeInterval(second)))
    }
  }
}
