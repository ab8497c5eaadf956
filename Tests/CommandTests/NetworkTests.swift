import FixtureTools
import Foundation
import LocalResources
import TestSupport
import Testing

@Suite struct NetworkTests {
  @Test func passingFaultsAreRetriedAndRetryAfterIsObeyed() async throws {
    let times = Synchronized<[ContinuousClock.Instant]>([])
    let server = try ScriptedServer { _, connection in
      times.withLock { $0.append(.now) }
      switch times.current.count {
      case 1: connection.reply(429, ["Retry-After: 1"])
      case 2: connection.reply(503)
      default: connection.reply(text: "at last")
      }
    }
    let workspace = try Workspace()
    try await workspace.run("add", server.origin + "/a.txt")
    let seen = times.current
    try #require(seen.count == 3)
    #expect(seen[1] - seen[0] >= .seconds(1))
    #expect(seen[2] - seen[1] >= .milliseconds(500))
    #expect(try workspace.text("a.txt") == "at last")
  }

  @Test func aMirrorsRetryAfterIsObeyedToo() async throws {
    let times = Synchronized<[ContinuousClock.Instant]>([])
    let mirror = try ScriptedServer { _, connection in
      times.withLock { $0.append(.now) }
      if times.current.count == 1 { connection.reply(429, ["Retry-After: 1"]) } else { connection.reply(text: "a") }
    }
    let (site, workspace) = (try Site(["/a.txt": "a"]), try Workspace())
    try await workspace.run("add", site("/a.txt"))
    try await workspace.clone().run("sync", "--locked", "--no-cache", "--mirror", mirror.origin)
    let seen = times.current
    try #require(seen.count == 2)
    #expect(seen[1] - seen[0] >= .seconds(1))
    #expect(site.drain() == ["/a.txt"])
  }

  @Test func aMirrorThatHasBeenGivenUpIsNotAskedByThoseWhoWaited() async throws {
    let count = Synchronized(0)
    let mirror = try ScriptedServer { _, connection in
      count.withLock { $0 += 1 }
      Thread.sleep(forTimeInterval: 0.2)
      connection.reply(500)
    }
    let (site, workspace) = (try Site(["/a.txt": "a", "/b.txt": "b"]), try Workspace())
    try await workspace.run("add", site("/a.txt"), site("/b.txt").replacingAll("127.0.0.1", with: "localhost"))
    try await workspace.clone().run("sync", "--no-cache", "--mirror", mirror.origin, "--per-host=1", "--retries=0")
    #expect(count.current == 1)
  }

  @Test func retriesEndAndAVeryLongWaitIsNotSatOut() async throws {
    let site = try Site(["/a": Site.Page(status: 500), "/b": Site.Page(status: 503, "Retry-After: 9999")])
    let output = try await Workspace().run("add", site("/a"), site("/b"), site("/c"), "--retries", "1", status: 1)
    #expect(site.drain() == ["/a", "/a", "/b", "/c"])
    #expect(output.err.contains("asks to wait 9999 seconds"))
  }

  @Test func aHostGetsItsLimitOfRequestsAtOnceAndNoMore() async throws {
    let load = Synchronized((now: 0, peak: 0))
    let server = try ScriptedServer { request, connection in
      guard request.target.hasSuffix(".txt") else { return connection.reply(302, ["Location: \(request.target).txt"]) }
      load.withLock { $0 = ($0.now + 1, max($0.peak, $0.now + 1)) }
      for _ in 0..<500 where load.current.peak < 3 { usleep(10_000) }
      usleep(30_000)
      load.withLock { $0.now -= 1 }
      connection.reply(text: "x")
    }
    try await Workspace().run("add", "--per-host", "3", more: (0..<12).map { "\(server.origin)/\($0)" })
    #expect(load.current.peak == 3)
  }

  @Test func aTransferThatStandsStillTimesOut() async throws {
    let server = try ScriptedServer { _, connection in
      connection.sendHead(200, ["Content-Length: 10"])
      connection.waitForHangUp()
    }
    let workspace = try Workspace()
    let output = try await workspace.run("add", server.origin + "/a", "--timeout", "1", "--retries", "0", status: 1)
    #expect(output.err.contains("timed out"))
    #expect(!workspace.root.exists)
  }

  @Test(arguments: ["resumes", "has changed", "ignores If-Range"]) func aCutDownloadResumesOnlyIfItIsTheSame(
    server kind: String
  )
    async throws
  {
    var random = SeededGenerator(seed: 1)
    let (old, new, count) = (random.data(count: 300_000), random.data(count: 300_000), Synchronized(0))
    let server = try ScriptedServer { request, connection in
      count.withLock { $0 += 1 }
      let (body, tag) = count.current == 1 || kind == "resumes" ? (old, "ETag: \"1\"") : (new, "ETag: \"2\"")
      if count.current == 1 {
        connection.sendHead(200, [tag, "Content-Length: 300000", "Content-Type: video/mp4"])
        connection.send(body.prefix(100_000))
      } else if request.headers["Range"] != nil && kind != "has changed" {
        connection.reply(206, [tag, "Content-Range: bytes 100000-299999/300000"], body: body.dropFirst(100_000))
      } else {
        connection.reply(200, [tag, "Content-Type: video/mp4"], body: body)
      }
    }
    let workspace = try Workspace()
    try await workspace.run("add", server.origin + "/film.mp4")
    let second = server.requests.current.dropFirst().first?.headers
    #expect(second?["Range"] == "bytes=100000-")
    #expect(second?["If-Range"] == "\"1\"")
    #expect(try workspace.data("film.mp4") == (kind == "resumes" ? old : new))
    #expect(workspace.fixtures == ["film.mp4"])
    try await workspace.run("verify")
  }

