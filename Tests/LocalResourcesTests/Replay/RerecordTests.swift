import Foundation
import TestSupport
import Testing

@testable import LocalResources

/// What a test's files look like, and what recording it again does to them.
@Suite(.timeLimit(.minutes(2))) struct RerecordTests {
  private static let folder = "~tests/Suite.test/"
  private static let host = folder + "api.example.com/"

  private let files: Scratch

  init() throws { files = try Scratch() }

  private func run(_ mode: FixtureMode, replying text: String, status: Int = 200) -> TestRun {
    TestRun(mode, in: files) { _ in
      HTTPReply(text, type: "application/json", status: status, headers: ["Server": "shop", "X-Version": "7"])
    }
  }

  private var replay: TestRun { TestRun(.offline, in: files) }

  @Test(arguments: [0, 429, 503], [true, false]) func troubleNeverReplacesAGoodReply(status: Int, isTest: Bool)
    async throws
  {
    func ask(in run: TestRun) async throws {
      if isTest { try await run.test(asking: ["/a", "/b"]) } else { _ = try? await run.service().ask("/a") }
    }
    try await ask(in: run(.record, replying: "good"))
    let (before, down) = (
      try files.snapshot(), status == 0 ? TestRun(.rerecord, in: files) : run(.rerecord, replying: "", status: status)
    )
    try await ask(in: down)
    #expect(try files.snapshot() == before)
    if isTest || status != 0 { #expect(down.said.contains("To accept the new one, delete \(files.path)/")) }
  }

  @Test(arguments: [true, false]) func anEditAndASequenceByHandAreKeptAndNamed(isTest: Bool) async throws {
    func ask(in run: TestRun) async throws -> [String] {
      let paths = ["/edited", "/longer", "/longer", "/plain", "/own"]
      if isTest { return try await run.test(asking: paths) }
      let fixtures = try run.service()
      var seen: [String] = []
      for path in paths { seen.append(try await fixtures.ask(path)) }
      return seen
    }
    let host = isTest ? Self.host : "api.example.com/"
    _ = try await ask(in: run(.record, replying: "1"))
    try files.write(host + "edited~GET.json", "edit")
    try files.write(host + "longer~GET~2.json", "second")
    for name in files.files where name.contains("/own") { try files.remove(name) }
    if isTest {
      let list = try files.text(Self.folder + "fixtures.recording").pieces(separatedBy: "\n").filter {
        !$0.contains("/own")
      }
      try files.write(Self.folder + "fixtures.recording", list.joined(separator: "\r\n"))
    }
    try files.write(host + "own~GET.txt", "by hand")
    let again = run(.rerecord, replying: "2")
    for run in [again, replay] {
      #expect(try await ask(in: run) == ["200 edit", "200 1", "200 second", "200 2", "200 by hand"])
    }
    for name in ["edited~GET.json", "longer~GET.json", "own~GET.txt"] {
      #expect(again.said.contains("kept \(files.path)/\(host)\(name)"))
    }
  }

  @Test func anEditedWriteIsStillSent() async throws {
    let shop = Shop()
    try await TestRun(in: files, server: shop.respond).test(asking: ["DELETE /items", "POST /items a", "/items"])
    try files.write(try #require(files.replies.first { $0.contains("~POST") }), "edit")
    for run in [TestRun(.rerecord, in: files, server: shop.respond), replay] {
      #expect(
        try await run.test(asking: ["DELETE /items", "POST /items a", "/items"]) == ["200", "201 edit", "200 a"])
    }
  }

  @Test func nothingStaleIsLeftAndWhatIsTheSameIsNotTouched() async throws {
    try await run(.record, replying: "{}").test(asking: ["/same", "/ids/1", "/ids/2", "POST /ids 1"])
    let stamp = FileStamp(path: files.path + "/" + Self.host + "same~GET.json")
    try await run(.rerecord, replying: "{}").test(asking: ["/same", "/ids/3"])
    #expect(
      files.files.filter { $0.hasPrefix(Self.host) } == ["ids/3~GET.json", "same~GET.json"].map { Self.host + $0 })
    #expect(stamp != nil && FileStamp(path: files.path + "/" + Self.host + "same~GET.json") == stamp)
  }

  @Test func anOlderFileIsReplacedButNeverDeleted() async throws {
    for name in ["asked", "spare"] {
      try files.write(Self.host + name + "~GET.json", "old")
      try files.write(Self.host + name + "~GET.json.headers", "Fixture-When: no credential")
    }
    try await run(.rerecord, replying: "new").test(asking: ["/asked"])
    #expect(try await replay.test(asking: ["/asked", "/spare"]) == ["200 new", "200 old"])
  }

  @Test func itSaysWhatChangedInStatusOrShape() async throws {
    try await run(.record, replying: #"{"id":1,"name":"a"}"#).test(asking: ["/a"])
    let (reshaped, gone) = (
      run(.rerecord, replying: #"{"id":"2","title":"a"}"#), run(.rerecord, replying: "", status: 404)
    )
    for run in [reshaped, gone] { try await run.test(asking: ["/a"]) }
    for change in ["~ .id: number -> string", "- .name", "+ .title (string)"] {
      #expect(reshaped.said.contains("GET https://api.example.com/a: " + change))
    }
    #expect(gone.said.contains("status 200 -> 404"))
  }

  @Test func whatRepliesShareIsWrittenOnce() async throws {
    try await run(.record, replying: #"{"a":[1,{}],"b":"x, y"}"#).test(asking: ["/a", "/b", "/c"])
    #expect(files.files.count { $0.hasPrefix(Self.folder) } == 4)
    #expect(try files.text(Self.host + "a~GET.json") == "{\n  \"a\": [\n    1,\n    {}\n  ],\n  \"b\": \"x, y\"\n}\n")
    let list = try files.text(Self.folder + "fixtures.recording")
    #expect(list.hasPrefix("shared Server: shop\nshared X-Version: 7\nshared Fixture-When: no credential\n"))
    try files.write(Self.host + "b~GET.json.headers", "HTTP/1.1 202\nServer: own")
    let replies = try await replay.test { fixtures throws in
      try await ["a", "b"].asyncMap { try await fixtures.data(from: url("https://api.example.com/" + $0)).1 }
    }
    #expect(replies.map { $0.value(forHTTPHeaderField: "Server") } == ["shop", "own"])
    #expect(replies.map { $0.value(forHTTPHeaderField: "X-Version") } == ["7", "7"])
  }

  @Test(arguments: [
    (#"{"a":1.50,"a":"\u00e9\\","c":[[],{"d":null}]}"#, true), (#"{"a": [1, 2], "b": ":"}"#, true), ("[1,2]\n", true),
    (#"{"a":1, "b":2}"#, false), ("{\n\t\"a\": 1\n}", false), ("[1,2", false), ("[1,2]\r\n", false), ("\"a\"", false),
    (String(repeating: "[", count: 400) + String(repeating: "]", count: 400), false),
  ])
  func jsonIsIndentedOnlyWhereItsBytesComeBack(text: String, isIndented: Bool) async throws {
    try await run(.record, replying: text).test(asking: ["/a"])
    #expect(try (files.text(Self.host + "a~GET.json") != text) == isIndented)
    try await replay.test { fixtures throws in
      let address = url("https://api.example.com/a")
      #expect(try await fixtures.data(from: address).0.text == text)
      #expect(try Data(contentsOf: fixtures.fileURL(for: address)).text == text)
    }
  }

  @Test func aLongPollTakesThreeFiles() async throws {
    let calls = Synchronized(0)
    let live = TestRun(in: files) { _ in
      calls.withLock { $0 += 1 }
      return HTTPReply(calls.current <= 1200 ? "pending" : "done")
    }
    for run in [live, replay] {
      let seen = try await run.test(asking: Array(repeating: "/job", count: 1202))
      #expect(seen.firstIndex(of: "200 done") == 1200)
    }
    #expect(files.replies.count == 3)
  }

  @Test func aSecretThatIsLearntLaterIsTakenOutOfAllThatTheRunHasWritten() async throws {
    let secret = "value-" + UUID().uuidString
    let run = TestRun(in: files) { request in
      let tokens = (0..<600).map { #"{"access_token":"token-\#($0)-0123456789"}"# }.joined(separator: ",")
      let text = request.url.path == "/tokens" ? "[\(tokens)]" : #"{"v":"\#(secret)"}"#
      return HTTPReply(text, type: "application/json", headers: ["X-Thing": secret])
    }
    try await run.test("A.first", asking: ["/a", "/b"])
    _ = try await run.service().ask("/outside")
    #expect(try files.everything().contains(secret))
    try await run.test("A.second") { fixtures throws in
      _ = try await fixtures.ask("/tokens", bearer(secret))
      _ = try await fixtures.ask("/echo")
    }
    #expect(try !files.everything().contains(secret) && !files.everything().contains("-0123456789"))
    let again = self.run(.rerecord, replying: "new")
    try await again.test("A.first", asking: ["/a", "/b"])
    #expect(try await again.service().ask("/outside") == "200 new")
    #expect(!again.said.contains("kept"))
  }

  @Test func oneAccountsVariantNeverReplacesAnothers() async throws {
    for (mode, name) in [(FixtureMode.record, "ada"), (.rerecord, "bob")] {
      _ = try await run(mode, replying: name).service().ask("/me", bearer("token-of-" + name))
    }
    for name in ["bob", "ada"] {
      #expect(try await files.service().ask("/me", bearer("token-of-" + name)) == "200 " + name)
    }
  }

  @Test func outsideATestASignUpIsReplayed() async throws {
    _ = try await run(.record, replying: "made", status: 201).service().ask("/users", post: "password=right-password")
    let again = run(.record, replying: "taken", status: 409)
    #expect(try await again.service().ask("/users", post: "password=right-password") == "201 made")
    #expect(again.network.requests.current.isEmpty)
  }

  @Test func requestsThatRaceAllReachTheServer() async throws {
    for round in 0..<20 {
      let run = run(.record, replying: "same")
      let fixtures = try run.service()
      try await withThrowingTaskGroup(of: String.self) { group in
        for _ in 0..<10 {
          group.addTask { try await fixtures.ask("/race/\(round)") }
          try await Task.sleep(for: .microseconds(500))
        }
        try await group.waitForAll()
      }
      #expect(run.network.requests.current.count == 10)
    }
  }

  @Test(arguments: ["0-1", "items=0-1"]) func aRangeThatIsNotInBytesMakesAVariant(first: String) async throws {
    let second = first.replacingAll("0-1", with: "2-3")
    let live = TestRun(in: files) { HTTPReply("rows \($0.headers["Range"] ?? "all")", status: 206) }
    for (run, ranges) in [(live, [first, second]), (replay, [second, first])] {
      try await run.test { fixtures throws in
        for range in ranges { #expect(try await fixtures.ask("/rows", ["Range": range]) == "206 rows " + range) }
      }
    }
    #expect(try await replay.test { try await $0.ask("/rows", ["Range": "4-5"]) } == "miss")
  }
}

extension Array {
  fileprivate func asyncMap<Value>(_ transform: (Element) async throws -> Value) async rethrows -> [Value] {
    var values: [Value] = []
    for element in self { values.append(try await transform(element)) }
    return values
  }
}
