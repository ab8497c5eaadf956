import Foundation
import TestSupport
import Testing

@testable import LocalResources
@testable import LocalResourcesCore

/// Foundation takes punctuation and a combining mark after it for one character, where shells and parsers do not.
@Suite struct CombiningMarkTests {
  private static let dates: [String] = ["Sun\u{301}", "S\u{74A}\u{7CF}ls", "Sun, 06 Nov 1994 08:49:37 GMT\u{301}"]
  private static let replacements: [[String]] = [
    ["a<\u{338}b", "<", "a_\u{338}b"], ["\u{600}%%", "%", "\u{600}__"], ["a\r\n", "\n", "a\r_"], ["aaa", "aa", "_a"],
    ["\0\0a\0\0", "\0\0", "_a_"], ["a", "", "a"], ["", "a", ""], ["a", "ab", "a"],
  ]

  @Test(arguments: replacements) func textIsReplacedByItsBytes(row: [String]) {
    #expect(Array(row[0].replacingAll(row[1], with: "_").utf8) == Array(row[2].utf8))
  }

  @Test func aQuoteCannotLeaveASuggestedCommand() {
    #expect(Wording.shellWord("a'\u{301}; b") == "'a'\\''\u{301}; b'")
  }

  @Test(arguments: dates) func aHeaderWithOneIsNoDate(text: String) { #expect(HTTPDate.parse(text) == nil) }

  @Test(arguments: dates) func aCookieWithOneInItsExpiryIsKept(text: String) async throws {
    let fixtures = try FixtureService(folders: [], mode: .offline)
    fixtures.stub("/first", .status(200, headers: ["Set-Cookie": "expires=\(text)"]))
    fixtures.stub(
      "/in", .status(200, headers: ["Set-Cookie": "a=b; Expires=" + text.replacingAll("1994", with: "2094")]))
    fixtures.stub("/me") { .text($0.request.value(forHTTPHeaderField: "Cookie") ?? "none") }
    _ = try await fixtures.session().data(from: url("https://example.com/first"))
    let session = fixtures.session()
    _ = try await session.data(from: url("https://example.com/in"))
    #expect(try await session.data(from: url("https://example.com/me")).0.text == "a=b")
  }
}
