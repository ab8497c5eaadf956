import Foundation
import LocalResources
import Testing

@Test func theSharedSessionIsAnsweredFromTheBundledFolder() async throws {
  URLProtocol.registerClass(LocalFileURLProtocol.self)
  let (data, _) = try await URLSession.shared.data(from: URL(string: "https://api.example.com/feed")!)
  #expect(String(decoding: data, as: UTF8.self).contains("photos"))
}
