import Foundation
import TestSupport
import Testing

@testable import LocalResourcesTesting

@Suite struct AppleTroubleTests {
  @Test func aSourceFolderThatCannotBeReadGivesWayToTheBundledOne() throws {
    // A file is seen and cannot be listed, whoever runs the test.
    let files = try Scratch(["Locked": "", "Open/a.txt": ""])
    let (locked, open, bundled) = (files.path + "/Locked", files.path + "/Open", FixtureRoot(path: "/bundled"))
    func chosen(_ path: String, isRecording: Bool = false, among others: [FixtureRoot]) -> [String] {
      FixtureService.roots(preferring: FixtureRoot(path: path), isRecording: isRecording) { others }.map(\.path)
    }
    #expect(chosen(locked, among: [bundled]) == ["/bundled"])
    #expect(chosen(open, among: [bundled]) == [open])
    #expect(chosen(locked, among: []) + chosen(locked, isRecording: true, among: [bundled]) == [locked, locked])
  }

  #if compiler(>=6.1)
    @Test func aTestThatRunsOutOfTimeWaitingForItsTurnSaysSo() async throws {
      let files = try Scratch()
      let trait = FixturesTrait.fixtures(folder: files.url, exclusive: true)
      try await withKnownIssue {
        let (holding, release) = (Promise<Void>(), Promise<Void>())
        let holder = Task {
          try await trait.run(
            {
              holding.fulfil(())
              try await release.value()
            }, at: #_sourceLocation, limit: nil)
        }
        try await holding.value()
        let waiter = Task { try await trait.run({}, at: #_sourceLocation, limit: .zero) }
        waiter.cancel()
        _ = await waiter.result
        release.fulfil(())
        try await holder.value
      } matching: {
        $0.comments.contains { $0.rawValue.contains(".serialized") }
      }
    }
  #endif
}
