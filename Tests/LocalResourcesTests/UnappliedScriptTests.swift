import Foundation
import TestSupport
import Testing

@testable import LocalResources

@Suite struct UnappliedScriptTests {
  private let files: Scratch
  private let fixtures: FixtureService
  private var unapplied: [String] { fixtures.pipeline.unappliedScripts }

  init() throws {
    files = try Scratch(["feed.json": #"{"a":1}"#, "fixtures.config.json": #"{"redact": ["pin"]}"#])
    fixtures = try files.service()
  }

  @Test(arguments: [
    "GET /feed", "/feed/", "/:version/feed?page=9", "https://staging.example.com/v1/feed", "v1/feed", "/fe*",
  ])
  func aStubThatNearlyFittedIsReportedOnce(pattern: String) async throws {
    fixtures.stub(pattern, .status(500))
    for _ in 0..<2 { #expect(try await fixtures.ask("/v1/feed") == #"200 {"a":1}"#) }
    #expect(unapplied.count == 1)
    #expect(
      unapplied.joined().hasPrefix("The stub for \(pattern) never applied, and GET https://api.example.com/v1/feed"))
  }

  @Test(arguments: ["POST /feed", "/me", "/eed", "/v1", "cdn.example.com/**", "/:id", "*.png", "https://example.org"])
  func aSpareStubIsFine(pattern: String) async throws {
    fixtures.stub(pattern, .status(500))
    _ = try await fixtures.ask("/v1/feed")
    #expect(unapplied.isEmpty)
  }

  @Test func aStubThatAppliesOrIsOverriddenIsFine() async throws {
    for status in [500, 501, 502] { fixtures.stub("/feed", .status(status)) }
    for path in ["/v1/feed", "/feed", "/v2/feed"] { _ = try await fixtures.ask(path) }
    #expect(unapplied.isEmpty)
  }

  @Test func aRequestThatAnotherStubAnswersIsNoSlip() async throws {
    fixtures.stub("/feed", .status(500))
    fixtures.stub("/v1/feed", .status(200))
    _ = try await fixtures.ask("/v1/feed")
    #expect(unapplied.isEmpty)
  }

  @Test func aFaultOrAPatchIsReportedWhateverAnswers() async throws {
    fixtures.stub("/v1/feed", .json(["a": 1]))
    fixtures.inject(.delay(.zero))
    fixtures.inject(.error(.timedOut), into: "/feed")
    fixtures.patch("GET /feed", ["/a": 2])
    _ = try await fixtures.ask("/v1/feed")
    #expect(unapplied.map { $0.prefix(9) } == ["The fault", "The patch"])
  }

  @Test func onlyRequestsInItsLifetimeCountAndNothingUndoesThem() async throws {
    fixtures.stub("/feed", .status(500)).remove()
    _ = try await fixtures.ask("/v1/feed")
    let stub = fixtures.stub("/feed", .status(500))
    #expect(unapplied.isEmpty)
    _ = try await fixtures.ask("/v1/feed")
    stub.remove()
    fixtures.reset()
    #expect(unapplied.count == 1)
  }

  @Test func theMessageHoldsNoSecret() async throws {
    fixtures.stub("/feed?pin=hunter2&access_token=hunter2", .status(500))
    _ = try await fixtures.ask("/v1/feed?pin=hunter2&access_token=hunter2")
    #expect(unapplied.count == 1)
    #expect(!unapplied.joined().contains("hunter2"))
  }
}
