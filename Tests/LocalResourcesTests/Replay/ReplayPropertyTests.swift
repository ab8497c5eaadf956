import Foundation
import TestSupport
import Testing

@testable import LocalResources

/// Small random suites are recorded against a server with state, and replayed in other orders with other secrets.
@Suite(.timeLimit(.minutes(3))) struct ReplayPropertyTests {
  private enum Step: CaseIterable {
    case logInAsAda, logInAsBob, wrongPassword, useFirstKey, useSecondKey, useStaleKey, signOut
    case useCachedLogin, me, admin, json, csv, list, add, poll, price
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
        case ("DELETE", "/items"):
          state.items = 0
          return HTTPReply("", status: 204)
        case (_, "/items"): return HTTPReply("\(state.items)")
        case (_, "/job"):
          state.polls += 1
          return HTTPReply("", status: state.polls % 3 == 0 ? 200 : 202)
        default: return HTTPReply(request.url.query ?? "")
        }
      }
    }
  }

  /// One process: its run, and the token that the first of its tests to need one has fetched.
  private struct Process {
    let run: TestRun
    var credentials = Credentials.real
    let cachedToken = Synchronized<String?>(nil)

    /// What the test saw, less the tokens that it was handed. It swallows every error, and cleans up after itself.
    func perform(_ steps: [Step], number: Int) async throws -> [String] {
      try await run.test("Suite.test\(number)") { fixtures in
        var headers: [String: String] = [:]
        var seen: [String] = []
        func ask(_ path: String, accept: String? = nil, post: String? = nil) async {
          let all = headers.merging(accept.map { ["Accept": $0] } ?? [:]) { $1 }
          seen.append((try? await fixtures.ask(path, all, post: post)) ?? "failed")
        }
        func logIn(_ user: String, password: String) async -> String? {
          let words = try? await fixtures.ask("/login", post: "user=\(user)&password=\(password)").pieces(
            separatedBy: "\"")
          return words?.dropFirst(3).first
        }
        for step in steps {
          switch step {
          case .logInAsAda, .logInAsBob, .wrongPassword:
            let password = step == .wrongPassword ? "wrong" : credentials.password
            headers = await logIn(step == .logInAsBob ? "bob" : "ada", password: password).map(bearer) ?? [:]
            seen.append(headers.isEmpty ? "refused" : "logged in")
          case .useCachedLogin:
            if cachedToken.current == nil, let token = await logIn("cyd", password: credentials.password) {
              cachedToken.withLock { $0 = token }
            }
            headers = cachedToken.current.map(bearer) ?? [:]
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
        if number % 2 == 0 { _ = try? await fixtures.data(for: request("DELETE", "https://api.example.com/items")) }
        return seen
      }
    }
  }

  private static let seeds = 0..<(ProcessInfo.processInfo.environment["REPLAY_SEEDS"]?.wholeNumber ?? 12)

  @Test(arguments: seeds) func replayGivesEachTestExactlyWhatItRecorded(seed: Int) async throws {
    var random = SeededGenerator(seed: UInt64(seed))
    let others = Step.allCases.filter { $0 != .useCachedLogin }
    let pool = (0..<7).compactMap { _ in others.randomElement(using: &random) } + [.me, .admin]
    let tests = (0..<4).map { _ in
      (Bool.random(using: &random) ? [.useCachedLogin, .me] : [])
        + (0..<7).compactMap { _ in pool.randomElement(using: &random) }
    }
    let (files, server) = (try Scratch(), Server())
    var recorded: [Int: [String]] = [:]

    func record(_ numbers: [Int], _ mode: FixtureMode) async throws {
      var process = Process(run: TestRun(mode, in: files, server: server.respond))
      for number in numbers {
        if seed % 2 == 1 { process = Process(run: TestRun(mode, in: files, server: server.respond)) }
        recorded[number] = try await process.perform(tests[number], number: number)
        #expect(process.run.warnings == [] && recorded[number]?.contains("failed") == false)
      }
      #expect(try !files.everything().contains("session-"))
    }

    func replay() async throws {
      let check: @Sendable (Int, Process) async throws -> Void = { [recorded] number, process throws in
        #expect(try await process.perform(tests[number], number: number) == recorded[number], "\(number) of \(tests)")
      }
      for credentials in [Credentials.real, .dummies] {
        let start = { Process(run: TestRun(.offline, in: files), credentials: credentials) }
        let (shuffled, parallel) = (start(), start())
        for number in tests.indices.shuffled(using: &random) {
          try await check(number, shuffled)
          try await check(number, start())
        }
        try await withThrowingTaskGroup(of: Void.self) { group in
          for number in tests.indices { group.addTask { try await check(number, parallel) } }
          try await group.waitForAll()
        }
      }
    }

    try await record(Array(tests.indices), .record)
    try await replay()
    try await record(Array(tests.indices.shuffled(using: &random).prefix(2)), .rerecord)
    try await replay()

    // The server fails half way. A test that it lets down still passes, and keeps its recording.
    let (left, failures) = (Synchronized(Int.random(in: 1...20, using: &random)), Synchronized(0))
    let failing = Process(
      run: TestRun(.rerecord, in: files) { request in
        left.withLock { $0 -= 1 }
        guard left.current < 0 else { return server.respond(to: request) }
        failures.withLock { $0 += 1 }
        if seed % 3 == 0 { return HTTPReply("", status: 503) }
        throw URLError(.cannotConnectToHost)
      })
    for number in tests.indices {
      let seen = try await failing.perform(tests[number], number: number)
      if failures.current == 0 { recorded[number] = seen }
    }
    try await replay()
  }
}
