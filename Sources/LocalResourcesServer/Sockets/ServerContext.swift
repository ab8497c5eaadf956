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
    if second != dateSecond { (dateSecond, date) = (second, Self.httpDate(second)) }
  }

  /// Not `strftime`, whose names follow the app's locale.
  private static func httpDate(_ time: time_t) -> String {
    var (time, parts): (time_t, tm) = (time, tm())
    gmtime_r(&time, &parts)
    let name: (String, Int32) -> Substring = { names, index in names.dropFirst(Int(index) * 3).prefix(3) }
    let padded: (Int32) -> String = { $0 < 10 ? "0\($0)" : "\($0)" }
    let weekday: Substring = name("SunMonTueWedThuFriSat", parts.tm_wday)
    let month: Substring = name("JanFebMarAprMayJunJulAugSepOctNovDec", parts.tm_mon)
    let clock: String = [parts.tm_hour, parts.tm_min, parts.tm_sec].map(padded).joined(separator: ":")
    return "\(weekday), \(padded(parts.tm_mday)) \(month) \(parts.tm_year + 1900) \(clock) GMT"
  }
}
