import FixtureTools
import Foundation
import LocalResources
import TestSupport
import Testing

@Suite struct UsageTests {
  private static func has(_ program: String) -> Bool {
    (Environment.process["PATH"] ?? "").pieces(separatedBy: ":").contains { access($0 + "/" + program, X_OK) == 0 }
  }

  @Test(arguments: [
    (["add", "--folow"], "There is no option '--folow'. Did you mean '--follow'?\nSee `fixture-fetch add --help`.\n"),
    (["add", "-flat"], "There is no option '-flat'. Did you mean '--flat'?"),
    (["verfy"], "There is no command 'verfy'. Did you mean 'verify'?"), (["--verison"], "Did you mean '--version'?"),
    (["sync", "-j", "0"], "--jobs takes a whole number from 1 to 256."), (["sync", "-d"], "--dir needs a value"),
    (["add", "--depth", "2"], "Add --follow."), (["add", "--max-size", "big"], "such as 500kB"),
    (["add"], "Give at least one URL"), (["add", "a.test/\u{1B}[2J"], "'a.test/\\u{1b}[2J' is not"),
    ([], "Give a command"), (["add", "a.test:8080/a@2x.png"], "'a.test:8080/a@2x.png' is not"),
    (["which"], "`which` takes URL"), (["verify", "x"], "takes only options"),
  ]) func wrongUsageIsExplained(words: [String], message: String) async throws {
    let workspace = try Workspace()
    let output = try await workspace.run(more: words, status: 64)
    #expect(output.err.contains(message), "\(output.err)")
    #expect(output.out.isEmpty, "\(output.err)")
    #expect(!workspace.root.exists, "\(output.err)")
  }

  @Test(arguments: ["/", "#", "?"]) func aPasswordThatBreaksItsURLIsNotShown(mark: String) async throws {
    let output = try await Workspace(["a.txt": ""]).run(
      "which", "http://a@b.test:hush\(mark)hush@127.0.0.1/a", status: 64)
    #expect(output.err.contains("'http://127.0.0.1/a' is not"))
  }

  @Test func whichSaysThatItReadsNoBodyFromAFile() async throws {
    let output = try await Workspace(["a.txt": ""]).run("which", "https://a.test/b", "--body", "@b.json", status: 1)
    #expect(output.err.contains("$(cat FILE)"))
  }

  @Test func everyCommandHasHelpAndTheManualHasEveryOption() async throws {
    let workspace = try Workspace()
    #expect(try await workspace.run("--version").out == "fixture-fetch 1.0.0\n")
    let manual = try String(contentsOf: Project.root.appendingPathComponent("docs/command.md"), encoding: .utf8)
    for name in [
      "add", "sync", "update", "verify", "remove", "unlock", "prune", "mirror", "cache", "list", "which", "completions",
    ] {
      let page = try await workspace.run(name, "--help").out
      #expect(page.contains("Examples:\n  # "))
      #expect(page.contains("\n  fixture-fetch \(name)"))
      for option in page.split(whereSeparator: \.isWhitespace) where option.hasPrefix("--") {
        #expect(manual.contains(option), "\(option)")
      }
    }
  }

