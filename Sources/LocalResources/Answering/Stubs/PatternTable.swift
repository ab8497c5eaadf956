import Foundation

/// Stubs, faults or patches, by the requests that they apply to. Each is filed under one literal word of its pattern, so
/// a request meets only those that it shares a word with.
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
    let word: String
    /// A segment of every path that nearly fits. Nil if the pattern names no path.
    let landmark: String?
    let usesLeft: Synchronized<Int>
    let hasMatched: Synchronized<Bool> = .init(false)

    init(_ value: Value, for pattern: RequestPattern, times: Int?, in state: State) {
      id = state.lastID
      self.pattern = pattern
      self.value = value
      word = pattern.words.min { state.rows[$0, default: []].count < state.rows[$1, default: []].count } ?? ""
      landmark = pattern.landmarks.min { state.watched[$0, default: [:]].count < state.watched[$1, default: [:]].count }
      usesLeft = Synchronized(times ?? .max)
    }
  }

  private struct State {
    var lastID: Int = 0
    /// By word, and in order of age.
    var rows: [String: [Row]] = [:]
    var predicates: Int = 0
    /// The rows that no request has come near yet, by landmark and id.
    var watched: [String: [Int: Row]] = [:]
    /// They outlast their rows' removal, which mends no slip.
    var slips: [(row: Row, slip: Slip)] = []
  }

  private let state: Synchronized<State> = .init(State())

  var isUnused: Bool { state.withLock { $0.lastID == 0 } }

  /// They are the user's code, and must not run on a queue that belongs to URLSession.
  var hasPredicates: Bool { state.withLock { $0.predicates > 0 } }

  var patterns: [RequestPattern] { state.current.rows.values.joined().sorted { $0.id > $1.id }.map(\.pattern) }

  var slips: [Slip] {
    state.current.slips.filter { !$0.row.hasMatched.current }.sorted { $0.row.id < $1.row.id }.map(\.slip)
  }

  func add(_ value: Value, for pattern: RequestPattern, times: Int? = nil) -> Registration {
    let row = state.withLock { state in
      state.lastID += 1
      let row = Row(value, for: pattern, times: times, in: state)
      state.rows[row.word, default: []].append(row)
      if let landmark = row.landmark { state.watched[landmark, default: [:]][row.id] = row }
      if pattern.predicate != nil { state.predicates += 1 }
      return row
    }
    return Registration { self.remove(row) }
  }

  /// Up to `limit` matches, the latest first.
  /// - Parameter isLook: Keeps it from counting as a use.
  func take(_ limit: Int, for request: HTTPRequest, key: RequestKey, isLook: Bool = false) -> [Hit] {
    guard !isUnused else { return [] }
    var hits: [Hit] = []
    var isScripted = false
    for row in rows(sharingAWordWith: request, key: key).reversed() {
      guard let parameters = row.pattern.match(request, key: key) else { continue }
      // An overridden row is no slip, so it is marked too. Those before a marked one were seen to then.
      let wasMarked = row.hasMatched.current
      row.hasMatched.withLock { $0 = true }
      if hits.count == limit && wasMarked { break }
      // Faults and patches add up, so one for every request does not take the place of one for a path.
      if limit == 1 || row.landmark != nil { isScripted = true }
      if hits.count < limit && use(row) { hits.append(Hit(id: row.id, value: row.value, parameters: parameters)) }
    }
    if !isScripted && !isLook { noteSlips(near: request, key: key) }
    return hits
  }

  private func rows(sharingAWordWith request: HTTPRequest, key: RequestKey) -> [Row] {
    let filed = state.withLock { $0.rows }
    var rows: [Row] = []
    for word in RequestPattern.words(of: request, key: key) {
      guard let more = filed[word] else { continue }
      rows = rows.isEmpty ? more : (rows + more).sorted { $0.id < $1.id }
    }
    return rows
  }

  private func noteSlips(near request: HTTPRequest, key: RequestKey) {
    state.withLock { state in
      for landmark in key.url.folders + [key.url.leaf, ""] {
        guard let rows = state.watched[landmark] else { continue }
        for row in rows.values where row.hasMatched.current || row.pattern.nearlyMatches(key) {
          state.watched[landmark]?[row.id] = nil
          state.slips.append((row, Slip(pattern: row.pattern, method: request.method, url: request.url)))
        }
      }
    }
  }

  private func use(_ row: Row) -> Bool {
    let left = row.usesLeft.withLock { left in
      defer { left = max(left, 1) - 1 }
      return left
    }
    if left == 1 { remove(row) }
    return left > 0
  }

  private func remove(_ row: Row) {
    state.withLock { state in
      guard let index = state.rows[row.word]?.lastIndex(where: { $0 === row }) else { return }
      state.rows[row.word]?.remove(at: index)
      if state.rows[row.word]?.isEmpty == true { state.rows[row.word] = nil }
      if let landmark = row.landmark { state.watched[landmark]?[row.id] = nil }
      if row.pattern.predicate != nil { state.predicates -= 1 }
    }
  }
}
