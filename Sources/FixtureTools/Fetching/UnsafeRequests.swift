import Foundation
import LocalResourcesCore

/// Decides which of the requests that may change something one run sends, and remembers what became of them.
final class UnsafeRequests: Sendable {
  enum Scope: Sendable, Equatable {
    /// Those of lines that the lock knows nothing of, each once.
    case newlyListed
    /// Those that have no locked reply, and those of these lines.
    case unlocked(orNamed: Set<String>)
    /// These, and their later pages.
    case named(Set<String>)
    case all
  }

  /// Why a run sends none of them.
  enum Rehearsal {
    case dryRun
    /// It promises a verdict on all that it was asked about.
    case check
    /// It could store no reply, and so would send them again each time.
    case readOnly
  }

  struct HeldBack: Error {
    /// In the lock's spelling.
    let request: String
    let reason: String
    /// Whether the command has not done its job without it.
    let isFailure: Bool
  }

  private let scope: Scope
  private let rehearsal: Rehearsal?
  private let lock: Lockfile
  private let admitted: Synchronized<Set<String>> = .init([])
  private let outcomes: Synchronized<[String: Int]> = .init([:])

  init(_ scope: Scope, rehearsal: Rehearsal?, lock: Lockfile) {
    self.scope = scope
    self.rehearsal = rehearsal
    self.lock = lock
  }

  /// The status of each request that a server may have acted on, or 0 if no reply came.
  var statuses: [String: Int] { outcomes.current }

  /// Whether the run is to leave the request's stored reply as it is.
  func spares(_ address: KeyedURL, of line: ListedURL) -> Bool {
    guard case .named = scope else { return false }
    return !address.isSafe && !isInScope(address, of: line)
  }

  /// Throws ``HeldBack`` unless the request may be sent.
  func check(_ address: KeyedURL, of line: ListedURL) throws {
    guard !address.isSafe, scope != .all else { return }
    guard isInScope(address, of: line) else { throw refusal(of: address) }
    guard let rehearsal else { return }
    let cause = rehearsal == .readOnly ? "the folder is read-only" : "this is a dry run"
    throw HeldBack(
      request: address.id, reason: "it may change something, and \(cause), so it was not sent. --unsafe sends it.",
      isFailure: rehearsal != .dryRun)
  }

  /// Call it before a request is first sent.
  func admit(_ address: KeyedURL, of line: ListedURL, isRedirect: Bool) throws {
    // A person who names a request vouches for where it leads.
    if !isRedirect || scope == .newlyListed { try check(address, of: line) }
    guard !address.isSafe, scope == .newlyListed else { return }
    guard admitted.withLock({ $0.insert(address.id).inserted }) else { throw refusal(of: address) }
  }

  /// Only a 429 says that the server has not acted on the request.
  func mayRetry(_ address: KeyedURL, after error: any Error) -> Bool {
    address.isSafe || (scope != .newlyListed && (error as? StatusFailure)?.status == 429)
  }

  /// Sends a request, and notes it unless the server has refused it or was never reached.
  func noting(_ address: KeyedURL, _ send: () async throws -> HTTPReply) async throws -> HTTPReply {
    guard !address.isSafe else { return try await send() }
    do {
      let reply = try await send()
      if !(400..<500).contains(reply.status) { outcomes.withLock { $0[address.id] = reply.status } }
      return reply
    } catch {
      if !Failures.precedesSending(error) { outcomes.withLock { $0[address.id] = 0 } }
      throw error
    }
  }

  private func isInScope(_ address: KeyedURL, of line: ListedURL) -> Bool {
    let ids = [address.id, line.address.id]
    return switch scope {
    case .newlyListed: ids.allSatisfy { lock.files[$0] == nil && lock.omissions[$0] == nil }
    case .unlocked(let named): ids.contains { lock.files[$0] == nil || named.contains($0) }
    case .named(let named): !named.isDisjoint(with: ids)
    case .all: true
    }
  }

  private func refusal(of address: KeyedURL) -> HeldBack {
    let reason =
      if lock.files[address.id] != nil {
        "so it was not sent again. Commit the fetched files, or give --unsafe."
      } else if lock.omissions[address.id] != nil {
        "and an earlier `sync` sent it without storing a reply. --unsafe sends it again."
      } else {
        "so it was not sent. --unsafe sends it."
      }
    return HeldBack(request: address.id, reason: "it may change something, " + reason, isFailure: true)
  }
}
