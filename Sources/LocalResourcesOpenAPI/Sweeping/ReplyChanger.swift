import Foundation
import LocalResources

/// Takes note of the first run's replies, and changes one in each later run.
final class ReplyChanger: Sendable {
  /// Its tree is only read once the trials have been made.
  struct Reply: @unchecked Sendable {
    let name: String
    let operation: APIOperation
    /// How often the first run got it. No more are changed, so that a poll ends.
    let count: Int
    let body: Data
    let root: JSONNode
  }

  struct Trial: Sendable, CustomStringConvertible {
    let reply: Reply
    let pointer: JSONPointer
    let change: SweepFinding.Change

    var description: String { "\(reply.operation.name) when \(change.phrase(at: pointer.description))" }

    func finding(_ error: any Error) -> SweepFinding {
      SweepFinding(request: reply.operation.name, pointer: pointer.description, change: change, error: error)
    }
  }

  private struct State {
    var first: [(name: String, method: String, url: NormalizedURL, reply: HTTPReply)] = []
    var trial: Trial?
    var appliedCount: Int = 0
    /// How many replies the stubs have given in this run, by operation.
    var stubbed: [String: Int] = [:]
  }

  private static let trialLimit: Int = 100_000

  private let description: APIDescription
  private let state: Synchronized<State> = .init(State())

  init(_ description: APIDescription) { self.description = description }

  var hasApplied: Bool { state.withLock { $0.appliedCount > 0 } }

  func start(_ trial: Trial?) { state.withLock { $0 = State(trial: trial) } }

  @Sendable func take(_ key: RequestKey, _ reply: HTTPReply, from file: String?) throws -> HTTPReply {
    try state.withLock { state in
      // A URL may have a new id in it in every run, so a reply is known by its file, or else by its turn.
      var name = (description.operations(key.method, at: key.url).first?.name ?? "") + " " + (file ?? "")
      if file == nil {
        state.stubbed[name, default: 0] += 1
        name += " \(state.stubbed[name, default: 0])"
      }
      guard key.method != "HEAD", reply.body.length != nil else { return reply }
      guard let trial = state.trial else {
        state.first.append((name, key.method, key.url, reply))
        return reply
      }
      guard name == trial.reply.name, state.appliedCount < trial.reply.count else { return reply }
      let body = try reply.body.stored()
      let root = body == trial.reply.body ? trial.reply.root : JSONNode.root(of: body)
      guard let node = root?[trial.pointer] else { return reply }
      var changed = reply
      withExtendedLifetime(root) { changed.replaceBody(with: trial.change.applied(to: node, in: body)) }
      state.appliedCount += 1
      return changed
    }
  }

  func trials() throws -> [Trial] {
    let first = state.withLock { $0.first }
    let origins = description.origins(among: first.map { ($0.method, $0.url) })
    var trials: [Trial] = []
    var counts = Dictionary(first.map { ($0.name, 1) }, uniquingKeysWith: +)
    for (name, method, url, reply) in first where origins.contains(url.origin) {
      guard let count = counts.removeValue(forKey: name), let operation = description.operations(method, at: url).first,
        let schema = operation.schema(for: reply),
        case let body = try reply.body.stored(), let root = JSONNode.root(of: body)
      else { continue }
      let changes = try AllowedChanges(in: root, schema: schema, by: Validator(schemas: description.schemas))
      let known = Reply(name: name, operation: operation, count: count, body: body, root: root)
      trials += changes.found.map { Trial(reply: known, pointer: $0, change: $1) }
      guard trials.count <= Self.trialLimit else {
        throw FixtureError("The sweep would take more than \(Self.trialLimit) runs. Sweep fewer requests at a time.")
      }
    }
    guard trials.isEmpty else { return trials }
    let cause =
      first.isEmpty
      ? "The closure got no reply from this service. Use its session, and wait for the reply."
      : origins.isEmpty
        ? "No request is an operation of the description. Check its `servers` and `paths`."
        : "The description names no null, optional field, array or enum in the replies. Check their schemas and statuses."
    throw FixtureError("The sweep has nothing to change. " + cause)
  }
}
