import Foundation
import TestSupport
import Testing

@testable import LocalResources
@testable import LocalResourcesCore

@Suite struct StubTests {
  private let fixtures: FixtureService

  init() throws { fixtures = try FixtureService(folders: [], mode: .offline) }

  @Test(arguments: ["fixtures.txt", "Fixtures.Lock", "a.json.headers", "a/b~POST.json.request"])
  func aFileThatIsNoFixtureIsNotServed(path: String) async throws {
    let files = try Scratch()
    try files.write(path, "")
    let fixtures = try files.service()
    fixtures.stub("/a", .file(path))
    var message = ""
    do { _ = try await fixtures.ask("/a") } catch { message = (error as? URLError)?.message ?? "" }
    #expect(message.contains("is no fixture"))
  }

  @Test(arguments: [
    ("GET https://api.example.com/users/1/posts", true), ("POST https://api.example.com/users/1/posts", false),
    ("get /users/:id/posts", true),
    ("http://api.example.com/users/1/posts", false), ("https://API.example.com:443/users/%31/posts", true),
    ("/users/*", false), ("/users/**", true),
    ("/**/posts", true), ("/**/1/**/posts/**", true), ("/**/2/**", false), ("/users/1/posts/:more", false),
    ("*.example.com/users/*/p*", true),
    ("*.example.org/**", false), ("api.example.com:8080/**", false), ("https://api.example.com:*/**", true),
    ("https://api.example.com", false),
    ("/users/1/posts?tag=a b", true), ("/users/1/posts?page=*&tag", true), ("/users/1/posts?page=3", false),
    ("/users/1/posts?access_token=other", false), ("/users/1/posts?access_token=*", true),
    ("posts", true), ("api.example.com", true), ("*.png", false), ("*", true), ("GET", true), ("DELETE", false),
  ])
  func patternsMatchAsDocumented(pattern: String, matches: Bool) async throws {
    fixtures.stub(RequestPattern(pattern), .text("stub"))
    let error = await fixtures.failure("https://api.example.com/users/1/posts?tag=a%20b&page=2&access_token=x")
    #expect(error?.problem == (matches ? nil : .miss))
  }

  @Test func theLatestStubWinsUntilItIsRemoved() async throws {
    let files = try Scratch(["example.com/a.txt": "file"])
    let fixtures = try files.service()
    let registrations = [
      fixtures.stub("/a.txt", .text("exact")), fixtures.stub("*", .text("wild")),
      fixtures.stub("/a.txt", .text("latest")),
    ]
    var seen: [String] = []
    for registration in registrations.reversed() {
      seen.append(try await fixtures.text("https://example.com/a.txt"))
      registration.remove()
    }
    #expect(try await seen + [fixtures.text("https://example.com/a.txt")] == ["latest", "wild", "exact", "file"])
  }

  @Test func answersWithStatusJSONFileAndClosure() async throws {
    let files = try Scratch(["data/user.json": "{}", "data/user.json.headers": "HTTP/1.1 201"])
    let fixtures = try files.service()
    fixtures.stub("/gone", .status(410, headers: ["X-Why": "old"]))
    fixtures.stub("/json", .json(["b": 2, "a": 1]))
    fixtures.stub("/file", .file("data/user.json"))
    fixtures.stub("/users/:name") { .text($0.parameters["name"] ?? "") }
    var seen: [String] = []
    for path in ["/gone", "/json", "/file", "/users/a%20b"] {
      let (data, response) = try await fixtures.data(from: url("https://example.com" + path))
      seen.append(
        "\(response.statusCode) \(response.mimeType ?? response.value(forHTTPHeaderField: "X-Why") ?? "") \(data.text)")
    }
    #expect(
      seen == ["410 old ", #"200 application/json {"a":1,"b":2}"#, "201 application/json {}", "200 text/plain a b"])
  }

  @Test func aStreamedBodyIsMatchedJournalledAndForwardedWhole() async throws {
    let server = try ScriptedServer { request, connection in connection.reply(body: request.body) }
    let fixtures = try FixtureService(folders: [], options: .init(ignoresModeVariable: true))
    let session = fixtures.session()
    // Making a task inside a predicate would crash if predicates ran on URLSession's own queue.
    fixtures.stub(
      .matching { session.dataTask(with: url(server.origin)).state == .suspended && $0.httpBody == Data("known".utf8) },
      .text("stub"))
    for (body, reply) in [("known", "stub"), (String(repeating: "long ", count: 50_000), nil)] {
      var streamed = request("POST", server.origin)
      streamed.httpBodyStream = InputStream(data: Data(body.utf8))
      #expect(try await session.data(for: streamed).0.text == reply ?? body)
      #expect(fixtures.journal.last?.request.httpBody?.text == body)
    }
  }

  @Test(arguments: [
    (StubReply.status(42), "status from 200"), (.sequence([]), "empty"), (.json(Double.nan), "cannot be encoded"),
    (.file("../x"), "inside"),
    (.text("", headers: ["A": "1\r\nB: 2"]), "one line"),
  ])
  func aBadStubFailsItsRequestsAndSaysWhy(reply: StubReply, cause: String) async {
    fixtures.stub("*", reply)
    #expect(await fixtures.failure("https://example.com/")?.localizedDescription.contains(cause) == true)
  }

  @Test(arguments: [true, false]) func aSequenceReplaysInOrderRepeatsItsLastAndResets(fromFiles: Bool) async throws {
    let files = try Scratch([
      "example.com/job~GET.txt": "pending", "example.com/job~GET~2.txt": "working",
      "example.com/job~GET~10.txt": "done",
    ])
    let (fixtures, other) = (try files.service(), try files.service())
    if !fromFiles {
      fixtures.stub("/job", .sequence([.text("pending"), .sequence([.text("working"), .text("done")])]))
    }
    let (job, rest) = (
      request("GET", "https://example.com/job"),
      request("GET", "https://example.com/job", headers: ["Range": "bytes=4-"])
    )
    var seen: [String] = []
    for sent in [job, rest, job, rest, job, job] { seen.append(try await fixtures.text(sent)) }
    fixtures.reset()
    #expect(
      try await seen + [fixtures.text(job), other.text(job)] == [
        "pending", "ing", "working", "ing", "done", "done", "pending", "pending",
      ])
  }

