import Foundation
import LocalResources
import TestSupport
import Testing

struct ServeCommandTests {
  @Test func itPrintsItsURLServesReportsMissesAndStopsCleanly() async throws {
    let folder = try Scratch(["Fixtures/cdn.example.com/img/cat.png": "cat"])
    let serve = try await ServeProcess([], in: folder)
    #expect(try await serve.get("/cdn.example.com/img/cat.png").text == "cat")
    #expect(try await serve.get("/cdn.example.com/img/dog.png").status == 404)
    serve.process.send(SIGINT)
    let end = try await serve.process.wait()
    #expect(end.status == 0)
    #expect(end.out == serve.base + "\n")
    #expect(end.err.contains("No fixture answers GET https://cdn.example.com/img/dog.png"))
  }

  /// The four run side by side, since the signal was lost only on a busy machine.
  @Test(arguments: 0..<4) func aSignalRightAfterTheURLIsNeverLost(_: Int) async throws {
    let folder = try Scratch(["Fixtures/a.txt": ""])
    let script = """
      mkfifo line
      for round in $(seq 25); do
        "$0" serve -q > line & read -r url < line; kill -TERM $!
        for wait in $(seq 2000); do kill -0 $! 2>/dev/null || break; sleep 0.005; done
        kill -KILL $! 2>/dev/null; wait $! || { echo "status $? in round $round"; exit; }
      done
      echo "all ended"
      """
    let run = try await Subprocess.run(["bash", "-c", script, Project.product("fixture-fetch")], in: folder.url)
    #expect(run.out == "all ended\n")
  }

  @Test func itsOptionsReachTheServer() async throws {
    let feed = #"["https://api.example.com/a.png"]"#
    let folder = try Scratch(["Assets/scenarios/one/api.example.com/feed~GET.json": feed])
    let serve = try await ServeProcess(
      ["-d", "Assets", "--origin", "https://api.example.com", "--scenario", "one", "--cors", "*", "--no-rewrite"],
      in: folder)
    let reply = try await serve.get("/feed", headers: ["Origin": "http://localhost:5173"])
    #expect(reply.text == feed)
    #expect(reply.headers["Access-Control-Allow-Origin"] == "http://localhost:5173")
  }

  @Test func itRecordsOnlyWhenToldToAndThenReplays() async throws {
    let origin = try ScriptedServer { _, client in client.reply(200, ["Content-Type: text/plain"], text: "live") }
    let folder = try Scratch(["Fixtures/other.txt": ""])
    let words = ["--origin", origin.origin]
    for (more, variables, status, count) in [
      ([], [:], 404, 0), (["--mode", "record"], ["FIXTURES_MODE": "offline"], 404, 0),
      (["--mode", "record"], [:], 200, 1), ([], [:], 200, 1),
    ] {
      let serve = try await ServeProcess(words + more, in: folder, environment: variables)
      #expect(try await serve.get("/a").status == status)
      #expect(origin.requests.current.count == count)
      serve.process.send(SIGTERM)
      #expect(try await serve.process.wait().status == 0)
    }
  }

  @Test(arguments: [
    (["--mode", "record"], 64, "--origin URL"), (["--mode", "recrod"], 64, "Did you mean 'record'"),
    (["--port", "70000"], 64, "0 to 65535"), (["--origin", "https://a.example/v2"], 64, "as in https://a.example"),
    (["--cors", "localhost"], 64, "not an origin"), (["--fetch", "https://a.example"], 64, "--mode online"),
    (["-d", "Nowhere"], 1, "no fixture folder"),
  ])
  func wrongUseIsExplained(words: [String], status: Int32, hint: String) async throws {
    let folder = try Scratch(["Fixtures/a.txt": ""])
    let end = try await Subprocess.run([Project.product("fixture-fetch"), "serve"] + words, in: folder.url)
    #expect(end.status == status, "\(end.err)")
    #expect(end.err.contains(hint), "\(end.err)")
    #expect(end.out.isEmpty, "\(end.err)")
    #expect(folder.files == ["Fixtures/a.txt"])
  }
}
