import Foundation

/// A reply on its way into the folder. The body has been decoded and redacted.
package struct StagedReply: Sendable {
  package var status: Int
  package var headers: HTTPHeaders
  package var body: NewFile
  var detail: SideFile.Detail
  /// Whether to store it as format 1 did, which an older lock may ask for.
  package var isFormat1: Bool = false

  package init(status: Int, headers: HTTPHeaders, body: NewFile, detail: SideFile.Detail) {
    self.status = status
    self.headers = headers
    self.body = body
    self.detail = detail
  }

  /// The contents of its `.headers` file, or nil if the name says it all.
  package func sideFile(for key: RequestKey, named name: FixtureName, secrets: Secrets) throws -> Data? {
    let implied: String = try MediaType.implied(fileExtension: name.ext, urlExtension: key.url.fileExtension) {
      try OpenFile.at(body.path).read(0..<min(body.size, 16))
    }
    let side = SideFile(
      status: status, headers: headers, isHead: key.method == "HEAD", detail: detail,
      impliedType: HTTPReply.allowsBody(status: status) || isFormat1 ? implied : nil,
      secrets: secrets)
    return side.text.map { Data($0.utf8) }
  }
}

/// Where one reply goes, and what goes with it. Paths are relative to the root.
package struct Placement: Sendable {
  package let path: String
  /// The contents of `.headers` and `.request`, by path.
  package let sideFiles: [String: Data]
}

/// The changes of one commit. Nothing is touched until the commit ends, so reads see the folder as it was.
package final class Transaction {
  /// Which part of the root a key's files go to.
  package enum Area: Hashable, Sendable {
    case hosts
    case scenario(String)
    /// Loose files at the top.
    case flat
  }

  private let writer: FixtureWriter
  private var chooser: PathChooser
  private(set) var plan: CommitPlan = .init()
  /// The paths that this transaction changes, creates or deletes.
  package var changedPaths: some Collection<String> { plan.steps.keys }

  init(writer: FixtureWriter) {
    self.writer = writer
    chooser = PathChooser(root: writer.root, rules: writer.rules)
  }

  /// The files that hold replies for exactly this key, by position.
  package func files(for key: RequestKey, in area: Area = .hosts) throws -> [FixtureFile] {
    try chooser.files(for: key, in: area)
  }

  /// Stores the replies for a key as a sequence, in place of those it has. Call it once for a key.
  /// - Parameter first: The position of the first reply. Earlier ones are left as they are.
  @discardableResult
  package func place(_ replies: [StagedReply], for key: RequestKey, in area: Area = .hosts, from first: Int = 1) throws
    -> [Placement]
  {
    let placements: [Placement] = try replies.enumerated().map { offset, reply in
      try placement(of: reply, for: key, in: area, position: first + offset)
    }
    for file in try files(for: key, in: area) where file.name.position >= first {
      try deleteFixture(at: writer.root.relativePath(of: file.path))
    }
    for (reply, placement) in zip(replies, placements) { try put(reply.body, as: placement) }
    return placements
  }

  /// Where a reply would go. The name is reserved, but nothing is stored.
  package func placement(of reply: StagedReply, for key: RequestKey, in area: Area = .hosts, position: Int = 1) throws
    -> Placement
  {
    let name = FixtureName(key: key, position: position, contentType: reply.headers["Content-Type"])
    let path: String = try chooser.path(for: name, key: key, in: area)
    var sideFiles: [String: Data] = [:]
    sideFiles[path + FixtureName.headersSuffix] = try reply.sideFile(
      for: key, named: name, secrets: writer.rules.secrets)
    let hasDigest: Bool = (name.body != .any && name.body != .empty) || path.contains(FixturePath.long + "/")
    if hasDigest && position == 1 { sideFiles[path + FixtureName.requestSuffix] = Data(key.requestFile.utf8) }
    return Placement(path: path, sideFiles: sideFiles)
  }

  /// Stores a body with exactly the side files of `placement`.
  func put(_ body: NewFile, as placement: Placement) throws {
    try deleteFixture(at: placement.path)
    try put(body, at: placement.path)
    for (path, contents) in placement.sideFiles { try put(contents, at: path) }
  }

  /// A file that already holds these bytes is left untouched.
  package func put(_ file: NewFile, at path: String) throws {
    try Self.check(path)
    try file.finish()
    let isUnchanged: Bool = (try? Self.haveSameContents(file.path, writer.root.path + "/" + path)) == true
    plan.steps[path] = isUnchanged ? nil : writer.root.relativePath(of: file.path)
  }

  package func put(_ contents: Data, at path: String) throws { try put(writer.stage(contents), at: path) }

  package func delete(_ path: String) throws {
    try Self.check(path)
    plan.steps[path] = FileStamp(path: writer.root.path + "/" + path, followingLinks: false) == nil ? nil : ""
  }

  /// Deletes a body and its side files.
  func deleteFixture(at path: String) throws {
    for suffix in ["", FixtureName.headersSuffix, FixtureName.requestSuffix] { try delete(path + suffix) }
  }

  private static func check(_ path: String) throws {
    guard FixturePath.staysInside(path) else {
      throw FixtureError("\(Wording.printable(path)) lies outside the fixture folder. Use a path inside it.")
    }
  }

  package static func haveSameContents(_ left: String, _ right: String) throws -> Bool {
    guard let second = try OpenFile(ifPresent: right) else { return false }
    let first: OpenFile = try OpenFile.at(left)
    let step = 1 << 20
    return try first.size == second.size
      && stride(from: 0, to: first.size, by: step).allSatisfy { start in
        let part: Range<Int> = start..<min(start + step, first.size)
        return try first.read(part) == second.read(part)
      }
  }
}