  @Test func repliesOfASequenceHaveTheirOwnETags() async throws {
    let files = try Scratch(["job~GET.txt": "pending", "job~GET~2.txt": "success"])
    for name in files.files {
      try FileManager.default.setAttributes(
        [.modificationDate: Date(timeIntervalSince1970: 1)], ofItemAtPath: files.path + "/" + name)
    }
    let fixtures = try files.service()
    let tag = try #require(
      await fixtures.data(from: url("https://example.com/job")).1.value(forHTTPHeaderField: "ETag"))
    #expect(
      try await fixtures.text(request("GET", "https://example.com/job", headers: ["If-None-Match": tag])) == "success")
  }

  @Test func aScenariosFileHasItsOwnETag() async throws {
    let files = try Scratch(["job.txt": "pending", "scenarios/done/job.txt": "success"])
    for name in files.files {
      try FileManager.default.setAttributes(
        [.modificationDate: Date(timeIntervalSince1970: 1)], ofItemAtPath: files.path + "/" + name)
    }
    let fixtures = try files.service()
    let tag = try #require(
      await fixtures.data(from: url("https://example.com/job.txt")).1.value(forHTTPHeaderField: "ETag"))
    try fixtures.setScenario("done")
    #expect(try await fixtures.ask("/job.txt", ["If-None-Match": tag]) == "200 success")
  }

  @Test func aHeadOfChunksStatesNoLength() async throws {
    fixtures.stub("*", .chunks(["a"]))
    let (data, response) = try await fixtures.data(for: request("HEAD", "https://example.com/a"))
    #expect(data.isEmpty)
    #expect(response.value(forHTTPHeaderField: "Content-Length") == nil)
  }

  @Test func missesDoNotCrowdOutAnUnreadableFixture() async throws {
    let files = try Scratch(["bad.txt": "", "bad.txt.headers": "no header"])
    let fixtures = try files.service()
    for number in 0..<60 { _ = await fixtures.failure("https://example.com/\(number)") }
    _ = await fixtures.failure("https://example.com/bad.txt")
    #expect(fixtures.pipeline.journal.problems.last?.message.contains("bad.txt.headers") == true)
  }

  @Test func theJournalIsBounded() async throws {
    fixtures.stub("*", .status(204))
    for number in 0..<Journal.entryLimit + 5 {
      _ = fixtures.pipeline.answer(HTTPRequest(url: url("https://example.com/\(number)")))
    }
    #expect(fixtures.journal.count == Journal.entryLimit)
    #expect(fixtures.journal.first?.request.url?.path == "/5")
    for _ in 0..<5 {
      _ = fixtures.pipeline.answer(
        HTTPRequest(method: "PUT", url: url("https://example.com/"), body: Data(count: 10 << 20)))
    }
    #expect(fixtures.journal.count == 3)
  }

  @Test func unusedFixturesAreListedAcrossServices() async throws {
    let (files, log) = (
      try Scratch([
        "example.com/a.txt": "", "b.txt": "", "dead.txt": "", "scenarios/s/c.txt": "", "scenarios/t/d.txt": "",
      ]), try Scratch()
    )
    let services = try [nil, "s"].map {
      try files.service(options: .init(scenario: $0), environment: ["FIXTURES_USAGE": log.path + "/used"])
    }
    for (index, name) in [(0, "a"), (1, "b"), (1, "c")] {
      _ = try await services[index].text("https://example.com/\(name).txt")
    }
    #expect(try services[0].unusedFixtures().map(\.lastPathComponent) == ["b.txt", "dead.txt"])
    #expect(
      try UsageLog(path: log.path + "/used").unused(in: FixtureRoot(path: files.path)).map(\.relativePath) == [
        "dead.txt", "scenarios/t/d.txt",
      ])
  }
}
