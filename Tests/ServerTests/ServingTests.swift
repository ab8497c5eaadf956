import Foundation
import LocalResourcesServer
import TestSupport
import Testing

struct ServingTests {
  @Test(arguments: [true, false]) func anEditShowsDespiteRecordedCachingHeaders(rewritesLinks: Bool) async throws {
    let date = "Wed, 01 Jan 2020 00:00:00 GMT"
    let headers = "ETag: \"abc\"\nLast-Modified: \(date)\nCache-Control: max-age=31536000"
    let site = try Site(
      ["example.com/a.txt": "old", "example.com/a.txt.headers": headers], options: .init(rewritesLinks: rewritesLinks))
    let first = try await site.ask("/example.com/a.txt")
    let tag: HTTPHeaders = ["If-None-Match": first.headers["ETag"] ?? ""]
    #expect(try await site.ask("/example.com/a.txt", headers: tag).status == 304)
    #expect(first.headers["Cache-Control"] == "no-store" && first.headers["ETag"] == "\"abc\"")
    try site.folder.write("example.com/a.txt", "newer")
    for condition in [tag, ["If-Modified-Since": date]] {
      #expect(try await site.ask("/example.com/a.txt", headers: condition).text == "newer")
    }
  }

  @Test func anOrdinarySessionLoadsFromTheServer() async throws {
    let folder = try Scratch(["cdn.example.com/live/main.m3u8": "#EXTM3U\n"])
    let (fixtures, streamURL) = (try folder.service(), url("https://cdn.example.com/live/main.m3u8"))

    let server = try FixtureServer(fixtures)
    defer { server.stop() }
    let address = server.url(for: streamURL)

    #expect(address.absoluteString == "\(server.url)/cdn.example.com/live/main.m3u8")
    #expect(try await URLSession(configuration: .ephemeral).data(from: address).0.text == "#EXTM3U\n")
    #expect(fixtures.journal.map(\.request.url) == [streamURL])
  }

  @Test(arguments: [
    "http://127.0.0.1:8080/a?b=1", "https://[::1]:8443/a", "https://my.app/a%2Fb/c%20d", "http://intranet/",
    "https://example.com", "https://example.com/~index", "https://example.com/example.com/a",
  ])
  func everyURLHasAnAddressThatLeadsBackToIt(remote: String) async throws {
    for origin in [nil, url("https://example.com")] {
      let site = try Site(options: .init(origin: origin))
      site.fixtures.stub("*", .text("here"))
      #expect(try await Received(HTTPRequest(url: site.server.url(for: url(remote)))).text == "here")
      #expect(site.fixtures.journal.map(\.key.url) == [NormalizedURL(url(remote))])
    }
  }

  @Test func anOriginTakesTheRootAndOtherHostsKeepTheirFolders() async throws {
    let site = try Site(
      ["api.example.com/~GET.txt": "root", "api.example.com/app.js/v~GET.txt": "api", "cdn.example.com/a.txt": "cdn"],
      options: .init(origin: url("https://api.example.com")))
    for (path, text) in ["/": "root", "/app.js/v": "api", "/cdn.example.com/a.txt": "cdn"] {
      #expect(try await site.ask(path).text == text)
    }
    #expect(site.server.url(for: url("https://api.example.com/a?b=1")).absoluteString == site.base + "/a?b=1")
  }

  @Test func aPathWithNoHostReachesLooseFilesOrTheHostOfItsPage() async throws {
    let site = try Site(["logo.png": "logo", "example.com/index.html": "page"])
    #expect(try await site.ask("/logo.png").text == "logo")
    #expect(try await site.ask("/users/1").text.contains("The path names no host"))
    #expect(try await site.ask("/example.com?a").headers["Location"] == "/example.com/?a")
    let reply = try await site.ask("/api/feed", headers: ["Referer": site.base + "/example.com/"])
    #expect(reply.status == 307)
    #expect(reply.headers["Location"] == "/example.com/api/feed")
  }

