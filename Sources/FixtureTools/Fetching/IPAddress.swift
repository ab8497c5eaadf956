import Foundation
import LocalResourcesCore

/// An IPv4 or IPv6 address.
package struct IPAddress: Sendable {
  /// Blocks that IANA's special-purpose registries mark as not reachable from the internet, as a prefix and its bits.
  private static let privateBlocks: [(IPAddress, Int)] = [
    ("0.0.0.0", 8), ("10.0.0.0", 8), ("100.64.0.0", 10), ("127.0.0.0", 8), ("169.254.0.0", 16), ("172.16.0.0", 12),
    ("192.0.0.0", 24), ("192.168.0.0", 16), ("198.18.0.0", 15), ("224.0.0.0", 3), ("::", 96), ("64:ff9b:1::", 48),
    ("fc00::", 7), ("fe80::", 9), ("ff00::", 8),
  ]
  .compactMap { text, bits in IPAddress(text).map { ($0, bits) } }

  /// IPv6 prefixes that an IPv4 address follows: mapped, NAT64 and 6to4.
  private static let carriers: [[UInt8]] = [
    [0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0xFF, 0xFF], [0, 0x64, 0xFF, 0x9B, 0, 0, 0, 0, 0, 0, 0, 0], [0x20, 0x02],
  ]

  private let bytes: [UInt8]

  private init(bytes: [UInt8]) {
    let carrier: [UInt8]? = bytes.count == 16 ? Self.carriers.first(where: bytes.starts(with:)) : nil
    self.bytes = carrier.map { Array(bytes.dropFirst($0.count).prefix(4)) } ?? bytes
  }

  package init?(_ text: String) {
    let isVersion6: Bool = text.contains(":")
    var bytes: [UInt8] = Array(repeating: 0, count: isVersion6 ? 16 : 4)
    guard inet_pton(isVersion6 ? AF_INET6 : AF_INET, text, &bytes) == 1 else { return nil }
    self.init(bytes: bytes)
  }

  /// - Parameter raw: A `sockaddr` of any family.
  init?(socket raw: UnsafeRawPointer) {
    switch Int32(raw.loadUnaligned(as: sockaddr.self).sa_family) {
    case AF_INET: self.init(bytes: withUnsafeBytes(of: raw.loadUnaligned(as: sockaddr_in.self).sin_addr, Array.init))
    case AF_INET6: self.init(bytes: withUnsafeBytes(of: raw.loadUnaligned(as: sockaddr_in6.self).sin6_addr, Array.init))
    default: return nil
    }
  }

  package var isPrivate: Bool { Self.privateBlocks.contains { isInBlock($0, bits: $1) } }

  func isInBlock(_ block: IPAddress, bits: Int) -> Bool {
    block.bytes.count == bytes.count
      && (0..<min(bits, bytes.count * 8)).allSatisfy { (block.bytes[$0 / 8] ^ bytes[$0 / 8]) & (0x80 >> ($0 % 8)) == 0 }
  }

  /// What the system's resolver says, which also reads forms such as `0x7f.1`. Empty if it finds nothing.
  static func resolve(_ host: String) async -> [IPAddress] {
    await withCheckedContinuation { continuation in
      DispatchQueue.global().async {
        var list: UnsafeMutablePointer<addrinfo>?
        guard getaddrinfo(host, nil, nil, &list) == 0, let list else { return continuation.resume(returning: []) }
        defer { freeaddrinfo(list) }
        let all: some Sequence<UnsafeMutablePointer<addrinfo>> = sequence(first: list) { $0.pointee.ai_next }
        continuation.resume(returning: all.compactMap { $0.pointee.ai_addr.flatMap { IPAddress(socket: $0) } })
      }
    }
  }
}
