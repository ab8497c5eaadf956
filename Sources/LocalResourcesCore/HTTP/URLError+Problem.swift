import Foundation

extension URLError {
  /// Why the library itself, and not a server or a scripted fault, failed a request.
  package enum Problem: String, Sendable {
    case miss
    case badFixture
    /// No one open test can be found for it.
    case stray
  }

  private static let problemKey: String = "LocalResourcesProblem"

  package var problem: Problem? { (userInfo[Self.problemKey] as? String).flatMap(Problem.init) }

  /// Whether the request failed because no fixture answers it, and not through a scripted fault or a real server.
  public var isFixtureMiss: Bool { problem == .miss }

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
  package func failing(at url: String) -> URLError {
    var details = userInfo
    details[NSURLErrorFailingURLErrorKey] = URL(string: url)
    return URLError(code, userInfo: details)
  }
}
