import Foundation
import TestSupport
import Testing

@testable import LocalResources

@Suite struct CookieTests {
  /// The Cookie header that `target` gets once `source` has set the cookies.
  private func sent(
    to target: String, after lines: [String], from source: String = "https://www.example.com/a/b"
  ) async throws -> String {
    let headers = HTTPHeaders(lines.map { HTTPHeaders.Field("Set-Cookie", $0) })
    let network = FakeTransport { request in
      HTTPReply(request.headers["Cookie"] ?? "", headers: request.url == url(source) ? headers : [:])
    }
    let files = try Scratch()
    let fixtures = try files.service(.online, transport: network)
    _ = try await fixtures.data(from: url(source))
    defer { withExtendedLifetime(files) {} }
    return try await fixtures.data(from: url(target)).0.text
  }

  @Test(arguments: [
    ("a=1", "https://www.example.com/a/c", "a=1"),
    ("a=1", "https://www.example.com/c", ""),
    ("a=1; Path=nothing", "https://www.example.com/c", ""),
    ("a=x,y=z", "https://www.example.com/a", "a=x,y=z"),
    ("a=1; Domain=", "https://www.example.com/a", "a=1"),
    ("a=1; Domain=", "https://in.www.example.com/a", ""),
    ("a=1; domain=EXAMPLE.com", "https://api.example.com/a", "a=1"),
    ("a=1; Domain=com", "https://other.com/a", ""),
    ("a=1; Domain=ample.com", "https://www.example.com/a", ""),
    ("a=\"x y\"; Secure", "https://www.example.com/a", "a=\"x y\""),
    ("a=1; Secure", "http://www.example.com/a", ""),
    ("a=1; Expires=1 jan 98 1:2:3", "https://www.example.com/a", ""),
    ("a=1; Max-Age=60; Expires=Thu, 01 Jan 1998 00:00:00 GMT", "https://www.example.com/a", "a=1"),
    ("a=1; Max-Age=-99999999999999999999", "https://www.example.com/a", ""),
  ])
  func aCookieGoesWhereRFC6265SendsIt(line: String, target: String, expected: String) async throws {
    #expect(try await sent(to: target, after: [line]) == expected)
  }

  private struct PublicCase: Decodable {
    struct Pair: Decodable { let name, value: String }

    let test: String
    let received: [String]
    let sent: [Pair]
    let sentTo: String?

    enum CodingKeys: String, CodingKey {
      case test, received, sent
      case sentTo = "sent-to"
    }
  }

  private static let publicCases = Environment.process["FIXTURES_COOKIE_CASES"]

  /// The variable names `tests/data/parser.json` of the IETF's http-state repository.
  @Test(.enabled(if: publicCases != nil)) func thePublicCasesAgree() async throws {
    let file = try Data(contentsOf: URL(fileURLWithPath: Self.publicCases ?? ""))
    // Their dates in these years stand for the future.
    let text = file.text.replacingAll("2019 ", with: "2099 ").replacingAll("2027 ", with: "2099 ")
    let cases = try JSONDecoder().decode([PublicCase].self, from: Data(text.utf8)).filter {
      !$0.test.hasPrefix("DISABLED")
    }
    let origin = "http://home.example.org:8888"
    #expect(cases.count > 200)
    for item in cases {
      let target = item.sentTo ?? "/cookie-parser-result"
      let header = try await sent(
        to: target.hasPrefix("/") ? origin + target : target, after: item.received, from: origin + "/cookie-parser")
      let pairs = header.isEmpty ? [] : header.components(separatedBy: "; ")
      #expect(pairs.sorted() == item.sent.map { $0.name + "=" + $0.value }.sorted(), "\(item.test): \(item.received)")
    }
  }
}
