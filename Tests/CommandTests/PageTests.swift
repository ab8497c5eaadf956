import Foundation
import LocalResources
import TestSupport
import Testing

@testable import FixtureTools

@Suite struct PageTests {
  private static let styles: [String] = [
    #"{"next": "@"}"#, #"{"next": "7", "next_url": "@"}"#, #"{"links": {"next": "@"}}"#,
    #"{"_links": {"next": {"href": "@"}}}"#, #"{"links": [{"rel": "next", "href": "@"}]}"#,
    #"{"@odata.nextLink": "@"}"#,
  ]

  @Test(arguments: styles) func aNextURLInJSONIsFollowedToTheEnd(style: String) async throws {
    let page = { (link: String) in Site.Page(style.replacingOccurrences(of: "\"@\"", with: "\"\(link)\"")) }
    let site = try Site(["/p": page("?n=2"), "/p?n=3": "{}"])
    site["/p?n=2"] = page(site("/p?n=3"))
    let output = try await Workspace().run("add", site("/p"), "--pages", "9")
    #expect(site.drain() == ["/p", "/p?n=2", "/p?n=3"])
    #expect(!output.err.contains("warning"))
  }

  @Test func linkHeadersAreKeptAndLeadThroughThePagesOffline() async throws {
    let site = try Site([
      "/p": Site.Page(#"["/a.png"]"#, #"Link: </p?n=9>; rel="last"; title="a, <b>", </p?n=2>; rel="next""#),
      "/p?n=2": Site.Page(#"["/b.png"]"#, "Link: </p?n=3>; rel=next", "X-Debug-Token-Link: http://a.test/1"),
      "/p?n=3": "[]", "/a.png": "A", "/b.png": "B",
    ])
    let workspace = try Workspace()
    let output = try await workspace.run("add", site("/p"), "--pages", "2", "--follow", "--depth", "1")
    #expect(output.err.contains("--pages was reached\n  \(site("/p?n=3"))"))
    #expect(site.drain() == ["/a.png", "/b.png", "/p", "/p?n=2"])
    #expect(try workspace.text("p~GET~n=2.json.headers") == "Link: </p?n=3>; rel=next\n")
    try await workspace.run("verify")
    #expect(try await workspace.run("prune").err == "Nothing to do\n")
    try workspace.remove("p~GET~n=2.json")
    try await workspace.run("sync", "--locked")
    #expect(site.drain() == ["/p?n=2"])
  }

  @Test func pagesStopAtALoopAndAtAnotherOriginAndSayWhich() async throws {
    let other = try Site(["/p": "{}"])
    let site = try Site([
      "/a": #"{"next": "/b"}"#, "/b": #"{"next": "/a"}"#, "/c": "{\"next\": \"\(other("/p"))\"}",
      "/d": #"{"next": "x7"}"#,
      "/e": "{}",
    ])
    let output = try await Workspace().run(
      "add", "--pages", "9", more: ["/a", "/c", "/d", "/e"].map { site($0) }, status: 1)
    #expect(output.err.contains("they form a loop, back to \(site("/a"))"))
    #expect(output.err.contains("the next page is on another origin\n  \(other("/p"))"))
    #expect(output.err.contains("--next '/next=NAME'"))
    #expect(output.err.contains("it names no next page"))
    #expect(other.requests.isEmpty)
  }

  @Test func aCursorFillsItsParameterAndTheSecretStaysOffTheDisk() async throws {
    let site = try Site([
      "/p?api_key=hush&n=1": #"{"meta": {"cursor": "a+b="}}"#,
      "/p?api_key=hush&n=1&after=a%2Bb%3D": #"{"meta": {"cursor": 7}}"#,
      "/p?api_key=hush&n=1&after=7": #"{"meta": {"cursor": null}}"#,
    ])
    let workspace = try Workspace()
    try await workspace.run("add", site("/p?api_key=hush&n=1"), "--pages", "9", "--next", "/meta/cursor=after")
    #expect(site.drain().count == 3)
    #expect(try !workspace.scratch.everything().contains("hush"))
    try workspace.remove("p~GET~after=7~n=1.json")
    try await workspace.run("sync", "--locked", environment: ["API_KEY_127_0_0_1": "hush"])
    #expect(site.drain() == ["/p?api_key=hush&n=1&after=7"])
  }

  @Test func aNextLinkThatLostItsSecretIsAskedForAgain() async throws {
    let site = try Site([
      "/p": Site.Page("[1]", "Link: </q?access_token=hush-hush-1>; rel=next"), "/q?access_token=hush-hush-1": "[2]",
    ])
    let workspace = try Workspace()
    try await workspace.run("add", site("/p"), "--pages", "9")
    #expect(try !workspace.scratch.everything().contains("hush"))
    try workspace.remove("q~GET.json")
    try await workspace.run("sync", "--locked")
    #expect(try workspace.text("q~GET.json") == "[2]")
  }

  @Test func aGraphQLCursorFillsAVariableUntilThereIsNoNextPage() async throws {
    let server = try ScriptedServer { request, connection in
      let isSecond = request.body.text.contains("c1")
      let info = #"{"endCursor": "c\#(isSecond ? 2 : 1)", "hasNextPage": \#(!isSecond)}"#
      connection.reply(200, ["Content-Type: application/json"], text: #"{"data": {"pageInfo": \#(info)}}"#)
    }
    let (workspace, address) = (try Workspace(), server.origin + "/graphql")
    let query = #""query":"query P($after: String) { pageInfo(after: $after) { endCursor } }""#
    try await workspace.run(
      "add", address, "--body", "{\(query)}", "--pages", "9", "--next", "/data/pageInfo/endCursor=after")
    let second = #"{\#(query),"variables":{"after":"c1"}}"#
    #expect(server.requests.current.map(\.body.text) == ["{\(query)}", second])
    try await workspace.run("which", address, "--body", second)
    #expect(try await workspace.run("update", "--check").err.contains("2 unchanged"))
  }

  @Test func pagesThatMayNotHaveEndedSayWhy() async throws {
    let site = try Site([
      "/a": #"{"data":{"c":"x"}}"#, "/a?after=x": #"{"errors":[{"message":"no"}],"data":null}"#,
      "/b": #"{"next":"/in.html"}"#, "/in.html": "<html>Sign in</html>",
      "/c": Site.Page(#"{"has_more":true,"cursor":"x"}"#, #"Link: </s>; rel="describedby""#),
      "/d": Site.Page(#"{"cursor":"x"}"#, #"Link: </s>; rel="describedby""#),
      "/e": #"{"next":"/f"}"#, "/f": "<html>Sign in</html>", "/g": Site.Page("[]", #"Link: </g>; rel="first""#),
    ])
    func said(_ path: String, _ more: String..., status: Int32 = 1) async throws -> String {
      try await Workspace().run("add", site(path), "--pages", "9", more: more, status: status).err
    }
    #expect(try await said("/a", "--next", "/data/c=after").contains("reports a failure in /errors"))
    #expect(try await said("/b").contains("another kind of document"))
    #expect(try await said("/c").contains("its has_more is true"))
    #expect(try await said("/d", status: 0).contains("it names no next page"))
    #expect(try await said("/e").contains("the pages stop here"))
    #expect(try await !said("/g", status: 0).contains("warning"))
  }

  @Test func theLaterPagesOfAPostAreSaidToBeGets() async throws {
    let site = try Site(["/a": #"{"next":"/b"}"#, "/b": "{}"])
    let output = try await Workspace().run("add", site("/a"), "--body", "q=1", "--pages", "9")
    #expect(output.err.contains("fetched as GETs with no body"))
    #expect(site.requests.map(\.method) == ["POST", "GET"])
  }

  @Test func aFeedIsPagedByItsOwnLink() async throws {
    let feed = #"<feed xmlns="http://www.w3.org/2005/Atom"><link rel="next" href="b.atom"/></feed>"#
    let site = try Site(["/a.atom": Site.Page(feed), "/b.atom": "<feed/>"])
    try await Workspace().run("add", site("/a.atom"), "--pages", "9")
    #expect(site.drain() == ["/a.atom", "/b.atom"])
  }

  /// On a stack the size of a worker thread's on Apple's platforms.
  @Test func theLongestChainOfPagesCanBeFreed() async throws {
    let listed = try ListedURL(ListEntry(url: "https://a.test/p"), rules: KeyRules())
    let (reply, pages) = (LoadedReply(address: listed.address, path: "", size: 0), Promise<Int>())
    let thread = Thread {
      var last = CrawlItem(listed, mode: .offline)
      for _ in 1..<100_000 { last = CrawlItem(page: listed.address, cursor: nil, after: reply, of: last) }
      let count = last.page
      last = CrawlItem(listed, mode: .offline)
      pages.fulfil(count)
    }
    thread.stackSize = 512 << 10
    thread.start()
    #expect(try await pages.value() == 100_000)
  }
}
