import FixtureTools
import Foundation
import LocalResources
import LocalResourcesLinks
import TestSupport
import Testing

struct ImportTests {
  private static let address = "https://a.example/x"
  /// `{"token":"hush"}`, compressed.
  private static let gzipped = "1f8b0800000000000203ab562ac9cf4ecd53b252ca282dce50aa050092589da710000000"

  private let folder: Scratch

  init() throws { folder = try Scratch() }

  private func replay(_ address: String = address) async throws -> (status: Int, headers: HTTPHeaders, body: Data) {
    try await folder.service().hop(HTTPRequest(url: url(address)))
  }

  @Test func vagueTypesAreRedactedAndSpoiltBinariesAreSkipped() throws {
    let folder = try Scratch()
    try folder.importing(
      entry("https://example.com/a.m3u8", "#EXTM3U\ns.ts?X-Amz-Signature=hush\n", type: "binary/octet-stream"),
      entry("https://example.com/b.json", #"{"access_token": "hush"}"#, type: "application/octet-stream"),
      entry("https://example.com/c", "\u{8}\u{FFFD}\u{1}", type: "application/x-protobuf"))
    #expect(
      folder.fixtures.filter { !$0.hasSuffix(".headers") } == [
        "example.com/a.m3u8", "example.com/b.json", "fixtures.config.json",
      ])
    #expect(try !folder.everything().contains("hush"))
  }

