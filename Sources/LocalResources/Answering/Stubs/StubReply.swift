import Foundation

/// What a stub answers with. Like a file, it gets a Content-Length and answers ranges.
public struct StubReply: Sendable {
  enum Content {
    case reply(HTTPReply)
    case chunks(head: HTTPReply, [Data])
    case file(StubbedFile)
    case placeholder
    case sequence([StubReply])
    case invalid(FixtureError)
  }

  let content: Content
  var fault: Fault?

  /// A reply with no body.
  public static func status(_ status: Int, headers: [String: String] = [:]) -> StubReply {
    make(Data(), contentType: nil, status: status, headers: headers)
  }

  /// Plain text, in UTF-8.
  public static func text(_ text: String, status: Int = 200, headers: [String: String] = [:]) -> StubReply {
    make(Data(text.utf8), contentType: "text/plain; charset=utf-8", status: status, headers: headers)
  }

  /// Bytes. Without a `contentType`, the first bytes decide it.
  public static func data(_ data: Data, contentType: String? = nil, status: Int = 200, headers: [String: String] = [:])
    -> StubReply
  {
    make(data, contentType: contentType ?? MediaType.sniff(data) ?? MediaType.unknown, status: status, headers: headers)
  }

  /// Server-sent events, one for each string, which arrive one at a time.
  public static func events(_ events: [String]) -> StubReply {
    data(Data(events.map(serverSent).joined().utf8), contentType: "text/event-stream")
  }

  static func serverSent(_ event: String) -> String {
    (event.isEmpty ? [""] : TextFile.lines(of: event)).map { "data: \($0)\n" }.joined() + "\n"
  }

  /// Text that arrives in these pieces, with no Content-Length. Add ``Fault/interval(_:)`` to space them out.
  public static func chunks(
    _ pieces: [String], contentType: String = "text/plain; charset=utf-8", status: Int = 200,
    headers: [String: String] = [:]
  ) -> StubReply {
    chunks(data: pieces.map { Data($0.utf8) }, contentType: contentType, status: status, headers: headers)
  }

  /// Bytes that arrive in these pieces, with no Content-Length. Without a `contentType`, the first bytes decide it.
  public static func chunks(
    data pieces: [Data], contentType: String? = nil, status: Int = 200, headers: [String: String] = [:]
  ) -> StubReply {
    let type = contentType ?? pieces.first.flatMap(MediaType.sniff) ?? MediaType.unknown
    let empty = make(Data(), contentType: type, status: status, headers: headers)
    guard case .reply(let head) = empty.content, HTTPReply.allowsBody(status: status) else { return empty }
    return StubReply(content: .chunks(head: head, pieces))
  }

  /// A file, by its path inside one of the service's folders. `status` and `headers` win over those in its `.headers`.
  public static func file(_ path: String, status: Int? = nil, headers: [String: String] = [:]) -> StubReply {
    let checked: StubReply = .status(status ?? 200, headers: headers)
    guard case .reply(let head) = checked.content else { return checked }
    return StubReply(content: .file(StubbedFile(path: path, status: status, headers: head.headers)))
  }

  /// A PNG of the size that the URL names, in colours that come from the URL. A request for data passes it by.
  public static var placeholder: StubReply { StubReply(content: .placeholder) }

  /// Fails with this `URLError`.
  public static func failure(_ code: URLError.Code) -> StubReply { status(200).with(.error(code)) }

  /// One reply after another. The last one repeats, and ``FixtureService/reset()`` starts over.
  public static func sequence(_ replies: [StubReply]) -> StubReply {
    guard !replies.isEmpty else {
      return StubReply(content: .invalid(FixtureError("A stub's sequence is empty. Give it a reply.")))
    }
    return StubReply(content: .sequence(replies.flatMap(\.steps)))
  }

  /// The same reply, with faults.
  public func with(_ faults: Fault...) -> StubReply {
    StubReply(content: content, fault: faults.reduce(fault ?? Fault()) { $0.adding($1) })
  }

  /// The replies in order, none of them a sequence.
  var steps: [StubReply] {
    guard case .sequence(let replies) = content else { return [self] }
    return fault.map { fault in replies.map { $0.with(fault) } } ?? replies
  }

  private static func make(_ body: Data, contentType: String?, status: Int, headers: [String: String]) -> StubReply {
    var fields = HTTPHeaders(headers)
    if let contentType, fields["Content-Type"] == nil { fields["Content-Type"] = contentType }
    guard (200...999).contains(status), fields.fields.allSatisfy(\.isValid) else {
      let problem = "A stub needs a status from 200 to 999 (it has \(status)), and headers of one line each."
      return StubReply(content: .invalid(FixtureError(problem)))
    }
    return StubReply(content: .reply(HTTPReply(status: status, headers: fields, body: .data(body))))
  }
}

/// What a stub's closure is given.
public struct StubRequest: Sendable {
  /// The request, with the whole body in `httpBody`, however it was sent.
  public let request: URLRequest
  /// The values of the pattern's `:name` segments, decoded.
  public let parameters: [String: String]

  /// Decodes the request's JSON body.
  public func decode<Value: Decodable>(_ type: Value.Type, decoder: JSONDecoder = JSONDecoder()) throws -> Value {
    try decoder.decode(type, from: request.httpBody ?? Data(), name: "The request's body")
  }
}

enum Stub: Sendable {
  case replies([StubReply])
  case closure(@Sendable (StubRequest) async throws -> StubReply)
}

/// What a stub adds to the file that it names.
struct StubbedFile: Sendable {
  let path: String
  var status: Int?
  var headers: HTTPHeaders = .init()
  var fault: Fault?
  /// The values of the pattern's `:name` segments, for a template.
  var parameters: [String: String] = [:]
}
