import Foundation
import LocalResources

/// The one page that the server has of its own.
struct IndexPage {
  /// A browser crawls with many more. The filter reaches the rest.
  private static let rowLimit: Int = 2000

  /// Where the page's script gets ``requestList`` from.
  static let requestsPath: String = AddressBook.indexPath + "/requests"

  let mode: FixtureMode
  let folders: [String]
  let scenarios: [String]
  let scenario: String?
  let filter: String
  /// Lets the page's own style and script through its Content-Security-Policy.
  let nonce: String
  let requests: [RequestRow]
  let fixtures: [FixtureRow]

  var requestList: Markup {
    let shown = requests.filter { fits($0.searchText) }
    return
      "\(shown.isEmpty ? note(requests.isEmpty ? "None yet. They appear here as they come." : "None matches.") : nil)<ul class=\"requests\">\(shown.map(item))</ul>"
  }

  var html: Markup {
    let found = filter.isEmpty ? FixtureRow.foldingSegments(fixtures) : fixtures.filter { fits($0.searchText) }
    let groups = Dictionary(grouping: found.prefix(Self.rowLimit), by: \.group)
    // Hosts by name, then loose files, then scenarios.
    let order: (String) -> String = { $0.hasPrefix("http") ? "0\($0.cut(at: "/").tail ?? "") \($0)" : "1" + $0 }
    let names: [String] = groups.keys.sorted { order($0) < order($1) }
    return """
      <!doctype html>
      <html lang="en">
      <meta charset="utf-8">
      <meta name="viewport" content="width=device-width, initial-scale=1">
      <title>Fixtures</title>
      <link rel="icon" href="data:,">
      <style nonce="\(text: nonce)">\(IndexAssets.style)</style>
      <header>
        <div><h1>Fixtures <span class="tag">\(text: mode.rawValue)</span></h1>
        <p>\(text: Wording.counted(fixtures.count, "file")) in \(text: folders.isEmpty ? "no folder" : folders.joined(separator: ", "))</p></div>
        \(scenarioChoice)
        <form action="\(text: AddressBook.indexPath)" role="search">
          <input type="search" name="q" value="\(text: filter)" placeholder="Filter by host, path or method" aria-label="Filter">
        </form>
      </header>
      <main>
      <section><h2>Recent requests</h2>
      <div id="requests" data-source="\(text: Self.requestsPath)">\(requestList)</div></section>
      \(names.map { section($0, groups[$0] ?? []) })
      \(advice(found: found.count).map(note))
      <p class="note" id="nothing" hidden>Nothing on this page matches. Press Enter to search the whole folder.</p>
      </main>
      <script nonce="\(text: nonce)">\(IndexAssets.script)</script>
      </html>
      """
  }

  private var scenarioChoice: Markup? {
    let options: [Markup] = scenarios.map {
      "<option value=\"\(text: $0)\"\(text: $0 == scenario ? " selected" : "")>\(text: $0)</option>"
    }
    return options.isEmpty ? nil : "<label>Scenario <select><option value=\"\">none</option>\(options)</select></label>"
  }

  private func fits(_ text: String) -> Bool {
    filter.lowercased().split(separator: " ").allSatisfy { text.lowercased().contains($0) }
  }

  private func advice(found: Int) -> String? {
    if fixtures.isEmpty {
      return "There are no fixtures yet. Add some with `fixture-fetch add URL` or `fixture-fetch import FILE.har`."
    }
    if found == 0 { return "No fixture matches." }
    return found > Self.rowLimit
      ? "These are the first \(Self.rowLimit) of \(found). Filter and press Enter to find the others." : nil
  }

  private func note(_ text: String) -> Markup { "<p class=\"note\">\(text: text)</p>" }

  private func item(_ row: RequestRow) -> Markup {
    let notes: [Markup] = row.notes.map { "<small>\(text: $0)</small>" }
    let details: [Markup] = row.details.map { "<code class=\"line\">\(text: $0)</code>" }
    let repeats: Markup? =
      row.count > 1 ? " <span class=\"tag\">\(text: Wording.counted(row.count, "time"))</span>" : nil
    return """
      <li class="\(text: row.isProblem ? "problem" : "answered")" data-search="\(text: row.searchText)">\
      <span class="outcome">\(text: row.outcome)</span>\
      <details data-request="\(text: row.method) \(text: row.url)"><summary><code>\(text: row.method) \(text: row.url)</code>\(repeats)\(notes)</summary>\
      \(details.isEmpty ? [note("It had no header and no body.")] : details)</details></li>

      """
  }

  private func section(_ name: String, _ rows: [FixtureRow]) -> Markup {
    """
    <section><h2>\(text: name) <span class="tag">\(text: String(rows.count))</span></h2>
    <ul class="fixtures">\(rows.map(item))</ul></section>

    """
  }

  private func item(_ row: FixtureRow) -> Markup {
    let picture: Markup =
      row.thumbnail.map { "<img src=\"\(text: $0)\" alt=\"\" loading=\"lazy\">" }
      ?? "<span class=\"kind\">\(text: row.ext ?? "file")</span>"
    let label = (row.method.map { $0 + " " } ?? "") + row.title
    let title: Markup =
      row.link.map { "<a href=\"\(text: $0)\"><code>\(text: label)</code></a>" } ?? "<code>\(text: label)</code>"
    return """
      <li data-search="\(text: row.searchText)" title="\(text: row.file)">\(picture)\
      <div>\(title)<small>\(text: row.facts)</small></div></li>

      """
  }

}

/// HTML in which every interpolated string is escaped, so that a file name or a URL cannot be anything but text.
struct Markup: ExpressibleByStringInterpolation {
  struct StringInterpolation: StringInterpolationProtocol {
    fileprivate var text: String = ""

    init(literalCapacity: Int, interpolationCount: Int) {}

    mutating func appendLiteral(_ literal: StaticString) { text += literal.description }

    mutating func appendInterpolation(_ markup: Markup?) { text += markup?.text ?? "" }

    mutating func appendInterpolation(_ pieces: [Markup]) { for piece in pieces { text += piece.text } }

    mutating func appendInterpolation(text plain: String) {
      for scalar in Wording.printable(plain).unicodeScalars {
        switch scalar {
        case "&", "<", ">", "\"", "'": text += "&#\(scalar.value);"
        default: text.unicodeScalars.append(scalar)
        }
      }
    }
  }

  let text: String

  init(stringLiteral literal: StaticString) { text = literal.description }

  init(stringInterpolation: StringInterpolation) { text = stringInterpolation.text }
}
