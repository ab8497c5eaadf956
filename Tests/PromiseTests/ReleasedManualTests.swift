import Foundation
import LocalResources
import LocalResourcesServer
import LocalResourcesTesting
import Testing
import XCTest

// Every spelling that the released manual shows, page by page. If one stops compiling, so has somebody's test suite: change
// it only together with an upgrade step in CHANGELOG.md.

private let address = URL(string: "https://example.invalid/users/7")!
private let folder = URL(fileURLWithPath: "/nowhere")

private struct Like: Codable { let post: Int }

@Suite struct ReleasedManualTests {
  private let fixtures: FixtureService

  init() throws {
    fixtures = try FixtureService(folders: [], mode: .offline, options: FixtureOptions(ignoresModeVariable: true))
  }

  private func text(of reply: StubReply) async throws -> String {
    fixtures.stub("*", reply)
    return String(decoding: try await fixtures.data(for: URLRequest(url: address)).0, as: UTF8.self)
  }

  @Test func stubsSendWhatTheManualSays() async throws {
    #expect(
      try await text(of: .json(["id": 1, "name": "Ada", "tags": ["x"]])) == #"{"id":1,"name":"Ada","tags":["x"]}"#)
    #expect(try await text(of: .json(text: #"[{"price": 9.90}]"#)) == #"[{"price": 9.90}]"#)
    #expect(try await text(of: .json(data: Data("[1, 2]".utf8), status: 201, headers: ["A": "b"])) == "[1, 2]")
    #expect(try await text(of: .json([1, "a", nil])) == #"[1,"a",null]"#)
    #expect(try await text(of: .json(Like(post: 7), dates: .iso8601)) == #"{"post":7}"#)
    #expect(try await text(of: .json(Like(post: 7), status: 200, encoder: JSONEncoder())) == #"{"post":7}"#)
    #expect(try await text(of: .chunks(["one", "two"], status: 200, headers: [:])) == "onetwo")
    #expect(try await text(of: .chunks(data: [Data("a".utf8)])) == "a")
    #expect(try await text(of: .data(Data("a".utf8), status: 200, headers: [:])) == "a")
    #expect(try await text(of: .events(["Hel"])) == "data: Hel\n\n")
    #expect(try await text(of: .sequence([.text("pending"), .failure(.timedOut), .status(403)])) == "pending")
  }

