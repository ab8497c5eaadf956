import Foundation
import LocalResourcesCore

/// An HTTP Archive, as browsers, proxies and test tools really write them.
package struct HARFile {
  /// In bytes. It is also the limit for one body, once decoded.
  package static let sizeLimit: Int = 512 << 20

  private(set) var entries: [HAREntry] = []
  /// Where the files that entries name must lie. Nil allows none.
  let folder: String?

  package init(path: String) throws {
    let file = try OpenFile.at(path)
    guard file.size <= Self.sizeLimit else {
      throw FixtureError(
        "\(Wording.printable(path)) has \(file.size) bytes, and the limit is \(Self.sizeLimit). Export fewer requests.")
    }
    let folder = URL(fileURLWithPath: path).deletingLastPathComponent().path
    try self.init(file.contents(0..<file.size), name: path, folder: folder)
  }

  /// - Parameter name: What to call the file in an error.
  package init(_ data: Data, name: String, folder: String?) throws {
    self.folder = folder
    let refusal: (String) -> FixtureError = { FixtureError("\(Wording.printable(name)) is not a HAR file: \($0)") }
    if data.starts(with: "PK".utf8) || ContentCoding.hasGzipSignature(data) {
      throw refusal("it is compressed. Unpack it, and import the .har file inside.")
    }
    try GitLFS.refusePointer(data, name: name)
    // This names UTF-16 as the cause. One stray byte in a body is no reason to refuse all the others.
    if data.prefix(4).contains(0) { _ = try TextFile.decode(data, name: name) }
    var builder = JSONTree.Builder()
    var keys: [String?] = []
    var isInEntries = false
    var hasEntries = false
    var entries: [HAREntry] = []
    let failure = JSONScanner.read(data) { token, source in
      if isInEntries {
        if case .endArray = token, builder.isEmpty {
          isInEntries = false
          return
        }
        if let entry = builder.add(token, from: source) { entries.append(HAREntry(entry, number: entries.count + 1)) }
        return
      }
      switch token {
      case .beginArray where keys == ["log", "entries"]:
        isInEntries = true
        hasEntries = true
      case .beginObject, .beginArray: keys.append(nil)
      case .endObject, .endArray: keys.removeLast()
      case .key: keys[keys.count - 1] = source.string
      case .string, .number, .literal: break
      }
    }
    if let failure { throw refusal(Self.explain(failure, in: data, after: entries.count)) }
    guard hasEntries else {
      throw refusal("it is JSON, but has no list at log.entries. In a browser's Network panel, choose Export HAR.")
    }
    self.entries = entries
  }

  /// The text at that place is not quoted: it may be a secret.
  private static func explain(_ offset: Int, in json: Data, after count: Int) -> String {
    guard !json.allSatisfy(\.isSpace) else { return "it is empty. Export it again." }
    let before = json.prefix(offset)
    let line = before.count { $0 == .lineFeed } + 1
    let column = before.reversed().prefix { $0 != .lineFeed }.count + 1
    let place = "line \(line), column \(column)" + (count > 0 ? ", after entry \(count)" : "")
    return offset == json.count
      ? "the JSON breaks off at \(place). Export it again, and let that finish."
      : "the JSON goes wrong at \(place). Mend it there, or export it again."
  }
}

/// The bytes of an entry's `content` or `postData`, in whichever way the tool stored them.
struct HARContent {
  /// Firefox keeps this much of a body unless it is told otherwise.
  private static let firefoxLimit: Int = 1 << 20

  private let content: JSONTree
  private let folder: String?
  /// Playwright's way.
  private let sideFile: String?
  private let encoding: String

  init(_ content: JSONTree, folder: String?) {
    self.content = content
    self.folder = folder
    sideFile = content[field: "_file"].exactString ?? content[field: "_sha1"].exactString
    encoding = content[field: "encoding"].exactString?.lowercased() ?? ""
  }

  /// Nil if there is no text at all.
  func bytes() throws(Skip) -> Data? {
    if let sideFile { return try read(sideFile) }
    guard let text = content[field: "text"].exactString else {
      if content[field: "text"].string == nil { return nil }
      throw Skip(.malformed, "its text is not valid UTF-8 JSON")
    }
    guard encoding == "base64" else {
      if ["", "utf-8", "utf8", "identity"].contains(encoding) { return Data(text.utf8) }
      throw Skip(.malformed, "its text has an encoding other than base64")
    }
    guard let data = Self.base64(text) ?? Self.chunks(in: text, decode: Self.base64) else {
      throw Skip(.malformed, "its text is not base64, though it says so")
    }
    return data
  }

