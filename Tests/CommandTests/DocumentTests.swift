import Foundation
import LocalResources
import LocalResourcesLinks
import TestSupport
import Testing

/// DASH, feeds, scripts, manifests and old encodings.
@Suite struct DocumentTests {
  private static let feed = """

    <?xml version="1.0"?><!DOCTYPE rss PUBLIC "-//x//EN" "http://a.test/rss.dtd">
    <rss xmlns:i="http://www.itunes.com/dtds/podcast-1.0.dtd" xmlns:m="http://search.yahoo.com/mrss/"><channel>
    <link>https://a.test/home</link><image><url> /logo.png </url></image><i:image href='cover.jpg'/><!-- <enclosure url="no"/> -->
    <item xml:base="/e/"><enclosure title="a > b" url="1.mp3?a=1&amp;b=2"/><m:thumbnail url="t.jpg"/>
    <description>&lt;img src="d.png?a&amp;amp;b"&gt;<![CDATA[<img src="c.png">]]></description></item></channel></rss>
    """
  private static let script = #"""
    import a, { b as c } from "./a.js"; import './b.js'; export * from '/c.js'; export { d } from"../d.js"
    // import "./no.js"
    const s = "import './no.js'", r = /["'/]import "\/no.js"/, q = a / 2, t = `${await import(`./e.js`)} import "./no.js"`;
    export const from = "./no.js"; x.import("./no.js"); Array.from("./no.js"); /* import "./no.js" */
    new Worker(new URL("w.js", import.meta.url)); new URL("./no.js", location); import("https://b.test/f.js", {});
    """#

  private func assets(_ format: LinkFormat, _ body: Data, type: String? = nil) -> [String] {
    let document = format.document(body, type: type)
    return (document.found.links + document.found.implied).filter { $0.role == .asset }
      .compactMap { document.url(of: $0)?.absoluteString.replacingOccurrences(of: "https://a.test", with: "") }
  }

  private func assets(_ format: LinkFormat, _ text: String) -> [String] { assets(format, Data(text.utf8)) }

  private static func manifest(_ periods: String) -> String {
    #"<MPD xmlns="urn:mpeg:dash:schema:mpd:2011" mediaPresentationDuration="PT0H0M10.0S">\#(periods)</MPD>"#
  }

  private static func period(_ inside: String, set: String = "") -> String {
    #"<Period><AdaptationSet>\#(set)<Representation id="v" bandwidth="50">\#(inside)</Representation></AdaptationSet></Period>"#
  }

  private static let manifests: [(String, [String])] = [
    (
      period(
        #"<SegmentTemplate startNumber="0"/>"#,
        set:
          #"<SegmentTemplate timescale="10" duration="40" initialization="$RepresentationID$.mp4" media="$Bandwidth$/$Number%03d$$$.m4s"/>"#
      ),
      ["/x/v.mp4", "/x/50/000$.m4s", "/x/50/001$.m4s", "/x/50/002$.m4s"]
    ),
    (
      period(
        #"<SegmentTemplate media="$Time$" presentationTimeOffset="100"><SegmentTimeline><S t="100" d="1" r="1"/><S d="2" r="-1"/><S t="106" d="3" r="-1"/></SegmentTimeline></SegmentTemplate>"#
      ),
      ["/x/100", "/x/101", "/x/102", "/x/104", "/x/106", "/x/109"]
    ),
    (period(#"<SegmentTemplate media="$Number$" duration="1" startNumber="5" endNumber="6"/>"#), ["/x/5", "/x/6"]),
    (
      "<BaseURL>https://b.test/a/</BaseURL><BaseURL>https://c.test/</BaseURL>"
        + period(
          #"<BaseURL>c/</BaseURL><SegmentList><Initialization sourceURL="i"/><SegmentURL media="1"/><SegmentURL media="/2"/></SegmentList>"#,
          set: "<BaseURL>b/</BaseURL>"),
      ["https://b.test/a/b/c/i", "https://b.test/a/b/c/1", "https://b.test/2"]
    ),
    (
      period(#"<BaseURL>all.mp4</BaseURL><SegmentBase indexRange="0-9"><Initialization range="0-4"/></SegmentBase>"#),
      ["/x/all.mp4"]
    ),
    (
      period(#"<SegmentTemplate media="a$Number$" duration="3"/>"#)
        + period(#"<SegmentTemplate media="b$Number$" duration="3"/>"#).replacingOccurrences(
          of: "<Period", with: #"<Period start="PT6S""#),
      ["/x/a1", "/x/a2", "/x/b1", "/x/b2"]
    ),
  ]

  @Test(arguments: manifests) func aDASHManifestImpliesItsSegments(periods: String, expected: [String]) {
    #expect(assets(.xml, Self.manifest(periods)) == expected)
    #expect(LinkFormat.xml.document(Data(Self.manifest(periods).utf8)).found.gaps == [])
  }

  @Test func aFeedNeedsItsEnclosuresAndImages() {
    #expect(
      assets(.xml, Self.feed) == [
        "/logo.png", "/x/cover.jpg", "/e/1.mp3?a=1&b=2", "/e/t.jpg", "/e/d.png?a&b", "/e/c.png",
      ])
    let atom =
      #"<feed><logo>l.png</logo><entry><link href="page"/><link rel="enclosure" href="/a.mp3"/></entry></feed>"#
    #expect(assets(.xml, atom) == ["/x/l.png", "/a.mp3"])
  }

  @Test func aScriptNeedsWhatItImports() {
    #expect(
      assets(.script, Self.script) == [
        "/x/a.js", "/x/b.js", "/c.js", "/d.js", "/x/e.js", "/x/w.js", "https://b.test/f.js",
      ])
  }

  private static let trickyScripts: [String] = [
    #"x=i++/2;import("./b.js")"#, #"x=i--/2;import("./b.js")"#, #"if(f(a))/`/.test(b);import("./b.js")"#,
    #"import{"a-b" as c}from"./b.js""#, #"export*as"a-b"from"./b.js""#, #"x=`${a}`/2;import("./b.js")"#,
    #"x=f(a)/2;import("./b.js")"#, #"if(import("./b.js"))/`/.test(b)"#,
  ]

  @Test(arguments: trickyScripts) func noSlashOrQuotedNameHidesAnImport(script: String) {
    #expect(assets(.script, script + #";import"./c.js""#) == ["/x/b.js", "/x/c.js"])
  }

  @Test func aLinkedSVGIsNamedIfItLinksToAnotherFile() async throws {
    let site = try Site([
      "/a": #"["/in.svg"]"#, "/in.svg": ##"<svg><use href="#a" fill="url('#b')"/><image href="data:,"/></svg>"##,
      "/b": #"["/out.svg"]"#, "/out.svg": #"<svg><image xlink:href="c.png"/></svg>"#,
    ])
    #expect(try await !Workspace().run("add", site("/a"), "--follow").err.contains("warning"))
    #expect(try await Workspace().run("add", site("/b"), "--follow").err.contains("this kind of document (svg)"))
  }

  @Test func aPageNeedsItsLazyImagesAndModulesAndAManifestItsIcons() {
    let page = """
      <img data-src="a.png" data-srcset="b.png 2x"><script type=importmap>{"imports": {"lib": "/lib.js", "d/": "/d/"}}</script>
      <script type="module">import "./m.js"</script><script type="text/template">import "./no.js"</script>
      """
    #expect(assets(.html, page) == ["/x/a.png", "/x/b.png", "/lib.js", "/x/m.js"])
    #expect(assets(.webManifest, #"{"start_url": "/", "icons": [{"src": "i.png"}]}"#) == ["/x/i.png"])
  }

  private static let rewritten: [(LinkFormat, String)] = [
    (.xml, feed), (.script, script), (.xml, manifest(manifests[3].0)),
  ]

  @Test(arguments: rewritten) func aLinkCanBeRewrittenInPlace(format: LinkFormat, text: String) throws {
    let (document, new) = (format.document(Data(text.utf8)), "https://b.test/a'(\")`.png?a=1&b=<2")
    let changed = try #require(document.replacingLinks { _ in new })
    #expect(format.document(changed).found.links.map(\.text) == document.found.links.map { _ in new })
  }

  /// Each character stands for one byte.
  private static let encoded: [(LinkFormat, String?, String, String)] = [
    (.html, "text/html; charset=ISO-8859-1", "<img src=/grün.png?q=ü>", "/gr%C3%BCn.png?q=%FC"),
    (.html, nil, "<img src=/\u{80}.png>", "/%E2%82%AC.png"),
    (.html, nil, "<meta charset='windows-1251'><img src=/\u{FF}>", "/%D1%8F"),
    (.html, "text/html; charset=EUC-JP", "<img src=/\u{A4}\u{A2}>", "/%E3%81%82"),
    (.html, "text/html; charset=utf-16", "<img src=/a>".reduce("") { "\($0)\($1)\0" }, "/a"),
    (.css, nil, "@charset \"Shift_JIS\"; a{b:url(/\u{95}\u{5C})}", "/%E8%A1%A8"),
    (.xml, nil, "<?xml version='1.0' encoding='iso-8859-2'?><feed><logo>/\u{B3}</logo></feed>", "/%C5%82"),
    (.xml, nil, "<feed><logo>/a</logo></feed>".reduce("\u{FF}\u{FE}") { "\($0)\($1)\0" }, "/a"),
  ]

  @Test(arguments: encoded) func anOldEncodingIsReadAndKept(
    format: LinkFormat, type: String?, text: String, link: String
  ) {
    let bytes = text.unicodeScalars.map { UInt8($0.value) }
    #expect(assets(format, Data(bytes), type: type) == [link])
    #expect(format.document(Data(bytes), type: type).replacingLinks(by: \.text) == Data(bytes))
  }

  private static let unreadable: [(String, String, String)] = [
    ("a.xml", "<rss><channel></rss>", "not well-formed XML"),
    ("a.xml", "<catalog/>", "cannot read this kind of document (xml)"),
    ("a.csv", "a,b", "cannot read this kind of document (csv)"), ("a.json", "{oops", "not valid JSON"),
    ("a.rss", #"<!DOCTYPE rss [<!ENTITY e SYSTEM "/e.txt">]><rss>&e;</rss>"#, "declares XML entities"),
    ("a.m3u8", "# a note\n#EXTM3U\n1.ts", "does not start with #EXTM3U"),
    ("a.m3u8", "#EXTM3U\n#EXT-X-DEFINE:IMPORT=\"v\"\n{$v}.ts", "does not define itself"),
    ("a.html", "<script/><img src=a.png>", "does not end there"),
    ("a.html", "<script type=importmap>{oops</script>", "import map is not valid JSON"),
    ("a.js", "import x from 'lib'", "bare name"), ("a.js", "import('./' + x)", "works out an import"),
    (
      "a.mpd", "<MPD type='dynamic'>" + period("<SegmentTemplate media='$Number$' duration='1'/>") + "</MPD>",
      "live stream"
    ),
    ("a.mpd", manifest(period("<SegmentTemplate media='$SubNumber$' duration='1'/>")), "not understood"),
  ]

  @Test(arguments: unreadable) func whatCannotBeReadForLinksIsNamed(name: String, text: String, message: String)
    async throws
  {
    let site = try Site(["/" + name: Site.Page(text)])
    #expect(try await Workspace().run("add", site("/" + name), "--follow").err.contains(message))
    #expect(site.drain() == ["/" + name])
  }

  @Test func aPatternThatMostlyFillsToNothingIsRefused() {
    let media = String(repeating: "$RepresentationID$", count: 5000) + "$Number$"
    let text =
      "<MPD mediaPresentationDuration='PT200000S'><Period><AdaptationSet><Representation id=''>"
      + "<SegmentTemplate media='\(media)' duration='1'/></Representation></AdaptationSet></Period></MPD>"
    #expect(LinkFormat.xml.document(Data(text.utf8)).found.gaps.joined().contains("not understood"))
  }

  @Test func aSmallManifestCannotImplyEndlessSegments() {
    let media = String(repeating: "a", count: 8000)
    let endless =
      "<SegmentTemplate media='\(media)$Time$'><SegmentTimeline><S d='1' r='9223372036854775807'/></SegmentTimeline></SegmentTemplate>"
    #expect(
      LinkFormat.xml.document(Data(Self.manifest(Self.period(endless)).utf8)).found.gaps.joined().contains(
        "pass 32 MiB"))
  }

  @Test func includeFollowsALinkToData() async throws {
    let site = try Site(["/posts/1": #"{"more": "/posts/2", "author": "/users/1"}"#, "/posts/2": "{}"])
    site["/feed"] = "[\"\(site("/posts/1"))\", \"\(site("/posts/{id}"))\"]"
    let workspace = try Workspace()
    try await workspace.run("add", site("/feed"), "--follow", "--include", "/posts*")
    #expect(site.drain() == ["/feed", "/posts/1", "/posts/2"])
    #expect(try await workspace.run("sync", "--locked").err == "3 unchanged, 1 left out\n")
  }

  @Test func aFormat1LockNeedsNeitherNewLinksNorLinkHeadersUntilItIsUpdated() async throws {
    let (site, workspace) = (try Site(["/a.js": "import './b.js'", "/b.js": ""]), try Workspace())
    try await workspace.run("add", site("/a.js"))
    try workspace.write("fixtures.txt", site("/a.js") + " --follow")
    let lock = try workspace.text("fixtures.lock").replacingOccurrences(of: "format 3", with: "format 1")
    #expect(lock.contains("format 1\n"))
    try workspace.write("fixtures.lock", lock)
    site["/a.js"]?.headers = ["Link: </c.js>; rel=preload"]
    try workspace.remove("a.js")
    #expect(try await workspace.run("sync").err.contains("were not followed when it was locked"))
    try await workspace.run("verify")
    #expect(try workspace.text("fixtures.lock") == lock)
    site["/b.js"] = Site.Page(status: 500)
    try await workspace.run("update", "--retries", "0", status: 1)
    #expect(try await workspace.run("verify", status: 1).err.contains("/b.js, which is not locked"))
    site["/b.js"] = ""
    try await workspace.run("sync")
    #expect(workspace.fixtures == ["a.js", "a.js.headers", "b.js"])
  }
}
