import Foundation

/// An earlier format's rules, which never change. Its keys find the files that it wrote, and its bytes match its locks.
protocol FormerFormat: FormerRules {
  /// A reply's body as it was stored.
  func redact(body: Data, contentType: String?, urlExtension: String?) -> Data

  /// The contents of a reply's `.headers` file, which are empty where it had none.
  /// - Parameter kept: Gives the headers that are worth storing if the file's name implies this type.
  func sideFile(status: Int, impliedType: String, kept: (String?) -> [HTTPHeaders.Field]) -> Data
}

/// The versions of a fixture folder. All other code knows today's rules alone.
package enum Formats {
  /// The one that is written.
  package static let current: Int = 3

  /// The latest first.
  static func former(_ rules: MatchingRules) -> [any FormerFormat] { [Format1(rules)] }

  /// The bodies that an older lock may have for a reply.
  package static func storedBodies(for body: Data, contentType: String?, urlExtension: String?, rules: KeyRules)
    -> [Data]
  {
    former(rules.given).map { $0.redact(body: body, contentType: contentType, urlExtension: urlExtension) }
  }
}

extension KeyRules {
  /// Today's rules, with those of each earlier format behind them.
  package convenience init(_ rules: MatchingRules = MatchingRules(), isLocked: (@Sendable (String) -> Bool)? = nil) {
    self.init(rules, former: Formats.former(rules), forgiving: LookAlikeJSON.rules(rules), isLocked: isLocked)
  }
}
