import Foundation
import TestSupport
import Testing

@testable import LocalResources
@testable import LocalResourcesCore
@testable import LocalResourcesLinks

@Suite struct NamingTests {
  private static let paths: [[String]] = [
    ["a/b", "a", "b"], ["/a", "/", "a"], ["a", "", "a"], ["", "", ""], ["//", "/", ""], ["a//b//", "a", "b"],
    ["a/\u{301}b", "a", "\u{301}b"], ["a/\u{600}/", "a", "\u{600}"],
  ]

  @Test(arguments: paths) func aPathIsSplitAtItsLastSlash(row: [String]) {
    #expect([row[0].parentPath, row[0].lastComponent] == Array(row[1...]))
  }

  @Test(arguments: [
    ("GET", "https://cdn.example.com/img/cat.png", "cdn.example.com/img/cat.png"),
    ("GET", "https://api.example.com/users", "api.example.com/users~GET.json"),
    ("GET", "https://api.example.com/users?page=2", "api.example.com/users~GET~page=2.json"),
    ("GET", "https://api.example.com/users/1", "api.example.com/users/1~GET.json"),
    ("GET", "https://api.example.com/dir/", "api.example.com/dir/~GET.json"),
    ("GET", "https://api.example.com", "api.example.com/~GET.json"),
    ("POST", "https://api.example.com/users", "api.example.com/users~POST~@empty.json"),
    ("PURGE", "https://api.example.com/x", "api.example.com/x~METHOD=PURGE~@empty.json"),
    ("GET", "http://127.0.0.1:8080/ping", "127.0.0.1~8080/ping~GET.json"),
    ("GET", "http://example.com/a.png", "example.com~80/a.png"),
    ("GET", "https://example.com:8443/a.png", "example.com~https8443/a.png"),
    ("GET", "https://intranet/a.png", "intranet~https/a.png"),
    ("GET", "https://site.app/a.png", "site.app~https/a.png"),
    ("GET", "https://en.lproj/a.png", "en.lproj~https/a.png"),
    ("GET", "https://aux.example.com/a.png", "%61ux.example.com/a.png"),
    ("GET", "http://[::1]:81/a.png", "[%3A%3A1]~81/a.png"),
    ("GET", "https://example.com/three.js/x.js", "example.com/three%2Ejs/x.js"),
    ("GET", "https://example.com/a//b.png", "example.com/a/%/b.png"),
    ("GET", "https://example.com/x?v=1.2", "example.com/x~GET~v=1.2.json"),
    ("GET", "https://example.com/x?2&@b&a%3Db=c", "example.com/x~GET~%32~%40b~a%3Db=c.json"),
    ("GET", "https://example.com/icon~ipad.png", "example.com/icon%7Eipad.png"),
    ("GET", "https://example.com/x.headers", "example.com/x.headers~GET.json"),
    ("GET", "https://example.com/.well-known/.a.", "example.com/%2Ewell-known/%2Ea%2E~GET.json"),
    ("GET", "https://example.com/con", "example.com/%63on~GET.json"),
    ("GET", "https://example.com/a:b?c=*", "example.com/a%3Ab~GET~c=%2A.json"),
    ("GET", "https://example.com/cafe%CC%81.png", "example.com/caf%C3%A9.png"),
    ("GET", "https://example.com/a%2Bb+c%25.png", "example.com/a%2Bb+c%25.png"),
  ])
  func writesTheDocumentedName(method: String, address: String, path: String) async throws {
    let folder = try Scratch()
    #expect(try folder.store([(request(method, address), "body")]) == [path])
    #expect(try await folder.service().text(request(method, address)) == "body")
  }

  @Test func digestIsFNV1a() {
    #expect(Digest.of("") == "cbf29ce484222325")
    #expect(Digest.of("a") == "af63dc4c8601ec8c")
    #expect(Digest.of("foobar") == "85944171f73967e8")
  }

