import Foundation
import LocalResourcesNetwork
import TestSupport
import Testing

@testable import LocalResources
@testable import LocalResourcesCore

extension Way: CustomTestStringConvertible {
  var testDescription: String { "\(group): \(name)" }
}

@Suite(.timeLimit(.minutes(2))) struct ConformanceTests {
  /// Plain URLSession against nginx, falling through to nginx, and from fixtures that were recorded from it.
  @Test(arguments: Way.all) func theCallerCannotTellUsFromAServer(way: Way) async throws {
    let (site, files) = (try await Site.shared.value, try Scratch())
    #if canImport(FoundationNetworking)
      if way.native != .hangs {
        let native = await NativeTurn.shared.take { await way.run(site, configuration()) }
        #expect((native == way.expected) == (way.native == .agrees), "plain URLSession saw: \(native)")
      }
    #endif
    #expect(await way.run(site, configuration(try files.service(.online))) == way.expected, "falling through")

    // Matching on the echoed headers means that a replay succeeds only if they are sent as they were to nginx.
    let options = FixtureOptions(rules: MatchingRules(matchHeaders: Site.echoedHeaders, keep: ["*"]))
    let host = try #require(Origin(url(site.nginx.http))).folderName
    for (name, text) in way.scripted { try files.write(host + "/" + name, text) }
    #expect(
      await way.run(site, configuration(try files.service(.record, options: options))) == way.expected, "recording")

    let (network, recorded) = (FakeTransport { _ in throw URLError(.unknown) }, try files.snapshot())
    let offline = try files.service(.offline, options: options, transport: network)
    #expect(await way.run(site, configuration(offline)) == way.expected, "from fixtures: \(offline.journal)")
    #expect(network.requests.current.isEmpty)
    #expect(!offline.journal.contains { $0.tier != .url })
    #expect(try files.snapshot() == recorded)

    #if canImport(FoundationNetworking)
      let (slow, unhurried) = (configuration(), try files.service(.offline, options: options))
      unhurried.attach(to: slow, hiding: [.protocolLock, .headerFields])
      #expect(await way.run(site, slow) == way.expected, "with the speed-ups off")
    #endif
  }

  /// Falling through as it is done where there is no libcurl.
  @Test(arguments: Way.all) func theSameHoldsThroughURLSession(way: Way) async throws {
    let (site, files) = (try await Site.shared.value, try Scratch())
    let fixtures = try files.service(.online, transport: SessionTransport())
    #expect(await NativeTurn.shared.take { await way.run(site, configuration(fixtures)) } == way.expected)
    withExtendedLifetime(files) {}
  }

  private func configuration(_ fixtures: FixtureService? = nil) -> URLSessionConfiguration {
    let configuration = URLSessionConfiguration.ephemeral
    configuration.urlCache = nil
    fixtures?.attach(to: configuration)
    return configuration
  }
}

/// Foundation's own HTTP has races of its own, so the oracle runs one call at a time.
private actor NativeTurn {
  static let shared = NativeTurn()
  private var last: Task<String, Never>?

  func take(_ work: @escaping @Sendable () async -> String) async -> String {
    let task = Task { [last] in
      _ = await last?.value
      let seen = Promise<String>()
      Task { seen.fulfil(await work()) }
      DispatchQueue.global().asyncAfter(deadline: .now() + 30) { seen.fulfil("a hang") }
      return (try? await seen.value()) ?? "a hang"
    }
    last = task
    return await task.value
  }
}
