import Foundation

/// A reply as a template, with a slot wherever it gives back a value that was made up.
struct Echo: Sendable {
  let headers: HTTPHeaders
  /// For JSON that is stored indented.
  let spacing: JSONSpacing?

  /// Nil if the reply echoes nothing.
  /// - Throws: If it does, and cannot be a template.
  static func of(_ headers: HTTPHeaders, body: Data, madeUp: MadeUpValues, evidence: Evidence) throws -> (
    Echo, body: Data
  )? {
    var isNeeded = false
    func template(_ text: Data, isHeader: Bool = false) -> String {
      let bytes = Array(
        JWT.rewritingClaims(in: text) { claims in
          let edits = madeUp.echoes(in: Array(claims), evidence: evidence)
          isNeeded = isNeeded || !edits.isEmpty
          return Data(SlotText.writing(Self.adding(timeOfIssueIn: claims, to: edits), in: Array(claims)).utf8)
        })
      let edits = Self.callIDs(in: bytes, of: madeUp) + madeUp.echoes(in: bytes, evidence: evidence, isHeader: isHeader)
      isNeeded = isNeeded || !edits.isEmpty
      return SlotText.writing(edits.sorted { $0.range.lowerBound < $1.range.lowerBound }, in: bytes)
    }
    guard evidence.hasMadeUpValues || !madeUp.isEmpty else { return nil }
    var headers = headers
    let namesCharset =
      HTTPHeaders.parameter("charset", in: headers["Content-Type"] ?? "")?.equalsIgnoringCase("utf-8") == false
    // A template is UTF-8, and so is ASCII under any other name.
    if namesCharset, body.allSatisfy({ (1..<0x80).contains($0) }) {
      headers["Content-Type"] = headers["Content-Type"].map { MediaType.essence($0) + "; charset=utf-8" }
    }
    let type = headers["Content-Type"]
    let ext = MediaType.fileExtension(for: type)
    let isMedia = MediaType.isMedia(extension: ext) && ext != "svg"
    lazy var indented = ext == "json" ? JSONSpacing.indenting(body) : nil
    let slotted = HTTPHeaders(
      headers.fields.map { field in
        guard !SideFile.isPassing(field.name), !field.name.equalsIgnoringCase("Content-Type") else { return field }
        let value = template(Data(field.value.utf8), isHeader: true)
        return value == field.value ? field : field.with(value: value)
      })
    let text = isMedia || body.count > Template.sizeLimit ? nil : template(indented?.text ?? body)
    guard isNeeded else { return nil }
    if !isMedia {
      _ = try Template.text(of: body, contentType: type, name: "it")
      _ = try Template(text ?? "", language: TemplateLanguage(contentType: type, text: text ?? ""), name: "it")
    }
    return (Echo(headers: slotted, spacing: indented?.spacing), text.map { Data($0.utf8) } ?? body)
  }

  /// A client that checks a token's nonce checks that it is new, too.
  private static func adding(timeOfIssueIn claims: Data, to edits: [ByteEdit]) -> [ByteEdit] {
    guard !edits.isEmpty, let issued = RequestText.fields(ofJSON: claims)?.first(where: { $0.place == "/iat" }) else {
      return edits
    }
    return (edits.filter { !$0.range.overlaps(issued.range) } + [ByteEdit(issued.range, "{{now unix}}")])
      .sorted { $0.range.lowerBound < $1.range.lowerBound }
  }

  /// JSON-RPC's replies come as one document, or one on each line of a stream.
  private static func callIDs(in bytes: [UInt8], of madeUp: MadeUpValues) -> [ByteEdit] {
    guard !madeUp.callIDs.isEmpty else { return [] }
    let fields =
      RequestText.fields(ofJSON: Data(bytes))
      ?? bytes.split(separator: .lineFeed).flatMap { line in
        let json = line.starts(with: "data:".utf8) ? line.dropFirst(5) : line
        let found = RequestText.fields(ofJSON: Data(json), at: json.startIndex) ?? []
        // The server's own calls have ids of their own.
        return found.contains { $0.place == "/method" } ? [] : found
      }
    return fields.filter { MadeUpValues.isCallID($0, among: [$0.place.parentPath]) }.compactMap { field in
      let isString = field.kind == .string
      let range = isString ? field.range.lowerBound - 1..<field.range.upperBound + 1 : field.range
      return madeUp.callIDs[isString ? JSONScanner.quoted(field.value) : field.value].map {
        ByteEdit(range, "{{\($0)}}")
      }
    }
  }
}