  /// The body as a client would see it.
  /// - Parameter headers: Their charset is put right where the tool has changed the text to UTF-8.
  func replyBody(headers: inout HTTPHeaders) throws(Skip) -> Data? {
    guard var body = try bytes() else { return nil }
    if body.count == Self.firefoxLimit && content[field: "size"].integer ?? 0 > body.count {
      throw Skip(.partial, "its body was cut at 1 MiB; in Firefox, set devtools.netmonitor.responseBodyLimit to 0")
    }
    let coding = headers["Content-Encoding"]?.lowercased() ?? "identity"
    let type = headers["Content-Type"]
    // Polly keeps a compressed body as it came, in a list of hexadecimal chunks.
    let isPlain = sideFile == nil && encoding != "base64"
    let chunks =
      isPlain && coding != "identity" && body.starts(with: "[\"1f8b".utf8)
      ? content[field: "text"].exactString.flatMap { Self.chunks(in: $0, decode: Self.hexadecimal) } : nil
    if let chunks { body = chunks }
    // A stored Content-Encoding is usually stale, so the bytes decide. A .gz file may be sent compressed again.
    if coding.contains("gzip") && ContentCoding.hasGzipSignature(body) && MediaType.fileExtension(for: type) != "gz" {
      guard let decoded = ContentCoding.gzip.decode(body, limit: HARFile.sizeLimit) else {
        throw Skip(.malformed, "its gzip body is damaged, or holds more than \(HARFile.sizeLimit) bytes")
      }
      return decoded
    }
    if encoding == "base64" && coding != "identity" && content[field: "text"].exactString?.hasPrefix("[") == true {
      throw Skip(.malformed, "its body is still compressed with \(coding.prefix(20)), and only gzip can be undone")
    }
    let isShort = content[field: "size"].integer ?? 0 > 2 * body.count
    let isWords = !body.isEmpty && body.allSatisfy { $0.isASCII && ($0 >= .space || $0.isSpace) }
    let isBinary = !Secrets.isText(contentType: type, urlExtension: nil, start: Data([0]))
    let hasWordsForBytes = !isPlain && isBinary && isShort && isWords
    if hasWordsForBytes {
      throw Skip(.bodyMissing, "a few words stand in place of its body")
    }
    guard isPlain, let type else { return body }
    let ext = MediaType.fileExtension(for: type)
    let isMedia = MediaType.isMedia(extension: ext) && ext != "svg"
    let isText =
      type.lowercased().hasPrefix("text/")
      || (ext != "bin" && Secrets.isText(contentType: type, urlExtension: nil, start: Data()))
    let statedSize = content[field: "size"].integer ?? body.count
    let isASCII = body.allSatisfy(\.isASCII)
    // Some tools write `?`, or nothing, for each byte that is not text.
    let lostBytes = ["png", "jpg"].contains(ext) || statedSize > body.count
    let changedBytes = isMedia || statedSize != body.count || body.range(of: Data("\u{FFFD}".utf8)) != nil
    let isSpoilt = isASCII ? lostBytes : changedBytes
    if !isText && !body.isEmpty && isSpoilt {
      throw Skip(.bodyMissing, "its binary body was saved as text, which spoilt it")
    }
    if !isASCII && HTTPHeaders.parameter("charset", in: type)?.equalsIgnoringCase("utf-8") == false {
      headers["Content-Type"] = MediaType.essence(type) + "; charset=utf-8"
    }
    return body
  }

  /// A capture from a stranger must not be able to copy the user's own files into fixtures that get committed.
  private func read(_ name: String) throws(Skip) -> Data {
    let shown = "its body is in '\(name.prefix(80))'"
    guard let folder, FixturePath.staysInside(name), name.utf8.first != .dot, !name.utf8.contains(.slash),
      let stamp = FileStamp(path: folder + "/" + name, followingLinks: false), stamp.isRegular
    else { throw Skip(.bodyMissing, shown + ", which is not an ordinary file beside the HAR") }
    do {
      let file = try OpenFile.at(folder + "/" + name)
      return try file.contents(0..<file.size)
    } catch {
      throw Skip(.bodyMissing, "\(error)")
    }
  }

  private static func chunks(in text: String, decode: (String) -> Data?) -> Data? {
    guard let pieces = try? JSONDecoder().decode([String].self, from: Data(text.utf8)) else { return nil }
    let decoded = pieces.compactMap(decode)
    return decoded.count == pieces.count ? Data(decoded.joined()) : nil
  }

  /// Line breaks and missing padding are forgiven.
  private static func base64(_ text: String) -> Data? {
    if let data = Data(base64Encoded: text) { return data }
    let letters: [UInt8] = text.utf8.filter { !$0.isSpace }
    return Data(base64Encoded: Data(letters + repeatElement(.equals, count: (4 - letters.count % 4) % 4)))
  }

  private static func hexadecimal(_ text: String) -> Data? {
    let digits = text.utf8.compactMap(\.hexValue)
    guard digits.count == text.utf8.count, digits.count.isMultiple(of: 2) else { return nil }
    return Data(stride(from: 0, to: digits.count, by: 2).map { digits[$0] << 4 | digits[$0 + 1] })
  }
}
