import Foundation

/// What a slot has stood for.
struct BoundValue: Sendable, Equatable {
  let text: String
  /// The value as JSON, where all of one was taken and its type must be kept.
  var json: String?
}

/// The kinds of slot that have names. A name begins with its kind and a dot.
enum SlotKind: String {
  case any, new, now

  init?(ofName name: String) { self.init(rawValue: name.cut(at: ".").head) }
}

/// The values that the names of slots have stood for in one service, such as `new.id-1a2b`. A name that is a number, as in
/// `any.1`, belongs to one request, and is never kept here.
package final class SlotBindings: Sendable {
  struct State {
    private(set) var values: [String: BoundValue] = [:]
    /// By value, in lower case.
    private(set) var names: [String: String] = [:]
    /// The values that have no shape to be found by.
    private(set) var words: [String] = []
    /// The names that each kind of request has brought in.
    private var introduced: [String: Set<String>] = [:]
    /// What another service made up, and a reply has given to this one.
    var given: Set<String> = []
    /// While recording: what writes have sent, and whether the server has echoed it.
    var written: [String: Bool] = [:]

    var nearTimes: NearTimes = .init()
    /// How many values each time's name has had before its latest.
    private var formerCounts: [String: Int] = [:]

    /// Why the name cannot stand for the value.
    func objection(to value: BoundValue, as name: String) -> String? {
      let kind = SlotKind(ofName: name)
      guard kind != .now else { return nil }
      if let known = values[name] {
        let isSame = kind == .new ? known.text.equalsIgnoringCase(value.text) : known.text == value.text
        return isSame ? nil : "that name has stood for another value"
      }
      return kind == .new ? names[value.text.lowercased()].map { "that value has been {{\($0)}}" } : nil
    }

    /// A time's name stands for the latest, and its earlier values go on as `NAME_1`, `NAME_2` and so on.
    mutating func bind(_ name: String, to value: BoundValue, introducedBy skeleton: String) {
      let kind = SlotKind(ofName: name)
      if let former = values[name] {
        guard kind == .now else { return }
        forget(name, formerCount: formerCounts[name, default: 0] + 1)
        bind("\(name)_\(formerCounts[name, default: 0])", to: former, introducedBy: skeleton)
      } else {
        introduced[skeleton, default: []].insert(name)
      }
      values[name] = value
      names[value.text.lowercased()] = names[value.text.lowercased()] ?? name
      if kind == .any && value.text.utf8.count >= SlotBindings.shortestWord { words.append(value.text) }
    }

    func hasIntroduced(_ name: String, by skeleton: String) -> Bool { introduced[skeleton]?.contains(name) == true }

    mutating func forget(introducedBy skeleton: String) {
      for name in introduced.removeValue(forKey: skeleton) ?? [] { forget(name) }
    }

    private mutating func forget(_ name: String, formerCount: Int? = nil) {
      formerCounts[name] = formerCount
      guard let text = values.removeValue(forKey: name)?.text else { return }
      if names[text.lowercased()] == name { names[text.lowercased()] = nil }
      words.removeAll { $0 == text }
    }
  }

  /// A shorter value could stand in a reply by chance.
  static let shortestWord: Int = 8

  let state: Synchronized<State> = .init(State())

  package init() {}

  package func reset() { state.withLock { $0 = State() } }

  package func checkpoint() -> () -> Void { state.checkpoint() }

  static func isLocal(_ name: String) -> Bool { name.cut(at: ".").tail?.wholeNumber != nil }
}

/// Tells apart the times in one field that are under a minute from each other, and would otherwise share a slot.
struct NearTimes {
  private struct Seen {
    let time: Date
    let lag: Double
    let seconds: Int?
  }

  private static let gap: Double = 2 * Moment.narrowTolerance

  private var start: Date = .init()
  /// The first of each field has the wide slot.
  private var seen: [String: [Seen]] = [:]

  /// The seconds that a time's slot must state, if it and the field's first time cannot both have been read from the clock.
  /// - Parameter lag: How far it is from its whole offset.
  mutating func seconds(of time: Date, lag: Double, in field: String, at clock: Date) -> Int? {
    start = min(start, clock)
    let others = seen[field] ?? []
    if let like = others.first(where: { $0.time == time || abs($0.lag - lag) < Self.gap }) { return like.seconds }
    let pair = [time, others.first?.time ?? time].map(\.timeIntervalSince1970)
    let areRounded = pair.allSatisfy { $0.truncatingRemainder(dividingBy: 60) == 0 }
    let areApart = !areRounded && abs(pair[0] - pair[1]) > clock.timeIntervalSince(start) + Self.gap
    let seconds = areApart ? Int((lag / Moment.narrowTolerance).rounded() * Moment.narrowTolerance) : nil
    seen[field, default: []].append(Seen(time: time, lag: lag, seconds: seconds))
    return seconds
  }
}
