import Foundation
import TestSupport
import Testing

@testable import LocalResources
@testable import LocalResourcesCore

@Suite struct SideFileTests {
  static let text = "HTTP/2 201\nContent-Type: application/problem+json\nX-Name: café\nX-Tag: a\nX-Tag: b\n"
  static let latin = Data(text.unicodeScalars.map { UInt8($0.value) })

  @Test(arguments: [
    Data(text.utf8), Data([0xEF, 0xBB, 0xBF]) + Data(text.utf8),
    Data(text.replacingOccurrences(of: "\n", with: "\r\n").utf8),
    Data(text.replacingOccurrences(of: "\n", with: "\r").utf8),
    Data(("\n# note\n" + text.replacingOccurrences(of: "\n", with: " \n\n")).utf8),
    text.data(using: .utf16)!, ("\u{FEFF}" + text).data(using: .utf16BigEndian)!, latin,
    Data(text.lowercased().utf8),
    Data(
      ("HTTP/1.1 100 Continue\r\n\r\nHTTP/1.1 302 Found\r\nLocation: /x\r\n\r\n" + text
        + "Content-Encoding: gzip\nContent-Length: 999").utf8),
  ])
  func readsAsPeopleAndCurlSaveIt(contents: Data) async throws {
    let files = try Scratch(["a.json": "{}"])
    try files.write("a.json.headers", contents)
    let response = try await files.service().data(from: url("https://example.com/a.json")).1
    #expect(response.statusCode == 201)
    #expect(response.mimeType == "application/problem+json")
    #expect(response.expectedContentLength == 2)
    #expect(
      ["X-Name", "X-Tag", "Location", "Content-Encoding"].map(response.value(forHTTPHeaderField:)) == [
        "café", "a, b", nil, nil,
      ])
  }

  @Test(arguments: [String.Encoding.utf16BigEndian, .utf16LittleEndian, .utf32])
  func anotherWideEncodingIsNamed(encoding: String.Encoding) async throws {
    let files = try Scratch(["a.json": "{}"])
    try files.write("a.json.headers", try #require(Self.text.data(using: encoding)))
    let error = try await files.service().failure("https://example.com/a.json")
    #expect(error?.message.contains("UTF-16, UTF-32 or no text at all. Save it as UTF-8.") == true)
  }

  @Test func anyOtherFileInWindows1252IsToldItsLine() {
    let error = thrown(FixtureError.self) { try TextFile.decode(Self.latin, name: "a") }
    #expect(error?.description == "a, line 3: this is in another encoding, such as Windows-1252. Save it as UTF-8.")
  }

  @Test func theSuffixMayBeInCapitals() async throws {
    let files = try Scratch(["a.json": "{}", "a.json.HEADERS": "HTTP/1.1 404"])
    #expect(try await files.service().data(from: url("https://example.com/a.json")).1.statusCode == 404)
  }

  @Test(arguments: [
    ("a.png.headers", "X: 1\nnonsense", "a.png.headers, line 2"), ("a.png.headers", "HTTP/1.1 OK", "three digits"),
    ("a.png.headers", "HTTP/1.1 100", "no reply"),
    ("a.png.headers", "Fixture-Dealy: 1s", "Did you mean 'Fixture-Delay'?"),
    ("a.png.headers", "Fixture-Delay: 300", "300ms"), ("a.png.headers", "Fixture-Error: timeout", "timedOut"),
    ("a.png.headers", "ab\0\0cd", "Save it as UTF-8"),
    ("a.png", "version https://git-lfs.github.com/spec/v1\noid sha256:0\nsize 1\n", "git lfs pull"),
  ])
  func anUnreadableFixtureFailsWithItsCauseAndStaysOffTheNetwork(name: String, contents: String, cause: String)
    async throws
  {
    let (files, network) = (try Scratch(["a.png": "image"]), FakeTransport { _ in HTTPReply("network") })
    try files.write(name, contents)
    let text = try await files.service(.online, transport: network).failure("https://example.com/a.png")?
      .localizedDescription
    #expect(text?.contains(cause) == true, "\(text ?? "")")
    #expect(text?.contains(name) == true, "\(text ?? "")")
    #expect(network.requests.current.isEmpty)
  }

  @Test func aPipeOrABrokenLinkFailsInsteadOfHanging() async throws {
    let files = try Scratch()
    #expect(mkfifo(files.path + "/pipe.png", 0o600) == 0)
    #expect(symlink("nowhere", files.path + "/link.png") == 0)
    for name in ["pipe.png", "link.png"] {
      #expect(
        try await files.service().failure("https://example.com/" + name)?.localizedDescription.contains(name) == true)
    }
  }

  @Test(arguments: [
    ("a.css", "a.css", "text/css"), ("gif", "gif.png", "image/gif"), ("b", "b.json", "application/json"),
    ("c", "c", "application/octet-stream"),
  ])
  func contentTypeComesFromExtensionThenBytesThenURL(file: String, asked: String, type: String) async throws {
    let files = try Scratch([file: file == "b" || file == "c" ? "{}" : "GIF89a"])
    #expect(try await files.service().data(from: url("https://example.com/" + asked)).1.mimeType == type)
  }
}

