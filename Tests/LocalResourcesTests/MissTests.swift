import Foundation
import TestSupport
import Testing

@testable import LocalResources
@testable import LocalResourcesCore

@Suite struct MissTests {
  @Test func showsTheFixtureAndTheValueThatDiffers() async throws {
    let files = try Scratch([
      "api.example.com/users~GET~page=2~sort=name.json": "", "api.example.com/users~POST.json": "",
    ])
    let error = try #require(await files.service().failure("https://api.example.com/users?sort=name&page=3"))
    #expect(error.code == .resourceUnavailable)
    #expect(
      error.localizedDescription == """
        No fixture answers GET https://api.example.com/users?sort=name&page=3
        Searched:
          \(files.path)
        Nearest:
          api.example.com/users~GET~page=2~sort=name.json: it has page=2, not page=3
          api.example.com/users~POST.json: it answers POST, not GET; it lacks page=3; it lacks sort=name
        To fetch it, run:
          fixture-fetch add 'https://api.example.com/users?sort=name&page=3' -d \(files.path)
        Or create the file:
          \(files.path)/api.example.com/users~GET~page=3~sort=name.json
        """)
  }

  @Test(arguments: ["example.com/data.json", "example.com/data.json~GET~_=1699.json"])
  func aCacheBusterIsNamedAndHitsOnceListed(stored: String) async throws {
    let files = try Scratch([stored: "data"])
    let error = try await files.service().failure("https://example.com/data.json?_=1700")
    #expect(error?.localizedDescription.contains(#""ignoreQuery": ["_"]"#) == true)
    try files.write("fixtures.config.json", #"{"ignoreQuery": ["_"]}"#)
    #expect(try await files.service().text("https://example.com/data.json?_=1700") == "data")
  }

  @Test(arguments: [
    ("example.com/users~GET.json", "/user", "its path is /users, not /user"),
    ("example.com/v1/users~GET.json", "/v2/users", "its path is /v1/users, not /v2/users"),
    ("example.com/users/~GET.json", "/users", "its path is /users/, not /users"),
    ("example.com/Cat.png", "/cat.png", "(case matters)"),
    ("www.example.com/a.png", "/a.png", "it is for https://www.example.com, not https://example.com"),
    ("cat.css", "/cat.png", "it is a loose file for cat.css, not cat.png"),
  ])
  func findsWhatIsNear(stored: String, path: String, hint: String) async throws {
    let files = try Scratch([stored: ""])
    let text = try #require(await files.service().failure("https://example.com" + path)).localizedDescription
    #expect(text.contains(stored + ": "), "\(text)")
    #expect(text.contains(hint), "\(text)")
  }

  @Test func showsWhereTwoBodiesPart() async throws {
    let files = try Scratch()
    try files.store([(request("POST", "https://example.com/find", body: #"{"q":"cats"}"#), "")])
    let text = try await files.service().failure(request("POST", "https://example.com/find", body: #"{"q":"dogs"}"#))?
      .localizedDescription
    #expect(text?.contains(#"its request has {"q":"cats"} where this one has {"q":"dogs"}"#) == true)
    #expect(text?.contains("FIXTURES_MODE=record") == true)
  }

  @Test(arguments: [
    request("GET", "https://example.com/a'b;$(x)?q=%1B[31m&n=1"), request("POST", "https://example.com/", body: "x"),
    request("GET", "https://example.com/" + String(repeating: "x", count: 300)),
  ])
  func theSuggestedFileAnswers(sent: URLRequest) async throws {
    let files = try Scratch()
    let text = try #require(await files.service().failure(sent)).localizedDescription
    try files.write(String(TextFile.lines(of: text).last!.trimmed.dropFirst(files.path.count + 1)), "found")
    #expect(try await files.service().text(sent) == "found")
  }

  @Test func theSuggestedCommandKeepsTheURLOneWord() async throws {
    let (files, address) = (try Scratch(), "https://example.com/a'b;$(echo)&c")
    let lines = TextFile.lines(of: try #require(await files.service().failure(address)).localizedDescription)
    let command = try #require(lines.first { $0.contains("fixture-fetch add") }).replacingOccurrences(
      of: "fixture-fetch", with: "printf '%s\\n'")
    #expect(try await Subprocess.run(["sh", "-c", command]).out == "add\n\(address)\n-d\n\(files.path)\n")
  }

  @Test func keepsSecretsOutOfTheError() async throws {
    let files = try Scratch()
    let fixtures = try files.service()
    let sent = request(
      "POST", "https://me:hunter2@example.com/a?access_token=hunter2#id_token=hunter2", body: "password=hunter2")
    for error in [await fixtures.failure(sent), await urlError { _ = try await fixtures.session().data(for: sent) }] {
      #expect(error?.problem == .miss)
      #expect(!"\(error!) \(error!.userInfo) \(fixtures.journal)".contains("hunter2"))
    }
  }
}
