import Foundation

extension StagedReply {
  /// The largest bodies that are compared with no regard to the names of their stand-ins.
  private static let comparisonLimit: Int = 4 << 20

  package init(copying file: FixtureFile, with writer: FixtureWriter) throws {
    var side: SideFile = try file.sideFile()
    if side.headers["Content-Type"] == nil {
      side.headers["Content-Type"] = MediaType.type(forExtension: file.name.ext)
    }
    let source: OpenFile = try OpenFile.at(file.path)
    self.init(
      status: side.status, headers: side.headers, body: try writer.stage(source.contents(0..<source.size)), detail: .all
    )
    failure = side.failureLine
  }

  /// Headers that differ from reply to reply, such as a quota, do not make a reply a new one. A Location does.
  package func isAlike(_ file: FixtureFile) throws -> Bool {
    let side: SideFile = try file.sideFile()
    let locations: [Data] = [side.headers, headers].map { Data(($0["Location"] ?? "").utf8) }
    guard side.status == status, failure == side.failureLine, SecretValue.areAlike(locations[0], locations[1]) else {
      return false
    }
    if try Disk.haveSameContents(body.path, file.path) { return true }
    let files: [OpenFile] = try [body.path, file.path].map(OpenFile.at)
    guard files.allSatisfy({ $0.size <= Self.comparisonLimit }) else { return false }
    return try SecretValue.areAlike(files[0].read(0..<files[0].size), files[1].read(0..<files[1].size))
  }
}

extension SideFile {
  fileprivate var failureLine: String? {
    (script?.hangs == true ? .cancelled : script?.error).map(ReplyScript.line(for:))
  }
}
