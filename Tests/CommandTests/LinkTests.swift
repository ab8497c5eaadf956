import Foundation
import LocalResources
import LocalResourcesLinks
import TestSupport
import Testing

@Suite struct LinkTests {
  private static let page = """
    <!doctype html><title><img src=no.png></title><base href="/site/">
    <LINK REL="Shortcut Icon" HREF=icon.ico><link href='a.css?x=1&amp;y=2' rel=stylesheet><link rel=canonical href=/self>
    <!-- <img src="comment.png"> --><script src="app.js">var x = '<img src="script.png">'</script>
    <style>@import "more.css"; p { background: url( bg.png ) }</style>
    <img alt="a > b" src=" cat.png " srcset="w_1,h_2/s.png 1x,l.png 2x, bare.png, last.png">
    <p style="background: url(&quot;inline.png&quot;)"><a href="next.html">next</a>
    <video poster=p.jpg><source src="v.mp4"><track src="t.vtt"></video><img src="data:image/png;base64,AA">
    """
  private static let sheet = #"""
    @namespace svg url(http://www.w3.org/2000/svg); /* url(no.png) */ @import url("a.css") print; @IMPORT 'b.css';
    a::after { content: "url(no.png)"; src: URL(f\28 1\).ttf) format("truetype"); x: myurl(no.png);
      background: image-set("one.png" 1x type("image/png"), url(two.png) 2x) }
    """#
  private static let feed = #"""
    {"next": "https://a.test/feed?page=2", "items": [{"file": "https:\/\/a.test\/1.png?w=1", "name": "cat.png",
     "avatar_url": "https://a.test/u/7", "image": {"url": "/i/2", "owner": "https://a.test/u", "type": "image/png"},
     "text": "https://a.test is good", "thumbs": ["t/1.jpg"], "icon": "https://a.test/{size}.png", "site": "https://a.js"}]}
    """#
  private static let playlist = """
    #EXTM3U\r
    #EXT-X-DEFINE:NAME="dir",VALUE="v1"
    #EXT-X-MEDIA:TYPE=AUDIO,NAME="a,URI=b",URI="audio.m3u8"
    #EXT-X-KEY:METHOD=AES-128,URI="k.key",IV=0x1
    #EXT-X-MAP:URI="init.mp4",BYTERANGE="10@0"
    # URI="comment"
    #EXTINF:4,URI="title"
    {$dir}/1.ts\r
    #EXT-X-PRELOAD-HINT:TYPE=PART,URI="soon.ts"
    """
  private static let samples: [(LinkFormat, String)] = [(.html, page), (.css, sheet), (.json, feed), (.hls, playlist)]

  private func texts(_ format: LinkFormat, _ document: String, _ role: Link.Role = .asset) -> [String] {
    format.links(in: Array(document.utf8)).filter { $0.role == role }.map(\.text)
  }

  @Test(arguments: [
    #"<a>; rel = "next""#, #"<b>; rel=prev, <a>; title="a rel=prev"; rel="next""#,
    #"<b>; title="\", rel=next"; rel=prev, <a>; REL=Next"#, #"<b>; title="; rel=next", <a>;rel="last next""#,
  ])
  func theNextPageInALinkHeader(value: String) {
    #expect(HeaderLinks.find(in: .init("Link", value)).filter { $0.role == .next }.map(\.text) == ["a"])
  }

  @Test func aPageNeedsItsImagesStylesAndScriptsButNotOtherPages() {
    #expect(
      texts(.html, Self.page) == [
        "icon.ico", "a.css?x=1&y=2", "app.js", "more.css", "bg.png", "cat.png", "w_1,h_2/s.png", "l.png", "bare.png",
        "last.png", "inline.png", "p.jpg", "v.mp4", "t.vtt",
      ])
    #expect(texts(.html, Self.page, .reference) == ["/self", "next.html"])
    #expect(LinkFormat.html.document(Data(Self.page.utf8)).base.absoluteString == "https://a.test/site/")
  }

  @Test func aStyleSheetNeedsItsImportsAndURLs() {
    #expect(texts(.css, Self.sheet) == ["a.css", "b.css", "f(1).ttf", "one.png", "two.png"])
  }

  @Test func assetsInJSONAreKnownByExtensionOrField() {
    #expect(texts(.json, Self.feed) == ["https://a.test/1.png?w=1", "https://a.test/u/7", "/i/2", "t/1.jpg"])
    #expect(texts(.json, Self.feed, .reference).first == "https://a.test/feed?page=2")
  }

  @Test func aPlaylistNeedsRenditionsKeysMapsAndSegments() {
    #expect(texts(.hls, Self.playlist) == ["audio.m3u8", "k.key", "init.mp4", "v1/1.ts"])
  }

  @Test(.enabled(if: Project.publicData != nil)) func everyURIInThePublicPlaylistsIsFound() throws {
    let folder = try #require(Project.publicData).appendingPathComponent("hls")
    for name in try FileManager.default.contentsOfDirectory(atPath: folder.path) {
      let text = try Data(contentsOf: folder.appendingPathComponent(name)).text
      let expected = TextFile.lines(of: text).map(\.trimmed).compactMap { line in
        line.hasPrefix("#") ? HTTPHeaders.parameter("URI", in: line.cut(at: ":").tail ?? "") : line.isEmpty ? nil : line
      }
      #expect(!expected.isEmpty, "\(name)")
      #expect(texts(.hls, text) == expected, "\(name)")
    }
  }

  @Test(arguments: samples) func aLinkCanBeRewrittenInPlace(format: LinkFormat, document: String) {
    let bytes = Array(document.utf8)
    let links = format.links(in: bytes)
    let new = format == .hls ? "https://b.test/a.png?a=1&b=2" : "https://b.test/a'(\").png?a=1&b=<2"
    let rewritten = ByteEdit.apply(links.map { ByteEdit($0.range, $0.escaping.apply(to: new)) }, to: bytes)
    #expect(format.links(in: rewritten).map(\.text) == links.map { _ in new })
  }

  @Test(arguments: samples) func damagedDocumentsGiveOrderedRanges(format: LinkFormat, document: String) {
    var random = SeededGenerator(seed: 5)
    for _ in 0..<200 {
      var bytes = Array(document.utf8.prefix(Int.random(in: 1...document.utf8.count, using: &random)))
      for _ in 0..<4 {
        bytes.swapAt(.random(in: bytes.indices, using: &random), .random(in: bytes.indices, using: &random))
      }
      let bounds = format.links(in: bytes).flatMap { [$0.range.lowerBound, $0.range.upperBound] } + [bytes.count]
      #expect(bounds == bounds.sorted())
    }
  }

  @Test(arguments: [
    ("a b%20c.png#top", "https://a.test/x/a%20b%20c.png"), ("//b.test/é?q=[1]", "https://b.test/%C3%A9?q=%5B1%5D"),
    ("../100%.png", "https://a.test/100%25.png"), ("http://[::1]:81/a", "http://[::1]:81/a"), ("#top", nil),
    ("file:///a.png", nil), ("skd://key", nil),
  ]) func linksResolveAsInABrowser(link: String, expected: String?) {
    #expect(URL(link: link, at: url("https://a.test/x/y.html"))?.absoluteString == expected)
  }
}

extension LinkFormat {
  func document(_ body: Data, type: String? = nil) -> LinkedDocument {
    LinkedDocument(body, format: self, contentType: type, url: url("https://a.test/x/y"))
  }

  func links(in bytes: [UInt8]) -> [Link] { document(Data(bytes)).found.links }
}
