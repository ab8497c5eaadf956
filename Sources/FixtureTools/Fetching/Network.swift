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
        let isPublic: Bool = IPAddress(socket: socket)?.isPrivate == false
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
    let found: [IPAddress] = await addresses(of: host)
    return !found.isEmpty && found.allSatisfy(\.isPrivate)
  }

  private func addresses(of host: String) async -> [IPAddress] {
    let lookUp: Task<[IPAddress], Never> = lookUps.withLock { [resolver = options.resolver] known in
      let task: Task<[IPAddress], Never> =
        known[host]
        ?? Task {
          let name: String = host.hasPrefix("[") ? String(host.dropFirst().dropLast()).cut(at: "%").head : host
          if let literal = IPAddress(name) { return [literal] }
          return if let resolver { resolver(name) } else { await IPAddress.resolve(name) }
        }
      known[host] = task
      return task
    }
    return await lookUp.value
  }

}
