import Foundation

/// Changes a whole reply. For a stub or a file, that is before ranges, conditions and faults apply to it.
package typealias ReplyEdit = @Sendable (HTTPReply, _ isFetched: Bool) throws -> HTTPReply

/// One hop's request, as the sources see it.
final class KeyedRequest: Sendable {
  let http: HTTPRequest
  let key: RequestKey
  let mayUseNetwork: Bool
  let journalLine: Journal.Line
  var store: FixtureStore { stage.store }
  /// What to send to a server, whose 206 or 304 would be about the reply without its patches.
  var outgoing: HTTPRequest { patches.count > 0 ? http.askingForWhole : http }
  private let stage: Stage
  /// In the order in which they apply.
  private let patches: [ReplyPatch]
  private let edit: ReplyEdit?

  init(
    _ http: HTTPRequest, key: RequestKey, stage: Stage, mayUseNetwork: Bool, patches: [ReplyPatch] = [],
    edit: ReplyEdit?,
    journalLine: Journal.Line
  ) {
    self.http = http
    self.key = key
    self.stage = stage
    self.mayUseNetwork = mayUseNetwork
    self.patches = patches
    self.edit = edit
    self.journalLine = journalLine
  }

  /// The first offer of the sources. Under a patch in a file, the stubs have had their turn.
  func firstOffer() throws -> Offer? {
    var index: Int = key.patchPaths.count > 0 ? 1 : 0
    while index < stage.sources.count {
      if let offer = try stage.sources[index].offer(for: self) { return offer }
      index &+= 1
    }
    return nil
  }

  /// The same request, with a patch that applies before its others.
  /// - Parameter files: Those that the patch is from, which then no longer answer.
  func under(_ patch: ReplyPatch, in files: [FixtureFile] = []) -> KeyedRequest {
    KeyedRequest(
      http, key: key.under(files), stage: stage, mayUseNetwork: mayUseNetwork, patches: [patch] + patches, edit: edit,
      journalLine: journalLine)
  }

  /// A stub's or a file's reply, as a good server would send it.
  func served(_ original: HTTPReply, from file: String? = nil) throws -> HTTPReply {
    let reply: HTTPReply = patches.count > 0 ? try patched(original, from: file) : original
    return try (edit?(reply, false) ?? reply).served(to: http)
  }

  /// A reply that is on its way from the network.
  func fetching(_ fetch: @escaping @Sendable () async throws -> HTTPReply) -> Offer {
    let answer: Answer = .pending { [self] in
      var reply: HTTPReply = try await fetch()
      guard patches.count > 0 else { return try edit?(reply, true) ?? reply }
      reply.body = .data(try await reply.body.collect())
      return try served(reply)
    }
    return Offer(tier: .network, answer: answer)
  }

  private func patched(_ reply: HTTPReply, from file: String? = nil) throws -> HTTPReply {
    guard http.method != "HEAD" || reply.body.length != 0 else { return reply }
    journalLine.note([.patch])
    return try patches.reduce(reply) { try $1.apply(to: $0, from: file) }
  }
}
