import Foundation

/// A reply on its way into the folder. The body has been decoded and redacted.
package struct StagedReply: Sendable {
  package var status: Int
  package var headers: HTTPHeaders
  package var body: NewFile
  package var detail: SideFile.Detail
  /// What an older lock asks for in place of today's `.headers` file. It is empty for no file.
  package var lockedSideFile: Data?
  /// For the first reply of a variant.
  package var conditions: Conditions?
  /// The text of its `.request` file, where requests must be compared with one.
  package var requestFile: String?
  /// More `Fixture-*` lines for its side file.
  var lines: [String] = []

  package init(status: Int, headers: HTTPHeaders, body: NewFile, detail: SideFile.Detail) {
    self.status = status
    self.headers = headers
    self.body = body
    self.detail = detail
  }

  /// The contents of its `.headers` file, or nil if the name says it all.
  package func sideFile(for key: RequestKey, named name: FixtureName, rules: KeyRules) throws -> Data? {
    if let lockedSideFile { return lockedSideFile.isEmpty ? nil : lockedSideFile }
    var side = SideFile(
      status: status, headers: headers, isHead: key.method == "HEAD", detail: detail,
      impliedType: HTTPReply.allowsBody(status: status) ? try impliedType(named: name, for: key) : nil,
      redact: rules.finder.redact)
    side.conditions = conditions
    side.lines = lines
    return side.data
  }

  /// The values that an older lock may need ``lockedSideFile`` to have.
  package func formerSideFiles(of sent: PrefetchedReply, for key: RequestKey, named name: FixtureName, rules: KeyRules)
    throws -> [Data]
  {
    let type = try impliedType(named: name, for: key)
    func kept(_ headers: HTTPHeaders, impliesType: Bool) -> SideFile {
      SideFile(
        status: status, headers: headers, isHead: key.method == "HEAD", detail: detail,
        impliedType: impliesType ? type : nil
      ) { $0 }
    }
    let worthStoring = kept(sent.headers, impliesType: true).headers
    return Formats.storedSideFiles(for: sent, rules: rules, status: status, kept: worthStoring) { headers in
      var side = kept(headers, impliesType: HTTPReply.allowsBody(status: status))
      side.headers.fields = side.headers.fields.map(rules.secrets.redact)
      return side.data ?? Data()
    }
  }

  private func impliedType(named name: FixtureName, for key: RequestKey) throws -> String {
    try MediaType.implied(fileExtension: name.ext, urlExtension: key.url.fileExtension) {
      try OpenFile.at(body.path).read(0..<min(body.size, 16))
    }
  }
}
