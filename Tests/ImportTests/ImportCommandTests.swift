import Foundation
import LocalResources
import TestSupport
import Testing

struct ImportCommandTests {
  private let home: Scratch

  init() throws {
    home = try Scratch([
      "capture.har": capture([
        entry("https://api.example.com/feed", "[]", type: "application/json"),
        entry("https://api.example.com/metrics/1"), entry("https://ads.example.net/a.txt"),
        entry("https://api.example.com/\u{1B}[2Jdown", status: 0),
      ])
    ])
  }

  private func run(_ words: String...) async throws -> Subprocess.Output {
    try await Subprocess.run([Project.product("fixture-fetch"), "import", "capture.har"] + words, in: home.url)
  }

  @Test func aDryRunSaysWhatARealOneDoesAndWritesNothing() async throws {
    let dry = try await run("--dry-run")
    #expect(dry.status == 0)
    #expect(dry.err.contains("Would import 3 of 4 entries"))
    #expect(try FileManager.default.contentsOfDirectory(atPath: home.path) == ["capture.har"])
    #expect(try await run().out == dry.out)
  }

  @Test func filtersChooseEntriesAndSkipsAreReported() async throws {
    let end = try await run("--host", "api.example.com", "--exclude", "/metrics/*")
    #expect(end.status == 0)
    #expect(end.out == "api.example.com/feed~GET.json\n")
    #expect(
      end.err == """
        skipped entry 4, GET https://api.example.com/\\u{1b}[2Jdown: it got no reply
        note: marked \(home.path)/Fixtures/fixtures.config.json as format 3, which older releases refuse.
        Imported 1 of 4 entries into \(home.path)/Fixtures (2 filtered out, 1 skipped).

        """)
  }

  @Test func aFixtureThatDiffersIsKeptWithExitOneUntilForced() async throws {
    let file = "Fixtures/scenarios/busy/api.example.com/feed~GET.json"
    try home.write(file, "edited")
    let kept = try await run("--scenario", "busy", "--quiet")
    #expect(kept.status == 1)
    #expect(kept.err.contains("--force replaces it"))
    #expect(try home.text(file) == "edited")
    let forced = try await run("--scenario", "busy", "--force", "--json")
    let rows = try #require(try JSONSerialization.jsonObject(with: Data(forced.out.utf8)) as? [[String: Any]])
    #expect(rows.map { $0["outcome"] as? String } == ["replaced", "unchanged", "unchanged", "skipped"])
    #expect(forced.status == 0)
    #expect(try home.text(file) == "[]")
  }
}
