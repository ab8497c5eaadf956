import Foundation
import TestSupport
import Testing

@testable import LocalResources
@testable import LocalResourcesCore
@testable import LocalResourcesNetwork

/// The client that Apple platforms use, driven as their loading system drives it.
@Suite(.timeLimit(.minutes(2))) struct RunLoopClientTests {
  private let files: Scratch

  init() throws {
    files = try Scratch([
      "a.txt": "a", "b.jsonl": "1\n2\n", "old": "moved", "old.headers": "HTTP/1.1 307\nLocation: /a.txt",
      "me~GET.txt": "",
      "me~GET.txt.headers": "HTTP/1.1 401\nWWW-Authenticate: Basic realm=r", "me~GET~2.txt": "you",
      "slow.jsonl": "1\n2\n", "slow.jsonl.headers": "Fixture-Interval: 10min", "in": "",
      "in.headers": "Set-Cookie: own=1",
    ])
  }

  @Test(arguments: [
    ("/a.txt", ["status 200", "a", "end"]), ("/b.jsonl", ["status 200", "1\n", "2\n", "end"]), ("/none", ["error"]),
    ("/me", ["challenge, proposing nobody", "status 200", "you", "end"]),
    ("/old", ["redirect /a.txt in 60 s", "status 200", "a", "end"]),
  ])
  func tellsTheClientOnItsOwnThread(path: String, expected: [String]) async throws {
    let fixtures = try files.service()
    #expect(try await LoadingSystem(fixtures).load(request("GET", "https://example.com" + path)) == expected)
    #expect(fixtures.isIdle)
  }

  @Test(arguments: ["", "x", "a=1"]) func aBodyThatArrivesAsAStreamSurvivesARedirect(body: String) async throws {
    for (name, copy) in ["old": "old~PUT", "old.headers": "old~PUT.headers", "a.txt": "a~PUT.txt"] {
      try files.write(copy, files.text(name))
    }
    let fixtures = try files.service()
    var sent = request("PUT", "https://example.com/old", body: body)
    sent.timeoutInterval = 7
    #expect(try await LoadingSystem(fixtures).load(sent) == ["redirect /a.txt in 7 s", "status 200", "a", "end"])
    #expect(fixtures.journal.map { $0.request.httpBody?.text ?? "" } == [body, body])
    #expect(fixtures.journal.map(\.outcome) == [.replied(status: 307), .replied(status: 200)])
  }

  @Test func aRefusedRedirectIsTheReply() async throws {
    let fixtures = try files.service()
    let system = LoadingSystem(fixtures)
    system.followsRedirects = false
    let events = try await system.load(request("GET", "https://example.com/old"))
    #expect(events == ["redirect /a.txt in 60 s", "status 307", "moved", "end"])
    #expect(fixtures.journal.map(\.outcome) == [.replied(status: 307)])
  }

  @Test func stoppingEarlyIsACancel() async throws {
    let fixtures = try files.service()
    let system = LoadingSystem(fixtures)
    system.cancelsAfterResponse = true
    #expect(try await system.load(request("GET", "https://example.com/slow.jsonl")).first == "status 200")
    #expect(fixtures.journal.map(\.outcome) == [.failed(.cancelled)])
  }

  @Test func fallingThroughGoesByTheSessionsOwnTransport() async throws {
    let origin = try ScriptedServer { _, connection in connection.reply(text: "real") }
    let system = LoadingSystem(try files.service(.online))
    #expect(try await system.load(request("GET", origin.origin + "/none")) == ["status 200", "real", "end"])
    let agent = origin.requests.current.first?.headers["User-Agent"]
    #expect(agent != nil && agent != TransportOptions().userAgent)
  }

  @Test func thatTransportHasTheSessionsProxyButNotItsService() throws {
    let configuration = URLSessionConfiguration.ephemeral
    Bindings.attach(try files.service().client, to: configuration, isKnown: true)
    configuration.connectionProxyDictionary = ["HTTPSProxy": "127.0.0.1"]
    let bound = try #require(configuration.protocolClasses?.first as? LocalFileURLProtocol.Type)
    let carrier = try #require(bound.knownSession?.transport.session.configuration)
    #expect(carrier.connectionProxyDictionary?["HTTPSProxy"] as? String == "127.0.0.1")
    #expect(carrier.protocolClasses?.contains { $0 == bound } == false)
  }

  #if os(Linux)
    @Test(arguments: [true, false]) func theSessionsDelegateJudgesTheServer(trusts: Bool) async throws {
      let fixtures = try files.service(.online)
      let configuration = URLSessionConfiguration.ephemeral
      let system = LoadingSystem(fixtures, configuration: configuration)
      system.trustsServers = trusts
      let bound = try #require(configuration.protocolClasses?.first as? LocalFileURLProtocol.Type)
      // On Linux a session reads this copy for each task.
      bound.knownSession?.transport.session.configuration.protocolClasses = [SecureOrigin.self]
      let events = try await system.load(request("GET", "https://127.0.0.1:1/none"))
      #expect(events == ["trust 127.0.0.1?"] + (trusts ? ["status 200", "secure", "end"] : ["error"]))
    }
  #endif

  @Test func anUnknownSessionGetsNothingOfTheSharedOnes() async throws {
    let (host, fixtures) = ("unknown-session.example.invalid", try files.service())
    let cookie = try #require(HTTPCookie(properties: [.domain: host, .path: "/", .name: "shared", .value: "1"]))
    let credential = URLCredential(user: "shared", password: "p", persistence: .forSession)
    let space = URLProtectionSpace(
      host: host, port: 443, protocol: "https", realm: "r", authenticationMethod: NSURLAuthenticationMethodHTTPBasic)
    URLCredentialStorage.shared.set(credential, for: space)
    defer { URLCredentialStorage.shared.remove(credential, for: space) }
    // In an exclusive scope no other test puts the shared cookies back meanwhile.
    try await fixtures.use(exclusive: true) {
      HTTPCookieStorage.shared.setCookie(cookie)
      let system = LoadingSystem(LocalFileURLProtocol.self)
      _ = try await system.load(request("GET", "https://\(host)/in"))
      #expect(try await system.load(request("GET", "https://\(host)/me")).first == "challenge, proposing nobody")
      #expect(fixtures.journal.map { $0.request.value(forHTTPHeaderField: "Cookie") } == [nil, "own=1", "own=1"])

      fixtures.reset()
      let registered = LoadingSystem(SharedProtocol.self)
      #expect(try await registered.load(request("GET", "https://\(host)/me")).first == "challenge, proposing shared")
      #expect(fixtures.journal.first?.request.value(forHTTPHeaderField: "Cookie") == "shared=1")
    }
    #expect(
      URLCredentialStorage.shared.allCredentials.filter { $0.key.host == host }.flatMap(\.value.keys) == ["shared"])
  }
}
