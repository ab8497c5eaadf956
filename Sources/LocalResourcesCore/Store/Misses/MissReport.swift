import Foundation

/// Why no fixture answers a request, and what would.
package struct MissReport: Sendable, CustomStringConvertible {
  private static let stubLimit: Int = 5
  /// In bytes. A larger list is not read for the sake of a message.
  private static let listLimit: Int = 4 << 20

  private let key: RequestKey
  private let shownURL: String
  private let secrets: Secrets
  private let roots: [FixtureRoot]
  /// Their patterns.
  private let stubs: [String]
  private let isHeldBack: Bool
  private let recordingCommand: String?
  package let nearest: [NearMiss]

  package init(
    url: URL, key: RequestKey, store: FixtureStore, stubs: [String] = [], recordingCommand: String? = nil,
    environment: Environment = .process
  ) {
    let ledger = SecretLedger(
      knowing: SentSecret.all(in: environment) + SecretLedger.credentials(in: key, rules: store.rules))
    var key = key
    key.hide(knownTo: ledger)
    self.recordingCommand = recordingCommand
    self.key = key
    self.stubs = stubs
    shownURL = ledger.withoutKnownValues(store.rules.shown(url))
    secrets = store.rules.secrets
    roots = store.allRoots
    isHeldBack = (try? store.holdsBack(key)) == true
    nearest = NearMiss.find(for: key, in: store, ledger: ledger)
  }

  package var error: URLError { URLError(.resourceUnavailable, description, problem: .miss) }

  package var description: String {
    var lines = ["No fixture answers \(key.method) \(shownURL)", "Searched:"]
    lines += roots.map { "  " + $0.path + ($0.isTopLevelOnly ? " (top-level files)" : $0.exists ? "" : " (missing)") }
    if roots.isEmpty { lines.append("  no folder") }
    if !stubs.isEmpty {
      let more = stubs.count > Self.stubLimit ? ", and \(stubs.count - Self.stubLimit) more" : ""
      lines.append("  stubs for " + stubs.prefix(Self.stubLimit).joined(separator: ", ") + more)
    }
    if !nearest.isEmpty { lines += ["Nearest:"] + nearest.map { "  \($0.file): \($0.difference)" } }
    let folder = roots.last { !$0.isBuildProduct && !$0.isTopLevelOnly }?.path
    if let recordingCommand { lines += ["To record this test, run:", "  " + recordingCommand] }
    if key.method == "GET" {
      let command =
        "  fixture-fetch add " + Wording.shellWord(shownURL) + (folder.map(listedHeaders) ?? "")
        + (folder.map { " -d " + Wording.shellWord($0) } ?? "")
      lines += [
        shownURL.contains(Secrets.placeholder) ? "To fetch it, put the secrets back and run:" : "To fetch it, run:",
        command,
      ]
    } else {
      if isHeldBack {
        lines.append(
          "Its method and path have a fixture, so online mode too sends it only for a host under \"passthrough\".")
      }
      if recordingCommand == nil { lines.append("To record it, run again with FIXTURES_MODE=record.") }
    }
    lines += ["Or create the file:", "  " + (folder.map { $0 + "/" } ?? "") + suggestedFile]
    return lines.map(Wording.printable).joined(separator: "\n")
  }

  /// The `-H` options of the last listed URL on the same origin, without which the server would most likely refuse.
  private func listedHeaders(in folder: String) -> String {
    let list = try? TextFile.read(folder + "/" + FixturePath.list, limit: Self.listLimit)
    guard let list, list.holds(" -H ") else { return "" }
    func origin(of line: String) -> Origin? {
      URL(string: line.pieces(separatedBy: "/").prefix(3).joined(separator: "/")).flatMap(Origin.init)
    }
    let line = TextFile.lines(of: list).last { $0.holds(" -H ") && origin(of: $0) == key.url.origin } ?? ""
    return line.components(separatedBy: " -H ").dropFirst().compactMap { rest -> String? in
      guard let quote = rest.unicodeScalars.first, quote == "'" || quote == "\"",
        let field = HTTPHeaders.Field(line: rest.pieces(separatedBy: quote)[1]),
        !field.name.equalsIgnoringCase("Content-Type")
      else { return nil }
      let isVariable = field.value.hasSuffix("}") && field.value.contains("${") && !field.value.contains(";")
      return " -H " + Wording.shellWord(field.name + ": " + (isVariable ? field : secrets.redact(field)).value)
    }
    .joined()
  }

  /// The name for any body, which is the one that a person can write by hand.
  package var suggestedFile: String {
    var general = key.aliased ?? key
    general.body = .any
    let type = MediaType.type(forExtension: key.url.fileExtension) ?? "application/json"
    return FixturePath.preferred(for: general.url, name: FixtureName(key: general, contentType: type))
  }
}
