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
    addresses: addresses, server: "http://127.0.0.1:1", url: url, origin: origin,
    isProxied: false)
}()

/// Every input is read as each kind of document, and as each header that holds links.
func fuzz(_ input: Data) throws {
  guard let rewriter else { return expect(false, "the rewriter starts") }
  for format in LinkFormat.allCases {
    let document = LinkedDocument(input, format: format, contentType: nil, url: rewriter.url)
    expectOrder(document.found.links)
    for link in document.found.links + document.found.implied.prefix(10) { _ = document.url(of: link) }
    guard let changed = rewriter.rewrite(input, as: format, type: nil), format == .json || format == .xml else {
      continue
    }
    let again = LinkedDocument(changed, format: format, contentType: nil, url: rewriter.url, impliedLimit: 0)
    expect(!again.found.links.isEmpty, "rewritten JSON and XML still parse")
  }
  for name in ["Link", "Refresh", "Location"] {
    expectOrder(HeaderLinks.find(in: HTTPHeaders.Field(name, String(decoding: input, as: UTF8.self))))
  }
}

private func expectOrder(_ links: [Link]) {
  expect(zip(links, links.dropFirst()).allSatisfy { $0.range.upperBound <= $1.range.lowerBound }, "links are in order")
}
