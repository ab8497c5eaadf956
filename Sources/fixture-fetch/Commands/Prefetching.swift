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
    let task: Task<Report, any Error> = try Interruption.cancelling { [prefetcher] in try await work(prefetcher) }
    let result: Result<Report, any Error> = await task.result
    display.stop()
    if case .failure(let error) = result, error is CancellationError { return .interrupted }
    let report: Report = try result.get()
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
