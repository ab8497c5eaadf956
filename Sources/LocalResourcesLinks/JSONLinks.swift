import Foundation
import LocalResourcesCore

/// JSON does not mark its links, so a string counts as an asset by its extension or by the name of its field.
enum JSONLinks {
  private static let assetWords: [String] = [
    "image", "img", "avatar", "thumb", "icon", "logo", "photo", "picture", "poster", "cover", "banner", "artwork",
    "sprite", "video", "audio", "font",
  ]
  /// Fields that take their meaning from the one around them, as in `"image": {"url": …}`.
  private static let neutralNames: Set<String> = [
    "url", "uri", "href", "urls", "small", "medium", "large", "original", "raw", "full", "regular", "default", "sizes",
  ]

  static func find(in bytes: [UInt8]) -> [Link] {
    var links: [Link] = []
    var enclosing: [Bool] = []
    var isAssetField = false
    var verdicts: [String: Bool] = [:]
    let isJSON: Bool = JSONScanner.scan(bytes) { token in
      switch token {
      case .beginObject, .beginArray: enclosing.append(isAssetField)
      case .endObject, .endArray: isAssetField = enclosing.popLast() ?? false
      case .key(let range):
        let name: String = JSONScanner.string(at: range, in: bytes).lowercased()
        let namesAsset: Bool = verdicts[name] ?? (name == "src" || assetWords.contains { strstr(name, $0) != nil })
        verdicts[name] = namesAsset
        isAssetField = namesAsset || (enclosing.last == true && neutralNames.contains(name))
      case .string(let range):
        guard range.count <= URL.linkLimit, bytes[range].contains(.slash) else { return }
        let text: String = JSONScanner.string(at: range, in: bytes)
        guard let role = role(of: text, inAssetField: isAssetField) else { return }
        links.append(Link(range: range.lowerBound + 1..<range.upperBound - 1, text: text, escaping: .json, role: role))
      case .number, .literal: break
      }
    }
    return isJSON ? links : []
  }

  private static func role(of text: String, inAssetField: Bool) -> Link.Role? {
    let isAbsolute: Bool = strncasecmp(text, "https://", 8) == 0 || strncasecmp(text, "http://", 7) == 0
    let isRooted: Bool = ["/", "./", "../"].contains(where: text.hasPrefix)
    guard isAbsolute || isRooted || inAssetField else { return nil }
    let segments: [String] = text.cut(at: "#").head.cut(at: "?").head.pieces(separatedBy: "/")
    let leaf: String = (isAbsolute || text.hasPrefix("//")) && segments.count <= 3 ? "" : segments.last ?? ""
    let ext: String? = NameText.splitExtension(leaf).ext?.lowercased()
    let hasAssetExtension: Bool = MediaType.kind(ofExtension: ext) != .data || ext == "vtt" || ext == "pdf"
    // Prose may start with a URL, and a template has holes.
    guard !text.utf8.contains(where: { $0 < .space || ($0 == .space && !hasAssetExtension) }) else { return nil }
    if text.utf8.contains(.openBrace) { return isAbsolute ? .reference : nil }
    if hasAssetExtension || (inAssetField && (isAbsolute || isRooted)) { return .asset }
    return isAbsolute ? .reference : nil
  }
}
