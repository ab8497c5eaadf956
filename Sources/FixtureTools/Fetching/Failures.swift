import Foundation
import LocalResourcesCore

/// A reply that is neither a success nor a redirect.
struct StatusFailure: Error, CustomStringConvertible {
  /// In seconds. A server that asks for more is not waited for.
  private static let longestWait: Double = 120

  let status: Int
  /// What `Retry-After` asks for, in seconds.
  let wait: Double?

  init(status: Int, retryAfter: String?) {
    self.status = status
    wait = retryAfter.flatMap { $0.wholeNumber.map(Double.init) ?? HTTPDate.parse($0)?.timeIntervalSinceNow }
  }

  var isPassing: Bool { [408, 429, 500, 502, 503, 504].contains(status) && wait ?? 0 <= Self.longestWait }

  var asksForCredentials: Bool { status == 401 || status == 403 }

  var description: String {
    let text = Wording.refusal(status: status)
    if let wait, wait > Self.longestWait {
      return text + ", and asks to wait \(Int(min(wait, 1e9))) seconds. Try again then."
    }
    if status == 407 { return "the proxy answered 407. Give it a login, as in --proxy http://user:password@proxy" }
    return asksForCredentials ? text + ". If it needs credentials or a Referer, give them with -H or --netrc." : text
  }
}

enum Failures {
  /// Whether trying again may help.
  static func isPassing(_ error: any Error) -> Bool {
    (error as? StatusFailure)?.isPassing ?? [.timedOut, .networkConnectionLost].contains((error as? URLError)?.code)
  }

  /// Whether the request cannot have reached its server.
  static func precedesSending(_ error: any Error) -> Bool {
    let codes: [URLError.Code?] = [
      .badURL, .cannotFindHost, .cannotConnectToHost, .secureConnectionFailed, .serverCertificateUntrusted,
    ]
    return codes.contains((error as? URLError)?.code)
  }

  static func describe(_ error: any Error, secrets: Secrets) -> String {
    guard let failure = error as? URLError else { return (error as? Omission)?.reason ?? "\(error)" }
    let cause = secrets.redact(link: failure.message)
    return switch failure.code {
    case .serverCertificateUntrusted: cause + ". To trust another authority, give --cacert FILE."
    case .timedOut: "it timed out (\(cause)). --timeout allows longer."
    case .networkConnectionLost: "the transfer was cut (\(cause))"
    default: cause
    }
  }
}
