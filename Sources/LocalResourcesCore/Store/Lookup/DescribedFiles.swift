import Foundation

/// The fixtures of one path that have `.request` files, indexed so that a request is compared with few of them.
final class DescribedFiles: Sendable {
  struct Candidate {
    let file: FixtureFile
    let fit: Fit
  }

  private struct Entry {
    let file: FixtureFile
    let stamp: FileStamp?
    let description: RequestDescription?
  }

  /// Descriptions that differ only in the names of their slots.
  fileprivate struct Group {
    var entries: [(file: FixtureFile, description: RequestDescription)] = []
    /// By the names and the marks of their `new` slots.
    var byName: [String: [Int]] = [:]
    var isSorted: Bool = true
  }

  private struct State {
    /// The listing that it was last brought up to date with.
    var source: (any AnyObject & Sendable)?
    var checked: ContinuousClock.Instant = .now
    var entries: [String: Entry] = [:]
    /// By mask, signature and skeleton.
    var groups: [Set<String>: [String: [String: Group]]] = [:]
  }

  private static let all: Synchronized<[String: DescribedFiles]> = .init([:])
  /// Up to so many are checked for an edit on each miss. Any number are checked once a second.
  private static let fewLimit: Int = 100

  private let rules: KeyRules
  private let state: Synchronized<State> = .init(State())

  private init(rules: KeyRules) { self.rules = rules }

  /// - Parameter place: Names the files, the same in each listing of their folder.
  static func at(_ place: String, rules: KeyRules) -> DescribedFiles {
    let key = ([place] + rules.given.ignoreQuery + [""] + rules.given.ignoreBodyFields).joined(separator: "\n")
    return all.withLock { all in
      if all.count > 100_000 { all.removeAll() }
      let found = all[key] ?? DescribedFiles(rules: rules)
      all[key] = found
      return found
    }
  }

  /// The best fit of each group that has one, with the other variants that it fits.
  func candidates(
    for sent: SentRequest, among files: @autoclosure () -> [FixtureFile], in source: some AnyObject & Sendable
  )
    throws -> [Candidate]
  {
    try state.withLock { state in
      let isDue = state.checked.duration(to: .now) > .seconds(1)
      if isDue || state.source !== source { try update(&state, to: files(), checksEdits: isDue) }
      state.source = source
      let found = Self.candidates(for: sent, in: &state)
      let isFresh = found.allSatisfy { state.entries[$0.file.path]?.stamp == $0.file.requestStamp }
      guard found.isEmpty ? state.entries.count <= Self.fewLimit : !isFresh else { return found }
      return try update(&state, to: files(), checksEdits: true) ? Self.candidates(for: sent, in: &state) : found
    }
  }

  /// Returns whether anything has changed.
  @discardableResult
  private func update(_ state: inout State, to files: [FixtureFile], checksEdits: Bool) throws -> Bool {
    let described = files.filter { $0.hasRequestFile && $0.name.position == 1 }
    let read: [Entry] = try described.compactMap { file in
      if let known = state.entries[file.path], !checksEdits || known.stamp == file.requestStamp { return nil }
      let stamp = file.requestStamp
      return Entry(file: file, stamp: stamp, description: try file.description(rules: rules))
    }
    if checksEdits { state.checked = .now }
    let onlyGrows =
      state.entries.count + read.count == described.count && read.allSatisfy { state.entries[$0.file.path] == nil }
    for entry in read { state.entries[entry.file.path] = entry }
    if !onlyGrows {
      let paths = Set(described.map(\.path))
      state.entries = state.entries.filter { paths.contains($0.key) }
      state.groups = [:]
    }
    for entry in onlyGrows ? read : Array(state.entries.values) {
      guard let description = entry.description else { continue }
      func add(to group: inout Group) {
        group.entries.append((entry.file, description))
        group.isSorted = false
      }
      add(
        to: &state.groups[description.mask, default: [:]][description.signature, default: [:]][
          description.skeleton, default: Group()])
    }
    return !onlyGrows || !read.isEmpty
  }

  private static func candidates(for sent: SentRequest, in state: inout State) -> [Candidate] {
    guard !state.groups.isEmpty, let text = sent.text else { return [] }
    let bindings = sent.bindings.state.current
    return Array(state.groups.keys).flatMap { mask -> [Candidate] in
      let (signature, fields) = text.split(at: mask)
      return Array((state.groups[mask]?[signature] ?? [:]).keys).flatMap { skeleton -> [Candidate] in
        if state.groups[mask]?[signature]?[skeleton]?.isSorted == false {
          state.groups[mask]?[signature]?[skeleton]?.sort()
        }
        guard let group = state.groups[mask]?[signature]?[skeleton] else { return [] }
        let found = group.candidates(fields, of: sent, bindings: bindings)
        guard found.isEmpty, sent.mayStartOver else { return found }
        var forgetting = bindings
        forgetting.forget(introducedBy: skeleton)
        return group.candidates(fields, of: sent, bindings: forgetting).map { candidate in
          var fit = candidate.fit
          fit.startsOver = true
          return Candidate(file: candidate.file, fit: fit)
        }
      }
    }
  }
}

extension DescribedFiles.Group {
  /// Into the order in which recording numbered their names.
  fileprivate mutating func sort() {
    entries.sort {
      let (left, right) = ($0.description.names, $1.description.names)
      return (left.utf8.count, left, $0.file.path) < (right.utf8.count, right, $1.file.path)
    }
    byName = [:]
    for (index, entry) in entries.enumerated() {
      for name in entry.description.newNames + entry.description.marks { byName[name, default: []].append(index) }
    }
    isSorted = true
  }

  fileprivate func candidates(_ fields: [RequestText.Field], of sent: SentRequest, bindings: SlotBindings.State)
    -> [DescribedFiles.Candidate]
  {
    let ids = fields.flatMap { field in
      let text = ScannedText(entries.count > 1 ? field.value : "")
      return MadeUpShape.ranges(in: text).map(text.string)
    }
    let sentNames = Set(ids.compactMap { bindings.names[$0.lowercased()] })
    let likely = sentNames.compactMap { byName[$0] }.min { $0.count < $1.count } ?? []
    let marked = ids.compactMap { byName[RequestSlot.mark(of: $0)] }.min { $0.count < $1.count }
    func candidates(from index: Int) -> [DescribedFiles.Candidate]? {
      let description = entries[index].description
      for name in description.newNames where entries.count > 1 && bindings.values[name] != nil {
        if !sentNames.contains(name) { return nil }
      }
      let twins = entries[index...].prefix { $0.description.names == description.names }
      let found = twins.compactMap { file, description in
        description.fit(fields, of: sent, bindings: bindings).map { DescribedFiles.Candidate(file: file, fit: $0) }
      }
      return found.isEmpty ? nil : found
    }
    for index in likely + (marked ?? []) { if let found = candidates(from: index) { return found } }
    for index in entries.indices where marked == nil { if let found = candidates(from: index) { return found } }
    return []
  }
}