@Suite struct SetUpTests {
  @Test(arguments: [
    (#"{"ignorequery": []}"#, "Did you mean 'ignoreQuery'?"), (#"{"format": 4, "new": 1}"#, "Update LocalResources"),
    (#"{"redact": "pin"}"#, "must be a list"), (#"{"matching": "loose"}"#, "\"exact\""),
    ("{“keep”: []}", "straight quotes"), ("[]", "one object"),
  ])
  func aBadConfigurationNamesItsFault(contents: String, cause: String) throws {
    let files = try Scratch(["fixtures.config.json": contents])
    let text = message { _ = try files.service() }
    #expect(text.contains(cause), "\(text)")
    #expect(text.contains("fixtures.config.json"), "\(text)")
  }

  @Test func theModeVariableWinsUnlessCodeOptsOut() throws {
    let files = try Scratch()
    #expect(try files.service(.online, environment: ["FIXTURES_MODE": "Offline"]).mode == .offline)
    #expect(
      try files.service(.online, options: .init(ignoresModeVariable: true), environment: ["FIXTURES_MODE": "offline"])
        .mode == .online)
    #expect(
      message { _ = try files.service(environment: ["FIXTURES_MODE": "ofline"]) }.contains("Did you mean 'offline'?"))
  }

  @Test func thePathVariableNamesTheRootsInOrder() async throws {
    let (first, second) = (try Scratch(["a.txt": "first"]), try Scratch(["a.txt": "second", "b.txt": "b"]))
    var options = FixtureOptions()
    options.environment = Environment(["FIXTURES_PATH": first.path + ":" + second.path])
    let fixtures = try FixtureService(mode: .offline, options: options)
    #expect(
      try await [fixtures.text("https://example.com/a.txt"), fixtures.text("https://example.com/b.txt")] == [
        "first", "b",
      ])
    #expect(
      message { _ = try FixtureService(folder: first.url.appendingPathComponent("absent")) }.contains(
        "no fixture folder at \(first.path)/absent"))
  }

  @Test func aRelativePathMayClimb() {
    let parent = (FileManager.default.currentDirectoryPath as NSString).deletingLastPathComponent
    #expect(FixtureRoot(path: "../Fixtures").path == (parent as NSString).appendingPathComponent("Fixtures"))
  }

  @Test func aBundleOffersItsFixturesFolderAndItsTopLevelFiles() async throws {
    let files = try Scratch(["Fixtures/example.com/a.txt": "a", "b.txt": "b", "Other/c.txt": "c"])
    let fixtures = try FixtureService(bundle: #require(Bundle(path: files.path)), mode: .offline)
    #expect(
      try await [fixtures.text("https://example.com/a.txt"), fixtures.text("https://example.com/b.txt")] == ["a", "b"])
    #expect(await fixtures.failure("https://example.com/c.txt")?.problem == .miss)
  }

  @Test(arguments: [
    ["~GET.html": ""], ["a.png": "", "fixtures.lock": "https://example.com/a.png example.com/a.png 00 0\n"],
  ])
  func aFlattenedBundleIsAnError(contents: [String: String]) throws {
    let files = try Scratch(contents)
    #expect(message { _ = try FixtureService(bundle: Bundle(path: files.path)!) }.contains(#".copy("Fixtures")"#))
  }
}

