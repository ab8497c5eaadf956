import Foundation
import LocalResources
import LocalResourcesServer
import LocalResourcesTesting
import Testing
import XCTest

// A program written against the first release, which names every public declaration that it had. Add to this file, but
// never change what is in it: if it stops compiling, so has somebody's test suite.

private let address = URL(string: "https://example.invalid/a")!
private let nowhere = URL(fileURLWithPath: "/nowhere")

private func isSendable<Value: Sendable>(_: Value.Type) {}

private func name(_ tier: FixtureTier) -> String {
  switch tier {
  case .stub: "stub"
  case .url: "url"
  case .path: "path"
  case .name: "name"
  case .stem: "stem"
  case .network: "network"
  }
}

private func name(_ mode: FixtureMode) -> String {
  switch mode {
  case .online: "online"
  case .offline: "offline"
  case .record: "record"
  case .rerecord: "rerecord"
  }
}

private func name(_ outcome: JournalEntry.Outcome) -> String {
  switch outcome {
  case .loading: "loading"
  case .replied(let status): "\(status as Int)"
  case .missed: "missed"
  case .failed(let code): "\((code as URLError.Code).rawValue)"
  }
}

@Suite struct FirstReleaseTests {
  @Test func theEnumsHaveTheSameCases() {
    #expect(FixtureTier.allCases.map(name) == ["stub", "url", "path", "name", "stem", "network"])
    #expect(FixtureTier.allCases.map(name).map(FixtureTier.init(rawValue:)) == FixtureTier.allCases)
    #expect(FixtureMode.allCases.map(name) == ["online", "offline", "record", "rerecord"])
    #expect(FixtureMode.allCases.map(name).map(FixtureMode.init(rawValue:)) == FixtureMode.allCases)
  }

  @Test func aServiceWorksAsItDid() async throws {
    let fixtures = try FixtureService(folders: [], mode: .offline, options: FixtureOptions(ignoresModeVariable: true))
    let registration: Registration = fixtures.stub("GET /:name") { (call: StubRequest) async throws -> StubReply in
      .text("\((call.parameters as [String: String])["name"] ?? "") \((call.request as URLRequest).httpMethod ?? "")")
    }
    let (data, response): (Data, HTTPURLResponse) = try await fixtures.data(from: address)
    #expect(String(decoding: data, as: UTF8.self) == "a GET")
    #expect(response.statusCode == 200)
    registration.remove()
    let entry: JournalEntry = try #require(fixtures.journal.first)
    #expect(name(entry.outcome) == "200")
    #expect(entry.outcome == .replied(status: 200))
    #expect(entry.tier == .stub)
    #expect(entry.file as URL? == nil)
    #expect((entry.request as URLRequest).url == address)
    #expect((entry as any CustomStringConvertible).description == "GET https://example.invalid/a -> 200 (stub)")
  }
}

// The rest is only compiled.

private func values() {
  var rules = MatchingRules(
    ignoreQuery: [""], ignoreBodyFields: [""], matchHeaders: [""], redact: [""], keep: [""], passthrough: [""],
    isExact: true)
  let _: [WritableKeyPath<MatchingRules, [String]>] = [
    \.ignoreQuery, \.ignoreBodyFields, \.matchHeaders, \.redact, \.keep, \.passthrough,
  ]
  rules.isExact = rules == MatchingRules()

  var options = FixtureOptions(
    scenario: "", recordsScenario: true, rules: rules, clock: SuspendingClock(), ignoresModeVariable: true)
  options = FixtureOptions()
  let _: WritableKeyPath<FixtureOptions, String?> = \.scenario
  let _: [WritableKeyPath<FixtureOptions, Bool>] = [\.recordsScenario, \.ignoresModeVariable]
  options.rules = rules
  options.clock = options.clock as any Clock<Duration>

  let faults: [Fault] = [
    .delay(.seconds(1)), .bandwidth(bytesPerSecond: 1), .interval(.seconds(1)), .error(.timedOut), .cut(afterBytes: 1),
    .cut(afterEvents: 1), .hang, .gate(Gate()),
  ]
  let replies: [StubReply] = [
    .status(200), .status(200, headers: ["": ""]), .text(""), .text("", status: 200, headers: ["": ""]), .json([1]),
    .json(["a": "b"]), .json(["a": String?.none]), .json(""), .json(Data()), .json(Date()),
    .json(1, status: 200, headers: ["": ""], encoder: JSONEncoder()), .data(Data()),
    .data(Data(), contentType: "", status: 200, headers: ["": ""]), .events([""]), .file(""), .failure(.timedOut),
  ]
  _ = StubReply.sequence(replies).with().with(faults[0], faults[1])

  let text = "*"
  let patterns: [RequestPattern] = [
    "*", "\(text)", RequestPattern(text), RequestPattern(stringLiteral: text), .matching { (_: URLRequest) in true },
  ]
  let _: String = (patterns[0] as any CustomStringConvertible).description

  let _: KeyPath<FixtureError, String> = \.description
  let _: KeyPath<FixtureError, String?> = \.errorDescription
  let _: any (LocalizedError & CustomStringConvertible).Type = LocalResources.FixtureError.self

  isSendable((FixtureService, FixtureOptions, MatchingRules, FixtureMode, FixtureTier, FixtureError, Registration).self)
  isSendable((Fault, Gate, StubReply, StubRequest, RequestPattern, JournalEntry, JournalEntry.Outcome).self)
  isSendable((FixtureServer, FixtureServer.Options).self)
}

