import Foundation
import TestSupport
import Testing

@testable import LocalResources

/// Redirects whose `Location` is no plain http URL.
@Suite(.timeLimit(.minutes(2))) struct LocationTests {
  private let files: Scratch

  init() throws { files = try Scratch() }

  private func service(redirectingTo location: String) throws -> FixtureService {
    let fixtures = try FixtureService(folder: files.url, mode: .offline)
    fixtures.stub("/start", .text("moved", status: 302, headers: ["Location": location]))
    fixtures.stub("/next") { .text($0.request.url?.absoluteString ?? "") }
    return fixtures
  }

  @Test func theDelegateMayRefuseARedirectToTheApp() async throws {
    let fixtures = try service(redirectingTo: "myapp://back?step=1#state=2")
    let offered = Synchronized<String?>(nil)
    var call = Call(request: request("GET", "https://api.example.com/start"))
    call.style = .delegate
    call.redirect = { proposed in
      offered.withLock { $0 = proposed.url?.absoluteString }
      return nil
    }
    #expect(await call.run(fixtures.session().configuration).hasPrefix("302 /start"))
    #expect(offered.current == "myapp://back?step=1#state=2")
    call.redirect = nil
    #expect(await call.run(fixtures.session().configuration) == "error -1002")
  }

  @Test(arguments: [
    ("/next?sig=a%3D&ids[]=1", "/next?sig=a%3D&ids%5B%5D=1"), ("next?q=a%20b|c", "/next?q=a%20b%7Cc"),
    ("//api.example.com/next?a=%2F b#x%20[", "/next?a=%2F%20b#x%20%5B"),
  ])
  func whatIsEscapedIsNotEscapedAgain(location: String, asked: String) async throws {
    #expect(try await service(redirectingTo: location).ask("/start") == "200 https://api.example.com" + asked)
  }
}
