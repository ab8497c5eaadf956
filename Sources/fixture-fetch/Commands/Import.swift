import FixtureTools
import Foundation
import LocalResources

extension Command {
  static let importHAR: Command = .init(
    name: "import", summary: "Make fixtures from a browser's or a proxy's HAR capture", operands: "FILE.har",
    operandCount: 1...1, options: URLFilter.options + [.intoScenario, .dryRun, .replace, .json],
    examples: [
      ("import capture.har --dry-run", "See what it holds"),
      ("import capture.har --host api.example.com --exclude '/metrics/*'", "Only the API, less its metrics"),
    ]
  ) { invocation in
    let arguments = invocation.arguments
    let console = invocation.console
    var job = try HARImport(into: invocation.root, scenario: arguments.value(.intoScenario))
    job.filter = URLFilter(arguments)
    job.replaces = arguments.has(.replace)
    job.isDryRun = arguments.has(.dryRun)
    let outcome = try job.run(HARFile(path: arguments.operands[0]))
    let rows = outcome.rows
    for row in rows where row.skip != .filtered {
      guard let reason = row.reason else { continue }
      let line = Wording.printable("entry \(row.entry), \("\(row.method) \(row.url.prefix(200))".trimmed): \(reason)")
      if row.skip == .exists { console.error(line) } else { console.note(line, label: "skipped", colour: .yellow) }
    }
    let written = rows.filter { $0.outcome == .imported || $0.outcome == .replaced }.compactMap(\.file)
    if arguments.has(.json) {
      try console.output(json: rows)
    } else if !written.isEmpty {
      try console.output(written.joined(separator: "\n"))
    }
    for notice in outcome.notices { console.remark(Wording.printable(notice)) }
    console.note(summary(of: rows, written: written.count, to: invocation.root, isDryRun: job.isDryRun))
    return rows.contains { $0.skip == .exists } ? .failure : .success
  }

  private static func summary(of rows: [ImportedEntry], written: Int, to root: FixtureRoot, isDryRun: Bool) -> String {
    let counts: [(count: Int, word: String)] = [
      (rows.count { $0.outcome == .replaced }, "replacing a fixture"),
      (rows.count { $0.outcome == .unchanged }, "already there"), (rows.count { $0.outcome == .repeated }, "repeated"),
      (rows.count { $0.skip == .filtered }, "filtered out"),
      (rows.count { $0.skip != nil && $0.skip != .filtered }, "skipped"),
    ]
    let details = counts.filter { $0.count > 0 }.map { "\($0.count) \($0.word)" }.joined(separator: ", ")
    return
      "\(isDryRun ? "Would import" : "Imported") \(written) of \(rows.count) \(rows.count == 1 ? "entry" : "entries")"
      + " into \(Wording.printable(root.path))" + (details.isEmpty ? "." : " (\(details)).")
  }
}

extension Option {
  fileprivate static let intoScenario: Option = .init("scenario", value: "NAME", "Write into scenarios/NAME")
  fileprivate static let replace: Option = .init("force", "Replace fixtures that differ, unless they are locked")
}
