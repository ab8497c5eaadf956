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
    var reply = reply
    // Or a browser might go on showing a file that has been edited.
    if reply.headers["Cache-Control"]?.contains("no-store") != true { reply.headers["Cache-Control"] = "no-cache" }
    if kind == .plain || kind == .proxied {
      responder.crossOrigin.apply(to: &reply.headers, for: request.headers, keepsStored: kind == .proxied)
    }
    return reply
  }

  func reply(for error: URLError) -> HTTPReply {
    guard kind != .relayed else { return Relay.wrap(error) }
    return responder.reply(for: error, at: runner.url)
  }
}
