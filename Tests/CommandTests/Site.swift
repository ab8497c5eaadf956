import Foundation
import LocalResources
import TestSupport

/// A loopback server whose pages a test can change between commands. Anything else is a 404.
final class Site: Sendable {
  struct Page: ExpressibleByStringInterpolation {
    var text = ""
    var status = 200
    var headers: [String] = []

    init(stringLiteral text: String) { self.text = text }

    init(_ text: String = "", status: Int = 200, _ headers: String...) {
      (self.text, self.status, self.headers) = (text, status, headers)
    }

    static func redirect(to location: String) -> Page { Page(status: 302, "Location: \(location)") }
  }

  private let pages: Synchronized<[String: Page]>
  private let server: ScriptedServer

  /// - Parameter pages: By path, with the query where that matters.
  init(_ pages: [String: Page] = [:]) throws {
    let shared = Synchronized(pages)
    self.pages = shared
    server = try ScriptedServer { request, connection in
      let path = request.target.cut(at: "?").head
      let page = shared.withLock { $0[request.target] ?? $0[path] } ?? Page(status: 404)
      let type = MediaType.type(forExtension: NameText.splitExtension(path).ext) ?? "application/json"
      connection.reply(page.status, page.headers + ["Content-Type: \(type)"], text: page.text)
    }
  }

  subscript(path: String) -> Page? {
    get { pages.current[path] }
    set { pages.withLock { $0[path] = newValue } }
  }

  func callAsFunction(_ path: String) -> String { server.origin + path }

  var requests: [ScriptedServer.Request] { server.requests.current }

  /// What has been asked for since the last call, sorted.
  func drain() -> [String] {
    server.requests.withLock { requests in
      defer { requests = [] }
      return requests.map(\.target).sorted()
    }
  }
}
