import Foundation
import LocalResources

/// Which other web pages may read replies: none, unless they were named.
struct CrossOriginPolicy: Sendable {
  private let allowsAll: Bool
  private let allowed: Set<String>

  init(origins: [String]) throws {
    allowsAll = origins.contains("*")
    allowed = Set(
      try origins.filter { $0 != "*" }.map { text in
        // A web view's page may have a scheme of its own, as in capacitor://localhost.
        text.contains("://") && !text.lowercased().hasPrefix("http")
          ? text : try AddressBook.origin(named: text).description
      })
  }

  /// The answer to a browser's question whether it may send a request, if it may.
  func preflight(_ request: IncomingRequest) -> HTTPReply? {
    guard request.method == "OPTIONS", let method = request.headers["Access-Control-Request-Method"],
      allowedOrigin(of: request.headers) != nil
    else { return nil }
    var headers: HTTPHeaders = ["Access-Control-Allow-Methods": method]
    headers["Access-Control-Allow-Headers"] = request.headers["Access-Control-Request-Headers"]
    return HTTPReply(status: 204, headers: headers)
  }

  /// - Parameter keepsStored: For a proxy request, where the browser believes that it talks to the real origin.
  ///   Otherwise a recorded `Access-Control-Allow-Origin: *` would open the fixture to every site that the user visits.
  func apply(to headers: inout HTTPHeaders, for request: HTTPHeaders, keepsStored: Bool) {
    guard let origin = allowedOrigin(of: request) else {
      if !keepsStored { headers["Access-Control-Allow-Origin"] = nil }
      return
    }
    headers["Access-Control-Expose-Headers"] = headers.fields.map(\.name).joined(separator: ", ")
    headers["Access-Control-Allow-Origin"] = origin
    headers["Access-Control-Allow-Credentials"] = "true"
    headers.append("Vary", "Origin")
  }

  private func allowedOrigin(of request: HTTPHeaders) -> String? {
    guard allowsAll || !allowed.isEmpty, let origin = request["Origin"] else { return nil }
    return allowsAll || allowed.contains(origin) ? origin : nil
  }
}