  /// Released folders hold digests of these texts. If a row fails, the change breaks them.
  @Test(arguments: [
    (
      "application/json", #"{ "b": [1.50, 1e2, -0.0, 12345678901234567891], "a": "\u00e9\/\n", "password": "x" }"#,
      #"{"a":"é/\u000a","b":[1.5,100,0,12345678901234567891],"password":"REDACTED"}"#
    ),
    ("application/x-www-form-urlencoded", "z=1&a=b+c&access_token=x&a=%41", "a=b%20c&a=A&access_token=REDACTED&z=1"),
    (
      "application/json", ##"{"query":"query Feed($n: Int) {\n # all\n feed(first: $n) { id, title } }"}"##,
      #"{"query":"query Feed ( $ n : Int ) { feed ( first : $ n ) { id title } }"}"#
    ),
    (
      "multipart/form-data; boundary=X",
      "--X\r\nContent-Disposition: form-data; name=\"f\"; filename=\"a.txt\"\r\n\r\nfoobar\r\n--X\r\nContent-Disposition: form-data; name=\"api_key\"\r\n\r\nk\r\n--X--\r\n",
      "part \"api_key\": REDACTED\npart \"f\" \"a.txt\": <6 bytes 85944171f73967e8>"
    ),
    ("application/octet-stream", "foobar", "<6 bytes 85944171f73967e8>"),
  ])
  func canonicalBodiesAreFrozen(type: String, body: String, canonical: String) throws {
    let key = try key(request("POST", "https://example.com/", body: body, headers: ["Content-Type": type]))
    #expect(key.body.selector == .digest(Digest.of("\n" + canonical)), "\(key.body.summary)")
  }

  @Test func headersAndLongNamesAreFrozen() throws {
    let matched = request(
      "GET", "https://example.com/", headers: ["Accept-Language": "fr", "Authorization": "Bearer x", "Other": "1"])
    let rules = MatchingRules(matchHeaders: ["Authorization", "accept-language"])
    #expect(
      try key(matched, rules: rules).body.selector
        == .digest(Digest.of("accept-language: fr\nauthorization: Bearer REDACTED\n\n")))

