import Foundation
import LocalResources
import TestSupport

/// Asks for a thousand URLs in turn.
private final class Asker {
  private let session: URLSession
  private var urls: Addresses

  init(_ fixtures: FixtureService, _ address: (Int) -> String) {
    session = fixtures.session()
    urls = Addresses(count: 1000, address)
  }

  func ask() async throws {
    let body: Data = try await session.data(from: urls.next()).0
    try check(body.count == sampleBody.count, "wrong body")
  }
}

/// A thousand files with wildcards, against the thousand literal files for the same URLs.
func measureWildcards() async throws {
  let kinds: [(title: String, file: (Int, String) -> String, path: (Int) -> String)] = [
    ("in one folder", { "n\($0)-\($1).png" }, { "n\($0)-7.png" }),
    ("as folders", { "n\($0)/\($1)/a.png" }, { "n\($0)/7/a.png" }),
    ("in one path's query", { "a~GET~page=\($0)~q=\($1).json" }, { "a?page=\($0)&q=7" }),
  ]
  for (title, file, path) in kinds {
    let (wild, literal): (Scratch, Scratch) = (try Scratch(), try Scratch())
    for number in 0..<1000 {
      try wild.write("cdn.example.com/" + file(number, "{id}"), sampleBody)
      try literal.write("cdn.example.com/" + file(number, "7"), sampleBody)
    }
    try await Task.sleep(for: .milliseconds(100))
    let ours = try Asker(wild.service()) { "https://cdn.example.com/" + path($0) }
    let baseline = try Asker(literal.service()) { "https://cdn.example.com/" + path($0) }
    try await compare(
      "1,000 wildcards \(title), against literal", target: 2, rounds: 41, ours: ours.ask, baseline: baseline.ask)
    withExtendedLifetime((wild, literal)) {}
  }
}

/// A thousand stubs, against one. The request is for the oldest, which is tried last.
func measureManyStubs() async throws {
  let kinds: [(title: String, pattern: (Int) -> String, address: String)] = [
    ("by path", { "GET /n\($0)/:id" }, "https://a.test/n0/7"),
    ("by query", { "GET /a?page=\($0)" }, "https://a.test/a?page=0"),
    ("by host", { "https://n\($0).test/**" }, "https://n0.test/a"),
    ("by name", { "n\($0).png" }, "https://a.test/n0.png"),
  ]
  for (title, pattern, address) in kinds {
    let askers: [Asker] = try [1000, 1].map { count in
      let fixtures = try FixtureService(folders: [], mode: .offline)
      for number in 0..<count { fixtures.stub(pattern(number), .data(sampleBody, contentType: "image/png")) }
      return Asker(fixtures) { _ in address }
    }
    try await compare("1,000 stubs \(title), against one", target: 2, ours: askers[0].ask, baseline: askers[1].ask)
  }
}
