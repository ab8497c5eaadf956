import Foundation

/// A request as a `.request` file shows it, taken apart into the values that are compared one by one.
package struct RequestText: Sendable {
  package struct Field: Sendable {
    package enum Kind: String, Sendable {
      /// In a URL or a form. A flag has no `=`.
      case escaped, flag
      /// A header, or a body that has no fields.
      case plain
      /// In JSON. What a container holds follows it.
      case string, bare, container
    }

    /// Unique in its request, and fit for a message: `query page`, `/posts/0/id`.
    package let place: String
    /// What it is called there. An element goes by its array's name.
    package let name: String
    package let kind: Kind
    /// Decoded.
    package let value: String
    /// Inside any quotes.
    package var range: Range<Int>

    var isInPath: Bool { place.hasPrefix("path ") }
    var isInQuery: Bool { place.hasPrefix("query ") }
  }

  /// In bytes. A larger body is known by its digest alone.
  static let sizeLimit: Int = 1 << 20

  let method: String
  /// What a file's name holds the digest of.
  let headAndBody: Data
  private(set) var bytes: [UInt8] = []
  private(set) var fields: [Field] = []

  /// - Parameters:
  ///   - url: In place of the request's own.
  ///   - isIndented: Whether JSON is laid out for people.
  init(_ request: HTTPRequest, url: NormalizedURL, rules: KeyRules, isIndented: Bool = false) {
    var request = BodyIdentity.asForm(request, rules: rules) ?? request
    var multipartLine = ""
    if let parts = FormPart.all(in: request.body, contentType: request.headers["Content-Type"]) {
      multipartLine = "content-type: \(MediaType.essence(request.headers["Content-Type"] ?? ""))\n"
      request.headers["Content-Type"] = nil
      request.body = Data(Self.json(of: parts).utf8)
    }
    self.init(
      method: request.method, url: url,
      head: BodyIdentity.head(of: request, rules: rules, redact: rules.secrets.redactWholly) + multipartLine,
      body: CanonicalBody(request.body, headers: request.headers, rules: rules).text, isIndented: isIndented)
  }

  /// - Parameter body: In canonical text.
  init(method: String, url: NormalizedURL, head: String, body: Data, isIndented: Bool = false) {
    self.method = method
    headAndBody = Data((head + "\n").utf8) + body
    bytes += "\(method) \(url.origin)".utf8
    for (index, segment) in (url.folders + [url.leaf]).enumerated() {
      let name = index > 0 ? url.folders[index - 1] : "path"
      add(segment, after: "/", at: "path \(index + 1)", named: name, .escaped, value: NameText.decoded(segment))
    }
    add(url.query.map(\.meaning), after: "?", in: "query")
    bytes.append(.lineFeed)
    for header in TextFile.lines(of: head).compactMap(HTTPHeaders.Field.init(line:)) {
      add(header.value, after: header.name + ": ", at: "header " + header.name, named: header.name, .plain)
      bytes.append(.lineFeed)
    }
    guard !body.isEmpty else { return }
    bytes.append(.lineFeed)
    add(body: isIndented ? JSONSpacing.indenting(body)?.text.dropLast() ?? body : body)
    bytes.append(.lineFeed)
  }

  /// The field's whole value as JSON. Nil outside JSON.
  func json(of field: Field) -> String? {
    switch field.kind {
    case .string: JSONScanner.quoted(field.value)
    case .bare, .container: String(decoding: bytes[field.range], as: UTF8.self)
    case .escaped, .flag, .plain: nil
    }
  }

  /// A file, and any other part that is no short text, is shown by its digest.
  private static func json(of parts: [FormPart]) -> String {
    let members = parts.map { part in
      let isShort = part.content.count <= 64 << 10 && !part.content.contains(0)
      let text = isShort && part.fileName == nil ? String(data: part.content, encoding: .utf8) : nil
      let tree = isShort && CanonicalJSON.mayStart(part.content) ? try? JSONTree(part.content, name: "") : nil
      let content = tree ?? JSONTree(string: text ?? CanonicalBody.opaque(part.content))
      let file = part.fileName.map {
        JSONTree.object([.init("file", JSONTree(string: $0)), .init("content", content)])
      }
      return JSONTree.Member(part.name, file ?? content)
    }
    return JSONTree.object(members).text
  }

  private mutating func add(
    _ text: String, after lead: String, at place: String, named name: String, _ kind: Field.Kind, value: String? = nil
  ) {
    bytes += (lead + text).utf8
    let range = bytes.count - text.utf8.count..<bytes.count
    fields.append(Field(place: place, name: name, kind: kind, value: value ?? text, range: range))
  }

  private mutating func add(_ items: [QueryItem], after lead: String, in area: String) {
    var names = RepeatedNames()
    for (index, item) in items.enumerated() {
      let name = NameText.decoded(item.name)
      let start = (index == 0 ? lead : "&") + QueryItem(name: item.name, value: item.value.map { _ in "" }).description
      add(
        item.value ?? "", after: start, at: area + " " + names.step(for: name), named: name,
        item.value == nil ? .flag : .escaped, value: NameText.decoded(item.value ?? ""))
    }
  }

  private mutating func add(body: Data) {
    if let found = Self.fields(ofJSON: body, at: bytes.count) {
      fields += found
      bytes += body
    } else if let items = CanonicalBody.items(ofForm: body, contentType: nil) {
      add(items, after: "", in: "form")
    } else {
      add(String(decoding: body, as: UTF8.self), after: "", at: "the body", named: "body", .plain)
    }
  }

  /// Nil unless the body is one whole document.
  package static func fields(ofJSON body: Data, at offset: Int = 0) -> [Field]? {
    guard CanonicalJSON.mayStart(body) else { return nil }
    var fields: [Field] = []
    var open: [(index: Int, count: Int, keys: RepeatedNames)] = []
    var key: String?
    let failure = body.withUnsafeBytes { buffer in
      JSONScanner.read(buffer) { token, source in
        let start = offset + (UnsafeRawPointer(source.start) - (buffer.baseAddress ?? UnsafeRawPointer(source.start)))
        func add(_ kind: Field.Kind, _ value: String, _ range: Range<Int>) {
          guard let parent = open.last.map({ fields[$0.index] }) else {
            return fields.append(Field(place: "", name: "body", kind: kind, value: value, range: range))
          }
          let last = open.count - 1
          let step = key.map { open[last].keys.step(for: $0) } ?? String(open[last].count)
          let place = parent.place + "/" + step.replacingAll("~", with: "~0").replacingAll("/", with: "~1")
          open[last].count += 1
          fields.append(Field(place: place, name: key.take() ?? parent.name, kind: kind, value: value, range: range))
        }
        switch token {
        case .key: key = source.string
        case .string: add(.string, source.string, start + 1..<start + source.count - 1)
        case .number, .literal: add(.bare, source.text, start..<start + source.count)
        case .beginObject, .beginArray:
          add(.container, source.text, start..<start)
          open.append((fields.count - 1, 0, RepeatedNames()))
        case .endObject, .endArray:
          let index = open.removeLast().index
          fields[index].range = fields[index].range.lowerBound..<start + 1
        }
      }
    }
    return failure == nil ? fields : nil
  }
}

/// Numbers the repeats of a name, which canonical text has side by side.
private struct RepeatedNames {
  private var last: String?
  private var count: Int = 0

  mutating func step(for name: String) -> String {
    count = name == last ? count + 1 : 1
    last = name
    return count == 1 ? name : "\(name) (\(count))"
  }
}
