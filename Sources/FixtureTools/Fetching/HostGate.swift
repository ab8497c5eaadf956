import Foundation
import LocalResourcesCore

/// Limits the requests under way to each host, and holds them all back when one is told to wait.
final class HostGate: Sendable {
  private struct Host {
    var running: Int = 0
    var waiting: [CheckedContinuation<Void, Never>] = []
    var notBefore: ContinuousClock.Instant?
  }

  private let limit: Int
  private let hosts: Synchronized<[String: Host]> = .init([:])

  init(limit: Int) { self.limit = limit }

  func withSlot<Value>(for name: String, _ work: () async throws -> Value) async throws -> Value {
    if !hosts.withLock({ take(&$0[name, default: Host()]) }) {
      await withCheckedContinuation { continuation in
        hosts.withLock { hosts in
          if take(&hosts[name, default: Host()]) {
            continuation.resume()
          } else {
            hosts[name]?.waiting.append(continuation)
          }
        }
      }
    }
    defer {
      hosts.withLock { hosts in
        if hosts[name]?.waiting.isEmpty == false {
          hosts[name]?.waiting.removeFirst().resume()
        } else {
          hosts[name]?.running -= 1
        }
      }
    }
    while let moment = hosts.withLock({ $0[name]?.notBefore }), moment > .now { try await Task.sleep(until: moment) }
    return try await work()
  }

  func pause(_ name: String, for seconds: Double) {
    let moment: ContinuousClock.Instant = .now + .seconds(seconds)
    hosts.withLock { $0[name, default: Host()].notBefore = max($0[name]?.notBefore ?? moment, moment) }
  }

  private func take(_ host: inout Host) -> Bool {
    guard host.running < limit else { return false }
    host.running += 1
    return true
  }
}
