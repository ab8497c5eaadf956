import FixtureTools
import LocalResources

extension Command {
  static let mirror: Command = .init(
    name: "mirror", summary: "Lay the locked files out by hash, for any static host", operands: "DIR",
    operandCount: 1...1, options: [.noCache, .json],
    examples: [("mirror ../fixture-mirror", "Then `sync --mirror ../fixture-mirror` needs no origin")]
  ) { invocation in
    let console: Console = invocation.console
    let cache: DownloadCache? = invocation.arguments.has(.noCache) ? nil : DownloadCache(environment: .process)
    let result = try MirrorExport.run(from: invocation.root, to: invocation.arguments.operands[0], cache: cache)
    if invocation.arguments.has(.json) { try console.output(json: result) }
    let reason = "it is missing or edited. Run `\(invocation.root.command("sync"))`."
    for line in LikeMessages.lines(result.lacking.map { ($0, reason) }, noun: "file") { console.error(line) }
    if result.hasPrivateFiles {
      console.warn("Some of the files needed a credential. Anyone who can read the mirror can read them.")
    }
    console.note("\(Wording.counted(result.copied, "file")) copied, \(result.present) there already")
    return result.lacking.isEmpty ? .success : .failure
  }
}
