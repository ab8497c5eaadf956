import Foundation
import LocalResourcesNetwork
import LocalResourcesServer
import TestSupport

/// A folder, a service on it, and a server for that.
struct Site {
  let folder: Scratch
  let fixtures: FixtureService
  let server: FixtureServer

  init(
    _ files: [String: String] = [:], mode: FixtureMode = .offline, transport: (any Transport)? = nil,
    options: FixtureServer.Options = .init()
  ) throws {
    folder = try Scratch(files)
    fixtures = try folder.service(mode, transport: transport)
    server = try FixtureServer(fixtures, options: options)
  }

  var base: String { server.url.absoluteString }

  /// One hop through libcurl, which checks the reply's framing.
  func ask(_ path: String, _ method: String = "GET", headers: HTTPHeaders = [:], body: Data = Data()) async throws
    -> Received
  {
    try await Received(HTTPRequest(method: method, url: url(base + path), headers: headers, body: body))
  }

  func connect() throws -> RawClient { try RawClient(port: server.url.port ?? 0) }

  /// All that comes back until the server closes the connection.
  func exchange(_ text: String) async throws -> String {
    let client = try connect()
    await client.send(text)
    return await client.readToEnd()
  }
}

struct Received {
  let status: Int
  let headers: HTTPHeaders
  let body: Data
  var text: String { body.text }

  init(_ request: HTTPRequest) async throws {
    let reply = try await Transports.standard.send(request)
    (status, headers, body) = (reply.status, reply.headers, try await reply.body.collect())
  }
}

/// A client that sends exactly what a test says, to a port of 127.0.0.1.
final class RawClient {
  private let descriptor: Int32
  private(set) var received = Data()
  private(set) var hasEnded = false

  init(port: Int) throws {
    signal(SIGPIPE, SIG_IGN)
    let descriptor = try ScriptedServer.bindFreePort().descriptor
    self.descriptor = descriptor
    var address = sockaddr_in()
    address.sin_family = sa_family_t(AF_INET)
    address.sin_addr.s_addr = inet_addr("127.0.0.1")
    address.sin_port = UInt16(port).bigEndian
    let status = withUnsafePointer(to: address) {
      $0.withMemoryRebound(to: sockaddr.self, capacity: 1) {
        connect(descriptor, $0, socklen_t(MemoryLayout<sockaddr_in>.size))
      }
    }
    guard status == 0 else { throw FixtureError(cannot: "connect to", "port \(port)") }
    _ = fcntl(descriptor, F_SETFL, O_NONBLOCK)
  }

  deinit {
    hangUp()
    close(descriptor)
  }

  func send(_ text: String) async { await send(Array(text.utf8)) }

  func send(_ bytes: [UInt8]) async {
    var rest = bytes[...]
    _ = await eventually {
      let count = rest.withUnsafeBytes { write(descriptor, $0.baseAddress, $0.count) }
      rest = rest.dropFirst(max(count, 0))
      return rest.isEmpty || (count < 0 && errno != EAGAIN)
    }
  }

  func stopSending() { shutdown(descriptor, Int32(SHUT_WR)) }

  func hangUp() { shutdown(descriptor, Int32(SHUT_RDWR)) }

  /// Returns whether `text` came.
  func read(until text: String) async -> Bool {
    _ = await eventually { drain() || received.text.contains(text) }
    return received.text.contains(text)
  }

  func readToEnd() async -> String { await eventually { drain() } ? received.text : "The server did not hang up." }

  /// Returns whether the connection has ended.
  func drain() -> Bool {
    var buffer = [UInt8](repeating: 0, count: 1 << 16)
    while !hasEnded {
      let count = Foundation.read(descriptor, &buffer, buffer.count)
      if count > 0 { received.append(buffer, count: count) } else if count < 0 && errno == EAGAIN { break }
      hasEnded = count <= 0
    }
    return hasEnded
  }
}

func get(_ target: String, host: String = "127.0.0.1", _ lines: String..., close: Bool = true) -> String {
  (["GET \(target) HTTP/1.1", "Host: \(host)"] + lines + (close ? ["Connection: close"] : []) + ["", ""])
    .joined(separator: "\r\n")
}

/// `fixture-fetch serve`, once it has printed its URL.
struct ServeProcess {
  let process: Subprocess
  let base: String

  init(_ words: [String], in folder: Scratch, environment: [String: String] = [:]) async throws {
    let process = try Subprocess(
      [Project.product("fixture-fetch"), "serve"] + words, in: folder.url, environment: environment)
    _ = await eventually { process.out.hasSuffix("\n") || process.hasEnded }
    guard process.out.hasPrefix("http://127.0.0.1:") else { throw FixtureError("serve did not start: \(process.err)") }
    (self.process, base) = (process, process.out.trimmed)
  }

  func get(_ path: String, headers: HTTPHeaders = [:]) async throws -> Received {
    try await Received(HTTPRequest(url: url(base + path), headers: headers))
  }
}

/// The command that prints a page as Chromium has built it. It can reach no host but 127.0.0.1.
func chromium(profile folder: Scratch) -> [String] {
  [
    "chromium", "--headless", "--no-sandbox", "--disable-gpu", "--no-first-run", "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "--disable-background-networking",
    "--disable-component-update", "--user-data-dir=\(folder.path)/.profile", "--dump-dom",
  ]
}
