import Foundation
import LocalResources
import TestSupport

/// A small app, the same for a seed in every run but for the ids and times that it makes up.
struct App {
  /// A request, and the mistakes that the app could make in its place.
  struct Step: Sendable {
    let request: URLRequest
    var mutants: [URLRequest] = []
  }

  private static let constants = ["16fd2706-8baf-433b-82eb-8c7fada847da", "3b241101-e2bb-4255-8caf-4136c566a962"]

  private var random: SeededGenerator
  private var ids: [String] = []
  private var count = 0

  init(seed: UInt64) { random = SeededGenerator(seed: seed) }

  /// The requests that it makes at once.
  mutating func nextSteps() -> [Step] {
    guard ids.count >= 2 else { return [create(titled: "note")] }
    switch Int.random(in: 0..<6, using: &random) {
    case 0: return [create(titled: "note")]
    case 1: return (0..<3).map { create(titled: "title \(ids.count) \($0)") }
    case 2: return [Step(request: get("/notes"))]
    default: return (0..<Int.random(in: 1...4, using: &random)).map { _ in read() }
    }
  }

  private mutating func create(titled title: String) -> Step {
    let id = UUID().uuidString
    ids.append(id)
    let note = { (id: String) in
      request("POST", "https://api.example.com/notes", body: #"{"id":"\#(id)","title":"\#(title)"}"#)
    }
    return Step(request: note(id), mutants: [note(Self.constants[0])])
  }

  private mutating func read() -> Step {
    count += 1
    let pair = ids.shuffled(using: &random)
    switch Int.random(in: 0..<5, using: &random) {
    case 0: return Step(request: get("/notes/" + pair[0].lowercased()), mutants: [get("/notes/\(UUID())")])
    case 1:
      let link = { [count] (from: String, to: String) in
        request("PUT", "https://api.example.com/links/\(from)", body: "to=\(to)&n=\(count)")
      }
      return Step(
        request: link(pair[0], pair[1]),
        mutants: [link(pair[1], pair[0]), link(pair[0], pair[0]), link(pair[0], UUID().uuidString)])
    case 2:
      return Step(
        request: get("/users/" + Self.constants[0]),
        mutants: [get("/users/" + Self.constants[1]), get("/users/\(UUID())")])
    case 3:
      let call = #"{"jsonrpc":"2.0","id":\#(Int.random(in: 0..<1000)),"method":"m\#(count % 3)"}"#
      return Step(request: request("POST", "https://api.example.com/rpc", body: call))
    default:
      let offset: Int = [0, -7 * 86400, 3600, -36 * 3600].randomElement(using: &random) ?? 0
      let spelling = Int.random(in: 0..<5, using: &random)
      let feeds = [0, -86400, 300].map { shift in
        let time = Self.spell(Date(timeIntervalSinceNow: Double(offset + shift)), as: spelling)
        return get("/feed?n=\(count)&since=" + time.asURLComponent)
      }
      return Step(request: feeds[0], mutants: Array(feeds.dropFirst()))
    }
  }

  private func get(_ path: String) -> URLRequest { request("GET", "https://api.example.com" + path) }

  private static func spell(_ date: Date, as spelling: Int) -> String {
    switch spelling {
    case 0: String(Int(date.timeIntervalSince1970))
    case 1: String(Int(date.timeIntervalSince1970 * 1000))
    case 2: date.formatted(Date.ISO8601FormatStyle(includingFractionalSeconds: true))
    case 3: date.formatted(Date.ISO8601FormatStyle(timeZoneSeparator: .colon, timeZone: .current))
    default: String(date.formatted(Date.ISO8601FormatStyle(timeZone: .current)).prefix(19))
    }
  }
}
