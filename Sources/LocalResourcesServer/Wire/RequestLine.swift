import Foundation
import LocalResources

/// The first line of a request: `GET /path HTTP/1.1`.
enum RequestLine {
  static func parse(_ start: UnsafePointer<CChar>, count: Int) -> Result<IncomingRequest, Refusal> {
    let malformed = Refusal(400, "A request begins like `GET /path HTTP/1.1`. Write a space in a URL as %20.")
    let versionLength = 9
    guard let gap = memchr(start, Int32(UInt8.space), count).map({ UnsafeRawPointer($0) - UnsafeRawPointer(start) }),
      gap + 1 < count - versionLength
    else { return .failure(malformed) }
    let method = String(bytes: start, count: gap)
    let version: UnsafePointer<CChar> = start + count - versionLength
    guard HTTPHeaders.isToken(method), memcmp(version, " HTTP/", 6) == 0, version[7] == .dot,
      UInt8(bitPattern: version[8]).isDigit,
      let target = escapedTarget(UnsafeRawBufferPointer(start: start + gap + 1, count: count - versionLength - gap - 1))
    else { return .failure(malformed) }
    guard memcmp(version + 6, "1", 1) == 0 else { return .failure(Refusal(505, "This server speaks HTTP/1.1.")) }
    return .success(IncomingRequest(method: method, target: target, isLegacy: memcmp(version + 8, "0", 1) == 0))
  }

  /// Browsers send `|`, `{` and a stray `%` as they are. Foundation would refuse those, or escape the whole URL again.
  private static func escapedTarget(_ bytes: UnsafeRawBufferPointer) -> String? {
    let target = Array(bytes.prefix { $0 != .numberSign })
    return target.allSatisfy { $0 > .space && $0 != .delete } ? target.asPathAndQuery : nil
  }
}
