import Foundation
import LocalResources
import TestSupport
import Testing

/// Takes a FastAPI application offline, and runs the same client against it and then against `serve`.
@Suite(.enabled(if: Environment.process["FIXTURES_HEAVY_TESTS"] == "1")) struct WholeAPITests {
  private static let application = """
    import socket, time, uvicorn
    from fastapi import Body, Depends, FastAPI, Header, HTTPException, Request, Response

    TOKEN = "b7Qx41LmZp90RtWv2Ks8"
    app = FastAPI()

    def signed_in(authorization: str = Header("")):
        if authorization != "Bearer " + TOKEN: raise HTTPException(401)

    @app.post("/login")
    def login(user: str = Body(), password: str = Body()):
        if password != "correct horse": raise HTTPException(401)
        return {"user": user, "access_token": TOKEN}

    @app.get("/posts", dependencies=[Depends(signed_in)])
    def posts(request: Request, response: Response, page: int = 1):
        if page < 12: response.headers["Link"] = f'<{request.url.include_query_params(page=page + 1)}>; rel="next"'
        numbers = range(page * 4 - 4, page * 4)
        return {"at": time.time(), "posts": [{"id": n, "image": f"{request.base_url}images/{n}"} for n in numbers]}

    @app.get("/images/{number}", dependencies=[Depends(signed_in)])
    def image(number: int): return Response(b"\\x89PNG" + bytes([number]) * 100, media_type="image/png")

    @app.post("/search", dependencies=[Depends(signed_in)])
    def search(word: str = Body(), after: int = Body(0)):
        return {"hits": [f"{word} {after}"], "cursor": after + 1 if after < 2 else None}

    listener = socket.create_server(("127.0.0.1", 0))
    print(listener.getsockname()[1], flush=True)
    uvicorn.Server(uvicorn.Config(app, log_level="error")).run([listener])
    """

  private static let client = """
    import json, re, sys, urllib.request
    base, headers = sys.argv[1], {"Content-Type": "application/json"}
    def ask(url, body=None):
        return urllib.request.urlopen(urllib.request.Request(url, body and json.dumps(body).encode(), headers))

    headers["Authorization"] = "Bearer " + json.load(ask(base + "/login", {"user": "ada", "password": sys.argv[2]}))["access_token"]
    url = base + "/posts"
    while url:
        reply = ask(url)
        for post in json.load(reply)["posts"]: print(post["id"], ask(post["image"]).read().hex())
        link = re.match("<(.*)>", reply.headers["Link"] or "")
        url = link and link[1]
    body = {"word": "cat"}
    while body:
        found = json.load(ask(base + "/search", body))
        print(found["hits"])
        body = found["cursor"] and {"after": found["cursor"], "word": "cat"}
    """

  @Test func aListOfFourLinesTakesItOffline() async throws {
    // Debian's packages are for Debian's own Python.
    let (python, folder) = ("/usr/bin/python3", try Scratch(["app.py": Self.application, "client.py": Self.client]))
    let app = try Subprocess([python, "app.py"], in: folder.url)
    _ = await eventually { app.out.hasSuffix("\n") || app.hasEnded }
    let port = try #require(Int(app.out.trimmed), "\(app.err)")
    let origin = "http://127.0.0.1:\(port)"
    let live = try await Subprocess.run([python, "client.py", origin, "correct horse"], in: folder.url)
    #expect(TextFile.lines(of: live.out).count == 51, "\(live.err)")

    let list = """
      @host 127.0.0.1:\(port) -H 'Authorization: Bearer b7Qx41LmZp90RtWv2Ks8' --pretty
      \(origin)/login --body '{"user": "ada", "password": "correct horse"}'
      \(origin)/posts --pages 50 --follow --volatile /at
      \(origin)/search --body '{"word": "cat"}' --pages 50 --next /cursor=after
      """
    let command = Project.product("fixture-fetch")
    let added = try await Subprocess.run([command, "add"], in: folder.url, input: list)
    #expect(added.err.contains("64 added"), "\(added.err)")
    let variables = ["AUTHORIZATION_127_0_0_1": "b7Qx41LmZp90RtWv2Ks8", "PASSWORD_127_0_0_1": "correct horse"]
    let checked = try await Subprocess.run(
      [command, "update", "--check", "--unsafe"], in: folder.url, environment: variables)
    #expect(checked.status == 0, "\(checked.err)")
    app.send(SIGKILL)
    _ = try await app.wait()
    try folder.remove("app.py")
    for secret in variables.values { #expect(try !folder.everything().contains(secret)) }
    #expect(TextFile.lines(of: try folder.text("Fixtures/fixtures.txt")).count == 4)

    let serve = try await ServeProcess([], in: folder)
    let offline = try await Subprocess.run(
      [python, "client.py", serve.base + "/127.0.0.1~\(port)", "dummy"], in: folder.url)
    #expect(offline.out == live.out, "\(offline.err)")
    #expect(!serve.process.err.contains("No fixture"))
  }
}
