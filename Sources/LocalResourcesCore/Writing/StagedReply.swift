import Foundation

/// A reply on its way into the folder. The body has been decoded and redacted.
package struct StagedReply: Sendable {
  /// The largest bodies that are compared with no regard to the names of their stand-ins.
  private static let comparisonLimit: Int = 4 << 20

  package var status: Int
  package var headers: HTTPHeaders
  package var body: NewFile
  var detail: SideFile.Detail
  /// What an older lock asks for in place of today's `.headers` file. It is empty for no file.
  package var lockedSideFile: Data?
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

  package init(copying file: FixtureFile, with writer: FixtureWriter) throws {
    var side = try file.sideFile()
    if side.headers["Content-Type"] == nil {
      side.headers["Content-Type"] = MediaType.type(forExtension: file.name.ext)
    }
    let source = try OpenFile.at(file.path)
    self.init(
      status: side.status, headers: side.headers, body: try writer.stage(source.contents(0..<source.size)), detail: .all
    )
    failure = side.failureLine
  }

  /// The contents of its `.headers` file, or nil if the name says it all.
  package func sideFile(for key: RequestKey, named name: FixtureName, rules: KeyRules) throws -> Data? {
    if let lockedSideFile { return lockedSideFile.isEmpty ? nil : lockedSideFile }
    var side = SideFile(
      status: status, headers: headers, isHead: key.method == "HEAD", detail: detail,
      impliedType: HTTPReply.allowsBody(status: status) ? try impliedType(named: name, for: key) : nil,
      redact: rules.secrets.redact)
    side.conditions = conditions
    side.failure = failure
    return side.data
  }

  /// The values that an older lock may need ``lockedSideFile`` to have.
  package func formerSideFiles(for key: RequestKey, named name: FixtureName, rules: KeyRules) throws -> [Data] {
    let type = try impliedType(named: name, for: key)
    func kept(impliedType: String?) -> [HTTPHeaders.Field] {
      SideFile(status: status, headers: headers, isHead: key.method == "HEAD", detail: detail, impliedType: impliedType)
      { $0 }.headers.fields
    }
    return Formats.former(rules.given).map { $0.sideFile(status: status, impliedType: type, kept: kept) }
  }

  private func impliedType(named name: FixtureName, for key: RequestKey) throws -> String {
    try MediaType.implied(fileExtension: name.ext, urlExtension: key.url.fileExtension) {
      try OpenFile.at(body.path).read(0..<min(body.size, 16))
    }
  }

  /// Headers that differ from reply to reply, such as a quota, do not make a reply a new one. A Location does.
  package func isAlike(_ file: FixtureFile) throws -> Bool {
    let side = try file.sideFile()
    let locations = [side.headers, headers].map { Data(($0["Location"] ?? "").utf8) }
    guard side.status == status, failure == side.failureLine, SecretValue.areAlike(locations[0], locations[1]) else {
      return false
    }
    if try Disk.haveSameContents(body.path, file.path) { return true }
    let files = try [body.path, file.path].map(OpenFile.at)
    guard files.allSatisfy({ $0.size <= Self.comparisonLimit }) else { return false }
    return try SecretValue.areAlike(files[0].read(0..<files[0].size), files[1].read(0..<files[1].size))
  }
}

extension SideFile {
  fileprivate var failureLine: String? {
    (script?.hangs == true ? .cancelled : script?.error).map(ReplyScript.line(for:))
  }
}
