import Foundation
import LocalResourcesNetwork
import LocalResourcesServer
import TestSupport
import Testing

/// The app's end of `connectToTest()`, without the part that catches its sessions. On iOS it has no libcurl.
@Suite(.timeLimit(.minutes(2))) struct ConnectedAppTests {
  private let address = url("https://example.com/a")

  private func app(of site: Site, prefersCurl: Bool, token: String? = nil) throws -> FixtureService {
    let variables = site.server.environment.merging(token.map { ["FIXTURES_TEST_TOKEN": $0] } ?? [:]) { $1 }
    return try #require(try FixtureService.connected(by: Environment(variables), prefersCurl: prefersCurl))
  }

  private func failure(of app: FixtureService) async -> URLError? {
    await thrown(URLError.self) { try await app.data(from: address) }
  }

  @Test(arguments: [true, false]) func theTestSeesTheRequestAsTheAppMadeIt(prefersCurl: Bool) async throws {
    let site = try Site()
    site.fixtures.stub("PUT /a", .text("done", status: 201, headers: ["X-Name": "Zoë"]))
    let sent = request("PUT", "https://example.com/a?b=1", body: "body", headers: ["X-Own": "1"])
    let (data, response) = try await app(of: site, prefersCurl: prefersCurl).data(for: sent)
    #expect(
      [data.text, "\(response.statusCode)", response.value(forHTTPHeaderField: "X-Name")] == ["done", "201", "Zoë"])
    #expect(site.fixtures.journal.map(\.request.allHTTPHeaderFields) == [["X-Own": "1"]])
    #expect(site.fixtures.journal.map(\.request.url) == [sent.url])
  }

  @Test(arguments: [false, true], [true, false]) func aScriptedErrorArrivesAsItself(isMidBody: Bool, prefersCurl: Bool)
    async throws
  {
    let site = try Site([
      "example.com/a~GET.txt": "0123456789",
      "example.com/a~GET.txt.headers": "Fixture-Error: dnsLookupFailed\n" + (isMidBody ? "Fixture-Cut: 3 bytes" : ""),
    ])
    #expect(try await failure(of: app(of: site, prefersCurl: prefersCurl))?.code == .dnsLookupFailed)
  }

  @Test(arguments: [true, false]) func aMissIsExplainedAndFailsTheTest(prefersCurl: Bool) async throws {
    let site = try Site()
    #expect(
      try await failure(of: app(of: site, prefersCurl: prefersCurl))?.message.contains(
        "No fixture answers GET https://example.com/a") == true)
    #expect(site.fixtures.problems.count == 1)
  }

  @Test(arguments: [true, false]) func onlyTheTokenLetsAnAppRecord(prefersCurl: Bool) async throws {
    let site = try Site(mode: .record, transport: FakeTransport { _ in HTTPReply("live") })
    #expect(
      try await failure(of: app(of: site, prefersCurl: prefersCurl, token: "guess"))?.message.contains("403") == true)
    #expect(site.folder.files.isEmpty)
    #expect(try await app(of: site, prefersCurl: prefersCurl).data(from: address).0.text == "live")
    #expect(try site.folder.text("example.com/a~GET.txt") == "live")
  }

  @Test(arguments: [true, false]) func heldRequestsLeaveRoomUnderALowLimitOfDescriptors(prefersCurl: Bool) async throws
  {
    let site = try Site()
    let gate = site.fixtures.hold("*.png")
    site.fixtures.stub("/me") { _ in
      try await gate.waitForRequests(60)
      return .text("me")
    }
    let run = try await Subprocess.run(
      ["sh", "-c", "ulimit -n 256; exec \"$0\" relay $1", Project.product("stress"), prefersCurl ? "curl" : "session"],
      environment: site.server.environment)
    #expect(run.out == "me\n", "\(run.err)")
    site.server.stop()
  }

  @Test func aRelayedReplyHasATypeThatIsNotSniffed() {
    let headers = Relay.wrap(HTTPReply("text")).headers
    #expect(headers["Content-Type"] != MediaType.unknown && headers["X-Content-Type-Options"] == "nosniff")
  }

  @Test(arguments: [true, false]) func requestsFailAtOnceWhenTheTestHasGone(prefersCurl: Bool) async throws {
    let site = try Site()
    let (app, gate) = (try app(of: site, prefersCurl: prefersCurl), site.fixtures.hold())
    async let held = failure(of: app)
    try await gate.waitForRequests()
    site.server.stop()
    #expect(await held != nil)
    #expect(await failure(of: app)?.message.contains("has gone") == true)
  }
}
