import Foundation
import LocalResources

/// A loopback server that writes whatever a test tells it to, for the faults that nginx cannot be made to have.
/// Each connection gets a thread and carries one request.
package final class ScriptedServer: Sendable {
  package struct Request: Sendable {
    package let method: String
    /// The path and query.
    package let target: String
    package let headers: HTTPHeaders
    package let body: Data
  }

  package struct Connection {
    fileprivate let descriptor: Int32

    /// Returns false once the client has gone.
    @discardableResult
    package func send(_ data: Data) -> Bool {
      data.withUnsafeBytes { bytes in
        var done = 0
        while done < bytes.count, let base = bytes.baseAddress {
          let wrote = write(descriptor, base + done, bytes.count - done)
          if wrote <= 0 { return false }
          done += wrote
        }
        return true
      }
    }

    @discardableResult
    package func send(_ text: String) -> Bool { send(Data(text.utf8)) }

    /// With no Content-Length among `headers`, the body ends when the handler returns.
    package func sendHead(_ status: Int = 200, _ headers: [String] = []) {
      send((["HTTP/1.1 \(status) Scripted", "Connection: close"] + headers + ["", ""]).joined(separator: "\r\n"))
    }

    package func reply(_ status: Int = 200, _ headers: [String] = [], body: Data) {
      sendHead(status, headers + ["Content-Length: \(body.count)"])
      send(body)
    }

    package func reply(_ status: Int = 200, _ headers: [String] = [], text: String = "") {
      reply(status, headers, body: Data(text.utf8))
    }

    package func waitForHangUp() {
      var byte: UInt8 = 0
      while read(descriptor, &byte, 1) > 0 {}
    }
  }

  package let port: Int
  package let requests = Synchronized<[Request]>([])
  package var origin: String { "http://127.0.0.1:\(port)" }
  private let isStopped = Synchronized(false)

  package init(_ handler: @escaping @Sendable (Request, Connection) -> Void) throws {
    signal(SIGPIPE, SIG_IGN)
    let (listener, port) = try Self.bindFreePort()
    self.port = port
    listen(listener, 512)
    Thread.detachNewThread { [requests, isStopped] in
      defer { close(listener) }
      var waiting = pollfd(fd: listener, events: Int16(POLLIN), revents: 0)
      while !isStopped.current {
        guard poll(&waiting, 1, 50) > 0, !isStopped.current else { continue }
        let client = accept(listener, nil, nil)
        guard client >= 0 else { continue }
        _ = fcntl(client, F_SETFD, FD_CLOEXEC)
        Thread.detachNewThread {
          defer {
            shutdown(client, Int32(SHUT_RDWR))
            close(client)
          }
          guard let request = Self.readRequest(from: client) else { return }
          requests.withLock { $0.append(request) }
          handler(request, Connection(descriptor: client))
        }
      }
    }
  }

  deinit { stop() }

  package func stop() { isStopped.withLock { $0 = true } }

  /// A socket on 127.0.0.1 that does not listen yet, so connections to it are refused.
  package static func bindFreePort() throws -> (descriptor: Int32, port: Int) {
    #if canImport(Glibc)
      let descriptor = socket(AF_INET, Int32(SOCK_STREAM.rawValue | SOCK_CLOEXEC.rawValue), 0)
    #else
      let descriptor = socket(AF_INET, SOCK_STREAM, 0)
    #endif
    var address = sockaddr_in()
    address.sin_family = sa_family_t(AF_INET)
    address.sin_addr.s_addr = inet_addr("127.0.0.1")
    var length = socklen_t(MemoryLayout<sockaddr_in>.size)
    let isBound = withUnsafeMutablePointer(to: &address) {
      $0.withMemoryRebound(to: sockaddr.self, capacity: 1) {
        bind(descriptor, $0, length) == 0 && getsockname(descriptor, $0, &length) == 0
      }
    }
    guard isBound else { throw FixtureError(cannot: "bind", "127.0.0.1") }
    return (descriptor, Int(UInt16(bigEndian: address.sin_port)))
  }

  private static func readRequest(from client: Int32) -> Request? {
    var received = Data()
    var buffer = [UInt8](repeating: 0, count: 65_536)
    func more() -> Bool {
      let count = read(client, &buffer, buffer.count)
      if count > 0 { received.append(buffer, count: count) }
      return count > 0
    }
    let gap = Data("\r\n\r\n".utf8)
    while received.range(of: gap) == nil { guard more() else { return nil } }
    guard let end = received.range(of: gap) else { return nil }
    let lines = TextFile.lines(of: received[..<end.lowerBound].text)
    let words = lines.first?.pieces(separatedBy: " ") ?? []
    guard words.count == 3 else { return nil }
    let headers = HTTPHeaders(lines.dropFirst().compactMap(HTTPHeaders.Field.init(line:)))
    while received.count - end.upperBound < headers["Content-Length"]?.wholeNumber ?? 0 {
      guard more() else { return nil }
    }
    return Request(method: words[0], target: words[1], headers: headers, body: Data(received[end.upperBound...]))
  }
}
