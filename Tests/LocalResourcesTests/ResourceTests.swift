import Foundation
import TestSupport
import Testing

@testable import LocalResources
@testable import LocalResourcesCore

/// Memory, files, descriptors and connections.
@Suite(.timeLimit(.minutes(3))) struct ResourceTests {
  private let address = url("https://example.invalid/a.bin")

  @Test(arguments: [true, false]) func aServiceLivesAsLongAsItsSessionAndNoLonger(attaching: Bool) async throws {
    weak var pipeline: Pipeline?
    func makeSession() throws -> URLSession {
      let (fixtures, configuration) = (
        try FixtureService(folders: [], mode: .offline), URLSessionConfiguration.ephemeral
      )
      pipeline = fixtures.pipeline
      fixtures.stub("*", .text("alive"))
      fixtures.attach(to: configuration)
      return attaching ? URLSession(configuration: configuration) : fixtures.session()
    }
    var session: URLSession? = try makeSession()
    #expect(try await session?.data(from: address).0.text == "alive")
    session = nil
    #if canImport(Darwin)
      guard !attaching else { return }
    #endif
    #expect(await eventually { pipeline == nil })
  }

  @Test func dataThatWasReturnedNeverChanges() async throws {
    let (files, original) = (try Scratch(), Data(repeating: 1, count: 20_000_000))
    try files.write("a.bin", original)
    try files.write("a.bin~PUT.txt", "")
    let fixtures = try files.service()
    let file = files.url.appendingPathComponent("a.bin")
    let session = fixtures.session()
    _ = try await session.upload(for: request("PUT", address.absoluteString), fromFile: file)
    let kept = try await [
      fixtures.data(from: address).0, session.data(from: address).0, fixtures.journal[0].request.httpBody,
    ]
    let handle = try FileHandle(forWritingTo: file)
    try handle.write(contentsOf: Data("changed".utf8))
    try #require(kept.map(\.?.first) == [1, 1, 1])
    try handle.truncate(atOffset: 7)
    let areWhole = kept.allSatisfy { $0 == original }
    #expect(areWhole)
  }

  @Test func aFileThatIsEditedWhileItIsSentIsAnErrorAndNotAMixture() async throws {
    let files = try Scratch(["a.bin.headers": "Fixture-Gate: edit"])
    try files.write("a.bin", Data(repeating: 1, count: 2_000_000))
    let fixtures = try files.service()
    async let failure = fixtures.failure(address.absoluteString)
    try await fixtures.gate(named: "edit").waitForRequests()
    try FileHandle(forWritingTo: files.url.appendingPathComponent("a.bin")).write(contentsOf: Data(count: 2_000_001))
    fixtures.gate(named: "edit").open()
    #expect(await failure?.localizedDescription.contains("changed while it was being read") == true)
  }

  @Test(.serialized, arguments: ["one-session", "no-session", "delayed", "delayed-download"])
  func aThousandRequestsAtOnceNeedFewDescriptors(kind: String) async throws {
    let nginx = try await Nginx("location = /remote { return 200 remote; }")
    let run = try await Subprocess.run([
      "sh", "-c", "ulimit -n 256; exec \"$@\"", "-", Project.product("stress"), "burst", kind, nginx.http,
    ])
    #expect(run.out == "1000 arrived\n", "\(run.err.prefix(500))")
    try await nginx.stop()
  }

  @Test func theLimitForAHostHoldsForEachSessionsRealConnectionsOnly() async throws {
    let release = DispatchSemaphore(value: 0)
    let server = try ScriptedServer { request, connection in
      if request.target == "/slow" { release.wait() }
      connection.reply(text: "real")
    }
    let files = try Scratch(["a.txt": "fixture"])
    let (fixtures, configuration) = (try files.service(.online), URLSessionConfiguration.ephemeral)
    configuration.httpMaximumConnectionsPerHost = 2
    fixtures.attach(to: configuration)
    let (session, origin) = (URLSession(configuration: configuration), server.origin)
    let slow = (0..<5).map { _ in Task { try await session.data(from: url(origin + "/slow")).0.text } }
    #expect(await eventually { fixtures.journal.count == 5 && server.requests.current.count >= 2 })
    #expect(try await session.data(from: url(origin + "/a.txt")).0.text == "fixture")
    #expect(try await fixtures.session().data(from: url(origin + "/other")).0.text == "real")
    #expect(server.requests.current.count { $0.target == "/slow" } == 2)
    for _ in slow { release.signal() }
    for task in slow { #expect(try await task.value == "real") }
  }

  @Test func aReaderDoesNotWaitForAWriterThatIsNotRenaming() async throws {
    let files = try Scratch(["example.com/a.txt": "old"])
    let (isInside, release, done) = (Promise<Void>(), DispatchSemaphore(value: 0), Promise<Void>())
    let writer = try FixtureWriter(root: FixtureRoot(path: files.path), rules: KeyRules())
    Thread.detachNewThread {
      done.resolve(
        Result {
          try writer.commit { transaction in
            try transaction.put(Data("new".utf8), at: "example.com/a.txt")
            isInside.fulfil(())
            release.wait()
          }
        })
    }
    try await isInside.value()
    let during = try? await files.service().text("https://example.com/a.txt")
    release.signal()
    try await done.value()
    #expect(during == "old")
    #expect(try await files.service().text("https://example.com/a.txt") == "new")
  }
}

extension ResourceTests {
  @Test func manyWaitingRepliesOutliveTheReplacementOfTheirFile() async throws {
    let (files, old) = (try Scratch(["a.bin.headers": "Fixture-Gate: edit"]), Data(repeating: 1, count: 300_000))
    try files.write("a.bin", old)
    let fixtures = try files.service()
    try await withThrowingTaskGroup(of: Data.self) { group in
      for _ in 0..<50 { group.addTask { try await fixtures.data(from: url("https://example.com/a.bin")).0 } }
      try await fixtures.gate(named: "edit").waitForRequests(50)
      try Data(count: 5).write(to: files.url.appendingPathComponent("a.bin"), options: .atomic)
      fixtures.gate(named: "edit").open()
      for try await body in group { #expect(body == old) }
    }
  }
}
