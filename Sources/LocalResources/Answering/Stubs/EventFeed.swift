import Foundation
import LocalResourcesNetwork

/// A stream that the test feeds. Get one from ``FixtureService/stream(_:contentType:)``.
///
/// What is sent goes to every request that is open, or if there is none, to the next that comes.
public final class EventFeed: Sendable {
  /// A nil piece ends the stream.
  fileprivate typealias Piece = Result<Data?, URLError>

  /// Takes its stub away.
  package let registration: Registration
  private let framing: EventFraming?
  private let pieces: Broadcast<Piece> = .init()

  init(contentType: String, register: (Stub) -> Registration) {
    framing = EventFraming(contentType: contentType)
    registration = register(
      .closure { [pieces] asked in
        let empty: StubReply = .data(Data(), contentType: contentType)
        guard case .reply(var reply) = empty.content, asked.request.httpMethod != "HEAD" else { return empty }
        reply.body = .stream(FedBody(pieces))
        return StubReply(content: .reply(reply))
      })
  }

  /// Sends one server-sent event or JSON line. In a stream of any other type, the text goes as it is.
  /// - Parameters:
  ///   - text: The event's data, or the line without its end.
  ///   - event: The type of a server-sent event.
  public func send(_ text: String, event: String? = nil) {
    let type = event.map { "event: " + TextFile.lines(of: $0).joined(separator: " ") + "\n" } ?? ""
    let piece: String =
      switch framing {
      case .serverSent: type + StubReply.serverSent(text)
      case .lines: text + "\n"
      case nil: text
      }
    send(Data(piece.utf8))
  }

  /// Sends these very bytes.
  public func send(_ data: Data) { if !data.isEmpty { pieces.send(.success(data)) } }

  /// Ends the stream, or breaks it off with a `URLError`. A request that comes later gets what is sent later.
  public func finish(error: URLError.Code? = nil) {
    pieces.send(error.map { .failure(URLError($0)) } ?? .success(nil), isLast: true)
  }

  /// Returns once `count` requests in all have come.
  /// - Throws: `FixtureError` if they have not within `timeout`.
  public func waitForRequests(_ count: Int = 1, timeout: Duration = .seconds(10)) async throws {
    try await pieces.waitForConnections(count, timeout: timeout)
  }
}

private final class FedBody: BodyStream {
  private let source: Broadcast<EventFeed.Piece>
  private let inbox: Inbox<EventFeed.Piece>

  init(_ source: Broadcast<EventFeed.Piece>) {
    self.source = source
    inbox = source.join()
  }

  deinit { source.leave(inbox) }

  func next() async throws -> Data? {
    let waiting = inbox.take()
    let piece = if let waiting { waiting } else { try await RequestRunner.resting { try await inbox.next() } }
    // A reader may ask again after the end.
    if case .success(nil) = piece { inbox.put(piece) }
    return try piece.get()
  }

  func stop(_ cause: URLError) { source.leave(inbox) }
}
