import Foundation
import TestSupport
import Testing

@testable import LocalResources
@testable import LocalResourcesCore
@testable import LocalResourcesNetwork

@Suite(.timeLimit(.minutes(2))) struct EncodingTests {
  private static let tools = [("gzip", "gzip"), ("br", "brotli"), ("zstd", "zstd")]
  private let sample = Data((0..<20_000).map(String.init).joined(separator: " ").utf8)

  private func fetch(_ body: Data, encoding: String, method: String = "GET") async throws -> Data {
    let server = try ScriptedServer { _, connection in
      connection.reply(200, ["Content-Encoding: \(encoding)"], body: body)
    }
    defer { server.stop() }
    let reply = try await Transports.standard.send(HTTPRequest(method: method, url: url(server.origin)))
    #expect(reply.headers["Content-Encoding"] == nil)
    return try await reply.body.collect()
  }

  @Test(arguments: tools) func aReplyMayInflateFar(encoding: String, tool: String) async throws {
    let zeros = Data(count: 100_000_000)
    let isSame = try await fetch(compressed(zeros, by: tool), encoding: encoding) == zeros
    #expect(isSame)
  }

  @Test(arguments: tools) func halfAStreamIsAnError(encoding: String, tool: String) async throws {
    let packed = try await compressed(sample, by: tool)
    for count in [1, packed.count / 2, packed.count - 1] {
      let error = await urlError { _ = try await fetch(packed.prefix(count), encoding: encoding) }
      #expect(error?.code == .cannotDecodeContentData, "\(count) bytes")
    }
    #expect(await urlError { _ = try await fetch(sample, encoding: encoding) }?.code == .cannotDecodeContentData)
  }

  @Test(arguments: tools) func tinyBodiesAreDecoded(encoding: String, tool: String) async throws {
    for plain in [Data(), Data("x".utf8)] {
      #expect(try await fetch(compressed(plain, by: tool), encoding: encoding) == plain)
    }
    #expect(try await fetch(Data(), encoding: encoding).isEmpty)
  }

  @Test(arguments: ["UTF-8", "none", "binary", "identity", ""]) func anEncodingThatIsNoneIsIgnored(name: String)
    async throws
  {
    #expect(try await fetch(sample, encoding: name) == sample)
  }

  @Test func encodingsAreReadAsBrowsersReadThem() async throws {
    let packed = try await compressed(sample)
    #expect(try await fetch(packed, encoding: "X-GZIP, UTF-8") == sample)
    #expect(try await fetch(compressed(packed, by: "brotli"), encoding: "gzip, br") == sample)
    #expect(try await fetch(packed + packed, encoding: "gzip") == sample + sample)
    #expect(try await fetch(packed + Data("\n".utf8), encoding: "gzip") == sample)
    // "a", with zlib's wrapper and without it.
    #expect(try await fetch(Data([0x78, 0x9C, 0x4B, 4, 0, 0, 0x62, 0, 0x62]), encoding: "deflate").text == "a")
    #expect(try await fetch(Data([0x4B, 4, 0]), encoding: "deflate").text == "a")
    #expect(await urlError { _ = try await fetch(packed, encoding: "compress") }?.code == .cannotDecodeContentData)
  }

  @Test(arguments: ["HTTP/1.1 200 OK\r\n", "HTTP/1.1 200 OK\r\nContent-Ty", "HTTP/1.1 204 No Content\r\nA: b\r\n"])
  func aCutInsideTheHeadersIsAnErrorAndSavesNothing(sent: String) async throws {
    let (server, files) = (try ScriptedServer { _, connection in connection.send(sent) }, try Scratch())
    #expect(try await files.service(.record).failure(server.origin)?.code == .networkConnectionLost)
    #expect(files.files.isEmpty)
    server.stop()
  }
}
