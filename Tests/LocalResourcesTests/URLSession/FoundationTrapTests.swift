#if canImport(FoundationNetworking)
  import Foundation
  import TestSupport
  import Testing

  @testable import LocalResources
  @testable import LocalResourcesCore

  /// Each test shows that a fault we work around is still in Foundation. When one goes red, its workaround in
  /// URLLoading/Linux can go, or must change.
  @Suite(.timeLimit(.minutes(2))) struct FoundationTrapTests {
    /// Written as Apple's documentation describes.
    final class Textbook: URLProtocol {
      static let calls = Synchronized<[String: [String]]>([:])
      static let tasks = Synchronized<[String: URLSessionTask]>([:])

      override class func canInit(with request: URLRequest) -> Bool { true }
      override func stopLoading() { Self.calls.withLock { $0[request.url!.path, default: []].append("stop") } }

      override func startLoading() {
        let path = request.url!.path
        Self.calls.withLock { $0[path, default: []].append("start") }
        Self.tasks.withLock { $0[path] = task }
        guard !path.hasPrefix("/silent") else { return }
        let headers = ["Set-Cookie": "a=1", "WWW-Authenticate": "Basic realm=\"r\""]
        let response = HTTPURLResponse(
          url: request.url!, statusCode: path == "/401" ? 401 : 200, httpVersion: nil, headerFields: headers)!
        if path == "/moved" { client?.urlProtocol(self, wasRedirectedTo: request, redirectResponse: response) }
        client?.urlProtocol(self, didReceive: response, cacheStoragePolicy: .notAllowed)
        for piece in ["first", request.httpBody?.text ?? "last"] {
          client?.urlProtocol(self, didLoad: Data(piece.utf8))
        }
        client?.urlProtocolDidFinishLoading(self)
      }

      static func session(delegate: (any URLSessionDelegate)? = nil) -> URLSession {
        let configuration = URLSessionConfiguration.ephemeral
        (configuration.protocolClasses, configuration.urlCache) = ([Textbook.self], nil)
        return URLSession(configuration: configuration, delegate: delegate, delegateQueue: nil)
      }
    }

    @Test func aHandlerGetsOnlyTheLastPieceAndNothingIsCountedOrStored() async throws {
      let session = Textbook.session()
      #expect(
        try await session.upload(for: request("PUT", "http://127.0.0.1/pieces"), from: Data("unseen".utf8)).0.text
          == "last")
      let task = try #require(Textbook.tasks.current["/pieces"])
      #expect(task.countOfBytesReceived == 0)
      #expect(session.configuration.httpCookieStorage?.cookies == [])
      #expect(try Internals.shared.essentials.get().completesInline[task])
    }

    @Test func aDownloadHandlerGetsNoFile() async throws {
      let seen = Promise<Bool>()
      Textbook.session().downloadTask(with: url("http://127.0.0.1/download")) { file, _, error in
        seen.fulfil(file == nil && error == nil)
      }.resume()
      #expect(try await seen.value())
    }

    @Test func resumeAndSuspendRestartAndStopTheProtocol() async {
      let task = Textbook.session().dataTask(with: url("http://127.0.0.1/silent"))
      for step in [task.resume, task.resume, task.suspend, task.resume] { step() }
      #expect(await eventually { Textbook.calls.current["/silent"] == ["start", "start", "stop", "start"] })
      task.cancel()
    }

    @Test func theClientRaisesItsOwnChallengeForA401() async {
      var call = Call(request: request("GET", "http://127.0.0.1/401"))
      call.challenge = { _ in (.cancelAuthenticationChallenge, nil) }
      #expect(await call.run(Textbook.session().configuration) == "error -999")
    }

    @Test(arguments: [
      [:],
      [
        "content-TYPE": "Text/HTML; charset=UTF-8", "content-length": "12", "x-own": "1", "www-authenticate": "Basic",
        "ETag": "e",
      ],
      ["Content-Length": "many", "Content-Type": ""],
    ])
    func aQuickResponseIsTheSameAsFoundationsOwn(headers: [String: String]) throws {
      let address = url("https://example.com/a.txt")
      let made = [
        Internals.shared.quickResponse?.make(url: address, status: 201, headers: HTTPHeaders(headers)),
        HTTPURLResponse(url: address, statusCode: 201, httpVersion: "HTTP/1.1", headerFields: headers),
      ]
      let (quick, own) = (try #require(made[0]), try #require(made[1]))
      #expect(quick == own)
      #expect(quick.statusCode == own.statusCode)
      #expect(quick.suggestedFilename == own.suggestedFilename)
      #expect(quick.allHeaderFields as? [String: String] == own.allHeaderFields as? [String: String])
      #expect(Mirror(reflecting: own).children.count == 2, "HTTPURLResponse has a new field to fill in")
    }

    @Test func aTaskThatIsAnsweredInsideResumeIsFreed() async throws {
      final class Spy: NSObject, URLSessionTaskDelegate, Sendable {}
      let fixtures = try FixtureService(folders: [], mode: .offline)
      fixtures.stub("*", .text("a"))
      let session = fixtures.session()
      weak var spy: Spy?
      do {
        // The session keeps the delegate of a call for as long as it keeps the task.
        let delegate = Spy()
        spy = delegate
        #expect(try await session.data(from: url("https://example.com/"), delegate: delegate).0.text == "a")
      }
      #expect(await eventually { spy == nil })
    }

    @Test func protectionSpacesCompareByIdentity() {
      let make = { URLProtectionSpace(host: "h", port: 1, protocol: "http", realm: "r", authenticationMethod: nil) }
      #expect(make() != make())
    }

    #if compiler(>=6.2)
      @Test func wasRedirectedToTraps() async {
        await #expect(processExitsWith: .failure) {
          // Skips the slow backtrace.
          for trap in [SIGILL, SIGTRAP] { signal(trap, SIG_DFL) }
          _ = try? await Textbook.session().data(from: url("http://127.0.0.1/moved"))
        }
      }

      @Test func registerClassDoesNotReachASharedSessionThatExists() async {
        await #expect(processExitsWith: .success) {
          let session = URLSession.shared
          _ = URLProtocol.registerClass(Textbook.self)
          let (data, _) = try await session.data(from: url("data:,foundation"))
          #expect(data.text == "foundation")
        }
      }
    #endif
  }
#endif
