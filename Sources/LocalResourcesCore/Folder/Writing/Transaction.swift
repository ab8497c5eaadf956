import Foundation

/// A reply on its way into the folder. The body has been decoded and redacted.
package struct StagedReply: Sendable {
  package var status: Int
  package var headers: HTTPHeaders
  package var body: NewFile
  var detail: SideFile.Detail
  /// Whether to store it as format 1 did, which an older lock may ask for.
  package var isFormat1: Bool = false
  /// For the first reply of a variant.
  package var conditions: Conditions?
  /// The line that scripts a request that got no reply.
  package var failure: String?

  package init(status: Int, headers: HTTPHeaders, body: NewFile, detail: SideFile.Detail) {
    self.status = status
    self.headers = headers
    self.body = body
    self.detail = detail
  }

  /// The contents of its `.headers` file, or nil if the name says it all.
  package func sideFile(for key: RequestKey, named name: FixtureName, rules: KeyRules) throws -> Data? {
    let implied: String = try MediaType.implied(fileExtension: name.ext, urlExtension: key.url.fileExtension) {
      try OpenFile.at(body.path).read(0..<min(body.size, 16))
    }
    var side = SideFile(
      status: status, headers: headers, isHead: key.method == "HEAD", detail: detail,
      impliedType: HTTPReply.allowsBody(status: status) || isFormat1 ? implied : nil,
      secrets: (isFormat1 ? rules.format1 ?? rules : rules).secrets)
    side.conditions = conditions
    side.failure = failure
    return side.data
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
    /// A folder in `~tests`.
    case test(String)
    /// Loose files at the top.
    case flat

    /// What its paths start with.
    package var prefix: String {
      switch self {
      case .hosts, .flat: ""
      case .scenario(let name): "\(FixturePath.scenarios)/\(name)/"
      case .test(let name): "\(FixturePath.tests)/\(name)/"
      }
    }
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

  /// Stores the replies of one variant as a sequence. Call it once for a variant.
  /// - Parameters:
  ///   - first: The position of the first reply.
  ///   - summary: Redacts what a `.request` file shows of the request.
  @discardableResult
  package func place(
    _ replies: [StagedReply], for key: RequestKey, in area: Area = .hosts, variant: Int = 1, from first: Int = 1,
    summary: (String) -> String = { $0 }
  ) throws -> [Placement] {
    try replies.enumerated().map { offset, reply in
      let placement: Placement = try placement(
        of: reply, for: key, in: area, variant: variant, position: first + offset, summary: summary)
      for suffix in [FixtureName.headersSuffix, FixtureName.requestSuffix] { try delete(placement.path + suffix) }
      try put(reply.body, at: placement.path)
      for (path, contents) in placement.sideFiles { try put(contents, at: path) }
      return placement
    }
  }

  /// Deletes fixtures with their side files. One that is then placed again as it was stays untouched.
  package func delete(_ files: [FixtureFile]) throws {
    for file in files {
      for path in [file.path] + file.sidePaths { try delete(writer.root.relativePath(of: path)) }
    }
  }

  /// Says in the configuration that the folder needs this release or a later one. Returns what to tell the user, if that is news.
  package func markFormat2() throws -> String? {
    guard plan.steps[FixturePath.configuration] == nil, let text = try ConfigurationFile.marked(in: writer.root.path)
    else { return nil }
    try put(Data(text.utf8), at: FixturePath.configuration)
    return
      "marked \(writer.root.path)/\(FixturePath.configuration) as format 2, which older releases refuse rather than misread."
  }

  /// Where a reply would go. The name is reserved, but nothing is stored.
  package func placement(
    of reply: StagedReply, for key: RequestKey, in area: Area = .hosts, variant: Int = 1, position: Int = 1,
    summary: (String) -> String = { $0 }
  ) throws
    -> Placement
  {
    let name = FixtureName(key: key, variant: variant, position: position, contentType: reply.headers["Content-Type"])
    let path: String = try chooser.path(for: name, key: key, in: area)
    var sideFiles: [String: Data] = [:]
    sideFiles[path + FixtureName.headersSuffix] = try reply.sideFile(
      for: key, named: name, rules: writer.rules)
    let hasDigest: Bool = (name.body != .any && name.body != .empty) || path.contains(FixturePath.long + "/")
    if hasDigest && position == 1 {
      sideFiles[path + FixtureName.requestSuffix] = Data(summary("\(key)\n" + key.body.summary).utf8)
    }
    return Placement(path: path, sideFiles: sideFiles)
  }

  /// A file that already holds these bytes is left untouched.
  package func put(_ file: NewFile, at path: String) throws {
    try Self.check(path)
    try file.finish()
    let isUnchanged: Bool = (try? Disk.haveSameContents(file.path, writer.root.path + "/" + path)) == true
    plan.steps[path] = isUnchanged ? nil : writer.root.relativePath(of: file.path)
  }

  package func put(_ contents: Data, at path: String) throws { try put(writer.stage(contents), at: path) }

  package func delete(_ path: String) throws {
    try Self.check(path)
    plan.steps[path] = FileStamp(path: writer.root.path + "/" + path, followingLinks: false) == nil ? nil : ""
  }

  private static func check(_ path: String) throws {
    guard FixturePath.staysInside(path) else {
      throw FixtureError("\(Wording.printable(path)) lies outside the fixture folder. Use a path inside it.")
    }
  }
}
