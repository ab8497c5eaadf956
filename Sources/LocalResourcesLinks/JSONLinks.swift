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

  /// The fields of a web manifest that are URLs, whatever they look like.
  private static let manifestRoles: [String: Link.Role] = ["src": .asset, "start_url": .reference, "scope": .pattern]

  static func find(in bytes: [UInt8], isManifest: Bool) -> FoundLinks {
    var links: [Link] = []
    var statedRole: Link.Role?
    var enclosing: [Bool] = []
    var isAssetField = false
    var verdicts: [String: Bool] = [:]
    var hasMarkup = false
    let isJSON = JSONScanner.scan(bytes) { token in
      switch token {
      case .beginObject, .beginArray: enclosing.append(isAssetField)
      case .endObject, .endArray: isAssetField = enclosing.popLast() ?? false
      case .key(let range):
        let name = JSONScanner.string(at: range, in: bytes).lowercased()
        let namesAsset = verdicts[name] ?? (name == "src" || assetWords.contains(where: name.holds))
        verdicts[name] = namesAsset
        if isManifest { statedRole = manifestRoles[name] }
        isAssetField = namesAsset || (enclosing.last == true && neutralNames.contains(name))
      case .string(let range):
        hasMarkup = hasMarkup || isMarkupWithAssets(at: range, in: bytes)
        let hasSlash = bytes[range].contains(.slash)
        guard range.count <= URL.linkLimit, hasSlash || statedRole != nil else { return }
        let text = JSONScanner.string(at: range, in: bytes)
        let guessed = hasSlash ? role(of: text, inAssetField: isAssetField) : nil
        guard let role = guessed == .asset ? guessed : statedRole ?? guessed else { return }
        links.append(link(text, at: range, as: role, isNew: role != guessed))
      case .number, .literal: break
      }
    }
    guard isJSON else { return FoundLinks(gap: "it is not valid JSON") }
    return FoundLinks(links, gap: hasMarkup ? "it has HTML in a string, whose images are not followed" : nil)
  }

  private static func isMarkupWithAssets(at range: Range<Int>, in bytes: [UInt8]) -> Bool {
    guard range.count > 12, bytes[range].contains(where: { $0 == .lessThan || $0 == .backslash }),
      case let text = JSONScanner.string(at: range, in: bytes), text.holds("<"), text.holds("=")
    else { return false }
    return HTMLLinks.find(in: Array(text.utf8)).links.contains { $0.role == .asset }
  }

  /// Every value of an import map is a module, or a folder of them. Nil if it is not JSON.
  static func find(inImportMap bytes: [UInt8]) -> [Link]? {
    var links: [Link] = []
    let isJSON = JSONScanner.scan(bytes) { token in
      guard case .string(let range) = token else { return }
      let text = JSONScanner.string(at: range, in: bytes)
      if ["sha256-", "sha384-", "sha512-"].contains(where: text.hasPrefix) {
        return links.append(link(text, at: range, as: .digest, isNew: false))
      }
      guard ScriptLinks.isURL(text) else { return }
      links.append(link(text, at: range, as: text.hasSuffix("/") ? .pattern : .asset, isNew: true))
    }
    return isJSON ? links : nil
  }

  private static func link(_ text: String, at quoted: Range<Int>, as role: Link.Role, isNew: Bool) -> Link {
    Link(range: quoted.dropFirst().dropLast(), text: text, escaping: .json, role: role, isOfNewerKind: isNew)
  }

  private static func role(of text: String, inAssetField: Bool) -> Link.Role? {
    if text.utf8.first == UInt8(ascii: "w") && text.handshakeURL != nil { return .pattern }
    let isAbsolute = text.startsWithHTTPScheme
    let isRooted = ["/", "./", "../"].contains(where: text.hasPrefix)
    guard isAbsolute || isRooted || inAssetField else { return nil }
    let segments = text.cut(at: "#").head.cut(at: "?").head.pieces(separatedBy: "/")
    let leaf = (isAbsolute || text.hasPrefix("//")) && segments.count <= 3 ? "" : segments.last ?? ""
    let ext = NameText.splitExtension(leaf).ext?.lowercased()
    let hasAssetExtension = MediaType.kind(ofExtension: ext) != .data || ext == "vtt" || ext == "pdf"
    // Prose may start with a URL, and a template has holes.
    guard !text.utf8.contains(where: { $0 < .space || ($0 == .space && !hasAssetExtension) }) else { return nil }
    if text.utf8.contains(.openBrace) { return isAbsolute ? .reference : nil }
    if hasAssetExtension || (inAssetField && (isAbsolute || isRooted)) { return .asset }
    return isAbsolute ? .reference : isRooted ? .mention : nil
  }
}
