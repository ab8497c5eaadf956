import Foundation
import TestSupport
import Testing

@testable import LocalResourcesServer

struct ParserTests {
  private func parse(_ text: String, step: Int = .max) throws(Refusal) -> [IncomingRequest] {
    var limits = ServerLimits()
    (limits.headSize, limits.bodySize) = (200, 20)
    var parser = RequestParser(limits: limits)
    var (rest, requests) = (Array(text.utf8)[...], [IncomingRequest]())
    while !rest.isEmpty {
      rest.prefix(step).withUnsafeBytes { parser.append($0) }
      rest = rest.dropFirst(step)
      while let event = try parser.next() { if case .request(let request) = event { requests.append(request) } }
    }
    return requests
  }

  @Test(arguments: [1, 2, 7, 1000]) func requestsAreReadHoweverTheirBytesAreCutUp(step: Int) throws {
    let requests = try parse(
      "\r\nPOST /a HTTP/1.1\r\nHost: h\r\nContent-Length: 3\r\nA:  b c\t\r\nE:\r\n\r\nabc"
        + "PUT /b HTTP/1.1\nHost: h\ntransfer-encoding: Chunked\n\n2;x=y\r\nde\r\nA\r\n0123456789\r\n0\r\nT: 1\r\n\r\n"
        + "GET /c HTTP/1.0\r\n\r\n", step: step)
    #expect(
      requests.map { "\($0.method) \($0.target) \($0.body.text)" } == ["POST /a abc", "PUT /b de0123456789", "GET /c "])
    #expect(requests.first?.headers["a"] == "b c")
    #expect(requests.first?.headers["e"] == "")
    #expect(requests.map(\.keepsAlive) == [true, true, false])
  }

  @Test func whatBrowsersLeaveUnescapedIsEscapedOnce() throws {
    #expect(try parse("GET /é%20|?a[]=100%#top HTTP/1.0\n\n").first?.target == "/%C3%A9%20%7C?a%5B%5D=100%25")
  }

  private static let post = "POST / HTTP/1.1\r\nHost: h\r\n"
  private static let chunked = post + "Transfer-Encoding: chunked\r\n\r\n"
  private static let refusals: [(String, Int)] = [
    ("GET\r\n", 400), ("GET /a b HTTP/1.1\r\n", 400), ("GET  HTTP/1.1\r\n", 400), ("G\0T / HTTP/1.1\r\n", 400),
    ("PRI * HTTP/2.0\r\n", 505), ("GET / HTTP/1.1\r\n\r\n", 400), (post + "Host: i\r\n\r\n", 400),
    (post + "A : b\r\n", 400), (post + "A: b\r\n c\r\n", 400), (post + "A: b\rC: d\r\n", 400),
    (post + "Content-Length: -1\r\n\r\n", 400), (post + "Content-Length: 1\r\nContent-Length: 2\r\n\r\n", 400),
    (post + "Content-Length: 1\r\nTransfer-Encoding: chunked\r\n\r\n", 400),
    (post + "Transfer-Encoding: gzip, chunked\r\n\r\n", 501), (post + "Content-Length: 21\r\n\r\n", 413),
    (post + "Content-Length: 99999999999999999999\r\n\r\n", 413), (chunked + "-1\r\n", 400),
    (chunked + "1\r\nab\r\n", 400), (chunked + "FFFFFFFFFFFFFFFFF\r\n", 413),
    (chunked + "A\r\n0123456789\r\nB\r\n", 413), ("GET /" + String(repeating: "a", count: 200), 414),
    (String(repeating: "\r\n", count: 101), 414), (post + String(repeating: "A: b\r\n", count: 40), 431),
    (chunked + "0\r\n" + String(repeating: "A: b\r\n", count: 40), 431),
  ]

  @Test(arguments: refusals) func aRequestThatIsMalformedOrTooLargeIsRefused(text: String, status: Int) {
    for step in [1, 1000] { #expect(thrown(Refusal.self) { try parse(text, step: step) }?.status == status) }
  }
}
