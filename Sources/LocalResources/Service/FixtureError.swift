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

extension URLError {
  /// Why the library itself, and not a server or a scripted fault, failed a request.
  package enum Problem: String, Sendable {
    case miss
    case badFixture
  }

  private static let problemKey: String = "LocalResourcesProblem"

  package var problem: Problem? { (userInfo[Self.problemKey] as? String).flatMap(Problem.init) }

  /// The explanation, which `localizedDescription` also gives.
  package var message: String { userInfo[NSLocalizedDescriptionKey] as? String ?? localizedDescription }

  package init(_ code: Code, _ message: String, problem: Problem? = nil) {
    var details: [String: Any] = [NSLocalizedDescriptionKey: message]
    details[Self.problemKey] = problem?.rawValue
    self.init(code, userInfo: details)
  }

  /// Any error as app code expects it from `URLSession`.
  package init(wrapping error: any Error) {
    switch error {
    case let error as URLError: self = error
    case is CancellationError: self.init(.cancelled)
    case let error as FixtureError: self.init(.cannotOpenFile, error.description, problem: .badFixture)
    default: self.init(.unknown, userInfo: [NSLocalizedDescriptionKey: "\(error)", NSUnderlyingErrorKey: error])
    }
  }

  /// The same error with its `failingURL`. Errors get printed, so pass a redacted one.
  func failing(at url: String) -> URLError {
    var details: [String: Any] = userInfo
    details[NSURLErrorFailingURLErrorKey] = URL(string: url)
    return URLError(code, userInfo: details)
  }
}
