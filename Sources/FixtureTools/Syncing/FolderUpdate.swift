import Foundation
import LocalResourcesCore

/// Puts what was fetched into one transaction, and keeps the lock in step. It never replaces or deletes a person's
/// work unless it is forced to.
struct FolderUpdate {
  /// What storing one reply would do.
  private struct Move {
    let reply: LoadedReply
    let body: NewFile
    var files: [LockfileEntry] = []
    var sideFiles: [String: Data] = [:]
    var deletions: [String] = []
  }

  private(set) var lock: Lockfile
  var report: Report
  /// URLs that could not be stored.
  private(set) var refused: Set<String> = []

  private let transaction: Transaction
  private let root: FixtureRoot
  private let isForced: Bool
  /// By path, and for a loose file also by the name that it answers.
  private var owners: [String: String]
  /// The highest number that has been given to a variant of each request.
  private var lastVariants: [String: Int] = [:]

  init(transaction: Transaction, root: FixtureRoot, lock: Lockfile, report: Report, isForced: Bool) {
    self.transaction = transaction
    self.root = root
    self.lock = lock
    self.report = report
    self.isForced = isForced
    owners = lock.urlsByPath
    for (url, files) in lock.files {
      guard let plain = KeyedURL.plainID(ofVariant: url), let body = files.first else { continue }
      lastVariants[plain] = max(lastVariants[plain] ?? 1, FixtureName(reading: body.path.lastComponent).variant)
    }
  }

  mutating func store(_ crawl: CrawlResult) throws {
    var seen: Set<String> = []
    let all = crawl.chains.flatMap(\.replies)
    let fetched = all.filter { $0.fetched != nil && seen.insert($0.address.id).inserted }
    // Names that differ only in case depend on which comes first, so the order is fixed.
    let ordered = fetched.sorted { strcmp($0.address.id, $1.address.id) < 0 }
    let lockedAnew = Set(fetched.filter { $0.isRenewed || lock.files[$0.address.id] == nil }.map(\.address.id))
    var moves: [Move] = []
    for reply in ordered.filter({ lock.files[$0.address.id] != nil })
      + ordered.filter({ lock.files[$0.address.id] == nil })
    {
      do {
        if let move = try plan(reply) { moves.append(move) }
      } catch let error as FixtureError {
        refuse(reply, error)
      }
    }
    // A redirect is no use without what it leads to.
    for (_, replies) in refused.isEmpty ? [] : crawl.chains {
      if let last = replies.lastIndex(where: { refused.contains($0.address.id) }) {
        refused.formUnion(replies[..<last].map(\.address.id))
      }
    }
    for move in moves where !refused.contains(move.reply.address.id) { try carryOut(move) }
    for reply in all where !reply.restored.isEmpty && seen.insert(reply.address.id).inserted { try restore(reply) }
    for reply in fetched where !refused.contains(reply.address.id) {
      note(reply.address.id) {
        $0.volatileValues = reply.volatileValues
        if lockedAnew.contains(reply.address.id) { $0.neededLogin = reply.neededLogin }
      }
    }
    for (item, replies) in crawl.chains where item.isListed && !refused.contains(item.address.id) {
      guard lockedAnew.contains(item.address.id) || replies.first?.isRenewed == true else { continue }
      note(item.address.id) { $0.headerMark = item.listed.headerMark }
    }
    for url in crawl.withAllLinks where !refused.contains(url) { note(url) { $0.hasAllLinks = true } }
    for (url, omission) in crawl.omissions where lock.files[url] == nil { lock.omissions[url] = omission }
    seen.formUnion(all.lazy.map(\.address.id))
    report.unchanged = seen.count - refused.count - report.changes.count
  }

