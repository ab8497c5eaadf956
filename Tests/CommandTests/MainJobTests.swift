import Foundation
import LocalResources
import TestSupport
import Testing

@Suite struct MainJobTests {
  private static let fonts = [
    "/usr/share/fonts/truetype/dejavu/DejaVuSans.ttf", "/System/Library/Fonts/Supplemental/Arial.ttf",
  ]

  private func app(_ urls: [String], in workspace: Workspace, environment: [String: String] = [:]) async throws
    -> [String]
  {
    let output = try await Subprocess.run(
      [Project.product("OneLineApp")] + urls, in: workspace.scratch.url, environment: environment)
    #expect(output.status == 0, "\(output.err)")
    return TextFile.lines(of: output.out)
  }

  @Test func whatWasPrefetchedLoadsByteForByteWithTheServerGone() async throws {
    let (nginx, workspace) = (try await Nginx(), try Workspace())
    let photos = Project.root.appendingPathComponent("Fixtures/cdn.example.com/photos")
    let font = try #require(Self.fonts.first { FileStamp(path: $0) != nil }, "Install fonts-dejavu-core.")
    var random = SeededGenerator(seed: 2)
    let files: [(name: String, type: String, bytes: Data)] = [
      ("img/hills.png", "image/png", try Data(contentsOf: photos.appendingPathComponent("hills.png"))),
      ("img/waves.jpg", "image/jpeg", try Data(contentsOf: photos.appendingPathComponent("waves.jpg"))),
      ("sans.ttf", "font/ttf", try Data(contentsOf: URL(fileURLWithPath: font))),
      ("feed.json", "application/json", Data("[\((0..<500).map { #"{"id":\#($0)}"# }.joined(separator: ","))]".utf8)),
      ("film.mp4", "video/mp4", random.data(count: 6_000_000)),
    ]
    for file in files { try nginx.www.write(file.name, file.bytes) }
    let urls = [nginx.http, nginx.https].flatMap { origin in files.map { origin + "/" + $0.name } }
    let head = try await Subprocess.run(["curl", "-sI", "--compressed", nginx.http + "/feed.json"])
    #expect(head.out.contains("Content-Encoding: gzip"))

    try await workspace.run("add", "--cacert", nginx.certificateAuthority, more: urls)
    #expect(nginx.log.count { $0.contains("HTTP/2.0") } == files.count)

    try nginx.www.write("live.txt", "from the network")
    let live = [nginx.https + "/live.txt"]
    #expect(
      try await app(live, in: workspace, environment: ["CURL_CA_BUNDLE": nginx.certificateAuthority]) == [
        "200 text/plain"
      ])
    #expect(try workspace.scratch.text("0") == "from the network")
    #expect(try await app(live, in: workspace) == ["URLError \(URLError.serverCertificateUntrusted.rawValue)"])

    try await nginx.stop()
    let seen = try await app(urls + live, in: workspace)
    #expect(seen == (files + files).map { "200 " + $0.type } + ["URLError \(URLError.cannotConnectToHost.rawValue)"])
    for (index, file) in (files + files).enumerated() { #expect(try workspace.scratch.data("\(index)") == file.bytes) }
    try await workspace.run("verify")
  }

  @Test func theOneLineSaysWhereItLookedAndLogsWhatAnswered() async throws {
    let folder = try Scratch()
    let run = {
      try await Subprocess.run(
        [Project.product("OneLineApp"), "https://example.com/a.txt"], in: folder.url,
        environment: ["FIXTURES_MODE": "offline", "FIXTURES_LOG": "1"])
    }
    let lost = try await run()
    #expect(lost.out.hasPrefix("URLError"))
    #expect(lost.err.contains("\(folder.path)/Fixtures does not exist"))
    try folder.write("Fixtures/a.txt", "a")
    #expect(
      try await run().err == "[fixtures] GET https://example.com/a.txt -> 200 (name: \(folder.path)/Fixtures/a.txt)\n")
  }

  @Test func aURLThatFailsLeavesNoFileAndTheOthersAreKept() async throws {
    let (nginx, workspace) = (try await Nginx(), try Workspace())
    let cutting = try ScriptedServer { _, connection in
      connection.sendHead(200, ["Content-Length: 100"])
      connection.send("short")
    }
    let closed = try ScriptedServer.bindFreePort()
    defer { close(closed.descriptor) }
    try nginx.www.write("a.txt", "a")
    let output = try await workspace.run(
      nginx.http + "/a.txt", nginx.http + "/b.txt", nginx.https + "/a.txt", cutting.origin + "/c.txt",
      "http://127.0.0.1:\(closed.port)/d.txt", "--retries", "0", status: 1)
    for cause in ["404 Not Found", "--cacert", "transfer was cut", "connect", "1 added, 4 failed"] {
      #expect(output.err.contains(cause))
    }
    #expect(workspace.fixtures == ["a.txt"])
    #expect(try workspace.text("fixtures.txt") == nginx.http + "/a.txt\n")
    #expect(TextFile.lines(of: try workspace.text("fixtures.lock")).count == 3)
  }
}
