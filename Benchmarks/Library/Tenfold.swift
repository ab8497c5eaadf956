import Foundation
import LocalResources
import LocalResourcesServer
import TestSupport

/// Jobs that could grow faster than their input, each against a tenth of itself.
func measureTenfold() async throws {
  try await tenfold("20,000 orders for one-off faults", count: 10_000, spentFaults)
  try await tenfold("1,000 wildcard files for 60 tests", count: 1000) {
    try await wildcards($0, inConfiguration: false)
  }
  try await tenfold("1,000 configured wildcards for 60 tests", count: 1000) {
    try await wildcards($0, inConfiguration: true)
  }
  try await tenfold("fileURL for 6,000 ids", count: 6000, fileURLs)
  for kind in ["json", "html", "txt"] {
    try await tenfold("20,000 slots in \(kind)", count: 20_000) { try await slots($0, in: kind) }
  }
  try await tenfold("2,000 cookies in --curl", count: 2000, pastedCookies)
}

/// - Parameter job: Returns its time, in microseconds.
private func tenfold(_ name: String, count: Int, _ job: (Int) async throws -> Double) async throws {
  var best: (large: Double, small: Double) = (.infinity, .infinity)
  for _ in 0..<3 where best.large == .infinity || best.large < 5e6 {
    best = (min(best.large, try await job(count)), min(best.small, try await job(count / 10)))
  }
  report(name, ours: best.large / 1000, baseline: best.small / 1000, target: 12, unit: "ms")
}

private func spentFaults(_ count: Int) async throws -> Double {
  let folder = try Scratch(["a.txt": "a"])
  let fixtures = try folder.service()
  let server = try FixtureServer(fixtures)
  defer { server.stop() }
  let outside = try Scratch().service(.online)
  func order(_ route: String, _ body: String = "") async throws {
    let status = try await outside.data(for: request("POST", "\(server.url)/~control/" + route, body: body)).1
      .statusCode
    try check(status == 204, "the order was refused")
  }
  return try await time {
    for number in 0..<count {
      try await order("faults", #"{"pattern": "GET /\#(number)/a.txt", "times": 1, "error": "timedOut"}"#)
    }
    for number in 0..<count {
      try await order("faults", #"{"pattern": "GET /a.txt", "times": 1, "error": "timedOut"}"#)
      for path in ["/a.txt", "/\(number)/a.txt"] {
        let error = await thrown(URLError.self) { try await fixtures.data(from: url("https://a.test" + path)) }
        try check(error?.code == .timedOut, "the fault did not apply")
      }
    }
    try await order("reset")
    withExtendedLifetime(folder) {}
  }
}

private func wildcards(_ count: Int, inConfiguration: Bool) async throws -> Double {
  let folder = try Scratch()
  for number in 0..<count { try folder.write("a.test/n\(number)/{id}.txt", "a") }
  let patterns: [String] = (0..<count).map { "\"https://a.test/n\($0)/{id}.txt\"" }
  if inConfiguration {
    try folder.write("fixtures.config.json", "{\"wildcards\": [\(patterns.joined(separator: ","))]}")
  }
  try await Task.sleep(for: .milliseconds(100))
  return try await time {
    for number in 0..<60 { _ = try await folder.service().data(from: url("https://a.test/n\(number)/7.txt")) }
  }
}

private func fileURLs(_ count: Int) async throws -> Double {
  let text: String = String(repeating: " ", count: 200) + "{{path.id}}"
  let folder = try Scratch(["a.test/{id}.txt": text, "a.test/{id}.txt.headers": "Fixture-Template: yes"])
  let fixtures = try folder.service()
  defer { withExtendedLifetime(folder) {} }
  return try await time {
    for number in 0..<count { _ = try fixtures.fileURL(for: url("https://a.test/\(10_000 + number).txt")) }
  }
}

private func slots(_ count: Int, in kind: String) async throws -> Double {
  let text: String = "[" + String(repeating: "\"é {{query.a}}\",", count: count) + "0]"
  let folder = try Scratch(["a.\(kind)": text, "a.\(kind).headers": "Fixture-Template: yes"])
  return try await time {
    let body: String = try await folder.service().data(from: url("https://a.test/a.\(kind)?a=1")).0.text
    try check(!body.holds("{{"), "a slot was left")
  }
}

private func pastedCookies(_ count: Int) async throws -> Double {
  let (folder, server) = (try Scratch(), try ScriptedServer { $1.reply(200, ["Content-Type: text/plain"], text: "a") })
  var secrets = MadeUpSecrets(seed: 1)
  let cookies: String = (0..<count).map { "c\($0)=" + secrets.opaque(20) }.joined(separator: "; ")
  return try await time {
    let words: [String] = [
      Project.product("fixture-fetch"), "add", "--curl", "curl \(server.origin)/a -b '\(cookies)'",
    ]
    let run = try await Subprocess.run(words, in: folder.url)
    try check(run.status == 0, run.err)
  }
}
