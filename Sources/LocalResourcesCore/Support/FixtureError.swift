import Foundation

/// A fault in the set-up or in a fixture folder. The description names the cause and the fix.
///
/// Requests never throw it: they fail with a `URLError` that carries the same text.
public struct FixtureError: Error, Sendable, CustomStringConvertible, LocalizedError {
  /// What went wrong, and what to do about it.
  public let description: String

  /// The same text as ``description``.
  public var errorDescription: String? { description }

  package init(_ description: String) { self.description = description }

  /// A failed system call.
  package init(cannot action: String, _ path: String, code: Int32 = errno) {
    let fix: String =
      switch code {
      case EACCES, EPERM, EROFS: " Check its permissions."
      case ENOSPC, EDQUOT: " Free some space and try again."
      case ENOENT, ELOOP: " Check the path, and where any link in it leads."
      case EMFILE, ENFILE: " Raise the limit with `ulimit -n`."
      default: ""
      }
    description = "Cannot \(action) \(Wording.printable(path)): \(String(cString: strerror(code))).\(fix)"
  }
}
