import Foundation
import LocalResourcesTesting
import TestSupport
import Testing

@Suite struct ExpectedContentTests {
  @Test func aFailureShowsTheDifferenceAndNoSecret() async throws {
    let fixtures = try FixtureService(folders: [], mode: .offline)
    fixtures.stub("*", .status(204))
    _ = try await fixtures.data(
      for: request(
        "POST", "https://api.example.com/likes",
        body: #"{"post": 7.0, "by": {"name": "A", "password": "hunter2hunter2"}, "tags": [1]}"#,
        headers: ["X-App": "1", "Authorization": "Bearer abcdef123456"]))
    fixtures.expect("POST /likes", headers: ["x-app": "1"], json: ["post": 7, "by": ["name": "A"], "none": nil])
    fixtures.expect("POST /likes", json: ["post": 8], count: 0)
    let said = Synchronized("")
    withKnownIssue {
      fixtures.expect(
        "POST /likes", headers: ["X-App": "2", "Authorization": "x", "X-No": ""],
        json: ["post": 8, "by": ["password": "x", "age": 1], "tags": [1, 2]])
    } matching: { issue in
      said.withLock { $0 = issue.comments.map(\.rawValue).joined() }
      return true
    }
    for line in [
      "X-App is '1', not '2'", "Authorization has another value", "X-No is missing", "/post is 7.0, not 8",
      "/by/age is missing",
      "/by/password has another value", "/tags is [1], not [1,2]",
    ] {
      #expect(said.current.contains(line))
    }
    #expect(!said.current.contains("hunter2"))
    #expect(!said.current.contains("abcdef"))
  }
}
