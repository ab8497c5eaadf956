import Foundation

/// Stubs or faults, by the requests that they apply to. Patterns for one fixed path cost nothing to other paths.
final class PatternTable<Value: Sendable>: Sendable {
  struct Hit {
    let id: Int
    let value: Value
    let parameters: [String: String]
  }

  private struct Row {
    let id: Int
    let pattern: RequestPattern
    let value: Value
  }

  private struct State {
    var lastID: Int = 0
    /// By literal path; "" holds the patterns with wildcards.
    var rows: [String: [Row]] = [:]
    var usesLeft: [Int: Int] = [:]
    var predicates: Int = 0
  }

  private let state: Synchronized<State> = .init(State())

  /// A predicate is the user's code, and must not run on a queue that belongs to URLSession.
  var hasPredicates: Bool { state.withLock { $0.predicates > 0 } }

  var patterns: [RequestPattern] { state.current.rows.values.joined().sorted { $0.id > $1.id }.map(\.pattern) }

  func add(_ value: Value, for pattern: RequestPattern, times: Int? = nil) -> Registration {
    let path: String = pattern.literalPath ?? ""
    let predicates: Int = pattern.predicate == nil ? 0 : 1
    let id: Int = state.withLock { state in
      state.lastID += 1
      state.rows[path, default: []].append(Row(id: state.lastID, pattern: pattern, value: value))
      state.usesLeft[state.lastID] = times
      state.predicates += predicates
      return state.lastID
    }
    return Registration { [state] in
      state.withLock { state in
        state.rows[path]?.removeAll { $0.id == id }
        if state.rows[path]?.isEmpty == true { state.rows[path] = nil }
        state.predicates -= predicates
      }
    }
  }

  /// Up to `limit` matches, the latest first. Each counts as a use.
  func take(_ limit: Int, for request: HTTPRequest, key: RequestKey) -> [Hit] {
    let rows: [Row] = state.withLock { state in
      state.rows.isEmpty ? [] : (state.rows[key.url.path] ?? []) + (state.rows[""] ?? [])
    }
    guard !rows.isEmpty else { return [] }
    var hits: [Hit] = []
    for row in rows.count > 1 ? rows.sorted(by: { $0.id > $1.id }) : rows {
      guard let parameters = row.pattern.match(request, key: key), use(row.id) else { continue }
      hits.append(Hit(id: row.id, value: row.value, parameters: parameters))
      if hits.count == limit { break }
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
