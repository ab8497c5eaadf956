import Foundation
import TestSupport

@testable import LocalResources
@testable import LocalResourcesCore

/// nginx, with a scripted server behind it for the replies that must reflect the request.
final class Site: Sendable {
  static let large: Data = {
    var generator = SeededGenerator(seed: 7)
    return generator.data(count: 1_300_000)
  }()
  static let echoedHeaders = ["Authorization", "Cookie", "X-Extra"]
  static let shared = Task { try await Site() }

  let nginx: Nginx
  private let backend: ScriptedServer

  private init() async throws {
    backend = try ScriptedServer { request, connection in
      guard request.target != "/stall" else { return connection.waitForHangUp() }
      let headers = Self.echoedHeaders.compactMap { name in request.headers[name].map { "\(name)=\($0)" } }
      connection.reply(
        200, ["Content-Type: text/plain"],
        text: ([request.method, summary(request.body)] + headers).filter { !$0.isEmpty }.joined(separator: " "))
    }
    let redirects = [301, 302, 303, 307, 308].map { "location = /\($0) { return \($0) /echo; }" }.joined()
    nginx = try await Nginx(
      """
      \(redirects)
      location = /loop { return 302 /loop; }
      location = /away { return 302 \(backend.origin)/echo; }
      location = /204 { return 204; }
      location = /404 { return 404 'nothing here'; }
      location = /503 { return 503 'busy'; }
      location = /repeated { add_header X-Tag a; add_header X-Tag b; return 200 ok; }
      location = /cookies {
        add_header Set-Cookie 'a=1; Expires=Wed, 01 Jan 2098 00:00:00 GMT'; add_header Set-Cookie b=2; return 200 ok;
      }
      location = /sign-in { add_header Set-Cookie 'id=7'; add_header Set-Cookie 'other=8; Path=/other'; return 302 /echo; }
      location = /private.txt { auth_basic Members; auth_basic_user_file $document_root/users; error_page 401 /denied.txt; }
      location ~ ^/(echo|stall)$ { proxy_pass \(backend.origin); }
      """)
    for (name, text) in [
      "digits.txt": "0123456789", "empty.txt": "", "one.txt": "1", "private.txt": "members only",
      "denied.txt": "denied",
      "users": "member:{PLAIN}right\n",
    ] {
      try nginx.www.write(name, text)
    }
    try nginx.www.write("large.bin", Self.large)
  }

  func call(
    _ path: String, method: String = "GET", body: String? = nil, headers: [String: String] = [:],
    _ change: (inout Call) -> Void = { _ in }
  ) -> Call {
    var call = Call(request: request(method, nginx.http + path, body: body, headers: headers))
    change(&call)
    return call
  }
}

/// One way to use URLSession, and what RFC 9110 and Apple's documentation say that the caller sees.
struct Way: Sendable {
  enum Native: String {
    case agrees = "same"
    /// Foundation on Linux is wrong here. The test notices when that ends.
    case differs
    /// It would take the tests down with it, so it is not run.
    case hangs
  }

  let group: String
  let name: String
  let expected: String
  var native = Native.agrees
  /// Fixtures that no recording can make, by name within the host folder.
  var scripted: [String: String] = [:]
  let run: @Sendable (Site, URLSessionConfiguration) async -> String

  init(
    _ group: String, _ name: String, _ expected: String, native: Native = .agrees, scripted: [String: String] = [:],
    run: @escaping @Sendable (Site, URLSessionConfiguration) async -> String
  ) {
    (self.group, self.name, self.expected, self.native, self.scripted, self.run) = (
      group, name, expected, native, scripted, run
    )
  }

  init(
    _ group: String, _ name: String, _ expected: String, native: Native = .agrees,
    call: @escaping @Sendable (Site) -> Call
  ) {
    self.init(group, name, expected, native: native) { await call($0).run($1) }
  }

  static let all = tasks + replies + ranges + redirects + cookies + challenges + timeouts

  private static let sizes = [
    ("empty", "empty.txt", Data()), ("one byte", "one.txt", Data("1".utf8)), ("large", "large.bin", Site.large),
  ]

  private static let tasks: [Way] = Call.Style.allCases.flatMap { style in
    sizes.flatMap { tasks(style: style, size: $0, file: $1, body: $2) }
  }

  private static func tasks(style: Call.Style, size: String, file: String, body: Data) -> [Way] {
    let (name, count, showsProgress) = ("\(size), \(style)", body.count, style == .delegate && !body.isEmpty)
    let got = "200 /\(file) | \(summary(body))"
    let sent = "200 /echo | PUT \(summary(body))".trimmed + (showsProgress ? " | sent \(count)" : "")
    let put: @Sendable (Site, Call.Kind) -> Call = { site, kind in
      site.call("/echo", method: "PUT") { ($0.kind, $0.style) = (kind, style) }
    }
    let ways = [
      Way("Data tasks", name, got) { $0.call("/" + file) { $0.style = style } },
      Way("Download tasks", name, got + (showsProgress ? " | wrote \(count)/\(count)" : "")) {
        $0.call("/" + file) { ($0.kind, $0.style) = (.download, style) }
      },
      Way("Uploads from data", name, sent) { put($0, .uploadData(body)) },
      Way("Uploads from a file", name, sent) { put($0, .uploadFile($0.nginx.www.url.appendingPathComponent(file))) },
      Way("Uploads by `httpBody`", name, sent) { site in
        site.call("/echo", method: "PUT") { ($0.request.httpBody, $0.style) = (body, style) }
      },
      Way("Uploads by `httpBodyStream`", name, sent) { put($0, .bodyStream(body)) },
    ]
    guard style == .delegate else { return ways }
    return ways + [Way("Uploads by `needNewBodyStream`", name, sent) { put($0, .uploadStream(body)) }]
  }

