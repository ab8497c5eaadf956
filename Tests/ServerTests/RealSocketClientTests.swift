import Foundation
import LocalResourcesServer
import TestSupport
import Testing

@Suite(.enabled(if: Environment.process["FIXTURES_HEAVY_TESTS"] == "1"), .timeLimit(.minutes(2)))
struct RealSocketClientTests {
  private static let conversation =
    "< hello\n> say {{any.word}}\n< said {{any.word}}\n> base64 AAE=\n< base64 Ag==\n< close 4000 bye"

  @Test func pythonsClientTalksInFragmentsAndPings() async throws {
    let site = try Site(conversation: Self.conversation)
    let script = """
      import asyncio, sys, websockets
      async def main():
          async with websockets.connect(sys.argv[1], subprotocols=["chat"]) as socket:
              await (await socket.ping())
              await socket.send(["say ", "é"])
              await socket.send(bytes([0, 1]))
              seen = [await socket.recv() for _ in range(3)]
              await socket.wait_closed()
              print(ascii(seen), socket.subprotocol, socket.close_code, socket.close_reason)
      asyncio.run(main())
      """
    let run = try await Subprocess.run([
      "/usr/bin/python3", "-c", script, site.server.url(for: socketURL).absoluteString,
    ])
    #expect(run.out.trimmed == #"['hello', 'said \xe9', b'\x02'] chat 4000 bye"#, "\(run.err)")
  }

  @Test func chromiumTalksFromAPage() async throws {
    let site = try Site(conversation: Self.conversation)
    try site.folder.write(
      "chat.example.com/page.html",
      """
      <link rel=icon href="data:,"><img src=held.txt><script>
      const seen = [], socket = new WebSocket('\(site.server.url(for: socketURL))', ['chat']);
      socket.onopen = () => { socket.send('say it'); socket.send(new Uint8Array([0, 1])) };
      socket.onmessage = event => seen.push(event.data.size ?? event.data);
      socket.onclose = event => {
        document.title = [...seen, socket.protocol, event.code, event.reason, event.wasClean];
        fetch('/~control/gates/done', {method: 'POST'});
      }</script>
      """)
    // The page is printed once it has loaded, which this image puts off.
    try site.folder.write("held.txt", "")
    try site.folder.write("held.txt.headers", "Fixture-Gate: done")
    let shown = try await Subprocess.run(chromium(profile: site.folder) + [site.base + "/chat.example.com/page.html"])
    #expect(shown.out.contains("<title>hello,said it,1,chat,4000,bye,true</title>"), "\(shown.out)")
  }
}
