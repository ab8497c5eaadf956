import Foundation
import TestSupport
import Testing

@testable import LocalResources
@testable import LocalResourcesCore

/// Each file holds its own path, so a reply says which file gave it.
private func folder(_ paths: [String]) throws -> Scratch {
  try Scratch(Dictionary(uniqueKeysWithValues: paths.map { ($0, $0) }))
}

@Suite struct MatchingTests {
  @Test func eachTierGivesWayToABetterOne() async throws {
    let ladder: [(String, FixtureTier)] = [
      ("cdn.example.com/img/cat.png~GET~w=200.png", .url), ("cdn.example.com/img/cat.png", .path), ("cat.png", .name),
      ("cat", .stem),
      ("cat.jpg", .stem),
    ]
    let files = try folder(ladder.map(\.0) + ["cat.css"])
    let fixtures = try files.service()
    for (path, tier) in ladder {
      #expect(try await fixtures.text("https://cdn.example.com/img/cat.png?w=200") == path)
      #expect(fixtures.journal.last?.tier == tier)
      try files.remove(path)
    }
    #expect(await fixtures.failure("https://cdn.example.com/img/cat.png?w=200")?.code == .resourceUnavailable)
  }

  static let tree = [
    "example.com/q~GET~a=1&b=2.json", "example.com/q~GET~b=2~a=1.json", "example.com/t~GET~t=1~t=2.json",
    "example.com/t~GET~t=2~t=1.json",
    "example.com/u/a@b", "example.com/a%2Fb~GET.json", "example.com/a/b~GET.json", "example.com/users~GET.json",
    "example.com/users/~GET.json", "example.com/users/1~GET.json", "example.com/users~GET~page=2.json",
    "example.com/users~POST.json",
    "example.com/720p/1.ts", "example.com/1080p/1.ts", "example.com/docs/index.html", "example.com/my file.txt",
    "example.com/café.txt",
    "example.com/a+b.txt", "example.com/icon~ipad.png", "example.com/data.json", "example.com/three.js/core.js",
    "https:/old.example.com/a/b.png",
    "http:/old.example.com:8080/c.png", "Upper.Example.com/a.png", "users.json", "login", "login~POST.json", "logo.png",
    "dark/logo.png",
    "deep/er/logo.png", "avatar", "jquery.min.css", "page.json", "secret.json.headers", "secret.json.request",
    ".hidden.png", ".git/x.png",
    "fixtures.txt", "scenarios/other/special.png", "en.lproj/greeting.txt",
  ]

