import Foundation
import LocalResourcesCore

/// A body or a side file, as it was fetched.
struct LockfileEntry: Sendable, Equatable {
  enum State: Sendable, Equatable {
    case intact
    case missing
    case edited(hash: String)
  }

  /// Relative to the root.
  let path: String
  let hash: String
  let size: Int

  var isSideFile: Bool { FixtureName.isSideFile(path) }

  /// Throws for a file that is there but cannot be read, such as a Git LFS pointer.
  func state(in root: FixtureRoot) throws -> State {
    guard let file = try OpenFile(ifPresent: root.path + "/" + path) else { return .missing }
    let found = try ContentHash.of(file)
    guard found != hash || file.size != size else { return .intact }
    if file.size < 1024 { try GitLFS.refusePointer(file.read(0..<file.size), name: file.path) }
    return .edited(hash: found)
  }
}

/// Why a link that was asked for has no file. The lock remembers it, so that `sync` need not ask again.
package enum Omission: Error, Sendable, Equatable {
  case status(Int)
  case privateAddress
  /// The body passed this limit.
  case overSize(Int)
  /// With this body, the links of one URL passed this limit.
  case overTotal(Int)
  /// Its file is a person's now.
  case unlocked

  init?(word: String) {
    let (kind, number) = word.cut(at: ":")
    switch (kind, number?.wholeNumber.flatMap { $0 <= Lockfile.largestSize ? $0 : nil }) {
    case ("private", nil): self = .privateAddress
    case ("unlocked", nil): self = .unlocked
    case ("status", let status?): self = .status(status)
    case ("over-size", let limit?): self = .overSize(limit)
    case ("over-total", let limit?): self = .overTotal(limit)
    default: return nil
    }
  }

  var word: String {
    switch self {
    case .status(let status): "status:\(status)"
    case .privateAddress: "private"
    case .unlocked: "unlocked"
    case .overSize(let limit): "over-size:\(limit)"
    case .overTotal(let limit): "over-total:\(limit)"
    }
  }

  /// Whether a link with these options would be left out again.
  func holds(for options: EntryOptions) -> Bool {
    switch self {
    case .status, .unlocked: true
    case .privateAddress: !options.allowsPrivate
    case .overSize(let limit): min(options.maxSize, options.maxTotal) <= limit
    case .overTotal(let limit): options.maxTotal <= limit
    }
  }

  var reason: String {
    switch self {
    case .status(let status): Wording.refusal(status: status)
    case .privateAddress: "a public server leads to a private address (--allow-private allows it)"
    case .overSize(let limit):
      "it is larger than \(ByteCount.text(limit)) (--max-size, and for a link --max-total, set the limit)"
    case .overTotal: "--max-total was reached"
    case .unlocked: "it was unlocked, and its file is left as it is"
    }
  }
}

extension Wording {
  static func refusal(status: Int) -> String {
    "the server answered \(status)" + (HTTPReply.reason(for: status).map { " " + $0 } ?? "")
  }
}
