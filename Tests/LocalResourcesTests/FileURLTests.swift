import Foundation
import TestSupport
import Testing

@testable import LocalResources

/// `fileURL(for:)` asks the same sources as a request does.
@Suite struct FileURLTests {
  private let address = url("https://example.com/a.json")
  private let files: Scratch
  private let fixtures: FixtureService

  init() throws {
    files = try Scratch(["example.com/a.json": #"{"from":"file"}"#, "b.json": "{}"])
    fixtures = try files.service()
  }

  private func contents() throws -> String { try Data(contentsOf: fixtures.fileURL(for: address)).text }

  @Test func stubsAndPatchesApply() throws {
    fixtures.patch("/a.json", ["/from": "patch"])
    #expect(try contents() == #"{"from":"patch"}"#)
    fixtures.stub("/a.json", .chunks([#"{"from":1,"#, #""by":"stub"}"#]))
    #expect(try contents() == #"{"from":"patch","by":"stub"}"#)
  }

  @Test func aStubThatNamesAFileGivesThatFile() throws {
    fixtures.stub("/a.json", .file("b.json"))
    #expect(try fixtures.fileURL(for: address).path == files.path + "/b.json")
  }

  @Test func nothingWaitsMovesOnOrIsNoted() async throws {
    fixtures.stub("/a.json", .sequence([StubReply.text("one").with(.delay(.milliseconds(1))), .text("two")]))
    fixtures.inject(.error(.timedOut), times: 1)
    #expect(try [contents(), contents()] == ["one", "one"])
    #expect(fixtures.journal.isEmpty)
    #expect(await fixtures.failure(address.absoluteString)?.code == .timedOut)
    #expect(try await fixtures.text(address.absoluteString) == "one")
  }

  @Test func aClosureIsAnErrorAndNotPassedBy() {
    fixtures.stub("/a.json") { _ in .text("closure") }
    #expect(message { _ = try contents() }.contains("Use data(for:)"))
  }
}
