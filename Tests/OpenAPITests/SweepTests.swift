import Foundation
import LocalResourcesOpenAPI
import TestSupport
import Testing

private struct Client {
  struct Release: Decodable {
    enum State: String, Decodable { case draft, published }

    let body: String
    let state: State
    let tags: [String]
  }

  let fixtures: FixtureService

  func listReleases() async throws -> [Release] {
    try JSONDecoder().decode([Release].self, from: try await fixtures.data(from: url(SweepTests.address)).0)
  }
}

@Suite(.timeLimit(.minutes(2))) struct SweepTests {
  static let address = "https://api.example.com/v1/releases"
  private static let file = "api.example.com/v1/releases~GET.json"

  private let folder: Scratch
  private let specURL: URL

  init() throws {
    folder = try Scratch([".api.yaml": releases, Self.file: "[\(release), \(release)]"])
    specURL = folder.url.appendingPathComponent(".api.yaml")
  }

  /// The body of each run.
  private func bodies(of body: String, by schema: String) async throws -> [String] {
    try folder.write(".api.yaml", describing(schema))
    let fixtures = try folder.service()
    fixtures.stub("GET /v1/thing", .text(body, headers: ["Content-Type": "application/json"]))
    var seen: [String] = []
    _ = try await fixtures.sweep(openAPI: specURL) {
      seen.append(try await fixtures.data(from: url("https://api.example.com/v1/thing")).0.text)
    }
    return Array(seen.dropFirst())
  }

  @Test func eachFieldOfAListIsTriedOnce() async throws {
    let fixtures = try folder.service()
    let client = Client(fixtures: fixtures)
    let findings = try await fixtures.sweep(openAPI: specURL) { try await client.listReleases() }
    #expect(findings.map { "\($0.pointer) \($0.change)" } == ["/0/body null", #"/0/state "no""#, "/0/tags absent"])
    #expect(findings[0].description == "GET /releases: fails when /0/body is null, which the description allows")
    #expect(findings[0].request == "GET /releases" && findings[0].error is DecodingError)
    #expect(fixtures.journal.count == 1)
    #expect(try await client.listReleases().count == 2)
  }

  @Test func onlyWhatTheDescriptionNamesIsTried() async throws {
    let schema = """
      {"allOf": [{"required": ["d"]}], "properties": {"a": {"anyOf": [{"const": 1}, {"const": 2}, {"type": "null"}]},
       "b": {"type": "array", "minItems": 1}, "c": {}, "d": {"allOf": [{"enum": [1, 2, 3]}, {"enum": [1, 3]}]}}}
      """
    #expect(
      try await bodies(of: #"{"a":1, "b":[1],"d":1,"e":[1],"c":1}"#, by: schema) == [
        #"{"b":[1],"d":1,"e":[1],"c":1}"#, #"{"a":null, "b":[1],"d":1,"e":[1],"c":1}"#,
        #"{"a":2, "b":[1],"d":1,"e":[1],"c":1}"#, #"{"a":1, "d":1,"e":[1],"c":1}"#,
        #"{"a":1, "b":[1],"d":3,"e":[1],"c":1}"#, #"{"a":1, "b":[1],"d":1,"e":[1]}"#,
      ])
  }

  @Test func aFieldIsFoundInTheFirstElementThatHasIt() async throws {
    let schema = #"{"items": {"required": ["a"], "properties": {"a": {"nullable": true, "properties": {"b": {}}}}}}"#
    #expect(
      try await bodies(of: #"[{"a":null},{"a":{"b":1}},{"a":{"b":2}}]"#, by: schema) == [
        #"[{"a":null},{"a":{}},{"a":{"b":2}}]"#
      ])
  }

  @Test func aTestsOwnRecordingStartsOverWithItsCookiesAndSlots() async throws {
    let posted = Synchronized(0)
    let network = FakeTransport { request in
      let count = posted.withLock { count in
        count += request.method == "POST" ? 1 : 0
        return count
      }
      guard request.method == "POST" else {
        return HTTPReply(count == 0 ? "[]" : "[\(release)]", type: "application/json")
      }
      let echo = release.replacingAll(#""a""#, with: request.body.text.filter { !"[]".contains($0) })
      return HTTPReply(
        echo, type: "application/json", status: 201, headers: ["Set-Cookie": "session=Q7w2Lp9Zk4Xr8Tt5Vb3N"])
    }
    try folder.remove(Self.file)
    for mode in [FixtureMode.record, .offline] {
      var options = FixtureOptions()
      options.test = TestIdentity(id: "A.b", filter: "A.b") { "A.b" }
      let fixtures = try folder.service(mode, options: options, transport: network)
      let findings = try await fixtures.sweep(openAPI: specURL) {
        let before = try await Client(fixtures: fixtures).listReleases()
        let created = try await fixtures.data(for: request("POST", Self.address, body: "[\"\(UUID())\"]")).0
        guard before.isEmpty, !created.text.contains("null") else { throw CancellationError() }
        _ = try await fixtures.data(from: url(Self.address))
      }
      #expect(findings.map { $0.request + $0.pointer } == (mode == .record ? [] : ["POST /releases/body"]))
      #expect(fixtures.problems.isEmpty && network.requests.current.count == 3)
      try fixtures.endTest(passed: true)
    }
  }

  @Test func aDiscriminatorAndWhatConditionsRuleAreLeftAlone() async throws {
    let schema = """
      {"discriminator": {"propertyName": "kind"}, "required": ["kind", "b"], "properties": {"kind": {"enum": [1, 2]}, "a": {},
       "b": {"if": {}, "properties": {"c": {"nullable": true}}}}}
      """
    #expect(try await bodies(of: #"{"kind":1,"a":1,"b":{"c":1}}"#, by: schema) == [#"{"kind":1,"b":{"c":1}}"#])
  }

  @Test func aPollEndsAndAMissIsNotBlamedOnTheApp() async throws {
    let fixtures = try folder.service()
    let findings = try await fixtures.sweep(openAPI: specURL) {
      while case let text = try await fixtures.data(from: url(Self.address)).0.text,
        !text.hasPrefix("[" + release.prefix(39))
      {
        if text.contains("published") { _ = try await fixtures.data(from: url(Self.address + "/1")) }
      }
    }
    #expect(findings.map(\.description).joined().hasPrefix("GET /releases: needs another fixture when /0/state"))
    #expect(findings.count == 1 && fixtures.problems.isEmpty)
  }

  @Test func nothingReachesTheNetwork() async throws {
    let network = FakeTransport { _ in HTTPReply("[]") }
    let fixtures = try folder.service(.online, transport: network)
    _ = try await fixtures.sweep(openAPI: specURL) {
      _ = try? await fixtures.data(from: url("https://api.example.com/v1/other"))
      return try await Client(fixtures: fixtures).listReleases()
    }
    #expect(network.requests.current.isEmpty)
    _ = try await fixtures.data(from: url("https://api.example.com/v1/other"))
    #expect(network.requests.current.count == 1)
  }

  @Test func itCannotPassIdly() async throws {
    let fixtures = try folder.service()
    func refusal(_ body: () async throws -> Void) async -> String {
      await thrown(FixtureError.self) { try await fixtures.sweep(openAPI: specURL, body) }?.description ?? "none"
    }
    #expect(await refusal { throw URLError(.badURL) }.contains("threw before anything was changed"))
    #expect(await refusal {}.contains("nothing to change. The closure got no reply"))
    fixtures.stub("GET /v1/releases/count", .json(3))
    #expect(await refusal { _ = try await fixtures.data(from: url(Self.address + "/count")) }.contains("names no null"))
    var runs = 0
    let spoilt = await refusal {
      runs += 1
      if try await Client(fixtures: fixtures).listReleases().count < runs * 2 { throw CancellationError() }
    }
    #expect(spoilt.contains("with nothing changed"))
    var cached: [Client.Release]?
    let said = await refusal { if cached == nil { cached = try await Client(fixtures: fixtures).listReleases() } }
    #expect(said.contains("did not ask again for GET /releases"))
  }
}
