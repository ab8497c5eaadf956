import Foundation
import TestSupport
import Testing

@testable import LocalResources
@testable import LocalResourcesCore

@Suite struct PlaceholderTests {
  private let files: Scratch

  init() throws {
    files = try Scratch(["fixtures.config.json": #"{"placeholders": true, "ignoreQuery": ["w"]}"#, "real.png": "real"])
  }

  private func size(of png: Data) -> String {
    [16, 20].map { String(png[$0..<$0 + 4].reduce(0) { $0 << 8 | Int($1) }) }.joined(separator: "x")
  }

  private static let sizes = [
    ("a.jpg?w=300&h=200", "300x200"), ("300x200/a.png", "300x200"), ("a_64x48.webp", "64x48"),
    ("a.png?size=10x20", "10x20"),
    ("600x500bb.jpg", "600x500"), ("a.png?height=7", "7x7"), ("a.png?s=40", "40x40"), ("0x12ab34.png", "256x256"),
    ("7x48213Kq.jpg", "256x256"), ("a.png?w=0", "256x256"), ("1x1.gif", "1x1"), ("8192x8192.png", "8192x8192"),
  ]

  @Test(arguments: sizes) func theSizeComesFromTheURL(path: String, wanted: String) async throws {
    let fixtures = try files.service()
    let (png, response) = try await fixtures.data(from: url("https://cdn.example.com/" + path))
    #expect(size(of: png) == wanted)
    #expect(response.mimeType == "image/png")
    #expect(png.count < 300 + 12 * (Int(wanted.cut(at: "x").tail ?? "") ?? 0))
    #expect(fixtures.journal[0].tier == .stub)
    #expect(fixtures.journal[0].isPlaceholder)
  }

  @Test func thePixelsDependOnTheURLAlone() async throws {
    let fixtures = try files.service()
    let address = url("https://cdn.example.com/a.png")
    let png = try await fixtures.data(from: address).0
    let chunk = try #require(png.range(of: Data("IDAT".utf8)))
    let pixels = try #require(ContentCoding.deflate.decode(png[chunk.upperBound...].dropLast(16), limit: 1 << 20))
    #expect(Digest.of(png[..<(chunk.lowerBound - 4)] + pixels) == "53066fdbbb89e750")
    #expect(try await fixtures.data(from: url("https://cdn.example.com/b.png")).0 != png)
    #expect(try Data(contentsOf: fixtures.fileURL(for: address)) == png)
    #expect(try await fixtures.ask("/real.png") == "200 real")
    #expect(await fixtures.failure("https://cdn.example.com/8193x1.png")?.message.contains("over 8192 pixels") == true)
  }

  @Test func aTemporaryFileGoesWithItsService() throws {
    let file = try files.service().fileURL(for: url("https://cdn.example.com/a.png"))
    #expect(file.pathExtension == "png")
    #expect(FileStamp(path: file.path) == nil)
  }

  private static let requests = [
    ("GET", "/users", "*/*", false), ("GET", "/a.json", "image/*", false), ("GET", "/a.svg", "*/*", false),
    ("GET", "/a.png", "application/json", false), ("GET", "/a.png", "application/json, */*", false),
    ("GET", "/a.png", "text/plain, application/json, */*", false), ("GET", "/u", "image/png;q=0, text/csv", false),
    ("GET", "/u", "image/png;q=0", false), ("POST", "/a.png", "*/*", false),
    ("GET", "/page", "text/html,image/webp,*/*", false),
    ("GET", "/a.mp4", "*/*", false),
    ("GET", "/u/7", "image/avif,*/*", true), ("HEAD", "/a.JPG", "*/*", true),
  ]

  @Test(arguments: requests) func aRequestForDataNeverGetsOne(
    method: String, path: String, accept: String, isPicture: Bool
  ) async throws {
    let stubbed = try FixtureService(folders: [], mode: .offline)
    for pattern in ["*", "/**", "GET /*"] { stubbed.stub(pattern, .placeholder) }
    for fixtures in [stubbed, try files.service()] {
      let error = await fixtures.failure(request(method, "https://cdn.example.com" + path, headers: ["Accept": accept]))
      #expect(error?.isFixtureMiss == (isPicture ? nil : true))
    }
  }

  @Test func aStubThatNamesThePlaceNeedsNoExtension() async throws {
    let fixtures = try FixtureService(folders: [], mode: .offline)
    fixtures.stub("/u/:id", .text("data"))
    fixtures.stub("/u/:id", .placeholder)
    #expect(try await size(of: fixtures.data(from: url("https://api.example.com/u/7?s=9")).0) == "9x9")
    #expect(try await fixtures.ask("/u/7", ["Accept": "application/json"]) == "200 data")
  }

  @Test func aPreviewNeverThrowsAndSaysWhatIsWrong() async throws {
    let plain = try Scratch(["a.txt": "a"])
    let variables = Environment(["FIXTURES_PATH": plain.path])
    let preview = FixtureService.forPreview(bundle: nil, scenario: nil, environment: variables)
    #expect(try await preview.ask("/a.txt") == "200 a")
    #expect(try await preview.ask("/b.txt") == "miss")
    #expect(try await size(of: preview.data(from: url("https://cdn.example.com/a.jpg?w=5")).0) == "5x5")
    let broken = FixtureService.forPreview(bundle: nil, scenario: "none", environment: variables)
    #expect(await broken.failure("https://api.example.com/a.txt")?.message.contains("no scenario 'none'") == true)
  }
}