  @Test(
    arguments: [
      ("GET", "/q?a=1&b=2", "example.com/q~GET~b=2~a=1.json"), ("GET", "/q?b=2&a=1", "example.com/q~GET~b=2~a=1.json"),
      ("GET", "/t?t=1&t=2", "example.com/t~GET~t=1~t=2.json"), ("GET", "/t?t=2&t=1", "example.com/t~GET~t=2~t=1.json"),
      ("GET", "/u/a%40b", "example.com/u/a@b"), ("GET", "/u/a@b", "example.com/u/a@b"),
      ("GET", "/a%2Fb", "example.com/a%2Fb~GET.json"), ("GET", "/a%2fb", "example.com/a%2Fb~GET.json"),
      ("GET", "/a/b", "example.com/a/b~GET.json"),
      ("GET", "/users", "example.com/users~GET.json"), ("GET", "/users/", "example.com/users/~GET.json"),
      ("GET", "/users/1", "example.com/users/1~GET.json"),
      ("GET", "/users?page=2", "example.com/users~GET~page=2.json"),
      ("GET", "/users?page=3", nil), ("POST", "/users", "example.com/users~POST.json"),
      ("GET", "/v2/users", "users.json"),
      ("GET", "/x/../users/./1#top", "example.com/users/1~GET.json"),
      ("GET", "HTTPS://user:pw@EXAMPLE.com:443/users", "example.com/users~GET.json"),
      ("GET", "/720p/1.ts", "example.com/720p/1.ts"), ("GET", "/1080p/1.ts", "example.com/1080p/1.ts"),
      ("GET", "/480p/1.ts", nil),
      ("GET", "/720p/1.ts?cache=9", "example.com/720p/1.ts"), ("GET", "/data.json?v=2", nil),
      ("POST", "/data.json", nil), ("GET", "/DATA.json", nil),
      ("GET", "http://example.com/data.json", "example.com/data.json"),
      ("GET", "http://example.com:8080/data.json", nil),
      ("GET", "/docs/", "example.com/docs/index.html"), ("GET", "/my%20file.txt", "example.com/my file.txt"),
      ("GET", "/cafe%CC%81.txt", "example.com/café.txt"), ("GET", "/a+b.txt", "example.com/a+b.txt"),
      ("GET", "/a%2Bb.txt", nil),
      ("GET", "/icon~ipad.png", "example.com/icon~ipad.png"),
      ("GET", "/three.js/core.js", "example.com/three.js/core.js"),
      ("GET", "https://old.example.com/a/b.png", "https:/old.example.com/a/b.png"),
      ("GET", "http://old.example.com:8080/c.png", "http:/old.example.com:8080/c.png"),
      ("GET", "https://upper.example.com/a.png", "Upper.Example.com/a.png"),
      ("POST", "/login", "login~POST.json"), ("PUT", "/login", nil), ("GET", "/login", "login"),
      ("GET", "/logo.png", "logo.png"),
      ("GET", "/theme/dark/logo.png", "dark/logo.png"),
      ("GET", "/er/logo.png", "deep/er/logo.png"), ("GET", "/avatar", "avatar"), ("GET", "/avatar.jpg", "avatar"),
      ("GET", "/logo", "logo.png"),
      ("GET", "/logo.webp", "logo.png"), ("GET", "/logo.css", nil), ("GET", "/jquery.min.js", nil),
      ("GET", "/page.xml", nil),
      ("GET", "/greeting.txt", "en.lproj/greeting.txt"), ("GET", "/secret.json.headers", nil),
      ("GET", "/secret.json.request", nil),
      ("GET", "/.hidden.png", nil), ("GET", "/.git/x.png", nil), ("GET", "/fixtures.txt", nil),
      ("GET", "/special.png", nil),
    ] as [(String, String, String?)])
  func answersFromTheRightFile(method: String, address: String, file: String?) async throws {
    let files = try folder(Self.tree)
    let sent = request(method, address.hasPrefix("/") ? "https://example.com" + address : address)
    if let file {
      #expect(try await files.service().text(sent) == file)
    } else {
      #expect(try await files.service().failure(sent)?.problem == .miss)
    }
  }

  @Test func noURLReadsOutsideTheFolder() async throws {
    let outer = try folder(["outside.txt", "in/example.com/a.txt"])
    let fixtures = try FixtureService(folder: outer.url.appendingPathComponent("in"), mode: .offline)
    for path in ["/../../outside.txt", "/%2E%2E/%2E%2E/outside.txt", "/..%2F..%2Foutside.txt"] {
      #expect(await fixtures.failure("https://example.com" + path)?.problem == .miss)
    }
    #expect(await fixtures.failure("https://../outside.txt")?.problem == .miss)
  }

