import Foundation
import TestSupport
import Testing

@testable import LocalResources
@testable import LocalResourcesCore

/// What recording blanks, and what it leaves alone.
@Suite struct SecretFinderTests {
  private func stored(_ body: String, type: String = "application/json", headers: [String: String] = [:]) async throws
    -> String
  {
    let files = try Scratch()
    _ = try await TestRun(in: files) { _ in HTTPReply(body, type: type) }.service().ask("/a", headers)
    return try await files.service().text("https://api.example.com/a")
  }

  private static let ordinary = [
    #"{"api_keys": [{"key": "PROJ-12", "name": "ci [old"}], "cache": {"cacheKey": "6dcb09b5b57875f334f61aebed695e2e4193db5e"}}"#,
    #"{"pricePerToken": "0.000003", "token": "/oauth/token", "tokens": ["internationalization"], "auth": "required", "primaryKey": "id"}"#,
    #"{"pass": 120, "a": {"pass": "skipped"}, "pwd": "/home/ada", "forgot_password": "forgot password?", "link": "/webhooks/Getting-Started-With-Events"}"#,
    #"{"cost_per_token": 0.002, "session_id": 101, "max_token": 4096, "eos_token": "</s>", "pad_token": "[PAD]", "bos_token": "<|im_start|>"}"#,
    #"{"token": "Hel"} {"token": "lo"} {"token": " world"} {"token": "international"}"#,
    #"{"password": "Password", "confirm_password": "Mot de passe", "new_password": "パスワード", "errors": {"password": ["is too short"]}}"#,
    #"{"token": "ETH", "price": 3120.5, "base_token": "0xC02aaA39b223FE8D0A0e5C4F27eAD9083C756Cc2"}"#,
    #"{"sha": "6dcb09b5b57875f334f61aebed695e2e4193db5e", "id": "123e4567-e89b-12d3-a456-426614174000", "key": "PROJ-12"}"#,
    #"{"code": "US", "error": {"code": "invalid_request_error"}, "pass": true, "nextPageToken": "CiAKGjBpNDd2Nmp2Zml2cXRwYjBpOXA"}"#,
    #"{"sessionId": "wwdc2024-10179", "token": "color.background.primary", "cardNumber": "025/165", "url": "/w?appid=440"}"#,
    #"{"Key": "uploads/6dcb09b5b57875f334f61aebed695e2e.jpg", "key": "checkout.payment.errors.cardDeclinedTitle", "sid": "12"}"#,
    #"{"bearer_token": "bearer_token", "body": "Sample:\naccessToken = token\n"}"#,
    #"{"slug": "sk-hynix-raises-its-forecast-for-the-next-quarter", "text": "A key starts with -----BEGIN PRIVATE KEY-----."}"#,
    #"{"integrity": "sha512-z4PhNX7vuL3xVChQ1m2AB9Yg5AULVxXcg/SpIdNs6c5H0NE8XYXysP+DGNKHfuwvY7kxvUdBeoGlODJ6+SfaPg=="}"#,
  ]

