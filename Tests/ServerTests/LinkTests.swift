import Foundation
import LocalResourcesServer
import TestSupport
import Testing

struct LinkTests {
  private static let playlist =
    "#EXTM3U\n#EXT-X-KEY:METHOD=AES-128,URI=\"/key\"\nhttps://cdn.example.com/1.ts?a=1\n2.ts\n"

  private func site(_ files: [String: String], options: FixtureServer.Options = .init()) throws -> Site {
    try Site(files.merging(["cdn.example.com/cat.png": ""]) { $1 }, options: options)
  }

  @Test(arguments: [
    (
      "a.json", #"{"a":"https:\/\/cdn.example.com\/cat.png#x", "b":"https://elsewhere.example/c.png", "c":"/d.png"}"#,
      #"{"a":"@/cdn.example.com/cat.png#x", "b":"https://elsewhere.example/c.png", "c":"/d.png"}"#
    ),
    (
      "a.m3u8", playlist,
      "#EXTM3U\n#EXT-X-KEY:METHOD=AES-128,URI=\"@/example.com/key\"\n@/cdn.example.com/1.ts?a=1\n2.ts\n"
    ),
    (
      "a.html", #"<img src="//cdn.example.com/cat.png?a&amp;b"><a href=/>x</a><img src=b.png><a href="mailto:a@b.c">"#,
      #"<img src="@/cdn.example.com/cat.png?a&amp;b"><a href=@/example.com/>x</a><img src=b.png><a href="mailto:a@b.c">"#
    ),
    (
      "b.html", #"<base href="https://cdn.example.com/"><img src="/cat.png">"#,
      #"<base href="@/cdn.example.com/"><img src="@/cdn.example.com/cat.png">"#
    ),
    ("a.css", "a{b:url(http://cdn.example.com/cat.png)}", "a{b:url(@/cdn.example.com~80/cat.png)}"),
    ("a.js", #"import "/b.js"; f("/c.js")"#, #"import "@/example.com/b.js"; f("/c.js")"#),
    ("manifest.json", #"{"icons":[{"src":"/i.png"}]}"#, #"{"icons":[{"src":"@/example.com/i.png"}]}"#),
    (
      "a.rss", #"<rss><enclosure url="https://cdn.example.com/1.mp3"/></rss>"#,
      #"<rss><enclosure url="@/cdn.example.com/1.mp3"/></rss>"#
    ),
    (
      "a.mpd",
      #"<MPD><BaseURL>https://cdn.example.com/</BaseURL><Period><SegmentTemplate media="/$Number%02d$"/></Period></MPD>"#,
      #"<MPD><BaseURL>@/cdn.example.com/</BaseURL><Period><SegmentTemplate media="@/cdn.example.com/$Number%02d$"/></Period></MPD>"#
    ),
    ("a.txt", "https://cdn.example.com/cat.png", "https://cdn.example.com/cat.png"),
  ])
  func linksToFixtureHostsLeadBackUnlessThatIsOff(name: String, stored: String, served: String) async throws {
    let files = ["example.com/" + name: stored]
    let on = try site(files)
    #expect(try await on.ask("/example.com/" + name).text == served.replacing("@/", with: on.base + "/"))
    #expect(try await site(files, options: .init(rewritesLinks: false)).ask("/example.com/" + name).text == stored)
  }

  @Test func rangesLengthsAndTagsAreThoseOfTheRewrittenBody() async throws {
    let (site, path) = (try site(["example.com/a.m3u8": Self.playlist]), "/example.com/a.m3u8")
    let whole = try await site.ask(path)
    #expect(try await site.ask(path, headers: ["Range": "bytes=40-"]).body == whole.body.dropFirst(40))
    #expect(try await site.ask(path, "HEAD").headers["Content-Length"] == String(whole.body.count))
    let condition: HTTPHeaders = ["If-None-Match": whole.headers["ETag"] ?? ""]
    #expect(try await site.ask(path, headers: condition).status == 304)
    try site.folder.remove("cdn.example.com")
    #expect(try await site.ask(path, headers: condition).text.contains("https://cdn.example.com/1.ts"))
    try site.folder.write("example.com/a.m3u8", Self.playlist.replacing("/key", with: "/new"))
    #expect(try await site.ask(path).text.contains(site.base + "/example.com/new"))
  }

  @Test func aLargeDocumentIsRewrittenToo() async throws {
    let padding = String(repeating: " ", count: 1_100_000)
    let site = try site(["example.com/a.json": "[\"https://cdn.example.com/cat.png\"\(padding)]"])
    #expect(try await site.ask("/example.com/a.json").text == "[\"\(site.base)/cdn.example.com/cat.png\"\(padding)]")
  }

  @Test func aRedirectIsPassedOnWithItsLocationAndCookiesMadeLocal() async throws {
    let site = try site([
      "example.com/old~GET.txt": "",
      "example.com/old~GET.txt.headers": """
      HTTP/1.1 302
      Location: https://cdn.example.com/cat.png
      Set-Cookie: a=1; Domain=example.com; Path=/; Secure; HttpOnly
      Set-Cookie: b=2
      Content-Security-Policy: img-src https://cdn.example.com
      """,
    ])
    let reply = try await site.ask("/example.com/old", headers: ["Host": "localhost:7"])
    #expect(reply.status == 302)
    #expect(reply.headers["Location"] == "http://localhost:7/cdn.example.com/cat.png")
    #expect(reply.headers.values("Set-Cookie") == ["a=1; Path=/example.com/; HttpOnly", "b=2"])
    #expect(reply.headers["Content-Security-Policy"] == nil)
  }

  @Test(arguments: [
    (
      "Link", #"<https://example.com/a?p=2>; rel="next", </b>, <https://c.example/>"#,
      #"<@/a?p=2>; rel="next", <@/b>, <https://c.example/>"#
    ),
    ("Content-Location", "/b", "@/b"), ("Refresh", "5; URL='/b'", "5; URL='@/b'"),
    ("X-Next", "https://example.com/b", "@/b"),
    ("X-Path", "/b", "/b"), ("Timing-Allow-Origin", "https://example.com", "https://example.com"),
  ])
  func aHeaderThatHoldsALinkIsRewritten(name: String, stored: String, served: String) async throws {
    let site = try site(["example.com/a.txt": "", "example.com/a.txt.headers": "\(name): \(stored)"])
    #expect(
      try await site.ask("/example.com/a.txt").headers[name]
        == served.replacing("@/", with: site.base + "/example.com/"))
  }

  @Test func aLatin1PageKeepsItsBytesFromTheOriginToTheClient() async throws {
    let latin1 = { @Sendable (text: String) in Data(text.unicodeScalars.map { UInt8($0.value) }) }
    let origin = try ScriptedServer { request, connection in
      guard request.target == "/p.html" else { return connection.reply(request.target == "/gr%C3%BCn.png" ? 200 : 404) }
      connection.send(
        latin1(
          "HTTP/1.1 200 OK\r\nContent-Type: text/html; charset=iso-8859-1\r\nX-Name: grün\r\n\r\né<img src=/grün.png>"))
    }
    let folder = try Scratch()
    let add = [Project.product("fixture-fetch"), "add", origin.origin + "/p.html", "--follow", "--headers", "X-Name"]
    #expect(try await Subprocess.run(add, in: folder.url).status == 0)
    let serve = try await ServeProcess([], in: folder)
    let site = serve.base + "/127.0.0.1~\(origin.port)"
    try await Subprocess.run(["curl", "-sD", "head", "-o", "body", site + "/p.html"], in: folder.url)
    #expect(try folder.data("body") == latin1("é<img src=\(site)/grün.png>"))
    #expect(try folder.data("head").range(of: latin1("X-Name: grün\r\n")) != nil)
  }

  @Test func aDocumentThatCannotBeReadForLinksIsNamed() async throws {
    let folder = try Scratch(["Fixtures/example.com/a.mpd": "<MPD>"])
    let serve = try await ServeProcess([], in: folder)
    #expect(try await serve.get("/example.com/a.mpd").text == "<MPD>")
    #expect(serve.process.err.contains("https://example.com/a.mpd may still lead to the real server"))
  }

  @Test func aDocumentThatIsTooLargeToReadForLinksIsNamed() async throws {
    let folder = try Scratch(["Fixtures/example.com/a.css": String(repeating: " ", count: 33 << 20)])
    let serve = try await ServeProcess([], in: folder)
    try await Subprocess.run(["curl", "-sI", serve.base + "/example.com/a.css"])
    #expect(await eventually { serve.process.err.contains("may still lead to the real server: it is larger") })
  }

  @Test func throughTheProxyOnlyHTTPSLinksChange() async throws {
    let site = try site(["example.com~80/a.m3u8": Self.playlist])
    let text = try await site.exchange(get("http://example.com/a.m3u8"))
    #expect(text.hasSuffix("URI=\"/key\"\n\(site.base)/cdn.example.com/1.ts?a=1\n2.ts\n"))
    #expect(try await site.exchange(get(site.base + "/cdn.example.com/cat.png")).hasPrefix("HTTP/1.1 200"))
  }

  @Test(arguments: [FixtureMode.online, .record])
  func whatIsFetchedIsRewrittenOnceAndRecordedAsItCame(mode: FixtureMode) async throws {
    let nginx = try await Nginx()
    let playlist = "#EXTM3U\n\(nginx.http)/1.ts\n/2.ts\n"
    try nginx.www.write("a.m3u8", playlist)
    try nginx.www.write("1.ts", "segment")
    let site = try Site(mode: mode, options: .init(fetchedOrigins: [url(nginx.http)]))
    let local = site.server.url(for: url(nginx.http + "/")).absoluteString
    for headers: HTTPHeaders in [["Range": "bytes=0-"], [:]] {
      let reply = try await Received(HTTPRequest(url: url(local + "a.m3u8"), headers: headers))
      #expect(reply.text == "#EXTM3U\n\(local)1.ts\n\(local)2.ts\n")
    }
    let head = try await Received(HTTPRequest(method: "HEAD", url: url(local + "a.m3u8")))
    #expect(head.headers["Content-Length"] != String(playlist.utf8.count))
    #expect(try await Received(HTTPRequest(method: "HEAD", url: url(local + "1.ts"))).headers["Content-Length"] == "7")
    #expect(try await Received(HTTPRequest(url: url(local + "1.ts"))).text == "segment")
    for text in [playlist, "segment"] { #expect(try site.folder.everything().contains(text) == (mode == .record)) }
  }

  @Test func aPartOfAFetchedDocumentIsNamed() async throws {
    let (nginx, folder) = (try await Nginx(), try Scratch(["Fixtures/other.txt": ""]))
    try nginx.www.write("a.m3u8", "#EXTM3U\n\(nginx.http)/1.ts\n")
    let serve = try await ServeProcess(["--origin", nginx.http, "--mode", "online"], in: folder)
    #expect(try await serve.get("/a.m3u8", headers: ["Range": "bytes=0-9"]).status == 206)
    #expect(serve.process.err.contains("only a part of it was asked for"))
  }
}
