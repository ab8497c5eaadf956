import Foundation
import LocalResourcesCore
import LocalResourcesNetwork

/// Finds locked bytes without asking their origin: in the cache, and then at a mirror.
final class Restorer: Sendable {
  /// A locked file, staged.
  struct Copy: Sendable {
    let entry: LockfileEntry
    let file: NewFile
    let isFromCache: Bool
  }

  /// A folder or a URL.
  let mirror: String?
  private let cache: DownloadCache?
  private let downloader: Downloader
  /// What has gone wrong at the mirror, and whether it is still worth asking.
  private let state: Synchronized<(faults: Set<String>, isGivenUp: Bool)> = .init(([], false))

  init(cache: DownloadCache?, mirror: String?, downloader: Downloader) throws {
    self.cache = cache
    self.mirror = mirror
    self.downloader = downloader
    guard let mirror else { return }
    if mirror.contains("://") {
      _ = try URL(typed: mirror)
    } else if FileStamp(path: HashFolder(in: mirror).path)?.isFolder != true {
      state.withLock {
        $0 = (["it has no folder \(HashFolder.subfolder). `fixture-fetch mirror DIR` makes one."], true)
      }
    }
  }

  var mirrorFaults: [String] { state.current.faults.sorted() }

  /// Nil unless every one of them is found.
  func copies(of entries: [LockfileEntry]) async throws -> [Copy]? {
    var copies: [Copy] = []
    for entry in entries {
      downloader.progress.update { $0.name = entry.path.pieces(separatedBy: "/").last ?? "" }
      if case .staged(let file) = try cache?.files.stage(entry, with: downloader.writer) {
        copies.append(Copy(entry: entry, file: file, isFromCache: true))
      } else if let file = try await fromMirror(entry) {
        copies.append(Copy(entry: entry, file: file, isFromCache: false))
      } else {
        for copy in copies { copy.file.discard() }
        return nil
      }
    }
    return copies
  }

  private func fromMirror(_ entry: LockfileEntry) async throws -> NewFile? {
    guard let mirror, !state.current.isGivenUp else { return nil }
    let finding =
      try mirror.contains("://")
      ? await download(entry, from: mirror) : HashFolder(in: mirror).stage(entry, with: downloader.writer)
    switch finding {
    case .staged(let file): return file
    case .damaged: state.withLock { $0.faults.insert("it has files that differ from the lock, which were not used.") }
    case .absent:
      state.withLock {
        if !$0.isGivenUp {
          $0.faults.insert(
            "it lacks some locked files. `fixture-fetch mirror` adds them, and with --include-private those that needed a credential."
          )
        }
      }
    }
    return nil
  }

  private func download(_ entry: LockfileEntry, from mirror: String) async throws -> HashFolder.Finding {
    var place = URLTemplate(mirror)
    place.location += (place.location.hasSuffix("/") ? "" : "/") + HashFolder.subfolder + "/" + entry.hash
    let url = try URL(typed: place.text)
    let host = Origin(url)?.host ?? ""
    var tries = 0
    while true {
      tries += 1
      let isLast = tries > downloader.options.retries
      do {
        return try await downloader.gate.withSlot(for: host) { try await attempt(entry, at: url, isLast: isLast) }
      } catch {
        try Task.checkCancellation()
        if state.current.isGivenUp { return .absent }
        try await downloader.waitToRetry(host, after: error, failures: tries)
      }
    }
  }

  /// Throws only what is worth another try. It gives the mirror up before the next in line can start.
  private func attempt(_ entry: LockfileEntry, at url: URL, isLast: Bool) async throws -> HashFolder.Finding {
    guard !state.current.isGivenUp else { return .absent }
    do {
      return try await download(entry, at: url)
    } catch let error where isLast || !Failures.isPassing(error) {
      try Task.checkCancellation()
      let fault = Failures.describe(error, secrets: downloader.writer.rules.secrets)
      state.withLock { if !$0.isGivenUp { $0 = ($0.faults.union([fault]), true) } }
      return .absent
    }
  }

  private func download(_ entry: LockfileEntry, at url: URL) async throws -> HashFolder.Finding {
    let previous: Synchronized<Origin?> = .init(nil)
    let follower = RedirectFollower(secrets: downloader.writer.rules.secrets) { [network = downloader.network] hop in
      guard let origin = Origin(hop.url) else { throw URLError(.unsupportedURL) }
      let referrer = previous.current
      previous.withLock { $0 = origin }
      return .pending { try await network.send(hop, to: origin, referrer: referrer) }
    }
    let reply = try await follower.follow(HTTPRequest(url: url)).reply()
    defer { reply.body.discard() }
    // A bucket that may not be listed answers 403 for what it lacks.
    guard ![403, 404, 410].contains(reply.status) else { return .absent }
    guard reply.status == 200 else {
      throw StatusFailure(status: reply.status, retryAfter: reply.headers["Retry-After"])
    }
    let file = try downloader.writer.stage(for: entry.path)
    var isKept = false
    defer { if !isKept { file.discard() } }
    var hash = ContentHash()
    let pieces = reply.body.pieces()
    while let piece = try await pieces.next() {
      try Task.checkCancellation()
      guard piece.count <= entry.size - file.size else { return .damaged }
      piece.withUnsafeBytes { hash.add($0) }
      try file.appendToLargeFile(piece)
      downloader.progress.update { $0.bytes += piece.count }
    }
    try file.finish()
    isKept = hash.hex == entry.hash
    return isKept ? .staged(file) : .damaged
  }
}
