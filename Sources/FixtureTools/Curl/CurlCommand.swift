import Foundation
import LocalResourcesCore

/// The request that a pasted curl command would send. The command is never run.
package struct CurlCommand {
  /// The transport writes these itself.
  private static let transferHeaders: Set<String> = [
    "accept-encoding", "connection", "content-length", "expect", "keep-alive", "proxy-connection", "te",
    "transfer-encoding",
  ]
  private static let boundary: String = "fixture-fetch-form-boundary"
  private static let glob: String = #"(?<!\\)(\[(\d+-\d+|[a-zA-Z]-[a-zA-Z])(:\d+)?\]|\{)"#

  /// What was left out of the request, and why.
  package private(set) var notes: [String] = []
  package private(set) var entries: [ListEntry] = []
  private var urls: [String] = []
  private var method: String?
  private var headers: HTTPHeaders = .init()
  /// What flags other than -H imply. A -H of the same name wins.
  private var impliedHeaders: HTTPHeaders = .init()
  /// Those that `-H 'Name:'` keeps curl from sending, in lower case.
  private var removedHeaders: Set<String> = []
  private var login: String?
  private var data: Data?
  private var parts: Data = .init()
  private var sendsDataInQuery: Bool = false
  private var readsGlobs: Bool = true

  /// - Parameters:
  ///   - text: One command or several, as "Copy all" writes them.
  ///   - options: What `add` was given besides, which wins.
  ///   - file: Reads a file that a command names with `@`.
  package static func all(in text: String, options: EntryOptions, file: (String) throws -> Data) throws -> [CurlCommand]
  {
    do {
      let commands = try ShellText.commands(in: text)
      guard !commands.isEmpty else { throw UsageError("it is empty.") }
      return try commands.map { words in
        try CurlCommand(words[...], options: options) { try file(PastedText.unmarked($0)) }
      }
    } catch let error as UsageError {
      throw UsageError(PastedText.unmarked("--curl: \(error)"))
    }
  }

  private init(_ words: ArraySlice<ShellText.Word>, options: EntryOptions, file: (String) throws -> Data) throws {
    var rest = words.drop { $0 == [.dollar] || $0 == [.percent] }
    guard let program = rest.popFirst().map(Self.text), ["curl", "curl.exe"].contains(program.lowercased()) else {
      throw UsageError(
        "each command starts with `curl`. A command that goes on in the next line ends this one with \\.")
    }
    while let word = rest.popFirst() {
      guard word.first == .hyphen, word.count > 1 else {
        urls.append(Self.text(word))
        continue
      }
      var letters = word[1] == .hyphen ? [] : word.dropFirst()
      repeat {
        let name = Self.text(letters.popFirst().map { [.hyphen, $0] } ?? word)
        let flag = try CurlFlag(name)
        guard let value = !flag.takesValue ? [] : letters.isEmpty ? rest.popFirst() : Array(letters) else {
          throw UsageError("its flag \(name) has no value.")
        }
        if flag.takesValue { letters = [] }
        try apply(flag, named: name, value: value, file: file)
      } while !letters.isEmpty
    }
    guard !urls.isEmpty else { throw UsageError("it has no URL.") }
    entries = try urls.map { try entry(for: $0, options: options) }
  }

  private mutating func apply(_ flag: CurlFlag, named name: String, value: [UInt8], file: (String) throws -> Data)
    throws
  {
    let text = Self.text(value)
    func contents() throws -> Data {
      value.first == .atSign ? try file(Self.text(Array(value.dropFirst()))) : Data(value)
    }
    switch flag {
    case .url: urls.append(text)
    case .request: method = text
    case .head: method = method ?? "HEAD"
    case .get: sendsDataInQuery = true
    case .globOff: readsGlobs = false
    case .header: try add(header: text)
    case .user: login = text
    case .userAgent: impliedHeaders["User-Agent"] = text
    case .referer: impliedHeaders["Referer"] = text
    case .bearer: impliedHeaders["Authorization"] = "Bearer " + text
    case .cookie:
      guard text.contains("=") || text.isEmpty else {
        throw UsageError("its \(name) names a file of cookies. Give the cookies themselves, as in -b 'name=value'.")
      }
      if !text.isEmpty { impliedHeaders["Cookie"] = (impliedHeaders["Cookie"].map { $0 + "; " } ?? "") + text }
    case .data:
      add(data: try contents().filter { value.first != .atSign || ($0 != .lineFeed && $0 != .carriageReturn) })
    case .dataRaw: add(data: Data(value))
    case .dataBinary: add(data: try contents())
    case .dataURLEncode: add(data: try Self.encoded(text, file: file))
    case .json:
      data = try (data ?? Data()) + contents()
      for header in ["Content-Type", "Accept"] { impliedHeaders[header] = "application/json" }
    case .form: try add(part: text, file: file, readsFiles: true)
    case .formString: try add(part: text, file: file, readsFiles: false)
    case .harmless: break
    case .proxy:
      throw UsageError("its \(name) would be passed by. Take it out, and give --proxy to fixture-fetch itself.")
    case .passedOver(_, let advice): notes.append("curl's \(name) is not honoured. \(advice)")
    }
  }

  private mutating func add(header line: String) throws {
    // `Name;` sends an empty header, and HTTP/2's `:path` only repeats the URL.
    let isEmpty = line.hasSuffix(";") && !line.contains(":")
    guard !line.hasPrefix(":") else { return }
    guard let field = HTTPHeaders.Field(line: isEmpty ? line.dropLast() + ":" : line) else {
      throw UsageError("one of its headers is not `Name: value`.")
    }
    if field.asksForPart {
      notes.append("curl's header \(field.name) is left out, since files are fetched whole.")
    } else if field.value.isEmpty && !isEmpty {
      removedHeaders.insert(field.name.lowercased())
    } else if !Self.transferHeaders.contains(field.name.lowercased()) {
      headers.fields.append(field)
    }
  }

  private mutating func add(data more: Data) {
    if data == nil { data = more } else { data?.append(contentsOf: [.ampersand] + more) }
  }

  private mutating func add(part text: String, file: (String) throws -> Data, readsFiles: Bool) throws {
    guard case (let name, let value?) = text.cut(at: "=") else { throw UsageError("its -F needs name=value.") }
    var head = "--\(Self.boundary)\r\nContent-Disposition: form-data; name=\(JSONScanner.quoted(name))"
    var content = Data(value.utf8)
    if readsFiles {
      let isFile = value.hasPrefix("@") || value.hasPrefix("<")
      let main = value.components(separatedBy: ";type=")[0].components(separatedBy: ";filename=")[0]
      let word = isFile ? String(main.dropFirst()) : main
      let plain = word.count > 1 && word.hasPrefix("\"") ? JSONTree.scalar(word).string ?? word : word
      let attributes: String = .init(value.dropFirst(main.count))
      var type = HTTPHeaders.parameter("type", in: attributes)
      content = isFile ? try file(plain) : Data(plain.utf8)
      if value.hasPrefix("@") {
        let leaf = HTTPHeaders.parameter("filename", in: attributes) ?? plain.lastComponent
        head += "; filename=\(JSONScanner.quoted(leaf))"
        type =
          type ?? MediaType.type(forExtension: NameText.splitExtension(leaf).ext?.lowercased()) ?? MediaType.unknown
      }
      head += type.map { "\r\nContent-Type: " + $0 } ?? ""
    }
    parts += Data((head + "\r\n\r\n").utf8) + content + Data("\r\n".utf8)
  }

  private func entry(for given: String, options: EntryOptions) throws -> ListEntry {
    guard given.contains("://") else {
      throw UsageError("one of its words is neither a flag nor an http or https URL.")
    }
    guard parts.isEmpty || data == nil else { throw UsageError("it has both -F and -d, which curl refuses too.") }
    let alwaysSent =
      ["Accept", "User-Agent"] + ((data != nil && !sendsDataInQuery) || !parts.isEmpty ? ["Content-Type"] : [])
    if let name = alwaysSent.first(where: { removedHeaders.contains($0.lowercased()) }) {
      throw UsageError("its -H removes \(name), which is always sent. Give it a value, or take that out.")
    }
    guard !readsGlobs || given.range(of: Self.glob, options: .regularExpression) == nil else {
      throw UsageError(
        "its URL has a range or a set, which curl would expand. Give each URL, or -g to send it as it is.")
    }
    // Browsers put a backslash before the brackets that curl would take for a range.
    var template = URLTemplate(
      readsGlobs ? given.replacingOccurrences(of: #"\\([\[\]{}])"#, with: "$1", options: .regularExpression) : given)
    var sent = HTTPHeaders(
      impliedHeaders.fields.filter { !removedHeaders.contains($0.name.lowercased()) }.overridden(by: headers.fields))
    var own = EntryOptions()
    if sendsDataInQuery, let data {
      template.query = (template.query.map { $0 + "&" } ?? "") + Self.text(Array(data))
    } else if !parts.isEmpty {
      own.body = try PastedText.body(parts + Data("--\(Self.boundary)--\r\n".utf8), type: "multipart/form-data")
      sent["Content-Type"] = "multipart/form-data; boundary=" + Self.boundary
    } else if let data {
      own.body = data.isEmpty ? nil : try PastedText.body(data, type: sent["Content-Type"])
      if sent["Content-Type"] == nil && own.body?.impliedType != HTTPRequest.formType {
        sent["Content-Type"] = HTTPRequest.formType
      }
    }
    try own.set(method: method ?? (data != nil && !sendsDataInQuery ? "POST" : nil))
    var url = template.text
    if let login, let slashes = template.withoutUser.range(of: "://") {
      let user = login.pieces(separatedBy: ":").map(\.asURLComponent).joined(separator: ":")
      url = template.withoutUser.replacingCharacters(in: slashes, with: "://" + user + "@")
    }
    if template.withoutUser.pieces(separatedBy: "/").dropFirst(2).first?.cut(at: "?").head == sent["Host"] {
      sent["Host"] = nil
    }
    own.headers = try sent.fields.map { try EntryOptions.header(PastedText.header($0)) }
    return ListEntry(url: PastedText.url(url), options: try own.overridden(by: options))
  }

  /// `content`, `name=content` or `name@file`.
  private static func encoded(_ text: String, file: (String) throws -> Data) throws -> Data {
    var (name, content) = text.cut(at: "=")
    var value = Data((content ?? text).utf8)
    if content == nil, case (let head, let path?) = text.cut(at: "@") {
      (name, content, value) = (head, "", try file(path))
    }
    let escaped = Array(value).asURLComponent.replacingAll("%20", with: "+")
    return Data(((content == nil || name.isEmpty ? "" : name + "=") + escaped).utf8)
  }

  /// Firefox spells a character below U+0100 as one byte.
  private static func text(_ word: [UInt8]) -> String {
    String(bytes: word, encoding: .utf8) ?? String(String.UnicodeScalarView(word.map(Unicode.Scalar.init)))
  }
}
