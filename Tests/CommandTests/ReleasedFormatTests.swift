import Foundation
import LocalResources
import TestSupport
import Testing

/// Each folder in Tests/Released was written by a release, and every later one must read it. Never edit them.
@Suite struct ReleasedFormatTests {
  private struct Exchange: Decodable {
    let scenario: String?
    let test: String?
    let method: String
    let url: String
    let headers: [String: String]
    let body: String?
    let status: Int
    let reply: String
  }

  static let formats = ["format-1", "format-2", "format-3"].map {
    Project.root.appendingPathComponent("Tests/Released/" + $0)
  }

  @Test(arguments: formats) func everyRequestGetsItsReply(format: URL) async throws {
    let exchanges = try JSONDecoder().decode(
      [Exchange].self, from: Data(contentsOf: format.appendingPathComponent("requests.json")))
    for exchanges in Dictionary(grouping: exchanges, by: { [$0.scenario, $0.test] }).values {
      let (scenario, test) = (exchanges[0].scenario, exchanges[0].test)
      var options = FixtureOptions(scenario: scenario, ignoresModeVariable: true)
      options.test = test.map { name in TestIdentity(id: name, filter: name) { name } }
      let fixtures = try FixtureService(
        folder: format.appendingPathComponent("Fixtures"), mode: .offline, options: options)
      for sent in exchanges {
        let (data, response) = try await fixtures.data(
          for: request(sent.method, sent.url, body: sent.body, headers: sent.headers))
        #expect(response.statusCode == sent.status, "\(sent.method) \(sent.url)")
        #expect(data.text == sent.reply, "\(sent.method) \(sent.url)")
      }
      // One file is checked by its hash in the lock.
      let locked = format.lastPathComponent == "format-1" ? "moon.png" : "cost.json"
      if scenario == nil && test == nil { #expect(try fixtures.unusedFixtures().map(\.lastPathComponent) == [locked]) }
    }
  }

  @Test(arguments: formats) func theListAndTheLockStillHold(format: URL) async throws {
    let copy = try Scratch()
    try FileManager.default.copyItem(
      at: format.appendingPathComponent("Fixtures"), to: copy.url.appendingPathComponent("Fixtures"))
    let before = try copy.snapshot()
    // Whatever listens on the port that the list names is not ours, so any request goes to this proxy instead.
    let proxy = try ScriptedServer { _, connection in connection.reply(400) }
    for arguments in [["verify"], ["sync", "--locked", "--proxy", proxy.origin]] {
      let run = try await Subprocess.run([Project.product("fixture-fetch")] + arguments, in: copy.url)
      #expect(run.status == 0, "\(run.err)")
    }
    #expect(try copy.snapshot() == before)
    #expect(proxy.requests.current.isEmpty)
  }
}
