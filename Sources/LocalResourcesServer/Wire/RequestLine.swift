import Foundation
import LocalResources

/// The first line of a request: `GET /path HTTP/1.1`.
enum RequestLine {
  static func parse(_ start: UnsafePointer<CChar>, count: Int) -> Result<IncomingRequest, Refusal> {
    let malformed = Refusal(400, "A request begins like `GET /path HTTP/1.1`. Write a space in a URL as %20.")
    let versionLength = 9
    guard let gap = memchr(start, .space, count).map({ UnsafeRawPointer($0) - UnsafeRawPointer(start) }),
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
    var result: [UInt8] = []
    result.reserveCapacity(bytes.count)
    var index = 0
    while index < bytes.count && bytes[index] != .numberSign {
      let byte: UInt8 = bytes[index]
      index += 1
      guard byte > .space && byte != .delete else { return nil }
      let isLegal: Bool =
        byte == .percent
        ? index + 1 < bytes.count && bytes[index].hexValue != nil && bytes[index + 1].hexValue != nil
        : byte.isLetterOrDigit || strchr("/.-_~?=&:@!$'()*+,;", Int32(byte)) != nil
      if isLegal { result.append(byte) } else { result += ("%" + String(byte, radix: 16, uppercase: true)).utf8 }
    }
    return String(decoding: result, as: UTF8.self)
  }
}