    let (folder, segment) = (try Scratch(), String(repeating: "x", count: 300))
    let digest = Digest.of("https://example.com/\(segment)?a=1&b")
    #expect(
      try folder.store([(request("GET", "HTTPS://Example.com:443/\(segment)?b&a=1#f"), "")]) == [
        "example.com/~long/\(digest)~GET.json"
      ])
    #expect(
      try folder.text("example.com/~long/\(digest)~GET.json.request") == "GET https://example.com/\(segment)?a=1&b\n")
  }

  @Test(arguments: [
    ["/A.png", "/a.png"], ["/a.png", "/A.png"], ["/Dir/x", "/dir/x", "/DIR/x"], ["/x?Q=a", "/x?q=A", "/x?q=a"],
  ])
  func namesThatDifferOnlyInCaseCanBeCheckedOutTogether(paths: [String]) async throws {
    let folder = try Scratch()
    for path in paths { try folder.store([(request("GET", "https://example.com" + path), path)]) }
    try expectPortable(folder)
    for path in paths { #expect(try await folder.service().text("https://example.com" + path) == path) }
  }

  /// The pieces all mean different things, so requests made of different pieces are different by construction.
  @Test(arguments: [1, 2, 3] as [UInt64]) func differentRequestsNeverShareAName(seed: UInt64) async throws {
    let pieces = [
      "a", "A", "a.png", "A.PNG", "a.Png", "a%2Epng.x", "con", "CON", "nul.txt", "com1", "a~GET.json", "~GET", "~long",
      "2", "@empty",
      "a.headers", "a.png.headers", "a.request", ".a", "a.", "...", "a%20", "%2F", "%5C", "a%2Fa", "%25", "%2525",
      "%2B", "+", "a:b", "*",
      "%3F", "%22%3C%3E%7C", "%00", "%FF", "%C3%A9", "%C3%89", "%2B%CC%87", "fixtures.txt", ".git", "METHOD%3Da",
      String(repeating: "x", count: 140), String(repeating: "X", count: 140), String(repeating: "y", count: 300),
    ]
    let origins = [
      "https://example.com", "http://example.com", "https://example.com:80", "http://example.com:443", "https://con",
      "http://[::1]",
      "https://scenarios", "https://fixtures.txt", "https://" + String(repeating: "h.", count: 90) + "com",
    ]
    var random = SeededGenerator(seed: seed)
    var requests: [String: URLRequest] = [:]
    while requests.count < 500 {
      let segments = (0...Int.random(in: 0...2, using: &random)).map { _ in
        (pieces + [""]).randomElement(using: &random)!
      }
      let names = Set((0..<Int.random(in: 0...2, using: &random)).map { _ in pieces.randomElement(using: &random)! })
        .sorted()
      let query = names.map {
        Bool.random(using: &random) ? $0 : $0 + "=" + (pieces + [""]).randomElement(using: &random)!
      }
      let origin = Int.random(in: 0...2, using: &random) > 0 ? origins[0] : origins.randomElement(using: &random)!
      let address =
        origin + "/" + segments.joined(separator: "/") + (query.isEmpty ? "" : "?" + query.joined(separator: "&"))
      let method = ["GET", "GET", "GET", "POST", "Link", "LINK"].randomElement(using: &random)!
      let body = method == "GET" ? nil : [nil, "1", "2"].randomElement(using: &random)!
      requests["\(method) \(address) \(body ?? "")"] = request(method, address, body: body)
    }
    try await expectRoundTrip(requests.sorted { $0.key < $1.key }.map { ($0.value, $0.key) })
  }

  @Test(.enabled(if: Project.publicData != nil)) func everyWHATWGURLGetsALegalNameAndIsFoundAgain() async throws {
    let file = try #require(Project.publicData).appendingPathComponent("url/urltestdata.json")
    // Some cases hold lone surrogates, which Foundation's JSON parsers refuse.
    let json = [UInt8](try Data(contentsOf: file))
    var texts: [String] = []
    #expect(
      JSONScanner.scan(json) {
        if case .string(let range) = $0 { texts.append(JSONScanner.string(at: range, in: json)) }
      })
    var requests: [RequestKey: (URLRequest, String)] = [:]
    for address in texts.compactMap({ URL(string: $0) }) where ["http", "https"].contains(address.scheme?.lowercased())
    {
      if let key = try? key(URLRequest(url: address)) {
        requests[key] = (URLRequest(url: address), address.absoluteString)
      } else {
        #expect(address.host?.isEmpty != false || !(0...65535).contains(address.port ?? -1), "\(address) got no key")
      }
    }
    #expect(requests.count > 150)
    try await expectRoundTrip(requests.values.sorted { $0.1 < $1.1 })
  }

  private func expectRoundTrip(_ replies: [(URLRequest, String)]) async throws {
    let folder = try Scratch()
    // In two commits, so that names are chosen against both the disk and the batch.
    let paths =
      try folder.store(Array(replies.prefix(replies.count / 2)))
      + folder.store(Array(replies.dropFirst(replies.count / 2)))
    #expect(Set(paths.map { $0.lowercased() }).count == replies.count)
    #expect(Set(paths).isSubset(of: folder.files))
    try expectPortable(folder)
    let fixtures = try folder.service(options: .init(rules: .init(isExact: true)))
    for (request, body) in replies { #expect(try await fixtures.text(request) == body) }
  }

  private func expectPortable(_ folder: Scratch) throws {
    let all = try FileManager.default.subpathsOfDirectory(atPath: folder.path).filter { $0 != ".gitattributes" }
    #expect(Set(all.map { $0.lowercased() }).count == all.count)
    let devices = Set(["con", "prn", "aux", "nul"] + (1...9).flatMap { ["com\($0)", "lpt\($0)"] })
    for path in all {
      let name = path.pieces(separatedBy: "/").last!
      let isLegal =
        path.utf8.count <= 168 && name.utf8.allSatisfy { $0 > 32 && $0 < 127 && !"<>:\"\\|?*".utf8.contains($0) }
        && !name.hasPrefix(".") && !name.hasSuffix(".") && !devices.contains(name.cut(at: ".").head.lowercased())
      #expect(isLegal, "\(path)")
    }
  }
}
