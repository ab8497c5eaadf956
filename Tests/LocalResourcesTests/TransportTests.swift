import Foundation
import TestSupport
import Testing

@testable import LocalResources
@testable import LocalResourcesCore
@testable import LocalResourcesNetwork

#if os(Linux) || os(macOS)
  import CCurl
#endif

@Suite struct TransportTests {
  enum Kind: CaseIterable {
    case curl, session

    var transport: any Transport { self == .curl ? Transports.standard : SessionTransport.shared }
  }

  @Test(arguments: Kind.allCases) func decodesGzipAndCarriesLargeBodies(kind: Kind) async throws {
    let nginx = try await Nginx()
    var generator = SeededGenerator(seed: 1)
    let (json, large) = ("[" + String(repeating: "1,", count: 2000) + "1]", generator.data(count: 9_000_000))
    try nginx.www.write("a.json", json)
    try nginx.www.write("large.bin", large)
    let session = try nginx.www.service(.online, options: .init(rules: .init(isExact: true)), transport: kind.transport)
      .session()

    let (data, response) = try await session.data(from: url(nginx.http + "/a.json"))
    #expect(data.text == json)
    #expect((response as? HTTPURLResponse)?.value(forHTTPHeaderField: "Content-Encoding") == nil)
    #expect(try await session.data(from: url(nginx.http + "/large.bin")).0 == large)
  }

  @Test(arguments: Kind.allCases) func answersOneHopOnly(kind: Kind) async throws {
    let server = try ScriptedServer { request, connection in
      if request.target == "/moved" { return connection.reply(302, ["Location: /elsewhere"]) }
      let cookies = ["Set-Cookie: a=1; Expires=Wed, 01 Jan 2098 00:00:00 GMT", "Set-Cookie: b=2"]
      connection.reply(401, cookies + ["WWW-Authenticate: Basic realm=\"r\""], body: request.body)
    }
    #expect(try await kind.transport.send(HTTPRequest(url: url(server.origin + "/moved"))).status == 302)

    let reply = try await kind.transport.send(
      HTTPRequest(method: "PUT", url: url(server.origin), body: Data("sent".utf8)))
    #expect(reply.status == 401)
    #expect(reply.headers.values("Set-Cookie") == ["a=1; Expires=Wed, 01 Jan 2098 00:00:00 GMT", "b=2"])
    #expect(try await reply.body.collect().text == "sent")
    #expect(server.requests.current.map(\.method) == ["GET", "PUT"])
  }

  @Test(arguments: Kind.allCases) func reportsACutTransfer(kind: Kind) async throws {
    let server = try ScriptedServer { _, connection in
      connection.sendHead(200, ["Content-Length: 100"])
      connection.send("half")
    }
    let error = await urlError {
      _ = try await kind.transport.send(HTTPRequest(url: url(server.origin))).body.collect()
    }
    #expect(kind == .curl ? error?.code == .networkConnectionLost : error != nil)
  }

  @Test func verifiesCertificatesAndSharesOneHTTP2Connection() async throws {
    let nginx = try await Nginx()
    try nginx.www.write("a.txt", "secure")
    let request = HTTPRequest(url: url(nginx.https + "/a.txt"))
    #expect(await urlError { _ = try await Transports.standard.send(request) }?.code == .serverCertificateUntrusted)

    var options = TransportOptions()
    options.certificateFile = nginx.certificateAuthority
    let trusting = try Transports.curl(options)
    try await withThrowingTaskGroup(of: String.self) { group in
      for _ in 0..<10 { group.addTask { try await trusting.send(request).body.collect().text } }
      for try await text in group { #expect(text == "secure") }
    }
    #expect(await eventually { nginx.log.count == 10 })
    #expect(Set(nginx.log).count == 1)
    #expect(nginx.log[0].contains("HTTP/2"))
  }

  @Test func theLimitForAHostDoesNotHoldBackStreamsThatShareAConnection() async throws {
    let nginx = try await Nginx("limit_rate 1k;")
    try nginx.www.write("slow.bin", Data(count: 1_000_000))
    var options = TransportOptions()
    options.certificateFile = nginx.certificateAuthority
    let transport = try Transports.curl(options)
    var sent = HTTPRequest(url: url(nginx.https + "/slow.bin"))
    sent.connectionLimit = ConnectionLimit(session: ObjectIdentifier(nginx), perHost: 1)
    var replies: [HTTPReply] = []
    for _ in 0..<3 { replies.append(try await transport.send(sent)) }
    #expect(nginx.log.isEmpty)
    for reply in replies { reply.body.discard() }
  }

  @Test func theSystemsProxyIsUsedUnlessTheEnvironmentNamesOne() {
    #expect(Transports.usesSystemProxy(["HTTPSEnable": 1], environment: Environment([:])))
    #expect(Transports.usesSystemProxy(["ProxyAutoConfigEnable": 1], environment: Environment([:])))
    #expect(!Transports.usesSystemProxy(["HTTPSEnable": 0, "FTPPassive": 1], environment: Environment([:])))
    #expect(!Transports.usesSystemProxy(["HTTPSEnable": 1], environment: Environment(["https_proxy": "proxy"])))
  }

  #if os(Linux) || os(macOS)
    @Test(.enabled(if: Environment.process["FIXTURES_TEST_LIBCURL"] != nil)) func theLibcurlUnderTestIsTheOneAskedFor()
    {
      let wanted = Environment.process["FIXTURES_TEST_LIBCURL"] ?? ""
      #expect(String(cString: curl_version()).hasPrefix("libcurl/\(wanted) "))
    }
  #endif

  @Test func mapsConnectionFailures() async throws {
    let (socket, port) = try ScriptedServer.bindFreePort()
    defer { close(socket) }
    let garbage = try ScriptedServer { _, connection in connection.send("this is not HTTP\r\n\r\n") }
    let silent = try ScriptedServer { _, _ in }
    let expected: [String: URLError.Code] = [
      "http://127.0.0.1:\(port)/": .cannotConnectToHost, garbage.origin: .badServerResponse,
      silent.origin: .networkConnectionLost,
    ]
    for (address, code) in expected {
      #expect(await urlError { _ = try await Transports.standard.send(HTTPRequest(url: url(address))) }?.code == code)
    }
    withExtendedLifetime((garbage, silent)) {}
  }

  @Test func refusesAHeaderThatWouldStartAnother() async throws {
    let server = try ScriptedServer { _, connection in connection.reply() }
    let request = HTTPRequest(url: url(server.origin), headers: ["X-Name": "a\r\nX-Other: b"])
    #expect(await urlError { _ = try await Transports.standard.send(request) }?.code == .badURL)
    #expect(server.requests.current.isEmpty)
  }
}
