import Foundation
import LocalResources
import TestSupport
import Testing

/// Seeded apps that invent ids and times, with each reply checked against a model of their server.
@Suite(.timeLimit(.minutes(3))) struct InventingAppTests {
  private static let clocks =
    [[String]()]
    + (Environment.process["FIXTURES_HEAVY_TESTS"] == "1" ? [["faketime", "-m", "+400 days 5 hours"]] : [])

  @Test(arguments: clocks) func theyReplayInAnotherZoneAndEachMutantMisses(clock: [String]) async throws {
    let folder = try Scratch()
    let command = [Project.product("InventingApps"), folder.path]
    let recording = try await Subprocess.run(command + ["record"], environment: ["TZ": "America/New_York"])
    let replay = try await Subprocess.run(
      clock + command + ["offline"], environment: ["TZ": "Asia/Kathmandu", "DONT_FAKE_MONOTONIC": "1"])
    #expect(recording.out == "453 right replies, 0 mutants missed\n", "\(recording.err)")
    #expect(!recording.err.contains("warning"))
    #expect(replay.out == "453 right replies, 574 mutants missed\n", "\(replay.err)")
  }
}