  /// Takes credentials out of the files that earlier commands wrote. Returns those files as they were.
  mutating func blank(_ credentials: [SentSecret], rules: KeyRules) throws -> [LockfileEntry] {
    guard !credentials.isEmpty else { return [] }
    let ledger = SecretLedger(knowing: credentials)
    let changed = Set(transaction.changedPaths)
    var outdated: [LockfileEntry] = []
    for (url, files) in lock.files.sorted(by: { $0.key < $1.key }) {
      for (index, file) in files.enumerated() where !changed.contains(file.path) {
        let ext = NameText.splitExtension(file.path).ext
        guard !MediaType.isMedia(extension: ext),
          let data = try OpenFile(ifPresent: root.path + "/" + file.path)?.mapped(),
          ledger.holdsKnownValue(data), isExpendable(file)
        else { continue }
        let headers: HTTPHeaders = [
          "Content-Type": file.isSideFile ? "text/plain" : MediaType.type(forExtension: ext) ?? ""
        ]
        let clean = ledger.redact(headers, body: data, urlExtension: ext, fixture: nil, secrets: rules.finder).body
        try transaction.put(clean, at: file.path)
        lock.files[url]?[index] = LockfileEntry(path: file.path, hash: ContentHash.of(clean), size: clean.count)
        report.changes.append(
          Report.Change(kind: .updated, url: url, file: file.path, size: clean.count, details: ["it held a credential"])
        )
        outdated.append(file)
      }
    }
    return outdated
  }

  /// Returns whether the URL is gone from the lock.
  @discardableResult
  mutating func delete(_ url: String) throws -> Bool {
    let files = lock.files[url] ?? []
    if let edited = files.first(where: { !isExpendable($0) }) {
      report.failures.append(Report.Remark(url: url, reason: FixtureError(edited: edited.path).description))
      return false
    }
    for file in files { try transaction.delete(file.path) }
    if let body = files.first {
      report.changes.append(Report.Change(kind: .removed, url: url, file: body.path, size: body.size))
    }
    forget(url)
    return true
  }

  /// Leaves its files to a person.
  /// - Parameter isLinked: Whether a locked document still leads to it, so that the lock must say not to fetch it.
  mutating func unlock(_ url: String, isLinked: Bool) {
    if let body = lock.files[url]?.first {
      report.changes.append(Report.Change(kind: .unlocked, url: url, file: body.path, size: body.size))
    }
    forget(url)
    if isLinked { lock.omissions[url] = .unlocked }
  }

  private mutating func forget(_ url: String) {
    lock.files[url] = nil
    lock.omissions[url] = nil
    lock.notes[url] = nil
  }

  private mutating func note(_ url: String, _ change: (inout LockNotes) -> Void) {
    var notes = lock.notes[url] ?? LockNotes()
    change(&notes)
    lock.notes[url] = notes == LockNotes() ? nil : notes
  }

  /// Puts the lock into the transaction, in the current format.
  mutating func saveLock(for listed: [ListedURL]) throws {
    // An older lock is taken to be for the headers that the list has.
    for line in listed where !Formats.notesHeaders(inLockOf: lock.format) && lock.files[line.address.id] != nil {
      note(line.address.id) { $0.headerMark = $0.headerMark ?? line.headerMark }
    }
    report.markedFormat2 = lock.format.map { $0 < Formats.current } ?? false
    lock.format = Formats.current
    try transaction.put(Data(lock.text.utf8), at: FixturePath.lock)
  }

  private mutating func restore(_ reply: LoadedReply) throws {
    guard let body = lock.files[reply.address.id]?.first else { return }
    do {
      for copy in reply.restored { try check(copy.entry.path, old: copy.entry, new: copy.entry) }
    } catch let error as FixtureError {
      return refuse(reply, error)
    }
    for copy in reply.restored { try transaction.put(copy.file, at: copy.entry.path) }
    report.changes.append(Report.Change(kind: .restored, url: reply.address.id, file: body.path, size: body.size))
  }

  private mutating func refuse(_ reply: LoadedReply, _ error: FixtureError) {
    refused.insert(reply.address.id)
    report.failures.append(Report.Remark(url: reply.address.id, reason: error.description))
  }

