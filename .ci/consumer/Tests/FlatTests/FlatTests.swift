import Foundation
import LocalResourcesTesting
import Testing

@Test func processedResourcesAreLooseFiles() async throws {
  let fixtures = try FixtureService(bundle: .module, mode: .offline)
  #expect(try await fixtures.data(from: URL(string: "https://example.com/en/greeting.txt")!).0 == Data("hello\n".utf8))
  fixtures.expect("greeting.txt")
}
