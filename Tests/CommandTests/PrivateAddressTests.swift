import FixtureTools
import Foundation
import LocalResources
import TestSupport
import Testing

/// No name here is looked up and no address connected to, except for the test's own server.
@Suite struct PrivateAddressTests {
  private static let addresses = ["public.test": "203.0.113.1", "cdn.test": "203.0.113.2", "inner.test": "10.0.0.1"]

  private let transport = FakeTransport { request in
    switch request.url.path {
    case "/feed":
      let hosts = ["cdn.test", "inner.test", "127.0.0.1:81", "[::ffff:10.0.0.1]"]
      let links = hosts.map { "\"http://\($0)/a.png\"" } + ["\"http://cdn.test/hop.png\""]
      return HTTPReply("[\(links.joined(separator: ","))]", type: "application/json")
    case "/hop.png": return HTTPReply("", status: 302, headers: ["Location": "http://inner.test/b.png"])
    case "/gone": throw URLError(.cannotFindHost, "Could not resolve host: \(request.url.host ?? "")")
    default: return HTTPReply("x", type: "image/png")
    }
  }

  private func prefetcher(_ workspace: Workspace) -> Prefetcher {
    var prefetcher = Prefetcher(root: workspace.root)
    prefetcher.network.transport = transport
    prefetcher.network.resolver = { [Self.addresses[$0].flatMap { IPAddress($0) }].compactMap { $0 } }
    return prefetcher
  }

  private func add(_ line: String, to workspace: Workspace) async throws -> Report {
    try await prefetcher(workspace).add([], lists: [URLList(text: line, name: "list")])
  }

  private var hosts: Set<String> { Set(transport.requests.current.compactMap { Origin($0.url)?.host }) }

  @Test func aPublicDocumentLeadsToNoPrivateAddressUnlessAllowed() async throws {
    let workspace = try Workspace()
    let report = try await add("https://public.test/feed --follow", to: workspace)
    #expect(hosts == ["public.test", "cdn.test"])
    #expect(report.failures.isEmpty)
    #expect(report.leftOut.count == 4)
    #expect(report.leftOut.allSatisfy { $0.reason.contains("--allow-private") })
    transport.requests.withLock { $0 = [] }
    _ = try await prefetcher(workspace).sync()
    #expect(hosts.isEmpty)
    #expect(try await add("https://public.test/feed --follow --allow-private", to: workspace).leftOut.isEmpty)
    #expect(hosts.contains("inner.test"))
  }

  @Test func aPrivateDocumentMayLeadAnywhereButAPublicRedirectMayNot() async throws {
    let report = try await add("https://inner.test/feed --follow", to: Workspace())
    #expect(report.leftOut.map(\.url) == ["http://cdn.test/hop.png"])
    #expect(hosts.count == 4)
    #expect(
      try await add("http://public.test/hop.png", to: Workspace()).failures.first?.reason.contains("private") == true)
  }

  @Test func aNameThatDoesNotResolveIsReportedAndNotRetried() async throws {
    let report = try await add("https://nowhere.test/gone", to: Workspace())
    #expect(report.failures.map(\.reason) == ["Could not resolve host: nowhere.test"])
    #expect(transport.requests.current.count == 1)
  }

  @Test func theAddressThatLibcurlWouldUseIsCheckedWhateverTheResolverSaid() async throws {
    let site = try Site(["/a.png": "A"])
    var options = NetworkOptions()
    options.environment = Environment([:])
    options.resolver = { _ in [IPAddress("203.0.113.1")].compactMap { $0 } }
    let network = try Network(options)
    let request = HTTPRequest(url: url(site("/a.png")))
    let claimed = try #require(Origin(url("https://public.test")))
    await #expect(throws: Omission.privateAddress) { try await network.send(request, to: claimed, referrer: claimed) }
    #expect(site.requests.isEmpty)
    #expect(try await network.send(request, to: claimed, referrer: nil).status == 200)
  }

  @Test(arguments: ["127.0.0.1", "other.test, 127.0.0.0/8", "*", "PUBLIC.test"])
  func aHostThatBypassesTheProxyIsCheckedToo(exceptions: String) async throws {
    let (site, proxy) = (try Site(["/a.png": "A"]), try ScriptedServer { _, connection in connection.reply(502) })
    var options = NetworkOptions()
    options.environment = Environment(["http_proxy": proxy.origin, "no_proxy": exceptions])
    options.resolver = { _ in [IPAddress("203.0.113.1")].compactMap { $0 } }
    let (network, request) = (try Network(options), HTTPRequest(url: url(site("/a.png"))))
    let claimed = try #require(Origin(url("https://public.test")))
    if exceptions == "PUBLIC.test" {
      #expect(try await network.send(request, to: claimed, referrer: claimed).status == 502)
    } else {
      await #expect(throws: Omission.privateAddress) { try await network.send(request, to: claimed, referrer: claimed) }
    }
    #expect(site.requests.isEmpty)
    proxy.stop()
  }

  @Test func addressesAreClassified() {
    let inner = "0.0.0.0 127.9.9.9 172.31.0.1 192.168.1.1 169.254.0.1 100.64.0.1 ::1 fd00::1 fe80::1 64:ff9b::a00:1"
    for text in inner.pieces(separatedBy: " ") { #expect(IPAddress(text)?.isPrivate == true, "\(text)") }
    for text in ["172.32.0.1", "203.0.113.1", "2001:db8::1", "::ffff:203.0.113.1"] {
      #expect(IPAddress(text)?.isPrivate == false, "\(text)")
    }
  }
}
