import Foundation
import LocalResources
import TestSupport

/// Starts 1,000 requests of one kind at once, and fails unless all arrive. Run it under a low `ulimit -n`.
/// - Parameter origin: A server that answers `/remote` with `remote`.
func burst(_ kind: String, origin: String) async throws {
  let (files, large) = (try Scratch(), Data(repeating: 7, count: 300_000))
  try files.write("large.bin", large)
  for number in 0..<1000 where kind.hasPrefix("delayed") {
    link(files.path + "/large.bin", files.path + "/\(number).bin")
    try files.write("\(number).bin.headers", "Fixture-Gate: all\nFixture-Interval: 1ms")
  }
  let fixtures = try files.service(.online)
  let (session, gate) = (fixtures.session(), fixtures.gate(named: "all"))
  try await withThrowingTaskGroup(of: Bool.self) { group in
    for number in 0..<1000 {
      let (local, remote) = (url("\(origin)/\(number).bin"), url(origin + "/remote"))
      group.addTask {
        switch kind {
        case "delayed": return try await session.data(from: local).0 == large
        case "delayed-download": return try take(await session.download(from: local).0) == large
        case "one-session": return try await session.data(from: remote).0.text == "remote"
        default: return try await fixtures.data(from: remote).0.text == "remote"
        }
      }
    }
    if kind.hasPrefix("delayed") {
      try await gate.waitForRequests(1000, timeout: .seconds(60))
      gate.open()
    }
    for try await isRight in group where !isRight { fail("a wrong body") }
  }
  print("1000 arrived")
}

/// Holds 60 requests of an app at its test's server, and fails unless one more is answered. Run it under a low `ulimit -n`.
func holdThroughRelay(prefersCurl: Bool) async throws {
  guard let app = try FixtureService.connected(by: .process, prefersCurl: prefersCurl) else {
    fail("no test has launched this")
  }
  for number in 0..<60 { Task { try await app.data(from: url("https://example.com/\(number).png")) } }
  let patience = Duration.seconds(20)
  _ = try await Polling.wait(timeout: patience) { app.journal.count == 60 }
  Task {
    try await Task.sleep(for: patience)
    fail("no reply")
  }
  print(try await app.data(from: url("https://example.com/me")).0.text)
}
