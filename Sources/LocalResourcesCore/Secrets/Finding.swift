/// A secret in some text.
struct Finding {
  enum Kind: Equatable {
    case text
    case number
    /// It is good for one URL, and tells nobody apart.
    case signature
    /// `user:password@`, which is taken out whole.
    case userInfo
    /// A parameter whose value is escaped text with secrets in it. This is what it becomes.
    case escaped(String)
  }

  let range: Range<Int>
  /// What to list under `keep` to leave it alone.
  let name: String
  var kind: Kind = .text
}
