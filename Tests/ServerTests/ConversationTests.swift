import Foundation
import LocalResourcesServer
import LocalResourcesSockets
import TestSupport
import Testing

/// Sockets that answer from `.ws` files.
@Suite(.timeLimit(.minutes(2))) struct ConversationTests {
  private static let room = """
    < {"event":"hello"}
    > {"event":"join","room":7,"ref":"{{any.ref}}"}
    < {"event":"joined","ref":"{{any.ref}}"}
    < close 1000
    """

  @Test(arguments: [room, "\u{FEFF}# A room\r\n\r\n" + room.replacingAll("\n", with: " \r\n  ")])
  func eachConnectionPlaysTheFileFromItsStart(text: String) async throws {
    let site = try Site(conversation: text)
    for reference in ["1", #"a\"b"#] {
      let app = try await site.join()
      await app.send(#"{ "ref": "\#(reference)", "room": 7, "event": "join" }"#)
      #expect(
        try await app.take(3) == [#"{"event":"hello"}"#, #"{"event":"joined","ref":"\#(reference)"}"#, "close 1000"])
    }
    #expect(site.fixtures.problems.isEmpty)
  }

  @Test func aMessageThatFitsNoLineIsAMissWithTheNearestLine() async throws {
    let site = try Site(conversation: "> leave\n" + Self.room)
    let app = try await site.join()
    await app.send(#"{"event":"join","room":8,"ref":"1","password":"hunter2hunter2"}"#)
    #expect(
      try await app.take(1)[0].hasPrefix(
        #"close 1008 No line fits a message. The nearest is line 3: > {"event":"join""#))
    let problem = try #require(site.fixtures.problems.first)
    #expect(problem.isFixtureMiss && problem.message.contains("room~GET.ws") && !problem.message.contains("hunter2"))
    #expect(site.fixtures.journal.map(\.outcome) == [.missed])
  }

  @Test func linesAreTakenOnceEachInAnyOrderAndTheLastRepeats() async throws {
    let site = try Site(conversation: "> get\n< 1\n> get\n< 2\n> say {{any.word}}\n< said {{any.word}}")
    let app = try await site.join()
    await app.send("say a", "get", "get", "get")
    #expect(try await app.take(4) == ["said a", "1", "2", "2"])
    site.server.stop()
  }

  @Test func anAnswerWaitsForTheMessageWhoseValueItGivesBack() async throws {
    let site = try Site(conversation: "> a {{any.a}}\n> b {{any.b}}\n< A {{any.a}}\n< B {{any.b}}")
    let app = try await site.join()
    await app.send("b 2", "a 1")
    #expect(try await app.take(2) == ["B 2", "A 1"])
    site.server.stop()
  }

  @Test(arguments: [0, 3]) func heartbeatsChangeNothing(count: Int) async throws {
    let site = try Site(
      conversation: "> start\n> heartbeat tick {{any.1}}\n< heartbeat tock {{any.1}}\n< news\n> stop\n< close 4000 done"
    )
    let app = try await site.join()
    await app.send("start", #"{"type":"ping"}"#)
    for number in 0..<count { await app.send("tick \(number)") }
    await app.send("stop")
    #expect(try await app.take(count + 2) == ["news"] + (0..<count).map { "tock \($0)" } + ["close 4000 done"])
    site.server.stop()
  }

  @Test func theServersOwnHeartbeatGoesOn() async throws {
    let site = try Site(conversation: "< every 1s ping\n< first")
    #expect(try await site.join().take(3) == ["first", "ping", "ping"])
    site.server.stop()
  }

  @Test func everyMessageHasASpelling() throws {
    let texts = [
      "", " a", "a\nb", "close", "close 1000", "text \"a\"", "base64 AA==", "heartbeat a", "every 1s a", "# a",
      "é\u{2028}",
    ]
    let messages =
      texts.map(SocketMessage.text) + [.binary(Data()), .binary(Data([0, 255])), .close(4000, reason: "a b")]
    for message in messages {
      let line = ConversationLine(isFromClient: false, message: message)
      #expect(try ConversationLine(line.text) == line && !line.text.contains("\n"))
    }
  }

  @Test(arguments: [
    ("hello", "a line starts with"), ("<", "no message"), ("< close 99", "no close code"), ("< base64 !", "not base64"),
    ("< text \"a", "one JSON string"), ("> every 5s a", "every 25s"), ("< {{nothing}}", "is unknown"),
    ("> {{any", "not closed"),
    ("< {{any.typo}}", "cannot be filled"),
  ])
  func aBadLineIsNamed(line: String, cause: String) async throws {
    let site = try Site(conversation: "# first\n" + line)
    let app = try await site.join()
    if app.head.contains(" 101 ") {
      await app.send("a")
      #expect(try await app.take(1)[0].hasPrefix("close 1011 room~GET.ws, line 2: "))
    }
    let message = site.fixtures.problems.map(\.message).joined()
    #expect(message.contains("room~GET.ws, line 2: ") && message.contains(cause), "\(message)")
    guard !line.contains("typo") else { return }
    let verify = try await Subprocess.run([Project.product("fixture-fetch"), "verify", "--dir", site.folder.path])
    #expect(verify.status == 1 && verify.err.contains(cause), "\(verify.err)")
  }
}
