import FixtureTools
import LocalResources

extension Command {
  static let mirror: Command = .init(
    name: "mirror", summary: "Lay the locked files out by hash, for any static host", operands: "DIR",
    operandCount: 1...1, options: [.includePrivate, .noCache, .json],
    examples: [("mirror ../fixture-mirror", "Then `sync --mirror ../fixture-mirror` needs no origin")]
  ) { invocation in
    let console = invocation.console
    let cache = invocation.arguments.has(.noCache) ? nil : DownloadCache(environment: .process)
    let (root, folder) = (invocation.root, invocation.arguments.operands[0])
    let includesPrivate = invocation.arguments.has(.includePrivate)
    let task = try Interruption.cancelling {
      try await MirrorExport.run(from: root, to: folder, cache: cache, includesPrivate: includesPrivate)
    }
    if case .failure(is CancellationError) = await task.result { return .interrupted }
    let result = try await task.value
    if invocation.arguments.has(.json) { try console.output(json: result) }
    let reason = "it is missing or edited. Run `\(invocation.root.command("sync"))`."
    for line in LikeMessages.lines(result.lacking.map { ($0, reason) }, noun: "file") { console.error(line) }
    for line in LikeMessages.lines(result.leftOut.map { ($0.url, $0.reason) }, noun: "URL") {
      console.note(line, label: "left out", colour: .yellow)
    }
    if result.hasPrivateFiles {
      console.warn("The mirror has files that may have needed a credential. Anyone who can read it can read them.")
    }
    let rest = ", \(Wording.counted(result.leftOut.count, "URL")) left out (--include-private copies all)"
    console.note(
      "\(Wording.counted(result.copied, "file")) copied, \(result.present) there already"
        + (result.leftOut.isEmpty ? "" : rest))
    return result.lacking.isEmpty ? .success : .failure
  }
}

extension Option {
  fileprivate static let includePrivate: Option = .init(
    "include-private", "Also copy the files that needed a credential")
}

extension Command {
  static let cache: Command = .init(
    name: "cache", summary: "Show where the cache is, or empty it", operands: "dir|clean", operandCount: 1...1,
    options: [.dryRun],
    examples: [("cache dir", "The folder, for CI to keep between runs"), ("cache clean", "Free its space")]
  ) { invocation in
    guard let cache = DownloadCache(environment: .process) else {
      throw FixtureError("There is no cache, since neither FIXTURES_CACHE nor HOME is set.")
    }
    switch invocation.arguments.operands[0] {
    case "dir": try invocation.console.output(cache.path)
    case "clean":
      let isDryRun = invocation.arguments.has(.dryRun)
      let (files, bytes) = try cache.clean(isDryRun: isDryRun)
      invocation.console.note(
        "\(isDryRun ? "Would delete" : "Deleted") \(Wording.counted(files, "file")) (\(ByteCount.text(bytes))) from \(cache.path)"
      )
    default: throw UsageError("`cache` takes dir or clean.")
    }
    return .success
  }
}
