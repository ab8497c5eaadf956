import Foundation
import TestSupport
import Testing

@testable import LocalResources
@testable import LocalResourcesCore

@Suite(.timeLimit(.minutes(2))) struct LifeCycleTests {
  /// Sends until the client goes, and counts what the socket took.
  private final class Endless: Sendable {
    let sent = Synchronized(0)
    let hungUp = Synchronized(false)
    let server: ScriptedServer

    init() throws {
      server = try ScriptedServer { [sent, hungUp] _, connection in
        connection.sendHead()
        while connection.send(Data(count: 65_536)) { sent.withLock { $0 += 65_536 } }
        hungUp.withLock { $0 = true }
      }
    }
  }

  @Test(arguments: [true, false]) func aCancelStopsTheTransfer(bySwiftTask: Bool) async throws {
    let hungUp = Synchronized(false)
    let server = try ScriptedServer { _, connection in
      connection.waitForHangUp()
      hungUp.withLock { $0 = true }
    }
    let files = try Scratch()
    let fixtures = try files.service(.online)
    let session = fixtures.session()
    let work = Task { await urlError { _ = try await session.data(from: url(server.origin)) } }
    #expect(await eventually { server.requests.current.count == 1 })
    if bySwiftTask { work.cancel() } else { session.getAllTasks { $0.first?.cancel() } }
    #expect(await work.value?.code == .cancelled)
    #expect(await eventually { hungUp.current && fixtures.journal.map(\.outcome) == [.failed(.cancelled)] })
    #expect(fixtures.isIdle)
  }

  @Test func aSlowDelegateHoldsAnEndlessReplyBackAndNothingElse() async throws {
    let (endless, files, release) = (try Endless(), try Scratch(["a.txt": "a"]), DispatchSemaphore(value: 0))
    let fixtures = try files.service(.online)
    let observer = Observer { task in
      release.wait()
      release.signal()
      task.cancel()
    }
    fixtures.session(delegate: observer).dataTask(with: url(endless.server.origin)).resume()
    #expect(await eventually { !observer.pieces.current.isEmpty })
    var last = -1
    while last != endless.sent.current && last < 200 << 20 {
      last = endless.sent.current
      try await Task.sleep(for: .milliseconds(100))
    }
    #expect(last < 64 << 20)
    #expect(try await fixtures.session().data(from: url(endless.server.origin + "/a.txt")).0.text == "a")
    release.signal()
    #expect(await urlError { _ = try await observer.result.value() }?.code == .cancelled)
    #expect(await eventually { endless.hungUp.current })
  }

  @Test func piecesArriveBeforeTheReplyEnds() async throws {
    let firstArrived = DispatchSemaphore(value: 0)
    let server = try ScriptedServer { _, connection in
      connection.sendHead()
      connection.send("first")
      firstArrived.wait()
      connection.send("second")
    }
    let (files, observer) = (try Scratch(), Observer { _ in firstArrived.signal() })
    try files.service(.online).session(delegate: observer).dataTask(with: url(server.origin)).resume()
    _ = try await observer.result.value()
    #expect(observer.pieces.current.map(\.text) == ["first", "second"])
    #expect(server.requests.current.count == 1)
  }

  @Test func aSuspendedTaskWaitsAndGoesOnWhereItWas() async throws {
    let files = try Scratch(["a.jsonl": "1\n2\n3\n"])
    let fixtures = try files.service()
    let observer = Observer { $0.suspend() }
    let task = fixtures.session(delegate: observer).dataTask(with: url("https://example.com/a.jsonl"))
    for count in 1...3 {
      task.resume()
      #expect(await eventually { task.state == .suspended })
      try await Task.sleep(for: .milliseconds(20))
      #expect(observer.pieces.current.count == count)
      #expect(!observer.result.isResolved)
    }
    task.resume()
    #expect(try await observer.result.value().0.text == "1\n2\n3\n")
    #expect(fixtures.journal.count == 1)
  }

  @Test func everyTaskEndsOnceHoweverItIsPoked() async throws {
    let files = try Scratch(["a.txt": "a"])
    let (session, ends) = (try files.service().session(), Synchronized<[Int: [String]]>([:]))
    var random = SeededGenerator(seed: 3)
    for number in 0..<1000 {
      let task = session.dataTask(with: url("https://example.com/a.txt")) { data, _, error in
        ends.withLock { $0[number, default: []].append(data?.text ?? "\((error as? URLError)?.code.rawValue ?? 0)") }
      }
      for _ in 0..<4 {
        switch Int.random(in: 0..<8, using: &random) {
        case 0: task.cancel()
        case 1, 2:
          task.suspend()
          task.resume()
        default: task.resume()
        }
      }
      task.resume()
    }
    #expect(await eventually { ends.current.count == 1000 })
    #expect(Set(ends.current.values) == [["a"], ["-999"]])
  }

  @Test func aSwiftTaskThatIsCancelledAlreadyGetsNoReply() async throws {
    let files = try Scratch(["a.txt": "a"])
    let fixtures = try files.service()
    let gate = fixtures.hold()
    let codes = await Task {
      withUnsafeCurrentTask { $0?.cancel() }
      let address = url("https://example.com/a.txt")
      return await [
        urlError { _ = try await fixtures.session().data(from: address) }?.code,
        fixtures.failure(address.absoluteString)?.code,
      ]
    }.value
    gate.open()
    #expect(codes == [.cancelled, .cancelled])
    #expect(await eventually { fixtures.isIdle })
  }

  @Test func cancellingSwiftTasksAsTheyFinishNeverDeadlocks() async throws {
    let files = try Scratch(["a.txt": "a"])
    let session = try files.service().session()
    for _ in 0..<10 {
      let tasks = (0..<200).map { _ in Task { try await session.data(from: url("https://example.com/a.txt")).0.text } }
      for task in tasks { task.cancel() }
      for task in tasks {
        let text = (try? await task.value) ?? "cancelled"
        #expect(text == "a" || text == "cancelled")
      }
    }
  }

  @Test(arguments: [true, false]) func invalidatingASessionWithWorkInFlight(cancelling: Bool) async throws {
    let files = try Scratch(["a.txt": "a"])
    let fixtures = try files.service()
    let (gate, session, ends) = (fixtures.hold(), fixtures.session(), Synchronized<[String]>([]))
    session.dataTask(with: url("https://example.com/a.txt")) { data, _, _ in
      ends.withLock { $0.append(data?.text ?? "failed") }
    }.resume()
    try await gate.waitForRequests()
    if cancelling { session.invalidateAndCancel() } else { session.finishTasksAndInvalidate() }
    gate.open()
    #expect(await eventually { ends.current == [cancelling ? "failed" : "a"] && fixtures.isIdle })
  }

  @Test func theTaskShowsItsProgressAndCurrentRequest() async throws {
    let files = try Scratch([
      "old~PUT": "", "old~PUT.headers": "HTTP/1.1 307\nLocation: /new.txt", "new~PUT.txt": "12345",
    ])
    let observer = Observer()
    let task = try files.service().session(delegate: observer).uploadTask(
      with: request("PUT", "https://example.com/old"), from: Data("abc".utf8))
    task.resume()
    _ = try await observer.result.value()
    #expect(
      [
        task.countOfBytesSent, task.countOfBytesExpectedToSend, task.countOfBytesReceived,
        task.countOfBytesExpectedToReceive,
      ] == [3, 3, 5, 5])
    #expect(task.progress.fractionCompleted == 1)
    #expect(task.currentRequest?.url?.path == "/new.txt")
  }

  @Test func theDelegateOfOneAsyncCallIsAsked() async throws {
    let files = try Scratch(["old": "moved", "old.headers": "HTTP/1.1 302\nLocation: /new.txt", "new.txt": "new"])
    let refusing = Observer(Call(request: request("GET", "https://example.com/"), redirect: { _ in nil }))
    #expect(
      try await files.service().session().data(from: url("https://example.com/old"), delegate: refusing).0.text
        == "moved")
  }

  @Test(arguments: [301, 302, 303, 307, 308]) func aRedirectedPOSTIsRightEveryTime(status: Int) async throws {
    let fixtures = try FixtureService(folders: [], mode: .offline)
    fixtures.stub("POST /form", .status(status, headers: ["Location": "/echo"]))
    fixtures.stub("/echo") { .text("\($0.request.httpMethod ?? "") \($0.request.httpBody?.text ?? "")") }
    let session = fixtures.session()
    var seen = Set<String>()
    for _ in 0..<1000 {
      seen.insert(try await session.data(for: request("POST", "https://example.com/form", body: "sent")).0.text)
    }
    #expect(seen == [status > 303 ? "POST sent" : "GET "])
  }

  @Test func aChallengeIsAnsweredFromASequenceWithNoSocket() async throws {
    let server = try ScriptedServer { _, connection in connection.reply(text: "the network") }
    let files = try Scratch([
      "me~GET.txt": "who?", "me~GET.txt.headers": "HTTP/1.1 401\nWWW-Authenticate: Basic realm=\"r\"",
      "me~GET~2.txt": "you",
    ])
    let (fixtures, configuration) = (try files.service(), URLSessionConfiguration.ephemeral)
    fixtures.attach(to: configuration)
    var call = Call(request: request("GET", server.origin + "/me"))
    call.challenge = { _ in (.useCredential, URLCredential(user: "u", password: "p", persistence: .forSession)) }
    #expect(await call.run(configuration) == "200 /me | you")
    #expect(fixtures.journal.map { $0.request.value(forHTTPHeaderField: "Authorization") } == [nil, "Basic dTpw"])
    #expect(configuration.urlCredentialStorage?.allCredentials.count == 1)
    #expect(server.requests.current.isEmpty)
  }

  @Test(arguments: [
    "Bearer", "Basic", "Basic realm=r", "Basic realm=", "Basic realm=\"r", "Negotiate, NTLM", "Basic a,",
  ])
  func aChallengeOfAnyShapeReachesTheCaller(challenge: String) async throws {
    let fixtures = try FixtureService(folders: [], mode: .offline)
    fixtures.stub("*", .status(401, headers: ["WWW-Authenticate": challenge]))
    let response = try await fixtures.session().data(from: url("https://example.com/me")).1 as? HTTPURLResponse
    #expect(response?.value(forHTTPHeaderField: "WWW-Authenticate")?.trimmed == challenge)
  }

  #if canImport(FoundationNetworking)
    @Test func aSuspendThatOvertakesTheFirstResumeCancelsNothing() throws {
      let fixtures = try FixtureService(folders: [], mode: .offline)
      let session = fixtures.session()
      let bound = try #require(session.configuration.protocolClasses?.first as? URLProtocol.Type)
      let loader = bound.init(
        task: session.dataTask(with: url("https://example.com/")), cachedResponse: nil, client: nil)
      loader.stopLoading()
      withExtendedLifetime(loader) { #expect(!fixtures.isIdle) }
    }
  #endif

  @Test func aSlowReplyOutlivesTheRequestTimeoutButNotTheResourceTimeout() async throws {
    let files = try Scratch([
      "a.jsonl": String(repeating: "1\n", count: 100_000), "a.jsonl.headers": "Fixture-Interval: 10ms",
    ])
    let (configuration, observer) = (URLSessionConfiguration.ephemeral, Observer())
    (configuration.timeoutIntervalForRequest, configuration.timeoutIntervalForResource) = (2, 3)
    try files.service().attach(to: configuration)
    let start = ContinuousClock.now
    URLSession(configuration: configuration, delegate: observer, delegateQueue: nil).dataTask(
      with: url("https://example.com/a.jsonl")
    ).resume()
    #expect(await urlError { _ = try await observer.result.value() }?.code == .timedOut)
    #expect(start.duration(to: .now) >= .seconds(3))
    #expect(!observer.pieces.current.isEmpty)
  }

  @Test func aRequestsOwnTimeoutOfSixtySecondsWinsOverItsSessions() async throws {
    let (fixtures, configuration) = (try FixtureService(folders: [], mode: .offline), URLSessionConfiguration.ephemeral)
    fixtures.stub("*", StubReply.text("late").with(.delay(.milliseconds(200))))
    configuration.timeoutIntervalForRequest = 0.01
    fixtures.attach(to: configuration)
    var sent = request("GET", "https://example.com/")
    sent.timeoutInterval = 60
    #expect(try await URLSession(configuration: configuration).data(for: sent).0.text == "late")
  }

  @Test func passthroughHostsOtherSchemesAndWebSocketsAreLeftToFoundation() async throws {
    let (server, files) = (
      try ScriptedServer { _, connection in connection.reply(text: "real") }, try Scratch(["a.txt": "fixture"])
    )
    let fixtures = try files.service(options: .init(rules: .init(passthrough: ["127.0.0.*"])))
    let session = fixtures.session()
    #expect(try await session.data(from: url(server.origin + "/a.txt")).0.text == "real")
    #expect(try await fixtures.text(server.origin + "/a.txt") == "real")
    #expect(try await session.data(from: url("data:text/plain,inline")).0.text == "inline")
    let ours = try #require(session.configuration.protocolClasses?.first as? URLProtocol.Type)
    #expect(!ours.canInit(with: request("GET", "wss://example.com/")))
    #expect(!ours.canInit(with: request("GET", server.origin, headers: ["Upgrade": "WebSocket"])))
    // Offline, a task that would take such a handshake to a real host gets a miss.
    #expect(ours.canInit(with: request("GET", "https://example.com/", headers: ["Upgrade": "WebSocket"])))
    #expect(ours.canInit(with: request("GET", "https://example.com/")))
    #expect(fixtures.journal.isEmpty)
    #expect(server.requests.current.count == 2)
  }

  @Test func maxAgeEndsACookieAndACallersOwnCookieIsSent() async throws {
    let fixtures = try FixtureService(folders: [], mode: .offline)
    fixtures.stub(
      "/in", .status(200, headers: ["Set-Cookie": "id=1; Max-Age=3600; Expires=Thu, 01 Jan 1970 00:00:00 GMT"]))
    fixtures.stub("/out", .status(200, headers: ["Set-Cookie": "id=; Max-Age=0"]))
    let (session, manual) = (fixtures.session(), URLSessionConfiguration.ephemeral)
    for path in ["in", "out", "in"] { _ = try await session.data(from: url("https://example.com/" + path)) }
    (manual.httpCookieStorage, manual.httpShouldSetCookies) = (session.configuration.httpCookieStorage, false)
    fixtures.attach(to: manual)
    _ = try await URLSession(configuration: manual).data(
      for: request("GET", "https://example.com/in", headers: ["Cookie": "id=1"]))
    #expect(fixtures.journal.map { $0.request.value(forHTTPHeaderField: "Cookie") } == [nil, "id=1", nil, "id=1"])
  }

  @Test func aMissingUploadFileIsAnError() async throws {
    let session = try FixtureService(folders: [], mode: .offline).session()
    let error = await urlError {
      _ = try await session.upload(
        for: request("PUT", "https://example.com/"), fromFile: URL(fileURLWithPath: "/absent"))
    }
    #expect(error?.code == .fileDoesNotExist)
  }
}
