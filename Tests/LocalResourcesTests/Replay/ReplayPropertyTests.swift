import Foundation
import TestSupport
import Testing

@testable import LocalResources

/// Small random suites are recorded against a server with state, and replayed in other orders with other secrets.
@Suite(.timeLimit(.minutes(3))) struct ReplayPropertyTests {
  private enum Step: CaseIterable {
    case logInAsAda, logInAsBob, wrongPassword, useFirstKey, useSecondKey, useStaleKey, signOut
    case me, admin, json, csv, list, add, poll, price
  }

  /// What differs between the machine that records and the one that replays.
  private struct Credentials {
    let password: String
    let keys: [String]

    static let real = Credentials(
      password: "right-password", keys: ["key-of-ada-0001", "key-of-bob-0002", "stale-key-00003"])
    static let dummies = Credentials(password: "dummy", keys: ["one", "two", "three"])
  }

  private final class Server: Sendable {
    private let state = Synchronized((users: ["key-of-ada-0001": "ada", "key-of-bob-0002": "bob"], items: 0, polls: 0))

    @Sendable func respond(to request: HTTPRequest) -> HTTPReply {
      state.withLock { state in
        let user = state.users[request.headers["Authorization"]?.cut(at: " ").tail ?? ""]
        switch (request.method, request.url.path) {
        case (_, "/login"):
          guard request.body.text.hasSuffix(Credentials.real.password) else { return HTTPReply("", status: 401) }
          let token = "session-\(UUID())"
          state.users[token] = String(request.body.text.dropFirst(5).prefix(3))
          return HTTPReply(#"{"access_token":"\#(token)"}"#, type: "application/json")
        case (_, "/me"): return HTTPReply(user ?? "", status: user == nil ? 401 : 200)
        case (_, "/admin"): return HTTPReply("", status: user == nil ? 401 : user == "ada" ? 200 : 403)
        case (_, "/report"): return HTTPReply(request.headers["Accept"] ?? "")
        case ("POST", "/items"):
          state.items += 1
          return HTTPReply("\(state.items)", status: 201)
        case (_, "/items"): return HTTPReply("\(state.items)")
        case (_, "/job"):
          state.polls += 1
          return HTTPReply("", status: state.polls % 3 == 0 ? 200 : 202)
        default: return HTTPReply(request.url.query ?? "")
        }
      }
    }
  }

  /// What the test saw, less the tokens that it was handed.
  private static func perform(_ steps: [Step], with fixtures: FixtureService, _ credentials: Credentials) async
    -> [String]
  {
    var headers: [String: String] = [:]
    var seen: [String] = []
    func ask(_ path: String, accept: String? = nil, post: String? = nil) async {
      let all = headers.merging(accept.map { ["Accept": $0] } ?? [:]) { $1 }
      seen.append((try? await fixtures.ask(path, all, post: post)) ?? "failed")
    }
    for step in steps {
      switch step {
      case .logInAsAda, .logInAsBob, .wrongPassword:
        headers = [:]
        await ask(
          "/login",
          post:
            "user=\(step == .logInAsBob ? "bob" : "ada")&password=\(step == .wrongPassword ? "wrong" : credentials.password)"
        )
        guard case let words = seen[seen.count - 1].pieces(separatedBy: "\""), words.count > 3 else { continue }
        headers = bearer(words[3])
        seen[seen.count - 1] = "logged in"
      case .useFirstKey: headers = bearer(credentials.keys[0])
      case .useSecondKey: headers = bearer(credentials.keys[1])
      case .useStaleKey: headers = bearer(credentials.keys[2])
      case .signOut: headers = [:]
      case .me: await ask("/me")
      case .admin: await ask("/admin")
      case .json: await ask("/report", accept: "application/json")
      case .csv: await ask("/report", accept: "text/csv")
      case .list: await ask("/items")
      case .add: await ask("/items", post: "name=x")
      case .poll: await ask("/job")
      case .price: await ask("/price?token=" + ["ETH", "BTC"][seen.count % 2])
      }
    }
    return seen
  }

  private static let seeds = 0..<(ProcessInfo.processInfo.environment["REPLAY_SEEDS"]?.wholeNumber ?? 12)

  @Test(arguments: [true, false]) func replayGivesWhatWasRecorded(isPerTest: Bool) async throws {
    for seed in Self.seeds { try await recordAndReplay(seed: seed, isPerTest: isPerTest) }
  }

  private func recordAndReplay(seed: Int, isPerTest: Bool) async throws {
    var random = SeededGenerator(seed: UInt64(seed))
    let pool = (0..<7).compactMap { _ in Step.allCases.randomElement(using: &random) } + [.me, .admin]
    let tests = (0..<4).map { _ in (0..<7).compactMap { _ in pool.randomElement(using: &random) } }
    let (files, server) = (try isPerTest ? Scratch.perTest() : Scratch(), Server())
    var runs = [TestRun(in: files, server: server.respond)]
    var recorded: [[String]] = []
    for (number, steps) in tests.enumerated() {
      if seed % 2 == 1 { runs.append(TestRun(in: files, server: server.respond)) }
      recorded.append(await Self.perform(steps, with: try runs[runs.count - 1].test("Suite.test\(number)"), .real))
    }
    let said = runs.flatMap(\.warnings)
    #expect(try !files.everything().contains("session-"))
    if isPerTest { #expect(said.isEmpty && !recorded.joined().contains("failed")) }
    let replay = TestRun(.offline, in: files)
    let check: @Sendable (Int, Credentials) async throws -> Void = { [recorded] number, credentials in
      let replayed = await Self.perform(tests[number], with: try replay.test("Suite.test\(number)"), credentials)
      // A test that failed while recording has said so, and went on from somewhere else.
      guard !recorded[number].contains("failed") else { return }
      let paths = tests[number].compactMap(Self.path)
      for (index, path) in paths.enumerated() where replayed[index] != recorded[number][index] {
        #expect(
          said.contains { $0.contains(path) },
          "seed \(seed), test \(number) of \(tests.map { $0.map { "\($0)" } }): \(replayed) for \(recorded[number])")
      }
    }
    for credentials in [Credentials.real, .dummies] {
      for number in tests.indices.shuffled(using: &random) { try await check(number, credentials) }
      try await withThrowingTaskGroup(of: Void.self) { group in
        for number in tests.indices { group.addTask { try await check(number, credentials) } }
        try await group.waitForAll()
      }
    }
  }

  private static func path(of step: Step) -> String? {
    switch step {
    case .logInAsAda, .logInAsBob, .wrongPassword: "/login"
    case .useFirstKey, .useSecondKey, .useStaleKey, .signOut: nil
    case .json, .csv: "/report"
    case .list, .add: "/items"
    case .poll: "/job"
    case .me, .admin, .price: "/\(step)"
    }
  }
}
