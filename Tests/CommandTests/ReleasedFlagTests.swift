import Foundation
import LocalResources
import TestSupport
import Testing

/// Every command and flag of the first release. Add to this list, but never take from it.
@Suite struct ReleasedFlagTests {
  private static let common = "--dir=x -d=x --quiet -q"
  private static let writing = "--force --dry-run -n --json"
  private static let network =
    "--jobs=1 -j=1 --per-host=1 --retries=1 --timeout=1 --proxy=x --cacert=x --netrc --netrc-file=x"
  private static let filter = "--host=x --include=x --exclude=x"
  private static let entry = """
    --flat --header=a:b -H=a:b --headers=x --max-size=1 --allow-private --follow --depth=1 --max-files=1 --max-total=1 \
    \(filter)
    """

  private static let flags: [(String, String)] = [
    ("add", "--input=x -i=x \(entry) \(network) \(writing)"), ("sync", "--locked \(network) \(writing)"),
    ("update", "--check \(network) \(writing)"), ("verify", "--json"), ("remove", writing), ("prune", writing),
    ("list", "--unused --usage=x --json"), ("which", "--method=x -X=x --header=x -H=x --body=x --scenario=x --json"),
    ("import", "\(filter) --scenario=x \(writing)"), ("completions", ""),
    ("serve", "--port=1 -p=1 --origin=x --mode=x --fetch=x --cors=x --no-rewrite --scenario=x"),
  ]

  @Test(arguments: flags) func everyFlagIsStillTaken(command: String, flags: String) async throws {
    // Words are read in order, so the one at the end is refused only if all before it were taken as they used to be.
    let words = (flags + " " + Self.common).split(separator: " ").map(String.init)
    let output = try await Workspace().run(command, more: words + ["--the-end"], status: 64)
    #expect(output.err.contains("There is no option '--the-end'"), "\(output.err)")
    for help in ["--help", "-h"] { #expect(try await Workspace().run(command, help).out.contains("Usage:")) }
  }

  @Test func theListStillTakesItsFlags() async throws {
    let workspace = try Workspace(["fixtures.txt": "https://example.invalid/ \(Self.entry)"])
    #expect(try await workspace.run("verify", status: 1).err.contains("which is not locked"))
    #expect(try await workspace.run("--version").out.hasPrefix("fixture-fetch "))
  }
}
