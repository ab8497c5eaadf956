import Foundation
import LocalResources
import TestSupport
import Testing

/// When a request that may change something is sent again, and what is said of one that is not.
@Suite struct UnsafeRequestTests {
  @Test func itIsRepeatedForALiveLinkOnlyToRestoreALockedFile() async throws {
    let site = try Site(["/order": #"{"image":"/a.png?sig=hush"}"#, "/a.png": Site.Page(status: 403)])
    let workspace = try Workspace()
    try await workspace.run("add", site("/order"), "--body", #"{"buy":1}"#, "--follow", status: 1)
    #expect(site.drain() == ["/a.png?sig=hush", "/order"])
    #expect(try await workspace.run("sync", status: 1).err.contains("only to restore a locked file"))
    try await workspace.run("add", site("/order"), "--body", #"{"buy":1}"#, status: 1)
    #expect(site.drain().isEmpty)
    site["/a.png"] = "A"
    try await workspace.run("update", site("/order"))
    #expect(site.drain() == ["/a.png?sig=hush", "/order"])
    try workspace.remove("a.png")
    try await workspace.run("sync")
    #expect(site.drain() == ["/a.png?sig=hush", "/order"])
  }

  @Test func aBareURLStandsForItsSafeRequests() async throws {
    let (site, workspace) = (try Site(["/u": "{}"]), try Workspace())
    try await workspace.run("add", input: site("/u") + "\n" + site("/u") + " -X DELETE")
    func methods(_ words: String...) async throws -> [String] {
      _ = site.drain()
      try await workspace.run("update", more: words)
      return site.requests.map(\.method).sorted()
    }
    #expect(try await methods(site("/u"), "--check") == ["GET"])
    #expect(try await methods(site("/u#DELETE")) == ["DELETE"])
    #expect(try await methods(site("/u"), "--unsafe") == ["DELETE", "GET"])
    #expect(try await workspace.run("update", site("/u")).err.contains("so it was not sent"))
  }

  @Test func ofTwoRequestsForOneFileTheSecondIsNamedAndNotSent() async throws {
    let site = try Site(["/a": "{}"])
    let pasted = "curl \(site("/a")) -H 'X-Team: red'\ncurl \(site("/a")) -H 'X-Team: blue'"
    #expect(try await Workspace().run("add", "--curl", pasted).err.contains("with -H 'X-Team: blue', is left out"))
    for (first, second) in [("", "-H 'X-Team: blue'"), ("-X POST", "-X POST --pretty")] {
      _ = site.drain()
      let workspace = try Workspace(["fixtures.txt": "\(site("/a")) \(first)\n\(site("/a")) \(second)\n"])
      #expect(try await workspace.run("sync").err.contains("the request of line 2 is left out"))
      #expect(site.drain() == ["/a"])
    }
  }

  @Test func anotherSecretInABodyIsComparedOrWarnedOf() async throws {
    let (site, workspace) = (try Site(["/e": "[1]"]), try Workspace())
    let query = { (token: String) in #"{"query":"{ a }","variables":{"token":"\#(token)"}}"# }
    try await workspace.run("add", site("/e"), "--body", #"{"token":"AAA111"}"#)
    try await workspace.run("add", site("/e"), "--body", query("AAA111"))
    site["/e"] = "[2]"
    _ = site.drain()
    #expect(try await workspace.run("add", site("/e"), "--body", #"{"token":"BBB222"}"#).err.contains("was not sent"))
    #expect(site.drain().isEmpty)
    let compared = try await workspace.run("add", site("/e"), "--body", query("BBB222"), status: 1)
    #expect(compared.err.contains("the server sends something else"))
  }
}
