import Foundation
import LocalResources
import TestSupport
import Testing

@Suite struct CacheTests {
  private let cache: Scratch
  private var variables: [String: String] { ["FIXTURES_CACHE": cache.path] }

  init() throws { cache = try Scratch() }

  private func fetched(_ workspace: Workspace) throws -> [String: Data] {
    try workspace.scratch.snapshot().filter { $0.key.hasPrefix("Fixtures/127") }
  }

  private func site() throws -> Site {
    try Site(["/old": .redirect(to: "/feed"), "/feed": #"["/a.png", "/b.png"]"#, "/a.png": "A", "/b.png": "B"])
  }

  @Test func clonesAreRestoredFromTheCacheAndFromAMirrorWithTheOriginStopped() async throws {
    let (origin, host, first) = (
      try await Nginx("location = /old { return 302 /feed.json; }"), try await Nginx(), try Workspace()
    )
    var random = SeededGenerator(seed: 3)
    try origin.www.write("feed.json", #"["/a.png", "/film.mp4"]"#)
    try origin.www.write("a.png", "A")
    try origin.www.write("film.mp4", random.data(count: 17_000_000))
    try await first.run("add", origin.http + "/old", "--follow", "-H", "X-Api-Key: hush", environment: variables)
    try await origin.stop()
    #expect(
      try await first.run("mirror", host.www.path + "/m", "--include-private").err.contains("needed a credential"))
    #expect(try fetched(first).count == 5)

    let sources: [(words: [String], environment: [String: String])] = [
      ([], variables), (["--mirror", host.http + "/m"], [:]), ([], ["FIXTURES_MIRROR": host.www.path + "/m"]),
    ]
    for source in sources {
      let next = try first.clone()
      #expect(
        try await next.run("sync", "--locked", more: source.words, environment: source.environment).err.contains(
          "4 restored"))
      #expect(try fetched(next) == fetched(first))
    }
    try await first.clone().run("sync", "--no-cache", status: 1, environment: variables)
  }

  @Test func rottenBytesAndEditsNeverReachAnotherFolder() async throws {
    let (site, first, mirror) = (try site(), try Workspace(), try Scratch())
    try await first.run("add", site("/old"), "--follow", environment: variables)
    try await first.run("mirror", mirror.path)
    let original = try fetched(first)
    let file = try FileHandle(forWritingTo: first.scratch.url.appendingPathComponent(first.path("a.png")))
    try file.write(contentsOf: Data("X".utf8))
    for folder in [cache, mirror] {
      for name in folder.files where try folder.text(name) == "B" { try folder.write(name, "C") }
    }
    _ = site.drain()
    let second = try first.clone()
    let output = try await second.run("sync", "--mirror", mirror.path, environment: variables)
    #expect(output.err.contains("differ from the lock"))
    #expect(site.drain() == ["/b.png"])
    #expect(try fetched(second) == original)
    try await first.clone().run("sync", environment: variables)
    #expect(site.drain().isEmpty)
    #expect(try await second.run("mirror", mirror.path).err.contains("1 file copied"))
    #expect(try await first.run("mirror", try Scratch().path, status: 1).err.contains("a.png: it is missing or edited"))
  }

  @Test func aCacheOrMirrorThatCannotBeUsedCostsNoResult() async throws {
    let (site, workspace) = (try site(), try Workspace())
    try cache.write("file", "")
    let broken = ["FIXTURES_CACHE": cache.path + "/file/below"]
    #expect(
      try await workspace.run("add", site("/old"), "--follow", environment: broken).err.contains(
        "the cache was not filled"))
    let closed = try ScriptedServer.bindFreePort()
    defer { close(closed.descriptor) }
    for mirror in ["http://ada:hush@127.0.0.1:\(closed.port)", site("/mirror"), cache.path] {
      let second = try workspace.clone()
      let output = try await second.run("sync", "--mirror", mirror, environment: broken)
      #expect(output.err.contains("at this mirror"))
      #expect(!output.err.contains("hush"))
      #expect(try fetched(second) == fetched(workspace))
    }
  }

