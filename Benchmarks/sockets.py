#!/usr/bin/python3
"""Measures WebSockets through `serve`, against Python's echo server. It needs python3-websockets.

Usage: Benchmarks/sockets.py FIXTURE_FETCH"""
import asyncio, multiprocessing, pathlib, re, socket, subprocess, sys, tempfile, time, urllib.request
import websockets

COUNT = 100_000


def message(number): return f'{{"event":"say","number":{number}}}'


async def rate(address, count):
    """Messages a second, both ways, with each answer awaited."""
    async with websockets.connect(address, compression=None) as peer:
        start = time.monotonic()
        for number in range(count // 2):
            await peer.send(message(number))
            assert await peer.recv() == message(number)
        return count / (time.monotonic() - start)


def echo(listener):
    async def answer(peer):
        async for text in peer: await peer.send(text)

    async def run():
        async with websockets.serve(answer, sock=listener): await asyncio.Future()
    asyncio.run(run())


def serve(work, count):
    """Returns what `work` gives for the server's address, and the server's most private memory in MB."""
    with tempfile.TemporaryDirectory() as folder:
        host = pathlib.Path(folder, "a.test")
        host.mkdir()
        (host / "a.txt").write_text("a")
        (host / "room~GET.ws").write_text("".join(f"> {message(n)}\n< {message(n)}\n" for n in range(count // 2)))
        server = subprocess.Popen([sys.argv[1], "serve", "-q", "-d", folder], stdout=subprocess.PIPE, text=True)

        async def watch():
            task, most = asyncio.create_task(work(server.stdout.readline().strip() + "/a.test")), 0
            while not task.done():
                status = pathlib.Path(f"/proc/{server.pid}/status").read_text()
                most = max(most, int(re.search(r"RssAnon:\s*(\d+)", status)[1]) / 1024)
                await asyncio.wait([task], timeout=0.05)
            return task.result(), most
        try: return asyncio.run(watch())
        finally: server.terminate()


async def beside_open_sockets(base):
    """The median time of a request in ms, without them and with them."""
    def median():
        times = []
        for _ in range(101):
            start = time.monotonic()
            assert urllib.request.build_opener(urllib.request.ProxyHandler({})).open(base + "/a.txt").read() == b"a"
            times.append(time.monotonic() - start)
        return sorted(times)[50] * 1000
    alone = median()
    peers = [await websockets.connect("ws" + base[4:] + "/room") for _ in range(500)]
    crowded = median()
    await asyncio.gather(*(peer.close() for peer in peers))
    return alone, crowded


listener = socket.create_server(("127.0.0.1", 0))
multiprocessing.Process(target=echo, args=[listener], daemon=True).start()
baseline = asyncio.run(rate(f"ws://127.0.0.1:{listener.getsockname()[1]}", COUNT))
for count in (COUNT // 10, COUNT):
    ours, memory = serve(lambda base: rate("ws" + base[4:] + "/room", count), count)
    print(f"{count} messages: {ours:.0f} a second against {baseline:.0f}, {ours / baseline:.2f}x (target 0.5), in {memory:.1f} MB")
print("A request alone, and beside 500 open sockets: %.1f ms, %.1f ms" % serve(beside_open_sockets, 2)[0])
