import Foundation
import LocalResourcesServer
import TestSupport

#if DEBUG
  private let requestTarget: Double = 2.6
#else
  private let requestTarget: Double = 1.8
#endif

private let addresses: [(tier: FixtureTier, address: @Sendable (Int) -> String)] = [
  (.url, { "https://cdn.example.com/img/\($0).png" }), (.path, { "https://cdn.example.com/img/\($0).png?w=200" }),
  (.name, { "https://example.org/loose/\($0).png" }), (.stem, { "https://example.org/loose/\($0).jpg" }),
  (.stub, { "https://example.org/stub/\($0)" }),
]

func measureRequests(in folder: Scratch, count: Int, only: String?) async throws {
  let floor: URLSession = Floor.session()
  var floorURLs = Addresses(count: count, addresses[0].address)
  let baseline: Work = { _ = try await floor.data(from: floorURLs.next()) }
  for (tier, address) in addresses where only == nil || only == tier.rawValue {
    let fixtures: FixtureService = try folder.service()
    if tier == .stub {
      for number in 0..<count { fixtures.stub("GET \(address(number))", .data(sampleBody, contentType: "image/png")) }
    }
    let session: URLSession = fixtures.session()
    var urls = Addresses(count: count, address)
    let ours: Work = { try check(await session.data(from: urls.next()).0.count == sampleBody.count, "wrong body") }
    try await compare(
      "URLSession, \(tier) tier, \(count) fixtures", target: requestTarget, rounds: only == nil ? 21 : 301, ours: ours,
      baseline: baseline)
    try check(fixtures.journal.allSatisfy { $0.tier == tier }, "wrong tier")
  }
  #if !DEBUG
    let fixtures: FixtureService = try folder.service()
    var urls = Addresses(count: count, addresses[0].address)
    if only == nil || only == "direct" {
      let direct: Work = { try check(await fixtures.data(from: urls.next()).0.count == sampleBody.count, "wrong body") }
      try await compare(
        "data(for:), \(count) fixtures", target: requestTarget, rounds: only == nil ? 21 : 1001, ours: direct,
        baseline: baseline
      )
    }
    guard count == 10_000, only == nil else { return }
    let miss: Work = {
      do { _ = try await fixtures.data(from: url("https://cdn.example.com/img/12x4.png")) } catch {
        return try check(error.localizedDescription.contains("Nearest"), "no explanation")
      }
      try check(false, "no miss")
    }
    try await compare("A miss, explained, \(count) fixtures", target: 200, batch: 10, ours: miss, baseline: baseline)
  #endif
}

/// The first service on a folder walks it. A thousand more should together cost far less than a thousand walks.
func measureNewServices() async throws {
  let folder: Scratch = try await makeFolder(count: 10_000)
  let load: (String) async throws -> Void = {
    _ = try await folder.service().data(from: url("https://example.org/\($0).png"))
  }
  let first: Double = try await time { try await load("1") }
  let later: Double = try await time { for number in 0..<1000 { try await load("\(number)") } } / 1000
  try folder.write("loose/added.png", sampleBody)
  try await load("added")
  report("A later service's first reply, against the first's", ours: later, baseline: first, target: 0.05)
}

func measureFallingThrough() async throws {
  let nginx = try await Nginx("access_log off;")
  let folder: Scratch = try await makeFolder(count: 100)
  try nginx.www.write("remote.bin", sampleBody)
  let configuration: URLSessionConfiguration = .ephemeral
  configuration.urlCache = nil
  let plain = URLSession(configuration: configuration)
  let session: URLSession = try folder.service(.online).session()
  let address: URL = url(nginx.http + "/remote.bin")
  let ours: Work = { try check(await session.data(from: address).0.count == sampleBody.count, "wrong body") }
  let baseline: Work = { _ = try await plain.data(from: address) }
  try await compare("Falling through, against plain URLSession", target: 1, ours: ours, baseline: baseline)

  let server = try FixtureServer(folder.service())
  let app: URLSession? = try FixtureService.connected(by: Environment(server.environment))?.session()
  let fixture: URL = url("https://cdn.example.com/img/0.png")
  let relayed: Work = { try check(await app?.data(from: fixture).0.count == sampleBody.count, "wrong body") }
  try await compare("Through connectToTest(), against plain URLSession", target: 1.5, ours: relayed, baseline: baseline)
  server.stop()
  try await nginx.stop()
  withExtendedLifetime(folder) {}
}

/// A session that the hook catches, against one of the same kind that the service is attached to.
func measureCatching(in folder: Scratch) async throws {
  for hasCache in [false, true] {
    let fixtures = try folder.service()
    let configurations = [URLSessionConfiguration.default, .default]
    if !hasCache { for configuration in configurations { configuration.urlCache = nil } }
    fixtures.attach(to: configurations[1])
    try await fixtures.use(exclusive: false, allSessions: true) {
      let work: [Work] = configurations.map { configuration in
        let session = URLSession(configuration: configuration)
        // If the hook failed, it could reach only loopback.
        var urls = Addresses(count: 100) { "http://127.0.0.1:1/loose/\($0).png" }
        return { try check(await session.data(from: urls.next()).0.count == sampleBody.count, "wrong body") }
      }
      try await compare(
        "Caught, against attached, \(hasCache ? "with a" : "with no") cache", target: 1.1, rounds: 101, ours: work[0],
        baseline: work[1])
    }
  }
}
