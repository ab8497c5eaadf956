import Foundation
import LocalResources
import TestSupport
import Testing

@Suite struct SecretTests {
  @Test func headersGoOnlyToTheOriginNamed() async throws {
    let other = try Site(["/b.png": "B", "/c.png": "C"])
    let site = try Site([
      "/feed": "[\"/a.png\", \"\(other("/b.png"))\", \"/hop.png\"]", "/a.png": "A",
      "/hop.png": .redirect(to: other("/c.png")),
    ])
    try await Workspace().run("add", site("/feed"), "--follow", "-H", "X-Team: blue")
    #expect(site.requests.map { $0.headers["X-Team"] } == ["blue", "blue", "blue"])
    #expect(other.requests.map { $0.headers["X-Team"] } == [nil, nil])
  }

  @Test func noSecretReachesAFileOrAMessage() async throws {
    let site = try Site([
      "/feed": Site.Page(#"{"token": "hush1xQ7w2Lp9Zk4", "image": "/a.png?sig=hush2"}"#, "Set-Cookie: id=hush3"),
      "/a.png": .redirect(to: "/b.png?X-Amz-Signature=hush4"), "/b.png": "B",
    ])
    let workspace = try Workspace()
    let withLogin = site("/feed?api_key=hush5#access_token=hush6").replacingOccurrences(of: "//", with: "//me:hush7@")
    let outputs = [
      try await workspace.run(
        "add", withLogin, site("/none?access_token=hush8"), "--follow", "--headers", "*", "--json", "-H",
        "X-Api-Key: hush9", "-H", "Cookie: a=hush10", status: 1),
      try await workspace.run("sync", "--json"), try await workspace.run("update", status: 1),
      try await workspace.run("add", "--hedaer=Authorization: hush11", status: 64),
      try await workspace.run("add", "ftp://me:hush12@127.0.0.1/?token=hush13", status: 64),
      try await workspace.run("which", site("/none?token=hush14"), status: 1), try await workspace.run("verify"),
    ]
    #expect(try !(workspace.scratch.everything() + outputs.map { $0.out + $0.err }.joined()).contains("hush"))
    #expect(outputs[2].err.contains("Set the variable API_KEY_127_0_0_1"))
    let sent = try #require(site.requests.first { $0.target == "/feed?api_key=hush5" })
    #expect(sent.headers["Authorization"] == "Basic bWU6aHVzaDc=")
    #expect(sent.headers["Cookie"] == "a=hush10")
    #expect(site.drain().contains("/b.png?X-Amz-Signature=hush4"))
  }

  @Test(arguments: [
    ["/a?key=@"], ["/v6/@/a"], ["/a?serviceKey=@"], ["/a", "-H", "x-functions-key: @"], ["/a", "-H", "X-Thing: @"],
  ])
  func aKeyThatNoNameGivesAwayIsInNoFileAndADummyReplays(words: [String]) async throws {
    let key = "9f8a7b6c5d4e3f2a1b0c9d8e7f6a5b4"
    let path = words[0].replacingAll("@", with: key)
    let (site, workspace) = (try Site([path: "{\"echo\": \"\(key)\"}"]), try Workspace())
    let environment = words[0].contains("/@") ? ["RATES_KEY": key] : [:]
    let added = try await workspace.run(
      "add", site(path), more: words.dropFirst().map { $0.replacingAll("@", with: key) }, environment: environment)
    #expect(try !(workspace.scratch.everything() + added.err).contains(key))
    try await workspace.run("which", site(words[0].replacingAll("@", with: "dummy")))
    try await workspace.run("verify")
    let opened = try #require(workspace.text("fixtures.txt").cut(at: "{").tail)
    let variable = opened.cut(at: "}").head
    let clone = try workspace.clone()
    try await clone.run("sync", "--locked", "--no-cache", environment: [variable: key])
    #expect(clone.fixtures == workspace.fixtures)
  }

  @Test func aCredentialIsTakenOutOfAFileThatAnEarlierAddWrote() async throws {
    let key = "9f8a7b6c5d4e3f2a1b0c9d8e7f6a5b4"
    let (site, workspace) = (try Site(["/a": "{\"handle\": \"\(key)\"}", "/b": "{}"]), try Workspace())
    try await workspace.run("add", site("/a"))
    try await workspace.run("add", site("/b"), "-H", "Authorization: Bearer " + key)
    #expect(try !workspace.scratch.everything().contains(key))
    try await workspace.run("verify")
    try await workspace.clone().run("sync", "--locked", "--no-cache", environment: ["AUTHORIZATION_127_0_0_1": key])
  }

  @Test func aLargeTextIsSearchedToo() async throws {
    let site = try Site(["/big.txt": Site.Page(String(repeating: " ", count: 33 << 20) + "\npassword: hush-hush\n")])
    let workspace = try Workspace()
    try await workspace.run("add", site("/big.txt"))
    #expect(try workspace.data("big.txt").suffix(9).text == "REDACTED\n")
  }

  @Test func verifyFindsInAnOldFolderWhatOnlyTheBetterFinderFinds() async throws {
    let key = "9f8a7b6c5d4e3f2a1b0c9d8e7f6a5b4"
    let workspace = try Workspace([
      "a.test/keys~GET.json": "{\"key\": \"\(key)\"}", "a.test/q~GET~key=\(key).json": "{}",
      "a.test/t~POST~@0000000000000000.json": "{}",
      "a.test/t~POST~@0000000000000000.json.request": "POST https://a.test/t\n\n{\"writeKey\":\"\(key)\"}\n",
      "a.test/u~POST.json": "{}", "a.test/u~POST.json.request": "format 3\nPOST https://a.test/u?a={{some}}",
      "a.test/v~POST.json": "{}",
      "a.test/v~POST.json.request": "format 3\nPOST https://a.test/v\n\n{\"token\": \"{{any}}\"}",
    ])
    let errors = try await workspace.run("verify", status: 1).err
    #expect(
      errors.contains("4 problems") && errors.contains("u~POST.json.request, line 2") && !errors.contains(key),
      "\(errors)")
    #expect(try await workspace.run("list").out.contains(#"POST https://a.test/v {"token":"{{any}}"} (slots)"#))
    #expect(
      try await workspace.run("which", "https://a.test/v", "--body", #"{"token": 1}"#).err.contains("url tier, slots"))
  }

  @Test func aCredentialIsFoundOnALineBeforeTheOneThatNamesIt() async throws {
    let (site, workspace) = (try Site(["/a": "{}", "/b": "{}"]), try Workspace())
    let lines = [site("/a") + " -H 'X-Custom: hush-hush-hush'", site("/b") + " -H 'X-Api-Key: hush-hush-hush'"]
    try await workspace.run("add", input: lines.joined(separator: "\n"))
    #expect(try !workspace.scratch.everything().contains("hush"))
    #expect(site.requests.compactMap { $0.headers["X-Custom"] } == ["hush-hush-hush"])
  }

  private static let hiddenCredentials: [[String]] = [
    ["Authorization: Bearer hush-hush-hush", "X-Custom: t=hush-hush-hush"], ["x-session-id: hush"],
    ["Authorization: hush:sig x"], ["Authorization: hush x"], ["X-Custom: hush-1", "Cookie: a=b; sid=hush-1"],
  ]

  @Test(arguments: hiddenCredentials) func aCredentialIsFoundInAnyHeader(headers: [String]) async throws {
    let (site, workspace) = (try Site(["/a": "{}"]), try Workspace())
    try await workspace.run("add", site("/a"), more: headers.flatMap { ["-H", $0] })
    #expect(try !workspace.scratch.everything().contains("hush"))
    for field in headers.compactMap(HTTPHeaders.Field.init(line:)) {
      #expect(site.requests.first?.headers[field.name] == field.value)
    }
    try await workspace.run("verify")
    try workspace.write("fixtures.txt", site("/a") + headers.map { " -H '\($0)'" }.joined())
    #expect(try await workspace.run("verify", status: 1).err.contains("line 1 holds a secret"))
  }

  @Test func aGraphQLVariableForASecretArgumentIsRefusedUntilItIsRedacted() async throws {
    let (site, workspace) = (try Site(["/g": "{}"]), try Workspace())
    let body = #"{"query":"mutation L($p:String){login(password:$p){id}}","variables":{"p":"hush-hush"}}"#
    let refusal = try await workspace.run("add", site("/g"), "--body", body, status: 64)
    #expect(refusal.err.contains(#"List "p" under "redact""#))
    #expect(site.requests.isEmpty)
    try workspace.write("fixtures.config.json", #"{"redact": ["p"]}"#)
    try await workspace.run("add", site("/g"), "--body", body)
    #expect(site.requests.map(\.body.text) == [body])
    #expect(try !workspace.scratch.everything().contains("hush"))
    try await workspace.run("verify")
  }

  @Test func differentCredentialsGetDifferentVariables() async throws {
    let (site, workspace) = (try Site(["/a.png": "A", "/b.png": "B", "/c.png": "C", "/d.png": "D"]), try Workspace())
    for path in ["/a.png?Signature=1", "/b.png?Signature=2"] { try await workspace.run("add", site(path)) }
    try await workspace.run("add", site("/c.png?api_key=3"), site("/d.png?api_key=4"))
    #expect(Set(TextFile.lines(of: try workspace.text("fixtures.txt")).compactMap { $0.cut(at: "$").tail }).count == 4)
  }

  @Test func addingAgainKeepsACredentialOrListsANewOne() async throws {
    let (site, workspace) = (try Site(["/a.png": "A"]), try Workspace())
    for words in [[site("/a.png")], [site("/a.png?api_key=${KEY}")], [site("/a.png"), "--max-size", "5MB"]] {
      try await workspace.run("add", more: words)
    }
    #expect(try workspace.text("fixtures.txt").hasPrefix(site("/a.png?api_key=${KEY} --max-size ")))
  }

  @Test func aSharedLinkIsTriedWithEachDocumentsHeaders() async throws {
    let server = try ScriptedServer { request, connection in
      guard request.target == "/e.png" else {
        return connection.reply(200, ["Content-Type: application/json"], text: #"["/e.png"]"#)
      }
      connection.reply(request.headers["X-Team"] == nil ? 401 : 200, ["Content-Type: image/png"], text: "E")
    }
    let workspace = try Workspace([
      "fixtures.txt": "\(server.origin)/p --follow\n\(server.origin)/q --follow -H 'X-Team: blue'\n"
    ])
    try await workspace.run("sync")
    #expect(try workspace.text("e.png") == "E")
    #expect(server.requests.current.count == 4)
  }

  @Test func variablesAreListedAsWrittenAndFilledInWhenFetching() async throws {
    let (site, workspace) = (try Site(["/me": "{}"]), try Workspace())
    let line = site("/me?api_key=${KEY}")
    try await workspace.run("add", line, "-H", "Authorization: Bearer ${T}", environment: ["KEY": "a&b", "T": "t"])
    #expect(try workspace.text("fixtures.txt") == line + " -H 'Authorization: Bearer ${T}'\n")
    #expect(site.requests.map { [$0.target, $0.headers["Authorization"]] } == [["/me?api_key=a%26b", "Bearer t"]])
    let misplaced = try await workspace.run("add", site("/${KEY}/me"), status: 64, environment: ["KEY": "k"])
    #expect(misplaced.err.contains("would end up in a file name"))
  }

  @Test(arguments: [#"{"writeKey":"Qw81Lm0Pw7Xc4Vb2Nn5Tt8"}"#, "key=Qw81Lm0Pw7Xc4Vb2Nn5Tt8"])
  func aKeyInABodyThatNoVariableCanStandForIsRefused(body: String) async throws {
    let (site, workspace) = (try Site(), try Workspace())
    let refusal = try await workspace.run("add", site("/track"), "--body", body, status: 64)
    #expect(refusal.err.contains(#"list its field under "redact""#))
    #expect(site.requests.isEmpty)
  }

  @Test func syncGetsLiveLinksFromAStoredDocumentWhoseSignaturesAreBlank() async throws {
    let (site, workspace) = (try Site(), try Workspace())
    func sign(_ signature: String) {
      site["/top.m3u8"] = "#EXTM3U\nlow.m3u8?sig=\(signature)\n"
      site["/low.m3u8?sig=\(signature)"] = "#EXTM3U\n1.ts?sig=\(signature)\n2.ts?sig=\(signature)\n"
      for name in ["1", "2"] { site["/\(name).ts?sig=\(signature)"] = "\(name)" }
    }
    sign("old")
    try await workspace.run("add", site("/top.m3u8"), "--follow")
    let before = try workspace.scratch.snapshot()
    #expect(site.drain().count == 4)
    sign("new")
    for name in ["1.ts", "2.ts"] { try workspace.remove(name) }
    try await workspace.run("sync", "--locked")
    #expect(site.drain() == ["/1.ts?sig=new", "/2.ts?sig=new", "/low.m3u8?sig=new", "/top.m3u8"])
    try await workspace.run("update", "--check")
    #expect(try workspace.scratch.snapshot() == before)
  }
}
