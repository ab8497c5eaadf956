import Foundation
import LocalResources
import TestSupport
import Testing

@Suite struct ServedGeneratedReplyTests {
  private let files = [
    "fixtures.config.json": #"{"placeholders": true, "aliases": {"b.test": "a.test"}}"#,
    "a.test/u/{id}~GET.json": #"{"link": "https://b.test/u/{{path.id}}", "n": 1}"#,
    "a.test/u/{id}~GET.json.headers": "Fixture-Template: yes",
  ]

  @Test func theServerFillsPatchesAndThenRewrites() async throws {
    let site = try Site(files)
    site.fixtures.patch("/u/*", ["/n": 2])
    #expect(try await site.ask("/a.test/u/7").text == #"{"link":"\#(site.base)/b.test/u/7","n":2}"#)
    #expect(try await site.ask("/b.test/u/8").status == 200)
    #expect(try await site.ask("/a.test/x.jpg").headers["Content-Type"] == "image/png")
    let index = try await site.ask("/~index").text
    #expect(index.contains("path tier, wildcard, template, patch"))
    #expect(index.contains("stub tier, placeholder"))
    #expect(index.contains("template ·"))
  }

  @Test(.enabled(if: Environment.process["FIXTURES_HEAVY_TESTS"] == "1"))
  func ffmpegAndChromiumDecodeThePlaceholders() async throws {
    let sizes = ["1x1", "7x9", "300x200", "2065x17", "17x2065", "8192x8192"]
    let images = sizes.map { "<img src=\"/a.test/\($0).png\">" }.joined()
    let onLoad =
      "Promise.all([...document.images].map(i => i.decode().then(() => i.naturalWidth + 'x' + i.naturalHeight)))"
    let site = try Site(
      files.merging(["a.test/p.html": "<body onload=\"\(onLoad).then(all => document.title = all)\">" + images]) { $1 })
    for size in sizes {
      let probe = try await Subprocess.run([
        "ffprobe", "-v", "warning", "-err_detect", "crccheck+explode", "-show_entries", "frame=width,height", "-of",
        "csv=s=x:p=0",
        "\(site.base)/a.test/\(size).png",
      ])
      #expect(probe.out.trimmed + probe.err == size)
    }
    let page = try await Subprocess.run(
      chromium(profile: site.folder) + ["--virtual-time-budget=20000", site.base + "/a.test/p.html"])
    #expect(page.out.contains("<title>\(sizes.joined(separator: ","))</title>"))
  }
}
