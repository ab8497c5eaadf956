import Foundation
import TestSupport

@testable import LocalResources

/// One process's run of a suite against a fake server: it gives each test its service, and keeps what recording said.
final class TestRun: Sendable {
  let files: Scratch
  let network: FakeTransport
  private let mode: FixtureMode
  private let lines = Synchronized<[String]>([])
  private let recordingRun: RecordingRun

  init(
    _ mode: FixtureMode = .record, in files: Scratch,
    server: @escaping @Sendable (HTTPRequest) async throws -> HTTPReply = { _ in throw URLError(.cannotFindHost) }
  ) {
    self.mode = mode
    self.files = files
    network = FakeTransport(server)
    recordingRun = RecordingRun { [lines] line in lines.withLock { $0.append(line) } }
  }

  var said: String { lines.current.joined(separator: "\n") }
  var warnings: [String] { lines.current.filter { $0.hasPrefix("warning") } }

  func test(_ name: String = "Suite.test") throws -> FixtureService {
    var options = FixtureOptions()
    options.environment = Environment([:])
    options.transport = network
    options.recordingRun = recordingRun
    options.testName = { name }
    return try FixtureService(folder: files.url, mode: mode, options: options)
  }
}

extension Scratch {
  static func perTest() throws -> Scratch { try Scratch(["fixtures.config.json": #"{"recordings": "per-test"}"#]) }
}

extension FixtureService {
  /// The status and the body, or `miss`, for a path on `api.example.com`.
  func ask(_ path: String, _ headers: [String: String] = [:], post body: String? = nil) async throws -> String {
    do {
      let (data, response) = try await data(
        for: request(body == nil ? "GET" : "POST", "https://api.example.com" + path, body: body, headers: headers))
      return "\(response.statusCode) \(data.text)".trimmed
    } catch let error as URLError where error.problem == .miss {
      return "miss"
    }
  }
}

func bearer(_ token: String) -> [String: String] { ["Authorization": "Bearer " + token] }

func basic(_ login: String) -> [String: String] { ["Authorization": "Basic " + Data(login.utf8).base64EncodedString()] }