  @Test(arguments: ordinary) func ordinaryRepliesComeBackByteForByte(body: String) async throws {
    #expect(try await stored(body) == body)
    #expect(
      KeyRules().finder.firstSecret(in: Data(body.utf8), contentType: "application/json", urlExtension: nil) == nil)
  }

  private static let carriers: [(String, String)] = [
    ("application/json", #"{"body":"{\"access_token\":\"@\"}"}"#), ("application/json", ")]}'\n{\"api_key\": \"@\"}"),
    ("application/json", "{access_token: '@',}"), ("application/json", #"{"pass":"@"}"#),
    ("application/json", #"{"password1":"@"}"#),
    ("application/json", #"{"startupToken":"@"}"#),
    ("application/json", #"{"api_keys":[{"scopes":["read"],"note":"a]}","key":"@"}]}"#),
    ("application/json", #"{"credentials":{"key":"@"}}"#),
    ("application/json", #"{"name":"Authorization","value":"Bearer @"}"#),
    ("text/xml", "<a><SessionToken>@</SessionToken></a>"), ("text/xml", #"<a client_secret="@"/>"#),
    ("application/x-plist", "<plist><dict><key>apiKey</key>\n<string>@</string></dict></plist>"),
    ("text/html", #"<input type="hidden" name="csrf_token" value="@">"#),
    ("text/html", #"<a href="/back?code=@&amp;state=1">x</a>"#),
    ("text/plain", "https://example.com/w?appid=@"),
    ("application/json", #"{"log":"curl -H 'Authorization: Bearer @'"}"#),
    ("application/json", #"{"tokens":["@"]}"#), ("application/json", #"{"auth":"@"}"#),
    ("application/json", "{\"access_token\"\t:\n\t\"@\"}"),
  ]

  @Test(arguments: carriers) func aSecretIsFoundByNameInAnyText(type: String, body: String) async throws {
    var secrets = MadeUpSecrets(seed: 1)
    let sent = body.replacingOccurrences(of: "@", with: secrets.opaque())
    #expect(
      withoutStandIns(try await stored(sent, type: type)).replacingOccurrences(of: "Bearer ", with: "")
        == body.replacingOccurrences(of: "Bearer ", with: "").replacingOccurrences(of: "@", with: "REDACTED"))
    #expect(KeyRules().finder.firstSecret(in: Data(sent.utf8), contentType: type, urlExtension: nil) != nil)
  }

  @Test func aSecretIsFoundByItsShapeInBodiesHeadersAndNames() async throws {
    var secrets = MadeUpSecrets(seed: 2)
    for (text, core) in secrets.shapes() {
      let files = try Scratch()
      let run = TestRun(in: files) { _ in
        HTTPReply(#"{"value":"\#(text)"}"#, type: "application/json", headers: ["X-Note": text])
      }
      let addresses =
        text.hasPrefix("https:")
        ? [text] : text.hasPrefix("-") ? [] : ["https://example.com/v/\(text)/a", "https://example.com/a?v=\(text)"]
      for address in addresses { _ = try await run.service().text(address) }
      _ = try await run.service().ask("/b", post: #"{"value":"\#(text)"}"#)
      #expect(try !(files.everything() + run.said).contains(core), "\(text.prefix(12))")
      for address in addresses {
        #expect(await (try files.service().failure(address.replacingOccurrences(of: core, with: "dummy"))) == nil)
      }
    }
  }

  @Test func wordsInACookieStayAsTheyAreElsewhere() async throws {
    let (files, body) = (try Scratch(), "America/New_York ada.lovelace")
    let fixtures = try TestRun(in: files) { _ in HTTPReply(body, headers: ["Set-Cookie": "tz=America/New_York"]) }
      .service()
    let paths = ["/a", "/time/America/New_York", "/users/ada.lovelace"]
    for path in paths { _ = try await fixtures.ask(path, ["Cookie": "username=ada.lovelace"]) }
    for path in paths { #expect(try await files.service().ask(path, ["Cookie": "username=dummy"]) == "200 " + body) }
    #expect(try await files.service().ask("/users/bob", ["Cookie": "username=dummy"]) == "miss")
  }

  @Test func aCredentialIsKnownHoweverItIsSent() async throws {
    var secrets = MadeUpSecrets(seed: 7)
    let value = secrets.opaque()
    for headers in [
      basic(value + ":"), ["Authorization": "Token token=\"\(value)\""],
      bearer(value).merging(["X-Session": value]) { $1 }, ["X-Session-Id": value],
    ] {
      let files = try Scratch()
      let run = TestRun(in: files) { _ in HTTPReply("Hello " + value, headers: ["Vary": "X-Session"]) }
      _ = try await run.service().ask("/a", headers)
      #expect(try !files.everything().contains(value))
    }
    let run = TestRun(in: try Scratch()) { _ in HTTPReply("ok") }
    _ = try await run.service().ask("/check/" + value)
    _ = try await run.service().ask("/me", bearer(value))
    #expect(run.files.replies.contains("api.example.com/check/{secret}~GET.txt"))
    #expect(try !run.files.everything().contains(value))
    #expect(try await run.files.service().ask("/check/" + value) == "200 ok")
  }

  @Test(arguments: [2, 3]) func anIgnoredParameterStillChoosesAFileWhosePathHasACredential(size: Int) async throws {
    var secrets = MadeUpSecrets(seed: 9)
    let value = secrets.opaque()
    let files = try Scratch(["fixtures.config.json": #"{"ignoreQuery": ["size"]}"#])
    for size in [2, 3] { try files.write("api.example.com/\(value)/card~GET~size=\(size).txt", "size \(size)") }
    let run = TestRun(in: files) { _ in HTTPReply("live") }
    for service in [try files.service(), try run.service()] {
      #expect(try await service.ask("/\(value)/card?size=\(size)", bearer(value)) == "200 size \(size)")
    }
  }

  @Test func aWildcardForASecretHidesNoRequestAndGivesNoOthersReply() async throws {
    var secrets = MadeUpSecrets(seed: 8)
    let (files, names) = (try Scratch(), [secrets.opaque(), secrets.opaque(), "settings"])
    let run = TestRun(in: files) { HTTPReply("\(names.firstIndex(of: $0.url.lastPathComponent) ?? -1)") }
    for service in [try run.service(), try files.service()] {
      for (index, name) in names.enumerated() { #expect(try await service.ask("/hooks/" + name) == "200 \(index)") }
    }
    #expect(try await files.service().ask("/hooks/other") == "miss")
  }

  @Test func bytesThatAreNotUTF8DoNotMoveAFinding() {
    let body = Data("https://a:".utf8) + Data(repeating: 0xFF, count: 30) + Data("@example.com/".utf8)
    #expect(KeyRules().secrets.redact(body: body, contentType: "text/plain").text == "https://example.com/")
  }

  @Test func aCredentialWithANULIsSearchedForWhole() {
    let value = "a" + String(repeating: "\0", count: 200) + "z"
    let known = KnownValues()
    known.add(value, named: "token")
    let search = SecretSearch(secrets: KeyRules().secrets, known: known)
    #expect(search.redact("a cat") == "a cat")
    #expect(search.redact("you sent \(value)!") == "you sent REDACTED!")
  }

  @Test func aJWTLosesOnlyItsSignature() async throws {
    var secrets = MadeUpSecrets(seed: 3)
    let (jwt, signature) = try #require(secrets.shapes().first { $0.text.hasPrefix("eyJ") })
    let parts = try await stored(jwt, type: "text/plain").pieces(separatedBy: ".")
    #expect(parts.dropLast() == jwt.pieces(separatedBy: ".").dropLast())
    #expect(parts[2] != signature)
  }

  @Test(arguments: ["Authorization", "X-Auth", "Cookie"]) func whatWasSentIsBlankedWhereverItComesBack(header: String)
    async throws
  {
    var secrets = MadeUpSecrets(seed: 4)
    let (value, files) = (secrets.opaque(12), try Scratch())
    let run = TestRun(in: files) { _ in HTTPReply("You sent \(value).", headers: ["X-Seen": value]) }
    let headers = [header: ["Authorization": "Bearer ", "Cookie": "session="][header, default: ""] + value]
    let fixtures = try run.service()
    for path in ["/a", "/b/\(value)", "/c?s=\(value)"] { _ = try await fixtures.ask(path, headers) }
    _ = try await fixtures.ask("/d", headers, post: #"{"note":"\#(value)"}"#)
    #expect(try !(files.everything() + run.said).contains(value))
    let dummies = headers.mapValues { $0.replacingOccurrences(of: value, with: "dummy") }
    for path in ["/a", "/b/dummy", "/c?s=dummy"] {
      #expect(try await files.service().ask(path, dummies) == "200 You sent REDACTED.")
    }
  }

  @Test(arguments: ["pass=@", "password1=@", "card%5Bnumber%5D=@", "grant_type=authorization_code&code=@"])
  func moreNamesAreSecretsInARequest(form: String) async throws {
    let files = try Scratch()
    _ = try await TestRun(in: files) { _ in HTTPReply("ok") }.service().ask(
      "/a?appid=hush7Qw2Lp9Zk4",
      post: form.replacingOccurrences(of: "@", with: form.hasPrefix("card") ? "hush4242x7Qw9Lk2" : "hush"))
    #expect(try !files.everything().contains("hush"))
    #expect(
      try await files.service().ask("/a?appid=dummy", post: form.replacingOccurrences(of: "@", with: "dummy"))
        == "200 ok")
  }
}
