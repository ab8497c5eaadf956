import Foundation

@testable import LocalResources
@testable import LocalResourcesCore
@testable import LocalResourcesLinks
@testable import LocalResourcesServer

private let rewriter: LinkRewriter? = {
  guard let url = URL(string: "https://example.com/a/b"), let origin = Origin(url),
    let service = try? FixtureService(folders: [], mode: .offline, options: .init(ignoresModeVariable: true)),
    let addresses = try? AddressBook(gateway: ServerGateway(service), root: nil, fetched: [], port: 1)
  else { return nil }
  return LinkRewriter(
    addresses: addresses, cache: RewriteCache(), server: "http://127.0.0.1:1", url: url, origin: origin,
    isProxied: false)
}()

/// Every input is read as a playlist, JSON, HTML and CSS.
func fuzz(_ input: Data) throws {
  guard let rewriter else { return expect(false, "the rewriter starts") }
  let bytes = Array(input)
  for format in LinkFormat.allCases {
    let links = format.links(in: bytes)
    let base = links.base(at: rewriter.url)
    var end = 0
    for link in links {
      expect(link.range.lowerBound >= end && link.range.upperBound <= bytes.count, "links are in order, and inside")
      end = link.range.upperBound
      _ = URL(link: link.text, at: base)
    }
    guard let changed = rewriter.rewrite(input, as: format), format == .json else { continue }
    expect(JSONScanner.scan(Array(changed)) { _ in }, "rewritten JSON is JSON")
  }
}
