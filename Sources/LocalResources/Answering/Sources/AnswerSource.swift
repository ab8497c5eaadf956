import Foundation
import LocalResourcesNetwork

/// Somewhere that replies come from. A request asks its sources in order, and the first offer wins.
protocol AnswerSource: Sendable {
  /// Nil leaves the request to the next source, perhaps with a patch for that one's reply.
  func offer(for request: KeyedRequest) throws -> Offer?
}

/// A source's answer, and where that comes from.
struct Offer {
  let tier: FixtureTier
  var file: String?
  let answer: Answer
}

/// Answers the requests for pictures that no file answers.
struct PlaceholderSource: AnswerSource {
  func offer(for request: KeyedRequest) throws -> Offer? {
    guard Placeholder.isWanted(by: request.key) == true else { return nil }
    request.journalLine.note([.placeholder])
    return Offer(tier: .stub, answer: Answer { .ready(try request.served(Placeholder.reply(for: request.key))) })
  }
}

/// Asks the real server.
struct NetworkSource: AnswerSource {
  let transport: any Transport

  func offer(for request: KeyedRequest) throws -> Offer? {
    guard request.purpose == .load, try !request.store.holdsBack(request.key) else { return nil }
    guard !request.http.carriesStandIn else {
      throw FixtureError(
        "\(request.key) has no fixture, and carries a token from a recording, which the real server would refuse. "
          + "Record it together with its sign-in, with FIXTURES_MODE=rerecord.")
    }
    return request.fetching { try await transport.send(request.outgoing) }
  }
}

/// Changes a whole reply. For a stub or a file, that is before ranges, conditions and faults apply to it.
package typealias ReplyEdit = @Sendable (HTTPReply, _ isFetched: Bool) throws -> HTTPReply

/// Sees each whole reply of a stub or a file, and may change it.
package typealias Interceptor = @Sendable (RequestKey, HTTPReply, _ file: String?) throws -> HTTPReply

/// One hop's request, as the sources see it. They are asked one after another, and only then is the reply made, which
/// is all that guards the variables.
final class KeyedRequest: @unchecked Sendable {
  enum Purpose {
    case load
    /// As if offline, for `passthrough` hosts too.
    case loadLocally
    /// For a caller that only asks. Nothing waits or is fetched, and no sequence moves on.
    case look
  }

  /// A patch in a file, which lies on top of whatever answers in the end.
  struct Layer {
    let match: Match
    let file: FixtureFile
    let recipe: Recipe
    let fault: Fault?
  }

  let http: HTTPRequest
  let store: FixtureStore
  let purpose: Purpose
  let journalLine: Journal.Line
  private(set) var key: RequestKey
  var stub: (steps: [StubReply], hit: PatternTable<Stub>.Hit)?
  /// The topmost first.
  private(set) var layers: [Layer] = []
  /// The files that the reply under the layers is from.
  var match: Match?
  var interceptor: Interceptor?
  /// In the order in which they apply.
  private var patches: [ReplyPatch] = []
  private let edit: ReplyEdit?

  init(
    _ http: HTTPRequest, key: RequestKey, store: FixtureStore, purpose: Purpose, edit: ReplyEdit? = nil,
    journalLine: Journal.Line
  ) {
    self.http = http
    self.key = key
    self.store = store
    self.purpose = purpose
    self.edit = edit
    self.journalLine = journalLine
  }

  /// What to send to a server, whose 206 or 304 would be about the reply without its patches.
  var outgoing: HTTPRequest { patches.isEmpty ? http : http.askingForWhole }

  /// Adds a patch that applies before the others. If it is from files, they answer no more.
  func add(_ patch: ReplyPatch, from layer: Layer? = nil) {
    patches.insert(patch, at: 0)
    guard let layer else { return }
    layers.append(layer)
    key.patchPaths += layer.match.files.map(\.path)
  }

  /// A stub's or a file's reply, as a good server would send it.
  /// - Parameter isWhole: If not, no range can be cut from it.
  func served(_ original: HTTPReply, from file: String? = nil, isWhole: Bool = true) throws -> HTTPReply {
    var reply = patches.isEmpty ? original : try patched(original, from: file)
    if let interceptor { reply = try interceptor(key, reply, file) }
    return try purpose == .look
      ? reply : (edit?(reply, false) ?? reply).served(to: isWhole ? http : http.askingForWhole)
  }

  /// A reply that is on its way from the network.
  func fetching(_ fetch: @escaping @Sendable () async throws -> HTTPReply) -> Offer {
    let answer = Answer.pending { [self] in
      var reply = try await fetch()
      guard !patches.isEmpty else { return try edit?(reply, true) ?? reply }
      reply.body = .data(try await reply.body.collect())
      return try served(reply)
    }
    return Offer(tier: .network, answer: answer)
  }

  private func patched(_ reply: HTTPReply, from file: String?) throws -> HTTPReply {
    guard http.method != "HEAD" || reply.body.length != 0 else { return reply }
    journalLine.note([.patch])
    return try patches.reduce(reply) { try $1.apply(to: $0, from: file) }
  }
}
