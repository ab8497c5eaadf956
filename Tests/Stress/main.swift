// Sends mixed requests, 64 at a time, and cancels them at random moments. Then it opens many scopes at once, as
// the test helpers do, and makes many short-lived services.
// Usage: stress [COUNT] [--all-sessions] [--no-memory-check] | stress burst KIND ORIGIN | stress relay curl|session
import Foundation
import LocalResources
import TestSupport

func stress(count: Int, checksMemory: Bool) async throws {
  let (traffic, started) = (try await Traffic(), Date())
  Thread.detachNewThread { [outcomes = traffic.outcomes] in
    var last = -1
    while true {
      let done = outcomes.current.values.reduce(0, +)
      if done == last { fail("no request has ended for a minute, after \(done)") }
      last = done
      Thread.sleep(forTimeInterval: 60)
    }
  }

  var samples: [Footprint] = []
  for round in 0..<10 {
    await withTaskGroup(of: Void.self) { group in
      for (started, number) in (count * round / 10..<count * (round + 1) / 10).enumerated() {
        if started >= 64 { await group.next() }
        group.addTask { await traffic.send(number) }
      }
    }
    do { try await traffic.fixtures.idle(timeout: .seconds(30)) } catch { fail("\(error)") }
    samples.append(Footprint())
    print("\(count * (round + 1) / 10) requests: \(samples[round])")
  }

  // By then the journal and the connection cache of a full run have filled.
  let (settled, last) = (samples[3], samples[9])
  if last.descriptors > settled.descriptors + 64 {
    fail("descriptors grew from \(settled.descriptors) to \(last.descriptors)")
  }
  if checksMemory && last.megabytes > settled.megabytes + 15 {
    fail("memory grew from \(settled.megabytes) to \(last.megabytes) MB")
  }
  let outcomes = traffic.outcomes.current.sorted { $0.key < $1.key }.map { "\($0.value) \($0.key)" }
  print("\(outcomes.joined(separator: ", ")) in \(Int(-started.timeIntervalSinceNow)) s")
}

let arguments = Array(CommandLine.arguments.dropFirst())
if arguments.count == 3 && arguments[0] == "burst" {
  do { try await burst(arguments[1], origin: arguments[2]) } catch { fail("\(error)") }
} else if arguments.first == "relay" {
  do { try await holdThroughRelay(prefersCurl: arguments.last == "curl") } catch { fail("\(error)") }
} else {
  let count = arguments.first.flatMap { Int($0) } ?? 100_000
  let checksMemory = !arguments.contains("--no-memory-check")
  try await stress(count: count, checksMemory: checksMemory)
  try await parallelScopes(count: max(count / 10, 200))
  try await shortLives(count: min(max(count / 10, 20), 4000), checksMemory: checksMemory)
}