private func services(configuration: URLSessionConfiguration, delegate: any URLSessionDelegate) async throws {
  _ = try [FixtureService(), FixtureService(mode: .offline, options: FixtureOptions())]
  _ = try [FixtureService(folder: nowhere), FixtureService(folder: nowhere, mode: .offline, options: FixtureOptions())]
  _ = try [FixtureService(folders: []), FixtureService(folders: [], mode: .offline, options: FixtureOptions())]
  _ = try [FixtureService(bundle: .main), FixtureService(bundle: .main, mode: .offline, options: FixtureOptions())]
  let fixtures: FixtureService = try .current
  let _: FixtureMode = fixtures.mode
  fixtures.reset()

  let _: (Data, HTTPURLResponse) = try await fixtures.data(for: URLRequest(url: address))
  let _: URL = try fixtures.fileURL(for: address)
  let _: [URLSession] = [fixtures.session(), fixtures.session(delegate: delegate, delegateQueue: .main)]
  fixtures.attach(to: configuration)
  fixtures.install()
  let _: Registration = fixtures.install()
  let _: Int = try await fixtures.use { 1 }
  try await fixtures.use(exclusive: true, isolation: nil) {}

  fixtures.stub("*", .status(200))
  fixtures.stub("*", respond: { _ in .status(200) })
  fixtures.inject(.hang)
  fixtures.goOffline()
  let _: [Registration] = [
    fixtures.stub("*", .status(200)), fixtures.inject(.hang, .hang, into: "*", times: 1), fixtures.goOffline(),
  ]
  for gate: Gate in [fixtures.hold(), fixtures.hold("*"), fixtures.gate(named: "")] {
    try await gate.waitForRequests()
    try await gate.waitForRequests(2, timeout: .seconds(1))
    gate.open()
  }

  let _: [JournalEntry] = fixtures.journal + fixtures.requests("*")
  let _: [URL] = try fixtures.unusedFixtures()
  let _: Bool = fixtures.isIdle
  try await fixtures.idle()
  try await fixtures.idle(quiet: .seconds(1), timeout: .seconds(1))
  fixtures.expect("*")
  fixtures.expect("*", count: 1, fileID: "", file: "", line: 1)
  fixtures.expect(inOrder: ["*"])
  fixtures.expect(inOrder: ["*"], fileID: "", file: "", line: 1)
}

private func urlProtocol(request: URLRequest) {
  URLProtocol.registerClass(LocalFileURLProtocol.self)
  let _: Bool = URLProtocol.registerClass(LocalResources.LocalFileURLProtocol.self)
  URLProtocol.unregisterClass(LocalFileURLProtocol.self)
  let _: Bool = LocalFileURLProtocol.canInit(with: LocalFileURLProtocol.canonicalRequest(for: request))
  let instance: URLProtocol = LocalFileURLProtocol(request: request, cachedResponse: nil, client: nil)
  let _: URLSessionTask? = instance.task
  instance.startLoading()
  instance.stopLoading()
}

private func server(fixtures: FixtureService) throws {
  var options = FixtureServer.Options(
    port: 1, origin: address, fetchedOrigins: [address], rewritesLinks: true, corsOrigins: [""])
  options = FixtureServer.Options()
  (options.port, options.origin, options.fetchedOrigins) = (0 as UInt16, nil, [address])
  (options.rewritesLinks, options.corsOrigins) = (false, [""])
  for server in [try FixtureServer(fixtures), try FixtureServer(fixtures, options: options)] {
    let _: [URL] = [server.url, server.url(for: address)]
    server.stop()
  }
}

private func helpers(testCase: XCTestCase, test: Test) async throws {
  try testCase.useFixtures()
  let _: FixtureService = try testCase.useFixtures(
    scenario: "", folder: nowhere, mode: .offline, options: FixtureOptions(), allowsMisses: true, file: "", line: 1)
  #if compiler(>=6.1)
    let traits: [FixturesTrait] = [
      .fixtures, .fixtures(),
      .fixtures(
        scenario: "", folder: nowhere, mode: .offline, options: FixtureOptions(), exclusive: true, allowsMisses: true),
    ]
    let _: any (TestTrait & SuiteTrait & TestScoping) = traits[0]
    let _: Bool = traits[0].isRecursive
    try await traits[0].provideScope(for: test, testCase: nil) {}
  #endif
}
