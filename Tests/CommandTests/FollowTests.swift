import FixtureTools
import Foundation
import LocalResources
import TestSupport
import Testing

@Suite struct FollowTests {
  private func gallery() throws -> Site {
    let site = try Site(["/feed": "[\((1...6).map { "\"/\($0).png\"" }.joined(separator: ","))]"])
    for number in 1...6 { site["/\(number).png"] = "0123456789" }
    return site
  }

  @Test func aSignInPageNeitherBecomesAnImageNorReplacesOne() async throws {
    let site = try Site([
      "/feed": #"["/a.png"]"#, "/a.png": "A", "/b.png": .redirect(to: "/in.html"), "/in.html": "<html>Sign in</html>",
      "/c.png": Site.Page("GIF89a", "Content-Type: text/html"),
    ])
    let workspace = try Workspace()
    try await workspace.run("add", site("/feed"), site("/c.png"), "--follow")
    let before = try workspace.scratch.snapshot()
    site["/a.png"] = .redirect(to: "/in.html")
    #expect(try await workspace.run("update", status: 1).err.contains("an HTML page in its place"))
    try await workspace.run("add", site("/b.png"), status: 1)
    #expect(try workspace.scratch.snapshot() == before)
    let wanted = try Workspace()
    try await wanted.run("add", site("/b.png"), "-H", "Accept: text/html")
    try wanted.write("fixtures.txt", site("/b.png"))
    let lock = try wanted.text("fixtures.lock")
    try wanted.write(
      "fixtures.lock", lock.replacingOccurrences(of: " sent:\\w+", with: "", options: .regularExpression))
    try await wanted.clone().run("sync", "--locked")
  }

  @Test func aPageBringsItsAssetsAndNoOtherPage() async throws {
    let site = try Site([
      "/start": .redirect(to: "/x/p.html"), "/s/b.css": "@import 'a.css'; @font-face { src: url(f.ttf) }",
      "/x/p.html": "<link rel=stylesheet href=../s/a.css><img srcset='i.png 2x'><a href=next.html>",
      "/s/a.css": "@import 'b.css';", "/s/f.ttf": "F", "/x/i.png": "I",
    ])
    let output = try await Workspace().run("add", site("/start"), "--follow")
    #expect(site.drain() == ["/s/a.css", "/s/b.css", "/s/f.ttf", "/start", "/x/i.png", "/x/p.html"])
    #expect(output.err.contains("left out 1 link: it is a page or data, not an asset\n  \(site("/x/next.html"))"))
    let shallow = try await Workspace().run("add", site("/start"), "--follow", "--depth", "2")
    #expect(shallow.err.contains("--depth was reached\n  \(site("/s/f.ttf"))"))
  }

  @Test(arguments: [
    (["--max-files", "2"], [1, 2]), (["--max-total", "35"], [1, 2, 3]), (["--max-total", "35", "-j1"], [1, 2, 3]),
    (["--exclude", "2.*", "--exclude", "/4*"], [1, 3, 5, 6]), (["--include", "*5.png"], [5]),
    (["--host", "*.test"], []),
  ]) func limitsAndFiltersSayWhatTheyLeftOutAndSyncAgrees(options: [String], kept: [Int]) async throws {
    let (site, workspace) = (try gallery(), try Workspace())
    let output = try await workspace.run("add", site("/feed"), "--follow", more: options)
    #expect(workspace.fixtures == kept.map { "\($0).png" } + ["feed~GET.json"])
    #expect(output.err.contains("\(6 - kept.count) left out"))
    #expect(output.err.contains(options[0]))
    if options.contains("-j1") { #expect(site.requests.count == 5) }
    _ = site.drain()
    try await workspace.run("sync", "--locked")
    try await workspace.run("verify")
    #expect(site.drain().isEmpty)
    try workspace.write("fixtures.txt", site("/feed") + " --follow")
    try await workspace.run("sync")
    #expect(workspace.fixtures.count == 7)
  }

  @Test func aDeadLinkFailsOnceAndIsAskedForAgainOnlyByUpdate() async throws {
    let (site, workspace) = (try gallery(), try Workspace())
    (site["/2.png"], site["/3.png"]) = (nil, Site.Page(status: 500))
    try await workspace.run("add", site("/feed"), "--follow", "--retries", "0", status: 1)
    try await workspace.run("verify", status: 1)
    (site["/2.png"], site["/3.png"], _) = ("2", "3", site.drain())
    try await workspace.run("sync")
    #expect(site.drain() == ["/3.png"])
    #expect(try await workspace.run("update").err.contains("1 added, 6 unchanged"))
  }

  @Test(.enabled(if: Environment.process["FIXTURES_HEAVY_TESTS"] == "1"))
  func aStreamWithTwoRenditionsIsFollowedWhole() async throws {
    let (nginx, workspace) = (try await Nginx(), try Workspace())
    let made = try await Subprocess.run(
      """
      ffmpeg -v error -f lavfi -i testsrc=d=3:s=160x120:r=10 -f lavfi -i sine=d=3 -map 0:v -map 0:v -map 1:a -s:v:1 80x60
      -c:v libx264 -pix_fmt yuv420p -g 10 -b:v:0 200k -b:v:1 50k -c:a aac -f hls -hls_time 1 -hls_playlist_type vod
      -hls_segment_type fmp4 -master_pl_name master.m3u8 -var_stream_map
      """.split(whereSeparator: \.isWhitespace).map(String.init)
        + ["v:0,agroup:a v:1,agroup:a a:0,agroup:a", "r%v/index.m3u8"], in: nginx.www.url)
    try #require(made.status == 0, "\(made.err)")
    try await workspace.run("add", nginx.http + "/master.m3u8", "--follow")
    #expect(workspace.fixtures == nginx.www.files)
    #expect(nginx.www.files.count >= 16)
    for name in nginx.www.files { #expect(try workspace.data(name) == nginx.www.data(name)) }
  }

  @Test func aPlaylistsKeyAndRangedFileAreFetchedOnce() async throws {
    let ranges = "#EXT-X-BYTERANGE:2@0\nall.ts\n#EXT-X-BYTERANGE:2@2\nall.ts\n"
    let playlist =
      "#EXTM3U\n#EXT-X-KEY:METHOD=AES-128,URI=\"k.key\"\n#EXT-X-KEY:METHOD=SAMPLE-AES,URI=\"skd://x\"\n" + ranges
    let site = try Site(["/play": Site.Page(playlist, "Content-Type: text/plain"), "/k.key": "K", "/all.ts": "abcd"])
    try await Workspace().run("add", site("/play"), "--follow")
    #expect(site.drain() == ["/all.ts", "/k.key", "/play"])
  }
}
