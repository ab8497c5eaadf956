import Foundation
@_exported import LocalResources
import LocalResourcesNetwork

/// Serves a `FixtureService` over HTTP on 127.0.0.1, for clients that never ask a `URLProtocol`: web views,
/// `AVPlayer`, UI tests and other programs.
///
/// ```swift
/// let server = try FixtureServer(fixtures)
/// defer { server.stop() }
/// let player = AVPlayer(url: server.url(for: streamURL))
/// ```
///
/// The service's stubs, faults and journal apply. Whatever its mode, nothing is fetched except for
/// ``Options/fetchedOrigins``, and for an app that has the ``environment``.
public final class FixtureServer: Sendable {
  /// The settings of a ``FixtureServer``.
  public struct Options: Sendable {
    /// The port to listen on. Zero is any that is free.
    public var port: UInt16
    /// The origin that the server's root stands for, such as `https://api.example.com`, for an app that swaps its
    /// base URL. Other hosts stay at `/<host folder>/`.
    public var origin: URL?
    /// The only origins that a miss may be fetched or recorded from, if the service's mode allows that.
    public var fetchedOrigins: [URL]
    /// Whether links to fixture hosts, in documents and headers, are changed to lead back to the server.
    public var rewritesLinks: Bool
    /// The origins of web pages that may read replies through CORS, such as `http://localhost:5173`, or `*` for all.
    public var corsOrigins: [String]

    /// More names that a request's `Host` may have, such as an emulator's `10.0.2.2`.
    public var allowedHosts: [String] = []

    /// The IPv4 address to listen on.
    package var address: String = "127.0.0.1"
    package var limits: ServerLimits = .init()
    /// Told of each failure that was not scripted, and of documents whose links could not be changed.
    package var onFailure: (@Sendable (String) -> Void)?

    /// Creates options. With no arguments they are the defaults.
    public init(
      port: UInt16 = 0, origin: URL? = nil, fetchedOrigins: [URL] = [], rewritesLinks: Bool = true,
      corsOrigins: [String] = []
    ) {
      self.port = port
      self.origin = origin
      self.fetchedOrigins = fetchedOrigins
      self.rewritesLinks = rewritesLinks
      self.corsOrigins = corsOrigins
    }

    /// Throws what starting a server would, for an origin that is none.
    package func check() throws {
      for url in fetchedOrigins + (origin.map { [$0] } ?? []) { _ = try AddressBook.origin(named: url.absoluteString) }
      _ = try CrossOriginPolicy(origins: corsOrigins)
      _ = try AccessPolicy(address: address, allowedHosts: allowedHosts)
    }
  }

  /// Where the server listens, such as `http://127.0.0.1:49152`.
  public let url: URL
  private let access: AccessPolicy
  private let announcement: Registration
  private let addresses: AddressBook
  private let loop: EventLoop
  private let service: FixtureService
  private let sockets: ScriptedSockets

  /// Starts a server, which takes requests as soon as this returns. It runs until ``stop()``, or until it is released.
  /// - Throws: A `FixtureError` if an option makes no sense, or the port is taken.
  public init(_ fixtures: FixtureService, options: Options = Options()) throws {
    access = try AccessPolicy(address: options.address, allowedHosts: options.allowedHosts)
    let (listener, port) = try Socket.listening(on: options.address, port: options.port)
    let host = options.address == "0.0.0.0" ? "127.0.0.1" : options.address
    do {
      guard let url = URL(string: "http://\(host):\(port)") else { throw FixtureError("Port \(port) makes no URL.") }
      self.url = url
      let gateway = ServerGateway(fixtures)
      addresses = try AddressBook(gateway: gateway, root: options.origin, fetched: options.fetchedOrigins, port: port)
      let responder = Responder(
        gateway: gateway, addresses: addresses, access: access, url: url,
        crossOrigin: try CrossOriginPolicy(origins: options.corsOrigins),
        rewritesLinks: options.rewritesLinks, onFailure: options.onFailure)
      (service, sockets) = (fixtures, responder.scriptedSockets)
      loop = EventLoop(listener: listener, context: try ServerContext(responder: responder, limits: options.limits))
      announcement = gateway.announce(
        (AddressBook.loopbackNames + [host]).compactMap { Origin(isSecure: false, authority: "\($0):\(port)") })
    } catch {
      listener.release()
      throw error
    }
  }

  deinit { stop() }

  /// The variables to launch an app with, so that its `FixtureService.connectToTest()` finds this server.
  ///
  /// They hold a token that lets the app fetch and record from any origin, as the service's mode allows.
  public var environment: [String: String] {
    [Relay.addressVariable: url.absoluteString, Relay.tokenVariable: access.token]
  }

  /// What every request must bring, if the server listens off loopback.
  package var requiredToken: String? { access.needsToken ? access.token : nil }

  /// Where `remote` is on this server: at `/<host folder>/<path>`. A `ws` or `wss` URL gives a `ws` one, and any other that
  /// is not http or https comes back as it is.
  public func url(for remote: URL) -> URL {
    let handshake = remote.absoluteString.handshakeURL
    guard let (origin, path) = AddressBook.split(handshake ?? remote.absoluteString) else { return remote }
    addresses.introduce(origin)
    let server = handshake == nil ? url.absoluteString : "ws" + url.absoluteString.dropFirst("http".count)
    return URL(string: server + addresses.localPath(path, of: origin)) ?? remote
  }

  /// Puts the test at the server's end of the WebSockets that match `pattern`, ahead of any file.
  ///
  /// ```swift
  /// let room = server.socket("wss://chat.example.com/room")
  /// ```
  public func socket(_ pattern: String) -> ScriptedSocket { sockets.add(for: pattern, to: service) }

  /// Closes the port and every connection, and cancels what was loading. A second call does nothing.
  public func stop() {
    loop.stop()
    sockets.removeAll()
    announcement.remove()
  }
}
