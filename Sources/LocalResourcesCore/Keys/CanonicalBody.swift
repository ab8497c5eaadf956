import Foundation

/// A request body as text that is the same whenever the body means the same, with secrets blanked.
///
/// File names hold digests of this text. A change to it makes a new format.
struct CanonicalBody {
  /// A larger body is compared byte for byte.
  static let parsingLimit: Int = 16 << 20
  private static let partDepthLimit: Int = 8

  private(set) var text: Data = .init()
  /// The name of a GraphQL operation.
  private(set) var label: String?
  private(set) var secrets: [SentSecret] = []
  /// Whether more was done to it than to put JSON, a form's fields or parts in order.
  private(set) var isRewritten: Bool = false
  /// Whether it, or a part of it, starts like JSON and is not.
  private(set) var onlyLooksLikeJSON: Bool = false
  /// Whether it has no known structure, so that its text is only its digest.
  private(set) var isOpaque: Bool = false
  private let rules: KeyRules

  init(_ body: Data, headers: HTTPHeaders, rules: KeyRules) {
    self.rules = rules
    guard !body.isEmpty else { return }
    let plain = Self.decompressed(body, headers: headers) ?? body
    isRewritten = plain.count != body.count
    guard let structured = read(plain, contentType: headers["Content-Type"], depth: 0) else {
      text = Data(Self.opaque(plain).utf8)
      isOpaque = true
      return
    }
    text = blankingTheRest(of: structured)
    if label.map(Self.suitsFileName) == false { label = nil }
  }

  private static func suitsFileName(_ label: String) -> Bool {
    (1...48).contains(label.utf8.count) && label.utf8.allSatisfy { $0.isLetterOrDigit || $0 == .underscore }
  }

  /// Compressing the same bytes twice need not give the same result: gzip writes the time.
  private static func decompressed(_ body: Data, headers: HTTPHeaders) -> Data? {
    let stated = ContentCoding.list(in: headers)
    let codings = stated.isEmpty && ContentCoding.hasGzipSignature(body) ? [.gzip] : stated
    return codings.suffix(2).reversed().reduce(body) { data, coding in
      data.flatMap { coding.decode($0, limit: parsingLimit) }
    }
  }

  /// Nil for bytes with no known structure.
  private mutating func read(_ body: Data, contentType: String?, depth: Int) -> Data? {
    if depth < Self.partDepthLimit, let parts = FormPart.all(in: body, contentType: contentType) {
      if depth > 0 { isRewritten = true }
      return FormPart.text(of: parts, rules: rules) { part in
        guard rules.secrets.isSecret(field: part.name) else {
          return read(part.content, contentType: part.contentType, depth: depth + 1)
        }
        note([(part.name, String(decoding: part.content, as: UTF8.self))])
        return Data(Secrets.placeholder.utf8)
      }
    }
    guard body.count <= Self.parsingLimit else { return nil }
    let json = rules.readJSON(body, rules)
    if json?.hasMalformedToken ?? CanonicalJSON.mayStart(body) { onlyLooksLikeJSON = true }
    if let json {
      if depth == 0 { label = json.operationName }
      note(json.secrets)
      return json.text
    }
    if let xml = CanonicalXML.text(of: body, rules: rules) {
      isRewritten = true
      return xml
    }
    guard depth == 0 else { return nil }
    if contentType.map(MediaType.essence) == "application/graphql",
      let document = GraphQLDocument(String(decoding: body, as: UTF8.self), secrets: rules.secrets)
    {
      label = document.operationName
      note(document.secrets)
      return Data(document.text.utf8)
    }
    return Self.items(ofForm: body, contentType: contentType).map { Data(form($0).utf8) }
  }

  /// Nil unless `body` is a form.
  static func items(ofForm body: Data, contentType: String?) -> [QueryItem]? {
    let type = contentType.map(MediaType.essence) ?? HTTPRequest.formType
    guard type == HTTPRequest.formType || type == "text/plain", MediaType.looksLikeForm(Array(body)) else { return nil }
    // Not `replacingAll`, since stored digests leave a plus alone if a combining mark follows it.
    return Array(body).split(separator: .ampersand).map { piece in
      QueryItem(String(decoding: piece, as: UTF8.self).replacingOccurrences(of: "+", with: "%20"))
    }
  }

  /// Bytes with no known structure might hold anything, so they are never shown.
  static func opaque(_ data: Data) -> String { "<\(data.count) bytes \(Digest.of(data))>" }

  private mutating func note(_ found: [(name: String, value: String)]) {
    if !found.isEmpty { isRewritten = true }
    secrets += found.compactMap { SentSecret($0.value, named: $0.name, in: .body, secrets: rules.secrets) }
  }

