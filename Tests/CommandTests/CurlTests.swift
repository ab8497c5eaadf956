import Foundation
import LocalResources
import TestSupport
import Testing

@testable import FixtureTools

@Suite struct CurlTests {
  /// One request, in the manner of each program.
  private static let copies: [String] = [
    // Chrome
    #"""
    curl 'https://a.test/s?f\[x\]=1' \
      -H 'content-type: application/json' \
      -b 'theme=dark' \
      --data-raw $'{"q":"it\'s\u0021"}'
    """#,
    // Chrome and Firefox, for cmd
    #"""
    curl ^"https://a.test/s?f^\[x^\]=1^" ^
      -H ^"content-type: application/json^" ^
      -b ^"theme=dark^" ^
      --data-raw ^"^{^\^"q^\^":^\^"it's^!^\^"^}^"
    """#,
    // Firefox
    #"curl 'https://a.test/s?f[x]=1' --globoff --compressed -X POST -H 'Accept-Encoding: gzip, br' -H 'Cookie: theme=dark' -H 'content-type: application/json' -H 'Connection: keep-alive' -H 'TE: trailers' --data-raw $'{"q":"it\'s\041"}'"#,
    // Safari
    #"""
    curl 'https://a.test/s?f\[x\]=1' \
    -X 'POST' \
    -H 'Cookie: theme=dark' \
    -H 'content-type: application/json' \
    -H 'Host: a.test' \
    -H 'Content-Length: 13' \
    --data-binary $'{"q":"it\'s\x21"}'
    """#,
    // Charles
    #"curl -H "Host: a.test" -H "Cookie: theme=dark" -H "content-type: application/json" --data-binary "{\"q\":\"it's!\"}" --compressed "https://a.test/s?f[x]=1""#,
    // Proxyman
    #"""
    curl 'https://a.test/s?f[x]=1' \
    -X POST \
    -H 'content-type: application/json' \
    --cookie 'theme=dark' \
    --data-raw '{"q":"it'\''s!"}'
    """#,
  ]

  private func parse(_ text: String) throws -> [CurlCommand] {
    try CurlCommand.all(in: text, options: EntryOptions()) { Data("from \($0)\n".utf8) }
  }

  @Test(arguments: copies) func whatBrowsersAndProxiesCopyIsOneRequest(text: String) throws {
    let line =
      #"https://a.test/s?f[x]=1 -H 'Cookie: theme=dark' -H 'content-type: application/json' --body '{"q":"it'\''s!"}'"#
    #expect(try parse(text).flatMap(\.entries).map(\.text) == [line])
    #expect(
      try parse(text.replacingOccurrences(of: "\n", with: " \r\n").replacingOccurrences(of: "^ ", with: "^")).flatMap(
        \.entries
      ).map(\.text) == [line])
  }

  private static let flagSets: [String] = [
    "-sSL -XPUT -d a=1 -d @f.txt", "-G --data-urlencode 'q=a b&c' -d n=1", "--json '{\"a\":1}' -A agent", "-I",
    "-u 'ada:p@ss w' -e http://a.test/", "-X DELETE -H 'X-Empty;'",
    "--data-binary @f.txt -H 'Content-Type: text/plain'",
    "-d '{\"a\":1}'", "--data-raw @literal", "--data-binary $'\\x01\\xff' -H 'Content-Type: application/x-protobuf'",
  ]

  @Test(arguments: flagSets) func theRequestIsTheOneThatCurlSends(flags: String) async throws {
    let (site, workspace) = (try Site(["/a": ""]), try Workspace())
    try workspace.scratch.write("f.txt", "b=2\n")
    let command = "curl \(flags) \(site("/a?z=0"))"
    try await Subprocess.run(["bash", "-c", command], in: workspace.scratch.url)
    try await workspace.run("add", "--curl", command)
    try await workspace.run("verify")
    try #require(site.requests.count == 2)
    let (real, ours) = (site.requests[0], site.requests[1])
    #expect(ours.method == real.method)
    #expect(ours.target == real.target)
    #expect(ours.body == real.body)
    for name in ["Content-Type", "Authorization", "Accept", "Referer", "X-Empty"] {
      #expect(ours.headers[name] == real.headers[name], "\(name)")
    }
  }

  @Test func aFormMatchesTheOneThatCurlSends() async throws {
    let (site, workspace) = (try Site(["/a": "[]"]), try Workspace())
    try workspace.scratch.write("f.txt", "text")
    let command = "curl -F name=ada -F file=@f.txt -F password=hush-hush \(site("/a"))"
    try await Subprocess.run(["sh", "-c", command], in: workspace.scratch.url)
    try await workspace.run("add", "--curl", command)
    try #require(site.requests.count == 2)
    let real = site.requests[0]
    let type = "Content-Type: " + (real.headers["Content-Type"] ?? "")
    try await workspace.run("which", site("/a"), "-H", type, "--body=" + real.body.text)
    #expect(try !workspace.scratch.everything().contains("hush-hush"))
  }

  @Test func aLaterGETOverridesAnotherMethod() async throws {
    let (site, workspace) = (try Site(["/a": "{}", "/b": "{}"]), try Workspace())
    try await workspace.run("add", "--curl", "curl -X DELETE \(site("/a"))", "-X", "GET")
    try await workspace.run("add", "-X", "DELETE", input: "@host \(site("")) -X GET -H 'A: b'\n\(site("/b")) -X GET")
    #expect(site.requests.map(\.method) == ["GET", "GET"])
    #expect(try !workspace.text("fixtures.txt").contains("-X"))
  }

  @Test func aFileIsEncodedByteForByte() async throws {
    let (site, workspace) = (try Site(["/a": "{}"]), try Workspace())
    try workspace.scratch.write("f", Data([0xE9, 0xFF, 0x20]))
    try await workspace.run("add", "--curl", "curl --data-urlencode n@f \(site("/a"))")
    #expect(site.requests.map(\.body.text) == ["n=%E9%FF+"])
  }

  private static let listed: [(String, String)] = [
    (#"--body "{\"a\":\"x\ny\"}""#, #"{"a":"x\ny"}"#), (#"--body=$'a\nb'"#, "a\nb"), (#"--body "a\\b""#, #"a\b"#),
    (#"--body "it\'s""#, "it's"),
  ]

  @Test(arguments: listed) func aListIsQuotedAsForAShell(words: String, body: String) throws {
    #expect(try URLList(text: "https://a.test " + words, name: "list").entries.map(\.options.body) == [.text(body)])
  }

  private static let refusals: [(String, String)] = [
    ("curl https://a.test --cert c.pem", "--cert cannot be honoured"),
    ("curl https://a.test -T f", "-T cannot be honoured"),
    ("curl https://a.test | jq .", "'|' needs a shell"), ("curl \"https://a.test/$(touch x)\"", "needs a shell"),
    ("curl https://a.test; touch x", "starts with `curl`"), ("curl 'https://a.test", "not closed"),
    ("curl -s", "no URL"),
    ("curl https://a.test -b jar.txt", "file of cookies"), ("curl https://a.test -H", "has no value"),
    ("curl ‘https://a.test’", "curly quote"), (" ", "empty"),
  ]

  @Test(arguments: refusals) func whatCannotBeHonouredIsNamed(text: String, message: String) {
    #expect(thrown(UsageError.self) { try parse(text) }?.description.contains(message) == true)
  }

  @Test func pastedCredentialsBecomeVariablesAndSeveralCommandsAreRead() async throws {
    let (site, workspace) = (try Site(["/a": "{}", "/b": "{}"]), try Workspace())
    let text = """
      curl '\(site("/a?api_key=hush1"))' -H 'authorization: Bearer hush2' -b 'sid=hush3' -H 'If-None-Match: "x"' -k ;
      curl '\(site("/b"))' -u ada:hush4 -H "X-Api-Key: $KEY" --data-raw 'password=hush5'
      """
    let output = try await workspace.run("add", "--curl", "-", "--pretty", environment: ["KEY": "hush6"], input: text)
    #expect(try !(workspace.scratch.everything() + output.err).contains("hush"))
    #expect(output.err.contains("curl's -k is not honoured"))
    #expect(output.err.contains("If-None-Match is left out"))
    #expect(site.requests.first { $0.method == "GET" }?.headers["Cookie"] == "sid=hush3")
    #expect(site.requests.first { $0.method == "POST" }?.headers["X-Api-Key"] == "hush6")
    try await workspace.run("verify")
  }

  private static let literals: [String] = [
    #"--json '{"q":"${V}"}'"#, #"--json '{"password":"${V}"}'"#, "-d 'password=${V}'", #"-d "q=\${V}""#,
    "-d $'${V}' -H 'Content-Type: text/plain'", "-G -d 'api_key=${V}'", "--data-urlencode 'q=${V}'", "-u 'a:${V}'",
    "-d @f.txt", "-F 'q=${V}'",
  ]

  @Test(arguments: literals) func whatAShellWouldNotFillIsNotFilled(flags: String) async throws {
    let (site, workspace) = (try Site(["/a": "{}"]), try Workspace())
    try workspace.scratch.write("f.txt", "password=${V}")
    try await workspace.run("add", "--curl", "curl \(flags) \(site("/a"))", environment: ["V": "hush"])
    let sent = try #require(site.requests.first)
    let login = Data(base64Encoded: sent.headers["Authorization"]?.cut(at: " ").tail ?? "")?.text ?? ""
    let text = NameText.decoded(sent.target + sent.body.text + login)
    #expect(text.replacingOccurrences(of: #"\u0024"#, with: "$").contains("${V}"))
    try await workspace.run("verify")
  }

  @Test func onlyDoubleQuotesMakeAVariable() async throws {
    let entries = try parse(#"curl https://a.test -H "X-Key: ${A}$B""#).flatMap(\.entries)
    #expect(entries.map(\.text) == ["https://a.test -H 'X-Key: ${A}${B}'"])
    let refusal = thrown(UsageError.self) { try parse("curl https://a.test -H 'X-Key: ${A}'") }
    #expect(refusal?.description.contains("put it in double quotes") == true)
    let site = try Site()
    let output = try await Workspace().run("add", site("/a"), "--body", #"{"q":"${a.b}"}"#, status: 64)
    #expect(output.err.contains(#"write \u0024{"#))
  }

  @Test func anyBodyReadsBackFromItsLine() throws {
    var random = SeededGenerator(seed: 15)
    let pieces = [
      "a", "'", "\"", "\\", "\n", "\r", "\t", " ", "#", "$'", "--", "@", "é", "\u{2028}", "\u{A0}", "“", "\u{1B}", "\0",
      "\u{FEFF}",
    ]
    for _ in 0..<300 {
      var options = EntryOptions()
      options.body = try RequestBody(
        Data((0..<5).compactMap { _ in pieces.randomElement(using: &random) }.joined().utf8))
      let entry = ListEntry(url: "https://a.test/", options: options, line: 1)
      #expect(try URLList(text: entry.text, name: "list").entries == [entry])
    }
  }
}
