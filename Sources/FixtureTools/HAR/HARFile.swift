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
    let file: OpenFile = try OpenFile.at(path)
    guard file.size <= Self.sizeLimit else {
      throw FixtureError(
        "\(Wording.printable(path)) has \(file.size) bytes, and the limit is \(Self.sizeLimit). Export fewer requests.")
    }
    let folder: String = URL(fileURLWithPath: path).deletingLastPathComponent().path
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
    // Only UTF-16 and UTF-32 are converted. One stray byte in a body must not change how all the others are read.
    let json: [UInt8] = data.prefix(4).contains(0) ? Array(try TextFile.decode(data, name: name).utf8) : Array(data)
    var builder = JSONValue.Builder(json: json)
    var keys: [String?] = []
    var isInEntries = false
    var hasEntries = false
    var entries: [HAREntry] = []
    let failure: Int? = JSONScanner.failureOffset(scanning: json) { token in
      if isInEntries {
        if case .endArray = token, builder.isEmpty {
          isInEntries = false
          return
        }
        if let entry = builder.add(token) { entries.append(HAREntry(entry, number: entries.count + 1)) }
        return
      }
      switch token {
      case .beginArray where keys == ["log", "entries"]:
        isInEntries = true
        hasEntries = true
      case .beginObject, .beginArray: keys.append(nil)
      case .endObject, .endArray: keys.removeLast()
      case .key(let range): keys[keys.count - 1] = JSONScanner.string(at: range, in: json)
      case .string, .number, .literal: break
      }
    }
    if let failure { throw refusal(Self.explain(failure, in: json, after: entries.count)) }
    guard hasEntries else {
      throw refusal("it is JSON, but has no list at log.entries. In a browser's Network panel, choose Export HAR.")
    }
    self.entries = entries
  }

  /// The text at that place is not quoted: it may be a secret.
  private static func explain(_ offset: Int, in json: [UInt8], after count: Int) -> String {
    guard !json.allSatisfy(\.isSpace) else { return "it is empty. Export it again." }
    let before: ArraySlice<UInt8> = json[..<offset]
    let line: Int = before.count { $0 == .lineFeed } + 1
    let column: Int = offset - (before.lastIndex(of: .lineFeed) ?? -1)
    let place: String = "line \(line), column \(column)" + (count > 0 ? ", after entry \(count)" : "")
    return offset == json.count
      ? "the JSON breaks off at \(place). Export it again, and let that finish."
      : "the JSON goes wrong at \(place). Mend it there, or export it again."
  }
}
