#if canImport(FoundationNetworking)
  import Foundation
  import TestSupport
  import Testing

  @testable import LocalResources
  @testable import LocalResourcesCore

  extension FixtureService {
    /// As if Foundation had dropped these names.
    func attach(to configuration: URLSessionConfiguration, hiding names: Set<PrivateName>) {
      let internals = Internals(hiding: names)
      Bindings.attach(client, to: configuration) { service in
        var route = ServiceRoute(service)
        route.internals = internals
        return route
      }
    }
  }

  @Suite(.timeLimit(.minutes(2))) struct PrivateNameTests {
    private static let all: Set = ["plain", "body", "upload", "redirect", "download", "delegate", "timeout"]
    private static let needs: [PrivateName: Set<String>] = [
      .bytesSent: ["body", "upload"], .bytesToSend: ["body", "upload"], .knownBody: ["upload"],
      .currentRequest: ["redirect"], .properties: ["download"], .downloadKey: ["download"],
      .registry: all.subtracting(["plain", "timeout"]), .behaviours: all.subtracting(["plain", "timeout"]),
      .delegateCaseEnding: all.subtracting(["plain", "timeout"]), .hasOwnTimeout: ["timeout"], .error: [],
      .sessionQueue: [], .httpClass: [], .taskQueueLabel: [],
      .protocolLock: [], .headerFields: [], .contentLength: [], .mimeType: [], .textEncoding: [],
    ]

    /// The error of each kind of request that fails.
    private func failures(hiding names: Set<PrivateName>) async throws -> [String: String] {
      let files = try Scratch([
        "a.txt": "a", "a.txt~PUT.txt": "a", "old": "", "old.headers": "HTTP/1.1 302\nLocation: /a.txt",
      ])
      let (fixtures, address) = (try files.service(), "https://example.com/a.txt")
      var failures: [String: String] = [:]
      for kind in Self.all {
        let configuration = URLSessionConfiguration.ephemeral
        configuration.urlCache = nil
        if kind == "timeout" { configuration.timeoutIntervalForRequest = 100 }
        fixtures.attach(to: configuration, hiding: names)
        let session = URLSession(
          configuration: configuration, delegate: kind == "delegate" ? Observer() : nil, delegateQueue: nil)
        failures[kind] = await urlError {
          let body =
            switch kind {
            case "body": try await session.data(for: request("PUT", address, body: "x")).0
            case "upload": try await session.upload(for: request("PUT", address), from: Data("x".utf8)).0
            case "redirect": try await session.data(from: url("https://example.com/old")).0
            case "download": try Observer.take(await session.download(from: url(address)).0)
            default: try await session.data(from: url(address)).0
            }
          #expect(body.text == "a")
        }?.localizedDescription
      }
      return failures
    }

    @Test func everyPrivateNameIsStillThere() async throws {
      #expect(try await failures(hiding: []) == [:])
      let internals = Internals.shared
      #expect(internals.error != nil)
      #expect(internals.sessionQueue != nil)
      #expect(internals.protocolLock != nil)
      #expect(internals.quickResponse != nil)
    }

    @Test(arguments: PrivateName.allCases) func aNameThatHasGoneFailsOnlyTheRequestsThatNeedIt(name: PrivateName)
      async throws
    {
      let failures = try await failures(hiding: [name])
      #expect(Set(failures.keys) == Self.needs[name] ?? Self.all)
      for message in failures.values {
        #expect(message.contains("This version of Foundation has changed \(name.rawValue)"))
      }
    }

    @Test func aFieldThatHasGoneOrChangedTypeIsAnErrorAndNotAWrite() {
      let table = FieldTable<URLSessionTask>()
      let gone = message { _ = try table.field(.mimeType) as PrivateField<URLSessionTask, Bool> }
      #expect(gone.contains("has changed HTTPURLResponse.mimeType"))
      let retyped = message { _ = try table.field(.suspendCount) as PrivateField<URLSessionTask, Bool> }
      #expect(retyped.contains("Update LocalResources"))
    }
  }
#endif
