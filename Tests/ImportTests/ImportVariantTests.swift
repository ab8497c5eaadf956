import FixtureTools
import Foundation
import LocalResources
import TestSupport
import Testing

@Suite struct ImportVariantTests {
  private static let origin = "https://a.example"

  private func header(_ name: String, _ value: String) -> String {
    #""headers": [{"name": "\#(name)", "value": "\#(value)"}]"#
  }

  @Test func accountsInACaptureStayApartAndTheirTokensAreNotStored() async throws {
    let folder = try Scratch()
    let entries =
      [entry(Self.origin + "/me", "out", status: 401)]
      + ["ada", "bob"].flatMap { user in
        [
          entry(Self.origin + "/login?user=" + user, #"{"value":"handed-to-\#(user)"}"#, type: "application/json"),
          entry(Self.origin + "/me", user, request: header("Authorization", "Bearer handed-to-" + user)),
        ]
      }
    for outcome in [ImportedEntry.Outcome.imported, .unchanged] {
      #expect(try folder.importing(entries.joined(separator: ",")).map(\.outcome) == entries.map { _ in outcome })
    }
    #expect(try !folder.everything().contains("handed-to"))
    #expect(try folder.text("fixtures.config.json").contains(#""format": 3"#))
    let fixtures = try folder.service()
    for user in ["bob", "ada"] {
      let token = try await fixtures.data(from: url(Self.origin + "/login?user=" + user)).0.text.pieces(
        separatedBy: "\"")[3]
      #expect(
        try await fixtures.data(for: request("GET", Self.origin + "/me", headers: ["Authorization": "Bearer " + token]))
          .0.text == user)
    }
    #expect(try await fixtures.data(from: url(Self.origin + "/me")).0.text == "out")
  }

  @Test func headersThatChangeNoReplyMakeNoVariant() throws {
    let folder = try Scratch()
    try folder.importing(
      ["a/b", "c/d"].map { entry(Self.origin + "/a.txt", request: header("Accept", $0)) }.joined(separator: ","))
    #expect(folder.fixtures == ["a.example/a.txt", "fixtures.config.json"])
  }

  @Test(arguments: [#""bodySize": -1"#, #""postData": {"text": "\u001f\ufffd\b"}"#])
  func aRequestWhoseBodyWasLostAnswersAnyBody(lost: String) throws {
    let folder = try Scratch()
    try folder.importing(entry(Self.origin + "/a", method: "POST", request: lost))
    #expect(folder.fixtures == ["a.example/a~POST.txt", "fixtures.config.json"])
  }

  @Test(arguments: [("image/png", "?PNG"), ("application/x-protobuf", "\u{96}\u{1}")])
  func textThatCannotBeTheBodyIsSkipped(type: String, text: String) throws {
    let rows = try Scratch().importing(
      entry(Self.origin + "/a", text, type: type, content: #""size": \#(text.unicodeScalars.count)"#))
    #expect(rows.map(\.skip) == [.bodyMissing])
  }
}
