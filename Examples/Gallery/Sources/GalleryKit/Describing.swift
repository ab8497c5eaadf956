import Foundation

#if canImport(FoundationNetworking)
  import FoundationNetworking
#endif

/// Asks for a description of the gallery, and shows its words as they come.
package struct Describe: SideEffect {
  package init() {}

  package func sideEffect(_ store: Store) async throws {
    guard let url = URL(string: "https://api.example.com/describe") else { return }
    var request = URLRequest(url: url)
    request.httpMethod = "POST"
    let (pieces, continuation) = AsyncThrowingStream<Data, any Error>.makeStream()
    let session = URLSession(
      configuration: store.dependencies.session.configuration, delegate: Listener(continuation), delegateQueue: nil)
    session.dataTask(with: request).resume()
    session.finishTasksAndInvalidate()
    var received = Data()
    for try await piece in pieces {
      received += piece
      await store.dispatch(SetDescription(text: Self.words(in: received) + " ..."))
    }
    await store.dispatch(SetDescription(text: Self.words(in: received)))
  }

  private static func words(in events: Data) -> String {
    String(decoding: events, as: UTF8.self).split(separator: "\n").map { $0.dropFirst("data: ".count) }.joined(
      separator: " ")
  }
}

private final class Listener: NSObject, URLSessionDataDelegate {
  private let continuation: AsyncThrowingStream<Data, any Error>.Continuation

  init(_ continuation: AsyncThrowingStream<Data, any Error>.Continuation) { self.continuation = continuation }

  func urlSession(_ session: URLSession, dataTask: URLSessionDataTask, didReceive data: Data) {
    continuation.yield(data)
  }

  func urlSession(_ session: URLSession, task: URLSessionTask, didCompleteWithError error: (any Error)?) {
    continuation.finish(throwing: error)
  }
}
