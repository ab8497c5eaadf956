import Foundation
import LocalResourcesCore

/// An encoding other than UTF-8, converted by the system's iconv.
struct Charset {
  private typealias Cursor = UnsafeMutablePointer<UnsafeMutableRawPointer?>

  private struct Iconv: Sendable {
    let open: @convention(c) (UnsafePointer<CChar>, UnsafePointer<CChar>) -> Int
    let convert: @convention(c) (Int, Cursor?, UnsafeMutablePointer<Int>?, Cursor, UnsafeMutablePointer<Int>) -> Int
    let close: @convention(c) (Int) -> Int32
  }

  /// Looked up by name, because Apple's systems keep it in a library of its own.
  private static let iconv: Iconv? = SharedLibrary("libc.so.6", "libiconv.2.dylib").flatMap { library in
    guard let open: @convention(c) (UnsafePointer<CChar>, UnsafePointer<CChar>) -> Int = library.function("iconv_open"),
      let convert: @convention(c) (Int, Cursor?, UnsafeMutablePointer<Int>?, Cursor, UnsafeMutablePointer<Int>) -> Int =
        library.function("iconv"),
      let close: @convention(c) (Int) -> Int32 = library.function("iconv_close")
    else { return nil }
    return Iconv(open: open, convert: convert, close: close)
  }

  /// Browsers read these labels as a larger encoding.
  private static let supersets: [String: String] = [
    "iso-8859-1": "windows-1252", "latin1": "windows-1252", "us-ascii": "windows-1252", "shift_jis": "cp932",
    "gb2312": "gbk", "euc-kr": "cp949",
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
    let stated: String? = wideName(of: body) ?? label(of: body, format: format, contentType: contentType)
    guard stated != "utf-8", stated != "utf8", stated != nil || String(data: body, encoding: .utf8) == nil else {
      return nil
    }
    let bytes: [UInt8] = Array(body)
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

  private static func wideName(of body: Data) -> String? {
    let start: [UInt8] = Array(body.prefix(4))
    if let mark = marks.first(where: { start.starts(with: $0.bytes) }) { return mark.name }
    guard start.count == 4, (start[0] == 0) != (start[1] == 0) else { return nil }
    return start[0] == 0 ? "utf-16be" : "utf-16le"
  }

  /// From the Content-Type, else from `<meta charset>`, `@charset` or `<?xml encoding>`.
  private static func label(of body: Data, format: LinkFormat, contentType: String?) -> String? {
    guard [.html, .css, .xml, .script].contains(format) else { return nil }
    var label: String? = contentType.flatMap { HTTPHeaders.parameter("charset", in: $0) }
    if label == nil && format != .script {
      let start: [UInt8] = Array(body.prefix(1024))
      var cursor = ByteCursor(start)
      let word: StaticString = format == .html ? "charset=" : format == .css ? "@charset " : " encoding="
      let before: Range<Int> = cursor.skip(to: word)
      guard cursor.take(word), format == .html || !start[before].contains(.greaterThan) else { return nil }
      cursor.skip { $0 == .quote || $0 == .apostrophe }
      let name: Range<Int> = cursor.skip { $0.isLetterOrDigit || $0 == .hyphen || $0 == .underscore }
      label = cursor.text(name)
    }
    // Text that says in ASCII that it is UTF-16 has been converted since.
    return label.map { $0.lowercased() }.flatMap { $0.isEmpty || $0.hasPrefix("utf-16") ? nil : $0 }
  }

  private static func convert(_ bytes: [UInt8], from source: String, to target: String) -> [UInt8]? {
    guard let iconv, case let handle = iconv.open(target, source), handle != -1 else { return nil }
    defer { _ = iconv.close(handle) }
    var isWhole = false
    let result = [UInt8](unsafeUninitializedCapacity: bytes.count * 4 + 16) { buffer, count in
      bytes.withUnsafeBytes { bytes in
        var input = UnsafeMutableRawPointer(mutating: bytes.baseAddress)
        var output = UnsafeMutableRawPointer(buffer.baseAddress)
        var unread: Int = bytes.count
        var room: Int = buffer.count
        isWhole =
          iconv.convert(handle, &input, &unread, &output, &room) == 0
          && iconv.convert(handle, nil, nil, &output, &room) == 0
        count = buffer.count - room
      }
    }
    return isWhole ? result : nil
  }
}
