import Foundation
import TestSupport
import Testing

@testable import LocalResources
@testable import LocalResourcesCore

/// `.request` files as people edit and write them.
@Suite(.timeLimit(.minutes(2))) struct RequestFileTests {
  private let files: Scratch

  init() throws { files = try Scratch() }

  private func record(_ bodies: String...) async throws {
    let fixtures = try TestRun(in: files) { HTTPReply("for " + $0.body.text.filter(\.isNumber)) }.service()
    for body in bodies { _ = try await fixtures.ask("/chat", post: body) }
  }

  private func edit(_ old: String, to new: String) throws {
    let name = try #require(try files.files.first { try $0.hasSuffix(".request") && files.text($0).contains(old) })
    try files.write(name, files.text(name).replacingAll(old, with: new))
  }

  private func write(_ name: String, request: String, reply: String) throws {
    try files.write("api.example.com/" + name, reply)
    try files.write("api.example.com/" + name + ".request", "format 3\n" + request)
  }

  @Test func aMissListsEveryFieldAndItsEditMendsItWithNoNewRecording() async throws {
    try await record(#"{"prompt":"one","n":1,"messages":[{"a":1}],"old":true}"#)
    let fixtures = try files.service()
    let asked = #"{"prompt":"two","n":"1","messages":[{"a":1},{"b":[2]}],"new":{"x":1}}"#
    let miss = try #require(await fixtures.failure(request("POST", "https://api.example.com/chat", body: asked)))
    #expect(
      miss.message.contains(
        #"it lacks /messages/1; at /n it has 1, not "1"; it lacks /new; at /prompt it has "one", not "two"; it has /old, and the request does not; for what may vary, write {{any}} at /n, {{any}} at /prompt in its .request file"#
      ), "\(miss.message)")
    try edit(#""one""#, to: #""{{any}}""#)
    try edit("[\n    {\n      \"a\": 1\n    }\n  ]", to: "{{any}}")
    #expect(
      try await fixtures.ask("/chat", post: #"{"prompt":"two","n":1.0,"messages":[{},{"b":[2]}],"old":true}"#)
        == "200 for 11")
    #expect(try await fixtures.ask("/chat", post: #"{"prompt":"two","n":2,"messages":[],"old":true}"#) == "miss")
  }

  @Test func theFileDecidesAndNotItsName() async throws {
    try await record(#"{"a":1}"#, "[1]")
    try edit(#""a": 1"#, to: #""a": 2"#)
    let fixtures = try files.service()
    for (body, reply) in [#"{"a":1}"#: "miss", #"{"a":2}"#: "200 for 1", "[1]": "200 for 1", "[01]": "miss"] {
      #expect(try await fixtures.ask("/chat", post: body) == reply, "\(body)")
    }
  }

  @Test func anEditedRequestIsKeptByANewRecording() async throws {
    try await TestRun(in: files) { _ in HTTPReply("old") }.test(asking: [#"POST /chat {"p":"one"}"#])
    try edit(#""one""#, to: #""{{any}}""#)
    let run = TestRun(.rerecord, in: files) { _ in HTTPReply("new") }
    #expect(try await run.test(asking: [#"POST /chat {"p":"two"}"#]) == ["200 old"])
    #expect(try files.everything().contains("{{any}}"))
  }

  @Test func aNameHasOneValueInLaterRequestsAndRepliesGiveItBackAsText() async throws {
    try write(
      "rooms~POST.json", request: "POST https://api.example.com/rooms\n\n{\"name\": \"{{any.room}}\"}",
      reply: #"{"made": "{{any.room}}"}"#)
    try write(
      "join~GET.html", request: "GET https://api.example.com/join?room=x-{{any.room}}", reply: "<p>{{any.room}}</p>")
    let fixtures = try files.service()
    #expect(try await fixtures.ask("/rooms", post: #"{"name":"<\"{{now}}"}"#) == #"200 {"made": "<\"{{now}}"}"#)
    #expect(try await fixtures.ask("/join?room=x-other") == "miss")
    #expect(try await fixtures.ask("/join?room=x-" + "<\"{{now}}".asURLComponent) == "200 <p>&lt;&quot;{{now}}</p>")
  }

  @Test func theMoreLiteralFileWinsAndTwoThatFitDifferentlyAreAMiss() async throws {
    let bodies = [#"{"a": 1, "b": {{any}}}"#, #"{"a": {{any}}, "b": 2}"#, #"{"a": {{any}}, "b": {{any}}}"#]
    for (index, body) in bodies.enumerated() {
      try write(
        "q~POST~@000000000000000\(index).txt", request: "POST https://api.example.com/q\n\n" + body, reply: "\(index)")
    }
    let fixtures = try files.service()
    for (body, reply) in [
      #"{"a":1,"b":9}"#: "200 0", #"{"a":9,"b":2}"#: "200 1", #"{"a":9,"b":9}"#: "200 2", #"{"a":1,"b":2}"#: "miss",
    ] {
      #expect(try await fixtures.ask("/q", post: body) == reply, "\(body)")
    }
    #expect(
      await fixtures.failure(request("POST", "https://api.example.com/q", body: #"{"a":1,"b":2}"#))?.message.contains(
        "equally well") == true)
  }

  @Test func aTimeMayBeWrittenAsInATemplate() async throws {
    try write("a~GET.txt", request: "GET https://api.example.com/a?from={{now -2d unix}}&to={{now}}", reply: "a")
    let now = Int(Date().timeIntervalSince1970)
    let fixtures = try files.service()
    #expect(try await fixtures.ask("/a?from=\(now - 172_800)&to=\(Date().formatted(.iso8601))") == "200 a")
    #expect(try await fixtures.ask("/a?from=\(now - 172_800)000&to=\(now)") == "miss")
  }

  @Test func ignoringNeedsNoSecondRecordingAndAPointerNamesOneField() async throws {
    try await record(#"{"id":1,"params":{"id":2}}"#)
    try files.write("fixtures.config.json", #"{"ignoreBodyFields": ["/id"], "ignoreQuery": ["x"]}"#)
    #expect(try await files.service().ask("/chat?x=1", post: #"{"id":7,"params":{"id":2}}"#) == "200 for 12")
    #expect(try await files.service().ask("/chat", post: #"{"id":1,"params":{"id":7}}"#) == "miss")
  }

  @Test func bracesThatARequestSentStayText() async throws {
    try await record(#"{"t":"{{any}} {{{1}}}","id":"\#(UUID())"}"#)
    #expect(try await files.service().ask("/chat", post: #"{"t":"other {{{1}}}","id":"\#(UUID())"}"#) == "miss")
    #expect(try await files.service().ask("/chat", post: #"{"t":"{{any}} {{{1}}}","id":"\#(UUID())"}"#) != "miss")
  }

  @Test(arguments: [
    (
      "POST https://api.example.com/q\n\n{\n\"a\": \"{{anything}}\"}",
      "q~POST.txt.request, line 5: {{anything}} is unknown"
    ),
    ("POST https://api.example.com/q?a={{now 7d}}", "line 2: {{now 7d}} has an offset with no sign"),
    ("POST https://api.example.com/q?a={{new}}", "line 2: {{new}} needs a name"),
    ("POST https://api.example.com/q\n\n{\n\"a\": {{any}},\n}", "line 6: this is not JSON"),
    ("POST https://api.example.com/q\n{\"a\": 1}", "line 3: this is no header"), ("/q", "line 2: this needs a method"),
    ("POST https://api.example.com/q?{{any}}=1", "a slot stands in a host or a field's name"),
  ])
  func aFileThatCannotBeReadFailsWithItsLine(text: String, error: String) async throws {
    try write("q~POST.txt", request: text, reply: "q")
    let failure = try await files.service().failure(request("POST", "https://api.example.com/q"))
    #expect(failure?.message.contains(error) == true, "\(failure?.message ?? "")")
  }

  @Test func aFileAsPeopleSaveItReadsLikeACleanOne() async throws {
    try files.write("api.example.com/q~POST.txt", "q")
    try files.write(
      "api.example.com/q~POST.txt.REQUEST",
      "\u{FEFF}Format 3 \r\n\r\npost https://api.example.com/q \r\n \r\n\r\na={{ any }}&b=2\r\n\r\n")
    #expect(try await files.service().ask("/q", post: "b=2&a=1") == "200 q")
    #expect(try await files.service().ask("/q", post: "b=3&a=1") == "miss")
  }
}
