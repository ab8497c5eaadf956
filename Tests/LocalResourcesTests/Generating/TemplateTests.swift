import Foundation
import TestSupport
import Testing

@testable import LocalResources
@testable import LocalResourcesCore

extension Scratch {
  /// A folder with one template on `api.example.com`.
  static func template(_ name: String, _ body: String, headers: String = "") throws -> Scratch {
    try Scratch([
      "api.example.com/" + name: body, "api.example.com/\(name).headers": "Fixture-Template: yes\n" + headers,
    ])
  }
}

@Suite struct TemplateTests {
  private let fixed = FixtureOptions(now: Date(timeIntervalSince1970: 1_709_251_199.123))

  @Test func aRequestFillsTheBodyAndTheHeaders() async throws {
    let files = try Scratch.template(
      "teams/{team}/u-{id}~POST~q={q}.json",
      #"{"id": {{path.id}}, "team": {{ path.team }}, "q": "<{{query.q}}>", "h": "{{header.x-id}}", "u": {{body.user}}, "#
        + #""n": "{{body.user.tags.1}}", "zip": {{body.zip}}, "raw": "{{{{x}}"}"#,
      headers: "HTTP/1.1 201\nLocation: /users/{{query.q}}\nX-Id: {{header.X-Id}}")
    let (data, response) = try await files.service().data(
      for: request(
        "POST", "https://api.example.com/teams/caf%C3%A9/u-7?q=a+%22b%22/c",
        body: #"{"user": {"b": 1.50, "tags": ["x", "{{now}}"]}, "zip": "12"}"#, headers: ["X-Id": "a b;c"]))
    #expect(
      data.text
        == #"{"id": 7, "team": "café", "q": "<a \"b\"/c>", "h": "a b;c", "u": {"b":1.50,"tags":["x","{{now}}"]}, "#
        + #""n": "{{now}}", "zip": "12", "raw": "{{x}}"}"#)
    #expect(response.statusCode == 201)
    #expect(response.value(forHTTPHeaderField: "Location") == "/users/a%20%22b%22%2Fc")
    #expect(response.value(forHTTPHeaderField: "X-Id") == "a b;c")
    #expect(response.expectedContentLength == Int64(data.count))
  }

  @Test func aLargeTemplateIsFilledToo() async throws {
    let padding = String(repeating: "x", count: 300_000)
    let files = try Scratch.template("{id}.txt", padding + "{{path.id}}")
    let isFilled = try await files.service().ask("/7.txt") == "200 \(padding)7"
    #expect(isFilled)
  }

  @Test func aFileThatDoesNotAskToBeATemplateIsServedAsItIs() async throws {
    let files = try Scratch(["a.txt": "{{now}}", "b.txt": "{{x", "b.txt.headers": "Fixture-Template: no\nX: {{y}}"])
    #expect(try await files.service().ask("/a.txt") == "200 {{now}}")
    #expect(try await files.service().ask("/b.txt") == "200 {{x")
  }

  private static let times = [
    ("now", "2024-02-29T23:59:59Z"), ("now -2d", "2024-02-27T23:59:59Z"), ("now +1h unix", "1709254799"),
    ("now+1s yyyy-MM-dd", "2024-03-01"), ("now unixms", "1709251199123"),
    ("now +1w -30min http", "Thu, 07 Mar 2024 23:29:59 GMT"),
    ("now yyyy-MM-dd'T'HH:mm:ss.SSSXXX", "2024-02-29T23:59:59.123Z"), ("now EEE d MMM Z", "Thu 29 Feb +0000"),
    ("now -374000d yyyy-MM-dd", "1000-03-09"), ("now d\u{301} 'at' HH", "29\u{301} at 23"),
  ]

  @Test(arguments: times) func theTimeIsFixedAndInUTC(slot: String, text: String) async throws {
    let files = try Scratch.template("t.txt", "{{\(slot)}}")
    #expect(try await files.service(options: fixed).ask("/t.txt") == "200 " + text)
  }

  @Test(arguments: ["2030-01-31", "2030-01-31T01:00:00+01:00", "2030-01-31T00:00:00.000Z", "1896048000"])
  func theVariableFixesTheTimeUnlessTheOptionDoes(value: String) async throws {
    let (files, variables) = (try Scratch.template("t.txt", "{{now}}"), ["FIXTURES_NOW": value])
    #expect(try await files.service(environment: variables).ask("/t.txt") == "200 2030-01-31T00:00:00Z")
    #expect(try await files.service(options: fixed, environment: variables).ask("/t.txt") == "200 2024-02-29T23:59:59Z")
    #expect(
      message { _ = try files.service(environment: ["FIXTURES_NOW": "today"]) }.contains("FIXTURES_NOW is 'today'"))
  }

  @Test func withNothingFixedTheTimeIsTheRealOne() async throws {
    let (files, before) = (try Scratch.template("t.txt", "{{now unix}}"), Int(Date().timeIntervalSince1970))
    let seconds = try #require(Int(await files.service().text("https://api.example.com/t.txt")))
    #expect((before...Int(Date().timeIntervalSince1970)).contains(seconds))
  }

  private static let faults = [
    ("a~GET.json", "{\n\"a\": \"{{qurey.q}}\"}", "line 2: {{qurey.q}} is unknown"),
    ("a~GET.json", "[\r\n\r\n{{query.q}}]", "line 3: {{query.q}} cannot be filled: the request has no parameter q."),
    ("a~GET.json", "[{{header.X-Id}}]", "no header X-Id"), ("a~GET.json", "[{{body.a}}]", "neither JSON nor"),
    ("{name}~GET.json", "[{{path.nam}}]", "has no {nam}. Did you mean 'name'?"),
    ("a~GET.json", "[\n{{now]", "line 2: this {{ is not closed"),
    ("a~GET.json", "[\n1{{now}}]", "line 2: this is not JSON"),
    ("a~GET.json", "{ {{now}}: 1}", "not JSON"), ("a~GET.json", #"["\u00{{now}}41"]"#, "not JSON"),
    ("a~GET.txt", "{{now YYYY}}", "a format with 'YYYY'"), ("a~GET.txt", "{{now -2days}}", "as in -2d"),
    ("a~GET.txt", "{{now 2d}}", "no sign"), ("a~GET.txt", "{{now yyyy-MM-dd +1d}}", "after the format"),
    ("a~GET.txt", "{{now +99999999999999999999999d}}", "years 1000 to 9999"),
    ("a~GET.txt", "{{#each x}}", "use a stub with a closure"), ("a~GET.js", "f('{{path.a}}')", "would not stay text"),
    ("a~GET.html", "<p>\n<script>'{{path.a}}'</script>", "line 2: {{path.a}} stands in a script"),
    ("a~GET.html", "<a href={{path.a}}>", "would not stay text"),
    ("a~GET.html", "<a onClick = '{{path.a}}'>", "would not stay"),
    ("a~GET.xml", "<a><![CDATA[{{path.a}}]]></a>", "would not stay text"),
  ]

  @Test(arguments: faults) func aFaultNamesTheFileTheLineAndTheMend(name: String, body: String, words: String)
    async throws
  {
    let files = try Scratch.template(name, body)
    let error = try #require(
      await files.service(.online, transport: FakeTransport { _ in HTTPReply("") }).failure("https://api.example.com/a")
    )
    #expect(error.message.contains(name + ", line"))
    #expect(error.message.contains(words))
    #expect(error.problem == .badFixture)
  }

  @Test func aFaultInAHeaderNamesTheSideFilesLine() async throws {
    let files = try Scratch.template("a.txt", "", headers: "\nX: {{query.x}}")
    #expect(
      await (try files.service().failure("https://api.example.com/a.txt"))?.message.contains(".headers, line 3") == true
    )
  }

