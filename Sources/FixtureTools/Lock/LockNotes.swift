import Foundation
import LocalResourcesCore

/// What the lock knows of a document besides its bytes.
struct LockNotes: Sendable, Equatable {
  private static let linksWord: String = "links:2"
  private static let loginWord: String = "netrc"
  private static let volatilePrefix: String = "volatile:"
  private static let headersPrefix: String = "sent:"

  /// Whether the links of newer kinds were followed too, so that each must be in the lock.
  var hasAllLinks: Bool = false
  /// Whether it was fetched with a login from a netrc file, which the list does not show.
  var neededLogin: Bool = false
  /// The values of its `--volatile` fields as a JSON array, with which a later reply can be made the locked bytes again.
  var volatileValues: String?
  /// For a listed URL: the mark of the headers that chose its reply.
  var headerMark: String?

  init() {}

  init?(words: some Sequence<String>) {
    for word in words {
      if word == Self.linksWord {
        hasAllLinks = true
      } else if word == Self.loginWord {
        neededLogin = true
      } else if word.hasPrefix(Self.headersPrefix) {
        headerMark = word.cut(at: ":").tail
      } else if word.hasPrefix(Self.volatilePrefix) {
        volatileValues = NameText.decoded(String(word.dropFirst(Self.volatilePrefix.count)))
      } else {
        return nil
      }
    }
  }

  var words: [String] {
    let values = volatileValues.map { text in
      Self.volatilePrefix + Array(text.utf8).percentEncoded { $1.isASCII && !"% ".utf8.contains($1) }
    }
    let sent = headerMark.map { Self.headersPrefix + $0 }
    return [hasAllLinks ? Self.linksWord : nil, neededLogin ? Self.loginWord : nil, sent, values].compactMap { $0 }
  }
}
