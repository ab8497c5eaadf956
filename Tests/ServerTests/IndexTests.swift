import Foundation
import LocalResourcesServer
import TestSupport
import Testing

struct IndexTests {
  private func attributes(_ name: String, in page: String) -> [String] {
    page.components(separatedBy: " \(name)=\"").dropFirst().map { $0.cut(at: "\"").head.replacing("&#38;", with: "&") }
  }

  @Test func everyLinkAndThumbnailLeadsToItsFileAndNowhereElse() async throws {
    let site = try Site([
      "example.com/img/é cat.png": "cat", "example.com/users~GET~a=1~b=2.json": "users", "dark/logo.svg": "logo",
      "example.com/users~POST.json": "post", "scenarios/empty/example.com/users~GET.json": "scenario",
    ])
    let page = try await site.ask("/").text
    #expect(page.contains("<h2>https://example.com"))
    #expect(page.contains("Scenario empty"))
    #expect(page.contains("POST /users"))
    for (name, expected) in ["src": ["cat", "logo"], "href": ["cat", "users", "logo"]] {
      var texts: [String] = []
      let before = site.fixtures.journal.count
      for link in attributes(name, in: page) where link != "data:," { texts.append(try await site.ask(link).text) }
      #expect(texts == expected)
      #expect((site.fixtures.journal.count == before) == (name == "src"))
    }
  }

  @Test func missesComeFirstWithTheirReasons() async throws {
    let site = try Site(["example.com/users~GET~page=1.json": "[]"], options: .init(origin: url("https://example.com")))
    for path in ["/users?page=2&api_key=hush", "/users?page=2", "/users?page=1"] { _ = try await site.ask(path) }
    let page = try await site.ask("/~index").text
    let rows = page.components(separatedBy: "<li ").dropFirst().prefix(2).map(\.self)
    #expect(rows[0].contains(">miss<"))
    #expect(rows[0].contains("2 times"))
    #expect(rows[0].contains("Nearest is"))
    #expect(rows[1].contains(">200<"))
    #expect(rows[1].contains("url tier: example.com/users~GET~page=1.json"))
    #expect(!page.contains("hush"))
    try site.folder.write("example.com/users~GET~page=2.json", "[]")
    #expect(try await site.ask("/~index").text.contains("Answered now by example.com/users~GET~page=2.json"))
  }

  @Test func namesAndURLsStayText() async throws {
    let site = try Site(["example.com/<b>\"x'.png": "", "<i>/a.txt": "", "scenarios/<u>/a.txt": ""])
    _ = try await site.ask("/example.com/%3Cb%3E'?%22%3E%3Cb%3E")
    for path in ["/~index", "/~index?q=%22%3E%3Cb%3E"] {
      let reply = try await site.ask(path)
      #expect(reply.text.contains("&#60;b&#62;"))
      #expect(!["<b>", "<i>", "<u>", "\"x'"].contains(where: reply.text.contains))
      #expect(reply.headers["Content-Security-Policy"]?.hasPrefix("default-src 'none'") == true)
    }
  }

  @Test func theFilterWorksWithoutAScript() async throws {
    let page = try await Site(["a.example/Cat.png": "", "b.example/cat.png": "", "a.example/dog.png": ""])
      .ask("/~index?q=CAT+a.example").text
    #expect(attributes("title", in: page) == ["a.example/Cat.png"])
  }
}
