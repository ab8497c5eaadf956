import Foundation
import LocalResources
import TestSupport
import Testing

/// The command sends what a browser or curl would, and says so where it cannot.
@Suite(.timeLimit(.minutes(2))) struct BrowserLikeTests {
  private func greeter() throws -> ScriptedServer {
    try ScriptedServer { request, connection in
      guard request.target != "/old" else { return connection.reply(302, ["Location: /hello"]) }
      connection.reply(200, ["Content-Type: text/plain"], text: request.headers["Accept-Language"] ?? "none")
    }
  }

  private func greetings(at address: String, in workspace: Workspace) async throws -> [String] {
    let fixtures = try FixtureService(folder: URL(fileURLWithPath: workspace.root.path), mode: .offline)
    var seen: [String] = []
    for language in ["en", "fr", "de"] {
      seen.append(try await fixtures.data(for: request("GET", address, headers: ["Accept-Language": language])).0.text)
    }
    return seen
  }

  @Test(arguments: ["/hello", "/old"], ["sync", "add"])
  func linesThatDifferInAHeaderAreVariants(path: String, command: String) async throws {
    let server = try greeter()
    let address = server.origin + path
    let list = ["en", "fr", "de"].map { "\(address) -H 'Accept-Language: \($0)'\n" }.joined()
    let workspace = try Workspace(command == "sync" ? ["fixtures.txt": list] : [:])
    try await workspace.run(command, more: command == "add" ? ["-i", "-"] : [], input: list)
    #expect(try await greetings(at: address, in: workspace) == ["en", "fr", "de"])
    try await workspace.run("add", address, "-H", "Accept-Language: fr")
    try await workspace.run("update")
    try await workspace.run("verify")
    #expect(try workspace.text("fixtures.txt") == list)

    let clone = try workspace.clone()
    try await clone.run("sync", "--locked", "--no-cache")
    #expect(try await greetings(at: address, in: clone) == ["en", "fr", "de"])
    try clone.write("fixtures.txt", TextFile.lines(of: list).dropFirst().joined(separator: "\n"))
    for command in ["sync", "prune", "verify"] { try await clone.run(command) }
    #expect(try await greetings(at: address, in: clone).suffix(2) == ["fr", "de"])
  }

  @Test(arguments: ["", " -H 'Accept-Language: en'"]) func anEditedHeaderNoLongerFitsTheLock(before: String)
    async throws
  {
    let server = try greeter()
    let workspace = try Workspace(["fixtures.txt": server.origin + "/hello" + before])
    try await workspace.run("sync")
    try workspace.write("fixtures.txt", server.origin + "/hello -H 'Accept-Language: fr'")
    #expect(try await workspace.run("sync", "--locked", status: 1).err.contains("headers"))
    try await workspace.run("verify", status: 1)
    try await workspace.run("sync")
    #expect(try workspace.text("hello~GET.txt") == "fr")
    try await workspace.run("sync", "--locked")
  }

  @Test func pagesThatEndInDoubtFail() async throws {
    let (site, workspace) = (try Site(["/list": #"{"has_more": true}"#, "/one": "{}"]), try Workspace())
    #expect(try await workspace.run("add", site("/list"), "--pages", "5", status: 1).err.contains("has_more"))
    try await workspace.run("add", site("/one"), "--pages", "5")
  }

  @Test(arguments: [
    ("/a -x http://127.0.0.1:9", "--proxy"), ("/p[1-2]", "-g"), ("/{a,b}", "-g"),
    ("/a -d x=1 -H 'Content-Type:'", "Content-Type"), ("/a -H 'User-Agent:'", "User-Agent"),
  ])
  func aPastedCommandThatWouldDifferFromCurlIsRefused(rest: String, named: String) async throws {
    let site = try Site(["/a": "{}"])
    let run = try await Workspace().run("add", "--curl", "curl " + site(rest), status: 64)
    #expect(run.err.contains(named) && site.requests.isEmpty)
  }

  @Test func anEmptyFormIsSentAsOne() async throws {
    let (site, workspace) = (try Site(["/a": "{}"]), try Workspace())
    try await workspace.run("add", "--curl", "curl -d '' " + site("/a"))
    #expect(site.requests.map { [$0.method, $0.headers["Content-Type"]] } == [["POST", HTTPRequest.formType]])
    let fixtures = try FixtureService(folder: URL(fileURLWithPath: workspace.root.path), mode: .offline)
    #expect(try await fixtures.data(for: request("POST", site("/a"))).0.text == "{}")
  }

  @Test func aRedirectsCookieAndALinksRefererAreSent() async throws {
    let server = try ScriptedServer { request, connection in
      let isFromPage = request.headers["Referer"] == "http://\(request.headers["Host"] ?? "")/"
      switch request.target {
      case "/": connection.reply(302, ["Set-Cookie: pass=Zk4Xr8Q7w2Lp9Tt5", "Location: /page.html"])
      case "/page.html" where request.headers["Cookie"] == "own=1; pass=Zk4Xr8Q7w2Lp9Tt5":
        connection.reply(200, ["Content-Type: text/html"], text: "<img src=a.png>")
      case "/a.png" where isFromPage: connection.reply(200, ["Content-Type: image/png"], text: "A")
      default: connection.reply(403)
      }
    }
    let workspace = try Workspace(["fixtures.txt": server.origin + "/ --follow -H 'Cookie: own=${OWN}'"])
    try await workspace.run("sync", environment: ["OWN": "1"])
    for name in ["page.html", "a.png"] { try workspace.remove(name) }
    try await workspace.run("sync", "--locked", "--no-cache", environment: ["OWN": "1"])
    #expect(try workspace.text("a.png") == "A" && !workspace.scratch.everything().contains("Zk4Xr8"))
    #expect(try await Workspace().run("add", server.origin + "/a.png", status: 1).err.contains("Referer"))
  }
}
