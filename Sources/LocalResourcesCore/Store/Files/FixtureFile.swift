import Foundation

/// A fixture file on disk.
package final class FixtureFile: Sendable {
  package let path: String
  package let name: FixtureName
  /// Where its `.headers` file would be. Nil if nothing in its folder has a side file.
  package let sidePath: String?
  let requestFile: RequestFile?

  /// A plain file in a host folder is for GET.
  package var method: String { name.method ?? "GET" }

  /// Every place where one of its side files may be. One may be named without the body's extension.
  package var sidePaths: [String] {
    [path + FixtureName.headersSuffix, path + FixtureName.requestSuffix] + (sidePath.map { [$0] } ?? [])
  }

  init(path: String, name: FixtureName, sidePath: String?, requestPath: String? = nil) {
    requestFile = requestPath.map(RequestFile.init)
    self.path = path
    self.name = name
    self.sidePath = sidePath
  }

  convenience init(at path: String) {
    self.init(path: path, name: FixtureName(reading: path.lastComponent), sidePath: path + FixtureName.headersSuffix)
  }

  /// What the wildcards in its path stand for in a URL that it answers, decoded.
  package func wildcardValues(in asked: URL) -> [String: String] {
    guard let url = NormalizedURL(asked) else { return [:] }
    let folders = path.pieces(separatedBy: "/").dropLast().suffix(url.folders.count)
      .map(FixturePath.segment(ofFolder:))
    let pairs = zip(folders + [name.text], url.folders + [url.leaf]).flatMap {
      Wildcard.values(of: $0, in: $1) ?? []
    }
    return Dictionary(pairs.map { ($0.name, NameText.decoded($0.value)) }) { _, last in last }
  }
}

/// A fixture's reply, before any range or fault is applied.
package final class LoadedFixture: Sendable {
  package let reply: HTTPReply
  package let side: SideFile
  /// If there is one, ``reply`` is only the file's text.
  package let recipe: Recipe?

  init(reply: HTTPReply, side: SideFile, recipe: Recipe?) {
    (self.reply, self.side, self.recipe) = (reply, side, recipe)
  }
}

extension FixtureFile {
  /// A smaller body is read at once; a larger one stays in its file until it is wanted.
  private static let readLimit: Int = 256 << 10
  /// By path, for the files that have been asked whether they are edited.
  private static let tags: Synchronized<[String: (text: String, isEdited: Bool)]> = .init([:])

  /// Empty if there is none.
  package func sideFile() throws -> SideFile {
    try sidePath.map { try SideFile(contentsOf: $0, for: path) } ?? SideFile()
  }

  /// That of the reply, with the same extension, that its sequence starts with.
  package func firstSideFile() throws -> SideFile {
    try name.position > 1 ? FixtureFile(at: firstPath).sideFile() : sideFile()
  }

  /// What the files of one sequence have in common.
  /// - Parameter variant: The sequence of another variant of its key.
  func sequenceName(variant: Int? = nil) -> String {
    var first = name
    (first.method, first.variant, first.position, first.ext) = (method, variant ?? name.variant, 1, nil)
    return path.parentPath + "/" + first.spelled()
  }

  var firstPath: String {
    guard name.position > 1, let ext = name.ext else { return path }
    return path.dropLast("~\(name.position).\(ext)".count) + ".\(ext)"
  }

  /// The first made-up token that its reply hands out, which no server would accept.
  package var firstStandIn: String? {
    guard let reply = try? load().reply else { return nil }
    let body = reply.body.length ?? 0 <= 4 << 20 ? try? reply.body.stored() : nil
    let texts = [String(decoding: body ?? Data(), as: UTF8.self)] + reply.headers.fields.map(\.value)
    return texts.compactMap(SecretValue.standIn(in:)).first
  }

  /// For a reply that has one of the names in a slot, though its side file does not say that it is a template.
  package func recipe(givingBack names: some Collection<String>, from loaded: LoadedFixture) throws -> Recipe? {
    guard !names.isEmpty, case .data(let body) = loaded.reply.body else { return nil }
    let texts = [String(decoding: body, as: UTF8.self)] + loaded.side.headers.fields.map(\.value)
    guard names.contains(where: { name in texts.contains { $0.holds("{{" + name) } }) else { return nil }
    var side = loaded.side
    side.isTemplate = true
    return try Recipe(self, side: side, reply: loaded.reply)
  }

  /// - Parameter urlExtension: The last resort for the Content-Type.
  package func load(urlExtension: String? = nil) throws -> LoadedFixture {
    try ReplyCache.shared.fixture(for: self, urlExtension: urlExtension) {
      try Descriptors.briefly { try read(urlExtension: urlExtension) }
    }
  }

