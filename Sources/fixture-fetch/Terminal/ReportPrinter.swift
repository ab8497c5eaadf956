import FixtureTools
import Foundation
import LocalResources

/// Tells a person what a command did. `--json` has every item of what is shortened here.
struct ReportPrinter {
  private static let terminalLimit: Int = 20
  private static let detailLimit: Int = 30

  let report: Report
  let console: Console
  let root: FixtureRoot
  let isDryRun: Bool

  /// - Parameter traffic: What was downloaded, and how long it took.
  func print(traffic: String?) {
    printChanges()
    if traffic != nil || !report.changes.isEmpty { printLeftOut() }
    for line in LikeMessages.lines(report.warnings.map { ($0.url, $0.reason) }, noun: "URL") { console.warn(line) }
    printHeldBack()
    for line in LikeMessages.lines(otherFailures.map { ($0.url, $0.reason) }, noun: "URL") { console.error(line) }
    if !report.variables.isEmpty {
      let names = report.variables.joined(separator: ", ")
      console.remark(
        "Secrets \(isDryRun ? "would be" : "are") listed as variables. To fetch again, set \(names).")
    }
    if let notice = SecretLedger.notice(ofBlanking: report.blanked) { console.remark(notice) }
    if report.markedFormat2 {
      console.remark(
        "\(FixturePath.lock) \(isDryRun ? "would be" : "is now") format \(Formats.current), which older releases refuse."
      )
    }
    if !report.unneeded.isEmpty && report.failures.isEmpty {
      let text =
        "The list no longer leads to \(Wording.counted(report.unneeded.count, "locked URL")). To delete the files, run"
      console.remark("\(text) `\(root.command("prune"))`.")
    }
    console.note(summary + (traffic.map { " (\($0))" } ?? ""))
  }

  /// Less the requests that were held back.
  private var otherFailures: [Report.Remark] {
    let held = Set(report.heldBack)
    return report.failures.filter { !held.contains($0) }
  }

  /// Each is named, however many there are.
  private func printHeldBack() {
    func lines(_ remarks: [Report.Remark]) -> [String] {
      LikeMessages.lines(remarks.map { ($0.url, $0.reason) }, noun: "URL", limit: .max)
    }
    let failures = Set(report.failures)
    for line in lines(report.heldBack.filter { !failures.contains($0) }) {
      console.note(line, label: "held back", colour: .yellow)
    }
    for line in lines(report.heldBack.filter(failures.contains)) { console.error(line) }
  }

  private var summary: String {
    let changes = Report.Change.Kind.allCases.compactMap { kind in
      let count = report.changes.count { $0.kind == kind }
      return count == 0 ? nil : isDryRun ? "\(label(for: kind)) \(count)" : "\(count) \(label(for: kind))"
    }
    let others = [
      (report.unchanged, "unchanged"), (report.leftOut.count, "left out"), (report.heldBack.count, "held back"),
      (otherFailures.count, "failed"),
    ]
    let text = (changes + others.filter { $0.0 > 0 }.map { "\($0) \($1)" }).joined(separator: ", ")
    if report.interrupted {
      return "Interrupted\(text.isEmpty ? "" : " with " + text). Run the command again to finish"
    }
    return text.isEmpty ? "Nothing to do" : (isDryRun ? "Nothing was written: " : "") + text
  }

  private func label(for kind: Report.Change.Kind) -> String {
    guard isDryRun else { return kind.rawValue }
    return switch kind {
    case .added: "would add"
    case .restored: "would restore"
    case .updated: "would update"
    case .removed: "would remove"
    case .unlocked: "would unlock"
    }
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
      let details = LikeMessages.shortened(change.details.map(Wording.printable), to: Self.detailLimit)
      console.note(
        Wording.printable(change.file) + details, label: label(for: change.kind),
        colour: change.kind == .removed ? .red : change.kind == .updated ? .yellow : .green)
    }
    if Console.isInteractive && plain > Self.terminalLimit { console.note("and \(plain - Self.terminalLimit) more") }
  }

  private func printLeftOut() {
    for (reason, group) in Dictionary(grouping: report.leftOut, by: \.reason).sorted(by: { $0.key < $1.key }) {
      let examples = LikeMessages.shortened(group.map(\.url), to: LikeMessages.exampleLimit)
      console.note("\(Wording.counted(group.count, "link")): \(reason)\(examples)", label: "left out", colour: .yellow)
    }
  }
}