@Suite struct WriterTests {
  @Test func aNewFolderGetsAttributesAndNothingElseIsLeft() throws {
    let files = try Scratch()
    try files.store([(request("GET", "https://example.com/a"), "{}")])
    #expect(files.files == [".gitattributes", "example.com/a~GET.json"])
    #expect(try files.text(".gitattributes") == "* -text\nfixtures.txt merge=union\nfixtures.lock merge=union\n")
  }

  @Test func aNewTypeReplacesTheOldFileAndItsSideFile() throws {
    let files = try Scratch([
      "example.com/a~GET.json": "{}", "example.com/a~GET.json.headers": "HTTP/1.1 500",
      "example.com/a~GET~2.json": "{}",
    ])
    try files.store([(request("GET", "https://example.com/a"), "<p>")], type: "text/html")
    #expect(files.files == ["example.com/a~GET.html"])
  }

  @Test func anInterruptedCommitIsNoticedAndFinished() async throws {
    // As a writer leaves it that died after moving the body and before its side file.
    let files = try Scratch([
      "example.com/a.txt": "new", "example.com/a.txt.headers": "X-Version: old",
      ".fixtures-staging-1/2": "X-Version: new",
      ".fixtures-pending":
        "example.com/a.txt\0.fixtures-staging-1/1\0example.com/a.txt.headers\0.fixtures-staging-1/2\0",
    ])
    #expect(
      message { _ = try files.service().fileURL(for: url("https://example.com/a.txt")) }.contains("was interrupted"))
    #expect(
      try await files.service().data(from: url("https://example.com/a.txt")).1.value(forHTTPHeaderField: "X-Version")
        == "new")
    try files.store([])
    #expect(try FileManager.default.contentsOfDirectory(atPath: files.path) == ["example.com"])
  }

  @Test func aBodyIsNeverServedWithAnotherSideFile() async throws {
    let files = try Scratch()
    let write: @Sendable (Int) throws -> Void = { version in
      let writer = try FixtureWriter(root: FixtureRoot(path: files.path), rules: KeyRules(), isDurable: false)
      let headers: HTTPHeaders = [
        "X-Version": "\(version)", "Content-Type": version % 3 == 0 ? "text/plain" : "text/html",
      ]
      let reply = StagedReply(
        status: 200, headers: headers, body: try writer.stage(Data("\(version)".utf8)), detail: .all)
      let key = try key(request("GET", "https://example.com/a"))
      try writer.commit {
        try $0.delete($0.files(for: key))
        try $0.place(reply, for: key)
      }
    }
    try write(0)
    let (fixtures, done, isEnough) = (try files.service(), Promise<Void>(), Synchronized(false))
    Thread.detachNewThread {
      done.resolve(
        Result { for version in (1...).lazy.prefix(while: { _ in !isEnough.current }) { try write(version) } })
    }
    defer { isEnough.withLock { $0 = true } }
    // The writer goes on until the reader has met 50 versions, however late that gets its turns.
    var seen = Set<String>()
    while seen.count < 50 && !done.isResolved {
      let (data, response) = try await fixtures.data(from: url("https://example.com/a"))
      #expect(data.text == response.value(forHTTPHeaderField: "X-Version"))
      seen.insert(data.text)
    }
    isEnough.withLock { $0 = true }
    try await done.value()
  }
}
