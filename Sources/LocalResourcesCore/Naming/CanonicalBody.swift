import Foundation

/// A request body as text that is the same whenever the body means the same, with secrets blanked.
///
/// File names hold digests of this text. Its form is frozen by test vectors and must never change.
struct CanonicalBody {
  /// A larger JSON or form body is compared byte for byte.
  static let parsingLimit: Int = 16 << 20

  let text: String
  /// The name of a GraphQL operation.
  private(set) var label: String?

  init(_ body: Data, contentType: String?, rules: KeyRules) {
    let type: String? = contentType.map(MediaType.essence)
    let bytes: [UInt8] = body.count <= Self.parsingLimit ? Array(body) : []
    if body.isEmpty {
      text = ""
    } else if let contentType, type?.hasPrefix("multipart/") == true,
      let boundary = HTTPHeaders.parameter("boundary", in: contentType),
      let parts = Self.multipart(body, boundary: boundary, rules: rules)
    {
      text = parts
    } else if let json = CanonicalJSON(bytes, rules: rules) {
      text = json.text
      label = json.operationName
    } else if type == "application/graphql",
      let document = GraphQLDocument(String(decoding: bytes, as: UTF8.self), secrets: rules.secrets)
    {
      text = document.text
      label = document.operationName
    } else if type == nil || type == HTTPRequest.formType || type == "text/plain", Self.looksLikeForm(bytes) {
      text = Self.form(bytes, rules: rules)
    } else {
      text = Self.opaque(body)
    }
    if let name = label,
      name.isEmpty || name.utf8.count > 48 || !name.utf8.allSatisfy({ $0.isLetterOrDigit || $0 == .underscore })
    {
      label = nil
    }
  }

  /// Bytes with no known structure might hold anything, so they are never shown.
  private static func opaque(_ data: Data) -> String { "<\(data.count) bytes \(Digest.of(data))>" }

  static func looksLikeForm(_ bytes: [UInt8]) -> Bool {
    guard let equals = bytes.firstIndex(of: .equals), bytes.allSatisfy({ $0 >= .space }) else { return false }
    return bytes[..<equals].allSatisfy { $0.isLetterOrDigit || "-_.%[]+&".utf8.contains($0) }
  }

  private static func form(_ bytes: [UInt8], rules: KeyRules) -> String {
    let items: [QueryItem] = bytes.split(separator: .ampersand).compactMap { piece in
      let item = QueryItem(String(decoding: piece, as: UTF8.self).replacingOccurrences(of: "+", with: "%20"))
      let name: String = NameText.decoded(item.name)
      if rules.ignoresField(name, path: name) { return nil }
      if rules.secrets.isSecret(field: name) { return QueryItem(name: item.name, value: Secrets.placeholder) }
      return QueryItem(name: item.name, value: item.value.map { rules.secrets.redact(nestedIn: $0) ?? $0 })
    }
    return QueryItem.text(of: QueryItem.sorted(items))
  }

  /// One line for each part. Nil if the body does not keep to its boundary.
  private static func multipart(_ body: Data, boundary: String, rules: KeyRules) -> String? {
    let opening = Data("--\(boundary)".utf8)
    let separator: Data = Data("\r\n".utf8) + opening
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
      let json: CanonicalJSON? = content.count <= parsingLimit ? CanonicalJSON(Array(content), rules: rules) : nil
      let value: String = rules.secrets.isSecret(field: name) ? Secrets.placeholder : json?.text ?? opaque(content)
      parts.append((NameText.canonical(name), "part \(JSONScanner.quoted(name))\(file): \(value)"))
    }
    return parts.sorted { $0.name < $1.name }.map(\.line).joined(separator: "\n")
  }
}
