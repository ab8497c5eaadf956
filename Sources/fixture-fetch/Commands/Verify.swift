import FixtureTools
import LocalResources

extension Command {
  static let verify: Command = .init(
    name: "verify", summary: "Check the files against the lock, and look for clashes and secrets", options: [.json],
    examples: [("verify", "In CI, with no network")]
  ) { invocation in
    let console: Console = invocation.console
    let result: Verification = try await Verification.verify(invocation.root)
    if invocation.arguments.has(.json) { try console.output(json: result) }
    let unlocked: [Verification.Problem] = result.problems.filter { $0.kind == .unlocked }
    let remarks: [(String, String)] = result.problems.filter { $0.kind != .unlocked }.map {
      (Wording.printable($0.file), $0.message)
    }
    for line in LikeMessages.lines(remarks, noun: "file") { console.error(line) }
    if let first = unlocked.first {
      let more: String =
        unlocked.count > 1 ? " The same goes for \(Wording.counted(unlocked.count - 1, "more URL"))." : ""
      console.error("\(first.file): \(first.message)\(more)")
    }
    for advice in result.advice { console.note(advice, label: "note:", colour: .yellow) }
    let verdict: String = result.problems.isEmpty ? "no problems" : Wording.counted(result.problems.count, "problem")
    console.note(
      "Checked \(Wording.counted(result.fixtures, "fixture")) and \(Wording.counted(result.locked, "locked file")): \(verdict)"
    )
    return result.problems.isEmpty ? .success : .failure
  }
}
