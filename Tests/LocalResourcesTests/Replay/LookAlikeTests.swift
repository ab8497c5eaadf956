import Foundation
import TestSupport
import Testing

@testable import LocalResources
@testable import LocalResourcesCore

/// Values that only look made up or secret, and secrets that do not look like themselves.
@Suite(.timeLimit(.minutes(2))) struct LookAlikeTests {
  private let files: Scratch

  init() throws { files = try Scratch() }

  private var replay: TestRun { TestRun(.offline, in: files) }

  private func server(_ text: String = "reply", type: String = "text/plain", environment: [String: String] = [:])
    -> TestRun
  {
    TestRun(in: files, environment: environment) { _ in HTTPReply(text, type: type) }
  }

  @Test(arguments: ["/users/@", "/user?id=@", #"POST /find {"account":@}"#])
  func anIDThatIsWholeHoursFromTheClockIsNoTime(line: String) async throws {
    let id = Int(Date().timeIntervalSince1970) - 500 * 3600
    let lines = [id, id + 5].map { line.replacingAll("@", with: String($0)) }
    try await server().test(asking: [lines[0]])
    #expect(try await replay.test(asking: lines) == ["200 reply", "miss"])
  }

  @Test(arguments: [
    #"POST /payments/authorize {"billing":{"state":"@"}}"#, #"POST /pay {"state":"@","redirect_uri":"app://back"}"#,
  ])
  func anOrdinaryStateIsNotOAuths(line: String) async throws {
    let lines = ["California", "Washington"].map { line.replacingAll("@", with: $0) }
    try await server().test(asking: [lines[0]])
    #expect(try await replay.test(asking: lines.reversed()) == ["miss", "200 reply"])
  }

  @Test(arguments: [true, false]) func anIDFromAStubOrWithoutHyphensIsNotMadeUp(isStubbed: Bool) async throws {
    let ids = [UUID().uuidString, UUID().uuidString]
    let list = ids.joined(separator: ",")
    func app(_ run: TestRun, asksFor id: String) async throws -> String {
      try await run.test { fixtures in
        if isStubbed { fixtures.stub("/list", .text(list)) }
        _ = try await fixtures.ask("/list")
        return try await fixtures.ask("/items/" + id)
      }
    }
    let recorded = try await app(server(isStubbed ? "item" : list.filter { $0 != "-" }), asksFor: ids[0])
    #expect(try await app(replay, asksFor: ids[1]) == "miss")
    #expect(try await app(replay, asksFor: ids[0]) == recorded)
  }

  @Test func anIDFromAStreamThatIsStillOpenIsNotMadeUp() async throws {
    let id = UUID().uuidString
    let event = "data: \(id)\n\n"
    let recording = TestRun(in: files) { request in
      guard request.url.path == "/events" else { return HTTPReply("job") }
      let pieces = ReplyBody.data(Data(event.utf8)).pieces()
      return HTTPReply(status: 200, headers: ["Content-Type": "text/event-stream"], body: .stream(pieces))
    }
    for run in [recording, replay] {
      try await run.test { fixtures in
        let asked = HTTPRequest(method: "GET", url: url("https://api.example.com/events"))
        let pieces = try await fixtures.pipeline.answer(asked).reply().body.pieces()
        #expect(try await pieces.next()?.text == event)
        #expect(try await fixtures.ask("/jobs/" + id) == "200 job")
        #expect(try await pieces.next() == nil)
      }
    }
  }

  @Test func todaysDateFromAProgramThatCannotBeSeenMayBeAConstant() throws {
    let today = Date().formatted(.iso8601.year().month().day())
    var asked = HTTPRequest(method: "GET", url: url("https://api.example.com/rates/" + today))
    asked.isFromAnotherProcess = true
    let rules = try server().service().pipeline.store.rules
    #expect(SentRequest(asked, rules: rules).offset(ofTime: today, named: "rates") == nil)
    asked.isFromAnotherProcess = false
    #expect(SentRequest(asked, rules: rules).offset(ofTime: today, named: "rates") == 0)
  }

  @Test func aZoneWithABarePlusSignIsPartOfTheTime() async throws {
    func line(hoursEast: Int, offset: Double = 0) -> String {
      let local = Date(timeIntervalSinceNow: offset + Double(hoursEast) * 3600).formatted(.iso8601).dropLast()
      return "/changes?since=\(local)+0\(hoursEast):00"
    }
    try await server().test(asking: [line(hoursEast: 1)])
    let seen = try await replay.test(asking: [line(hoursEast: 1, offset: 3600), line(hoursEast: 3)])
    #expect(seen == ["miss", "200 reply"])
  }

  @Test(arguments: [
    ("Ab3dEf9hJk2m+Rs8tUv1w==", #"Ab3dEf9hJk2m+Rs8tUv1w\u003d\u003d"#),
    ("Ab3dEf9hJk2m+Rs8tUv1w==", #"Ab3dEf9hJk2m\u002BRs8tUv1w=="#),
    ("Ab3dEf9hJk2m&horse=1", #"Ab3dEf9hJk2m\u0026horse=1"#), ("Ab3dEf9hJk2m&horse", "Ab3dEf9hJk2m&amp;horse"),
    (#"Ab3dEf9hJk2m"horse"#, #"Ab3dEf9hJk2m\"horse"#), ("Ab3dEf9hJk2mé", #"Ab3dEf9hJk2m\u00e9"#),
    ("Ab3dEf9hJk2m horse", "Ab3dEf9hJk2m+horse"), ("Ab3dEf9hJk2m/horse", "Ab3dEf9hJk2m%2fhorse"),
    ("Ab3dEf9hJk2m/horse+1", "Ab3dEf9hJk2m/horse%2B1"),
  ])
  func aKnownSecretIsFoundHoweverItIsEscaped(value: String, spelled: String) async throws {
    let run = server(#"{"echo":""# + spelled + #""}"#, type: "application/json", environment: ["DB_PASSWORD": value])
    try await run.test(asking: ["/a"])
    #expect(files.replies.count == 1)
    #expect(try !files.everything().contains("Ab3dEf9hJk2m"))
  }

  @Test(arguments: [("/v6/@/latest", "Ab3dEf9h/Jk2mNp5qRs8tUv1w"), ("/a?@", "Ab3dEf9hJk2mNp5qRs8tUv1w")])
  func aSecretThatNoNameCanLeaveOutIsRefused(line: String, value: String) async throws {
    let run = server(environment: ["MY_API_KEY": value])
    var message = ""
    do { try await run.test(asking: [line.replacingAll("@", with: value)]) } catch { message = "\(error)" }
    #expect(message.contains("would end up in a file name") && !message.contains("Jk2m"))
    #expect(files.replies == [])
  }

  @Test func aTokenThatLooksMadeUpIsBlankedWhereNoSlotCanStand() async throws {
    let token = UUID().uuidString.lowercased()
    try await server(#"{"token":"\#(token)"}"#, type: "application/json; charset=iso-8859-1").test(asking: [
      "/a?token=" + token
    ])
    #expect(files.replies.count == 1)
    #expect(try !files.everything().contains(token))
  }

  @Test(arguments: ["TOKEN_GRANT_TYPE", "KEY_VAULT_NAME", "TOKEN_HOST", "PASSWORD_RESET_EMAIL"])
  func aVariableThatOnlyDescribesASecretIsNone(name: String) async throws {
    try await server(environment: [name: "organizations"]).test(asking: ["/organizations/1"])
    #expect(try await replay.test(asking: ["/users/1", "/organizations/1"]) == ["miss", "200 reply"])
  }

  @Test func onlyAStandInsOwnExpiryIsPostponed() async throws {
    let login =
      #"{"access_token":"Ab3dEf9hJk2mNp5qRs8tUv1w","expires_at":"2090-05-05","user":{"passportExpiry":"2091-06-06"}}"#
    try await server(login, type: "application/json").test(asking: ["POST /login a=1"])
    let reply = try await replay.test(asking: ["POST /login a=1"])[0]
    #expect(reply.hasSuffix(#""expires_at":"2100-01-01","user":{"passportExpiry":"2091-06-06"}}"#))
  }
}
