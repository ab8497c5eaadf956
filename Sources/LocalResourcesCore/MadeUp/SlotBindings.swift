import Foundation

/// What a slot has stood for.
struct BoundValue: Sendable, Equatable {
  let text: String
  /// The value as JSON, where all of one was taken and its type must be kept.
  var json: String?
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
    private var introduced: [String: [String]] = [:]
    /// What another service made up, and a reply has given to this one.
    var given: Set<String> = []
    /// While recording: what writes have sent, and whether the server has echoed it.
    var written: [String: Bool] = [:]

    /// Why the name cannot stand for the value. A time's name stands for the latest.
    func objection(to value: BoundValue, as name: String) -> String? {
      guard !name.hasPrefix("now.") else { return nil }
      let isNew = name.hasPrefix("new.")
      if let known = values[name] {
        let isSame = isNew ? known.text.equalsIgnoringCase(value.text) : known.text == value.text
        return isSame ? nil : "that name has stood for another value"
      }
      return isNew ? names[value.text.lowercased()].map { "that value has been {{\($0)}}" } : nil
    }

    mutating func bind(_ name: String, to value: BoundValue, introducedBy skeleton: String) {
      guard values[name] == nil || name.hasPrefix("now.") else { return }
      if values[name] == nil { introduced[skeleton, default: []].append(name) } else { forget(name) }
      values[name] = value
      names[value.text.lowercased()] = names[value.text.lowercased()] ?? name
      if name.hasPrefix("any.") && value.text.utf8.count >= SlotBindings.shortestWord { words.append(value.text) }
    }

    mutating func forget(introducedBy skeleton: String) {
      for name in introduced.removeValue(forKey: skeleton) ?? [] { forget(name) }
    }

    private mutating func forget(_ name: String) {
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

  static func isLocal(_ name: String) -> Bool { name.cut(at: ".").tail?.wholeNumber != nil }
}
