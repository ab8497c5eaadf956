import Foundation
import LocalResourcesCore

/// The validators of fetched replies. They differ from server to server, so they live in the cache and not in the lock.
///
/// Each origin has a file of lines `REQUEST PROOF LINKS VALUE`. The proof is a digest of the line and of the files that
/// were stored, so a line that is damaged, or is about other bytes than the lock's, is passed over.
final class ValidatorBook: Sendable {
  static let subfolder: String = "validators"
  /// For one origin. The oldest make way.
  private static let lineLimit: Int = 50_000

  private let folder: String
  private let setting: String
  private let read: Synchronized<[Origin: [String: String]]> = .init([:])
  private let written: Synchronized<[Origin: [String]]> = .init([:])

  /// - Parameter setting: What the stored files of every request depend on, such as the rules for secrets.
  init(in cache: DownloadCache, setting: String) {
    folder = cache.path + "/" + Self.subfolder
    self.setting = Self.digest(setting)
  }

  /// - Parameters:
  ///   - request: All that the stored files depend on, besides the server.
  ///   - hashes: Those of the body and the side file.
  func validator(for request: String, at origin: Origin, hashes: [String?]) -> Validator? {
    let name = Self.digest(setting + request)
    let line = read.withLock { known in
      if known[origin] == nil {
        known[origin] = Dictionary(lines(of: origin).map { ($0.cut(at: " ").head, $0) }) { _, last in last }
      }
      return known[origin]?[name]
    }
    guard let words = line?.pieces(separatedBy: " ", limit: 4), words.count == 4 else { return nil }
    let validator = Validator(value: words[3], links: words[2])
    return line == Self.line(for: validator, named: name, hashes: hashes) ? validator : nil
  }

  func note(_ validator: Validator, for request: String, at origin: Origin, hashes: [String?]) {
    let line = Self.line(for: validator, named: Self.digest(setting + request), hashes: hashes)
    written.withLock { $0[origin, default: []].append(line) }
  }

  /// Of two processes that save at once one loses its lines, which costs only a download.
  func save() {
    for (origin, new) in written.current {
      let names = Set(new.map { $0.cut(at: " ").head })
      let all = lines(of: origin).filter { !names.contains($0.cut(at: " ").head) } + new
      _ = try? HashFolder.replace(path(of: origin), isPrivate: true) { file in
        try file.append(Data(all.suffix(Self.lineLimit).joined(separator: "\n").utf8))
        return true
      }
    }
  }

  private func path(of origin: Origin) -> String { folder + "/" + ContentHash.of(Data(origin.description.utf8)) }

  private func lines(of origin: Origin) -> [String] {
    TextFile.lines(of: (try? TextFile.read(path(of: origin), limit: 32 << 20)) ?? "")
  }

  private static func line(for validator: Validator, named name: String, hashes: [String?]) -> String {
    let rest = validator.links + " " + validator.value
    return name + " " + digest(name + rest + hashes.map { $0 ?? "-" }.joined()) + " " + rest
  }

  private static func digest(_ text: String) -> String { String(ContentHash.of(Data(text.utf8)).prefix(24)) }
}
