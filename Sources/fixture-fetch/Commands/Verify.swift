import FixtureTools
import Foundation
import LocalResources

extension Command {
  private static let problemsPerFile: Int = 20

  static let verify: Command = .init(
    name: "verify", summary: "Check the files against the lock, and look for clashes and secrets",
    options: [.openAPI, .json],
    examples: [
      ("verify", "In CI, with no network"), ("verify --openapi api.yaml", "Are the fixtures what the API promises?"),
    ]
  ) { invocation in
    let console = invocation.console
    let result = try await Verification(of: invocation.root, openAPI: invocation.arguments.value(.openAPI))
    if invocation.arguments.has(.json) { try console.output(json: result) }
    let unlocked = result.problems.filter { $0.kind == .unlocked }
    var counts: [String: Int] = [:]
    let remarks: [(String, String)] = result.problems.filter { $0.kind != .unlocked }.compactMap { problem in
      counts[problem.file, default: 0] += 1
      let place = counts[problem.file, default: 0] - problemsPerFile
      let message = place == 1 ? "there are more problems, and --json has them all." : problem.message
      return place > 1 ? nil : (Wording.printable(problem.file), message)
    }
    for line in LikeMessages.lines(remarks, noun: "file") { console.error(line) }
    if let first = unlocked.first {
      let more = unlocked.count > 1 ? " The same goes for \(Wording.counted(unlocked.count - 1, "more URL"))." : ""
      console.error("\(first.file): \(first.message)\(more)")
    }
    for advice in result.advice { console.remark(advice) }
    if let conformance = result.openapi { console.summarize(conformance) }
    let verdict = result.problems.isEmpty ? "no problems" : Wording.counted(result.problems.count, "problem")
    console.note(
      "Checked \(Wording.counted(result.fixtures, "fixture")) and \(Wording.counted(result.locked, "locked file")): \(verdict)"
    )
    return result.problems.isEmpty ? .success : .failure
  }
}

extension Console {
  fileprivate func summarize(_ conformance: Conformance) {
    let trimmed = Set(conformance.missing.map(\.file)).sorted().map(Wording.printable)
    let lists = [
      ("Required fields are missing from", trimmed),
      ("The description does not speak of", conformance.unchecked.map(Wording.printable)),
    ]
    for (words, files) in lists where !files.isEmpty {
      let examples = LikeMessages.shortened(files, to: LikeMessages.exampleLimit)
      remark("\(words) \(Wording.counted(files.count, "file")). --json has them all.\(examples)")
    }
    let all = conformance.covered.count + conformance.uncovered.count
    note("There is a fixture for \(conformance.covered.count) of \(Wording.counted(all, "operation")).")
  }
}

extension Option {
  fileprivate static let openAPI: Option = .init(
    "openapi", value: "FILE", "Also compare them with this OpenAPI description")
}
