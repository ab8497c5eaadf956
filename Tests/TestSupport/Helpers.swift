import Foundation
import LocalResources
import LocalResourcesNetwork

package enum Project {
  package static let root = URL(fileURLWithPath: #filePath).deletingLastPathComponent().deletingLastPathComponent()
    .deletingLastPathComponent()

  /// Public test files (HAR captures, playlists, the WHATWG URL tests), which are not part of the repository.
  package static let publicData = Environment.process["FIXTURES_TEST_DATA"].map { URL(fileURLWithPath: $0) }

  /// An executable that was built with the tests.
  package static func product(_ name: String) -> String {
    #if canImport(Darwin)
      let folder = Bundle(for: Scratch.self).bundleURL.deletingLastPathComponent().path
    #else
      let folder = Bundle.main.bundlePath
    #endif
    return folder + "/" + name
  }
}

/// SplitMix64, so that a failing case can be run again.
package struct SeededGenerator: RandomNumberGenerator, Sendable {
  private var state: UInt64

  package init(seed: UInt64) { state = seed }

  package mutating func next() -> UInt64 {
    state &+= 0x9E37_79B9_7F4A_7C15
    let first = (state ^ (state >> 30)) &* 0xBF58_476D_1CE4_E5B9
    let second = (first ^ (first >> 27)) &* 0x94D0_49BB_1331_11EB
    return second ^ (second >> 31)
  }

  /// Bytes that do not compress, and in which a misplaced piece shows.
  package mutating func data(count: Int) -> Data {
    let block = (0..<min(count, 65_521)).map { _ in UInt8(truncatingIfNeeded: next()) }
    var data = Data(capacity: count)
    while data.count < count { data.append(contentsOf: block) }
    return data.prefix(count)
  }
}

/// Stands in for the network, for host names that must never be contacted.
package final class FakeTransport: Transport {
  package let requests = Synchronized<[HTTPRequest]>([])
  private let respond: @Sendable (HTTPRequest) async throws -> HTTPReply

  package init(_ respond: @escaping @Sendable (HTTPRequest) async throws -> HTTPReply) { self.respond = respond }

  package func send(_ request: HTTPRequest) async throws -> HTTPReply {
    requests.withLock { $0.append(request) }
    return try await respond(request)
  }
}

extension HTTPReply {
  package init(_ text: String, type: String = "text/plain", status: Int = 200, headers: HTTPHeaders = [:]) {
    self.init(
      status: status, headers: HTTPHeaders([.init("Content-Type", type)] + headers.fields), body: .data(Data(text.utf8))
    )
  }
}

extension Data {
  package var text: String { String(decoding: self, as: UTF8.self) }
}

package func url(_ text: String) -> URL { URL(string: text) ?? URL(fileURLWithPath: "/not a URL: " + text) }

package func request(_ method: String, _ text: String, body: String? = nil, headers: [String: String] = [:])
  -> URLRequest
{
  var request = URLRequest(url: url(text))
  request.httpMethod = method
  request.httpBody = body.map { Data($0.utf8) }
  for (name, value) in headers { request.setValue(value, forHTTPHeaderField: name) }
  return request
}

/// Waits for something that another thread or process will do. The limit is only there to end a failing test.
package func eventually(_ condition: () throws -> Bool) async rethrows -> Bool {
  for _ in 0..<6000 {
    if try condition() { return true }
    try? await Task.sleep(for: .milliseconds(5))
  }
  return false
}

/// The error that `work` throws. Swift Testing's own `#expect(throws:)` returns it only from Swift 6.1.
package func thrown<Failure: Error>(_: Failure.Type, by work: () throws -> Any) -> Failure? {
  do { _ = try work() } catch { return error as? Failure }
  return nil
}

package func thrown<Failure: Error>(_: Failure.Type, by work: () async throws -> Any) async -> Failure? {
  do { _ = try await work() } catch { return error as? Failure }
  return nil
}

/// `data` as a real compressor packs it.
/// - Parameter tool: `gzip`, `brotli` or `zstd`.
package func compressed(_ data: Data, by tool: String = "gzip") async throws -> Data {
  let folder = try Scratch()
  try folder.write("plain", data)
  let run = try await Subprocess.run(["sh", "-c", "\(tool) -1 -c plain > packed"], in: folder.url)
  guard run.status == 0 else { throw FixtureError(run.err) }
  return try folder.data("packed")
}

/// `text` with a plain `REDACTED` for each stand-in, whose name depends on the server's port.
package func withoutStandIns(_ text: String) -> String {
  text.replacingOccurrences(of: "REDACTED-[0-9a-f]{4}", with: "REDACTED", options: .regularExpression)
}