  @Test func manyProcessesShareOneCache() async throws {
    let site = try site()
    let workspaces = try (0..<6).map { _ in try Workspace() }
    let runs = try workspaces.map { try $0.start(["add", site("/old"), "--follow"], environment: variables) }
    for run in runs { #expect(try await !run.wait().err.contains("warning")) }
    _ = site.drain()
    try await workspaces[0].clone().run("sync", environment: variables)
    #expect(site.drain().isEmpty)
    #expect(cache.files.count == 5)
  }

  @Test func whatNeededACredentialIsItsOwnersAloneAndCleanDeletesOnlyItsOwn() async throws {
    let (site, workspace) = (try site(), try Workspace())
    try await workspace.run("add", site("/a.png"), "-H", "Authorization: Bearer hush", environment: variables)
    try await workspace.run("add", site("/b.png"), environment: variables)
    try await workspace.run("add", site("/feed"), "--dry-run", environment: variables)
    try cache.write("sha256/mine.txt", "plain")
    let modes = try Dictionary(
      uniqueKeysWithValues: cache.files.map {
        (
          try cache.text($0),
          try FileManager.default.attributesOfItem(atPath: cache.path + "/" + $0)[.posixPermissions] as? Int
        )
      })
    #expect(modes == ["A": 0o600, "B": modes["plain"] ?? nil, "plain": modes["plain"] ?? nil])
    #expect(try await workspace.run("cache", "dir", environment: variables).out == cache.path + "\n")
    #expect(try await workspace.run("cache", "clean", environment: variables).err.contains("Deleted 2 files"))
    #expect(cache.files == ["sha256/mine.txt"])
    let home = ["FIXTURES_CACHE": "", "XDG_CACHE_HOME": "", "HOME": cache.path]
    #expect(try await workspace.run("cache", "dir", environment: home).out.hasPrefix(cache.path + "/"))
  }

  @Test func aSessionHeaderThatWasWrittenByHandIsACredential() async throws {
    let site = try site()
    let workspace = try Workspace(["fixtures.txt": site("/a.png") + " -H 'X-Session-Id: hush'"])
    try await workspace.run("sync", environment: variables)
    let file = try #require(cache.files.first)
    #expect(
      try FileManager.default.attributesOfItem(atPath: cache.path + "/" + file)[.posixPermissions] as? Int == 0o600)
  }

  @Test func updateMovesNoBodyThatTheServerSaysIsUnchanged() async throws {
    let (nginx, workspace) = (try await Nginx("location = /old { return 302 /feed.json; }"), try Workspace())
    func put(_ name: String, _ text: String, daysAgo: Double) throws {
      try nginx.www.write(name, text)
      try FileManager.default.setAttributes(
        [.modificationDate: Date() - daysAgo * 86_400], ofItemAtPath: nginx.www.path + "/" + name)
    }
    func statuses(of words: String...) async throws -> [String] {
      let start = nginx.log.count
      try await workspace.run(more: words, environment: variables)
      _ = await eventually { nginx.log.count >= start + 4 }
      return nginx.log[start...].map { $0.pieces(separatedBy: " ")[2] }.sorted()
    }
    for (name, text) in ["feed.json": #"["/a.png", "/b.png"]"#, "a.png": "A", "b.png": "B"] {
      try put(name, text, daysAgo: 2)
    }
    #expect(try await statuses(of: "add", nginx.http + "/old", "--follow") == ["200", "200", "200", "302"])
    try workspace.remove("a.png")
    #expect(try await statuses(of: "update") == ["302", "304", "304", "304"])
    #expect(try workspace.text("a.png") == "A")
    try put("b.png", "C", daysAgo: 1)
    #expect(try await statuses(of: "update") == ["200", "302", "304", "304"])
    #expect(try workspace.text("b.png") == "C")
    // Other rules may store the same reply otherwise.
    try workspace.write("fixtures.config.json", #"{"redact": ["pin"]}"#)
    #expect(try await statuses(of: "update") == ["200", "200", "200", "302"])
  }

  @Test(arguments: ["--pages=5", "--headers=X-Total"]) func aBare304HidesNoHeader(option: String) async throws {
    let hasGrown = Synchronized(false)
    let server = try ScriptedServer { request, connection in
      guard request.headers["If-None-Match"] == nil else { return connection.reply(304, [], text: "") }
      let link = option == "--pages=5" ? "Link: </q>; rel=next" : "X-Total: 2"
      let more = hasGrown.current && request.target == "/p" ? [link] : []
      connection.reply(200, more + ["ETag: \"1\"", "Content-Type: application/json"], text: "[]")
    }
    let workspace = try Workspace()
    try await workspace.run("add", server.origin + "/p", option, environment: variables)
    try await workspace.run("update", "--check", environment: variables)
    hasGrown.withLock { $0 = true }
    try await workspace.run("update", "--check", status: 1, environment: variables)
  }

  @Test func aNewPageIsNoticedThoughTheBodyIsUnchanged() async throws {
    let hasSecond = Synchronized(false)
    let server = try ScriptedServer { request, connection in
      let link = hasSecond.current && request.target == "/p" ? ["Link: </q>; rel=next"] : []
      let isKnown = request.headers["If-None-Match"] == "\"1\""
      connection.reply(
        isKnown ? 304 : 200, link + ["ETag: \"1\"", "Content-Type: application/json"], text: isKnown ? "" : "[]")
    }
    let workspace = try Workspace()
    try await workspace.run("add", server.origin + "/p", "--pages", "5", environment: variables)
    hasSecond.withLock { $0 = true }
    #expect(try await workspace.run("update", environment: variables).err.contains("1 added, 1 updated"))
  }
}
