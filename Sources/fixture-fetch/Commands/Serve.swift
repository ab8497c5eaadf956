import FixtureTools
import Foundation
import LocalResourcesServer

extension Command {
  static let serve: Command = .init(
    name: "serve", summary: "Serve the folder over HTTP on 127.0.0.1, to any client",
    options: [.port, .origin, .mode, .fetch, .cors, .noRewrite, .scenario, .allowHost, .bind],
    examples: [
      ("serve", "https://example.com/a.png is at /example.com/a.png"),
      ("serve --port 8080 --origin https://api.example.com", "For an app that swaps its base URL"),
      ("serve --origin https://api.example.com --mode record", "Fetch and save what is missing, from there only"),
    ]
  ) { invocation in
    let arguments = invocation.arguments
    let console = invocation.console
    var options = try serverOptions(arguments)
    let mode = try asUsage { try FixtureMode(word: arguments.value(.mode) ?? "offline", source: "--mode") }
    if mode != .offline && options.fetchedOrigins.isEmpty {
      throw UsageError(
        "--mode \(mode.rawValue) needs to know where it may fetch from. Add --origin URL or --fetch URL.")
    }
    let fixtures = try FixtureService(
      mode: mode, options: FixtureOptions(scenario: arguments.value(.scenario))
    ) { _ in invocation.roots }
    if arguments.has(.fetch) && !arguments.has(.mode) && fixtures.mode == .offline {
      throw UsageError("--fetch does nothing offline. Add --mode online or --mode record.")
    }
    options.onFailure = { console.warn($0) }
    raiseDescriptorLimit()
    let running = try Interruption.cancelling { try await Promise<Void>().value() }
    let server = try FixtureServer(fixtures, options: options)
    try console.output(server.url.absoluteString)
    let named = options.fetchedOrigins.compactMap(Origin.init).map(\.description).joined(separator: ", ")
    let reach = fixtures.mode == .offline || named.isEmpty ? "offline" : "\(fixtures.mode.rawValue) for \(named)"
    console.note("Serving \(invocation.roots.map(\.path).joined(separator: ", ")), \(reach).")
    console.note("Fixtures and requests are shown at \(server.url)/~index. Ctrl-C stops.")
    if let token = server.requiredToken {
      try console.output(token)
      console.note(
        "Every request needs that token, as the header Fixture-Token. In a browser, open /~index?fixture-token=TOKEN.")
    }
    _ = await running.result
    server.stop()
    // A WebSocket that was still open is saved as it ends.
    await fixtures.awaitLastRequests(patience: .seconds(60))
    return fixtures.mode == .check && fixtures.problems.contains { !$0.isFixtureMiss } ? .failure : .success
  }

  private static func serverOptions(_ arguments: Arguments) throws -> FixtureServer.Options {
    try asUsage {
      let origin = try arguments.value(.origin).map { try URL(typed: $0.handshakeURL ?? $0) }
      var options = FixtureServer.Options(
        port: UInt16(try arguments.number(.port, in: 0...65535) ?? 0), origin: origin,
        fetchedOrigins: try (origin.map { [$0] } ?? [])
          + arguments.values(.fetch).map { try URL(typed: $0.handshakeURL ?? $0) },
        rewritesLinks: !arguments.has(.noRewrite), corsOrigins: arguments.values(.cors))
      options.allowedHosts = arguments.values(.allowHost)
      options.address = arguments.value(.bind) ?? options.address
      try options.check()
      return options
    }
  }

  private static func asUsage<Value>(_ read: () throws -> Value) throws -> Value {
    do { return try read() } catch let error as FixtureError { throw UsageError(error.description) }
  }

  /// A shell's usual 256 or 1,024 would run out before the server's own limit on connections.
  private static func raiseDescriptorLimit() {
    #if canImport(Glibc)
      let resource = Int32(RLIMIT_NOFILE.rawValue)
    #else
      let resource: Int32 = RLIMIT_NOFILE
    #endif
    var limit = rlimit()
    guard getrlimit(resource, &limit) == 0 else { return }
    limit.rlim_cur = max(limit.rlim_cur, min(limit.rlim_max, 4096))
    setrlimit(resource, &limit)
  }
}

extension Option {
  fileprivate static let port: Option = .init("port", short: "p", value: "N", "The port (any that is free)")
  fileprivate static let origin: Option = .init("origin", value: "URL", "The origin that / stands for")
  fileprivate static let mode: Option = .init(
    "mode", value: "MODE", "offline (the default), online, record, rerecord or check")
  fileprivate static let fetch: Option = .init(
    "fetch", value: "URL", "An origin that the mode may fetch from, besides --origin")
  fileprivate static let cors: Option = .init(
    "cors", value: "ORIGIN", "Let web pages of this origin read replies; * is all")
  fileprivate static let allowHost: Option = .init(
    "allow-host", value: "NAME", "Admit this Host too, such as an emulator's")
  fileprivate static let bind: Option = .init("bind", value: "ADDRESS", "Listen there; off loopback, with a token")
  fileprivate static let noRewrite: Option = .init("no-rewrite", "Leave links, cookies and Location as they are")
}
