import Foundation
import LocalResourcesTesting
import TestSupport
import Testing

private struct Feed: Decodable { let photos: [[String: String]] }
private struct Like: Decodable { let post: Int }

/// Stands for the app's own code in the samples.
private struct FeedLoader {

  let session: URLSession

  func load() async throws -> Feed {
    let attempt = {
      try await JSONDecoder().decode(Feed.self, from: session.data(from: url("https://api.example.com/feed")).0)
    }
    do { return try await attempt() } catch { return try await attempt() }
  }
}

/// The samples in docs/. `ManualTests` checks that the pages show these very lines.
@Suite struct ManualSamples {
  private let folder = Project.root.appendingPathComponent("Fixtures")

  #if compiler(>=6.1)
    @Test(.fixtures) func retriesAfterATimeout() async throws {
      let fixtures = try FixtureService.current
      fixtures.inject(.error(.timedOut), into: "GET /feed", times: 1)
      let feed = try await FeedLoader(session: fixtures.session()).load()
      #expect(feed.photos.count == 3)
      fixtures.expect("GET /feed", count: 2)
    }

    @Test(.fixtures(scenario: "flaky")) func survivesAServerError() async throws {
      let feed = try await FeedLoader(session: .shared).load()
      #expect(feed.photos.count == 1)
      try FixtureService.current.expect("GET /feed", count: 2)
    }

  #else
    @Test(.disabled("The .fixtures trait needs Swift 6.1")) func theSamplesThatUseTheTrait() {
      Issue.record("These cannot run before Swift 6.1.")
    }
  #endif

  @Test func aScopeAndTheJournal() async throws {
    let fixtures = try FixtureService(folder: folder, mode: .offline)
    let feed = try await fixtures.use { try await FeedLoader(session: .shared).load() }
    fixtures.stub("POST /likes", .status(201))
    _ = try await fixtures.data(
      for: request("POST", "https://api.example.com/likes", body: #"{"post": 7}"#, headers: ["X-App": "1"]))

    fixtures.expect("POST /likes", count: 1)
    fixtures.expect("POST /likes", headers: ["X-App": "1"], json: ["post": 7])
    fixtures.expect(inOrder: ["GET /feed", "POST /likes"])
    let like = try fixtures.requests("POST /likes")[0].decode(Like.self)
    let stored = try fixtures.decode(Feed.self, from: "api.example.com/feed~GET.json")
    #expect(feed.photos == stored.photos)
    #expect(like.post == 7)
  }

  @Test func aPatchAndAPlaceholder() async throws {
    let fixtures = try FixtureService(folder: folder, mode: .offline)
    fixtures.patch("GET /feed", ["/photos/0/title": "Dawn", "/photos/2": nil, "/next": NSNull()])
    fixtures.stub("*.jpg", .placeholder)
    #expect(try await FeedLoader(session: fixtures.session()).load().photos.map { $0["title"] } == ["Dawn", "Hills"])
    #expect(try await fixtures.data(from: url("https://cdn.example.com/photos/waves.jpg")).1.mimeType == "image/png")
  }

  @Test func attaching() async throws {
    let fixtures = try FixtureService(folder: folder, mode: .offline)
    let configuration = URLSessionConfiguration.default
    fixtures.attach(to: configuration)
    #expect(try await FeedLoader(session: URLSession(configuration: configuration)).load().photos.count == 3)
  }

  @Test func stubsAndFaults() async throws {
    let fixtures = try FixtureService(folder: folder, mode: .offline)
    fixtures.stub("GET /me", .json(["id": 1, "name": "Ada", "tags": ["x"]]))
    fixtures.stub("GET /plans", .json(text: #"[{"price": 9.90}]"#))
    fixtures.stub("POST /photos", .file("moon.png", status: 201, headers: ["Location": "/photos/7"]))
    fixtures.stub("GET /job", .sequence([.text("pending"), .failure(.timedOut), .text("done")]))
    fixtures.stub("GET /users/:id") { call in .json(["id": call.parameters["id"]]) }
    fixtures.stub(.matching { $0.value(forHTTPHeaderField: "X-Beta") != nil }, .status(403))

    fixtures.inject(.delay(.milliseconds(20)), .cut(afterBytes: 100), into: "*.png", times: 1)
    fixtures.stub("/chat", StubReply.events(["Hel", "lo"]).with(.cut(afterEvents: 1)))

    let gets = ["me", "plans", "job", "job", "users/7", "moon.png", "moon.png", "chat"].map {
      request("GET", "https://example.com/" + $0)
    }
    for sent in gets + [
      request("POST", "https://example.com/photos"),
      request("GET", "https://example.com/me", headers: ["X-Beta": "1"]),
    ] {
      _ = try? await fixtures.data(for: sent)
    }
    let (fine, lost) = (JournalEntry.Outcome.replied(status: 200), JournalEntry.Outcome.failed(.networkConnectionLost))
    #expect(
      fixtures.journal.map(\.outcome) == [
        fine, fine, fine, .failed(.timedOut), fine, lost, fine, lost, .replied(status: 201), .replied(status: 403),
      ])
  }
}
