import Foundation
import TestSupport
import Testing

@testable import LocalResources

@Suite(.timeLimit(.minutes(2))) struct PerTestTests {
  private let files: Scratch
  private let shop = Shop()

  init() throws { files = try Scratch() }

  private func run(_ mode: FixtureMode = .record) -> TestRun { TestRun(mode, in: files, server: shop.respond) }

  private var replay: TestRun { TestRun(.offline, in: files) }

  @Test func testsThatShareStateEachReplayWhatTheySaw() async throws {
    for run in [run(), replay, TestRun(.record, in: files)] {
      #expect(try await run.test("Cart.lists", asking: ["/items"]) == ["200"])
      let adds = try await run.test("Cart.adds", asking: ["POST /items", "/items", "/a.png"])
      #expect(adds == ["201", "200", "200 picture"])
    }
    #expect(
      files.replies == [
        "api.example.com/a.png", "~tests/Cart.adds/api.example.com/items~GET.txt",
        "~tests/Cart.adds/api.example.com/items~POST~@empty.txt",
        "~tests/Cart.lists/api.example.com/items~GET.txt",
      ])
    #expect(try await files.service().ask("/items") == "miss")
  }

  @Test(arguments: ["per-test", "shared"]) func everyWriteIsSent(recordings: String) async throws {
    try files.write("fixtures.config.json", #"{"recordings": "\#(recordings)"}"#)
    let run = run()
    try await run.test("Cart.first", asking: ["POST /items a", "DELETE /items"])
    #expect(try await run.test("Cart.second", asking: ["POST /items a", "/items"]) == ["201 a", "200 a"])
    #expect(try await replay.test("Cart.second", asking: ["POST /items a", "/items"]) == ["201 a", "200 a"])
    #expect(files.replies.allSatisfy { $0.hasPrefix("~tests") == (recordings == "per-test") })
  }

  @Test func stubsAndHandMadeFilesStillAnswerALiveTestButOtherRecordingsDoNot() async throws {
    try files.write("api.example.com/pay~POST.txt", "made by hand")
    _ = try await TestRun(in: files) { _ in HTTPReply("old") }.service().ask("/items")
    let run = run()
    let seen = try await run.test { fixtures throws in
      fixtures.stub("/me", .text("stub"))
      return try await [fixtures.ask("/me"), fixtures.ask("/pay", post: "1"), fixtures.ask("/items")]
    }
    #expect(seen == ["200 stub", "200 made by hand", "200"])
    #expect(run.network.requests.current.map(\.url.path) == ["/items"])
  }

  @Test func mediaAreStoredOnceUnlessTheirBytesDiffer() async throws {
    let run = run()
    for name in ["A.one", "A.two"] { try await run.test(name, asking: ["/a.png"]) }
    shop.picture.withLock { $0 = "new picture" }
    try await run.test("A.three", asking: ["/a.png"])
    #expect(run.network.requests.current.count == 3)
    #expect(files.replies == ["api.example.com/a.png", "~tests/A.three/api.example.com/a.png"])
    #expect(try await replay.test("A.two", asking: ["/a.png"]) == ["200 picture"])
    #expect(try await replay.test("A.three", asking: ["/a.png"]) == ["200 new picture"])
  }

  @Test func aTestThatFailsOrAsksNothingChangesNoFile() async throws {
    try await run().test(passes: false, asking: ["/items"])
    try await run().test(asking: [])
    #expect(files.files.isEmpty)
    try await run().test(asking: ["/items"])
    let before = try files.snapshot()
    try await run(.rerecord).test(passes: false, asking: ["POST /items a", "/items"])
    try await run(.rerecord).test(asking: [])
    #expect(try files.snapshot() == before)
  }

  @Test func theEndOfATestWaitsForWhatIsUnderWay() async throws {
    let run = TestRun(in: files) { _ in
      try await Task.sleep(for: .milliseconds(100))
      return HTTPReply("late")
    }
    try await run.test { $0.session().dataTask(with: url("https://api.example.com/beacon")).resume() }
    #expect(try await replay.test(asking: ["/beacon"]) == ["200 late"])
  }

  @Test func aTestBorrowsWhatOthersGotBeforeTheirFirstWriteIfTheyAgree() async throws {
    try await run().test("A.reads", asking: ["/items", "/other"])
    try await run().test("A.writes", asking: ["/items", "POST /items a", "/items", "/after"])
    try await run().test("A.later", asking: ["/other"])
    #expect(try await replay.test("B.new", asking: ["/items", "/items"]) == ["200", "200"])
    #expect(try await replay.test("B.new", asking: ["/other", "/after", "POST /items a"]) == ["miss", "miss", "miss"])
    try await run().test("A.posts", asking: ["POST /items b"])
    #expect(
      try await replay.test("A.posts", asking: ["/items", "POST /items b", "/items"]) == ["200", "201 a,b", "miss"])
    let online = TestRun(.online, in: files) { _ in HTTPReply("real") }
    #expect(try await online.test("B.new", asking: ["/items"]) == ["200 real"])
  }

  @Test func recordReplaysATestAndAddsOnlyWhatIsSafe() async throws {
    try await run().test("A.reads", asking: ["/items"])
    try await run().test("A.signsUp", asking: ["POST /users password=right-password"])
    let again = run()
    #expect(try await again.test("A.reads", asking: ["/items", "/more"]) == ["200", "200 password=right-password"])
    #expect(try await replay.test("A.reads", asking: ["/items", "/more"]).allSatisfy { $0.hasPrefix("200") })
    #expect(try await again.test("A.reads", asking: ["POST /items a"]) == ["miss"])
    let miss = try await again.test("A.signsUp") { fixtures throws in
      #expect(try await fixtures.ask("/users", post: "password=right-password").hasPrefix("201"))
      return await fixtures.failure("https://api.example.com/new")
    }
    #expect(miss?.message.contains("FIXTURES_MODE=rerecord swift test --filter A.signsUp") == true)
    #expect(again.network.requests.current.map(\.url.path) == ["/more"])
  }

  @Test func recordDoesNotGoLiveOnceAStandInWasHandedOut() async throws {
    let token = { @Sendable (_: HTTPRequest) in HTTPReply(#"{"access_token":"t-\#(UUID())"}"#, type: "application/json")
    }
    try await TestRun(in: files, server: token).test(asking: ["/guest"])
    #expect(try await TestRun(in: files, server: token).test(asking: ["/guest", "/new"]).last == "miss")
  }

  @Test func twoTestsCannotHaveOneFolder() async throws {
    for run in [run(), replay] {
      _ = try await run.test("A.same", id: "One.A.same") { try await $0.ask("/items") }
      let error = await thrown((any Error).self) {
        try await run.test("A.same", id: "Two.A.same") { try await $0.ask("/items") }
      }
      #expect(error.map { URLError(wrapping: $0).message.contains("Two.A.same and One.A.same would both") } == true)
    }
  }

  @Test(arguments: [URLError.Code.timedOut, .cannotConnectToHost]) func aFailureIsRecordedAndCanBeReplaced(
    code: URLError.Code
  ) async throws {
    let calls = Synchronized(0)
    let run = TestRun(in: files) { _ in
      calls.withLock { $0 += 1 }
      guard calls.current <= 2 else { return HTTPReply("at last") }
      if code == .timedOut { try await Task.sleep(for: .seconds(100)) }
      throw URLError(code)
    }
    var sent = request("GET", "https://api.example.com/flaky")
    sent.timeoutInterval = 0.3
    for (run, isReplay) in [(run, false), (replay, true)] {
      try await run.test { fixtures throws in
        for _ in 0..<2 {
          let error = await fixtures.failure(sent)
          #expect(error?.code == code)
          #expect(error?.message.contains("~tests/Suite.test/api.example.com/flaky~GET") == isReplay)
        }
        #expect(try await fixtures.ask("/flaky") == "200 at last")
      }
    }
    try await TestRun(.rerecord, in: files) { _ in HTTPReply("fine") }.test(asking: ["/flaky"])
    #expect(try await replay.test(asking: ["/flaky"]) == ["200 fine"])
  }

  @Test func aMissThatTheCallerCancelledBeforeItCameIsNoProblem() async throws {
    try await run().test(asking: ["/items"])
    try await replay.test { fixtures throws in
      let (gateway, address) = (ServerGateway(fixtures), url("https://api.example.com/a"))
      let runners = (0..<2).map { _ in gateway.runner(method: "GET", url: address) }
      for runner in runners { _ = gateway.answer(HTTPRequest(url: address), in: runner, mayFetch: false) }
      for (runner, left) in zip(runners, [1, 0]) {
        runner.abort(URLError(.cancelled))
        #expect(fixtures.problems.count == left)
      }
    }
  }

  @Test func aMissNoticesARenamedTest() async throws {
    try await run().test("Feed.loads", asking: ["POST /feed"])
    let miss = try await replay.test("Feed.loadsTheFeed") {
      await $0.failure(request("POST", "https://api.example.com/feed"))
    }
    #expect(
      miss?.message.contains("~tests/Feed.loads/api.example.com/feed~POST~@empty.txt: it is another test's") == true)
    #expect(miss?.message.contains("rename its folder Feed.loadsTheFeed") == true)
  }

  @Test func anyNameGivesOneSafeFolderOfItsOwn() {
    let names = ["A.b(../x)", "A.b(x)", "A.b(X)", "A.b(é)", "..", "", "A.b(\(String(repeating: "x", count: 500)))"]
    let folders = names.map(FixturePath.folderName(forTest:)).filter { !$0.isEmpty }
    #expect(Set(folders.map { $0.lowercased() }).count == names.count - 1)
    #expect(folders.allSatisfy { !$0.contains("/") && !$0.hasPrefix(".") && $0.count < 100 })
  }
}