  @Test func theManualsSamplesRun() async throws {
    let site = try Site(["/feed": #"{"image": "/logo.png", "next": null}"#, "/logo.png": "L", "/page.html": "<p>"])
    for path in ["/graphql", "/search", "/login", "/posts"] { site[path] = "{}" }
    site["/events"] = #"{"meta": {"cursor": null}}"#
    let bin = (Workspace.command as NSString).deletingLastPathComponent
    var count = 0
    for page in ["command", "prefetching"] {
      let workspace = try Workspace()
      let text = try String(contentsOf: Project.root.appendingPathComponent("docs/\(page).md"), encoding: .utf8)
        .replacingOccurrences(of: "https://api.example.com", with: site(""))
        .replacingOccurrences(of: "@host api.example.com", with: "@host 127.0.0.1")
      let blocks = { (language: String) in
        text.components(separatedBy: "```\(language)\n").dropFirst().map { $0.components(separatedBy: "```")[0] }
      }
      for list in blocks("text") where list.hasPrefix("# Fixtures/fixtures.txt") {
        try workspace.write("fixtures.txt", list)
      }
      for script in blocks("sh") {
        try #require(!script.contains("https://"))
        let output = try await Subprocess.run(
          ["sh", "-ec", "PATH=\"$0:$PATH\"\n" + script, bin], in: workspace.scratch.url,
          environment: ["TOKEN": "t", "HOME": workspace.scratch.path])
        #expect(output.status == 0, "\(script)\(output.err)")
        count += 1
      }
    }
    #expect(count >= 9)
  }

  @Test func theFolderComesFromTheOptionThenTheVariable() async throws {
    let (site, workspace) = (try Site(["/a.txt": "a"]), try Workspace())
    try await workspace.run("--flat", site("/a.txt"), environment: ["FIXTURES_PATH": "one:two"])
    try await workspace.run("-d", "three", "add", "--flat", site("/a.txt"), environment: ["FIXTURES_PATH": "one"])
    #expect(workspace.scratch.files.filter { $0.hasSuffix("a.txt") } == ["one/a.txt", "three/a.txt"])
    #expect(try await workspace.run("sync", status: 1).err.contains("There is no fixture folder"))
  }

  private static let shells: [(String, String)] = [
    ("bash", #"source ./script; COMP_WORDS=(f sync --lo) COMP_CWORD=2; _fixture_fetch; echo "${COMPREPLY[@]}""#),
    ("fish", "source ./script; complete -C 'fixture-fetch sync --lo'"),
    (
      "zsh",
      "compdef() {}; _arguments() { print -l $@ }; source ./script; words=(f sync --lo) CURRENT=3; _fixture-fetch"
    ),
  ].filter { has($0.0) }

  @Test(arguments: shells) func completionsOfferTheCommandsOwnOptions(shell: String, trial: String) async throws {
    let workspace = try Workspace()
    try workspace.scratch.write("script", try await workspace.run("completions", shell).out)
    let output = try await Subprocess.run(
      [shell, "-c", trial], in: workspace.scratch.url, environment: ["HOME": workspace.scratch.path])
    #expect(output.out.contains("--locked"), "\(output.err)")
    #expect(!output.out.contains("--flat"), "\(output.err)")
  }

  #if os(Linux)
    @Test(.enabled(if: has("script")), arguments: ["", "1"]) func aTerminalGetsProgressAndColour(noColor: String)
      async throws
    {
      let (workspace, isSeen) = (try Workspace(), Synchronized(false))
      let server = try ScriptedServer { _, connection in
        connection.sendHead(200, ["Content-Length: 2000"])
        connection.send(Data(count: 1000))
        while !isSeen.current { usleep(5000) }
        connection.send(Data(count: 1000))
      }
      let run = try Subprocess(
        ["script", "-qec", "\(Wording.shellWord(Workspace.command)) \(server.origin)/a.png", "/dev/null"],
        in: workspace.scratch.url, environment: ["TERM": "xterm", "NO_COLOR": noColor], inputPipe: Pipe())
      #expect(await eventually { run.out.contains("[########--------] 0/1 URLs  1.0 kB of 2.0 kB") })
      #expect(await eventually { run.out.contains(" s left  a.png") })
      isSeen.withLock { $0 = true }
      #expect(try await run.wait().out.contains("\u{1B}[32madded") == noColor.isEmpty)
    }
  #endif

  @Test func aListLineReadsBackAsItWasWritten() throws {
    let line = #"https://a.test/it's#top --follow --max-total 1.5MiB --exclude='a b' -H "X-A: it's \"q\" # no" # yes"#
    let entry = try #require(try URLList(text: line, name: "list").entries.first)
    #expect(entry.url == "https://a.test/it's#top")
    #expect(entry.options.maxTotal == 1_572_864)
    #expect(entry.options.headers.map(\.value) == [#"it's "q" # no"#])
    #expect(entry.options.filter.exclude == ["a b"])
    #expect(try URLList(text: entry.text, name: "list").entries == [entry])
  }
}
