import Foundation
import LocalResourcesCore
import LocalResourcesLinks

/// Holds a fetched reply against what the lock has for its URL.
struct LockComparison {
  let files: [LockfileEntry]
  let root: FixtureRoot
  let rules: KeyRules

  var body: LockfileEntry? { files.first { !$0.isSideFile } }
  var sideHash: String? { files.first { $0.path.hasSuffix(FixtureName.headersSuffix) }?.hash }

  /// Returns whether the two agree. If not, it throws, or for a reply that is being renewed says what differs.
  func compare(_ reply: inout LoadedReply, fetched: Fetched, for item: CrawlItem) throws -> Bool {
    let side: Data? = try fetched.sideFile(rules: rules)
    let pairs: [(part: String, locked: String?, found: String?)] = [
      ("bytes", body?.hash, fetched.hash), ("status or headers", sideHash, side.map(ContentHash.of)),
    ]
    .filter { $0.1 != $0.2 }
    if item.mode == .comparing && !pairs.isEmpty {
      throw FixtureError(
        "it is listed already, and with this secret the server sends something else. If the value is data and no secret, list "
          + "its name under \"keep\" in \(FixturePath.configuration). To replace what is locked, run: \(root.command("update", reply.address.id))"
      )
    }
    if !reply.isRenewed, let (part, locked, found) = pairs.first {
      throw FixtureError(
        """
        its \(part) differ from the lock.
          locked:  \(locked.map { "sha256:" + $0 } ?? "no such file")
          fetched: \(found.map { "sha256:" + $0 } ?? "no such file")
          To accept the change, run: \(root.command("update", reply.address.id))
        """)
    }
    if let body, body.hash != fetched.hash {
      reply.differences = ["\(ByteCount.text(body.size)) -> \(ByteCount.text(reply.size))"]
      if let new = reply.format == nil ? nil : reply.text, let file = try? OpenFile.at(root.path + "/" + body.path),
        file.size <= LinkFormat.sizeLimit, let old = try? file.read(0..<file.size)
      {
        reply.differences += JSONChanges.lines(from: old, to: new, layout: JSONLayout(item.options))
      }
    }
    if pairs.contains(where: { $0.part != "bytes" }) {
      let lines: [String] = TextFile.lines(of: String(decoding: side ?? Data("HTTP/1.1 200".utf8), as: UTF8.self))
      reply.differences.append("status and headers are now: " + lines.joined(separator: "; "))
    }
    // A type that the name implies is in no side file.
    let lockedExtension: String? = body.flatMap { FixtureName(reading: $0.path.lastComponent).ext }
    let isRetyped: Bool =
      reply.isRenewed && lockedExtension != FixtureName(key: reply.address.key, contentType: reply.contentType).ext
    return pairs.isEmpty && !isRetyped
  }
}
