import Foundation
import LocalResources
import TestSupport
import Testing

/// When a request that may change something is sent again, and what is said of one that is not.
@Suite struct UnsafeRequestTests {
  @Test func itIsRepeatedForALiveLinkOnlyWhenAskedFor() async throws {
    let site = try Site(["/order": #"{"image":"/a.png?sig=hush"}"#, "/a.png": Site.Page(status: 403)])
    let workspace = try Workspace()
    try await workspace.run("add", site("/order"), "--body", #"{"buy":1}"#, "--follow", status: 1)
    #expect(site.drain() == ["/a.png?sig=hush", "/a.png?sig=hush", "/order"])
    #expect(try await workspace.run("sync", status: 1).err.contains("so it was not sent again"))
    try await workspace.run("add", site("/order"), "--body", #"{"buy":1}"#, status: 1)
    #expect(site.drain().isEmpty)
    site["/a.png"] = "A"
    try await workspace.run("update", site("/order"))
    #expect(site.drain() == ["/a.png?sig=hush", "/order"])
    try workspace.remove("a.png")
    let held = try await workspace.run("sync", "--json", status: 1)
    #expect(held.urls(under: "heldBack")?.map { $0.cut(at: "-").head } == [site("/order#POST")])
    #expect(held.urls(under: "failures") == [site("/a.png")])
    #expect(site.drain().isEmpty)
    try await workspace.run("sync", "--unsafe")
    #expect(site.drain() == ["/a.png?sig=hush", "/order"])
  }

  @Test(arguments: ["add", "sync"]) func aDryRunSendsOnlySafeRequests(command: String) async throws {
    let site = try Site(["/a": "{}", "/q": "{}", "/u": "{}"])
    let methods = ["DELETE", "PATCH", "POST", "PUT"]
    let lines = [site("/a"), site("/q") + #" --body '{"query":"{ a }"}'"#] + methods.map { site("/u") + " -X " + $0 }
    let list = lines.joined(separator: "\n")
    let workspace = try Workspace(command == "sync" ? ["fixtures.txt": list] : [:])
    let before = try workspace.scratch.snapshot()
    let output = try await workspace.run(command, "--dry-run", "--json", input: list)
    #expect(site.drain() == ["/a", "/q"])
    #expect(output.urls(under: "heldBack") == methods.map { site("/u#" + $0) })
    for method in methods { #expect(output.err.contains(site("/u#" + method))) }
    try await workspace.run(command, "--dry-run", "--unsafe", input: list)
    #expect(site.drain().count == lines.count)
    #expect(try workspace.scratch.snapshot() == before)
  }

  @Test func aCheckOfANamedRequestSendsNothingAndDoesNotPass() async throws {
    let (site, workspace) = (try Site(["/u": "{}"]), try Workspace())
    try await workspace.run("add", site("/u"), "-X", "DELETE")
    _ = site.drain()
    let runs: [(words: [String], status: Int32)] = [
      (["update", site("/u"), "--check"], 1), (["update", site("/u#DELETE"), "--dry-run"], 0),
      (["update", "--check"], 0), (["add", site("/u"), "-X", "DELETE", "--pretty", "--dry-run"], 0),
    ]
    for (words, status) in runs {
      let output = try await workspace.run(more: words + ["--json"], status: status)
      #expect(output.urls(under: "heldBack") == [site("/u#DELETE")])
    }
    #expect(site.drain().isEmpty)
    try await workspace.run("update", site("/u"), "--check", "--unsafe")
    #expect(site.drain() == ["/u"])
  }

  @Test func syncSendsItWhenItIsNewlyListedAndNeverInAClone() async throws {
    let (site, cache) = (try Site(["/order": "{}", "/a": "{}"]), try Scratch())
    let first = try Workspace(["fixtures.txt": site("/order") + " -X POST -H 'X-Api-Key: ${KEY}'\n" + site("/a")])
    try await first.run("sync", environment: ["KEY": "hush", "FIXTURES_CACHE": cache.path])
    try await first.run("sync")
    #expect(site.drain() == ["/a", "/order"])
    for words in [[], ["--locked"], ["--dry-run"], ["--force"]] {
      let output = try await first.clone().run("sync", "--json", more: words, status: 1)
      #expect(output.urls(under: "heldBack") == [site("/order#POST")])
      #expect(site.drain() == ["/a"])
    }
    try await first.clone().run("sync", environment: ["FIXTURES_CACHE": cache.path])
    #expect(site.drain().isEmpty)
    try await first.clone().run("sync", "--locked", "--unsafe", environment: ["KEY": "hush"])
    #expect(site.drain() == ["/a", "/order"])
  }

  @Test func syncRepeatsNoPageOfIt() async throws {
    let site = try Site(["/p": #"{"c":1}"#, "/p?after=1": #"{"c":2}"#, "/p?after=2": #"{"c":null}"#])
    let line = site("/p") + " -X POST --next /c=after --pages "
    let workspace = try Workspace(["fixtures.txt": line + "2"])
    try await workspace.run("sync")
    #expect(site.drain() == ["/p", "/p?after=1"])
    try workspace.write("fixtures.txt", line + "3")
    #expect(try await workspace.run("sync", "--json", status: 1).urls(under: "heldBack") == [site("/p?after=2#POST")])
    try workspace.remove("p~POST~after=1~@empty.json")
    #expect(try await workspace.run("sync", "--json", status: 1).urls(under: "heldBack") == [site("/p?after=1#POST")])
    #expect(site.drain().isEmpty)
  }

  @Test func syncIsNotRedirectedIntoRepeatingIt() async throws {
    let moved = Site.Page(status: 307, "Location: /order")
    let site = try Site(["/old": moved, "/older": moved, "/order": "{}"])
    let workspace = try Workspace(["fixtures.txt": site("/old") + " -X POST\n"])
    try await workspace.run("sync")
    #expect(site.drain() == ["/old", "/order"])
    try workspace.remove("order~POST~@empty.json")
    try await workspace.run("sync", status: 1)
    try workspace.write("fixtures.txt", site("/older") + " -X POST\n")
    #expect(try await workspace.run("sync", "--json", status: 1).urls(under: "heldBack") == [site("/order#POST")])
    #expect(site.drain() == ["/older"])
    try await Workspace(["fixtures.txt": "\(site("/old")) -X POST\n\(site("/older")) -X POST"]).run("sync", status: 1)
    #expect(site.drain() == ["/old", "/older", "/order"])
  }

  /// Status 0 is a connection that is cut before the reply.
  @Test(arguments: [0, 500, 401, 429]) func syncTriesItAgainOnlyInALaterRunAfterARefusal(status: Int) async throws {
    let isMended = Synchronized(false)
    let server = try ScriptedServer { _, connection in
      if isMended.current || status != 0 { connection.reply(isMended.current ? 200 : status) }
    }
    let workspace = try Workspace(["fixtures.txt": server.origin + "/order -X POST"])
    try await workspace.run("sync", status: 1)
    #expect(server.requests.current.count == 1)
    isMended.withLock { $0 = true }
    let wasRefused = (400..<500).contains(status)
    try await workspace.run("sync", status: wasRefused ? 0 : 1)
    #expect(server.requests.current.count == (wasRefused ? 2 : 1))
    try await workspace.run("sync", "--unsafe")
    #expect(server.requests.current.count == 2)
    try await workspace.run("verify")
  }

  @Test func syncDoesNotRepeatOneWhoseReplyItCouldNotStore() async throws {
    let site = try Site(["/order": "{}"])
    let workspace = try Workspace(["fixtures.txt": site("/order") + " -X POST --max-size 1"])
    try await workspace.run("sync", status: 1)
    #expect(try await workspace.run("sync", status: 1).err.contains("an earlier `sync` sent it"))
    #expect(site.drain() == ["/order"])
  }

  /// libcurl would send it a second time if a reused connection were cut.
  @Test func itNeverReusesAConnection() async throws {
    let server = try ScriptedServer { request, connection in
      let body = request.target == "/p" ? #"{"c":1}"# : "{}"
      connection.send(
        "HTTP/1.1 200 OK\r\nContent-Type: application/json\r\nContent-Length: \(body.utf8.count)\r\n\r\n" + body)
      connection.waitForHangUp()
    }
    try await Workspace().run("add", server.origin + "/p", "-X", "POST", "--pages", "2", "--next", "/c=after")
    #expect(server.requests.current.map(\.target) == ["/p", "/p?after=1"])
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
    let pasted = "curl \(site("/a")) -A red\ncurl \(site("/a")) -A blue"
    #expect(try await Workspace().run("add", "--curl", pasted).err.contains("with -H 'User-Agent: blue', is left out"))
    for (first, second) in [("", "-H 'User-Agent: blue'"), ("-X POST", "-X POST --pretty")] {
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
