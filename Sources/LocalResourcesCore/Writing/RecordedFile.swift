import Foundation

/// A reply of a tape, staged under its name.
package struct RecordedFile {
  /// Relative to the root.
  package let path: String
  package let exchange: Exchange
  let digest: String
  /// Those of its side file.
  let lines: [Data]
  fileprivate let body: NewFile
  fileprivate let request: String?
}

extension Transaction {
  /// Stages the replies of a take that have not been stored yet.
  package func stage(_ take: Tape.Take, for key: RequestKey, in area: Area, variant: Int, ledger: SecretLedger) throws
    -> [RecordedFile]
  {
    try take.replies.enumerated().map { offset, exchange in
      let form = Tape.storedForm(of: exchange, ledger: ledger)
      let position = take.storedCount + offset + 1
      var reply = StagedReply(
        status: exchange.status, headers: form.headers, body: try writer.stage(form.body), detail: .all)
      reply.conditions = position == 1 ? take.conditions : nil
      reply.lines = form.lines
      let placed = try placement(
        of: reply, for: key, in: area, variant: variant, position: position, summary: ledger.withoutKnownValues)
      let lines = placed.sideFiles[placed.path + FixtureName.headersSuffix]?.lines ?? []
      let request = placed.sideFiles[placed.path + FixtureName.requestSuffix].map {
        String(decoding: $0, as: UTF8.self)
      }
      return RecordedFile(
        path: placed.path, exchange: exchange,
        digest: Author.digest(of: form.body, lines: lines + Author.lines(ofRequest: request)),
        lines: lines, body: reply.body, request: request)
    }
  }

  /// - Parameter lines: For its side file, if a test's list has the others and its digest.
  package func put(_ file: RecordedFile, lines: [Data]? = nil) throws {
    let lines = lines ?? file.lines + [Data("\(SideFile.digestHeader): \(file.digest)".utf8)]
    let side = lines.isEmpty ? nil : Data(lines.map { $0 + [.lineFeed] }.joined())
    try put(file.body, at: file.path)
    // One that differs only in the times that it was recorded at still matches, and stays.
    let former = try? FixtureFile(at: writer.root.path + "/" + file.path).requestText()
    let isSame =
      former.map(RequestDescription.lastingText) == file.request.map(RequestDescription.lastingText)
    let request = (isSame ? former : file.request).map { Data($0.utf8) }
    for (suffix, contents) in [(FixtureName.headersSuffix, side), (FixtureName.requestSuffix, request)] {
      if let contents { try put(contents, at: file.path + suffix) } else { try delete(file.path + suffix) }
    }
  }

  /// Takes the secrets that have been learnt since out of recorded files and their names. They still count as unedited.
  /// - Returns: Their paths from now on.
  package func scrub(filesAt paths: [String], ledger: SecretLedger) throws -> [String] {
    var lists: [String: Data] = [:]
    func contents(of path: String) throws -> Data? { try OpenFile(ifPresent: writer.root.path + "/" + path)?.mapped() }
    let moved: [String] = try paths.compactMap { path in
      let file = FixtureFile(at: writer.root.path + "/" + path)
      guard let body = try contents(of: path) else { return nil }
      let isText = Secrets.isText(
        contentType: MediaType.type(forExtension: file.name.ext), urlExtension: nil, start: body)
      let (clean, lines) = (ledger.scrubbed(body, isText: isText), try file.sideLines())
      let name = ledger.knownValues(in: NameText.decoded(path)).reduce(path) {
        $0.replacingAll(NameText.canonical($1), with: Wildcard.secret)
      }
      func updating(_ side: Data) -> Data {
        let (before, after) = (
          Author.digest(of: body, lines: lines), Author.digest(of: clean, lines: lines.map(ledger.scrubbed))
        )
        return Data(
          side.split(separator: Data(before.utf8), omittingEmptySubsequences: false).joined(separator: after.utf8))
      }
      if let folder = FixturePath.testFolder(of: "/" + path)?.dropFirst() {
        let list = folder + "/" + FixturePath.recordingList
        let text = String(decoding: updating(try lists[list] ?? contents(of: list) ?? Data()), as: UTF8.self)
        let (old, new) = (path.dropFirst(folder.count + 1), name.dropFirst(folder.count + 1))
        lists[list] = Data(text.replacingAll(" " + old, with: " " + new).utf8)
      }
      if name != path { try delete([file]) }
      // Where two names become one, a miss is better than the other's reply.
      let isTaken = try name != path && (changedPaths.contains(name) || contents(of: name) != nil)
      guard !isTaken else { return nil }
      if name != path || clean != body { try put(clean, at: name) }
      for suffix in [FixtureName.headersSuffix, FixtureName.requestSuffix] {
        if let side = try contents(of: path + suffix) { try put(ledger.scrubbed(updating(side)), at: name + suffix) }
      }
      return name
    }
    for (path, text) in lists { try put(ledger.scrubbed(text), at: path) }
    return moved
  }
}

extension FixtureFile {
  /// Whether its reply is a 5xx, a 429 or a failure.
  var isTrouble: Bool {
    guard let side = try? sideFile() else { return false }
    return Exchange.isTrouble(status: side.status) || side.script?.hangs == true || side.script?.error != nil
  }
}