  private static let landings = [
    ("html", "<a b=\"#\" c='#'>#</a><style></style>#", "&lt;&#39;&quot;&amp;&#10;&gt;"),
    ("xml", "<?xml version='1.0'?><!-- ' --><a b=\"#\">#</a>", "&lt;&#39;&quot;&amp;&#10;&gt;"),
    ("ndjson", "[\"#\"]\n\n{\"a\": \"\\\"#\"}", #"<'\"&\u000a>"#),
    ("sse", "data: it\"s\n\ndata: [\"#\"]", #"<'\"&\u000a>"#),
    ("txt", "[#] log", "<'\"&\n>"), ("html", "[#] <b>", "&lt;&#39;&quot;&amp;&#10;&gt;"),
    ("plist", "<?xml?><style/><a online='#'>#</a>", "&lt;&#39;&quot;&amp;&#10;&gt;"),
    ("txt", "{\"a\": \"#\"}", #"<'\"&\u000a>"#),
  ]

  @Test(arguments: landings) func whatARequestBringsStaysText(ext: String, body: String, spelled: String) async throws {
    let files = try Scratch.template(
      "a~GET~q={q}.\(ext)", body.replacing("#", with: "{{query.q}}"), headers: "X: {{query.q}}")
    let (data, response) = try await files.service().data(from: url("https://api.example.com/a?q=%3C'%22%26%0A%3E"))
    #expect(data.text == body.replacing("#", with: spelled))
    #expect(response.value(forHTTPHeaderField: "X") == "<'\"&%0A>")
  }

  @Test func aPathIsFilledInAsItWasSentAndALocationMayBeginWithAURL() async throws {
    let files = try Scratch.template(
      "r/{t}~GET~to={to}.sse", "data: [INFO] {{path.t}}", headers: "Location: {{query.to}}?t={{query.to}}")
    let token = "ghp_" + String(repeating: "aB3", count: 12)
    let (data, response) = try await files.service().data(from: url("https://api.example.com/r/\(token)?to=app://cb"))
    #expect(data.text == "data: [INFO] " + token)
    #expect(response.value(forHTTPHeaderField: "Location") == "app://cb?t=app%3A%2F%2Fcb")
  }

  @Test func aPictureHasOnlyItsHeadersFilledAndNoRequestChoosesTheType() async throws {
    let picture = try Scratch.template("a.png", "\0{{", headers: "X: {{now unix}}")
    #expect(try await picture.service().ask("/a.png") == "200 \0{{")
    let page = try Scratch.template("a.txt", "", headers: "Content-Type: {{header.Accept}}")
    #expect(
      await (try page.service().failure("https://api.example.com/a.txt"))?.message.contains("line 2: the Content-Type")
        == true)
  }

  @Test(arguments: ["2030-02-31", "2030-01-31T00:00:00Zx", "2030"]) func aVariableThatIsNoTimeIsRefused(value: String) {
    #expect(
      message { _ = try TemplateTime.fixed(by: Environment(["FIXTURES_NOW": value])) }.contains("which is no time"))
  }

  @Test func eachReplyHasATagOfItsOwn() async throws {
    let files = try Scratch.template("a~GET.txt", "{{header.X}}")
    let fixtures = try files.service()
    let first = try await fixtures.data(for: request("GET", "https://api.example.com/a", headers: ["X": "1"])).1
    let tag = try #require(first.value(forHTTPHeaderField: "ETag"))
    #expect(try await fixtures.ask("/a", ["X": "1", "If-None-Match": tag]) == "304")
    #expect(try await fixtures.ask("/a", ["X": "2", "If-None-Match": tag]) == "200 2")
  }

  @Test func aStubGivesItsParametersAndAFormItsFields() async throws {
    let files = try Scratch(["user.txt.headers": "Fixture-Template: yes"])
    try files.write("user.txt", "\u{FEFF}{{path.id}} {{body.name}} é")
    let fixtures = try files.service()
    fixtures.stub("POST /users/:id", .file("user.txt", status: 201))
    #expect(try await fixtures.ask("/users/7", post: "name=A+B&x=1") == "201 7 A B é")
    try files.write("user.txt", try #require("{{path.id}}".data(using: .utf16)))
    #expect(
      await fixtures.failure(request("POST", "https://api.example.com/users/7"))?.message.contains("UTF-16") == true)
  }

  @Test func aFilledTemplateIsJSONForAnyRequest() throws {
    var random = SeededGenerator(seed: 14)
    let scraps = [
      "\"", "\\", "\n", "\0", "{{now}}", "}", "é", "\u{2028}", "-", "0", "1", ".", "e", "true", " ", "😀", "\u{301}",
    ]
    let template = try Template(
      #"{"a": "\\{{path.a}}\"", "b": {{path.a}}, "{{header.A}}": [{{body.a}}, "{{body.a}}"]}"#, language: .json,
      name: "t")
    for _ in 0..<2000 {
      let value = (0..<Int.random(in: 1...4, using: &random)).compactMap { _ in scraps.randomElement(using: &random) }
        .joined()
      let request = HTTPRequest(
        url: url("https://a.test"), headers: ["A": "k" + value], body: try JSONEncoder().encode(["a": value]))
      let filled = try template.filled(with: TemplateValues(request: request, path: ["a": value], now: nil))
      let read = try JSONDecoder().decode([String: Anything].self, from: Data(filled.utf8))
      #expect(read["a"]?.strings == ["\\" + value + "\""])
      #expect(read["k" + value]?.strings == [value, value])
    }
  }
}

/// The strings in a value, by a parser that is not ours.
private struct Anything: Decodable {
  let strings: [String]

  init(from decoder: any Decoder) throws {
    let container = try decoder.singleValueContainer()
    strings = (try? container.decode([String].self)) ?? (try? [container.decode(String.self)]) ?? []
  }
}
