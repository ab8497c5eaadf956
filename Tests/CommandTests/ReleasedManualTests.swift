import Foundation
import LocalResources
import TestSupport
import Testing

/// The commands, options and JSON fields that the released manual shows. Taking one away needs a line in CHANGELOG.md.
@Suite struct ReleasedManualTests {
  private static let common = "--dir x -d x --quiet -q"
  private static let writing = "--force --dry-run -n --json"
  private static let network = """
    --jobs 1 -j 1 --per-host 1 --retries 1 --timeout 1 --proxy x --cacert x --netrc --netrc-file x --no-cache
    """
  private static let filter = "--host x --include x --exclude x"
  private static let forURL = """
    --method PUT -X PUT --body x --header a:b -H a:b --status 404 --pages 2 --next /a=b --follow --depth 1 \
    --max-files 1 --max-total 20MB \(filter) --pretty --volatile /a --headers ETag --flat --max-size 2GiB --allow-private
    """

  private static let options: [(String, String)] = [
    ("add", "--input x -i x --curl x --body-base64 x \(forURL) \(network) \(writing)"),
    ("sync", "--locked --mirror x \(network) \(writing)"), ("update", "--check --unsafe \(network) \(writing)"),
    ("verify", "--json"), ("remove", writing), ("unlock", "--dry-run -n --json"), ("prune", writing),
    ("mirror", "--json"), ("cache", ""), ("list", "--unused --usage x --json"), ("completions", ""),
    ("which", "--method x -X x --header x -H x --body x --scenario x --json"),
    ("import", "\(filter) --scenario x \(writing)"),
    ("serve", "--port 1 --origin x --mode x --fetch x --cors x --no-rewrite --scenario x --allow-host x --bind x"),
  ]

  @Test(arguments: options) func eachCommandTakesItsOptions(command: String, options: String) async throws {
    // Words are read in order, so the one at the end is refused only if all before it were taken.
    let words = (options + " " + Self.common).split(separator: " ").map(String.init)
    let output = try await Workspace().run(command, more: words + ["--the-end"], status: 64)
    #expect(output.err.contains("There is no option '--the-end'"), "\(output.err)")
    #expect(try await Workspace().run(command, "--help").out.contains("Usage:"))
  }

  @Test func theListTakesTheOptionsForAURL() async throws {
    let workspace = try Workspace(["fixtures.txt": "https://example.invalid/ \(Self.forURL)"])
    #expect(try await workspace.run("verify", status: 1).err.contains("which is not locked"))
  }

  @Test func theEverydayCommandsRunAndPrintTheirFields() async throws {
    let (site, workspace) = (try Site(["/feed": #"["/a.png"]"#, "/a.png": "A"]), try Workspace())
    let report = "changes failures leftOut warnings unchanged unneeded variables blanked markedFormat2 interrupted"
    let steps: [(words: [String], fields: String)] = [
      (["add", site("/feed"), "--follow"], report),
      (["which", site("/feed")], "request files under features tier status contentType"),
      (["verify"], "fixtures locked advice problems"), (["update", "--check"], report),
      (["list"], "file size locked features method url"),
      (["mirror", "fixture-mirror"], "copied present lacking hasPrivateFiles"),
      (["sync", "--locked", "--mirror", "fixture-mirror"], report), (["remove", site("/feed")], report),
      (["prune", "--dry-run"], report), (["prune"], report),
    ]
    for (words, fields) in steps {
      let json = try await workspace.run(more: words + ["--json"]).json
      let object = try #require(((json as? [Any])?.last ?? json) as? [String: Any], "\(words)")
      #expect(fields.pieces(separatedBy: " ").filter { object[$0] == nil } == [], "\(words)")
    }
    #expect(workspace.fixtures.isEmpty)
  }
}
