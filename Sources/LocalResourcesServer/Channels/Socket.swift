import Foundation
import LocalResources

/// A connection that never blocks.
protocol ByteChannel: Sendable {
  var descriptor: Int32 { get }
  /// How many bytes were read, perhaps none yet. Nil once the other end has stopped sending.
  func receive(into buffer: UnsafeMutableRawBufferPointer) -> Int?
  /// How many bytes were taken, perhaps none yet. Nil once the other end has gone.
  func transmit(_ bytes: UnsafeRawBufferPointer) -> Int?
  func release()
}

/// A TCP socket that never blocks, and never raises SIGPIPE.
struct Socket: ByteChannel {
  #if canImport(Darwin)
    private static let sendFlags: Int32 = 0
  #else
    private static let sendFlags: Int32 = .init(MSG_NOSIGNAL)
  #endif
  #if canImport(Glibc)
    private static let streamType: Int32 = .init(SOCK_STREAM.rawValue | SOCK_CLOEXEC.rawValue)
  #else
    private static let streamType: Int32 = SOCK_STREAM
  #endif

  let descriptor: Int32

  private init(_ descriptor: Int32) {
    self.descriptor = descriptor
    Self.makeNonBlocking(descriptor)
    turnOn(TCP_NODELAY, level: Int32(IPPROTO_TCP))
    #if canImport(Darwin)
      turnOn(SO_NOSIGPIPE, level: SOL_SOCKET)
    #endif
  }

  static func makeNonBlocking(_ descriptor: Int32) {
    _ = fcntl(descriptor, F_SETFD, FD_CLOEXEC)
    _ = fcntl(descriptor, F_SETFL, O_NONBLOCK)
  }

  /// - Parameter port: Zero for any that is free.
  static func listening(on host: String, port: UInt16) throws -> (socket: Socket, port: Int) {
    let descriptor = socket(AF_INET, streamType, 0)
    guard descriptor >= 0 else { throw FixtureError(cannot: "open", "a socket") }
    let listener = Socket(descriptor)
    if port != 0 { listener.turnOn(SO_REUSEADDR, level: SOL_SOCKET) }
    var address = sockaddr_in()
    address.sin_family = sa_family_t(AF_INET)
    address.sin_port = port.bigEndian
    address.sin_addr.s_addr = inet_addr(host)
    var length = socklen_t(MemoryLayout<sockaddr_in>.size)
    let isListening = withUnsafeMutablePointer(to: &address) { pointer in
      pointer.withMemoryRebound(to: sockaddr.self, capacity: 1) {
        bind(descriptor, $0, length) == 0 && listen(descriptor, 1024) == 0 && getsockname(descriptor, $0, &length) == 0
      }
    }
    guard isListening else {
      let code = errno
      listener.release()
      throw FixtureError(
        "Cannot listen on port \(port) of \(host): \(String(cString: strerror(code))). \(advice(on: code))")
    }
    return (listener, Int(UInt16(bigEndian: address.sin_port)))
  }

  static func advice(on code: Int32) -> String {
    guard code == EPERM else { return "Choose another port, or none for a free one." }
    return
      "A sandbox forbids it. Give an app the entitlement com.apple.security.network.server (Incoming Connections), "
      + "and run the plugin with `swift package --disable-sandbox`."
  }

  /// Nil, with `errno` set, if no client is waiting or none can be taken.
  func nextClient() -> Socket? {
    let client = accept(descriptor, nil, nil)
    return client < 0 ? nil : Socket(client)
  }

  func receive(into buffer: UnsafeMutableRawBufferPointer) -> Int? {
    let count = recv(descriptor, buffer.baseAddress, buffer.count, 0)
    return count == 0 ? nil : Self.progress(count)
  }

  func transmit(_ bytes: UnsafeRawBufferPointer) -> Int? {
    Self.progress(send(descriptor, bytes.baseAddress, bytes.count, Self.sendFlags))
  }

  /// Whether its other end is one of this process's own descriptors.
  var isFromThisProcess: Bool {
    let (own, peer) = (Self.end(of: descriptor, by: getsockname), Self.end(of: descriptor, by: getpeername))
    return (0..<Int32(clamping: min(sysconf(Int32(_SC_OPEN_MAX)), 4096))).contains {
      Self.end(of: $0, by: getsockname) == peer && Self.end(of: $0, by: getpeername) == own
    }
  }

  /// The port and the address.
  private static func end(
    of descriptor: Int32, by ask: (Int32, UnsafeMutablePointer<sockaddr>, UnsafeMutablePointer<socklen_t>) -> Int32
  ) -> [UInt8] {
    var (address, length) = (sockaddr(), socklen_t(MemoryLayout<sockaddr>.size))
    _ = ask(descriptor, &address, &length)
    return withUnsafeBytes(of: address.sa_data) { Array($0.prefix(6)) }
  }

  func stopSending() { shutdown(descriptor, Int32(SHUT_WR)) }

  /// A child process may hold a copy of the descriptor for a moment, so closing alone would not end the connection.
  func release() {
    shutdown(descriptor, Int32(SHUT_RDWR))
    close(descriptor)
  }

  private static func progress(_ count: Int) -> Int? {
    count >= 0 ? count : errno == EAGAIN || errno == EINTR ? 0 : nil
  }

  private func turnOn(_ option: Int32, level: Int32) {
    var yes: Int32 = 1
    setsockopt(descriptor, level, option, &yes, socklen_t(MemoryLayout<Int32>.size))
  }
}