  @Test func curlUsesItAsAProxy() async throws {
    let site = try Site(["example.com~80/a~GET~b=1.txt": "proxied"])
    let curl = ["curl", "-q", "-sS", "--proxy", site.base]
    #expect(try await Subprocess.run(curl + ["http://example.com/a?b=1"]).out == "proxied")
    #expect(try await Subprocess.run(curl + ["https://example.com/a"]).err.contains("501"))
  }

  @Test func requestsSentBackToBackOnOneConnectionAreAnsweredInOrder() async throws {
    let site = try Site(["a.txt": "<a>", "a.txt.headers": "Fixture-Delay: 20ms", "b.txt": "<b>", "c.txt": "<c>"])
    let text = try await site.exchange(get("/a.txt", close: false) + get("/b.txt", close: false) + get("/c.txt"))
    #expect(text.components(separatedBy: "HTTP/1.1 200 OK").map { $0.suffix(3) } == ["", "<a>", "<b>", "<c>"])
    #expect(
      HTTPDate.parse(try await site.ask("/b.txt").headers["Date"] ?? "").map { abs($0.timeIntervalSinceNow) < 600 }
        == true)
  }

  @Test func anOldClientThatStopsSendingStillGetsItsReply() async throws {
    let site = try Site(["a.txt": "whole", "feed.sse": "data: 1\n\ndata: 2\n\n"])
    let client = try site.connect()
    await client.send("GET /a.txt HTTP/1.0\r\n\r\n")
    client.stopSending()
    #expect(await client.readToEnd().hasSuffix("Connection: close\r\n\r\nwhole"))
    #expect(try await site.exchange("GET /feed.sse HTTP/1.0\r\n\r\n").hasSuffix("\r\n\r\ndata: 1\n\ndata: 2\n\n"))
  }

  @Test func aClientThatStopsSendingIsLetGoAfterAMiss() async throws {
    let site = try Site()
    let client = try site.connect()
    await client.send("GET /example.com/none HTTP/1.1\r\nHost: localhost\r\n\r\n")
    client.stopSending()
    #expect(await client.readToEnd().hasPrefix("HTTP/1.1 404"))
  }

  @Test func aChunkedUploadIsMatchedAndJournalledWhole() async throws {
    let site = try Site(["example.com/users~POST.json": "{}", "example.com/users~POST.json.headers": "HTTP/1.1 201"])
    let client = try site.connect()
    await client.send(
      "POST /example.com/users HTTP/1.1\r\nHost: localhost\r\nTransfer-Encoding: chunked\r\nExpect: 100-continue\r\n"
        + "Connection: X-Hop\r\nX-Hop: 1\r\nX-Kept: 1\r\n\r\n")
    #expect(await client.read(until: "100 Continue"))
    await client.send("2\r\nab\r\n1\r\nc\r\n0\r\n\r\n")
    #expect(await client.read(until: "201 Created"))
    let seen = try #require(site.fixtures.journal.first?.request)
    #expect(seen.httpBody?.text == "abc")
    #expect(seen.allHTTPHeaderFields == ["X-Kept": "1"])
  }

  @Test func largeBodiesTravelWholeBothWays() async throws {
    var generator = SeededGenerator(seed: 1)
    let (site, movie) = (try Site(), generator.data(count: 20_000_003))
    try site.folder.write("movie.mp4", movie)
    site.fixtures.stub("PUT /echo") { .data($0.request.httpBody ?? Data()) }
    #expect(try await site.ask("/movie.mp4").body == movie)
    #expect(try await site.ask("/movie.mp4", headers: ["Range": "bytes=100-"]).body == movie.dropFirst(100))
    #expect(try await site.ask("/echo", "PUT", body: movie).body == movie)
  }

  @Test func rangesHeadAndConditionsWork() async throws {
    let site = try Site(["a.mp4": "0123456789"])
    for (range, text) in ["bytes=0-1": "01", "bytes=8-": "89", "bytes=-3": "789"] {
      let reply = try await site.ask("/a.mp4", headers: ["Range": range])
      #expect(reply.status == 206)
      #expect(reply.text == text)
    }
    #expect(try await site.ask("/a.mp4", headers: ["Range": "bytes=10-"]).status == 416)
    let head = try await site.ask("/a.mp4", "HEAD")
    #expect(head.headers["Content-Length"] == "10")
    #expect(head.headers["Content-Type"] == "video/mp4")
    #expect(try await site.ask("/a.mp4", headers: ["If-None-Match": head.headers["ETag"] ?? ""]).status == 304)
    #expect(try await site.exchange("HEAD /missing HTTP/1.0\r\n\r\n").hasSuffix("\r\n\r\n"))
  }

  @Test func anEditedFileShowsOnTheNextRequest() async throws {
    let site = try Site(["example.com/a.txt": "old"])
    let first = try await site.ask("/example.com/a.txt")
    try site.folder.write("example.com/a.txt", "newer")
    #expect(first.headers["Cache-Control"] == "no-cache")
    #expect(
      try await site.ask("/example.com/a.txt", headers: ["If-None-Match": first.headers["ETag"] ?? ""]).text == "newer")
  }

  @Test func aMissAndABadFixtureExplainThemselves() async throws {
    let site = try Site(["example.com/users~GET~page=1.json": "[]", "bad.txt": "", "bad.txt.headers": "nonsense"])
    let miss = try await site.ask("/example.com/users?page=2&access_token=hush")
    #expect(miss.status == 404)
    #expect(miss.headers["Content-Type"] == "text/plain; charset=utf-8")
    #expect(miss.text.contains("users~GET~page=1.json"))
    #expect(miss.text.contains("fixture-fetch add"))
    #expect(!miss.text.contains("hush"))
    let bad = try await site.ask("/bad.txt")
    #expect(bad.status == 500)
    #expect(bad.text.contains("bad.txt.headers, line 1"))
  }

  @Test func eventsArriveOneAtATimeAndHangingUpCancelsTheRest() async throws {
    let site = try Site(["feed.sse": "data: 1\n\ndata: 2\n\n", "feed.sse.headers": "Fixture-Interval: 60min"])
    let client = try site.connect()
    await client.send(get("/feed.sse"))
    #expect(await client.read(until: "\r\n\r\n9\r\ndata: 1\n\n\r\n"))
    #expect(!site.fixtures.isIdle)
    client.hangUp()
    try await site.fixtures.idle()
    #expect(site.fixtures.journal.map(\.outcome) == [.failed(.cancelled)])
  }

  @Test func scriptedFaultsReachTheClientAsBrokenTransfers() async throws {
    let site = try Site(["a.txt": "0123456789", "b.sse": "data: 1\n\ndata: 2\n\n"])
    _ = try await site.ask("/a.txt")
    for (fault, path) in [
      (Fault.error(.timedOut), "/a.txt"), (.cut(afterBytes: 4), "/a.txt"), (.cut(afterEvents: 1), "/b.sse"),
    ] {
      site.fixtures.inject(fault, times: 1)
      await #expect(throws: URLError.self) { try await site.ask(path) }
      #expect(try await site.ask(path).status == 200)
    }
  }

  @Test func goingOfflineCutsAFileThatIsOnItsWay() async throws {
    let site = try Site()
    try site.folder.write("big.mp4", Data(count: 64 << 20))
    let client = try site.connect()
    await client.send(get("/big.mp4", close: false))
    #expect(await eventually { !site.fixtures.journal.isEmpty })
    site.fixtures.goOffline()
    _ = await client.readToEnd()
    #expect(client.hasEnded)
    #expect(client.received.count < 64 << 20)
  }

  @Test func stoppingClosesConnectionsAndFreesThePort() async throws {
    let site = try Site(["a.txt": "a"])
    let (gate, client) = (site.fixtures.hold(), try site.connect())
    await client.send(get("/a.txt"))
    try await gate.waitForRequests()
    let options = FixtureServer.Options(port: UInt16(site.server.url.port ?? 0))
    let error = thrown(FixtureError.self) { try FixtureServer(site.fixtures, options: options) }
    #expect(error?.description.contains("Choose another port") == true)
    site.server.stop()
    site.server.stop()
    #expect(await client.readToEnd() == "")
    #expect(site.fixtures.isIdle)
    #expect(throws: FixtureError.self) { try site.connect() }
  }
}
