import Foundation

/// What file extensions, Content-Types and first bytes say about each other.
package enum MediaType {
  package enum Kind: Sendable {
    case image, audio, video, playlist, font, script, style, data
  }

  package static let unknown: String = "application/octet-stream"
  /// That of a `.ws` file.
  package static let conversation: String = "text/x-websocket"

  /// The first extension of a row is the one written, and its first type the one served.
  private static let table: [(extensions: [String], types: [String])] = [
    (["json", "map", "har"], ["application/json", "text/json"]),
    (["html", "htm"], ["text/html"]),
    (["txt", "text", "log"], ["text/plain"]),
    (["xml"], ["application/xml", "text/xml"]),
    (["css"], ["text/css"]),
    (["js", "mjs"], ["text/javascript", "application/javascript", "application/x-javascript"]),
    (["wasm"], ["application/wasm"]),
    (["csv"], ["text/csv"]),
    (["md"], ["text/markdown"]),
    (["yaml", "yml"], ["application/yaml"]),
    (["vtt"], ["text/vtt"]),
    (["ics"], ["text/calendar"]),
    (["rss"], ["application/rss+xml"]),
    (["atom"], ["application/atom+xml"]),
    (["xhtml"], ["application/xhtml+xml"]),
    (["sse"], ["text/event-stream"]),
    (["ws"], [conversation]),
    (["ndjson"], ["application/x-ndjson", "application/ndjson"]),
    (["jsonl"], ["application/jsonl", "application/x-jsonlines", "application/jsonlines"]),
    (["png"], ["image/png"]),
    (["jpg", "jpeg"], ["image/jpeg"]),
    (["gif"], ["image/gif"]),
    (["webp"], ["image/webp"]),
    (["avif"], ["image/avif"]),
    (["heic"], ["image/heic"]),
    (["svg"], ["image/svg+xml"]),
    (["ico"], ["image/x-icon", "image/vnd.microsoft.icon"]),
    (["bmp"], ["image/bmp"]),
    (["tiff", "tif"], ["image/tiff"]),
    (["mp4", "m4v"], ["video/mp4"]),
    (["m4s"], ["video/iso.segment"]),
    (["mov"], ["video/quicktime"]),
    (["webm"], ["video/webm"]),
    (["ts"], ["video/mp2t"]),
    (["m3u8"], ["application/vnd.apple.mpegurl", "application/x-mpegurl", "audio/mpegurl", "audio/x-mpegurl"]),
    (["mpd"], ["application/dash+xml"]),
    (["mp3"], ["audio/mpeg"]),
    (["m4a"], ["audio/mp4", "audio/x-m4a"]),
    (["aac"], ["audio/aac"]),
    (["wav"], ["audio/wav", "audio/x-wav"]),
    (["ogg", "opus"], ["audio/ogg"]),
    (["flac"], ["audio/flac"]),
    (["woff2"], ["font/woff2"]),
    (["woff"], ["font/woff", "application/font-woff"]),
    (["ttf"], ["font/ttf"]),
    (["otf"], ["font/otf"]),
    (["pdf"], ["application/pdf"]),
    (["zip"], ["application/zip"]),
    (["gz"], ["application/gzip"]),
  ]

  private static let typesByExtension: [String: String] = Dictionary(
    uniqueKeysWithValues: table.flatMap { row in row.extensions.map { ($0, row.types[0]) } })

  private static let extensionsByType: [String: String] = Dictionary(
    uniqueKeysWithValues: table.flatMap { row in row.types.map { ($0, row.extensions[0]) } })

  private static let mediaKinds: [String: Kind] = ["image": .image, "audio": .audio, "video": .video, "font": .font]

  private static let kindsByExtension: [String: Kind] =
    ["m3u8": .playlist, "mpd": .playlist, "js": .script, "mjs": .script, "wasm": .script, "css": .style]
    .merging(typesByExtension.compactMapValues { mediaKinds[$0.cut(at: "/").head] }) { own, _ in own }

  private static let signatures: [(offset: Int, bytes: [UInt8], ext: String)] = [
    (0, [0x89, 0x50, 0x4E, 0x47], "png"), (0, [0xFF, 0xD8, 0xFF], "jpg"), (0, Array("GIF8".utf8), "gif"),
    (8, Array("WEBP".utf8), "webp"), (8, Array("WAVE".utf8), "wav"), (4, Array("ftypavif".utf8), "avif"),
    (4, Array("ftypheic".utf8), "heic"), (4, Array("ftypM4A".utf8), "m4a"), (4, Array("ftypqt".utf8), "mov"),
    (4, Array("ftyp".utf8), "mp4"), (0, [0x1A, 0x45, 0xDF, 0xA3], "webm"), (0, Array("ID3".utf8), "mp3"),
    (0, Array("OggS".utf8), "ogg"), (0, Array("fLaC".utf8), "flac"), (0, Array("wOF2".utf8), "woff2"),
    (0, Array("wOFF".utf8), "woff"), (0, Array("OTTO".utf8), "otf"), (0, [0, 1, 0, 0, 0], "ttf"),
    (0, Array("%PDF-".utf8), "pdf"), (0, [0x50, 0x4B, 3, 4], "zip"), (0, [0x1F, 0x8B], "gz"),
    (0, Array("#EXTM3U".utf8), "m3u8"), (0, Array("<svg".utf8), "svg"), (0, Array("<!DOCTYPE html".utf8), "html"),
    (0, Array("<!doctype html".utf8), "html"), (0, Array("<html".utf8), "html"),
  ]

  /// `text/html` for `Text/HTML; charset=utf-8`.
  package static func essence(_ contentType: String) -> String { contentType.cut(at: ";").head.trimmed.lowercased() }

  /// The types and patterns that an `Accept` header takes, in its order.
  static func ranges(inAccept accept: String) -> [String] {
    accept.pieces(separatedBy: ",").filter {
      !$0.contains(";") || HTTPHeaders.parameter("q", in: $0).flatMap { Double($0) } != 0
    }
    .map(essence).filter { !$0.isEmpty }
  }

  /// - Parameter ext: In lower case, without the dot.
  package static func type(forExtension ext: String?) -> String? { ext.flatMap { typesByExtension[$0] } }

  static func knownExtension(for contentType: String) -> String? {
    extensionsByType[contentType] ?? extensionsByType[essence(contentType)]
  }

  package static func fileExtension(for contentType: String?) -> String {
    guard let type = contentType.map(essence) else { return "bin" }
    return extensionsByType[type] ?? (type.hasSuffix("+json") ? "json" : type.hasSuffix("+xml") ? "xml" : "bin")
  }

  /// The type that a body's first bytes give away.
  package static func sniff(_ body: Data) -> String? {
    let start = Array(body.prefix(16))
    return type(forExtension: signatures.first { start.dropFirst($0.offset).starts(with: $0.bytes) }?.ext)
  }

  /// An object, or a list of objects or strings. A bracket alone starts many a log file.
  static func startsLikeJSON(_ body: Data) -> Bool {
    let start = Array(body.prefix(64).filter { !$0.isSpace && $0.isASCII }.prefix(2))
    return ["{\"", "[{", "[\""].contains { start.elementsEqual($0.utf8) }
  }

  static func looksLikeForm(_ bytes: [UInt8]) -> Bool {
    guard let equals = bytes.firstIndex(of: .equals), bytes.allSatisfy({ $0 >= .space }) else { return false }
    return bytes[..<equals].allSatisfy { $0.isLetterOrDigit || "-_.%[]+&".utf8.contains($0) }
  }

  /// Images, fonts, audio and video.
  package static func isMedia(extension ext: String?) -> Bool {
    switch kind(ofExtension: ext) {
    case .image, .audio, .video, .font: true
    case .playlist, .script, .style, .data: false
    }
  }

  /// The extension for what a document really is. Servers often give playlists and JSON a vague type, so then the first
  /// bytes and the URL's extension decide.
  package static func documentExtension(contentType: String?, urlExtension: String?, start: Data) -> String {
    let stated = fileExtension(for: contentType)
    let sniffed = fileExtension(for: sniff(start))
    let isVague = stated == "bin" || stated == "txt"
    if sniffed == "m3u8" { return sniffed }
    // PHP calls everything HTML unless it is told otherwise.
    if (isVague || stated == "html") && startsLikeJSON(start) { return "json" }
    return isVague ? urlExtension ?? sniffed : stated
  }

  /// The type of a fixture whose side file names none.
  static func implied(fileExtension: String?, urlExtension: String?, start: () throws -> Data) rethrows -> String {
    try type(forExtension: fileExtension) ?? sniff(start()) ?? type(forExtension: urlExtension) ?? unknown
  }

  package static func kind(ofExtension ext: String?) -> Kind { kindsByExtension[ext ?? ""] ?? .data }
}
