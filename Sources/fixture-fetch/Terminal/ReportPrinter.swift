import FixtureTools
import Foundation
import LocalResources

/// Tells a person what a command did. `--json` has every item of what is shortened here.
struct ReportPrinter {
  private static let terminalLimit: Int = 20
  private static let detailLimit: Int = 30
  private static let exampleLimit: Int = 3

  let report: Report
  let console: Console
  let root: FixtureRoot
  let isDryRun: Bool

  /// - Parameter traffic: What was downloaded, and how long it took.
  func print(traffic: String?) {
    printChanges()
    if traffic != nil || !report.changes.isEmpty { printLeftOut() }
    for warning in report.warnings { console.warn("\(warning.url): \(warning.reason)") }
    for failure in report.failures { console.error("\(failure.url): \(failure.reason)") }
    if !report.variables.isEmpty {
      let names: String = report.variables.joined(separator: ", ")
      console.note("Secrets are listed as variables. To fetch again, set \(names).", label: "note:", colour: .yellow)
    }
    if let notice = SecretLedger.notice(ofBlanking: report.blanked) {
      console.note(notice, label: "note:", colour: .yellow)
    }
    if report.markedFormat2 {
      console.note(
        "\(FixturePath.lock) is now format 2, which older releases refuse rather than misread.", label: "note:",
        colour: .yellow)
    }
    if !report.unneeded.isEmpty && report.failures.isEmpty {
      let text =
        "The list no longer leads to \(Wording.counted(report.unneeded.count, "locked URL")). To delete the files, run"
      console.note("\(text) `\(root.command("prune"))`.", label: "note:", colour: .yellow)
    }
    console.note(summary + (traffic.map { " (\($0))" } ?? ""))
  }

  private var summary: String {
    let counts: [(Int, String)] =
      Report.Change.Kind.allCases.map { kind in (report.changes.count { $0.kind == kind }, kind.rawValue) }
      + [(report.unchanged, "unchanged"), (report.leftOut.count, "left out"), (report.failures.count, "failed")]
    let text: String = counts.filter { $0.0 > 0 }.map { "\($0) \($1)" }.joined(separator: ", ")
    if report.interrupted {
      return "Interrupted\(text.isEmpty ? "" : " with " + text). Run the command again to finish"
    }
    return text.isEmpty ? "Nothing to do" : (isDryRun ? "Nothing was written. A real run would give: " : "") + text
  }

  private func printChanges() {
    guard !console.isQuiet else { return }
    var plain = 0
    for change in report.changes {
      // What was changed or deleted is always named.
      if change.kind == .added || change.kind == .restored {
        plain += 1
        if Console.isInteractive && plain > Self.terminalLimit { continue }
      }
      let details: String = Self.shortened(change.details.map(Wording.printable), to: Self.detailLimit)
      console.note(
        Wording.printable(change.file) + details, label: change.kind.rawValue,
        colour: change.kind == .removed ? .red : change.kind == .updated ? .yellow : .green)
    }
    if Console.isInteractive && plain > Self.terminalLimit { console.note("and \(plain - Self.terminalLimit) more") }
  }

  private func printLeftOut() {
    for (reason, group) in Dictionary(grouping: report.leftOut, by: \.reason).sorted(by: { $0.key < $1.key }) {
      let examples: String = Self.shortened(group.map(\.url), to: Self.exampleLimit)
      console.note("\(Wording.counted(group.count, "link")): \(reason)\(examples)", label: "left out", colour: .yellow)
    }
  }

  private static func shortened(_ lines: [String], to limit: Int) -> String {
    (lines.prefix(limit) + (lines.count > limit ? ["and \(lines.count - limit) more"] : [])).map { "\n  " + $0 }
      .joined()
  }
}