  @Test func linksAreFollowedAndLoopsEnd() async throws {
    let (elsewhere, files) = (try folder(["real.png", "dir/inner.png"]), try Scratch())
    for (name, target) in [
      "linked.png": elsewhere.path + "/real.png", "example.com": elsewhere.path + "/dir", "loop": files.path,
    ] {
      try FileManager.default.createSymbolicLink(atPath: files.path + "/" + name, withDestinationPath: target)
    }
    #expect(try await files.service().text("https://example.org/linked.png") == "real.png")
    #expect(try await files.service().text("https://example.com/inner.png") == "dir/inner.png")
    #expect(
      message { try files.store([(request("GET", "https://example.com/new.png"), "")]) }.contains("is a file or a link")
    )
    #expect(elsewhere.files == ["dir/inner.png", "real.png"])
  }

  @Test func aBetterTierWinsOverAnEarlierRootButAScenarioWinsOverAll() async throws {
    let first = try folder(["a.png", "first/b.png", "scenarios/dark/a"])
    let second = try folder(["example.com/a.png", "b.png"])
    let plain = try FixtureService(folders: [first.url, second.url], mode: .offline)
    #expect(try await plain.text("https://example.com/a.png") == "example.com/a.png")
    #expect(try await plain.text("https://example.com/b.png") == "first/b.png")

    let dark = try FixtureService(folders: [first.url, second.url], mode: .offline, options: .init(scenario: "dark"))
    #expect(try await dark.text("https://example.com/a.png") == "scenarios/dark/a")
    #expect(try await dark.text("https://example.com/b.png") == "first/b.png")
    #expect(message { _ = try first.service(options: .init(scenario: "drak")) }.contains("Did you mean 'dark'?"))
  }

  @Test(arguments: [
    ["a/x.png", "b/x.png"], ["x.jpg", "x.gif"], ["example.com/x.png", "example.com/x.png~GET.png"],
    ["example.com/x.png", "example.com/%78.png"],
  ])
  func aTieNamesTheFilesAndNeverReachesTheNetwork(paths: [String]) async throws {
    let (files, network) = (try folder(paths), FakeTransport { _ in HTTPReply("network") })
    let error = try #require(await files.service(.online, transport: network).failure("https://example.com/x.png"))
    #expect(paths.allSatisfy { error.localizedDescription.contains(files.path + "/" + $0) })
    #expect(network.requests.current.isEmpty)
  }

  @Test func aFileForThisBodyWinsOverOneForAnyBody() async throws {
    let files = try folder(["example.com/find~POST.json"])
    let post = { request("POST", "https://example.com/find", body: $0) }
    try files.store([(post(#"{"a":1,"id":9007199254740993}"#), "exact"), (post("x=1&y=2"), "form")])
    let fixtures = try files.service()
    #expect(try await fixtures.text(post(#" { "id": 9007199254740993, "a": 1.0 } "#)) == "exact")
    #expect(try await fixtures.text(post(#"{"a":1,"id":9007199254740992}"#)) == "example.com/find~POST.json")
    #expect(try await fixtures.text(post("y=2&x=1")) == "form")
  }

  @Test func multipartBoundariesAndIgnoredFieldsDoNotMatter() throws {
    let multipart = { (boundary: String, content: String) in
      let body = "--\(boundary)\r\nContent-Disposition: form-data; name=\"f\"\r\n\r\n\(content)\r\n--\(boundary)--"
      return try key(
        request(
          "POST", "https://example.com/", body: body,
          headers: ["Content-Type": "multipart/form-data; boundary=\"\(boundary)\""]))
    }
    #expect(try multipart("one", "x") == multipart("two", "x"))
    #expect(try multipart("one", "x") != multipart("one", "y"))

    let json = {
      try key(
        request("POST", "https://example.com/", body: $0), rules: .init(ignoreBodyFields: ["nonce", "meta.sent"]))
    }
    #expect(try json(#"{"a":{"nonce":1},"meta":{"sent":1}}"#) == json(#"{"a":{"nonce":2},"meta":{"sent":[2]}}"#))
    #expect(try json(#"{"sent":1}"#) != json(#"{"sent":2}"#))
  }

  @Test func aSignedURLIsOneFixtureAndLeavesNoValueOnDisk() async throws {
    let files = try Scratch()
    let signed = { (n: Int) in
      request("GET", "https://example.com/a.json?X-Amz-Signature=sig\(n)&X-Amz-Date=\(n)&page_token=p")
    }
    #expect(try files.store([(signed(1), "a")]) == ["example.com/a.json~GET~page_token=p.json"])
    #expect(try await files.service().text(signed(2)) == "a")
    #expect(try !files.everything().contains("sig1"))
  }

  @Test func exactMatchingLeavesOnlyTheURLTier() async throws {
    let files = try folder(["example.com/a.png", "b.png"])
    try files.write("fixtures.config.json", #"{"format": 1, "matching": "exact"}"#)
    #expect(try await files.service().text("https://example.com/a.png") == "example.com/a.png")
    for path in ["a.png?w=1", "b.png"] {
      #expect(try await files.service().failure("https://example.com/" + path)?.problem == .miss)
    }
  }

  @Test func filesAddedOrEditedMeanwhileAreFound() async throws {
    let files = try folder((0..<40).flatMap { ["example.com/\($0).txt", "loose\($0)/\($0).png"] })
    let fixtures = try files.service()
    for number in 0..<40 {
      #expect(try await fixtures.text("https://example.com/\(number).txt") == "example.com/\(number).txt")
    }
    #expect(try await fixtures.text("https://example.com/loose7/7.png") == "loose7/7.png")
    for (path, address) in [
      ("example.com/new.txt", "new.txt"), ("loose9/new.png", "new.png"), ("example.com/1.txt", "1.txt"),
    ] {
      try files.write(path, "fresh")
      #expect(try await fixtures.text("https://example.com/" + address) == "fresh")
    }
  }

  @Test func anEditIsSeenAfterTheFileHasBeenCached() async throws {
    let files = try Scratch([
      "example.com/a.txt": "old", "example.com/b.txt": "b", "example.com/b.txt.headers": "HTTP/1.1 201",
    ])
    let fixtures = try files.service()
    // Only what has stood still for a moment is kept.
    try await Task.sleep(for: .milliseconds(50))
    for name in ["a", "b", "a", "b"] { _ = try await fixtures.text("https://example.com/\(name).txt") }
    for (name, text) in [("a.txt", "new"), ("b.txt.headers", "HTTP/1.1 202")] {
      try FileHandle(forWritingTo: files.url.appendingPathComponent("example.com/" + name)).write(
        contentsOf: Data(text.utf8))
    }
    try files.write("example.org/c.txt", "c")
    #expect(
      try await [fixtures.text("https://example.com/a.txt"), fixtures.text("https://example.org/c.txt")] == [
        "new", "c",
      ])
    #expect(try await fixtures.data(from: url("https://example.com/b.txt")).1.statusCode == 202)
  }

  @Test func theURLTierNeverWalksTheTree() async throws {
    // A walk would refuse a tree this deep.
    let files = try folder(["example.com/a.txt", String(repeating: "d/", count: FixtureTree.depthLimit + 2) + "x"])
    #expect(try await files.service().text("https://example.com/a.txt") == "example.com/a.txt")
    #expect(
      try await files.service().failure("https://example.com/x")?.localizedDescription.contains("folders deep") == true)
  }

  @Test func redirectsPassBetweenFixturesAndTheNetwork() async throws {
    let files = try Scratch([
      "example.com/start~GET.txt": "", "example.com/start~GET.txt.headers": "HTTP/1.1 302\nLocation: /live",
      "example.com/end.txt": "end",
    ])
    let network = FakeTransport { _ in HTTPReply("", status: 301, headers: ["Location": "https://example.com/end.txt"])
    }
    let fixtures = try files.service(.online, transport: network)
    let (data, response) = try await fixtures.data(from: url("https://example.com/start"))
    #expect(data.text == "end")
    #expect(response.url == url("https://example.com/end.txt"))
    #expect(fixtures.journal.map(\.tier) == [.url, .network, .url])
  }

  @Test func fileURLFollowsStoredRedirectsAndMovesNothingOn() async throws {
    let files = try folder([
      "example.com/job~GET.json", "example.com/job~GET~2.json", "example.com/old", "example.com/gone",
    ])
    try files.write("example.com/old.headers", "HTTP/1.1 301\nLocation: job")
    try files.write("example.com/gone.headers", "HTTP/1.1 404")
    let fixtures = try files.service()
    #expect(try fixtures.fileURL(for: url("https://example.com/old")).path == files.path + "/example.com/job~GET.json")
    #expect(try await fixtures.text("https://example.com/job") == "example.com/job~GET.json")
    #expect(message { _ = try fixtures.fileURL(for: url("https://example.com/gone")) }.contains("status 404"))
    #expect(message { _ = try fixtures.fileURL(for: url("https://example.com/none")) }.contains("No fixture answers"))
  }
}
