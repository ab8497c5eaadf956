import Foundation
import LocalResources
import TestSupport

/// Makes services as a large suite does, each with a session and a stub of 1 MB, and fails if memory grows with them.
func shortLives(count: Int, checksMemory: Bool) async throws {
  var samples: [Footprint] = []
  for number in 0..<count {
    let fixtures = try FixtureService(folders: [], mode: .offline)
    fixtures.stub("*", .data(Data(repeating: UInt8(number % 256), count: 1 << 20)))
    let configuration = URLSessionConfiguration.ephemeral
    fixtures.attach(to: configuration)
    let session = number % 2 == 0 ? fixtures.session() : URLSession(configuration: configuration)
    let body = try await session.data(from: url("https://example.invalid/")).0
    if body.last != UInt8(number % 256) { fail("service \(number) gave another's reply") }
    if number == count / 10 || number == count - 1 { samples.append(Footprint()) }
  }
  print("\(count) services: from \(samples[0]) to \(samples[1])")
  if samples[1].descriptors > samples[0].descriptors + 64 { fail("descriptors grew with the services") }
  if checksMemory && samples[1].megabytes > samples[0].megabytes + 25 { fail("memory grew with the services") }
}
