import Foundation
import LocalResources
import TestSupport
import Testing

/// What the command leaves out or cannot do, it names, with the true cause.
@Suite(.timeLimit(.minutes(2))) struct NamedGapTests {
  @Test(arguments: [
    ("/feed.json", #"{"items":[{"content_html":"\u003cp><img src=\"/a.png\">"}]}"#, "HTML in a string"),
    ("/a.m3u8", "#EXTM3U\n#EXT-X-DATERANGE:ID=\"a\",X-ASSET-LIST=\"ads.json\"\n", "X-ASSET-LIST"),
    ("/a.m3u8", "#EXTM3U\n#EXT-X-CONTENT-STEERING:SERVER-URI=\"steer\"\n", "SERVER-URI"),
    ("/a.mpd", "<MPD><Period><EssentialProperty><UrlQueryInfo/></EssentialProperty></Period></MPD>", "UrlQueryInfo"),
    ("/a.mpd", "<MPD><Period><ImportedMPD>b.mpd</ImportedMPD></Period></MPD>", "ImportedMPD"),
    ("/a.xml", String(repeating: "<a>", count: 300) + String(repeating: "</a>", count: 300), "256 levels"),
  ])
  func whatIsNotFollowedIsNamed(path: String, text: String, named: String) async throws {
    let site = try Site([path: Site.Page(text)])
    #expect(try await Workspace().run("add", site(path), "--follow").err.contains(named))
  }

  @Test func aGapInAPlaylistIsNotAskedFor() async throws {
    let playlist = "#EXTM3U\n#EXT-X-GAP\n#EXTINF:1,\ngap.ts\n#EXT-X-PART:URI=\"part.ts\",GAP=YES\n#EXTINF:1,\nb.ts\n"
    let site = try Site(["/a.m3u8": Site.Page(playlist), "/b.ts": "B"])
    try await Workspace().run("add", site("/a.m3u8"), "--follow")
    #expect(site.drain() == ["/a.m3u8", "/b.ts"])
  }

  @Test func aManifestIsWorkedOutOnlyAsFarAsTheLimit() async throws {
    let manifest = """
      <MPD mediaPresentationDuration="P900D"><Period><AdaptationSet><Representation>
      <SegmentTemplate media="s.m4s?n=$Number$" duration="1"/></Representation></AdaptationSet></Period></MPD>
      """
    let site = try Site(["/a.mpd": Site.Page(manifest), "/s.m4s": "S"])
    let run = try await Workspace().run("add", site("/a.mpd"), "--follow", "--max-files", "20", "--json")
    #expect(site.drain().count == 21)
    #expect(run.urls(under: "leftOut")?.count == 1)
  }

  @Test func aCaptureThatLostABodyIsSkipped() async throws {
    let workspace = try Workspace()
    let text = Data("omitted for size".utf8).base64EncodedString()
    try workspace.scratch.write(
      "a.har",
      """
      {"log": {"entries": [{"request": {"method": "GET", "url": "https://example.com/a.png"}, "response": {"status": 200,
      "content": {"size": 5000, "mimeType": "image/png", "encoding": "base64", "text": "\(text)"}}}]}}
      """)
    #expect(try await workspace.start(["import", "a.har", "--json"]).wait().out.contains("body-missing"))
    #expect(workspace.fixtures == [])
  }

  @Test func aFullDiskIsNotBlamedOnTheMirror() async throws {
    let (site, workspace) = (try Site(["/a.bin": Site.Page(String(repeating: "a", count: 100_000))]), try Workspace())
    try await workspace.run("add", site("/a.bin"))
    try await workspace.run("mirror", "copy")
    try workspace.remove("a.bin")
    let run = try await Subprocess.run(
      ["sh", "-c", "ulimit -f 16; exec \"$0\" sync --no-cache --mirror copy", Workspace.command],
      in: workspace.scratch.url)
    #expect(
      run.status == 1 && run.err.contains("Cannot write") && !run.err.contains("differ from the lock"), "\(run.err)")
  }

  @Test func anInterruptedMirrorKeepsNoDraft() async throws {
    let server = try ScriptedServer { $1.reply(body: Data(count: 60 << 20) + Data($0.target.utf8)) }
    let workspace = try Workspace()
    try await workspace.run("add", server.origin + "/a.bin", server.origin + "/b.bin", "--no-cache")
    var drafts: [String] { workspace.scratch.files.filter { $0.hasSuffix(".part") } }
    let process = try workspace.start(["mirror", "copy"])
    _ = await eventually { !drafts.isEmpty || process.hasEnded }
    process.send(SIGINT)
    _ = try await process.wait()
    #expect(drafts == [])

    let killed = "copy/sha256/" + String(repeating: "a", count: 64) + ".1.part"
    try workspace.scratch.write(killed, "")
    try FileManager.default.setAttributes(
      [.modificationDate: Date() - 3600], ofItemAtPath: workspace.scratch.path + "/" + killed)
    try await workspace.run("mirror", "copy")
    #expect(drafts == [])
  }

  @Test func jsonOutputCannotSteerATerminal() async throws {
    let name = "a\u{202E}\u{9B}b.txt"
    let run = try await Workspace([name: ""]).run("list", "--json")
    #expect(run.out.allSatisfy { $0.isASCII })
    #expect((run.json as? [[String: Any]])?.first?["file"] as? String == name)
  }
}