  @Test func maxSizeCountsTheDecodedBytes() async throws {
    let (nginx, workspace) = (try await Nginx(), try Workspace())
    try nginx.www.write("a.json", String(repeating: " ", count: 3_000_000))
    let output = try await workspace.run("add", nginx.http + "/a.json", "--max-size", "1MB", status: 1)
    #expect(output.err.contains("larger than 1.0 MB"))
    #expect(workspace.files.isEmpty)
  }

  @Test func aReplyThatInflatesFarIsStoredAndHalfOfOneIsNot() async throws {
    let packed = try await compressed(Data(count: 100_000_000))
    let server = try ScriptedServer { request, connection in
      let body = request.target == "/whole.bin" ? packed : packed.prefix(1000)
      connection.reply(200, ["Content-Encoding: gzip"], body: body)
    }
    let workspace = try Workspace()
    try await workspace.run("add", server.origin + "/whole.bin", server.origin + "/half.bin", status: 1)
    #expect(workspace.fixtures == ["whole.bin"])
    #expect(try workspace.data("whole.bin").count == 100_000_000)
  }

  @Test(arguments: [407, 403]) func aProxysRefusalIsNamedAndNotRetried(status: Int) async throws {
    let proxy = try ScriptedServer { _, connection in connection.reply(status) }
    let output = try await Workspace().run(
      "add", "https://127.0.0.1:\(proxy.port)/a", "--proxy", proxy.origin, status: 1)
    #expect(output.err.contains("The proxy answered \(status)"), "\(output.err)")
    #expect(proxy.requests.current.map(\.method) == ["CONNECT"])
  }

  @Test func aReplyWithNoBodyKeepsItsType() async throws {
    let (site, workspace) = (try Site(["/done": Site.Page(status: 204)]), try Workspace())
    try await workspace.run("add", site("/done"))
    #expect(try workspace.text("done~GET.json.headers") == "HTTP/1.1 204\nContent-Type: application/json\n")

    // Format 1 left the type out, and its locks must still sync.
    let old = "HTTP/1.1 204\n"
    let lines = try TextFile.lines(of: workspace.text("fixtures.lock")).map { line in
      line.contains(".headers")
        ? line.components(separatedBy: "sha256:")[0] + "sha256:\(ContentHash.of(Data(old.utf8))) \(old.count)" : line
    }
    try workspace.write("fixtures.lock", lines.joined(separator: "\n"))
    try workspace.remove("done~GET.json.headers")
    try await workspace.run("sync", "--locked")
    #expect(try workspace.text("done~GET.json.headers") == old)
  }

  @Test func aReadOnlyFolderIsFineWhileThereIsNothingToWrite() async throws {
    let (site, workspace) = (try Site(["/a.png": "A", "/b.png": "B"]), try Workspace())
    try await workspace.run("add", site("/a.png"))
    chmod(workspace.root.path, 0o555)
    defer { chmod(workspace.root.path, 0o755) }
    // Root obeys permissions only once it has given up the power to override them.
    let command = (getuid() == 0 ? ["setpriv", "--bounding-set=-dac_override"] : []) + [Workspace.command]
    for words in [["sync", "--locked"], ["sync"], ["prune"], ["update"], ["verify"], ["add", site("/a.png")]] {
      let run = try await Subprocess.run(command + words, in: workspace.scratch.url)
      #expect(run.status == 0, "\(words): \(run.err)")
    }
    let run = try await Subprocess.run(command + ["add", site("/b.png")], in: workspace.scratch.url)
    #expect(run.status == 1)
    #expect(run.err.contains("Check its permissions"))
  }

  @Test func aProxyAndNetrcAreUsed() async throws {
    let (site, workspace) = (try Site(["/feed": #"["/a.png"]"#, "/a.png": "A"]), try Workspace())
    let proxy = try ScriptedServer { _, connection in connection.reply(text: "by proxy") }
    try await workspace.run("add", site("/1.txt"), "--proxy", proxy.origin)
    try await workspace.run("add", site("/2.txt"), environment: ["http_proxy": proxy.origin])
    #expect(proxy.requests.current.map(\.target) == [site("/1.txt"), site("/2.txt")])
    #expect(site.requests.isEmpty)
    try workspace.scratch.write(".netrc", "machine 127.0.0.1 login me password hush\n")
    try await workspace.run("add", site("/feed"), "--netrc", environment: ["HOME": workspace.scratch.path])
    #expect(site.requests.map { $0.headers["Authorization"] } == ["Basic bWU6aHVzaA=="])
    #expect(try await workspace.run("sync", "--cacert", "none.pem", status: 1).err.contains("Cannot read none.pem"))
  }
}
