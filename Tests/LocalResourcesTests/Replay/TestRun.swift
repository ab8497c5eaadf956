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
  private let environment: Environment

  init(
    _ mode: FixtureMode = .record, in files: Scratch, environment: [String: String] = [:],
    server: @escaping @Sendable (HTTPRequest) async throws -> HTTPReply = { _ in throw URLError(.cannotFindHost) }
  ) {
    self.mode = mode
    self.files = files
    self.environment = Environment(environment)
    network = FakeTransport(server)
    recordingRun = RecordingRun { [lines] line in lines.withLock { $0.append(line) } }
  }

  var said: String { lines.current.joined(separator: "\n") }
  var warnings: [String] { lines.current.filter { $0.hasPrefix("warning") } }

  /// One that belongs to no test, and so saves its replies as they come.
  func service(for test: TestIdentity? = nil, scenario: String? = nil) throws -> FixtureService {
    var options = FixtureOptions(scenario: scenario)
    options.environment = environment
    options.transport = network
    options.recordingRun = recordingRun
    options.test = test
    return try FixtureService(folder: files.url, mode: mode, options: options)
  }

  /// Runs a test as the helpers do. It fails if it has had a miss.
  @discardableResult
  func test<Value>(
    _ name: String = "Suite.test", id: String? = nil, passes: Bool = true,
    _ body: (FixtureService) async throws -> Value
  ) async throws -> Value {
    let fixtures = try service(for: TestIdentity(id: id ?? name, filter: name) { name })
    let value = try await body(fixtures)
    await fixtures.awaitLastRequests()
    try fixtures.endTest(passed: passes && fixtures.problems.isEmpty)
    return value
  }

  /// The same, for a test that only makes these requests: a path for a GET, or `POST /path body`.
  @discardableResult
  func test(_ name: String = "Suite.test", passes: Bool = true, asking lines: [String]) async throws -> [String] {
    try await test(name, passes: passes) { fixtures in
      var seen: [String] = []
      for words in lines.map({ $0.pieces(separatedBy: " ") }) {
        let sent = words.count == 1 ? ["GET", words[0]] : words
        let asked = request(sent[0], "https://api.example.com" + sent[1], body: sent.dropFirst(2).first)
        do {
          let (data, response) = try await fixtures.data(for: asked)
          seen.append("\(response.statusCode) \(data.text)".trimmed)
        } catch {
          seen.append((error as? URLError)?.isFixtureMiss == true ? "miss" : "failed")
        }
      }
      return seen
    }
  }
}

extension Scratch {
  /// The bodies of the fixtures.
  var replies: [String] {
    files.filter { $0.contains("/") && !FixtureName.isSideFile($0) && !$0.hasSuffix(".recording") }
  }
}

/// A list that is added to by a POST and emptied by a DELETE, with a picture beside it.
final class Shop: Sendable {
  let items = Synchronized<[String]>([])
  let picture = Synchronized("picture")

  @Sendable func respond(to request: HTTPRequest) -> HTTPReply {
    guard request.url.path != "/a.png" else { return HTTPReply(picture.current, type: "image/png") }
    return items.withLock { items in
      if request.method == "POST" { items.append(request.body.text) }
      if request.method == "DELETE" { items = [] }
      return HTTPReply(items.joined(separator: ","), status: request.method == "POST" ? 201 : 200)
    }
  }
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
