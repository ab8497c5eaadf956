import Foundation
import LocalResources

/// What the index shows of one request, and of its repeats.
struct RequestRow {
  private static let problemLimit: Int = 20
  private static let answeredLimit: Int = 30

  let method: String
  let url: String
  let outcome: String
  let isProblem: Bool
  /// What answered, or why nothing did.
  var notes: [String] = []
  /// The headers and the body of its latest request, with secrets blanked.
  var details: [String] = []
  var count: Int = 1

  var searchText: String { ([method, url, outcome] + notes).joined(separator: " ") }

  /// Misses and failures first, and the latest first among each.
  static func recent(in gateway: ServerGateway) -> [RequestRow] {
    var rows: [RequestRow] = []
    var places: [[String]: Int] = [:]
    var room = [true: problemLimit, false: answeredLimit]
    for entry in gateway.service.journal.reversed() {
      let (outcome, isProblem): (String, Bool) =
        switch entry.outcome {
        case .loading: ("loading", false)
        case .replied(let status): (String(status), false)
        // A browser asks for it unbidden.
        case .missed: ("miss", entry.key.url.leaf != "favicon.ico")
        case .failed(let code): code == .cancelled ? ("cancelled", false) : ("failed", true)
        }
      let identity = [entry.key.description, outcome]
      if let place = places[identity] {
        rows[place].count += 1
      } else if room[isProblem] != 0 {
        room[isProblem]? -= 1
        places[identity] = rows.count
        rows.append(
          RequestRow(
            method: entry.key.method, url: entry.shownURL, outcome: outcome, isProblem: isProblem,
            notes: notes(on: entry, gateway: gateway),
            details: entry.shownHeaders.fields.map { "\($0.name): \($0.value)" }
              + TextFile.lines(of: String(entry.shownBody.prefix(2000)))))
      }
    }
    return rows.filter(\.isProblem) + rows.filter { !$0.isProblem }
  }

  /// The journal keeps no explanation, so a miss is looked up again, which also shows whether it has been put right.
  private static func notes(on entry: JournalEntry, gateway: ServerGateway) -> [String] {
    let file = gateway.relativePath(of: entry)
    let source = [entry.how(afterTier: " tier"), file].compactMap { $0 }.joined(separator: ": ")
    guard entry.outcome == .missed || entry.outcome == .failed(.cannotOpenFile) else {
      guard case .failed(let code) = entry.outcome, code != .cancelled else { return [source] }
      return ["URLError \(code.rawValue). " + source]
    }
    do {
      guard let match = try gateway.look(at: entry.sent).matches.first else {
        return ["Answered now by a stub or a placeholder"]
      }
      for file in match.files { _ = try file.load() }
      return ["Answered now by " + match.root.relativePath(of: match.files[0].path)]
    } catch let error as URLError where error.isFixtureMiss {
      guard let report = try? gateway.missReport(for: entry.sent) else { return [error.message] }
      let nearest = report.nearest.map { "Nearest is \($0.file): \($0.difference)" }
      return (nearest.isEmpty ? ["No fixture is near it."] : nearest) + ["To answer it, create " + report.suggestedFile]
    } catch {
      return TextFile.lines(of: URLError(wrapping: error).message)
    }
  }
}