  @Test func aClosureSeesTheRequestAndTheJournalKeepsIt() async throws {
    let registration = fixtures.stub("POST /users/:id") { call in
      .json(["id": call.parameters["id"], "post": try call.decode(Like.self).post, "by": call.request.httpMethod])
    }
    var request = URLRequest(url: address)
    (request.httpMethod, request.httpBody) = ("POST", Data(#"{"post": 7}"#.utf8))
    request.setValue("1", forHTTPHeaderField: "X-App")
    let (data, _) = try await fixtures.session().data(for: request)
    #expect(String(decoding: data, as: UTF8.self) == #"{"by":"POST","id":"7","post":7}"#)
    fixtures.expect("POST /users/7", count: 1)
    fixtures.expect("POST /users/7", headers: ["X-App": "1"], json: ["post": 7, "other": nil])
    fixtures.expect(inOrder: ["POST /users/7"])
    #expect(try fixtures.requests("POST *")[0].decode(Like.self).post == 7)
    let entry = try #require(fixtures.journal.first)
    #expect(entry.request.url == address && entry.file == nil)
    #expect(entry.tier == .stub && entry.outcome == .replied(status: 200))
    registration.remove()
    fixtures.reset()
    do { _ = try await fixtures.data(for: request) } catch { #expect((error as? URLError)?.isFixtureMiss == true) }
    #expect(fixtures.journal.map(\.outcome) == [.missed])
  }
}

// The rest is only compiled.

private func testing(testCase: XCTestCase) async throws {
  let options = FixtureOptions(now: Date(timeIntervalSince1970: 1_893_456_000))
  try testCase.useFixtures()
  let fixtures = try testCase.useFixtures(
    scenario: "flaky", folder: folder, mode: .offline, options: options, allowsMisses: true, allSessions: true)
  #if compiler(>=6.1)
    let _: [any TestTrait & SuiteTrait] = [
      .fixtures,
      .fixtures(
        scenario: "flaky", folder: folder, mode: .record, options: options, exclusive: false, allowsMisses: true,
        allSessions: true),
    ]
  #endif
  _ = try FixtureService.current.decode(Like.self, from: "api.example.com/feed~GET.json")
  try await fixtures.idle(after: "GET /feed", "*.png", quiet: .milliseconds(200), timeout: .seconds(1))
  try await fixtures.idle()
  let _: [Bool] = [fixtures.isIdle, fixtures.isIdle(after: "GET /feed")]
  let _: [URL] = try fixtures.unusedFixtures()
  let _: Int = try await fixtures.use { 1 }
  try await fixtures.use(exclusive: false, allSessions: true) {}
  try fixtures.setScenario("flaky")
  FixtureService.preview(scenario: "liked")
  FixtureService.preview(bundle: .main, scenario: "liked")
}

private func stubsFaultsAndTemplates(fixtures: FixtureService, variable: String) async throws {
  fixtures.stub("POST /photos", .file("moon.png", status: 201, headers: ["Location": "/photos/7"]))
  fixtures.stub("GET /users", .file("users.json"))
  fixtures.stub("*.jpg", .placeholder)
  fixtures.stub(.matching { $0.value(forHTTPHeaderField: "X-Beta") != nil }, .status(403))
  fixtures.stub(.exactly("/search?q=cat"), .text("", status: 503, headers: [:]))
  fixtures.stub("/chat", StubReply.events(["Hel", "lo"]).with(.cut(afterEvents: 1)))
  fixtures.inject(.delay(.milliseconds(20)), .cut(afterBytes: 100), into: "*.png", times: 1)
  fixtures.inject(.hang, .error(.timedOut), .bandwidth(bytesPerSecond: 1), .interval(.seconds(1)), into: "*")
  fixtures.inject(.gate(fixtures.gate(named: "name")), into: "*")
  fixtures.goOffline().remove()
  fixtures.patch("GET /feed", ["/photos/0/title": "Dawn", "/photos/2": nil, "/next": NSNull()], addsKeys: true)
  let gate = fixtures.hold("GET /feed")
  try await gate.waitForRequests()
  gate.open()

  // "You write it as a string or pass a `String` variable."
  let _: RequestPattern = "GET /users/\(variable)"
  fixtures.stub(variable, .status(200))
  fixtures.stub(variable) { _ in .status(200) }
  fixtures.patch(variable, ["/a": 1])
  fixtures.inject(.hang, into: variable, times: 1)
  fixtures.expect(variable, count: 2)
  _ = (fixtures.hold(variable), fixtures.requests(variable), fixtures.isIdle(after: variable))
  try await fixtures.idle(after: variable)
}

private func sessionsAndMatching(configuration: URLSessionConfiguration) throws {
  URLProtocol.registerClass(LocalFileURLProtocol.self)
  URLProtocol.registerClass(LocalResources.LocalFileURLProtocol.self)
  configuration.protocolClasses = [LocalFileURLProtocol.self]
  var options = FixtureOptions(rules: MatchingRules(ignoreQuery: ["_"]))
  (options.clock, options.ignoresModeVariable) = (ContinuousClock(), true)
  _ = try [FixtureService(folders: [folder], mode: .rerecord), FixtureService(bundle: .main, mode: .online)]
  let fixtures = try FixtureService(folder: folder, mode: .offline, options: options)
  fixtures.attach(to: configuration)
  fixtures.install().remove()
  fixtures.install(allSessions: true)
  let _: URL = try fixtures.fileURL(for: address)
}

private func server(fixtures: FixtureService) throws {
  var options = FixtureServer.Options()
  (options.port, options.origin, options.fetchedOrigins) = (8080, address, [address])
  (options.rewritesLinks, options.corsOrigins, options.allowedHosts) = (false, ["*"], ["10.0.2.2"])
  for server in [try FixtureServer(fixtures), try FixtureServer(fixtures, options: options)] {
    let _: (URL, [String: String]) = (server.url(for: address), server.environment)
    server.stop()
  }
  let _: FixtureService? = try FixtureService.connectToTest()
}
