// Usage: benchmarks [requests [TIER|direct] | catching | wildcards | slots | stubs | first | services | network | recording | growth | tenfold | openapi | large]. docs/performance.md explains each.
import Foundation
import LocalResources
import TestSupport

func measure(_ arguments: [String]) async throws {
  if arguments.count == 5 && arguments[0] == "child" {
    return try await FreshProcess.run(
      arguments[1], folder: arguments[2], address: arguments[3], size: Int(arguments[4]) ?? 0)
  }
  let wants: (String) -> Bool = { arguments.isEmpty || arguments[0] == $0 }
  let only: String? = arguments.dropFirst().first
  print(String(repeating: " ", count: 52) + "      ours   baseline      ratio")
  var folders: [Int: Scratch] = [:]
  func folder(_ count: Int) async throws -> Scratch {
    if let known = folders[count] { return known }
    let made: Scratch = try await makeFolder(count: count)
    folders[count] = made
    return made
  }
  for count in only == nil ? [100, 10_000, 100_000] : [10_000] where wants("requests") {
    try await measureRequests(in: folder(count), count: count, only: only)
  }
  if wants("catching") { try await measureCatching(in: folder(100)) }
  if wants("wildcards") { try await measureWildcards() }
  if wants("tenfold") { try await measureTenfold() }
  if wants("openapi") { try await measureOpenAPI() }
  if wants("slots") { try await measureSlots() }
  if wants("stubs") { try await measureManyStubs() }
  if wants("first") { try await measureFirstReply(in: folder(10_000)) }
  if wants("services") { try await measureNewServices() }
  if wants("network") { try await measureFallingThrough() }
  if wants("recording") {
    try await measureRecording(beside: makeFolder(count: 10_000))
    try await measureSecretSearch()
    try await measureRecordingGrowth()
  }
  #if !DEBUG
    if wants("growth") { try await measureGrowth(from: folder(10_000), to: folder(100_000)) }
  #endif
  if wants("large") { try await measureLargeBodies() }
}

try await measure(Array(CommandLine.arguments.dropFirst()))
