import Foundation
import LocalResources
import TestSupport

/// A service that records `body` for every request, and says nothing.
private func recorder(in folder: Scratch, body: Data, type: String = "application/json") throws -> FixtureService {
  var options = FixtureOptions(ignoresModeVariable: true)
  options.recordingRun = RecordingRun { _ in }
  options.transport = FakeTransport { _ in HTTPReply(status: 200, headers: ["Content-Type": type], body: .data(body)) }
  return try FixtureService(folder: folder.url, mode: .record, options: options)
}

/// Records like those of an API, with names that come close to those of secrets.
private func json(size: Int) -> Data {
  let record: (Int) -> String = {
    #"{"id":\#($0),"title":"A post about \"things\"","code":"US","tags":["a","b"],"link":"https://example.com/p?id=\#($0)","price":1.50}"#
  }
  let block: String = (0..<1000).map(record).joined(separator: ",")
  return Data(("[" + Array(repeating: block, count: size / block.utf8.count + 1).joined(separator: ",") + "]").utf8)
}

func measureRecording(beside full: Scratch) async throws {
  let empty = try Scratch()
  let services: [FixtureService] = try [full, empty].map { try recorder(in: $0, body: Data("[]".utf8)) }
  var number = 0
  func record(with service: FixtureService) async throws {
    number += 1
    _ = try await service.data(from: url("https://cdn.example.com/img/new-\(number)"))
  }
  try await compare("Recording beside 10000 files, against none", target: 1.25, batch: 5) {
    try await record(with: services[0])
  } baseline: {
    try await record(with: services[1])
  }

  var upload: URLRequest = request("POST", "https://example.com/upload")
  upload.httpBody = json(size: 5_000_000)
  _ = try await services[1].data(for: upload)
  let replaying: FixtureService = try empty.service()
  var times: [Double] = []
  for _ in 0..<5 { times.append(try await time { _ = try await replaying.data(for: upload) } / 1000) }
  report("Matching a 5 MB JSON body, against the target", ours: median(times), baseline: 300, target: 1, unit: "ms")

  let large: FixtureService = try recorder(in: empty, body: json(size: 50_000_000))
  let took: Double = try await time { try await record(with: large) } / 1000
  report("Recording a 50 MB reply, against the target", ours: took, baseline: 3000, target: 1, unit: "ms")
}

/// The worst growth among texts that are made to be hard.
func measureSecretSearch() async throws {
  let pieces: [String] = [
    "\"", "\\\"", "<", "<token ", "token=", "?a=%25", "\"token\":[", "eyJ", "-----BEGIN ", "/hook", "sk-", "//a:",
    "{\"token\":{", "&#", ";code=", ";token={", "token:x\n", "<token><![CDATA[ ]",
    "-----BEGIN PRIVATE" + " KEY-----x-----END PRIVATE KEY-----",
  ]
  let secrets: Secrets = KeyRules().secrets
  var worst: (piece: String, small: Double, large: Double) = ("", 1, 0)
  for piece in pieces {
    var times: [Double] = []
    for size in [200_000, 2_000_000] {
      let text = Data(String(repeating: piece, count: size / piece.utf8.count).utf8)
      times.append(await time { _ = secrets.redact(body: text, contentType: "text/html") } / 1000)
    }
    // Below a few milliseconds the clock is all noise.
    if times[1] / max(times[0], 2) > worst.large / worst.small { worst = (piece, max(times[0], 2), times[1]) }
  }
  report(
    "Secrets in 2 MB against 200 KB of \(worst.piece)", ours: worst.large, baseline: worst.small, target: 15, unit: "ms"
  )
}

/// Ten times the replies for one name, in a test and outside one, and new queries beside many of the same path.
func measureRecordingGrowth() async throws {
  func record(_ addresses: [String], in folder: Scratch, test: TestIdentity? = nil) async throws -> Double {
    var options = FixtureOptions(ignoresModeVariable: true)
    options.recordingRun = RecordingRun { _ in }
    options.transport = FakeTransport { HTTPReply($0.url.absoluteString) }
    options.test = test
    let fixtures = try FixtureService(folder: folder.url, mode: .record, options: options)
    return try await time {
      for address in addresses { _ = try await fixtures.data(from: url("https://api.example.com" + address)) }
      try fixtures.endTest(passed: true)
    } / 1000
  }
  let beside = try Scratch()
  for number in 0..<10_000 { try beside.write("api.example.com/search~GET~q=old\(number).txt", "old") }
  for test in [TestIdentity(id: "A.b", filter: "b") { "A.b" }, nil] {
    let place = test == nil ? "outside a test" : "in a test"
    var times: [Double] = []
    for count in [100, 1000] {
      let folder = try Scratch(["fixtures.config.json": #"{"wildcards": ["/receipts/{id}"]}"#])
      times.append(try await record((0..<count).map { "/receipts/\($0)" }, in: folder, test: test))
    }
    report("1,000 ids under a wildcard, 100, \(place)", ours: times[1], baseline: times[0], target: 12, unit: "ms")
    let queries = (0..<150).map { "/search?q=\(test == nil)\($0)" }
    report(
      "150 queries beside 10,000, none, \(place)", ours: try await record(queries, in: beside, test: test),
      baseline: try await record(queries, in: Scratch(), test: test), target: 2, unit: "ms")
  }
}
