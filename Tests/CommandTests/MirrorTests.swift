import Foundation
import LocalResources
import TestSupport
import Testing

/// What `mirror` lays out for all to read.
@Suite struct MirrorTests {
  private let site: Site
  private let cdn: Site
  private let mirror: Scratch

  init() throws {
    cdn = try Site(["/me.png": "private image", "/logo@2x.png": "public logo"])
    site = try Site([
      "/me": Site.Page("[\"private\", \"\(cdn("/me.png"))\"]", "Link: </private-page>; rel=next"),
      "/private-page": #"["private page"]"#,
    ])
    mirror = try Scratch()
  }

  private func mirrored() throws -> [String] { try mirror.files.map(mirror.text).sorted() }

  private static let credentials: [String] = [
    "@/me -H 'Authorization: Bearer hush-hush'", "@/me -H 'Cookie: sid=hush-hush'", "@/me?api_key=hush-hush",
    "@/me --body password=hush-hush", "@host @ -H 'X-Api-Key: hush-hush'\n@/me", "http://ada:hush-hush@HOST/me",
  ]

  @Test(arguments: credentials) func whatWasReachedThroughACredentialIsLeftOut(line: String) async throws {
    let list = line.replacingAll("@/", with: site("/")).replacingAll("@ ", with: site(" "))
      .replacingAll("HOST", with: String(site("").dropFirst("http://".count)))
    let workspace = try Workspace()
    try await workspace.run("add", input: list + " --follow --pages 2\n" + cdn("/logo@2x.png"))
    let output = try await workspace.run("mirror", mirror.path, "--json")
    #expect(try mirrored() == ["public logo"])
    #expect(output.urls(under: "leftOut")?.count == 3)
    #expect(output.err.contains("3 URLs: it needed a credential"))
    #expect(output.err.contains("--include-private"))
    try await workspace.run("mirror", mirror.path, "--include-private")
    #expect(mirror.files.count == workspace.fixtures.count)
    _ = (site.drain(), cdn.drain())
    try await workspace.clone().run("sync", "--locked", "--mirror", mirror.path)
    #expect(site.drain() + cdn.drain() == [])
    #expect(try await workspace.run("mirror", mirror.path).err.contains("the mirror has it already. Delete sha256/"))
  }

  @Test func aLoginFromNetrcCountsForItsOwnHost() async throws {
    let workspace = try Workspace()
    try workspace.scratch.write("ours", "machine 127.0.0.1 login ada password hush\n")
    try workspace.scratch.write("theirs", "machine a.test login ada password hush\n")
    try await workspace.run("add", site("/me"), "--follow", "--netrc-file", "ours")
    try await workspace.run("add", cdn("/logo@2x.png"), "--netrc-file", "theirs")
    try await workspace.run("mirror", mirror.path)
    #expect(try mirrored() == ["public logo"])
  }

  @Test func whatCannotBeTracedToAPublicLineIsLeftOut() async throws {
    let workspace = try Workspace()
    try await workspace.run("add", site("/me"), "--follow", "-H", "X-Api-Key: hush-hush")
    try workspace.remove("me~GET.json")
    #expect(try await workspace.run("mirror", mirror.path, status: 1).err.contains("it is missing or edited"))
    try await workspace.run("remove", site("/me"))
    #expect(try await workspace.run("mirror", mirror.path).err.contains("the list does not lead to it"))
    #expect(try mirrored() == [])
  }

  @Test func aSignedLinkIsACredential() async throws {
    site["/feed"] = #"["/a.png?sig=hush-hush", "/b.png"]"#
    (site["/a.png"], site["/b.png"]) = ("signed", "plain")
    let workspace = try Workspace()
    try await workspace.run("add", site("/feed"), "--follow")
    #expect(try await workspace.run("mirror", mirror.path, "--json").urls(under: "leftOut") == [site("/a.png")])
    #expect(try mirrored().filter { !$0.hasPrefix("[") } == ["plain"])
  }
}
