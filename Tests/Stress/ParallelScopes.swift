import Foundation
import LocalResources
import TestSupport

/// Runs tests as the trait does, 200 at a time. Each has sessions of its own, cancels a request, and leaves a task behind.
func parallelScopes(count: Int) async throws {
  let origin = try ScriptedServer { _, connection in connection.reply(text: "real") }
  try await withThrowingTaskGroup(of: Void.self) { group in
    for number in 0..<count {
      if number >= 200 { try await group.next() }
      group.addTask { try await runTest(number, asking: url(origin.origin)) }
    }
    try await group.waitForAll()
  }
  if !origin.requests.current.isEmpty { fail("\(origin.requests.current.count) requests escaped their scopes") }
  print("\(count) scopes, and no request escaped")
}

private func runTest(_ number: Int, asking address: URL) async throws {
  let fixtures = try FixtureService(folders: [], mode: .offline)
  fixtures.stub("*", .text("\(number)"))
  let (ended, late) = (Promise<Void>(), Synchronized<Task<Bool, Never>?>(nil))
  let own = URLSession(configuration: number % 2 == 0 ? .default : .ephemeral)
  try await fixtures.useForOneTest(exclusive: nil, allSessions: nil) {
    for session in [own, .shared] {
      let cancelled = Task { try await session.data(from: address).0.text }
      cancelled.cancel()
      let replies = [try await session.data(from: address).0.text, try? await cancelled.value]
      if replies.contains(where: { $0 ?? "\(number)" != "\(number)" }) { fail("scope \(number) got \(replies)") }
    }
    // Each late request is reported, so there are few.
    guard number % 100 == 0 else { return }
    let task = Task {
      try? await ended.value()
      return (try? await own.data(from: address)) != nil
    }
    late.withLock { $0 = task }
  }
  ended.fulfil(())
  if await late.current?.value == true { fail("a request that outlived scope \(number) was answered") }
  own.finishTasksAndInvalidate()
}
