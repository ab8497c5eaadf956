import Foundation
import LocalResources
import TestSupport
import Testing

@Suite(.timeLimit(.minutes(2))) struct CheckingServerTests {
  @Test func driftIsNamedEvenIfTheReplyHasBegunAndTheCommandFails() async throws {
    let (origin, folder) = (try Site(), try Scratch())
    for (mode, field) in [("record", "a"), ("check", "b")] {
      let reply = StubReply.chunks([#"{"\#(field)":"#, "1}"], headers: ["Content-Type": "application/json"])
      origin.fixtures.stub("/x", reply.with(.interval(.milliseconds(50))))
      let serve = try await ServeProcess(["--mode", mode, "--origin", origin.base, "--no-rewrite"], in: folder)
      _ = try? await serve.get("/x")
      serve.process.send(SIGINT)
      let run = try await serve.process.wait()
      #expect(run.status == (mode == "check" ? 1 : 0) && run.err.contains(".a has gone") == (mode == "check"))
    }
  }
}
