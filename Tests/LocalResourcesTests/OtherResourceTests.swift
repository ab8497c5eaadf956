import Foundation
import TestSupport
import Testing

@testable import LocalResources
@testable import LocalResourcesCore

/// A file that is found by less than its whole URL never answers for another resource.
@Suite struct OtherResourceTests {
  private static let uuid = "0b1e6f0a-5c52-4f5e-9d0e-7a3c1b2d4e5f"
  private static let tree = [
    "feed.json", "avatar.png", "settings.png", "Mocks/news.json", "report.json", "report.csv", "posts/1.json",
    "Images/5.png",
    "Mocks/teams/7/badge.png", "orders/\(uuid).json", "2.json", "staff.json", "staff~GET~role=admin.json",
    "staff~GET~page=2.json", "events~GET.json", "example.com/render.png", "example.com/render.png~GET~id=1.png",
    "example.com/render.png~GET~v=2~w=200.png",
  ]

  private let files: Scratch

  init() throws { files = try Scratch(Dictionary(uniqueKeysWithValues: Self.tree.map { ($0, $0) })) }

  private func sent(_ line: String, accept: String) -> URLRequest {
    let (method, path) = line.cut(at: " ")
    return request(method, "https://example.com" + (path ?? ""), headers: accept.isEmpty ? [:] : ["Accept": accept])
  }

  @Test(arguments: [
    ("GET /v1/feed", "", "feed.json"), ("HEAD /v1/feed", "", "feed.json"), ("GET /u/9/avatar", "image/*", "avatar.png"),
    ("GET /u/9/avatar", "*/*", "avatar.png"), ("GET /v1/news", "application/vnd.api+json", "Mocks/news.json"),
    ("GET /v1/feed", "text/html,application/xml;q=0.9,*/*;q=0.8", "feed.json"),
    ("GET /report", "text/csv", "report.csv"), ("GET /report", "application/json", "report.json"),
    ("GET /settings.png", "application/json", "settings.png"), ("GET /v1/posts/1", "", "posts/1.json"),
    ("GET /v1/teams/7/badge", "", "Mocks/teams/7/badge.png"), ("GET /users/2", "", "2.json"),
    ("GET /feed?page=1&per_page=20&offset=0&cursor=&start=2030-01-01", "", "feed.json"),
    ("GET /staff?page=1&sort=name", "", "staff.json"), ("GET /staff?page=2", "", "staff~GET~page=2.json"),
    ("GET /photos/5.png", "", "Images/5.png"),
    ("GET /render.png?w=400&v=3&Signature=x&utm=y", "", "example.com/render.png"),
  ])
  func aFileStillAnswersItsOwn(line: String, accept: String, file: String) async throws {
    let fixtures = try files.service()
    let asked = sent(line, accept: accept)
    _ = try await fixtures.data(for: asked)
    #expect(fixtures.journal.last?.file?.path == files.path + "/" + file)
  }

  @Test(arguments: [
    ("PUT /v1/settings", "", "settings.png: a plain name answers only GET and HEAD; for PUT, name it settings~PUT.png"),
    ("DELETE /feed.json", "", "for DELETE, name it feed.json~DELETE.json"),
    ("GET /v1/settings", "application/json", "it is image/png, and the request accepts application/json"),
    ("GET /v1/settings", "application/json, text/plain, */*", "it is image/png"),
    ("GET /v1/feed", "text/csv, application/json;q=0", "it is application/json"),
    ("GET /users/1", "", "posts/1.json: its path has a number or a UUID, so it answers only in posts/"),
    ("GET /users/1.json", "", "only in posts/"), ("GET /carts/" + uuid, "", "only in orders/"),
    ("GET /teams/9/badge.png", "", "only in teams/7/"), ("GET /users/7/badge", "", "only in teams/7/"),
    ("GET /feed?page=2", "", "feed.json: page=2 asks for a later page"), ("GET /feed.json?offset=1", "", "later page"),
    ("GET /events?pageToken=abc", "", "later page"), ("GET /feed?page%5Bnumber%5D=3", "", "later page"),
    ("GET /staff?role=guest", "", "staff.json: a file beside it shows that role selects the reply"),
    ("GET /render.png?id=7", "", #"shows that id selects the reply; if it does not, put "ignoreQuery": ["id"]"#),
    ("GET /render.png?id=1&w=200", "", "shows that id selects"),
  ])
  func aMissSaysWhy(line: String, accept: String, reason: String) async throws {
    let fixtures = try files.service()
    let asked = sent(line, accept: accept)
    let miss = try #require(await fixtures.failure(asked))
    #expect(miss.isFixtureMiss)
    #expect(miss.message.contains(reason), "\(miss.message)")
    if asked.httpMethod == "GET", accept.isEmpty, let address = asked.url {
      #expect(message { _ = try fixtures.fileURL(for: address) } == miss.message)
    }
  }

  @Test func anIgnoredParameterSelectsNothing() async throws {
    try files.write("fixtures.config.json", #"{"ignoreQuery": ["id", "page"]}"#)
    #expect(try await files.service().text("https://example.com/render.png?id=7") == "example.com/render.png")
    #expect(try await files.service().text("https://example.com/feed?page=2") == "feed.json")
  }

  @Test func recordingLeavesAURLWithNoExtensionToTheServerUnlessAScenarioHasItsStem() async throws {
    try files.write("scenarios/empty/news.json", "scenario")
    let network = FakeTransport { _ in HTTPReply("live") }
    let fixtures = try files.service(.record, options: .init(scenario: "empty"), transport: network)
    for (path, reply) in [
      ("feed", "live"), ("avatar.jpg", "avatar.png"), ("feed.json", "feed.json"), ("news", "scenario"),
    ] {
      #expect(try await fixtures.text("https://example.com/v1/" + path) == reply)
    }
    #expect(try await files.service().text("https://example.com/v1/feed") == "live")
  }

  @Test func aWriteThatNearlyMatchesIsNotSentButAnUnknownOneIs() async throws {
    let long = "/" + String(repeating: "x", count: 200)
    try files.store(["/orders", long].map { (request("POST", "https://example.com" + $0, body: "n=1"), "stored") })
    for name in [
      "example.com/items~DELETE~id=1.json", "example.com/carts/{id}~PUT~@empty.json", "login~POST~@empty.json",
    ] {
      try files.write(name, "stored")
    }
    try files.write("fixtures.config.json", #"{"aliases": {"staging.example.com": "example.com"}}"#)
    let network = FakeTransport { _ in HTTPReply("live") }
    let fixtures = try files.service(.online, transport: network)
    for (method, address) in [
      ("POST", "example.com/orders"), ("POST", "staging.example.com/orders"), ("POST", "example.com" + long),
      ("DELETE", "example.com/items?id=2"), ("PUT", "example.com/carts/7"), ("POST", "example.com/v1/login"),
    ] {
      let miss = await fixtures.failure(request(method, "https://" + address, body: "n=2"))
      #expect(miss?.isFixtureMiss == true && miss?.message.contains(#"under "passthrough""#) == true, "\(address)")
    }
    #expect(network.requests.current.isEmpty)
    for (method, path) in [("POST", "/refunds"), ("PUT", "/orders"), ("PUT", "/v1/settings"), ("GET", "/feed?page=2")] {
      #expect(try await fixtures.text(request(method, "https://example.com" + path)) == "live")
    }
  }
}
