import Foundation
import LocalResourcesCore

/// How an app in another process sends one hop to its test's server. The hop travels inside a POST, so that no HTTP
/// client on the way can add to it or act on its reply.
package enum Relay {
  package static let path: String = "/~control/relay"
  package static let tokenHeader: String = "Fixture-Token"
  package static let addressVariable: String = "FIXTURES_TEST_URL"
  package static let tokenVariable: String = "FIXTURES_TEST_TOKEN"

  private static let lineHeader: String = "Fixture-Line"
  private static let fieldHeader: String = "Fixture-Fields"
  private static let framedHeader: String = "Fixture-Framed"
  private static let problemHeader: String = "Fixture-Problem"
  /// Apple's URLSession holds back the first 512 bytes of a type that it may have to guess.
  private static let unsniffed: HTTPHeaders = [
    "Content-Type": "application/x-fixture-relay", "X-Content-Type-Options": "nosniff",
  ]

  static func wrap(_ request: HTTPRequest, to address: URL, token: String) -> HTTPRequest {
    var headers = head(line: request.method + " " + request.url.absoluteString, request.headers)
    headers[tokenHeader] = token
    var wrapped = HTTPRequest(method: "POST", url: address, headers: headers, body: request.body)
    // The test may hold the connections for good, so a wait for one counts towards the timeout.
    wrapped.onProgress = { [report = request.onProgress] in if case .queued = $0 {} else { report?($0) } }
    return wrapped
  }

  package static func request(headers: HTTPHeaders, body: Data) -> HTTPRequest? {
    let (method, link) = (headers[lineHeader] ?? "").cut(at: " ")
    return link.flatMap { URL(string: $0) }.map {
      HTTPRequest(method: method, url: $0, headers: fields(in: headers), body: body)
    }
  }

  /// A stream may end in an error, so it travels in frames.
  package static func wrap(_ reply: HTTPReply) -> HTTPReply {
    var wrapped = HTTPReply(status: 200, headers: head(line: String(reply.status), reply.headers), body: reply.body)
    if case .stream(let stream) = reply.body {
      wrapped.headers[framedHeader] = "yes"
      wrapped.body = .stream(FramingBody(stream))
    }
    return wrapped
  }

  package static func wrap(_ error: URLError) -> HTTPReply {
    var headers = unsniffed
    headers[lineHeader] = "failed \(error.code.rawValue)"
    headers[problemHeader] = error.problem?.rawValue
    return HTTPReply(
      status: 200, headers: headers,
      body: .data(Data((error.userInfo[NSLocalizedDescriptionKey] as? String ?? "").utf8)))
  }

  static func reply(in wrapped: HTTPReply) async throws -> HTTPReply {
    let (word, code) = (wrapped.headers[lineHeader] ?? "").cut(at: " ")
    guard let status = word.wholeNumber else {
      let message = String(decoding: try await wrapped.body.collect(), as: UTF8.self)
      guard let code = code.flatMap({ Int($0) }).flatMap(URLError.Code.init(rawValue:)) else {
        throw URLError(
          .badServerResponse,
          "The test's server refused the request with \(wrapped.status). \(Wording.printable(String(message.prefix(200))))"
        )
      }
      throw message.isEmpty
        ? URLError(code)
        : URLError(code, message, problem: wrapped.headers[problemHeader].flatMap(URLError.Problem.init))
    }
    let body = wrapped.headers[framedHeader] == nil ? wrapped.body : .stream(UnframingBody(wrapped.body.pieces()))
    return HTTPReply(status: status, headers: fields(in: wrapped.headers), body: body)
  }

  private static func head(line: String, _ headers: HTTPHeaders) -> HTTPHeaders {
    let text = headers.fields.map { $0.name + "\0" + $0.value + "\0" }.joined()
    var head = unsniffed
    (head[lineHeader], head[fieldHeader]) = (line, Data(text.utf8).base64EncodedString())
    return head
  }

  private static func fields(in wrapper: HTTPHeaders) -> HTTPHeaders {
    let words = String(decoding: Data(base64Encoded: wrapper[fieldHeader] ?? "") ?? Data(), as: UTF8.self)
      .pieces(separatedBy: "\0")
    return HTTPHeaders(stride(from: 1, to: words.count, by: 2).map { HTTPHeaders.Field(words[$0 - 1], words[$0]) })
  }
}