  private static let replies: [Way] = [
    Way("Replies", "HEAD", "200 /digits.txt |  | Content-Length: 10") {
      $0.call("/digits.txt", method: "HEAD") { $0.shows = ["Content-Length"] }
    },
    Way("Replies", "204", "204 /204 | ") { $0.call("/204") },
    Way("Replies", "empty body", "200 /empty.txt | ") { $0.call("/empty.txt") { $0.style = .handler } },
    Way("Replies", "404", "404 /404 | nothing here") { $0.call("/404") },
    Way("Replies", "503", "503 /503 | busy") { $0.call("/503") { $0.kind = .download } },
    Way("Replies", "repeated headers", "200 /repeated | ok | X-Tag: a, b") {
      $0.call("/repeated") { $0.shows = ["X-Tag"] }
    },
    Way("Replies", "a delegate's `.cancel` disposition", "error -999", native: .differs) {
      // nginx writes this reply in one piece. A file's body may follow the cancellation, and is then not recorded.
      $0.call("/repeated") { call in
        call.style = .delegate
        call.decide = { $0(.cancel) }
      }
    },
    Way("Requests", "a GET with a body fails", "error -1103") { $0.call("/echo", body: "x") },
    Way("Requests", "httpAdditionalHeaders", "200 /echo | GET Authorization=own X-Extra=added") { site, configuration in
      configuration.httpAdditionalHeaders = ["X-Extra": "added", "Authorization": "added"]
      return await site.call("/echo", headers: ["Authorization": "own"]).run(configuration)
    },
  ]

  private static let ranges: [Way] =
    [
      ("0-1", "206", "01", "0-1"), ("7-", "206", "789", "7-9"), ("-5", "206", "56789", "5-9"),
      ("8-99", "206", "89", "8-9"),
    ].map { range, status, body, span in
      Way("Ranges", "bytes=\(range)", "\(status) /digits.txt | \(body) | Content-Range: bytes \(span)/10") {
        $0.call("/digits.txt", headers: ["Range": "bytes=\(range)"]) { $0.shows = ["Content-Range"] }
      }
    } + [
      Way("Ranges", "past the end", "416 bytes */10") { site, configuration in
        let seen = await site.call("/digits.txt", headers: ["Range": "bytes=10-"]) { $0.shows = ["Content-Range"] }.run(
          configuration)
        return "\(seen.prefix(3)) \(seen.suffix(10))"
      },
      Way("Ranges", "of a one-byte file", "206 /one.txt | 1") { $0.call("/one.txt", headers: ["Range": "bytes=0-"]) },
      Way("Ranges", "in a large file", "206 /large.bin | " + summary(Site.large[100_000...])) {
        $0.call("/large.bin", headers: ["Range": "bytes=100000-"])
      },
      Way("Ranges", "a stale If-Range", "200 /digits.txt | 0123456789") {
        $0.call("/digits.txt", headers: ["Range": "bytes=0-1", "If-Range": "\"old\""])
      },
      conditional("Ranges", "If-Range", from: "Etag", "206 /digits.txt | 01", plus: ["Range": "bytes=0-1"]),
      conditional("Conditional requests", "If-None-Match", from: "Etag", "304 /digits.txt | "),
      conditional("Conditional requests", "If-Modified-Since", from: "Last-Modified", "304 /digits.txt | "),
      Way("Conditional requests", "a stale If-None-Match", "200 /digits.txt | 0123456789") {
        $0.call("/digits.txt", headers: ["If-None-Match": "\"old\""])
      },
    ]

  private static func conditional(
    _ group: String, _ header: String, from validator: String, _ expected: String, plus: [String: String] = [:]
  ) -> Way {
    Way(group, header, expected) { site, configuration in
      let value =
        await site.call("/digits.txt") { $0.shows = [validator] }.run(configuration).components(
          separatedBy: validator + ": "
        ).last ?? ""
      return await site.call("/digits.txt", headers: plus.merging([header: value]) { $1 }).run(configuration)
    }
  }

