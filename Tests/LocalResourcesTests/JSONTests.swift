import Foundation
import TestSupport
import Testing

@testable import LocalResources
@testable import LocalResourcesCore

@Suite struct JSONTests {
  private static let address = "https://api.example.com/p"

  /// The released formats gave the two of each pair one name.
  static let twins: [(Data, Data)] =
    [
      ("[10.0.0.1]", "[10.0.0.10]"), ("[007]", "[07]"), ("[1.]", "[01]"), ("[-]", "[00]"), ("[1A]", "[1a]"),
      (#"{"v":1.2.3}"#, #"{"v":1.2.30}"#), ("[1]\0", "[1]\0\0"), ("[\"a\0\t\"]", "[\"a \t\"]"),
    ].map { (Data($0.utf8), Data($1.utf8)) }
    + [(#"["é"]"#, #"["è"]"#), (#"{"é":1}"#, #"{"è":1}"#)].map { (latin1($0), latin1($1)) }

  private static func latin1(_ text: String) -> Data { Data(text.unicodeScalars.map { UInt8($0.value) }) }

  private func post(_ body: Data) -> URLRequest {
    var sent = request("POST", Self.address, headers: ["Content-Type": "application/json"])
    sent.httpBody = body
    return sent
  }

  private func key(_ body: Data, rules: KeyRules = KeyRules()) throws -> RequestKey {
    try RequestKey(HTTPRequest(method: "POST", url: url(Self.address), body: body), rules: rules)
  }

  @Test(arguments: twins) func aBodyThatOnlyLooksLikeJSONGetsItsOwnReplyAlone(first: Data, second: Data) async throws {
    #expect(try key(first).body.forgiven?.selector == key(second).body.forgiven?.selector)
    for (stored, other) in [(first, second), (second, first)] {
      let folder = try Scratch()
      _ = try folder.store([(post(stored), "stored")])
      let fixtures = try folder.service()
      #expect(try await fixtures.text(post(stored)) == "stored")
      await #expect(throws: URLError.self) { try await fixtures.text(post(other)) }
    }
  }

  @Test func aSecretBesideAMalformedTokenIsStillLeftOut() throws {
    let keys = try ["one", "two"].map { try key(Data(#"{"password":"\#($0)","ip":10.0.0.1}"#.utf8)) }
    #expect(keys[0] == keys[1])
  }

  @Test func aLockKeepsTheNameThatItHasForABodyThatOnlyLooksLikeJSON() throws {
    let locked = Self.address + "#POST-" + Digest.of("\n[10.0.0.1]")
    let body = Data("[10.0.0.10]".utf8)
    #expect(try key(body, rules: KeyRules { $0 == locked }).body.summary == "\n[10.0.0.1]\n")
    #expect(try key(body, rules: KeyRules { _ in false }) == key(body))
  }

  @Test(arguments: [
    "01", "1.", "-", "1e", "1e+", ".5", "+1", "0x10", "1.2.3", "tru", "[1,]", "[1]]", "[1}", "{\"a\"}", "1\0", "",
    #""\x""#, #""\u12""#, #""\u123"#, "\"\\", "\"a\tb\"", #"{"\x":1}"#,
  ])
  func whatBreaksTheGrammarIsNoTree(text: String) {
    #expect(throws: FixtureError.self) { try JSONTree(Data(text.utf8), name: "") }
  }

  @Test(arguments: ["-0", "0.10", "1E+2", "-1e-07", #""\ud800""#, #"{"\u00e9\/":["é\"\\",true,null,{}]}"#])
  func whatKeepsToTheGrammarIsWrittenBackAsItCame(text: String) throws {
    #expect(try JSONTree(Data(text.utf8), name: "").text == text)
  }

  @Test(arguments: [512, 513, 100_000]) func deepJSONFitsASmallStack(depth: Int) async {
    let text = String(repeating: #"{"a":"#, count: depth) + "1" + String(repeating: "}", count: depth)
    let results: [String?] = await withCheckedContinuation { continuation in
      let thread = Thread {
        let tree = try? JSONTree(Data(text.utf8), name: "")
        var changed = tree
        try? changed?.set(.scalar("1"), at: JSONPointer(steps: Array(repeating: "a", count: 511) + ["a"]))
        let canonical = CanonicalJSON(Data(text.utf8), rules: KeyRules())
        continuation.resume(returning: [tree.map { $0.merging($0).text }, changed?.text, canonical?.text.text])
      }
      thread.stackSize = 512 << 10
      thread.start()
    }
    #expect(results.allSatisfy { $0 == (depth <= 512 ? text : nil) })
  }
}