/// The app's end.
package struct RelayTransport: Transport {
  private let address: URL
  private let token: String
  private let carrier: any Transport

  /// Nil without the variables.
  /// - Parameter prefersCurl: False takes `URLSession`, as the platforms without libcurl do.
  package init?(environment: Environment, prefersCurl: Bool = true) throws {
    guard let server = environment[Relay.addressVariable] else { return nil }
    guard let token = environment[Relay.tokenVariable], let address = URL(string: server.trimmed + Relay.path),
      Origin(address) != nil
    else {
      throw FixtureError(
        "\(Relay.addressVariable) or \(Relay.tokenVariable) is wrong. Launch the app with all of the server's `environment`."
      )
    }
    var options = TransportOptions()
    options.proxy = { _ in nil }
    // Each request that the test holds keeps a connection, which needs one descriptor, as the address is a number.
    options.maxConnections = min(options.maxConnections * 4, 1000)
    let configuration: URLSessionConfiguration = .ephemeral
    configuration.httpMaximumConnectionsPerHost = options.maxConnections
    self.address = address
    self.token = token.trimmed
    carrier = (prefersCurl ? try? Transports.curl(options) : nil) ?? SessionTransport(like: configuration)
  }

  package var server: Origin? { Origin(address) }

  package func send(_ request: HTTPRequest) async throws -> HTTPReply {
    let wrapped: HTTPReply
    do {
      wrapped = try await carrier.send(Relay.wrap(request, to: address, token: token))
    } catch let error as URLError where error.code == .cannotConnectToHost {
      throw URLError(.cannotConnectToHost, "The test that launched this app has gone, and its fixtures with it.")
    }
    return try await Relay.reply(in: wrapped)
  }
}

// A frame is a line with a number. If that is a length, so many bytes follow; if it is negative, it is a `URLError`'s code.

final class FramingBody: BodyStream {
  private let source: any BodyStream
  private let hasFailed: Synchronized<Bool> = .init(false)

  init(_ source: any BodyStream) { self.source = source }

  func next() async throws -> Data? {
    guard !hasFailed.current else { return nil }
    do {
      return try await source.next().map { Data("\($0.count)\n".utf8) + $0 }
    } catch {
      hasFailed.withLock { $0 = true }
      return Data("\(min(URLError(wrapping: error).code.rawValue, -1))\n".utf8)
    }
  }

  func stop(_ cause: URLError) { source.stop(cause) }
}

/// Gives the pieces as they were sent. A stream has one reader, which is all that guards the buffer.
final class UnframingBody: BodyStream, @unchecked Sendable {
  private let source: any BodyStream
  private var buffer: Data = .init()

  init(_ source: any BodyStream) { self.source = source }

  func next() async throws -> Data? {
    while true {
      if let end = buffer.prefix(24).firstIndex(of: .lineFeed) {
        guard let number = Int(String(decoding: buffer[..<end], as: UTF8.self)) else {
          throw URLError(.cannotParseResponse)
        }
        guard number >= 0 else { throw URLError([number].compactMap(URLError.Code.init(rawValue:)).first ?? .unknown) }
        if buffer.endIndex - end > number {
          defer { buffer = buffer[(end + 1 + number)...] }
          return Data(buffer[(end + 1)...].prefix(number))
        }
      }
      guard let more = try await source.next() else {
        guard buffer.isEmpty else { throw URLError(.networkConnectionLost) }
        return nil
      }
      buffer = buffer.isEmpty ? more : Data(buffer) + more
    }
  }

  func stop(_ cause: URLError) { source.stop(cause) }
}
