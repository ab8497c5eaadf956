import Foundation

/// Somewhere that replies come from. The pipeline asks its sources in order, and the first offer wins.
protocol AnswerSource: Sendable {
  /// Nil leaves the request to the next source.
  func offer(for request: KeyedRequest) throws -> Offer?
}

/// A source's answer, and where that comes from.
struct Offer {
  let tier: FixtureTier
  var file: String?
  let answer: Answer
}

/// Changes a whole reply. For a stub or a file, that is before ranges, conditions and faults apply to it.
package typealias ReplyEdit = @Sendable (HTTPReply, _ isFetched: Bool) throws -> HTTPReply

/// One hop's request, as the sources see it.
final class KeyedRequest: Sendable {
  let http: HTTPRequest
  let key: RequestKey
  let store: FixtureStore
  let mayUseNetwork: Bool
  let journalLine: Journal.Line
  private let edit: ReplyEdit?

  init(
    _ http: HTTPRequest, key: RequestKey, store: FixtureStore, mayUseNetwork: Bool, edit: ReplyEdit?,
    journalLine: Journal.Line
  ) {
    self.http = http
    self.key = key
    self.store = store
    self.mayUseNetwork = mayUseNetwork
    self.edit = edit
    self.journalLine = journalLine
  }

  /// A stub's or a file's reply, as a good server would send it.
  func served(_ reply: HTTPReply) throws -> HTTPReply { try (edit?(reply, false) ?? reply).served(to: http) }

  /// A reply that is on its way from the network.
  func fetching(_ fetch: @escaping @Sendable () async throws -> HTTPReply) -> Offer {
    let answer: Answer = .pending { [edit] in
      let reply: HTTPReply = try await fetch()
      return try edit?(reply, true) ?? reply
    }
    return Offer(tier: .network, answer: answer)
  }
}
