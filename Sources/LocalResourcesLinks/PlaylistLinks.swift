import Foundation
import LocalResourcesCore

/// HLS (RFC 8216): every line that is not a tag or a comment, and the `URI` attribute of any tag.
struct PlaylistLinks {
  /// These name what does not exist yet, or what another playlist leads to.
  private static let hints: Set<String> = ["#EXT-X-PRELOAD-HINT", "#EXT-X-RENDITION-REPORT"]

  /// They name a document that lists more, in a format of its own.
  private static let unread: Set<String> = ["X-ASSET-LIST", "SERVER-URI"]

  /// Whether the next segment is missing.
  private var isBeforeGap: Bool = false
  private var found: FoundLinks = .init()
  private var variables: [String: String] = [:]
  /// How many more bytes variables may add, so that a small playlist cannot grow into a huge one.
  private var allowance: Int = LinkFormat.sizeLimit

  static func find(in bytes: [UInt8]) -> FoundLinks {
    var cursor = ByteCursor(bytes, within: (bytes.starts(with: [0xEF, 0xBB, 0xBF]) ? 3 : 0)..<bytes.count)
    var playlist = PlaylistLinks()
    cursor.skipSpace()
    guard cursor.isAt("#extm3u") else { return FoundLinks(gap: "it does not start with #EXTM3U") }
    while !cursor.isAtEnd {
      let raw = cursor.skip { $0 != .lineFeed && $0 != .carriageReturn }
      let line = ByteCursor(bytes, within: cursor.trimming(raw))
      if line.isAt("#ext-x-") {
        playlist.readTag(line)
      } else if line.current != .numberSign {
        playlist.add(line.index..<line.end, in: line, role: playlist.isBeforeGap ? .gap : .asset)
        playlist.isBeforeGap = false
      }
      cursor.skipSpace()
    }
    return playlist.found
  }

  private mutating func readTag(_ start: ByteCursor) {
    var line = start
    let tag = start.text(line.skip { $0 != .colon })
    let isGap = tag == "#EXT-X-PART" && start.text(line.index..<line.end).holds("GAP=YES")
    if tag == "#EXT-X-GAP" { isBeforeGap = true }
    var definition: [String: String] = [:]
    while !line.isAtEnd {
      line.advance()
      let name = start.text(start.trimming(line.skip { $0 != .equals && $0 != .comma }))
      if line.take("=\"") {
        let value = line.skip { $0 != .quote }
        if name == "URI" || name == "X-ASSET-URI" {
          add(value, in: line, role: Self.hints.contains(tag) ? .reference : isGap ? .gap : .asset)
        } else if Self.unread.contains(name) {
          add(value, in: line, role: .reference)
          found.note(gap: "what its \(name) lists is not read")
        }
        if tag == "#EXT-X-DEFINE" { definition[name] = line.text(value) }
      }
      line.skip { $0 != .comma }
    }
    if let name = definition["NAME"] { variables[name] = definition["VALUE"] }
  }

  private mutating func add(_ range: Range<Int>, in line: ByteCursor, role: Link.Role) {
    guard !range.isEmpty else { return }
    var cursor = ByteCursor(line.bytes, within: range)
    var text = line.text(cursor.skip(to: "{$"))
    var role = role
    while cursor.take("{$") {
      let name = line.text(cursor.skip { $0 != .closeBrace })
      cursor.advance()
      if let value = variables[name], value.utf8.count <= allowance {
        allowance -= value.utf8.count
        text += value
      } else {
        text += "{$" + name + "}"
        role = .reference
        found.note(gap: "it uses a variable that it does not define itself")
      }
      text += line.text(cursor.skip(to: "{$"))
    }
    found.links.append(Link(range: range, text: text, escaping: .none, role: role))
  }
}
