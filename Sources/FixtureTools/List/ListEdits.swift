import LocalResourcesCore

/// What a command changes in `fixtures.txt`.
struct ListEdits {
  /// By the lock's spelling of the request, in order. Nil takes it off the list.
  var entries: [(id: String, entry: ListEntry?)] = []
  /// They take the place of the lines that name the same hosts.
  var hostLines: [HostLine] = []

  var isEmpty: Bool { entries.isEmpty && hostLines.isEmpty }

  /// The list's new text.
  /// - Parameter known: Lines whose keys have been worked out already.
  func applied(to list: URLList, known: [ListedURL], rules: KeyRules) throws -> String {
    let byLine: [Int: ListedURL] = Dictionary(known.map { ($0.entry.line, $0) }) { first, _ in first }
    let hosts = HostOptions(list.hostLines)
    let lines: [String: [ListEntry]] = try Dictionary(grouping: list.entries) { entry in
      try (byLine[entry.line].flatMap { $0.entry == entry ? $0 : nil } ?? ListedURL(entry, hosts: hosts, rules: rules))
        .address.id
    }
    var changes: [Int: String?] = [:]
    var added: [String] = []
    func put(_ text: String?, inPlaceOf old: [Int]) {
      for (index, line) in old.enumerated() { changes.updateValue(index == 0 ? text : nil, forKey: line) }
      if old.isEmpty, let text { added.append(text) }
    }
    var seen: Set<String> = []
    for host in hostLines {
      put(
        host.text,
        inPlaceOf: seen.insert(host.name).inserted ? list.hostLines.filter { $0.name == host.name }.map(\.line) : [])
    }
    for (id, entry) in entries { put(entry?.text, inPlaceOf: (lines[id] ?? []).map(\.line)) }
    return list.text(replacing: changes, adding: added)
  }
}
