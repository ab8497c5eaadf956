import Foundation
import LocalResourcesServer
import TestSupport
import Testing

@Suite(.timeLimit(.minutes(2))) struct ControlTests {
  private static let files = [
    "example.com/a.txt": "plain", "scenarios/flaky/example.com/a.txt": "flaky", "example.com/job~GET.txt": "1",
    "example.com/job~GET~2.txt": "2",
  ]

  @Test func aPythonTestDrivesTheCommand() async throws {
    let folder = try Scratch(Dictionary(uniqueKeysWithValues: Self.files.map { ("Fixtures/" + $0, $1) }))
    let script = Project.root.appendingPathComponent("Examples/control.py").path
    let end = try await Subprocess.run(["python3", script, Project.product("fixture-fetch")], in: folder.url)
    #expect(end.status == 0 && end.err.contains("Ran 3 tests"), "\(end.err)")
  }

  private static let badOrders: [(String, String, String, Int, String)] = [
    ("POST", "stubs", "{", 400, "one JSON object"), ("POST", "stubs", "[]", 400, "one JSON object"),
    ("POST", "stubs", "{}", 400, "pattern"),
    ("POST", "stubs", #"{"pattern": "*", "statsu": 1}"#, 400, "status"),
    ("POST", "stubs", #"{"pattern": "*", "status": "x"}"#, 400, "whole number"),
    ("POST", "stubs", #"{"pattern": "*", "headers": {"A": "b\nc"}}"#, 400, "one line"),
    ("POST", "stubs", #"{"pattern": "*", "text": "", "json": 1}"#, 400, "only one"),
    ("POST", "stubs", #"{"pattern": "*", "file": "../x"}"#, 400, "inside"),
    ("POST", "stubs", #"{"pattern": "*", "file": "none"}"#, 400, "none"),
    ("POST", "faults", #"{"delay": "soon"}"#, 400, "300ms"), ("POST", "faults", "{}", 400, "at least one"),
    ("PUT", "scenario", #"{"name": "flakey"}"#, 404, "flaky"), ("DELETE", "stubs/9", "", 404, "No stub"),
    ("GET", "reset", "", 405, "POST"),
    ("GET", "nothing", "", 404, "openapi.json"), ("GET", "requests?patern=x", "", 400, "pattern"),
    ("GET", "idle?after=/never&timeout=0", "", 409, "/never"),
  ]

  @Test(arguments: badOrders) func aBadOrderNamesItsCause(
    method: String, route: String, body: String, status: Int, cause: String
  ) async throws {
    let reply = try await Site(Self.files).ask("/~control/" + route, method, body: Data(body.utf8))
    #expect(reply.status == status)
    #expect(reply.text.contains(cause))
  }

  @Test func aStubsJSONIsServedAsItWasWritten() async throws {
    let (site, json) = (try Site(), #"{"z": [1.50, "}\",:"], "a": 12345678901234567890}"#)
    _ = try await site.ask(
      "/~control/stubs", "POST", body: Data("\u{FEFF}{\r\n\"json\" : \(json) , \"pattern\":\"*\"}".utf8))
    #expect(try await site.ask("/example.com/a").text == json)
  }

  @Test func resetLetsGoOfWhatAFaultsGateHolds() async throws {
    let site = try Site(Self.files)
    _ = try await site.ask("/~control/faults", "POST", body: Data(#"{"gate": "g"}"#.utf8))
    async let held = site.ask("/example.com/a.txt").text
    try await site.fixtures.gate(named: "g").waitForRequests()
    _ = try await site.ask("/~control/reset", "POST")
    #expect(try await held == "plain")
  }

  @Test func theJournalShowsAWholeBody() async throws {
    let site = try Site()
    _ = try await site.ask("/example.com/a", "POST", body: Data("<a>one\n\ntwo</a>".utf8))
    #expect(try await site.ask("/~control/requests").text.contains(#"one\n\ntwo"#))
  }

  @Test func theJournalShowsNoSecret() async throws {
    let site = try Site()
    _ = try await site.ask(
      "/example.com/a?api_key=hush", "POST", headers: ["Authorization": "Bearer hush"],
      body: Data(#"{"password":"hush","n":7}"#.utf8))
    for page in ["/~control/requests", "/~index"] {
      let text = try await site.ask(page).text
      #expect(text.contains("Bearer REDACTED") && text.contains(":7"))
      #expect(!text.contains("hush"))
    }
  }

  @Test(arguments: [["Origin": "http://localhost:5173"], ["Origin": "null"], ["Sec-Fetch-Site": "same-site"]])
  func anotherOriginsPageGivesNoOrder(headers: [String: String]) async throws {
    let site = try Site(Self.files, options: .init(corsOrigins: ["*"]))
    let order = Data(#"{"pattern": "*", "text": "forged"}"#.utf8)
    #expect(try await site.ask("/~control/stubs", "POST", headers: HTTPHeaders(headers), body: order).status == 403)
    #expect(try await site.ask("/~control/requests", headers: HTTPHeaders(headers)).status == 403)
    #expect(try await site.ask("/example.com/a.txt").text == "plain")
  }

  @Test func anotherLoopbackAddressAndAnotherHost() async throws {
    var options = FixtureServer.Options()
    #if os(Linux)
      options.address = "127.0.0.2"
    #endif
    options.allowedHosts = ["Emulator.test"]
    let site = try Site(Self.files, options: options)
    #expect(site.server.url.host == options.address)
    #expect(try await site.ask("/example.com/a.txt").text == "plain")
    #expect(
      try await site.ask(
        "/a.txt", headers: ["Host": "emulator.test", "Referer": "http://emulator.test/example.com/p.html"]
      ).status == 307)
    for (host, status) in ["emulator.test:80": 200, "other.test": 403] {
      #expect(try await site.ask("/example.com/a.txt", headers: ["Host": host]).status == status)
    }
  }

  @Test func aScenarioCanBeChangedAndARequestWaitedFor() async throws {
    let fixtures = try Site(Self.files).fixtures
    let folder = try Scratch(Self.files)
    let service = try folder.service()
    for (name, text) in [("flaky", "flaky"), (nil, "plain")] {
      try service.setScenario(name)
      #expect(thrown(FixtureError.self) { try service.setScenario("none") } != nil)
      #expect(try await service.data(from: url("https://example.com/a.txt")).0.text == text)
    }
    #expect(fixtures.isIdle && !fixtures.isIdle(after: "/a.txt"))
    #expect(await eventually { service.isIdle(after: "/a.txt") })
    #expect(!service.isIdle(after: "/a.txt", quiet: .seconds(3600)))
    #expect(!service.isIdle(after: "/a.txt", "/job"))
    async let waiting: Void = service.idle(after: "/job")
    _ = try await service.data(from: url("https://example.com/job"))
    try await waiting
  }

  @Test func theIndexFoldsSegmentsAndPutsAFaviconLast() async throws {
    let site = try Site(Dictionary(uniqueKeysWithValues: (0..<30).map { ("example.com/v/\($0).ts", "") }))
    for path in ["/example.com/gone", "/favicon.ico"] { _ = try await site.ask(path) }
    #expect(try await site.ask("/~index").text.components(separatedBy: "the first of 30 segments").count == 2)
    let list = try await site.ask("/~index/requests").text
    #expect(try #require(list.range(of: "/gone")).lowerBound < #require(list.range(of: "favicon")).lowerBound)
  }
}
