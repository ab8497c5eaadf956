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
    for problem in result.problems { console.error("\(Wording.printable(problem.file)): \(problem.message)") }
    let verdict: String = result.problems.isEmpty ? "no problems" : Wording.counted(result.problems.count, "problem")
    console.note(
      "Checked \(Wording.counted(result.fixtures, "fixture")) and \(Wording.counted(result.locked, "locked file")): \(verdict)"
    )
    return result.problems.isEmpty ? .success : .failure
  }
}
