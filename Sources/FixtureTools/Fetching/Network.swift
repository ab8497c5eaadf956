import Foundation
import LocalResourcesCore
import LocalResourcesNetwork

/// How one run uses the network. None of it is written down.
package struct NetworkOptions: Sendable {
  package var jobs: Int = 32
  package var perHost: Int = 24
  package var retries: Int = 3
  /// In seconds.
  package var stallTimeout: Int = 30
  package var proxy: String?
  package var certificateFile: String?
  package var netrcFile: String?
  package var userAgent: String = "fixture-fetch"
  package var environment: Environment = .process
  /// Stand-ins for libcurl and the resolver.
  package var transport: (any Transport)?
  package var resolver: (@Sendable (String) -> [IPAddress])?

  package init() {}
}

/// Sends requests, and keeps a public server from leading to a private address.
///
/// A name can resolve differently each time, so besides asking the resolver it checks the address that libcurl is
/// about to connect to. Guarded requests have their own transport, so that they never reuse an unchecked connection.
package final class Network: Sendable {
  private let options: NetworkOptions
  private let open: any Transport
  private let guarded: any Transport
  private let newTransport: @Sendable (_ isGuarded: Bool) throws -> any Transport
  /// The words of the netrc file, in lower case.
  private let netrcWords: Set<String>
  private let seenInPublic: Synchronized<Set<String>> = .init([])
  private let lookUps: Synchronized<[String: Task<[IPAddress], Never>]> = .init([:])

  package init(_ options: NetworkOptions) throws {
    self.options = options
    for file in [options.certificateFile, options.netrcFile].compactMap({ $0 }) { _ = try OpenFile.at(file) }
    let netrc = try options.netrcFile.map { try OpenFile.at($0) }.map { try $0.read(0..<$0.size) } ?? Data()
    netrcWords = Set(
      netrc.split { $0.isSpace || $0 == .quote }.map { String(decoding: $0, as: UTF8.self).lowercased() })
    let proxies = ProxyChoice(given: options.proxy, environment: options.environment)
    var curl = TransportOptions()
    curl.proxy = { proxies.proxy(for: $0) }
    curl.certificateFile = options.certificateFile
    curl.netrcFile = options.netrcFile
    curl.stallTimeout = options.stallTimeout
    curl.userAgent = options.userAgent
    newTransport = { [seenInPublic, shared = curl] isGuarded in
      var curl = shared
      curl.admits = { url, socket in
        // A proxy's address says nothing about the server's.
        guard let origin = Origin(url), proxies.proxy(for: url) == nil else { return true }
        let isPublic = IPAddress(socket: socket)?.isPrivate == false
        if isPublic { seenInPublic.withLock { $0.insert(origin.host) } }
        return isPublic || !isGuarded
      }
      return try options.transport ?? Transports.curl(curl)
    }
    open = try newTransport(false)
    guarded = try newTransport(true)
  }

  /// Whether libcurl may take a login for the host from the netrc file.
  func hasLogin(for host: String) -> Bool {
    !netrcWords.isDisjoint(with: ["default", host.filter { $0 != "[" && $0 != "]" }])
  }

  /// - Parameters:
  ///   - referrer: The server whose document or redirect led here. Nil if the user vouches for the request.
  ///   - isSafe: If not, it gets a new connection, since libcurl sends a request again when a reused one is cut.
  package func send(_ request: HTTPRequest, to origin: Origin, referrer: Origin?, isSafe: Bool = true) async throws
    -> HTTPReply
  {
    guard let referrer, await !isPrivate(referrer.host) else {
      return try await (isSafe ? open : newTransport(false)).send(request)
    }
    guard await !addresses(of: origin.host).contains(where: \.isPrivate) else { throw Omission.privateAddress }
    do {
      return try await (isSafe ? guarded : newTransport(true)).send(request)
    } catch let error as URLError where error.code == .dataNotAllowed {
      throw Omission.privateAddress
    }
  }

  private func isPrivate(_ host: String) async -> Bool {
    guard !seenInPublic.withLock({ $0.contains(host) }) else { return false }
    let found = await addresses(of: host)
    return !found.isEmpty && found.allSatisfy(\.isPrivate)
  }

  private func addresses(of host: String) async -> [IPAddress] {
    let lookUp = lookUps.withLock { [resolver = options.resolver] known in
      let task =
        known[host]
        ?? Task {
          let name = host.hasPrefix("[") ? String(host.dropFirst().dropLast()).cut(at: "%").head : host
          if let literal = IPAddress(name) { return [literal] }
          return if let resolver { resolver(name) } else { await IPAddress.resolve(name) }
        }
      known[host] = task
      return task
    }
    return await lookUp.value
  }

}

/// Chooses each request's proxy by libcurl's rules. Choosing here, and telling libcurl, means that the check of a
/// connection's address always knows whether that address is the server's.
struct ProxyChoice: Sendable {
  /// From `--proxy`.
  let given: String?
  let environment: Environment

  func proxy(for url: URL) -> String? {
    guard let origin = Origin(url) else { return nil }
    let names = (origin.isSecure ? ["https_proxy", "HTTPS_PROXY"] : ["http_proxy"]) + ["all_proxy", "ALL_PROXY"]
    guard let proxy = given ?? names.lazy.compactMap({ environment[$0] }).first else { return nil }
    let exceptions = environment["no_proxy"] ?? environment["NO_PROXY"] ?? ""
    let host = origin.host.trimmingCharacters(in: ["[", "]", "."])
    let isExcepted = exceptions.lowercased().split { $0 == "," || $0.isWhitespace }.contains {
      Self.fits(host, exception: $0.trimmingCharacters(in: ["[", "]", "."]))
    }
    return isExcepted ? nil : proxy
  }

  private static func fits(_ host: String, exception: String) -> Bool {
    guard exception != "*" else { return true }
    guard let address = IPAddress(host) else { return host == exception || host.hasSuffix("." + exception) }
    let (start, bits) = exception.cut(at: "/")
    return IPAddress(start).map { address.isInBlock($0, bits: bits?.wholeNumber ?? .max) } ?? false
  }
}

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
    let carrier = bytes.count == 16 ? Self.carriers.first(where: bytes.starts(with:)) : nil
    self.bytes = carrier.map { Array(bytes.dropFirst($0.count).prefix(4)) } ?? bytes
  }

  package init?(_ text: String) {
    let isVersion6 = text.contains(":")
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
