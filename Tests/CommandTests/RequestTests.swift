import Foundation
import LocalResources
import TestSupport
import Testing

/// Methods, bodies, refusals and `@host` lines.
@Suite struct RequestTests {
  private static let query = #"{"query":"query Feed($n: Int = 1) { posts { id } }"}"#

  private func replay(_ sent: URLRequest, in workspace: Workspace) async throws -> String {
    let options = FixtureOptions(ignoresModeVariable: true)
    let fixtures = try FixtureService(
      folder: URL(fileURLWithPath: workspace.root.path), mode: .offline, options: options)
    return (try? await fixtures.data(for: sent).0.text) ?? "miss"
  }

  @Test func eachBodyGetsItsOwnFileAndLockLine() async throws {
    let server = try ScriptedServer { request, connection in
      connection.reply(200, ["Content-Type: application/json"], text: "[\(request.body.count)]")
    }
    let (workspace, address) = (try Workspace(), server.origin + "/search")
    try workspace.scratch.write("body.json", "\u{FEFF}{\n\t\"q\": \"it's\"\n}")
    try await workspace.run("add", address, "--body", #"{"q":"a"}"#)
    try await workspace.run("add", address, "-X", "POST", "--body", "@body.json")
    try await workspace.run("add", address)
    #expect(server.requests.current[0].headers["Content-Type"] == "application/json")
    #expect(try await replay(request("POST", address, body: #"{ "q" : "a" }"#), in: workspace) == "[9]")
    #expect(try await replay(request("POST", address, body: #"{"q":"it's"}"#), in: workspace) == "[16]")
    #expect(try await replay(request("POST", address, body: #"{"q":"b"}"#), in: workspace) == "miss")
    #expect(try workspace.text("fixtures.lock").contains("format 3\n"))
    #expect(TextFile.lines(of: try workspace.text("fixtures.txt")).count == 3)
    #expect(try await workspace.run("list").out.contains(#" {"q":"a"}"#))

    let before = try workspace.scratch.snapshot()
    for file in workspace.fixtures { try workspace.remove(file) }
    try await workspace.run("sync", "--locked", "--unsafe")
    #expect(try workspace.scratch.snapshot() == before)
    try await workspace.run("verify")
    try await workspace.run("remove", address + "#GET")
    #expect(TextFile.lines(of: try workspace.text("fixtures.txt")).count == 2)
    try await workspace.run("remove", address)
    #expect(workspace.fixtures.isEmpty)
  }

  @Test func aRequestThatMayChangeSomethingIsSentOnlyWhenAskedFor() async throws {
    let (site, workspace) = (
      try Site(["/like": #"{"image":"/a.png"}"#, "/q": "{}", "/m": "{}", "/a.png": "A"]), try Workspace()
    )
    try await workspace.run("add", site("/like"), "-X", "PUT", "--follow")
    try await workspace.run("add", site("/q"), "--body", Self.query)
    try await workspace.run("add", site("/m"), "--body", #"{"query":"query A { a } mutation B { b }"}"#)
    _ = site.drain()
    try await workspace.run("sync")
    try await workspace.run("add", site("/like"), "-X", "PUT")
    #expect(site.drain().isEmpty)
    #expect(try await workspace.run("update").err.contains("2 URLs: it may change something, so it was not sent"))
    #expect(site.drain() == ["/a.png", "/q"])
    try await workspace.run("update", site("/m"))
    #expect(site.drain() == ["/m"])
    try await workspace.run("update", "--unsafe")
    #expect(site.drain() == ["/a.png", "/like", "/m", "/q"])
    site["/new"] = Site.Page(status: 503)
    try await workspace.run("add", site("/new"), "-X", "POST", status: 1)
    #expect(site.drain() == ["/new"])
  }

  private static let logins: [(type: String, body: String, dummy: String)] = [
    ("application/json", #"{"user":"ada","password":"h\"u&sh 1"}"#, #"{"user":"ada","password":"x"}"#),
    ("application/x-www-form-urlencoded", "user=ada&password=h%22u%26sh%201", "user=ada&password=x"),
    ("application/xml", "<a><password>h&quot;u&amp;sh 1</password></a>", "<a><password>x</password></a>"),
  ]

  @Test(arguments: logins) func aCredentialInABodyBecomesAVariable(type: String, body: String, dummy: String)
    async throws
  {
    let (site, workspace) = (try Site(["/login": #"{"ok":1}"#]), try Workspace())
    let added = try await workspace.run("add", site("/login"), "--body", body, "-H", "Content-Type: " + type)
    #expect(try workspace.text("fixtures.txt").contains("${PASSWORD_127_0_0_1}"))
    #expect(
      try (workspace.scratch.everything() + added.err).range(of: "sh(%20| )1", options: .regularExpression) == nil)
    try await workspace.run("verify")
    let sent = request("POST", site("/login"), body: dummy, headers: ["Content-Type": type])
    #expect(try await replay(sent, in: workspace) == #"{"ok":1}"#)
    try await workspace.run("update", "--unsafe", environment: ["PASSWORD_127_0_0_1": #"h"u&sh 1"#])
    #expect(site.requests.map(\.body.text) == [body, body])
  }

  private static let otherSecrets: [(body: String, secret: String)] = [
    (#"{"user":"ada","otp":987654}"#, "987654"), (#"{"user":"zebra","password":"zebra"}"#, #"password":"zebra"#),
    (#"{"query":"mutation { login(password: \"hush-hush\") { id } }"}"#, "hush-hush"),
    ("grant_type=authorization_code&code=abcdef&client_secret=hush", "abcdef"),
  ]

  @Test(arguments: otherSecrets) func aSecretIsFoundWhereverTheKeyLeavesItOut(body: String, secret: String) async throws
  {
    let (site, workspace) = (try Site(["/login": "{}"]), try Workspace())
    try await workspace.run("add", site("/login"), "--body", body)
    #expect(site.requests.map(\.body.text) == [body])
    #expect(try !workspace.scratch.everything().contains(secret))
    #expect(try await replay(request("POST", site("/login"), body: body), in: workspace) == "{}")
    try await workspace.run("verify")
  }

  @Test func aVariableThatIsDataAndAFileInTheListAreRefused() async throws {
    let (site, workspace) = (try Site(["/a": "{}"]), try Workspace())
    let data = try await workspace.run(
      "add", site("/a"), "--body", #"{"q":"${Q}"}"#, status: 1, environment: ["Q": "x"])
    #expect(data.err.contains("would end up in a file name"))
    try workspace.write("fixtures.txt", site("/a") + " --body @secret.txt")
    #expect(try await workspace.run("sync", status: 1).err.contains("line 1: A list holds the body itself"))
    try workspace.write("fixtures.txt", site("/a") + " --body password=hush")
    #expect(try await workspace.run("verify", status: 1).err.contains("line 1 holds a secret"))
    #expect(site.requests.isEmpty)
  }

  @Test func aBodyWithACredentialFollowsNoRedirectToAnotherOrigin() async throws {
    let other = try Site(["/b": "{}"])
    let site = try Site([
      "/a": Site.Page(status: 307, "Location: " + other("/b")), "/c": Site.Page(status: 303, "Location: /d"),
      "/d": "[]",
    ])
    let workspace = try Workspace()
    try await workspace.run("add", site("/a"), "--body", "password=hush", status: 1)
    #expect(other.requests.isEmpty)
    try await workspace.run("add", site("/a"), site("/c"), "--body", "q=1")
    #expect(other.requests.map(\.body.text) == ["q=1"])
    #expect(site.requests.first { $0.target == "/d" }?.method == "GET")
    #expect(try await workspace.run("sync", "--locked").err == "4 unchanged\n")
  }

  @Test func aRefusalIsStoredOnlyIfItsStatusIsNamed() async throws {
    let (site, workspace) = (try Site(["/gone": Site.Page(#"{"error":1}"#, status: 404)]), try Workspace())
    try await workspace.run("add", site("/gone"), "--status", "410", status: 1)
    try await workspace.run("add", site("/gone"), "--status", "404")
    #expect(try await workspace.run("which", site("/gone")).err.contains("status 404"))
    try workspace.remove("gone~GET.json")
    try await workspace.run("sync", "--locked")
    #expect(try workspace.text("gone~GET.json") == #"{"error":1}"#)
  }

  @Test func anAddedHostLineIsMergedOrRefused() async throws {
    let workspace = try Workspace(["fixtures.txt": "@host a.test -H 'X-Team: red' --volatile /t\n"])
    let merged = "@host a.test --pretty --volatile /t -H 'X-Team: red'\n"
    try await workspace.run("add", input: "@host a.test --pretty --volatile /t")
    #expect(try workspace.text("fixtures.txt") == merged)
    let refusal = try await workspace.run("add", status: 1, input: "@host a.test -H 'x-team: blue'")
    #expect(refusal.err.contains("another value for X-Team"))
    #expect(try workspace.text("fixtures.txt") == merged)
  }

  @Test func aHostLineHoldsForThatHostAlone() async throws {
    let (images, stranger) = (try Site(["/a.png": "A"]), try Site(["/b.png": "B"]))
    let api = try Site(["/feed": "[\"\(images("/a.png"))\", \"\(stranger("/b.png"))\"]", "/me": "{}"])
    let list = """
      @host \(api("").dropFirst(7)) -H 'Authorization: Bearer hush-hush' -H 'Accept: a/b' --follow --max-files 1
      @host \(images("")) -H 'X-Team: blue'
      \(api("/feed")) --max-files 5000
      \(api("/me")) -H 'accept: c/d'
      """
    let workspace = try Workspace()
    try await workspace.run("add", input: list)
    #expect(api.requests.map { $0.headers["Authorization"] } == ["Bearer hush-hush", "Bearer hush-hush"])
    #expect(api.requests.first { $0.target == "/me" }?.headers.values("Accept") == ["c/d"])
    #expect(images.requests.map { $0.headers["X-Team"] } == ["blue"])
    #expect((images.requests + stranger.requests).map { $0.headers["Authorization"] } == [nil, nil])
    #expect(stranger.requests.map { $0.headers["X-Team"] } == [nil])
    #expect(try !workspace.scratch.everything().contains("hush-hush"))
    try await workspace.run("verify")
    try await workspace.run("add", input: list)
    #expect(TextFile.lines(of: try workspace.text("fixtures.txt")).count == 4)
    _ = api.drain()
    try await workspace.run("add", api("/me?x=1"), environment: ["AUTHORIZATION_127_0_0_1": "new"])
    #expect(api.requests.map { $0.headers["Authorization"] } == ["Bearer new"])
    try workspace.write("fixtures.txt", list)
    #expect(try await workspace.run("verify", status: 1).err.contains("line 1 holds a secret"))
  }

  @Test func aBodyFileWithOnlyAByteOrderMarkIsEmpty() async throws {
    let (site, marked, empty) = (try Site(["/a": "[1]"]), try Workspace(), try Workspace())
    for (workspace, text) in [(marked, "\u{FEFF}"), (empty, "")] {
      try workspace.scratch.write("body", text)
      try await workspace.run("add", site("/a"), "-X", "POST", "--body", "@body")
      try await workspace.run("verify")
    }
    #expect(try marked.text("fixtures.txt") == empty.text("fixtures.txt"))
  }
}
