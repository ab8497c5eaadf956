import Foundation
import TestSupport
import Testing

@testable import LocalResources

/// Each test prefetches from nginx, stops it, and gives `fixture-fetch serve` to a real client.
@Suite(.enabled(if: Environment.process["FIXTURES_HEAVY_TESTS"] == "1"), .serialized)
struct RealClientTests {
  @discardableResult
  private func run(_ command: [String], in folder: Scratch) async throws -> String {
    let end = try await Subprocess.run(command, in: folder.url)
    try #require(end.status == 0, "\(command): \(end.err)")
    return end.out
  }

  private func render(_ words: String, in folder: Scratch) async throws {
    try await run(["ffmpeg", "-v", "error", "-f", "lavfi", "-i"] + words.pieces(separatedBy: " "), in: folder)
  }

  private func chromium(in folder: Scratch) -> [String] {
    [
      "chromium", "--headless", "--no-sandbox", "--disable-gpu", "--no-first-run", "--no-proxy-server",
      "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "--disable-background-networking",
      "--disable-component-update", "--user-data-dir=\(folder.path)/profile", "--dump-dom",
    ]
  }

  /// Returns the server, and where the stopped origin is on it.
  private func prefetch(_ paths: [String], from nginx: Nginx, into folder: Scratch) async throws -> (
    ServeProcess, String
  ) {
    try await run([Project.product("fixture-fetch"), "add", "--follow"] + paths.map { nginx.http + $0 }, in: folder)
    try await nginx.stop()
    let serve = try await ServeProcess([], in: folder)
    return (serve, serve.base + "/" + (Origin(url(nginx.http))?.folderName ?? ""))
  }

  @Test func ffprobeReadsAStreamAndSeeksInAMovie() async throws {
    let (nginx, folder) = (try await Nginx(), try Scratch())
    let source = "testsrc2=duration=6:size=640x360:rate=25 -c:v mpeg2video -q:v 2 -g 25"
    try await render(
      "\(source) -hls_time 1 -hls_playlist_type vod -hls_base_url \(nginx.http)/ main.m3u8", in: nginx.www)
    try await render("\(source) movie.mp4", in: nginx.www)
    let (serve, site) = try await prefetch(["/main.m3u8", "/movie.mp4"], from: nginx, into: folder)

    let probe = ["ffprobe", "-v", "error", "-of", "csv=p=0", "-show_entries"]
    let frames = try await run(probe + ["stream=nb_read_frames", "-count_frames", site + "/main.m3u8"], in: folder)
    #expect(frames.split { !$0.isNumber }.first == "150")
    let times = try await run(probe + ["packet=pts_time", "-read_intervals", "5%+#1", site + "/movie.mp4"], in: folder)
    #expect(times.hasPrefix("5.000000"))
    #expect(try await serve.get("/~index").text.contains(">206<"))
    #expect(!serve.process.err.contains("No fixture"))
  }

  @Test(arguments: ["-use_timeline 1", "-use_timeline 0", "-use_template 0", "-single_file 1"])
  func ffmpegDecodesItsOwnDASH(layout: String) async throws {
    let (nginx, folder) = (try await Nginx(), try Scratch())
    try await render(
      "testsrc2=duration=4:size=160x120:rate=25 -c:v libx264 -pix_fmt yuv420p -g 25 -seg_duration 1 \(layout) -f dash main.mpd",
      in: nginx.www)
    let decode = { (source: String) in
      try await run(["ffmpeg", "-v", "error", "-i", source, "-f", "framemd5", "-"], in: folder)
    }
    let original = try await decode(nginx.http + "/main.mpd")
    // A base that names the origin works offline only if it is rewritten.
    let manifest = try nginx.www.text("main.mpd").replacing(
      "<Period ", with: "<BaseURL>\(nginx.http)/</BaseURL><Period ")
    try nginx.www.write("main.mpd", manifest)
    let (serve, site) = try await prefetch(["/main.mpd"], from: nginx, into: folder)
    let stored = folder.files.filter { $0.hasPrefix("Fixtures/127") && !$0.hasSuffix(".headers") }
    #expect(stored.map { ($0 as NSString).lastPathComponent } == nginx.www.files)
    #expect(try await decode(site + "/main.mpd") == original)
    #expect(!serve.process.hasEnded)
    // Some versions of ffmpeg pass over one segment of a list, from any server.
    #expect(TextFile.lines(of: original).count { !$0.hasPrefix("#") } >= (layout.contains("timeline") ? 100 : 75))
  }

