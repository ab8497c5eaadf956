import Foundation
import TestSupport
import Testing

@testable import LocalResources

/// What a test sees while it is being recorded is what the server says, and what it sees again on replay.
@Suite(.timeLimit(.minutes(2))) struct LiveTestTests {
  private let files: Scratch
  private let shop = Shop()

  init() throws { files = try Scratch() }

  private var replay: TestRun { TestRun(.offline, in: files) }

  @Test func twoServicesOfOneTestShareItsRecording() async throws {
    for run in [TestRun(in: files, server: shop.respond), replay] {
      let test = TestIdentity(id: "A.both", filter: "A.both") { "A.both" }
      let (first, second) = (try run.service(for: test), try run.service(for: test))
      let seen = try await [first.ask("/items"), second.ask("/items", post: "a"), second.ask("/items")]
      #expect(seen == ["200", "201 a", "200 a"])
      for fixtures in [first, second] { try fixtures.endTest(passed: true) }
    }
  }

  @Test func resetDoesNotRewindWhatTheServerDidNotRewind() async throws {
    for run in [TestRun(in: files, server: shop.respond), replay] {
      let seen = try await run.test { fixtures throws in
        let before = try await [fixtures.ask("/items"), fixtures.ask("/items", post: "a")]
        fixtures.reset()
        return try await before + [fixtures.ask("/items")]
      }
      #expect(seen == ["200", "201 a", "200 a"])
    }
  }

  @Test func aLaterRangeIsCutFromWhatTheServerSaysNow() async throws {
    let replies = Synchronized([HTTPReply("busy", status: 503), HTTPReply("0123"), HTTPReply("ok"), HTTPReply("abcd")])
    let live = TestRun(in: files) { _ in replies.withLock { $0.removeFirst() } }
    for run in [live, replay] {
      let seen = try await run.test { fixtures throws in
        let range = { try await fixtures.ask("/a.bin", ["Range": "bytes=2-3"]) }
        return try await [range(), range(), range(), fixtures.ask("/a.bin", post: "abcd"), range()]
      }
      #expect(seen == ["503 busy", "206 23", "206 23", "200 ok", "206 cd"])
    }
  }

  @Test func aLiveHeadIsNotAnsweredFromARecordedGet() async throws {
    try await TestRun(in: files, server: shop.respond).test("A.gets", asking: ["/a.png"])
    let gone = TestRun(in: files) { _ in HTTPReply("", status: 404) }
    for run in [gone, replay] { #expect(try await run.test("A.heads", asking: ["HEAD /a.png"]) == ["404"]) }
  }

  @Test func anEditedWriteIsStillSentSinceLaterRepliesDependOnIt() async throws {
    let lines = ["POST /items a", "/items"]
    try await TestRun(in: files, server: shop.respond).test(asking: lines)
    try files.write(try #require(files.replies.first { $0.contains("~POST") }), "edited")
    shop.items.withLock { $0 = [] }
    for run in [TestRun(.rerecord, in: files, server: shop.respond), replay] {
      #expect(try await run.test(asking: lines) == ["201 edited", "200 a"])
    }
  }

  @Test func aTestOfAnotherModuleDoesNotGetTheFolder() async throws {
    let test = { TestIdentity(id: $0 + ".A.same", module: $0, filter: "same") { "A.same" } }
    let fixtures = try TestRun(in: files, server: shop.respond).service(for: test("One"))
    _ = try await fixtures.ask("/items")
    try fixtures.endTest(passed: true)
    #expect(try await replay.service(for: test("One")).ask("/items") == "200")
    #expect(message { _ = try replay.service(for: test("Two")) }.contains("a test of One"))
  }

  @Test func aCredentialAmongATestsArgumentsNamesNoFolder() async throws {
    var secrets = MadeUpSecrets(seed: 3)
    let value = secrets.opaque()
    let error = await thrown((any Error).self) {
      try await TestRun(in: files, server: shop.respond).test("A.takes(\(value))", id: "A.takes") {
        try await $0.ask("/items", bearer(value))
      }
    }
    #expect(error.map { "\($0)".contains("Pass a label instead") } == true)
    #expect(files.files.isEmpty)
  }

  @Test(arguments: [true, false]) func whatALaterTestShowsToBeASecretIsTakenOutOfEarlierFiles(isBasic: Bool)
    async throws
  {
    var secrets = MadeUpSecrets(seed: 4)
    let value = secrets.opaque()
    let run = TestRun(in: files) { HTTPReply($0.url.path == "/grant" ? "Take \(value) along" : "ok") }
    try await run.test("A.first", asking: ["/grant"])
    _ = try await run.test("A.second") { try await $0.ask("/me", isBasic ? basic("ada:" + value) : bearer(value)) }
    #expect(try !files.everything().contains(value))
    #expect(try await replay.test("A.first", asking: ["/grant"])[0].hasPrefix("200 Take "))
  }

  @Test func replayWaitsForCleanUpThatIsInTheRecording() async throws {
    try await TestRun(in: files, server: shop.respond).test(asking: ["POST /items a", "DELETE /items"])
    let test = TestIdentity(id: "Suite.test", filter: "test") { "Suite.test" }
    let fixtures = try replay.service(for: test)
    _ = try await fixtures.ask("/items", post: "a")
    let session = fixtures.session()
    let cleanUp = session.dataTask(with: request("DELETE", "https://api.example.com/items"))
    DispatchQueue.global().asyncAfter(deadline: .now() + 0.003) { cleanUp.resume() }
    // A busy machine may hold the queue up for longer than one wait.
    for _ in 0..<100 where fixtures.journal.count < 2 { await fixtures.awaitLastRequests() }
    #expect(fixtures.journal.count == 2)
  }

  @Test func aRequestThatIsCancelledAtOnceTakesItsTurnHoweverTheRaceEnds() async throws {
    let slow = TestRun(in: files) { request in
      if request.headers["X-Patient"] == nil { try await Task.sleep(for: .seconds(100)) }
      return HTTPReply("second")
    }
    for run in [slow] + Array(repeating: replay, count: 30) {
      let seen = try await run.test { fixtures throws in
        let task = fixtures.session().downloadTask(with: url("https://api.example.com/a"))
        task.resume()
        task.cancel()
        #expect(await eventually { fixtures.journal.first?.outcome == .failed(.cancelled) })
        return try await fixtures.ask("/a", ["X-Patient": "1"])
      }
      #expect(seen == "200 second")
    }
  }

  @Test func aHeaderThatRepeatsIsSharedInItsOrder() async throws {
    let run = TestRun(in: files) { request in
      let values = request.url.path == "/c" ? ["b", "a"] : ["a", "b"]
      return HTTPReply(status: 200, headers: HTTPHeaders(values.map { .init("X-Tag", $0) }), body: .data(Data()))
    }
    try await run.test(asking: ["/a", "/b", "/c"])
    #expect(files.files.count(where: FixtureName.isSideFile) == 1)
    let seen = try await replay.test { fixtures throws in
      var seen: [String?] = []
      for path in ["a", "b", "c"] {
        let response = try await fixtures.data(from: url("https://api.example.com/" + path)).1
        seen.append(response.value(forHTTPHeaderField: "X-Tag"))
      }
      return seen
    }
    #expect(seen == ["a, b", "a, b", "b, a"])
  }

  @Test func aSecondAccountsMediaReplay() async throws {
    for run in [TestRun(in: files, server: shop.respond), replay] {
      for (name, login) in [("A.ada", "ada:password-one"), ("A.bob", "bob:password-two")] {
        #expect(try await run.test(name) { try await $0.ask("/a.png", basic(login)) } == "200 picture")
      }
    }
  }
}
