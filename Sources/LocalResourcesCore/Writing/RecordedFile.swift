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
  fileprivate let request: Data?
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
      return RecordedFile(
        path: placed.path, exchange: exchange, digest: Author.digest(of: form.body, lines: lines), lines: lines,
        body: reply.body, request: placed.sideFiles[placed.path + FixtureName.requestSuffix])
    }
  }

  /// - Parameter lines: For its side file, if a test's list has the others and its digest.
  package func put(_ file: RecordedFile, lines: [Data]? = nil) throws {
    let lines = lines ?? file.lines + [Data("\(SideFile.digestHeader): \(file.digest)".utf8)]
    let side = lines.isEmpty ? nil : Data(lines.map { $0 + [.lineFeed] }.joined())
    try put(file.body, at: file.path)
    for (suffix, contents) in [(FixtureName.headersSuffix, side), (FixtureName.requestSuffix, file.request)] {
      if let contents { try put(contents, at: file.path + suffix) } else { try delete(file.path + suffix) }
    }
  }

  /// Puts stand-ins in recorded files for the secrets that have been learnt since. They still count as unedited.
  package func putStandIns(inFilesAt paths: some Sequence<String>, ledger: SecretLedger) throws {
    var texts: [String: Data] = [:]
    func edit(_ path: String, _ change: (Data) -> Data = { $0 }) throws {
      let stored = try texts[path] ?? OpenFile(ifPresent: writer.root.path + "/" + path)?.mapped()
      texts[path] = stored.map { change(ledger.withStandIns($0)) }
    }
    for path in paths {
      let file = FixtureFile(at: writer.root.path + "/" + path)
      guard let body = try OpenFile(ifPresent: file.path)?.mapped() else { continue }
      if Secrets.isText(contentType: MediaType.type(forExtension: file.name.ext), urlExtension: nil, start: body) {
        try edit(path)
      }
      let lines = try file.sideLines()
      let before = Data(Author.digest(of: body, lines: lines).utf8)
      let after = Data(Author.digest(of: texts[path] ?? body, lines: lines.map(ledger.withStandIns)).utf8)
      let list = FixturePath.testFolder(of: "/" + path).map { $0.dropFirst() + "/" + FixturePath.recordingList }
      for side in [path + FixtureName.headersSuffix, path + FixtureName.requestSuffix, list].compactMap({ $0 }) {
        try edit(side) { text in
          Data(text.split(separator: before, omittingEmptySubsequences: false).joined(separator: after))
        }
      }
    }
    for (path, text) in texts { try put(text, at: path) }
  }
}

extension FixtureFile {
  /// Whether its reply is a 5xx, a 429 or a failure.
  var isTrouble: Bool {
    guard let side = try? sideFile() else { return false }
    return Exchange.isTrouble(status: side.status) || side.script?.hangs == true || side.script?.error != nil
  }
}
