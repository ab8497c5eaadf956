import Foundation
import LocalResourcesCore

/// The replies that one request got in a capture, in order and redacted, as a recording would have kept them.
struct ReplySequence {
  struct Reply {
    let entry: Int
    let status: Int
    let headers: HTTPHeaders
    let body: Data
  }

  private static let lengthLimit: Int = 1000

  private(set) var replies: [Reply] = []
  /// The entries that only repeat the last reply.
  private(set) var repeats: [Int] = []
  private(set) var skips: [(entry: Int, skip: Skip)] = []

  init(_ entries: [HAREntry], for key: RequestKey, folder: String?, secrets: Secrets) {
    var all: [Reply] = []
    var cached: [Reply] = []
    for entry in Self.inOrderOfStart(entries) {
      do {
        var (status, headers, body): (Int, HTTPHeaders, Data) = try entry.reply(folder: folder)
        if let target = headers["Location"] { headers["Location"] = secrets.redact(link: target) }
        body = secrets.redact(body: body, contentType: headers["Content-Type"], urlExtension: key.url.fileExtension)
        let reply = Reply(entry: entry.number, status: status, headers: headers, body: body)
        if entry.status == 304 { cached.append(reply) }
        all.append(reply)
      } catch {
        skips.append((entry.number, error))
      }
    }
    if all.count(where: { $0.status == 200 }) > cached.count {
      let numbers = Set(cached.map(\.entry))
      all.removeAll { numbers.contains($0.entry) }
      skips += cached.map { ($0.entry, Skip(.notModified, "it is a 304, and the capture has the real reply")) }
    }
    while all.count > 1, let last = all.last, last.isSame(as: all[all.count - 2]) {
      repeats.append(all.removeLast().entry)
    }
    replies = Array(all.prefix(Self.lengthLimit))
    guard all.count > replies.count else { return }
    let tooMany = Skip(.tooMany, "its request has had \(Self.lengthLimit) replies already")
    skips += (all.dropFirst(replies.count).map(\.entry) + repeats).map { ($0, tooMany) }
    repeats = []
  }

  /// Whether `files` give these replies already.
  func isStored(in files: [FixtureFile]) -> Bool {
    files.count == replies.count
      && zip(files, replies).allSatisfy { file, reply in
        guard let side = try? file.sideFile(), let open = try? OpenFile.at(file.path), open.size == reply.body.count,
          let body = try? open.contents(0..<open.size)
        else { return false }
        return reply.isSame(as: Reply(entry: 0, status: side.status, headers: side.headers, body: body))
      }
  }

  /// The format does not promise that entries are sorted.
  private static func inOrderOfStart(_ entries: [HAREntry]) -> [HAREntry] {
    let times: [Date] = entries.count > 1 ? entries.compactMap(\.startTime) : []
    guard times.count == entries.count else { return entries }
    return zip(times, entries).sorted { ($0.0, $0.1.number) < ($1.0, $1.1.number) }.map(\.1)
  }
}

extension ReplySequence.Reply {
  /// Other headers, such as a quota, differ from reply to reply.
  fileprivate func isSame(as other: Self) -> Bool {
    status == other.status && headers["Location"] == other.headers["Location"] && body == other.body
  }
}
