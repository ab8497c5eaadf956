import Foundation
import LocalResources
import LocalResourcesNetwork

/// One request, from the moment it has been read to the last byte of its reply.
final class Exchange: Sendable {
  enum Kind {
    case plain, proxied, control
    /// From an app's `connectToTest()`.
    case relayed
  }

  let request: IncomingRequest
  /// Through it the service's `idle()` and `goOffline()` see the request.
  let runner: RequestRunner
  let answer: Answer
  private let responder: Responder
  private let kind: Kind

  init(request: IncomingRequest, runner: RequestRunner, answer: Answer, responder: Responder, kind: Kind) {
    self.request = request
    self.runner = runner
    self.answer = answer
    self.responder = responder
    self.kind = kind
  }

  /// `reply` with the headers that are the server's own business.
  func finished(_ reply: HTTPReply) -> HTTPReply {
    var reply: HTTPReply = reply
    // Or a browser might go on showing a file that has been edited.
    if reply.headers["Cache-Control"]?.contains("no-store") != true { reply.headers["Cache-Control"] = "no-cache" }
    if kind == .plain || kind == .proxied {
      responder.crossOrigin.apply(to: &reply.headers, for: request.headers, keepsStored: kind == .proxied)
    }
    return reply
  }

  /// What to send in place of a reply. If its body is a stream, the connection is to break before that body.
  func reply(for error: URLError) -> HTTPReply {
    guard kind != .relayed else { return Relay.wrap(error) }
    guard error.userInfo[NSLocalizedDescriptionKey] != nil else {
      // A scripted fault. Clients silently repeat a request that got no byte back, which would hide it.
      let headers: HTTPHeaders = ["Content-Length": "1", "Fixture-Error": String(error.code.rawValue)]
      return HTTPReply(status: 502, headers: headers, body: .stream(ReplyBody.data(Data()).pieces()))
    }
    responder.onFailure?(error.message)
    let status: Int =
      switch error.problem {
      case .miss: 404
      case .badFixture, .stray: 500
      case nil: error.code == .badURL ? 400 : 502
      }
    return Refusal(status, error.message + (status == 404 ? responder.advice(onMissing: runner.url) : "")).reply
  }
}
