import Foundation
import LocalResources
import TestSupport
import Testing

/// What the commands do about secrets that format 1 did not know, and about what it locked.
@Suite struct FormatTests {
  private func lockLine(_ url: String, _ file: String, _ text: String) async throws -> String {
    let hash = try await Subprocess.run(["sh", "-c", "printf %s \"$1\" | sha256sum", "-", text]).out.prefix(64)
    return "\(url) \(file) sha256:\(hash) \(text.utf8.count)\n"
  }

  @Test func aFormat1LockStillSyncsToTheSameBytes() async throws {
    let site = try Site([
      "/cost": #"{"cost_per_token": 0.002, "pass": "hunter2!"}"#, "/w?appid=42": "[42]", "/w?appid=43": "[43]",
      "/price?token=ETH": "[1]",
    ])
    let host = site("").replacingOccurrences(of: "http://", with: "").replacingOccurrences(of: ":", with: "~")
    let stored = [
      ("/cost", "cost~GET.json", #"{"cost_per_token": 0, "pass": "hunter2!"}"#), ("/price", "price~GET.json", "[1]"),
      ("/w?appid=42", "w~GET~appid=42.json", "[42]"), ("/w?appid=43", "w~GET~appid=43.json", "[43]"),
    ]
    var lock = "format 1\n"
    for (path, name, text) in stored { lock += try await lockLine(site(path), host + "/" + name, text) }
    let list = ["/cost", "/price?token=${COIN}", "/w?appid=42", "/w?appid=43"].map { site($0) + "\n" }.joined()
    let workspace = try Workspace(["fixtures.txt": list, "fixtures.lock": lock])
    try await workspace.run("sync", "--locked", environment: ["COIN": "ETH"])
    for (_, name, text) in stored { #expect(try workspace.text(name) == text) }
    #expect(try workspace.text("fixtures.lock") == lock)
    let update = try await workspace.run("update", site("/cost"))
    #expect(try workspace.text("cost~GET.json") == #"{"cost_per_token": 0.002, "pass": "REDACTED"}"#)
    #expect(update.err.contains(#""keep": ["pass"]"#))
    #expect(update.err.contains("now format 3"))
    try workspace.write("fixtures.lock", try workspace.text("fixtures.lock") + "format 1\n")
    try await workspace.run("add", site("/price?token=ETH"))
    #expect(try workspace.text("fixtures.lock").contains("format 3\n"))
  }

  @Test(arguments: [
    ("token=ETH", "token=REDACTED", "/t", "t~GET.json"),
    (
      "code=abcdef0123456789ab", "code=abcdef0123456789ab", "/t?code=abcdef0123456789ab",
      "t~GET~code=abcdef0123456789ab.json"
    ),
  ])
  func aFormat1RedirectStillLeadsToItsLockedFile(sent: String, stored: String, target: String, name: String)
    async throws
  {
    let site = try Site(["/r": .redirect(to: "/t?" + sent), "/t": "[1]"])
    let host = site("").replacingOccurrences(of: "http://", with: "").replacingOccurrences(of: ":", with: "~")
    let lines = [
      try await lockLine(site("/r"), host + "/r~GET.bin", ""),
      try await lockLine(site("/r"), host + "/r~GET.bin.headers", "HTTP/1.1 302\nLocation: /t?\(stored)\n"),
      try await lockLine(site(target), host + "/" + name, "[1]"),
    ]
    let workspace = try Workspace(["fixtures.txt": site("/r"), "fixtures.lock": "format 1\n" + lines.joined()])
    for _ in 0..<2 { try await workspace.run("sync", "--locked") }
    #expect(workspace.fixtures == ["r~GET.bin", "r~GET.bin.headers", name])
  }

  @Test func aLinkThatOnlyFormat1BlankedIsFetchedAsTheServerHasIt() async throws {
    let site = try Site(["/feed": #"["/i.png?token=ETH"]"#, "/i.png?token=ETH": "I"])
    let host = site("").replacingOccurrences(of: "http://", with: "").replacingOccurrences(of: ":", with: "~")
    let lines = [
      try await lockLine(site("/feed"), host + "/feed~GET.json", #"["/i.png?token=REDACTED"]"#),
      try await lockLine(site("/i.png"), host + "/i.png", "I"),
    ]
    let workspace = try Workspace([
      "fixtures.txt": site("/feed") + " --follow", "fixtures.lock": "format 1\n" + lines.joined(),
    ])
    try await workspace.run("sync", "--locked")
    #expect(site.drain() == ["/feed", "/i.png?token=ETH"])
  }

  @Test(arguments: ["appid", "token", "api_key"]) func followedLinksThatDifferOnlyInASecretAreRefused(name: String)
    async throws
  {
    let links = ["cat123", "dog456"].map { "/i.png?\(name)=\($0)" }
    let site = try Site(["/feed": "\(links)", "/i.png": "I"])
    let workspace = try Workspace()
    #expect(
      try await workspace.run("add", site("/feed"), "--follow", status: 1).err.contains("differ only in a secret"))
    #expect(workspace.fixtures.isEmpty)
    try workspace.scratch.write("Fixtures/fixtures.config.json", #"{"keep": ["\#(name)"]}"#)
    try await workspace.run("add", site("/feed"), "--follow")
    #expect(workspace.fixtures.count == 3)
  }

  @Test func addKeepsDataApartAndRefusesToMergeWhatItCannot() async throws {
    let site = try Site([
      "/p?token=ETH": "[1]", "/p?token=BTC": "[2]", "/r?token=ethereum": "[3]", "/r?token=bitcoin": "[4]",
    ])
    let workspace = try Workspace()
    try await workspace.run("add", site("/p?token=ETH"), site("/p?token=BTC"), site("/r?token=ethereum"))
    #expect(try workspace.text("p~GET~token=BTC.json") == "[2]")
    try await workspace.run("which", site("/p?token=DOGE"), status: 1)
    #expect(try await workspace.run("add", site("/r?token=bitcoin"), status: 1).err.contains(#""keep""#))
    #expect(
      try await Workspace().run("add", site("/r?token=bitcoin"), site("/r?token=ethereum"), status: 1).err.contains(
        #""keep""#))
  }

  @Test func addStoresNoSecretFromAPathOrAnEchoAndSyncRestoresIt() async throws {
    var secrets = MadeUpSecrets(seed: 5)
    let (hook, key) = (secrets.opaque(24), secrets.opaque())
    let site = try Site(["/hooks/\(hook)/info": "[\"You sent \(key)\"]"])
    let workspace = try Workspace()
    let added = try await workspace.run("add", site("/hooks/\(hook)/info"), "-H", "X-Auth: " + key)
    #expect(workspace.fixtures == ["hooks/{secret}/info~GET.json"])
    for secret in [hook, key] { #expect(try !(workspace.scratch.everything() + added.err).contains(secret)) }
    try await workspace.run("verify")
    try workspace.remove("info~GET.json")
    try await workspace.run("sync", "--locked", environment: ["SECRET_127_0_0_1": hook, "X_AUTH_127_0_0_1": key])
    try await workspace.run("which", site("/hooks/dummy/info"))
  }

  @Test func aHeadersCredentialIsNotStoredAsPartOfTheURL() async throws {
    var secrets = MadeUpSecrets(seed: 9)
    let token = secrets.opaque()
    let (site, workspace) = (try Site(["/u/\(token)/x": "[]"]), try Workspace())
    let added = try await workspace.run("add", site("/u/\(token)/x"), "-H", "Authorization: Bearer " + token)
    #expect(workspace.fixtures == ["u/{secret}/x~GET.json"])
    #expect(try !(workspace.scratch.everything() + added.err).contains(token))
  }

  @Test func verifyUsesTheSameFinder() async throws {
    var secrets = MadeUpSecrets(seed: 6)
    for (text, core) in secrets.shapes().suffix(7) {
      let found = try await Workspace(["example.com/a.json": #"{"value": "\#(text)"}"#]).run("verify", status: 1)
      #expect((found.out + found.err).contains("line 1 holds a secret"))
      #expect(!(found.out + found.err).contains(core))
    }
    let named = try await Workspace(["example.com/hooks/\(secrets.opaque())/a.json": "{}"]).run("verify", status: 1)
    #expect((named.out + named.err).contains("example.com/hooks/{secret}/a.json"))
    try await Workspace(["example.com/a.json": #"{"cost_per_token": 0.002, "password": "Password"}"#]).run("verify")
  }

  @Test(arguments: [
    ("q~get.json", "q~GET.json"), ("q~GET.json.txt", "q~GET.json"), (":id/q~GET.json", "{id}/q~GET.json"),
    ("r.headers", "r.json.headers"),
  ])
  func verifyNamesANearlyRightFileAndTheMend(name: String, mend: String) async throws {
    let found = try await Workspace(["example.com/" + name: "", "example.com/r.json": ""]).run("verify", status: 1)
    #expect((found.out + found.err).contains(name))
    #expect((found.out + found.err).contains(mend))
  }

  @Test func aConfigurationThatMergesLockedURLsIsNamed() async throws {
    let (site, workspace) = (try Site(["/a": "[]"]), try Workspace())
    try await workspace.run("add", site("/a?page=1"), site("/a?page=2"))
    try workspace.write("fixtures.config.json", #"{"ignoreQuery": ["page"]}"#)
    let found = try await workspace.run("verify", status: 1)
    #expect(found.err.contains(#""ignoreQuery""#))
    #expect(!found.err.contains("merge"))
  }
}
