import Foundation

/// The costliest kind of pattern in a table.
enum PatternKinds {
  case none, strings
  /// They are the user's code, and must not run on a queue that belongs to URLSession.
  case predicates
}

/// Stubs, faults or patches, by the requests that they apply to. A request meets only those that share a clue with it.
final class PatternTable<Value: Sendable>: Sendable {
  struct Hit {
    let id: Int
    let value: Value
    let parameters: [String: String]
  }

  private final class Row: Sendable {
    let id: Int
    let pattern: RequestPattern
    let value: Value
    let isCounted: Bool

    init(id: Int, pattern: RequestPattern, value: Value, isCounted: Bool) {
      self.id = id
      self.pattern = pattern
      self.value = value
      self.isCounted = isCounted
    }
  }

  private struct State {
    var lastID: Int = 0
    /// Each in order of age.
    var rows: [Clue: [Row]] = [:]
    /// Of the clues that have been used.
    var kinds: [Clue.Kind] = []
    var usesLeft: [Int: Int] = [:]
    var predicates: Int = 0
  }

  private let state: Synchronized<State> = .init(State())

  var contents: PatternKinds { state.withLock { $0.predicates > 0 ? .predicates : $0.lastID > 0 ? .strings : .none } }

  var patterns: [RequestPattern] { state.current.rows.values.joined().sorted { $0.id > $1.id }.map(\.pattern) }

  func add(_ value: Value, for pattern: RequestPattern, times: Int? = nil) -> Registration {
    let clues: [Clue] = pattern.clues
    let predicates: Int = pattern.predicate == nil ? 0 : 1
    let (id, clue): (Int, Clue) = state.withLock { state in
      let rarest: Clue = clues.min { state.rows[$0]?.count ?? 0 < state.rows[$1]?.count ?? 0 } ?? clues[0]
      state.lastID += 1
      state.rows[rarest, default: []].append(
        Row(id: state.lastID, pattern: pattern, value: value, isCounted: times != nil))
      if !state.kinds.contains(rarest.kind) { state.kinds.append(rarest.kind) }
      state.usesLeft[state.lastID] = times
      state.predicates += predicates
      return (state.lastID, rarest)
    }
    return Registration { [state] in
      state.withLock { state in
        if let index = state.rows[clue]?.lastIndex(where: { $0.id == id }) { state.rows[clue]?.remove(at: index) }
        if state.rows[clue]?.isEmpty == true { state.rows[clue] = nil }
        state.predicates -= predicates
      }
    }
  }

  /// Up to `limit` matches, the latest first. Each counts as a use.
  func take(_ limit: Int, for request: HTTPRequest, key: RequestKey) -> [Hit] {
    let rows: [Row] = state.withLock { state in
      var rows: [Row] = []
      var index = 0
      while index < state.kinds.count {
        var clues: [Clue] = Clue.all(state.kinds[index], in: request, key: key)
        while clues.count > 0 {
          guard let more = state.rows[clues.removeLast()] else { continue }
          rows = rows.count == 0 ? more : (rows + more).sorted { $0.id < $1.id }
        }
        index &+= 1
      }
      return rows
    }
    var hits: [Hit] = []
    var index: Int = rows.count
    while index > 0 && hits.count < limit {
      index &-= 1
      let row: Row = rows[index]
      guard let parameters = row.pattern.match(request, key: key), !row.isCounted || use(row.id) else { continue }
      hits.append(Hit(id: row.id, value: row.value, parameters: parameters))
    }
    return hits
  }

  private func use(_ id: Int) -> Bool {
    state.withLock { state in
      guard let left = state.usesLeft[id] else { return true }
      state.usesLeft[id] = max(left, 1) - 1
      return left > 0
    }
  }
}
