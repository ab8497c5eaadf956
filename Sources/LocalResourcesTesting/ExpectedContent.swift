import Foundation
import LocalResources

/// The least that a request must carry.
struct ExpectedContent {
  private static let shownLength: Int = 120

  let headers: HTTPHeaders
  let json: JSONTree?

  /// One line for each thing that is missing or different. No line holds a secret.
  func differences(in entry: JournalEntry) -> [String] {
    var lines = headers.fields.compactMap { wanted in
      guard let sent = entry.sent.headers[wanted.name] else { return "The header \(wanted.name) is missing." }
      guard sent != wanted.value else { return nil }
      return entry.shownHeaders[wanted.name] == sent
        ? "The header \(wanted.name) is '\(sent)', not '\(wanted.value)'."
        : "The header \(wanted.name) has another value."
    }
    if let json {
      if let sent = try? JSONTree(entry.sent.body, name: "") {
        lines += Self.differences(json, sent, at: JSONPointer(), shown: entry.shownJSON)
      } else {
        lines.append("The body is not JSON.")
      }
    }
    return lines.map(Wording.printable)
  }

  /// An object may have more members. An array must have just as many elements.
  /// - Parameter shown: The whole body with its secrets blanked.
  private static func differences(_ wanted: JSONTree, _ sent: JSONTree?, at place: JSONPointer, shown: JSONTree?)
    -> [String]
  {
    func within(_ step: String, _ value: JSONTree) -> [String] {
      differences(value, sent?[step], at: JSONPointer(steps: place.steps + [step]), shown: shown)
    }
    switch (wanted, sent) {
    case (.null, nil): return []
    case (_, nil): return ["\(place) is missing."]
    case (.object(let members), .object): return members.flatMap { within($0.key, $0.value) }
    case (.array(let elements), .array(let others)) where elements.count == others.count:
      return elements.enumerated().flatMap { within(String($0), $1) }
    case (.scalar(let left), .scalar(let right)) where areEqual(left, right): return []
    case (_, let sent?):
      let name = place.steps.isEmpty ? "The body" : place.description
      guard shown?[place] == sent else { return ["\(name) has another value."] }
      return ["\(name) is \(sent.text.prefix(shownLength)), not \(wanted.text.prefix(shownLength))."]
    }
  }

  private static func areEqual(_ left: String, _ right: String) -> Bool {
    if let string = JSONTree.scalar(left).string { return string == JSONTree.scalar(right).string }
    return left == right || Decimal(string: left).map { $0 == Decimal(string: right) } == true
  }
}
