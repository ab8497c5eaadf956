import Foundation

/// A request body as text that is the same whenever the body means the same, with secrets blanked.
///
/// File names hold digests of this text. By format 1's rules its form is frozen, and must never change.
struct CanonicalBody {
  /// A larger body is compared byte for byte.
  static let parsingLimit: Int = 16 << 20
  private static let partDepthLimit: Int = 8

  private(set) var text: Data = .init()
  /// The name of a GraphQL operation.
  private(set) var label: String?
  private(set) var secrets: [SentSecret] = []
  /// Whether format 1's rules may give another text.
  private(set) var mayDifferFromFormat1: Bool = false
  private let rules: KeyRules
  private var isFormat1: Bool { rules.secrets.isFormat1 }

  init(_ body: Data, headers: HTTPHeaders, rules: KeyRules) {
    self.rules = rules
    guard !body.isEmpty else { return }
    let plain: Data = isFormat1 ? body : Self.decompressed(body, headers: headers) ?? body
    mayDifferFromFormat1 = plain.count != body.count
    guard let structured = read(plain, contentType: headers["Content-Type"], depth: 0) else {
      text = Data(Self.opaque(plain).utf8)
      return
    }
    text = isFormat1 ? structured : blankingTheRest(of: structured)
    if let name = label,
      name.isEmpty || name.utf8.count > 48 || !name.utf8.allSatisfy({ $0.isLetterOrDigit || $0 == .underscore })
    {
      label = nil
    }
  }

  /// Compressing the same bytes twice need not give the same result: gzip writes the time.
  private static func decompressed(_ body: Data, headers: HTTPHeaders) -> Data? {
    let stated: [ContentCoding] = ContentCoding.list(in: headers)
    let codings: [ContentCoding] = stated.isEmpty && ContentCoding.hasGzipSignature(body) ? [.gzip] : stated
    return codings.suffix(2).reversed().reduce(body) { data, coding in
      data.flatMap { coding.decode($0, limit: parsingLimit) }
    }
  }

  /// Nil for bytes with no known structure.
  private mutating func read(_ body: Data, contentType: String?, depth: Int) -> Data? {
    let type: String? = contentType.map(MediaType.essence)
    if let contentType, type?.hasPrefix("multipart/") == true, depth < (isFormat1 ? 1 : Self.partDepthLimit),
      let boundary = HTTPHeaders.parameter("boundary", in: contentType),
      let parts = multipart(body, boundary: boundary, depth: depth)
    {
      if depth > 0 { mayDifferFromFormat1 = true }
      return Data(parts.utf8)
    }
    guard body.count <= Self.parsingLimit else { return nil }
    if let json = CanonicalJSON.make(from: body, rules: rules) {
      if depth == 0 { label = json.operationName }
      note(json.secrets)
      return json.text
    }
    if !isFormat1, let xml = CanonicalXML.text(of: body, rules: rules) {
      mayDifferFromFormat1 = true
      return xml
    }
    guard depth == 0 else { return nil }
    if type == "application/graphql",
      let document = GraphQLDocument(String(decoding: body, as: UTF8.self), secrets: rules.secrets)
    {
      label = document.operationName
      note(document.secrets)
      return Data(document.text.utf8)
    }
    guard type == nil || type == HTTPRequest.formType || type == "text/plain", MediaType.looksLikeForm(Array(body))
    else { return nil }
    return Data(form(Array(body)).utf8)
  }

  /// Bytes with no known structure might hold anything, so they are never shown.
  private static func opaque(_ data: Data) -> String { "<\(data.count) bytes \(Digest.of(data))>" }

  private mutating func note(_ found: [(name: String, value: String)]) {
    if !found.isEmpty { mayDifferFromFormat1 = true }
    secrets += found.compactMap { SentSecret($0.value, named: $0.name, in: .body, secrets: rules.secrets) }
  }

  /// Secrets in links, in XML, in strings that hold JSON, and those that only their looks give away.
  private mutating func blankingTheRest(of structured: Data) -> Data {
    let search = SecretSearch(secrets: rules.secrets, isRequest: true)
    var found: [(name: String, value: String)] = []
    let clean: Data = search.redact(structured) { finding, value in
      if finding.kind == .text && value != Secrets.placeholder {
        found.append((finding.name, SecretValue.unescaped(value)))
      }
      return search.blank(finding, value)
    }
    note(found)
    if clean != structured { mayDifferFromFormat1 = true }
    return clean
  }

