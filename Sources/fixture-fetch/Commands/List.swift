import FixtureTools
import LocalResources

extension Command {
  static let list: Command = .init(
    name: "list", summary: "Show the fixtures in the folder", options: [.unused, .usage, .json],
    examples: [
      ("list", "Each file, its size, and what it answers"),
      ("list --unused --usage used.log", "What no test asked for, after a run with FIXTURES_USAGE=used.log"),
    ]
  ) { invocation in
    let arguments: Arguments = invocation.arguments
    let console: Console = invocation.console
    let log: String? =
      arguments.value(.usage) ?? (arguments.has(.unused) ? Environment.process[UsageLog.variable] : nil)
    guard log != nil || !arguments.has(.unused) else {
      throw UsageError("--unused needs the log of a test run. Set \(UsageLog.variable) for both, or give --usage FILE.")
    }
    let items: [Inventory.Item] = try Inventory.items(in: invocation.root, unusedIn: log)
    if arguments.has(.json) {
      try console.output(json: items)
    } else if !items.isEmpty {
      let rows: [[String]] = items.map { item in
        let features: String? =
          item.features.isEmpty ? nil : "(\(item.features.map(\.rawValue).joined(separator: ", ")))"
        let request: String = [item.method, item.url ?? "(by name)", features].compactMap { $0 }.joined(separator: " ")
        return [Wording.printable(item.file), ByteCount.text(item.size), item.locked ? "locked" : "-", request]
      }
      try console.output(Console.columns(rows).joined(separator: "\n"))
    }
    let size: String = ByteCount.text(items.reduce(0) { $0 + $1.size })
    console.note("\(Wording.counted(items.count, log == nil ? "fixture" : "unused fixture")), \(size)")
    return .success
  }
}

extension Option {
  fileprivate static let unused: Option = .init("unused", "Show only the fixtures that no test asked for")
  fileprivate static let usage: Option = .init("usage", value: "FILE", "The log for --unused (FIXTURES_USAGE)")
}