  @Test func repeatsBecomeASequenceInOrderOfTimeLessThoseAtTheEnd() async throws {
    let at: (String, String) -> String = { entry(Self.address, $0, started: "2024-01-01T" + $1) }
    let rows = try folder.importing(
      at("done", "10:00:03Z"), at("wait", "12:00:01.5+02:00"), at("wait", "10:00:02.000Z"), at("done", "10:00:04Z"))
    #expect(rows.map(\.outcome) == [.imported, .imported, .imported, .repeated])
    #expect(
      folder.fixtures == [
        "a.example/x~GET.txt", "a.example/x~GET~2.txt", "a.example/x~GET~3.txt", "fixtures.config.json",
      ])
    let service = try folder.service()
    for text in ["wait", "wait", "done", "done"] {
      #expect(try await service.data(from: url(Self.address)).0.text == text)
    }
  }

  private static let unusable: [(String, Skip.Kind)] = [
    (entry(address, status: 0), .failedRequest), (entry(address, status: -1), .failedRequest),
    (entry(address, more: #""_error": "net::ERR_ABORTED""#), .failedRequest),
    (entry(address, status: 101), .informational), (entry("data:text/plain,a"), .notHTTP),
    (entry("wss://a.example/"), .notHTTP), (entry(address, method: "CONNECT"), .notHTTP),
    (entry(address, nil, content: #""size": 5"#), .bodyMissing), (entry(address, nil), .bodyMissing),
    (entry(address, "", content: #""size": 5"#), .bodyMissing),
    (entry(address, nil, content: #""size": 0"#, more: #""bodySize": -1"#), .bodyMissing),
    (entry(address, "", type: "image/png", content: #""size": 0"#), .bodyMissing),
    (entry(address, "", headers: ["Content-Length": "5"], content: #""size": 0"#), .bodyMissing),
    (entry(address, "\u{FFFD}PNG", type: "image/png"), .bodyMissing), (entry(address, "", status: 304), .notModified),
    (entry(address, status: 206, headers: ["Content-Range": "bytes 0-1/9"]), .partial),
    (entry(address, status: 206, headers: ["Content-Range": "bytes 0-8/9"]), .partial),
    (entry(address, "*!", content: #""encoding": "base64""#), .malformed),
    (entry(address, nil, content: #""text": "\ud800""#), .malformed),
    (entry(address, "[\"\(gzipped.dropLast(20))\"]", headers: ["Content-Encoding": "gzip"]), .malformed),
    (entry(address, method: "A B"), .malformed), (entry(address, status: 1000), .malformed), ("7", .malformed),
  ]

  @Test(arguments: unusable) func anEntryThatCannotBeReplayedIsSkippedAndTheRestImports(bad: String, kind: Skip.Kind)
    throws
  {
    let rows = try folder.importing(bad, entry("https://a.example/good.txt"))
    #expect(rows.map(\.skip) == [kind, nil])
    #expect(rows[0].reason?.isEmpty == false)
    #expect(folder.fixtures == ["a.example/good.txt", "fixtures.config.json"])
  }

  @Test func aBodyThatFirefoxCutShortIsSkipped() throws {
    let rows = try folder.importing(
      entry(Self.address, String(repeating: "a", count: 1 << 20), content: #""size": 2e6"#))
    #expect(rows.map(\.skip) == [.partial])
  }

  private static let usable: [(String, Int, String)] = [
    (entry(address, nil, status: 204), 204, ""), (entry(address, nil, headers: ["content-length": "0"]), 200, ""),
    (entry(address, nil, status: 301, more: #""redirectURL": "/y""#), 301, ""),
    (entry(address, "cached", status: 304), 200, "cached"), (entry(address, "abc", content: #""size": 0"#), 200, "abc"),
    (entry(address, status: 206, headers: ["Content-Range": "bytes 0-1/2"]), 200, "ok"),
    (entry(address, "YW\r\nI", content: #""encoding": "Base64""#), 200, "ab"),
    (entry(address, "plain", headers: ["Content-Encoding": "gzip", "Content-Length": "99"]), 200, "plain"),
    (
      entry(address, "[\"\(gzipped.prefix(8))\",\"\(gzipped.dropFirst(8))\"]", headers: ["Content-Encoding": "gzip"]),
      200, #"{"token":"hush"}"#
    ),
  ]

  @Test(arguments: usable) func aBodyIsReplayedAsTheClientSawIt(source: String, status: Int, text: String) async throws
  {
    try folder.importing(source)
    let reply = try await replay()
    #expect(reply.status == status)
    #expect(reply.body.text == text)
    #expect(reply.headers["Content-Encoding"] == nil)
    #expect(reply.headers["Content-Length"] == (status == 204 ? nil : String(text.utf8.count)))
  }

  @Test func aRealReplyWinsOverA304() async throws {
    #expect(
      try folder.importing(entry(Self.address, "old", status: 304), entry(Self.address)).map(\.skip) == [
        .notModified, nil,
      ])
    #expect(try await replay().body.text == "ok")
  }

  @Test func headersAreKeptAsAServerWouldSendThem() async throws {
    try folder.importing(
      entry(
        Self.address, "é", type: "text/html; charset=ISO-8859-1",
        headers: [":status": "200", "set-cookie": "a=1\nb=2", "Fixture-Delay": "forever", "Link": "</b>"]))
    let headers = try await replay().headers
    #expect(headers["Content-Type"] == "text/html; charset=utf-8")
    #expect(headers["Link"] == "</b>")
    #expect(headers.values("Set-Cookie").map(withoutStandIns) == ["a=REDACTED", "b=REDACTED"])
  }

  @Test func requestBodiesTellFixturesApartUnlessTheyWereNotCaptured() async throws {
    let post: (String, String) -> String = { entry(Self.address, $0, method: "POST", request: $1) }
    try folder.importing(
      post("json", #""postData": {"mimeType": "application/json", "text": "{\"a\":1,\"b\":2}"}"#),
      post("form", #""postData": {"params": [{"name": "a b", "value": "c&d"}]}"#), post("any", #""bodySize": 9"#))
    for (body, text) in [#"{"b":2, "a":1}"#: "json", "a+b=c%26d": "form", "other": "any"] {
      #expect(try await folder.service().data(for: request("POST", Self.address, body: body)).0.text == text)
    }
  }

  @Test func amongManyBodiesForOneURLEachFindsItsOwnOrTheOneForAny() async throws {
    let bodies = (0..<20).map { "{\"id\":\($0)}" } + [""]
    let entries =
      bodies.map {
        entry(Self.address, "for " + $0, method: "POST", request: "\"postData\": {\"text\": \(JSONScanner.quoted($0))}")
      }
      + [entry(Self.address, "any", method: "POST", request: #""bodySize": 9"#)]
    for outcome in [ImportedEntry.Outcome.imported, .unchanged] {
      #expect(try folder.importing(entries.joined(separator: ",")).map(\.outcome) == entries.map { _ in outcome })
    }
    for body in bodies + ["other"] {
      let text = try await folder.service().data(for: request("POST", Self.address, body: body)).0.text
      #expect(text == (body == "other" ? "any" : "for " + body))
    }
  }

  @Test func noSecretReachesAFileOrTheReport() throws {
    let rows = try folder.importing(
      entry(
        "https://me:hush@a.example/login?access_token=hush", #"{"password": "hush"}"#, method: "POST", status: 302,
        type: "application/json", headers: ["Set-Cookie": "id=hush", "Location": "/next?api_key=hush"],
        request: #""headers": [{"name": "Authorization", "value": "hush"}], "postData": {"text": "password=hush"}"#),
      entry("https://a.example/?access_token=hush", status: 0))
    #expect(folder.fixtures.count { $0 != "fixtures.config.json" } == 3)
    #expect(try !(folder.everything() + JSONEncoder().encode(rows).text).contains("hush"))
  }

  @Test func aSideFileMustBeAnOrdinaryFileBesideTheCapture() throws {
    let (home, other) = (try Scratch(["body.txt": "mine", ".env": "x", "sub/a.txt": "x"]), try Scratch(["a.txt": "x"]))
    try #require(symlink(other.path + "/a.txt", home.path + "/link.txt") == 0)
    let outside = [
      "../\(other.url.lastPathComponent)/a.txt", other.path + "/a.txt", "link.txt", ".env", "sub/a.txt", "sub", "gone",
    ]
    for name in outside + ["body.txt"] {
      let rows = try folder.importing(entry(Self.address, nil, content: "\"_file\": \"\(name)\""), beside: home)
      #expect(rows.map(\.skip) == [name == "body.txt" ? nil : .bodyMissing])
    }
    #expect(try folder.text("a.example/x~GET.txt") == "mine")
  }

  @Test func anExistingFixtureIsReplacedOnlyWhenAskedAndNeverIfLocked() throws {
    try folder.importing(entry(Self.address, "1"), entry(Self.address, "2"))
    let before = try folder.snapshot()
    #expect(
      try folder.importing(entry(Self.address, "1"), entry(Self.address, "2")).map(\.outcome) == [
        .unchanged, .unchanged,
      ])
    #expect(try folder.importing(entry(Self.address, "new")).map(\.skip) == [.exists])
    #expect(try folder.snapshot() == before)
    #expect(try folder.importing(entry(Self.address, "new"), replaces: true).map(\.outcome) == [.replaced])
    #expect(folder.fixtures == ["a.example/x~GET.txt", "fixtures.config.json"])
    try folder.write("fixtures.lock", "format 1\n\(Self.address) a.example/x~GET.txt sha256:0 3\n")
    #expect(try folder.importing(entry(Self.address), replaces: true).map(\.skip) == [.exists])
    #expect(try folder.text("a.example/x~GET.txt") == "new")
  }

  @Test func aByteOrderMarkIsReadAndUTF16IsNamed() throws {
    let text = "\u{FEFF}" + capture([entry(Self.address, "é")]).replacing("\n", with: "\r\n")
    for encoding in [String.Encoding.utf16LittleEndian, .utf16BigEndian] {
      let data = try #require(text.data(using: encoding))
      let error = thrown(FixtureError.self) { try HARFile(data, name: "a.har", folder: nil) }
      #expect(error?.description.contains("UTF-16, UTF-32 or no text at all. Save it as UTF-8.") == true)
    }
    _ = try HARImport(into: FixtureRoot(path: folder.path)).run(HARFile(Data(text.utf8), name: "a.har", folder: nil))
    #expect(try folder.text("a.example/x~GET.txt") == "é")
  }

  @Test(arguments: [
    ("", "is empty"), ("<html>", "goes wrong at line 1, column 1"), ("PK\u{3}\u{4}", "Unpack it"),
    ("{\"log\": {\"entries\": [{},\n  {oops}]}}", "line 2, column 4, after entry 1"),
    ("{\"log\": {\"entries\": [{\"a", "breaks off"), ("{\"log\": {\"entries\": {}}}", "no list at log.entries"),
    ("[{\"log\": {\"entries\": []}}]", "no list at log.entries"), (String(repeating: "[", count: 9999), "goes wrong"),
  ])
  func aFileThatIsNoHARIsToldWhereItGoesWrong(text: String, hint: String) {
    let error = thrown(FixtureError.self) { try HARFile(Data(text.utf8), name: "a.har", folder: nil) }
    #expect(error?.description.hasPrefix("a.har is not a HAR file") == true)
    #expect("\(error as Any)".contains(hint))
  }

  @Test func aFileOverTheLimitIsRefusedUnread() throws {
    try folder.write("a.har", "")
    try #require(truncate(folder.path + "/a.har", off_t(HARFile.sizeLimit + 1)) == 0)
    let error = thrown(FixtureError.self) { try HARFile(path: folder.path + "/a.har") }
    #expect(error?.description.contains("the limit is 536870912") == true)
  }
}
