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

  /// A pattern that has matched nothing, and the first request that it was probably meant for.
  struct Slip {
    let pattern: RequestPattern
    let method: String
    let url: URL
  }

  private final class Row: Sendable {
    let id: Int
    let pattern: RequestPattern
    let value: Value
    let isCounted: Bool
    let landmarks: [String]
    let hasMatched: Synchronized<Bool> = .init(false)

    init(id: Int, pattern: RequestPattern, value: Value, isCounted: Bool) {
      self.id = id
      self.pattern = pattern
      self.value = value
      self.isCounted = isCounted
      landmarks = pattern.landmarks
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
    /// The rows that no request has come near yet, by one of their landmarks and their id.
    var watched: [String: [Int: Row]] = [:]
    /// They outlast their rows' removal, which mends no slip.
    var slips: [(row: Row, slip: Slip)] = []
  }

  private let state: Synchronized<State> = .init(State())

  var contents: PatternKinds { state.withLock { $0.predicates > 0 ? .predicates : $0.lastID > 0 ? .strings : .none } }

  var patterns: [RequestPattern] { state.current.rows.values.joined().sorted { $0.id > $1.id }.map(\.pattern) }

  var slips: [Slip] {
    state.current.slips.filter { !$0.row.hasMatched.current }.sorted { $0.row.id < $1.row.id }.map(\.slip)
  }

  func add(_ value: Value, for pattern: RequestPattern, times: Int? = nil) -> Registration {
    let clues: [Clue] = pattern.clues
    let predicates: Int = pattern.predicate == nil ? 0 : 1
    let (id, clue, landmark): (Int, Clue, String?) = state.withLock { state in
      let rarest: Clue = clues.min { state.rows[$0]?.count ?? 0 < state.rows[$1]?.count ?? 0 } ?? clues[0]
      state.lastID += 1
      let row = Row(id: state.lastID, pattern: pattern, value: value, isCounted: times != nil)
      state.rows[rarest, default: []].append(row)
      let landmark: String? = row.landmarks.min { state.watched[$0]?.count ?? 0 < state.watched[$1]?.count ?? 0 }
      if let landmark { state.watched[landmark, default: [:]][row.id] = row }
      if !state.kinds.contains(rarest.kind) { state.kinds.append(rarest.kind) }
      state.usesLeft[state.lastID] = times
      state.predicates += predicates
      return (row.id, rarest, landmark)
    }
    return Registration { [state] in
      state.withLock { state in
        if let index = state.rows[clue]?.lastIndex(where: { $0.id == id }) { state.rows[clue]?.remove(at: index) }
        if state.rows[clue]?.isEmpty == true { state.rows[clue] = nil }
        if let landmark { state.watched[landmark]?[id] = nil }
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
    var isScripted = false
    var index: Int = rows.count
    while index > 0 && hits.count < limit {
      index &-= 1
      let row: Row = rows[index]
      guard let parameters = row.pattern.match(request, key: key) else { continue }
      row.hasMatched.withLock { $0 = true }
      // Faults and patches add up, so one for every request does not take the place of one for a path.
      if limit == 1 || row.landmarks.count > 0 { isScripted = true }
      if !row.isCounted || use(row.id) { hits.append(Hit(id: row.id, value: row.value, parameters: parameters)) }
    }
    // An overridden row is no slip. Those before one that has matched already were seen to then.
    while index > 0 {
      index &-= 1
      guard rows[index].landmarks.count > 0, rows[index].pattern.match(request, key: key) != nil else { continue }
      if rows[index].hasMatched.current { break }
      rows[index].hasMatched.withLock { $0 = true }
    }
    if !isScripted { noteSlips(near: request, key: key) }
    return hits
  }

  private func noteSlips(near request: HTTPRequest, key: RequestKey) {
    state.withLock { state in
      guard !state.watched.isEmpty else { return }
      for landmark in key.url.folders + [key.url.leaf, ""] {
        guard let rows = state.watched[landmark] else { continue }
        for row in rows.values where row.hasMatched.current || row.pattern.nearlyMatches(key) {
          state.watched[landmark]?[row.id] = nil
          state.slips.append((row, Slip(pattern: row.pattern, method: request.method, url: request.url)))
        }
      }
    }
  }

  private func use(_ id: Int) -> Bool {
    state.withLock { state in
      guard let left = state.usesLeft[id] else { return true }
      state.usesLeft[id] = max(left, 1) - 1
      return left > 0
    }
  }
}
