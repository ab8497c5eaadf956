import Foundation
import LocalResourcesCore

/// An encoding other than UTF-8. libc converts it, since Foundation on Linux cannot read EUC-JP.
struct Charset {
  /// Browsers read these labels as a larger encoding.
  private static let supersets: [String: String] = [
    "iso-8859-1": "windows-1252", "latin1": "windows-1252", "us-ascii": "windows-1252", "shift_jis": "cp932",
    "gb2312": "gbk", "euc-kr": "cp949", "utf-16": "utf-16le",
  ]
  private static let marks: [(bytes: [UInt8], name: String)] = [
    ([0xFF, 0xFE, 0, 0], "utf-32le"), ([0, 0, 0xFE, 0xFF], "utf-32be"), ([0xFF, 0xFE], "utf-16le"),
    ([0xFE, 0xFF], "utf-16be"), ([0xEF, 0xBB, 0xBF], "utf-8"),
  ]

  private let name: String

  /// Whether ASCII is not written as itself.
  var isWide: Bool { name.hasPrefix("utf-") }

  /// A body as UTF-8, in an encoding that gives the same bytes back. Nil if it is to be read as it is.
  static func decode(_ body: Data, format: LinkFormat, contentType: String?) -> (text: [UInt8], charset: Charset)? {
    let marked = marks.first { body.starts(with: $0.bytes) }?.name
    let stated = marked ?? label(of: body, format: format, contentType: contentType)
    let isUTF8 = stated.map(["utf-8", "utf8"].contains) ?? (String(data: body, encoding: .utf8) != nil)
    guard !isUTF8 else { return nil }
    let bytes = Array(body)
    // Latin-1 has a character for every byte.
    for name in (stated.map { [supersets[$0] ?? $0] } ?? []) + ["windows-1252", "iso-8859-1"] {
      let charset = Charset(name: name)
      guard let text = convert(bytes, from: name, to: "utf-8"), charset.encode(text) == bytes else { continue }
      return (text, charset)
    }
    return nil
  }

  /// Nil if the encoding lacks one of the characters.
  func encode(_ text: [UInt8]) -> [UInt8]? { Self.convert(text, from: "utf-8", to: name) }

  /// From the Content-Type, else from `<meta charset>`, `@charset` or `<?xml encoding>`.
  private static func label(of body: Data, format: LinkFormat, contentType: String?) -> String? {
    guard [.html, .css, .xml, .script].contains(format) else { return nil }
    var label = contentType.flatMap { HTTPHeaders.parameter("charset", in: $0) }
    if label == nil && format != .script {
      let start = Array(body.prefix(1024))
      var cursor = ByteCursor(start)
      let word: StaticString = format == .html ? "charset=" : format == .css ? "@charset " : " encoding="
      let before = cursor.skip(to: word)
      guard cursor.take(word), format == .html || !start[before].contains(.greaterThan) else { return nil }
      cursor.skip { $0 == .quote || $0 == .apostrophe }
      let name = cursor.skip { $0.isLetterOrDigit || $0 == .hyphen || $0 == .underscore }
      label = cursor.text(name)
    }
    // Text that says in ASCII that it is UTF-16 has been converted since.
    guard let name = label?.lowercased(), !name.isEmpty else { return nil }
    return name.hasPrefix("utf-16") && !body.prefix(2).contains(0) ? nil : name
  }

  private static func convert(_ bytes: [UInt8], from source: String, to target: String) -> [UInt8]? {
    guard let handle = iconv_open(target, source), Int(bitPattern: handle) != -1 else { return nil }
    defer { iconv_close(handle) }
    var (unread, room) = (bytes.count, bytes.count * 4 + 16)
    let buffer = UnsafeMutablePointer<CChar>.allocate(capacity: unread + room)
    defer { buffer.deallocate() }
    memcpy(buffer, bytes, unread)
    let start = buffer + unread
    var (input, output): (UnsafeMutablePointer<CChar>?, UnsafeMutablePointer<CChar>?) = (buffer, start)
    // The second call ends any shift that the text leaves open.
    guard iconv(handle, &input, &unread, &output, &room) == 0, iconv(handle, nil, nil, &output, &room) == 0, let output
    else { return nil }
    return Array(UnsafeRawBufferPointer(start: start, count: output - start))
  }
}