  private func fileTag(_ text: String, side: SideFile) -> HTTPReply.FileTag {
    guard side.headers["ETag"] != nil || side.headers["Last-Modified"] != nil else {
      return HTTPReply.FileTag(path: path, text: text, showsEveryEdit: true) { false }
    }
    let isRecorded = side.digest != nil
    return HTTPReply.FileTag(path: path, text: text, showsEveryEdit: isRecorded) { [self] in
      let known = Self.tags.withLock { $0[path] }
      if let known, known.text == text { return known.isEdited }
      let isEdited = isRecorded ? (try? Author(of: [self])) == .editor : known != nil
      Self.tags.withLock { $0[path] = (text, isEdited) }
      return isEdited
    }
  }

  private func read(urlExtension: String?) throws -> (LoadedFixture, FileStamp) {
    let file = try OpenFile.at(path)
    let side = try sideFile()
    guard side.status >= 200 else {
      throw FixtureError(
        "\(Wording.printable(sidePath ?? path)) ends on status \(side.status), which is no reply. Use 200 or more.")
    }
    var reply = HTTPReply(status: side.status, headers: side.headers, body: .data(Data()))
    if let spacing = side.spacing, side.features.isEmpty {
      let text = try file.contents(0..<file.size)
      try GitLFS.refusePointer(text, name: path)
      reply.body = .data(spacing.restore(text))
    } else if file.size <= Self.readLimit {
      let data = try file.read(0..<file.size)
      try GitLFS.refusePointer(data, name: path)
      reply.body = .data(data)
    } else {
      // A recipe reads it at once.
      reply.body = .file(side.features.isEmpty ? file.forLater() : file, 0..<file.size)
    }
    if side.headers["Content-Type"] == nil && HTTPReply.allowsBody(status: side.status) {
      let type = try MediaType.implied(fileExtension: name.ext, urlExtension: urlExtension) {
        try file.read(0..<min(file.size, 16))
      }
      reply.headers.append("Content-Type", type)
    }
    if side.status == 200 {
      // After a checkout, different files for one URL can have the same time and size.
      var tag = "\"" + String(file.stamp.modified, radix: 16)
      tag += "-" + String(file.size, radix: 16)
      tag += "-" + String(file.stamp.inode, radix: 16) + "\""
      if side.headers["ETag"] == nil { reply.headers.append("ETag", tag) }
      reply.fileTag = fileTag(tag, side: side)
    }
    let recipe = try Recipe(self, side: side, reply: reply)
    return (LoadedFixture(reply: reply, side: side, recipe: recipe), file.stamp)
  }
}

/// Small fixtures as they were last read, shared by every service. A `stat` of the file and of its side file tells
/// whether an entry still holds, which is cheaper than reading and parsing them again.
private final class ReplyCache: Sendable {
  private final class Entry: Sendable {
    let fixture: LoadedFixture
    let body: FileStamp
    /// Of the side file, and of its test's list.
    let sides: [FileStamp?]
    let urlExtension: String?

    init(fixture: LoadedFixture, body: FileStamp, sides: [FileStamp?], urlExtension: String?) {
      self.fixture = fixture
      self.body = body
      self.sides = sides
      self.urlExtension = urlExtension
    }
  }

  static let shared: ReplyCache = .init()
  private static let budget: Int = 16 << 20
  /// What an entry costs beyond its files, roughly.
  private static let overhead: Int = 512

  private let state: Synchronized<(entries: [String: Entry], bytes: Int)> = .init(([:], 0))

  /// - Parameter read: Gives the fixture, and the stamp that its body had.
  func fixture(for file: FixtureFile, urlExtension: String?, read: () throws -> (LoadedFixture, FileStamp)) throws
    -> LoadedFixture
  {
    var sides: [FileStamp?] = []
    if let sidePath = file.sidePath {
      let list = FixturePath.testFolder(of: file.path).map { $0 + "/" + FixturePath.recordingList }
      sides = [FileStamp(path: sidePath), list.flatMap { FileStamp(path: $0) }]
    }
    if let known = state.withLock({ $0.entries[file.path] }), known.urlExtension == urlExtension {
      if known.sides == sides && known.body == FileStamp(path: file.path) { return known.fixture }
    }
    let started = FileStamp.now
    let (fixture, body) = try read()
    let isSettled = body.isSettled(at: started) && sides.allSatisfy { $0?.isSettled(at: started) != false }
    guard case .data = fixture.reply.body, isSettled else { return fixture }
    let entry = Entry(fixture: fixture, body: body, sides: sides, urlExtension: urlExtension)
    state.withLock { state in
      if state.bytes > Self.budget { state = ([:], 0) }
      state.bytes += body.size + (sides.first??.size ?? 0) + Self.overhead
      state.entries[file.path] = entry
    }
    return fixture
  }
}
