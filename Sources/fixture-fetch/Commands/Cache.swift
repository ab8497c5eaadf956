import FixtureTools
import LocalResources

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
      let isDryRun: Bool = invocation.arguments.has(.dryRun)
      let (files, bytes): (Int, Int) = try cache.clean(isDryRun: isDryRun)
      invocation.console.note(
        "\(isDryRun ? "Would delete" : "Deleted") \(Wording.counted(files, "file")) (\(ByteCount.text(bytes))) from \(cache.path)"
      )
    default: throw UsageError("`cache` takes dir or clean.")
    }
    return .success
  }
}
