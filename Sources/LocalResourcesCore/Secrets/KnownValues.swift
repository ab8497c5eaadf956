import Foundation

/// The credentials that are known by their value. None is ever forgotten, so many are found in one pass over a text.
final class KnownValues: Sendable {
  private struct Entry {
    /// With a space for each NUL, as in a ``ScannedText``.
    let searched: String
    let name: String
  }

  private struct State {
    var all: Set<String> = []
    var entries: [Entry] = []
    var toldCount: Int = 0
    /// By eight bytes from near a value's end, and where in it they start. Any text with the value has such bytes at a
    /// multiple of ``step``.
    var byWindow: [UInt64: [(entry: Entry, offset: Int)]] = [:]
  }

  private static let step: Int = SecretValue.searchedLength - 7
  /// Up to this many are faster to look for one by one.
  private static let fewLimit: Int = 200

  private let state: Synchronized<State> = .init(State())

  var count: Int { state.withLock { $0.all.count } }

  func contains(_ value: String) -> Bool { state.withLock { $0.all.contains(value) } }

  func add(_ value: String, named name: String) {
    state.withLock { state in
      guard !SecretValue.isBlanked(value), state.all.insert(value).inserted else { return }
      let entry = Entry(searched: value.replacingAll("\0", with: " "), name: name)
      let bytes = Array(entry.searched.utf8)
      guard bytes.count >= SecretValue.searchedLength else { return }
      state.entries.append(entry)
      for offset in (bytes.count - SecretValue.searchedLength)...(bytes.count - 8) {
        let window = bytes.withUnsafeBytes { $0.loadUnaligned(fromByteOffset: offset, as: UInt64.self) }
        state.byWindow[window, default: []].append((entry, offset))
      }
    }
  }

  /// Those that have been added since the last call, if any have. A JWT is left out, as it is always found by its shape.
  func takeNews() -> KnownValues? {
    let entries = state.withLock { state in
      defer { state.toldCount = state.entries.count }
      return state.entries[state.toldCount...].filter { SecretValue.claims(ofJWT: $0.searched) == nil }
    }
    guard !entries.isEmpty else { return nil }
    let news = KnownValues()
    for entry in entries { news.add(entry.searched, named: entry.name) }
    return news
  }

  /// Where they stand, in order. Of two that start together, the longer comes first.
  func find(in text: ScannedText) -> [Finding] {
    var found: [Finding] = []
    func note(_ entry: Entry, at start: Int) -> Int {
      let end = start + entry.searched.utf8.count
      found.append(Finding(range: start..<end, name: entry.name))
      return end
    }
    state.withLock { state in
      guard state.entries.count > Self.fewLimit else {
        for entry in state.entries { text.forEach(entry.searched) { note(entry, at: $0) } }
        return
      }
      var window: UInt64 = 0
      for place in stride(from: 0, through: text.count - 8, by: Self.step) {
        memcpy(&window, text.bytes + place, 8)
        guard let candidates = state.byWindow[window] else { continue }
        for (entry, offset) in candidates where text.has(entry.searched, at: place - offset) {
          _ = note(entry, at: place - offset)
        }
      }
    }
    return found.sorted { ($0.range.lowerBound, $1.range.upperBound) < ($1.range.lowerBound, $0.range.upperBound) }
  }
}
