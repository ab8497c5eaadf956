import FixtureTools
import Foundation
import LocalResources

extension Invocation {
  /// Runs one of the commands that change the folder, with progress, Ctrl-C and a summary.
  func prefetch(onlyChecks: Bool = false, _ work: @escaping @Sendable (Prefetcher) async throws -> Report) async throws
    -> ExitStatus
  {
    var prefetcher = Prefetcher(root: root)
    prefetcher.network = try NetworkOptions(arguments)
    prefetcher.cache = arguments.has(.noCache) ? nil : DownloadCache(environment: .process)
    prefetcher.mirror = arguments.value(.mirror) ?? Environment.process["FIXTURES_MIRROR"]
    prefetcher.isForced = arguments.has(.force)
    prefetcher.sendsUnsafe = arguments.has(.unsafe)
    prefetcher.onlyChecks = onlyChecks
    prefetcher.isDryRun = onlyChecks || arguments.has(.dryRun)
    let display = ProgressDisplay(of: prefetcher.progress, console: console)
    let task = try Interruption.cancelling { [prefetcher] in try await work(prefetcher) }
    let result = await task.result
    display.stop()
    if case .failure(let error) = result, error is CancellationError { return .interrupted }
    let report = try result.get()
    if arguments.has(.json) { try console.output(json: report) }
    ReportPrinter(report: report, console: console, root: root, isDryRun: prefetcher.isDryRun).print(
      traffic: display.traffic)
    if report.interrupted { return .interrupted }
    return report.failures.isEmpty && (!onlyChecks || report.changes.isEmpty) ? .success : .failure
  }
}

extension NetworkOptions {
  static let table: [Option] = [
    .jobs, .perHost, .retries, .timeout, .proxy, .certificates, .netrc, .netrcFile, .noCache,
  ]

  init(_ arguments: Arguments) throws {
    self.init()
    jobs = try arguments.number(.jobs, in: 1...256) ?? jobs
    perHost = try arguments.number(.perHost, in: 1...256) ?? perHost
    retries = try arguments.number(.retries, in: 0...100) ?? retries
    stallTimeout = try arguments.number(.timeout, in: 1...86_400) ?? stallTimeout
    proxy = arguments.value(.proxy)
    certificateFile = arguments.value(.certificates)
    netrcFile = arguments.value(.netrcFile) ?? (arguments.has(.netrc) ? (environment["HOME"] ?? "") + "/.netrc" : nil)
    userAgent = "\(Command.program)/\(Command.version)"
  }
}

extension Option {
  static let unsafe: Option = .init("unsafe", "Also send requests that may change something, such as a POST")
  static let noCache: Option = .init("no-cache", "Neither read nor fill the cache")
  static let mirror: Option = .init("mirror", value: "DIR-OR-URL", "Take locked files from here (FIXTURES_MIRROR)")
  fileprivate static let jobs: Option = .init("jobs", short: "j", value: "N", "Transfers at once (32)")
  fileprivate static let perHost: Option = .init("per-host", value: "N", "Transfers at once to one host (24)")
  fileprivate static let retries: Option = .init("retries", value: "N", "Further tries after a passing fault (3)")
  fileprivate static let timeout: Option = .init(
    "timeout", value: "SECONDS", "Give up on a transfer that stands still (30)")
  fileprivate static let proxy: Option = .init("proxy", value: "URL", "Use this proxy (https_proxy, http_proxy)")
  fileprivate static let certificates: Option = .init(
    "cacert", value: "FILE", "Trust the authorities in this PEM file")
  fileprivate static let netrc: Option = .init("netrc", "Take logins from ~/.netrc")
  fileprivate static let netrcFile: Option = .init("netrc-file", value: "FILE", "Take logins from this netrc file")
}

extension Command {
  static let sync: Command = .init(
    name: "sync", summary: "Fetch what the list and the lock name and the folder lacks",
    options: [.locked, .mirror, .unsafe, .force, .dryRun] + NetworkOptions.table + [.json],
    examples: [
      ("sync", "After a clone, or after editing fixtures.txt"),
      ("sync --locked", "In CI: fail rather than change the lock"),
      ("sync --mirror https://files.example.com/fixtures", "When the origin has changed or gone"),
    ]
  ) { invocation in
    try await invocation.prefetch { try await $0.sync(isLocked: invocation.arguments.has(.locked)) }
  }
}

extension Option {
  fileprivate static let locked: Option = .init(
    "locked", "Fail if the list and the lock disagree, and never write the lock")
}

extension Command {
  static let update: Command = .init(
    name: "update", summary: "Fetch again, and accept what has changed", operands: "[URL...]",
    operandCount: 0...Int.max,
    options: [.check, .unsafe, .force, .dryRun] + NetworkOptions.table + [.json],
    examples: [
      ("update https://api.example.com/feed", "One URL, and what it leads to"),
      ("update --check", "Has any server moved on?"),
    ]
  ) { invocation in
    let (isCheck, urls) = (invocation.arguments.has(.check), invocation.arguments.operands)
    let status = try await invocation.prefetch(onlyChecks: isCheck) { try await $0.update(urls) }
    if urls.isEmpty, case let count = Inventory.recordingCount(in: invocation.root), count > 0 {
      invocation.console.remark(
        "This did not look at \(Wording.counted(count, "recording")). Run the tests with FIXTURES_MODE=\(isCheck ? "check" : "rerecord")."
      )
    }
    return status
  }
}

extension Option {
  fileprivate static let check: Option = .init("check", "Write nothing, and exit with 1 if anything has changed")
}

extension Command {
  static let remove: Command = .init(
    name: "remove", summary: "Take URLs off the list, and delete their files", operands: "URL...",
    operandCount: 1...Int.max, options: [.force, .dryRun, .json],
    examples: [("remove https://api.example.com/feed", "Its line and its file; `prune` then deletes its images")]
  ) { invocation in
    try await invocation.prefetch { try await $0.remove(invocation.arguments.operands) }
  }

  static let unlock: Command = .init(
    name: "unlock", summary: "Take URLs off the list and the lock, and leave their files", operands: "URL...",
    operandCount: 1...Int.max, options: [.dryRun, .json],
    examples: [("unlock https://api.example.com/feed", "To edit its file, and keep the edit")]
  ) { invocation in
    try await invocation.prefetch { try await $0.unlock(invocation.arguments.operands) }
  }

  static let prune: Command = .init(
    name: "prune", summary: "Delete the locked files that the list no longer leads to",
    options: [.force, .dryRun, .json],
    examples: [("prune --dry-run", "See what would go")]
  ) { invocation in
    try await invocation.prefetch { try await $0.prune() }
  }
}
