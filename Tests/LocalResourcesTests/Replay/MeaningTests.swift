import Foundation
import TestSupport
import Testing

@testable import LocalResources
@testable import LocalResourcesCore

/// Bodies and queries that mean the same are one request.
@Suite struct MeaningTests {
  private func post(_ body: Data, _ headers: [String: String]) -> URLRequest {
    var sent = request("POST", "https://example.com/a", headers: headers)
    sent.httpBody = body
    return sent
  }

  @Test func aBodyThatIsCompressedAgainIsTheSame() async throws {
    let first = try await compressed(Data(#"{"a":1,"b":2}"#.utf8))
    var second = try await compressed(Data(#"{"b":2, "a":1}"#.utf8))
    second[4] ^= 0x55
    let other = try await compressed(Data(#"{"a":1,"b":3}"#.utf8))
    let keys = try [first, second, other].map { try key(post($0, ["Content-Encoding": "gzip"])) }
    #expect(keys[0] == keys[1])
    #expect(keys[0] != keys[2])
  }

  @Test(arguments: [
    (#"<a x="1" y="2"><b/></a>"#, "<?xml version='1.0'?>\n<a y='2' x='1'>\n  <b></b>\n</a>", true),
    ("<a><password>real</password></a>", "<a><password>dummy</password></a>", true),
    (#"<a nonce="1"><s:nonce>1</s:nonce></a>"#, #"<a nonce="2"><s:nonce>2</s:nonce></a>"#, true),
    ("<a><b>1</b></a>", "<a><b>2</b></a>", false), ("<a><b/><c/></a>", "<a><c/><b/></a>", false),
    (#"<a x="1"/>"#, #"<a x="2"/>"#, false), ("<a>x y</a>", "<a>xy</a>", false),
    ("はい<b>x</b>", "いいえ<b>x</b>", false), ("\u{FEFF}<a><b/></a>", "<a><b></b></a>", true),
  ])
  func xmlIsComparedByMeaning(first: String, second: String, isSame: Bool) throws {
    let keys = try [first, second].map {
      try key(post(Data($0.utf8), ["Content-Type": "text/xml"]), rules: MatchingRules(ignoreBodyFields: ["nonce"]))
    }
    #expect((keys[0] == keys[1]) == isSame)
  }

  @Test func theQuickWaysThroughJSONGiveWhatFormat1Did() throws {
    let body =
      #"{"b":["a\"b\\c\/d\ne","\\","\t\u00e9",""],"a":[1.50,100,100.0,10.010,-2.0,0.50,1e2,0,-0.0],"code":"x"}"#
    #expect(
      try key(post(Data(body.utf8), [:])).body.selector
        == key(post(Data(body.replacingOccurrences(of: "\\/", with: "\\u002f").utf8), [:])).body.selector)
    let texts = [nil, Format1(MatchingRules()).redact(link:)].map {
      CanonicalJSON(Data(body.utf8), rules: KeyRules(), redactLinks: $0)?.text.text
    }
    #expect(texts[0] == texts[1])
    #expect(texts[0]?.hasPrefix(#"{"a":[1.5,100,100,10.01,-2,5e-1,100,0,0],"#) == true)
  }

  @Test func partsWithinPartsAreComparedByMeaning() throws {
    func nested(_ outer: String, _ inner: String, _ text: String) throws -> RequestKey {
      let inside = "--\(inner)\r\nContent-Type: application/json\r\n\r\n\(text)\r\n--\(inner)--"
      let body = "--\(outer)\r\nContent-Type: multipart/mixed; boundary=\(inner)\r\n\r\n\(inside)\r\n--\(outer)--\r\n"
      return try key(post(Data(body.utf8), ["Content-Type": "multipart/mixed; boundary=\(outer)"]))
    }
    #expect(try nested("a", "b", "[1]") == nested("c", "d", "[ 1 ]"))
    #expect(try nested("a", "b", "[1]") != nested("a", "b", "[2]"))
  }

  @Test func whatOnlyLooksLikeJSONIsComparedAsText() async throws {
    let files = try Scratch()
    _ = try await TestRun(in: files) { _ in HTTPReply("one") }.service().ask("/s?ip=%5B10.0.0.1%5D")
    #expect(try await files.service().ask("/s?ip=%5B10.0.0.1%5D") == "200 one")
    #expect(try await files.service().ask("/s?ip=%5B10.0.0.10%5D") == "miss")
  }

  @Test(arguments: ["a b", "a+b", "a+*"]) func aPatternReadsAPlusAsASpace(value: String) async throws {
    let fixtures = try FixtureService(folders: [], mode: .offline)
    fixtures.stub("/s?q=" + value, .text("stub"))
    #expect(try await fixtures.ask("/s?q=a+b") == "200 stub")
    #expect(try await fixtures.ask("/s?q=a%20b") == "200 stub")
    #expect(try await fixtures.ask("/s?q=a%2Bb") == "miss")
  }

  private static let queries: [(String, String)] = [
    ("q=red+fox", "q=red%20fox"), ("q=red%20fox", "q=red+fox"),
    ("v=%7B%22a%22:1,%22b%22:2%7D", "v=%7B%22b%22:2,%20%22a%22:1%7D"),
    ("q=\(String(repeating: "a+", count: 100))", "q=\(String(repeating: "a%20", count: 100))"),
  ]

  @Test(arguments: queries) func aQueryThatMeansTheSameIsAHitUnlessItHasItsOwnFile(stored: String, asked: String)
    async throws
  {
    let files = try Scratch()
    let run = TestRun(in: files) { HTTPReply($0.url.query == stored ? "stored" : "own") }
    _ = try await run.service().ask("/s?" + stored)
    #expect(try await files.service().ask("/s?" + asked) == "200 stored")
    #expect(try await files.service().ask("/s?q=red%2Bfox") == "miss")
    _ = try await run.service().ask("/s?" + asked)
    #expect(try await files.service().ask("/s?" + asked) == "200 own")
  }
}
