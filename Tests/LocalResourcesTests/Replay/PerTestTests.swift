import Foundation
import TestSupport
import Testing

@testable import LocalResources

@Suite(.timeLimit(.minutes(2))) struct PerTestTests {
  private let files: Scratch

  init() throws { files = try .perTest() }

  @Test func testsThatShareStateEachReplayWhatTheySaw() async throws {
    let count = Synchronized(0)
    let run = TestRun(in: files) { request in
      if !request.isSafe { count.withLock { $0 += 1 } }
      return request.url.path == "/a.png" ? HTTPReply("image", type: "image/png") : HTTPReply("\(count.current)")
    }
    for run in [run, TestRun(.offline, in: files), TestRun(.record, in: files)] {
      #expect(try await run.test("Cart.lists").ask("/items") == "200 0")
      let adds = try run.test("Cart.adds")
      _ = try await adds.ask("/items", post: "")
      #expect(try await adds.ask("/items") == "200 1")
      #expect(try await adds.ask("/a.png") == "200 image")
    }
    #expect(
      files.files.filter { !FixtureName.isSideFile($0) && $0.contains("/") } == [
        "api.example.com/a.png", "~tests/Cart.adds/api.example.com/items~GET.txt",
        "~tests/Cart.adds/api.example.com/items~POST~@empty.txt",
        "~tests/Cart.lists/api.example.com/items~GET.txt",
      ])
    #expect(try await files.service().ask("/items") == "miss")
  }

  @Test(arguments: [URLError.Code.timedOut, .cannotConnectToHost]) func aFailureIsRecordedAndCanBeReplaced(
    code: URLError.Code
  ) async throws {
    let calls = Synchronized(0)
    let run = TestRun(in: files) { _ in
      guard
        calls.withLock({
          $0 += 1
          return $0
        }) <= 2
      else { return HTTPReply("at last") }
      if code == .timedOut { try await Task.sleep(for: .seconds(100)) }
      throw URLError(code)
    }
    var sent = request("GET", "https://api.example.com/flaky")
    sent.timeoutInterval = 0.3
    for fixtures in [try run.test(), try TestRun(.offline, in: files).test()] {
      for _ in 0..<2 { #expect(await fixtures.failure(sent)?.code == code) }
      #expect(try await fixtures.ask("/flaky") == "200 at last")
    }
    _ = try await TestRun(.rerecord, in: files) { _ in HTTPReply("fine") }.test().ask("/flaky")
    #expect(try await TestRun(.offline, in: files).test().ask("/flaky") == "200 fine")
  }

  @Test func aMissThatTheCallerCancelledBeforeItCameIsNoProblem() throws {
    let fixtures = try TestRun(.offline, in: files).test()
    let (gateway, address) = (ServerGateway(fixtures), url("https://api.example.com/a"))
    let runners = (0..<2).map { _ in gateway.runner(method: "GET", url: address) }
    for runner in runners { _ = gateway.answer(HTTPRequest(url: address), in: runner, mayFetch: false) }
    for (runner, left) in zip(runners, [1, 0]) {
      runner.abort(URLError(.cancelled))
      #expect(fixtures.problems.count == left)
    }
  }

  @Test func aMissNoticesARenamedTest() async throws {
    _ = try await TestRun(in: files) { _ in HTTPReply("ok") }.test("Feed.loads").ask("/feed")
    let miss = try await TestRun(.offline, in: files).test("Feed.loadsTheFeed").failure("https://api.example.com/feed")
    #expect(miss?.message.contains("~tests/Feed.loads/api.example.com/feed~GET.txt: it is another test's") == true)
    #expect(miss?.message.contains("rename its folder Feed.loadsTheFeed") == true)
  }

  @Test func anyNameGivesOneSafeFolderOfItsOwn() {
    let names = ["A.b(../x)", "A.b(x)", "A.b(X)", "A.b(é)", "..", "", "A.b(\(String(repeating: "x", count: 500)))"]
    let folders = names.map(FixturePath.folderName(forTest:)).filter { !$0.isEmpty }
    #expect(Set(folders.map { $0.lowercased() }).count == names.count - 1)
    #expect(folders.allSatisfy { !$0.contains("/") && !$0.hasPrefix(".") && $0.count < 100 })
  }
}
