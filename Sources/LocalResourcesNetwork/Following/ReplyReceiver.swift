import Foundation
import LocalResourcesCore

/// The far end of a request: a `URLSession` task, a caller of `data(for:)`, or a client of the server. It calls its
/// runner's ``RequestRunner/end()`` once it has the last byte.
package protocol ReplyReceiver: Sendable {
  /// Offers a reply that is ready, on the thread that started the request. Returns false to get it by ``take(_:)``.
  func takeAtOnce(_ reply: HTTPReply) throws -> Bool

  func take(_ reply: HTTPReply) async throws

  /// Called once at most, from any thread, and never after the runner's end.
  func fail(_ error: URLError)
}