  private static let redirects: [Way] =
    [301, 302, 303, 307, 308].map { status in
      Way(
        "Redirects", "\(status) after a POST", "200 /echo | " + (status > 303 ? "POST sent" : "GET"),
        native: status > 303 ? .differs : .agrees
      ) {
        $0.call("/\(status)", method: "POST", body: "sent")
      }
    } + [
      Way("Redirects", "307 after an empty upload", "200 /echo | PUT") {
        $0.call("/307", method: "PUT") { $0.kind = .uploadData(Data()) }
      },
      Way("Redirects", "307 after an upload of one byte", "200 /echo | PUT 1", native: .differs) {
        $0.call("/307", method: "PUT") { $0.kind = .uploadData(Data("1".utf8)) }
      },
      Way("Redirects", "in a download", "200 /echo | GET") { $0.call("/302") { $0.kind = .download } },
      Way("Redirects", "refused by the delegate", "302 /302") { site, configuration in
        String(
          await site.call("/302") { ($0.style, $0.redirect) = (.delegate, { _ in nil }) }.run(configuration).prefix(8))
      },
      Way("Redirects", "altered by the delegate", "200 /digits.txt | 0123456789") { site in
        site.call("/302") {
          ($0.style, $0.redirect) = (.delegate, { _ in request("GET", site.nginx.http + "/digits.txt") })
        }
      },
      Way("Redirects", "a loop", "error -1007") { $0.call("/loop") },
      Way("Redirects", "credentials stay within the origin", "200 /echo | GET Authorization=mine") {
        $0.call("/302", headers: ["Authorization": "mine"])
      },
      Way("Redirects", "credentials do not leave it", "200 /echo | GET X-Extra=kept", native: .differs) {
        $0.call("/away", headers: ["Authorization": "mine", "Cookie": "own=1", "X-Extra": "kept"])
      },
    ]

  private static let cookies: [Way] = [
    cookieWay("stored and sent", "a=1 b=2") { _ in },
    cookieWay("httpShouldSetCookies off", "") { $0.httpShouldSetCookies = false },
    cookieWay("accept policy `.never`", "") { $0.httpCookieAcceptPolicy = .never },
    Way("Cookies", "set by a redirect, and kept to their path", "200 /echo | GET Cookie=id=7", native: .differs) {
      $0.call("/sign-in")
    },
  ]

  private static func cookieWay(
    _ name: String, _ expected: String, _ configure: @escaping @Sendable (URLSessionConfiguration) -> Void
  ) -> Way {
    Way("Cookies", name, "200 /echo | GET" + expected) { site, configuration in
      configure(configuration)
      _ = await site.call("/cookies").run(configuration)
      let parts = await site.call("/echo").run(configuration).components(separatedBy: " Cookie=")
      return parts[0] + (parts.dropFirst().first ?? "").components(separatedBy: "; ").sorted().joined(separator: " ")
    }
  }

  private static let challenges: [Way] = {
    let credential: @Sendable (String) -> URLCredential = {
      URLCredential(user: "member", password: $0, persistence: .forSession)
    }
    return [
      Way("Basic challenges", "answered by the delegate", "200 /private.txt | members only") {
        $0.call("/private.txt") { call in
          call.challenge = {
            (
              .useCredential,
              credential($0.protectionSpace.realm == "Members" && $0.previousFailureCount > 0 ? "right" : "wrong")
            )
          }
        }
      },
      Way(
        "Basic challenges", "a data delegate gets only the last body", "200 /private.txt | members only",
        native: .differs
      ) {
        $0.call("/private.txt") {
          ($0.style, $0.challenge) = (.delegate, { _ in (.useCredential, credential("right")) })
        }
      },
      Way("Basic challenges", "answered from the credential storage", "200 /private.txt | members only", native: .hangs)
      { site, configuration in
        let space = URLProtectionSpace(
          host: "127.0.0.1", port: url(site.nginx.http).port ?? 0, protocol: "http", realm: "Members",
          authenticationMethod: NSURLAuthenticationMethodHTTPBasic)
        configuration.urlCredentialStorage?.setDefaultCredential(credential("right"), for: space)
        return await site.call("/private.txt").run(configuration)
      },
      Way("Basic challenges", "cancelled by the delegate", "error -999") {
        $0.call("/private.txt") { $0.challenge = { _ in (.cancelAuthenticationChallenge, nil) } }
      },
      Way("Basic challenges", "a 401 with no delegate returns", "401 /private.txt | denied", native: .hangs) {
        $0.call("/private.txt")
      },
    ]
  }()

  private static let timeouts: [Way] = {
    let stall = ["stall": "", "stall.headers": "Fixture-Delay: forever"]
    return [
      Way("Timeouts", "of the request", "error -1001", scripted: stall) { site, configuration in
        await site.call("/stall") { $0.request.timeoutInterval = 1 }.run(configuration)
      },
      Way("Timeouts", "timeoutIntervalForRequest", "error -1001", scripted: stall) { site, configuration in
        configuration.timeoutIntervalForRequest = 1
        return await site.call("/stall").run(configuration)
      },
      Way("Timeouts", "timeoutIntervalForResource", "error -1001", native: .hangs, scripted: stall) {
        site, configuration in
        (configuration.timeoutIntervalForRequest, configuration.timeoutIntervalForResource) = (3600, 0.2)
        return await site.call("/stall").run(configuration)
      },
    ]
  }()
}