  /// Secrets in links, in XML, in strings that hold JSON, and those that only their looks give away.
  private mutating func blankingTheRest(of structured: Data) -> Data {
    let search = SecretSearch(secrets: rules.secrets, isRequest: true)
    var found: [(name: String, value: String)] = []
    let clean = search.redact(structured) { finding, value in
      if finding.kind == .text && value != Secrets.placeholder {
        found.append((finding.name, SecretValue.unescaped(value)))
      }
      return search.blank(finding, value)
    }
    note(found)
    if clean != structured { isRewritten = true }
    return clean
  }

  private mutating func form(_ sent: [QueryItem]) -> String {
    let isGrant = sent.contains { $0.name == "grant_type" || $0.name == "client_secret" }
    let items: [QueryItem] = sent.compactMap { item in
      let name = NameText.decoded(item.name)
      if rules.ignoresField(name, path: name) { return nil }
      if rules.secrets.isSecret(field: name, inGrant: isGrant) {
        note([(name, NameText.decoded(item.value ?? ""))])
        return QueryItem(name: item.name, value: Secrets.placeholder)
      }
      let meant = QueryItem(name: item.name, value: item.value.map { rules.secrets.redact(nestedIn: $0) ?? $0 }).meaning
      if meant != item { isRewritten = true }
      return meant
    }
    return QueryItem.text(of: QueryItem.sorted(items))
  }
}

/// One part of a multipart body.
struct FormPart {
  let name: String
  let fileName: String?
  let contentType: String?
  let content: Data

  /// Nil unless `body` is multipart, and keeps to its boundary.
  static func all(in body: Data, contentType: String?) -> [FormPart]? {
    guard let contentType, MediaType.essence(contentType).hasPrefix("multipart/"),
      let boundary = keyedParameter("boundary", in: contentType), !boundary.isEmpty,
      var start = body.range(of: Data("--\(boundary)".utf8))?.upperBound
    else { return nil }
    var parts: [FormPart] = []
    while !body[start...].starts(with: "--".utf8) {
      guard let end = body.range(of: Data("\r\n--\(boundary)".utf8), in: start..<body.endIndex),
        let gap = body.range(of: Data("\r\n\r\n".utf8), in: start..<min(end.lowerBound + 2, body.endIndex))
      else { return nil }
      let lines = TextFile.lines(of: String(decoding: body[start..<gap.lowerBound], as: UTF8.self))
      let headers = HTTPHeaders(lines.compactMap(HTTPHeaders.Field.init(line:)))
      let disposition = headers["Content-Disposition"] ?? ""
      parts.append(
        FormPart(
          name: keyedParameter("name", in: disposition) ?? "",
          fileName: keyedParameter("filename", in: disposition), contentType: headers["Content-Type"],
          content: body[min(gap.upperBound, end.lowerBound)..<end.lowerBound]))
      start = end.upperBound
    }
    return parts
  }

  /// One line for each part that is not ignored, in the order of their names.
  /// - Parameter value: Gives a part's canonical text, or nil if it has no known structure.
  static func text(of parts: [FormPart], rules: KeyRules, value: (FormPart) -> Data?) -> Data {
    let lines = parts.filter { !rules.ignoresField($0.name, path: $0.name) }.map { part in
      let names = [part.name, part.fileName].compactMap { $0.map(JSONScanner.quoted) }.joined(separator: " ")
      let content = value(part).map { String(decoding: $0, as: UTF8.self) } ?? CanonicalBody.opaque(part.content)
      return (order: NameText.canonical(part.name), text: "part \(names): \(content)")
    }
    return Data(lines.sorted { $0.order < $1.order }.map(\.text).joined(separator: "\n").utf8)
  }
}

extension QueryItem {
  /// One spelling for the items that a server reads alike: a space for `+`, and JSON with its keys in order.
  var meaning: QueryItem {
    guard var text = withSpaces.value else { return self }
    if text.hasPrefix("%7B") || text.hasPrefix("%5B"), let decoded = text.removingPercentEncoding,
      let json = CanonicalJSON(Data(decoded.utf8), rules: Self.plainRules), !json.hasMalformedToken
    {
      let escaped = String(decoding: json.text, as: UTF8.self).replacingAll("%", with: "%25")
      text = NameText.canonical(escaped.replacingAll("+", with: "%2B"))
    }
    return QueryItem(name: withSpaces.name, value: text)
  }

  private static let plainRules: KeyRules = .init(MatchingRules(keep: ["*"]), former: [])
}

/// File names hold digests of this reading, so it must never change, though it looks inside quoted strings too.
private func keyedParameter(_ name: String, in header: String) -> String? {
  var rest: Substring = header[...]
  while let found = rest.range(of: name + "=", options: .caseInsensitive) {
    let startsWord = rest[..<found.lowerBound].last.map { " ;,\t".contains($0) } ?? true
    rest = rest[found.upperBound...]
    guard startsWord else { continue }
    return String(rest.first == "\"" ? rest.dropFirst().prefix { $0 != "\"" } : rest.prefix { !" ;,".contains($0) })
  }
  return nil
}
