import Foundation
import TestSupport
import Testing

@testable import LocalResources

@Suite struct StubSpellingTests {
  private struct User: Codable, Equatable {
    var id = 1
    var joined: Date?
  }

  private let files: Scratch
  private let fixtures: FixtureService

  init() throws {
    files = try Scratch([
      "user.json": #"{"id": 7}"#, "user.json.headers": "X: file\nY: file", "bad.json": #"[{"id": "x"}]"#,
    ])
    fixtures = try files.service()
  }

  private func text(of reply: StubReply) async throws -> String {
    fixtures.stub("*", reply)
    return try await fixtures.text("https://api.example.com/a")
  }

  @Test func jsonTakesTextDataDatesAndMixedLiterals() async throws {
    let (name, date, none) = ("Ada", Date(timeIntervalSince1970: 0), Int?.none)
    #expect(try await text(of: .json(text: #"{"b": 1.0}"#)) == #"{"b": 1.0}"#)
    #expect(try await text(of: .json(data: Data("[]".utf8))) == "[]")
    #expect(
      try await text(of: .json(User(joined: date), dates: .iso8601)) == #"{"id":1,"joined":"1970-01-01T00:00:00Z"}"#)
    #expect(
      try await text(of: .json(["id": 1, "name": name, "tags": ["x"]])) == #"{"id":1,"name":"Ada","tags":["x"]}"#)
    #expect(
      try await text(of: .json(["a": nil, "b": true, "c": ["d": 0.5, "e": User()], "f": none]))
        == #"{"a":null,"b":true,"c":{"d":0.5,"e":{"id":1}},"f":null}"#)
    #expect(try await text(of: .json([1, "x", date])) == #"[1,"x","1970-01-01T00:00:00Z"]"#)
    #expect(
      try await text(
        of: .json(#require(JSONSerialization.jsonObject(with: Data(#"{"a":[1,true,null]}"#.utf8)) as? [String: Any])))
        == #"{"a":[1,true,null]}"#)
    #expect(try await text(of: .json(["id": none, "name": name])) == #"{"id":null,"name":"Ada"}"#)
    fixtures.stub("*", .json(text: "{\n'a'}"))
    #expect(await fixtures.failure("https://api.example.com/a")?.message.contains("line 2: this is not JSON") == true)
  }

  @Test func textOrDataThatHoldsAnObjectOrAnArrayIsSentAsItIs() async throws {
    #expect(try await text(of: .json(#" {"b": 1.0, "a": 2}"#)) == #" {"b": 1.0, "a": 2}"#)
    #expect(try await text(of: .json(Data("[1, 2]".utf8))) == "[1, 2]")
    #expect(try await text(of: .json("42")) == #""42""#)
    #expect(try await text(of: .json(["inner": "{}"])) == #"{"inner":"{}"}"#)
    fixtures.stub("*", .json("{'a': 1}"))
    #expect(await fixtures.failure("https://api.example.com/a")?.message.contains("line 1: this is not JSON") == true)
  }

  @Test func aDateDoesNotDependOnItsNeighbours() async throws {
    let (date, iso) = (Date(timeIntervalSinceReferenceDate: 5), #""2001-01-01T00:00:05Z""#)
    let (user, encoded) = (User(joined: date), #"{"id":1,"joined":5}"#)
    #expect(try await text(of: .json(["at": date])) == #"{"at":\#(iso)}"#)
    #expect(try await text(of: .json(["at": [date], "n": 1])) == #"{"at":[\#(iso)],"n":1}"#)
    #expect(try await text(of: .json(user)) == encoded)
    #expect(try await text(of: .json([user])) == "[\(encoded)]")
    #expect(try await text(of: .json([user, date, nil])) == "[\(encoded),\(iso),null]")
    #expect(try await text(of: .json([date, 1], dates: .secondsSince1970, status: 201)) == "[978307205,1]")
    #expect(try await [text(of: .json([:])), text(of: .json([]))] == ["{}", "[]"])
  }

  @Test func anEncoderAloneDecidesHowItsValueIsWritten() async throws {
    let (date, encoder) = (Date(timeIntervalSinceReferenceDate: 5), JSONEncoder())
    #expect(try await text(of: .json("{}", encoder: encoder)) == #""{}""#)
    #expect(try await text(of: .json(Data("[]".utf8), encoder: encoder)) == #""W10=""#)
    #expect(try await text(of: .json(["at": date], status: 200, headers: [:], encoder: encoder)) == #"{"at":5}"#)
    #expect(try await text(of: .json([date, "x"], encoder: encoder)) == #"[5,"x"]"#)
  }

  @Test func aFileTakesAStatusAndHeaders() async throws {
    fixtures.stub("POST /users", .file("user.json", status: 201, headers: ["x": "stub"]))
    let response = try await fixtures.data(for: request("POST", "https://api.example.com/users")).1
    #expect(response.statusCode == 201)
    #expect(["X", "Y"].map(response.value(forHTTPHeaderField:)) == ["stub", "file"])
  }

  @Test func chunksArriveOneByOneEveryTime() async throws {
    fixtures.stub("*", .chunks(["one", "", "two"]).with(.interval(.milliseconds(1))))
    for _ in 0..<2 {
      let body = try await fixtures.pipeline.answer(HTTPRequest(url: url("https://a.test/log"))).reply().body.pieces()
      #expect(try await [body.next()?.text, body.next()?.text, body.next()?.text] == ["one", "two", nil])
    }
    #expect(try await fixtures.text(request("HEAD", "https://a.test/log")) == "")
  }

  @Test func filesAndRequestsDecode() async throws {
    #expect(try fixtures.decode(User.self, from: "user.json") == User(id: 7))
    #expect(fixtures.journal.isEmpty)
    #expect(
      message { _ = try fixtures.decode([User].self, from: "bad.json") }.contains("bad.json is no Array<User> at /0/id")
    )
    fixtures.stub("POST /users") { .json(try $0.decode(User.self).id + 1) }
    #expect(try await fixtures.ask("/users", post: #"{"id": 2}"#) == "200 3")
    #expect(try fixtures.requests("POST /users")[0].decode(User.self) == User(id: 2))
  }

  @Test func theTableFindsTheLatestStubThatMatchesWhateverItIsFiledUnder() throws {
    var random = SeededGenerator(seed: 16)
    func pick(_ words: String...) -> String { words.randomElement(using: &random) ?? "" }
    let table = PatternTable<Int>()
    var patterns: [RequestPattern] = []
    for number in 0..<300 {
      let path = pick("a", "B", "*", ":id", "**", "") + pick("", "/a", "/B", "/*", "/**")
      let place = pick("/" + path, "a.test/" + path, "*.test/" + path, "a.test", "B", "a", "A.test", "b.test:443")
      patterns.append(RequestPattern(place + pick("", "", "?q=1", "?q", "?q=", "?q=1&r=*")))
      _ = table.add(number, for: patterns[number])
      let address =
        "https://\(pick("a", "b")).test/" + pick("a", "B", "") + pick("", "/a", "/B")
        + pick("", "?q=1", "?q", "?q=1&q=1&r=2")
      let http = HTTPRequest(url: url(address))
      let key = try RequestKey(http, rules: KeyRules())
      #expect(
        table.take(.max, for: http, key: key).map(\.value)
          == patterns.indices.reversed().filter { patterns[$0].match(http, key: key) != nil })
    }
  }

  @Test func aVariableIsAPatternAndAPatternCanDemandAnExactQuery() async throws {
    let pattern = "GET /search?q=cat*"
    fixtures.stub(pattern, .text("some"))
    fixtures.stub(.exactly(pattern), .text("exact"))
    fixtures.stub(.exactly("/search"), .text("bare"))
    fixtures.inject(.delay(.zero), into: pattern)
    fixtures.hold(pattern).open()
    #expect(try await fixtures.ask("/search?q=cats") == "200 exact")
    #expect(try await fixtures.ask("/search?q=cats&page=2") == "200 some")
    #expect(try await fixtures.ask("/search") == "200 bare")
    #expect(try await fixtures.ask("/search?x") == "miss")
    try await fixtures.idle(after: pattern)
    #expect(fixtures.requests(pattern).count == 2)
  }
}
