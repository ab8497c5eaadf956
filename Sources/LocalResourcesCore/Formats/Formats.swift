import Foundation

/// A reply as the server sent it to `add`.
package struct PrefetchedReply {
  /// Those that may be kept.
  let headers: HTTPHeaders
  let body: Data
  let urlExtension: String?
  /// The credentials of the request, by their names alone.
  let sent: [SentSecret]

  package init(headers: HTTPHeaders, body: Data, urlExtension: String?, sent: [SentSecret] = []) {
    self.headers = headers
    self.body = body
    self.urlExtension = urlExtension
    self.sent = sent
  }
}

/// The versions of a fixture folder. All other code knows today's rules alone.
package enum Formats {
  /// The one that is written.
  package static let current: Int = 3

  /// Whether a lock of this format says which headers each listed URL was fetched with.
  package static func notesHeaders(inLockOf format: Int?) -> Bool { format ?? current >= 3 }

  /// The first line of a `.request` file that requests are compared with.
  static let requestLine: String = "format 3"

  /// What follows that line. Nil for a file that only shows its request, as those of earlier formats do.
  static func describedRequest(in text: String, name: String) throws -> String? {
    let lines = TextFile.lines(of: text)
    let words = lines.first?.lowercased().split(whereSeparator: \.isWhitespace) ?? []
    guard words.first == "format" else { return nil }
    guard words.joined(separator: " ") == requestLine else {
      throw FixtureError("\(name), line 1: this release reads `\(requestLine)`. Write that, or update LocalResources.")
    }
    return lines.dropFirst().joined(separator: "\n")
  }

  /// The bodies that an older lock may have for a reply, the latest first. Locks hold their hashes, so they never change.
  package static func storedBodies(for reply: PrefetchedReply, rules: KeyRules) -> [Data] {
    let first = Format1(rules.given).redact(
      body: reply.body, contentType: reply.headers["Content-Type"], urlExtension: reply.urlExtension)
    return [Format2.redact(reply, secrets: rules.secrets).body, first]
  }

  /// The same for its `.headers` file, which is empty where it had none.
  /// - Parameters:
  ///   - kept: The headers that are worth storing.
  ///   - spell: Writes a side file as today.
  static func storedSideFiles(
    for reply: PrefetchedReply, rules: KeyRules, status: Int, kept: HTTPHeaders, spell: (HTTPHeaders) -> Data
  ) -> [Data] {
    [
      spell(Format2.redact(reply, secrets: rules.secrets).headers),
      Format1(rules.given).sideFile(status: status, kept: kept),
    ]
  }
}

extension KeyRules {
  /// Today's rules, with those of each earlier format behind them.
  package convenience init(_ rules: MatchingRules = MatchingRules(), isLocked: (@Sendable (String) -> Bool)? = nil) {
    self.init(rules, former: [Format1(rules)], forgiving: LookAlikeJSON.rules(rules), isLocked: isLocked)
  }
}
