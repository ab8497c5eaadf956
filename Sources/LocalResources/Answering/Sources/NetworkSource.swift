import Foundation
import LocalResourcesNetwork

/// Asks the real server.
struct NetworkSource: AnswerSource {
  let transport: any Transport

  func offer(for request: KeyedRequest) throws -> Offer? {
    guard request.mayUseNetwork, try !request.store.holdsBack(request.key) else { return nil }
    return request.fetching { try await transport.send(request.outgoing) }
  }
}