  private mutating func form(_ bytes: [UInt8]) -> String {
    // Not `replacingAll`, since format 1's digests leave a plus alone if a combining mark follows it.
    let sent: [QueryItem] = bytes.split(separator: .ampersand).map { piece in
      QueryItem(String(decoding: piece, as: UTF8.self).replacingOccurrences(of: "+", with: "%20"))
    }
    let isGrant: Bool = sent.contains { $0.name == "grant_type" || $0.name == "client_secret" }
    let items: [QueryItem] = sent.compactMap { item in
      let name: String = NameText.decoded(item.name)
      if rules.ignoresField(name, path: name) { return nil }
      if rules.secrets.isSecret(field: name, inGrant: isGrant) {
        note([(name, NameText.decoded(item.value ?? ""))])
        return QueryItem(name: item.name, value: Secrets.placeholder)
      }
      let clean = QueryItem(name: item.name, value: item.value.map { rules.secrets.redact(nestedIn: $0) ?? $0 })
      let meant: QueryItem = isFormat1 ? clean : clean.meaning
      if meant != item { mayDifferFromFormat1 = true }
      return meant
    }
    return QueryItem.text(of: QueryItem.sorted(items))
  }

  /// One line for each part. Nil if the body does not keep to its boundary.
  private mutating func multipart(_ body: Data, boundary: String, depth: Int) -> String? {
    let opening = Data("--\(boundary)".utf8)
    let separator = Data("\r\n".utf8) + opening
    guard !boundary.isEmpty, var start = body.range(of: opening)?.upperBound else { return nil }
    var parts: [(name: String, line: String)] = []
    while !body[start...].starts(with: "--".utf8) {
      guard let end = body.range(of: separator, in: start..<body.endIndex),
        let gap = body.range(of: Data("\r\n\r\n".utf8), in: start..<min(end.lowerBound + 2, body.endIndex))
      else { return nil }
      let lines: [String] = TextFile.lines(of: String(decoding: body[start..<gap.lowerBound], as: UTF8.self))
      let headers = HTTPHeaders(lines.compactMap(HTTPHeaders.Field.init(line:)))
      let content: Data = body[min(gap.upperBound, end.lowerBound)..<end.lowerBound]
      start = end.upperBound
      let disposition: String = headers["Content-Disposition"] ?? ""
      let name: String = HTTPHeaders.parameter("name", in: disposition) ?? ""
      if rules.ignoresField(name, path: name) { continue }
      let file: String = HTTPHeaders.parameter("filename", in: disposition).map { " " + JSONScanner.quoted($0) } ?? ""
      var value: String = Secrets.placeholder
      if rules.secrets.isSecret(field: name) {
        note([(name, String(decoding: content, as: UTF8.self))])
      } else {
        let structured: Data? = read(content, contentType: headers["Content-Type"], depth: depth + 1)
        value = structured.map { String(decoding: $0, as: UTF8.self) } ?? Self.opaque(content)
      }
      parts.append((NameText.canonical(name), "part \(JSONScanner.quoted(name))\(file): \(value)"))
    }
    return parts.sorted { $0.name < $1.name }.map(\.line).joined(separator: "\n")
  }
}

extension QueryItem {
  /// One spelling for the items that a server reads alike: a space for `+`, and JSON with its keys in order.
  var meaning: QueryItem {
    guard var text = withSpaces.value else { return self }
    // The canonical form is lenient, and would take `[10.0.0.10]` for `[10.0.0.1]`.
    if text.hasPrefix("%7B") || text.hasPrefix("%5B"), let decoded = text.removingPercentEncoding,
      (try? JSONTree(Data(decoded.utf8), name: "")) != nil,
      let json = CanonicalJSON.make(from: Data(decoded.utf8), rules: Self.plainRules)
    {
      let escaped = String(decoding: json.text, as: UTF8.self).replacingAll("%", with: "%25")
      text = NameText.canonical(escaped.replacingAll("+", with: "%2B"))
    }
    return QueryItem(name: withSpaces.name, value: text)
  }

  private static let plainRules: KeyRules = .init(MatchingRules(keep: ["*"]))
}