  @Test func chromiumRunsAPageOfModules() async throws {
    let (nginx, folder) = (try await Nginx(), try Scratch())
    let files = [
      "page.html":
        #"<link rel=icon href="data:,"><script type=importmap>{"imports": {"d": "/d.js"}}</script><script type=module>import "/app.js"</script>"#,
      "app.js": #"import { a } from "./lib/a.js"; import d from "d"; document.title = [a, d].join()"#,
      "lib/a.js": #"import b from "\#(nginx.http)/b.js"; import { c } from "../c.js"; export const a = b + c"#,
      "b.js": "export default 40", "c.js": #"export * from "/e.js""#, "d.js": "export default 'd'",
      "e.js": "export const c = 2",
    ]
    for (name, text) in files { try nginx.www.write(name, text) }
    let (serve, site) = try await prefetch(["/page.html"], from: nginx, into: folder)
    #expect(try await run(chromium(in: folder) + [site + "/page.html"], in: folder).contains("<title>42,d</title>"))
    #expect(!serve.process.err.contains("No fixture"))
  }

  @Test func chromiumShowsAPageWithItsImagesAndTheIndex() async throws {
    let (nginx, folder) = (try await Nginx(), try Scratch())
    for (name, width) in ["a.png": 32, "b.jpg": 48, "c.png": 64, "d.png": 80] {
      try await render("testsrc2=size=\(width)x32 -frames:v 1 \(name)", in: nginx.www)
    }
    try nginx.www.write("site.css", "body { background: url(\(nginx.http)/d.png) }")
    try nginx.www.write(
      "page.html",
      """
      <link rel=icon href="data:,"><link rel=stylesheet href="/site.css">
      <img src="\(nginx.http)/a.png"><img src="/b.jpg"><img src="c.png">
      <script>onload = () => { document.title = [...document.images].map(image => image.naturalWidth).join() }</script>
      """)
    let (serve, site) = try await prefetch(["/page.html"], from: nginx, into: folder)

    let chromium = chromium(in: folder)
    #expect(try await run(chromium + [site + "/page.html"], in: folder).contains("<title>32,48,64</title>"))
    let index = try await run(chromium + [serve.base], in: folder)
    #expect(index.contains("GET \(nginx.http)/d.png"))
    #expect(!index.contains(">miss<"))
    #expect(index.components(separatedBy: "<img ").count == 5)

    try folder.write(
      "Fixtures/typist.html",
      """
      <iframe src="~index" onload="
        const field = this.contentDocument.querySelector('input');
        field.value = 'B.JPG';
        field.dispatchEvent(new Event('input'));
        document.title = [...this.contentDocument.querySelectorAll('.fixtures li:not([hidden]) a')].map(a => a.text)">
      </iframe>
      """)
    #expect(try await run(chromium + [serve.base + "/typist.html"], in: folder).contains("<title>/b.jpg</title>"))
  }

  #if os(Linux)
    @Test func wrkMeetsNoErrorAndMemoryStaysFlat() async throws {
      let (nginx, folder) = (try await Nginx(), try Scratch())
      try nginx.www.write("a.bin", Data(count: 2048))
      let (serve, site) = try await prefetch(["/a.bin"], from: nginx, into: folder)
      let status = "/proc/\(serve.process.identifier)/status"
      func kilobytes() async throws -> Int {
        try #require(Int(try await run(["awk", "/VmRSS/ { print $2 }", status], in: folder).trimmed))
      }
      func load(seconds: Int) async throws -> (report: String, requests: Int) {
        let report = try await run(
          ["wrk", "-t1", "-c256", "-d\(seconds)s", "--timeout", "10s", site + "/a.bin"], in: folder)
        return (
          report,
          TextFile.lines(of: report).first { $0.contains("requests in") }?.trimmed.cut(at: " ").head.wholeNumber ?? 0
        )
      }

      // Memory grows, by design, until the journal is full.
      var warmUp = 0
      for _ in 0..<30 where warmUp < 3 * Journal.entryLimit { warmUp += try await load(seconds: 2).requests }
      let before = try await kilobytes()
      let (report, requests) = try await load(seconds: 30)
      let after = try await kilobytes()
      print("wrk: \(requests) requests in 30 s; memory went from \(before) kB to \(after) kB")
      #expect(requests > Journal.entryLimit, "\(report)")
      #expect(!report.contains("Socket errors"), "\(report)")
      #expect(!report.contains("Non-2xx"), "\(report)")
      #expect(after - before < 4096)
    }
  #endif
}
