import Foundation
import LocalResourcesNetwork

/// Asks the real server.
struct NetworkSource: AnswerSource {
  let transport: any Transport

  func offer(for request: KeyedRequest) -> Offer? {
    request.mayUseNetwork ? request.fetching { try await transport.send(request.outgoing) } : nil
  }
}