  /// Nil if there is nothing to do.
  private mutating func plan(_ reply: LoadedReply) throws -> Move? {
    let old = lock.files[reply.address.id] ?? []
    let wasFlat = old.first.map { !$0.path.contains("/") } ?? reply.isFlat
    let isFlat = reply.isRenewed ? reply.isFlat : wasFlat
    guard let fetched = reply.fetched, !reply.isCurrent || isFlat != wasFlat else { return nil }
    let key = reply.address.key
    let area: Transaction.Area = isFlat ? .flat : .hosts
    if isFlat {
      let query = key.url.query.map(\.description).joined(separator: "&")
      try claim("/\(key.url.leaf)?\(query)#\(reply.address.id.cut(at: "#").tail ?? "")", for: reply)
    }
    let stored = try transaction.files(for: key, in: area)
    let variant = number(of: reply.address, lockedAs: old.first?.path, beside: stored)
    let placement = try transaction.placement(of: fetched.reply, for: key, in: area, variant: variant)
    // What is restored goes where the lock says, whatever name it would be given today.
    let path = (reply.isRenewed ? nil : old.first?.path) ?? placement.path
    var move = Move(
      reply: reply, body: fetched.reply.body, files: [LockfileEntry(path: path, hash: fetched.hash, size: reply.size)])
    for (name, contents) in placement.sideFiles.sorted(by: { $0.key < $1.key }) {
      let side = path + name.dropFirst(placement.path.count)
      move.sideFiles[side] = contents
      move.files.append(LockfileEntry(path: side, hash: ContentHash.of(contents), size: contents.count))
    }
    let rivals = stored.filter { file in
      let isOtherLines = owners[root.relativePath(of: file.path)].map { $0 != reply.address.id } == true
      return file.name.variant == variant || (variant == 1 && !isOtherLines)
    }
    let present = rivals.map { root.relativePath(of: $0.path) } + old.map(\.path)
    move.deletions = Set(present).filter { path in !move.files.contains { $0.path == path } }.sorted()
    // A side file that a person put beside the old body would be left behind with no body.
    if let before = old.first?.path, before != path, !move.deletions.contains(before + FixtureName.headersSuffix) {
      move.deletions.append(before + FixtureName.headersSuffix)
    }
    for path in move.deletions + move.files.map(\.path) {
      try claim(path, for: reply)
      try check(path, old: old.first { $0.path == path }, new: move.files.first { $0.path == path })
    }
    // A forced change takes with it the side files of the hand-made body that it replaces.
    for rival in rivals where isForced && !old.contains(where: { $0.path == root.relativePath(of: rival.path) }) {
      move.deletions += rival.sidePaths.map { root.relativePath(of: $0) }
    }
    return move
  }

  /// A variant keeps the number that it has, or takes the next that is free.
  private mutating func number(of address: KeyedURL, lockedAs path: String?, beside stored: [FixtureFile]) -> Int {
    guard address.conditions != nil else { return 1 }
    if let path { return FixtureName(reading: path.lastComponent).variant }
    let number = max(stored.map(\.name.variant).max() ?? 1, lastVariants[address.plainID] ?? 1) + 1
    lastVariants[address.plainID] = number
    return number
  }

  private mutating func claim(_ name: String, for reply: LoadedReply) throws {
    if let owner = owners[name], owner != reply.address.id {
      throw FixtureError("its file name clashes with that of \(owner). Add one of them without --flat.")
    }
    owners[name] = reply.address.id
  }

  private func check(_ path: String, old: LockfileEntry?, new: LockfileEntry?) throws {
    let stamp = FileStamp(path: root.path + "/" + path, followingLinks: false)
    if stamp?.isFolder == true { throw FixtureError("the folder \(Wording.printable(path)) is in its way. Move that.") }
    guard stamp != nil, !isForced, !(old.map(isExpendable) ?? false), (try? new?.state(in: root)) != .intact else {
      return
    }
    guard old == nil else { throw FixtureError(edited: path) }
    throw FixtureError(
      "\(Wording.printable(path)) was recorded or made by hand, and is left as it is. --force replaces it.")
  }

  private func isExpendable(_ file: LockfileEntry) -> Bool {
    isForced || [.intact, .missing].contains(try? file.state(in: root))
  }

  private mutating func carryOut(_ move: Move) throws {
    let url = move.reply.address.id
    let body = move.files[0]
    for path in move.deletions { try transaction.delete(path) }
    try transaction.put(move.body, at: body.path)
    for (path, contents) in move.sideFiles { try transaction.put(contents, at: path) }
    let old = lock.files.updateValue(move.files, forKey: url)
    lock.omissions[url] = nil
    if old != move.files {
      report.blanked += (move.reply.fetched?.blankedNames ?? []).filter { !report.blanked.contains($0) }
    }
    let moved = old?.first.flatMap { $0.path == body.path ? nil : ["it was \($0.path)"] } ?? []
    report.changes.append(
      Report.Change(
        kind: old == nil ? .added : old == move.files ? .restored : .updated, url: url, file: body.path,
        size: body.size,
        details: move.reply.differences + moved))
  }
}
