import Foundation
import LocalResources
import TestSupport
import Testing

@Suite struct ManualTests {
  static let pages =
    ["README.md"]
    + ((try? FileManager.default.contentsOfDirectory(atPath: Project.root.path + "/docs")) ?? []).filter {
      $0.hasSuffix(".md")
    }.sorted().map {
      "docs/" + $0
    }

  /// Everything that `make test` or CI compiles and runs, without its indentation.
  static let code = ["Tests", "Examples/Gallery/Sources", "Examples/Gallery/Tests", ".ci/consumer"].flatMap { folder in
    ((try? FileManager.default.subpathsOfDirectory(atPath: Project.root.path + "/" + folder)) ?? []).filter {
      $0.hasSuffix(".swift")
    }
    .map { flattened((try? text(folder + "/" + $0)) ?? "") }
  }

  /// These two hold whole packages, which `.ci/follow` builds and runs.
  static let pagesWithExcerpts = pages.filter { $0 != "README.md" && $0 != "docs/tutorial.md" }

  @Test(arguments: pagesWithExcerpts) func everySwiftSampleIsCodeThatRuns(page: String) throws {
    for sample in try Self.blocks("swift", in: page).map(Self.flattened) {
      let isRun = Self.code.contains { strstr($0, sample) != nil }
      #expect(isRun, "\(sample)")
    }
  }

  @Test(arguments: pages) func everyLinkLeadsSomewhere(page: String) throws {
    for link in try Self.text(page).components(separatedBy: "](").dropFirst().map({ $0.cut(at: ")").head })
    where !link.contains("://") {
      let (file, anchor) = link.cut(at: "#")
      let target = file.isEmpty ? page : (page.hasPrefix("docs/") ? "docs/" : "") + file
      #expect(FileStamp(path: Project.root.path + "/" + target) != nil, "\(link)")
      guard let anchor else { continue }
      let headings = TextFile.lines(of: try Self.text(target)).filter { $0.hasPrefix("#") }
      #expect(
        headings.map {
          $0.lowercased().filter { $0.isLetter || $0.isNumber || " -".contains($0) }.trimmed.replacingOccurrences(
            of: " ", with: "-")
        }.contains(anchor), "\(link)")
    }
  }

  @Test func theSampleConfigurationAndSideFileAreRead() async throws {
    let files = try Scratch([
      "fixtures.config.json": Self.blocks("json", in: "docs/matching.md")[0], "example.com/users~POST.json": "{}",
      "example.com/users~POST.json.headers": Self.blocks("http", in: "docs/folder-format.md")[0],
    ])
    let response = try await files.service().data(for: request("POST", "https://example.com/users?utm_source=manual")).1
    #expect(response.statusCode == 201)
    #expect(response.value(forHTTPHeaderField: "Location") == "/users/7")
  }

  @Test func theSampleTemplatesAreTheExamplesOwn() async throws {
    let (blocks, photo) = (try Self.blocks("json", in: "docs/templates.md"), "api.example.com/photos/{id}~GET.json")
    #expect(
      try blocks.prefix(3)
        == [photo, "scenarios/liked/" + photo, "fixtures.config.json"].map { try Self.text("Fixtures/" + $0) }[...])
    let files = try Scratch(["fixtures.config.json": blocks[3], "api.example.com/a.txt": "a"])
    #expect(try await files.service().data(from: url("https://staging.example.com/a.txt")).0.text == "a")
  }

  @Test func theSampleRequestFileTakesNewValues() async throws {
    let files = try Scratch([
      "api.example.com/notes~POST.json": "{}",
      "api.example.com/notes~POST.json.request": Self.blocks("text", in: "docs/made-up-values.md")[0],
    ])
    for (age, isHit) in [(0, true), (3600, false)] {
      let address = "https://api.example.com/notes?sent=\(Int(Date().timeIntervalSince1970) - age)"
      let note = request("POST", address, body: #"{"text": "Milk", "id": "\#(UUID())"}"#)
      let reply = try? await files.service().data(for: note)
      #expect((reply != nil) == isHit)
    }
  }

  @Test func exactMatchingKeepsALooseFileToItsStub() async throws {
    let (files, stray) = (try Scratch(["user.json": "{}"]), request("GET", "https://elsewhere.example/user"))
    #expect(try await files.service().data(for: stray).0.text == "{}")
    try files.write("fixtures.config.json", Self.blocks("json", in: "docs/migrating.md")[0])
    let fixtures = try files.service()
    fixtures.stub("GET /me", .file("user.json"))
    #expect(await thrown(URLError.self) { try await fixtures.data(for: stray) }?.isFixtureMiss == true)
    #expect(try await fixtures.data(from: url("https://api.example.com/me")).0.text == "{}")
  }

  @Test func theSampleMissIsTheRealMessage() throws {
    let fixtures = try FixtureService(folder: Project.root.appendingPathComponent("Fixtures"), mode: .offline)
    let error = thrown(URLError.self) { try fixtures.fileURL(for: url("https://api.example.com/feed?page=3")) }
    let message = error?.localizedDescription.replacingOccurrences(
      of: Wording.shellWord(Project.root.path + "/Fixtures"), with: "/app/Fixtures")
    #expect(
      try message?.replacingOccurrences(of: Project.root.path, with: "/app")
        == Self.blocks("text", in: "docs/matching.md")[0].trimmed)
  }

  private static func text(_ path: String) throws -> String {
    try String(contentsOfFile: Project.root.path + "/" + path, encoding: .utf8)
  }

  private static func blocks(_ language: String, in page: String) throws -> [String] {
    try text(page).components(separatedBy: "```\(language)\n").dropFirst().map { $0.components(separatedBy: "```")[0] }
  }

  private static func flattened(_ code: String) -> String {
    TextFile.lines(of: code).map(\.trimmed).filter { !$0.isEmpty }.joined(separator: "\n")
  }
}
