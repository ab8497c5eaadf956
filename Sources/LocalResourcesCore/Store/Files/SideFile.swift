import Foundation

/// A `.headers` file: an optional status line, header lines, and `Fixture-*` lines that script timing and faults.
package struct SideFile: Sendable {
  /// Which of a reply's headers are worth storing.
  package enum Detail: Sendable {
    /// Location, a Content-Type that the name does not imply, and the headers named.
    case essential(plus: [String])
    case all

    private static let always: [String] = ["content-type", "content-length", "location"]

    package func mayKeep(_ header: String) -> Bool {
      guard case .essential(let extra) = self else { return true }
      return Self.always.contains(where: header.equalsIgnoringCase)
        || extra.contains { header.lowercased().matches(glob: $0.lowercased()) }
    }
  }

  package var status: Int = 200
  package var headers: HTTPHeaders = .init()
  /// What the `Fixture-*` lines ask for.
  package private(set) var script: ReplyScript?

  var isTemplate: Bool = false
  private(set) var isPatch: Bool = false
  package var features: [Feature] { (isTemplate ? [.template] : []) + (isPatch ? [.patch] : []) }
  /// The line numbers of the header values that have `{{` in them.
  private(set) var linesWithSlots: [String: Int] = [:]

  package var conditions: Conditions?
  /// How many requests it answers before its sequence moves on.
  package private(set) var times: Int = 1
  /// For JSON that is stored indented.
  private(set) var spacing: JSONSpacing?
  /// Of the fixture as recording wrote it.
  package private(set) var digest: String?
  /// False only for a reply that a test recorded before its first write.
  package private(set) var isAfterWrite: Bool = true
  /// More `Fixture-*` lines to write.
  var lines: [String] = []

  /// Whether it states a status in any way, even 200.
  private(set) var hasStatus: Bool = false
  private var hasStatusLine: Bool = false

  static let repeatHeader: String = "Fixture-Repeat"
  static let layoutHeader: String = "Fixture-Layout"
  static let digestHeader: String = "Fixture-Digest"
  private static let sizeLimit: Int = 1 << 20
  private static let scriptPrefix: String = "fixture-"

  /// These describe how one body travelled, and would be lies about the stored one.
  private static let framing: Set<String> = [
    "connection", "keep-alive", "proxy-connection", "transfer-encoding", "content-encoding", "trailer", "upgrade",
  ]
  /// These change from one transfer to the next, and would only make diffs noisy.
  private static let volatile: Set<String> = [
    "date", "age", "expires", "accept-ranges", "via", "alt-svc", "server-timing", "report-to", "reporting-endpoints",
    "nel", "traceparent", "tracestate", "cf-ray", "cf-cache-status", "x-cache", "x-cache-hits", "x-served-by",
    "x-timer",
    "x-runtime", "x-response-time", "x-varnish", "x-amz-id-2", "x-amz-cf-id", "x-amz-cf-pop", "x-cloud-trace-context",
    "x-envoy-upstream-service-time", "x-vercel-id",
  ]
  private static let volatileEndings: [String] = ["request-id", "requestid", "trace-id", "correlation-id"]

  init() {}

  /// An empty side file if there is none at `path`.
  /// - Parameter fixture: Its fixture, if a test's list may have more lines for that.
  package init(contentsOf path: String, for fixture: String? = nil) throws {
    let listed = try fixture.flatMap(RecordingList.entry)
    if let listed { try read(listed.shared.joined(separator: "\n"), name: listed.listPath) }
    let inherited = headers.fields
    headers = HTTPHeaders()
    let data = try TextFile.contents(of: path, limit: Self.sizeLimit) ?? Data()
    let (text, isLegacy) = try SideFileEncoding.decode(data, name: path)
    try read(text, name: path)
    if isLegacy { for index in headers.fields.indices { headers.fields[index].isLegacy = true } }
    headers.fields += inherited.filter { headers[$0.name] == nil }
    digest = listed?.row.digest ?? digest
    isAfterWrite = listed?.row.isAfterWrite ?? true
  }

  /// - Parameter name: What to call the file in an error.
  init(text: String, name: String) throws { try read(text, name: name) }

  private mutating func read(_ text: String, name: String) throws {
    for (index, raw) in TextFile.lines(of: text).enumerated() {
      do {
        try read(raw)
        if raw.holds("{{"), let value = headers.fields.last?.value, linesWithSlots[value] == nil {
          linesWithSlots[value] = index + 1
        }
      } catch let error as FixtureError {
        throw FixtureError("\(Wording.printable(name)), line \(index + 1): \(error)")
      }
    }
    headers.fields.removeAll { Self.framing.contains($0.name.lowercased()) }
  }

  /// What to store of a reply, with secrets blanked.
  /// - Parameter impliedType: The Content-Type that the file would be served with if nothing were stored.
  init(
    status: Int, headers: HTTPHeaders, isHead: Bool, detail: Detail, impliedType: String?,
    redact: (HTTPHeaders.Field) -> HTTPHeaders.Field
  ) {
    self.status = status
    for field in headers.fields where field.isValid {
      let name = field.name.lowercased()
      let isKept: Bool =
        switch (name, detail) {
        case ("content-type", .all): field.value != impliedType
        case ("content-type", _): !Self.isImplied(field.value, by: impliedType)
        case ("content-length", _): isHead
        case ("location", _): true
        case _ where Self.framing.contains(name) || name.hasPrefix(Self.scriptPrefix): false
        default: detail.mayKeep(name) && !Self.isVolatile(name)
        }
      guard isKept else { continue }
      let value = name == "set-cookie" ? Self.withoutFutureExpiry(field.value) : field.value
      self.headers.fields.append(redact(field.with(value: value)))
    }
  }

  /// Whether a person has given it lines that no recording would.
  package var isScripted: Bool { script != nil || isTemplate || isPatch }

  /// The text, with each header in the bytes that it came in.
  var data: Data? {
    guard headers.fields.contains(where: \.isLegacy) else { return text.map { Data($0.utf8) } }
    var spelled = self
    spelled.headers.fields = headers.fields.map { $0.with(value: Windows1252.decode($0.valueBytes)) }
    return spelled.text.map { Data(Windows1252.encode($0)) }
  }

  /// Nil if there is nothing to say.
  var text: String? {
    let statesStatus = status != 200 || headers["Status"] != nil
    var lines = (statesStatus ? ["HTTP/1.1 \(status)"] : []) + headers.fields.map { "\($0.name): \($0.value)" }
    lines += (conditions?.lines ?? []).map { "\(Conditions.headerName): \($0)" } + self.lines
    return lines.isEmpty ? nil : lines.joined(separator: "\n") + "\n"
  }

  private mutating func read(_ raw: String) throws {
    let line = raw.trimmed
    guard !line.isEmpty, !line.hasPrefix("#") else { return }
    if line.uppercased().hasPrefix("HTTP/") {
      let words: [Substring] = line.split { $0.isWhitespace }
      guard words.count > 1, let code = String(words[1]).wholeNumber, (100...999).contains(code) else {
        throw FixtureError("the status line needs a status of three digits, as in `HTTP/1.1 404`.")
      }
      // `curl -D` writes a block for each interim reply and redirect. The last belongs to the body.
      status = code
      hasStatus = true
      hasStatusLine = true
      headers = HTTPHeaders()
    } else if let code = Self.statusInHeader(line), !hasStatusLine {
      status = code
      hasStatus = true
      if !line.hasPrefix(":"), let field = HTTPHeaders.Field(line: line) { headers.fields.append(field) }
    } else if let field = HTTPHeaders.Field(line: line) {
      try read(field)
    } else if raw.utf8.first?.isSpace == true, let last = headers.fields.last,
      let folded = HTTPHeaders.Field(line: "\(last.name): \(last.value) \(line)")
    {
      headers.fields[headers.fields.count - 1] = folded
    } else {
      // The line itself is not quoted: it may hold a secret.
      throw FixtureError("this is neither `Name: value` nor a status line such as `HTTP/1.1 404`.")
    }
  }

  private mutating func read(_ field: HTTPHeaders.Field) throws {
    func need<Value>(_ read: Value?, example: String) throws -> Value {
      try ReplyScript.need(read, in: field, example: example)
    }
    let (name, word) = (field.name.lowercased(), field.value.lowercased())
    guard name.hasPrefix(Self.scriptPrefix) else { return headers.fields.append(field) }
    switch name {
    case Conditions.headerName.lowercased():
      conditions = conditions ?? Conditions()
      try conditions?.read(field.value)
    case Recipe.templateHeader.lowercased():
      isTemplate = try need(["yes": true, "true": true, "no": false, "false": false][word], example: "yes")
    case Recipe.patchHeader.lowercased(): isPatch = try need(word == "merge" ? true : nil, example: "merge")
    case Self.repeatHeader.lowercased():
      times = try need(word.wholeNumber.flatMap { $0 > 0 ? $0 : nil }, example: "a number from 1")
    case Self.layoutHeader.lowercased(): spacing = try need(JSONSpacing(rawValue: word), example: "compact or spaced")
    case Self.digestHeader.lowercased(): digest = word
    default:
      script = script ?? ReplyScript()
      script?.add(try ReplyScript(line: field))
    }
  }

  /// CGI's `Status: 404 Not Found`, or HTTP/2's `:status: 404` as browsers show it.
  private static func statusInHeader(_ line: String) -> Int? {
    guard strncasecmp(line, "status:", 7) == 0 || strncasecmp(line, ":status", 7) == 0 else { return nil }
    let word: Substring? = line.dropFirst(7).split { $0.isWhitespace || $0 == ":" }.first
    return word.flatMap { String($0).wholeNumber }.flatMap { (200...599).contains($0) ? $0 : nil }
  }

  /// Whether a recording leaves the header out, as one that describes one transfer.
  static func isPassing(_ name: String) -> Bool { framing.contains(name.lowercased()) || isVolatile(name.lowercased()) }

  private static func isVolatile(_ name: String) -> Bool {
    volatile.contains(name) || volatileEndings.contains(where: name.hasSuffix)
  }

  /// JSON is UTF-8 whatever its header says.
  private static func isImplied(_ type: String, by implied: String?) -> Bool {
    MediaType.essence(type) == implied && (!type.contains(";") || implied == "application/json")
  }

  /// A stored date would pass, and the cookie would stop working. A date already past deletes a cookie, and stays.
  private static func withoutFutureExpiry(_ cookie: String) -> String {
    let parts = cookie.pieces(separatedBy: ";")
    let attributes = parts.dropFirst().filter { attribute in
      let (name, value) = attribute.trimmed.cut(at: "=")
      return !name.equalsIgnoringCase("expires") || value.flatMap(HTTPDate.parse).map { $0 < Date() } ?? true
    }
    return (parts.prefix(1) + attributes).joined(separator: ";")
  }
}
