import Foundation
import TestSupport
import Testing

@testable import LocalResourcesServer

/// What the server changes on the way out, it changes back on the way in.
@Suite(.timeLimit(.minutes(2))) struct RoundTripTests {
  private let options = FixtureServer.Options(fetchedOrigins: [url("https://example.com")])

  @Test(arguments: ["{}", #"{"self":"https://example.com/note"}"#])
  func aRecordedTagStandsUntilTheFileIsEdited(body: String) async throws {
    let origin = FakeTransport { _ in HTTPReply(body, type: "application/json", headers: ["ETag": #""v1""#]) }
    let site = try Site(mode: .record, transport: origin, options: options)
    #expect(try await site.ask("/example.com/note").headers["ETag"] == #""v1""#)

    func replay(_ headers: HTTPHeaders = [:]) async throws -> Received {
      let server = try FixtureServer(site.folder.service())
      defer { server.stop() }
      return try await Received(HTTPRequest(url: server.url(for: url("https://example.com/note")), headers: headers))
    }
    #expect(try await replay().headers["ETag"] == #""v1""#)
    #expect(try await replay(["If-None-Match": #""v1""#]).status == 304)
    try site.folder.write("example.com/note~GET.json", "[]")
    let edited = try await replay(["If-None-Match": #""v1""#])
    #expect(edited.text == "[]" && edited.headers["ETag"] != #""v1""#)
  }

  @Test(arguments: [false, true]) func theOriginNeverSeesTheServersAddress(isRoot: Bool) async throws {
    var options = options
    options.origin = isRoot ? url("https://example.com") : nil
    let origin = FakeTransport { _ in HTTPReply("saved") }
    let site = try Site(mode: .record, transport: origin, options: options)
    let folder = isRoot ? "" : "/example.com"
    let page = site.base + folder + "/form?a=1"
    _ = try await site.ask(
      folder + "/save?next=" + page.asURLComponent, "POST", headers: ["Origin": site.base, "Referer": page],
      body: Data(#"["\#(page)","\#(page.replacingAll("/", with: "\\/"))","\#(site.base)0/x"]"#.utf8))
    let seen = try #require(origin.requests.current.first)
    #expect(
      [seen.headers["Origin"], seen.headers["Referer"]] == ["https://example.com", "https://example.com/form?a=1"])
    #expect(seen.url.query == "next=" + "https://example.com/form?a=1".asURLComponent)
    #expect(seen.body.text == #"["https://example.com/form?a=1","https:\/\/example.com\/form?a=1","\#(site.base)0/x"]"#)
  }

  @Test(arguments: ["?x=1", "#top", "", ",5", ";", "'", "<br>"])
  func aLinkWithNoPathLosesNothingThatFollowsIt(ending: String) async throws {
    let origin = FakeTransport { _ in HTTPReply("saved") }
    let site = try Site(mode: .record, transport: origin, options: options)
    func body(_ host: String) -> String { #"{"a":"\#(host + ending)","b":"c/d"}"# }
    func query(_ host: String) -> String { "a=\((host + ending).asURLComponent)&b=c%2Fd" }
    let local = site.base + "/example.com"
    _ = try await site.ask("/example.com/save?" + query(local), "POST", body: Data(body(local).utf8))
    let seen = try #require(origin.requests.current.first)
    #expect(seen.body.text == body("https://example.com"))
    #expect(seen.url.query == query("https://example.com"))
  }

  @Test(arguments: [
    ("/example.com@2x.png", "https://root.test/example.com@2x.png"),
    ("/example.com:a", "https://root.test/example.com:a"), ("/example.com+a", "https://root.test/example.com+a"),
    ("/example.com\"", "https://example.com\""), ("/example.com&b", "https://example.com&b"),
    ("/example.com b", "https://example.com b"), ("/example.com\nb", "https://example.com\nb"),
    ("/example.com'", "https://example.com'"), ("/example.com)", "https://example.com)"),
    ("/example.com<", "https://example.com<"), ("/example.com(1).png", "https://root.test/example.com(1).png"),
    ("/example.com,w_100/a.png", "https://root.test/example.com,w_100/a.png"),
    ("/example.com=s96", "https://root.test/example.com=s96"), ("/example.comé", "https://root.test/example.comé"),
  ]) func onlyAWholeSegmentStandsForAHost(path: String, real: String) async throws {
    var options = options
    options.origin = url("https://root.test")
    options.fetchedOrigins.append(url("https://root.test"))
    let origin = FakeTransport { _ in HTTPReply("saved") }
    let site = try Site(mode: .record, transport: origin, options: options)
    let local = site.base + path
    _ = try await site.ask("/save?a=" + local.asURLComponent, "POST", body: Data(local.utf8))
    let seen = try #require(origin.requests.current.first)
    #expect(seen.body.text == real)
    #expect(seen.url.query == "a=" + real.asURLComponent)
  }

  @Test func aPageAsksForNoDigestOfWhatMayBeRewritten() async throws {
    let site = try Site([
      "example.com/a.html":
        #"<link rel=stylesheet integrity=sha256-AAAA href=a.css><script type=importmap>{"integrity":{"a.js":"sha384-BB/B"}}</script>"#
    ])
    #expect(
      try await site.ask("/example.com/a.html").text
        == #"<link rel=stylesheet integrity=none href=a.css><script type=importmap>{"integrity":{"a.js":"none"}}</script>"#
    )
  }

  @Test func aSandboxThatForbidsListeningIsNamed() {
    #expect(Socket.advice(on: EPERM).contains("com.apple.security.network.server"))
    #expect(Socket.advice(on: EADDRINUSE).contains("another port"))
  }

  @Test(.enabled(if: Environment.process["FIXTURES_HEAVY_TESTS"] == "1"))
  func chromiumLoadsAPageWithIntegrityAndSavesAForm() async throws {
    let (folder, pages) = (try Scratch(), Synchronized<[String: (type: String, text: String)]>([:]))
    let origin = try ScriptedServer { request, connection in
      let own = "http://" + (request.headers["Host"] ?? "")
      guard request.method == "POST" else {
        let page = pages.current[request.target] ?? ("text/plain", "")
        return connection.reply(200, ["Content-Type: " + page.type], text: page.text)
      }
      let isOwn = request.headers["Origin"] == own && request.headers["Referer"] == own + "/page.html"
      connection.reply(
        isOwn ? 200 : 403, ["Content-Type: text/html"], text: isOwn ? "saved " + request.body.text : "no")
    }
    let style = "body { margin-left: 37px; background: url(\(origin.origin)/a.txt) }"
    try folder.write("style", style)
    let digest = try await Subprocess.run(["sh", "-c", "openssl dgst -sha256 -binary style | base64"], in: folder.url)
    let page = """
      <link rel=icon href="data:,"><link rel=stylesheet href="/site.css" integrity="sha256-\(digest.out.trimmed)">
      <form method=post action="/save" target=result><input name=margin></form><iframe name=result></iframe>
      <script>onload = () => {
        document.querySelector('iframe').onload = () => { document.title = result.document.body.textContent };
        document.forms[0].margin.value = getComputedStyle(document.body).marginLeft;
        document.forms[0].submit();
      }</script>
      """
    pages.withLock { $0 = ["/page.html": ("text/html", page), "/site.css": ("text/css", style)] }
    let host = try #require(Origin(url(origin.origin))).folderName
    for words in [["--mode", "record", "--fetch", origin.origin], []] {
      let serve = try await ServeProcess(words, in: folder)
      let shown = try await Subprocess.run(
        chromium(profile: folder) + ["--virtual-time-budget=5000", "\(serve.base)/\(host)/page.html"], in: folder.url)
      #expect(shown.out.contains("<title>saved margin=37px</title>"), "\(words): \(serve.process.err)")
      origin.stop()
    }
  }
}
