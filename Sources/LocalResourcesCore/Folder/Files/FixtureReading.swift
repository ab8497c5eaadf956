import Foundation

/// A fixture's reply, before any range or fault is applied.
package struct LoadedFixture: Sendable {
  package var reply: HTTPReply
  package var script: ReplyScript?
  var conditions: Conditions?
  /// If there is one, ``reply`` is only the file's text.
  package var recipe: Recipe?
}

extension FixtureFile {
  /// A smaller body is read at once; a larger one stays in its file until it is wanted.
  private static let readLimit: Int = 256 << 10

  /// Empty if there is none.
  package func sideFile() throws -> SideFile { try sidePath.map(SideFile.init(contentsOf:)) ?? SideFile() }

  /// That of the reply, with the same extension, that its sequence starts with.
  package func firstSideFile() throws -> SideFile {
    guard name.position > 1, let ext = name.ext else { return try sideFile() }
    return try SideFile(
      contentsOf: path.dropLast("~\(name.position).\(ext)".count) + ".\(ext)" + FixtureName.headersSuffix)
  }

  /// - Parameter urlExtension: The last resort for the Content-Type.
  package func load(urlExtension: String? = nil) throws -> LoadedFixture {
    try ReplyCache.shared.fixture(for: self, urlExtension: urlExtension) {
      try Descriptors.briefly { try read(urlExtension: urlExtension) }
    }
  }

  private func read(urlExtension: String?) throws -> (LoadedFixture, FileStamp) {
    let file: OpenFile = try OpenFile.at(path)
    let side: SideFile = try sideFile()
    guard side.status >= 200 else {
      throw FixtureError(
        "\(Wording.printable(sidePath ?? path)) ends on status \(side.status), which is no reply. Use 200 or more.")
    }
    var reply = HTTPReply(status: side.status, headers: side.headers, body: .data(Data()))
    if file.size <= Self.readLimit {
      let data: Data = try file.read(0..<file.size)
      try GitLFS.refusePointer(data, name: path)
      reply.body = .data(data)
    } else {
      // A recipe reads it at once.
      reply.body = .file(side.features.isEmpty ? file.forLater() : file, 0..<file.size)
    }
    if side.headers["Content-Type"] == nil && HTTPReply.allowsBody(status: side.status) {
      let type: String = try MediaType.implied(fileExtension: name.ext, urlExtension: urlExtension) {
        try file.read(0..<min(file.size, 16))
      }
      reply.headers.append("Content-Type", type)
    }
    if side.status == 200 {
      // After a checkout, different files for one URL can have the same time and size.
      var tag = String(file.stamp.modified, radix: 16)
      tag += "-" + String(file.size, radix: 16)
      tag += "-" + String(file.stamp.inode, radix: 16)
      if side.headers["ETag"] == nil { reply.headers.append("ETag", "\"" + tag + "\"") }
      if side.headers["ETag"] != nil || side.headers["Last-Modified"] != nil { reply.fileTag = tag }
    }
    let recipe: Recipe? = try Recipe(self, side: side, reply: reply)
    return (LoadedFixture(reply: reply, script: side.script, conditions: side.conditions, recipe: recipe), file.stamp)
  }
}
