"""Drives `fixture-fetch serve` from Python. Usage: control.py PATH-OF-FIXTURE-FETCH

It expects example.com/a.txt, the sequence example.com/job and the scenario `flaky` in ./Fixtures.
"""
import json
import subprocess
import sys
import unittest
import urllib.request
from concurrent.futures import ThreadPoolExecutor

COMMAND = sys.argv.pop(1)
OPENER = urllib.request.build_opener(urllib.request.ProxyHandler({}))


class ControlTests(unittest.TestCase):
    @classmethod
    def setUpClass(cls) -> None:
        server = subprocess.Popen([COMMAND, "serve", "-q"], stdout=subprocess.PIPE, text=True)
        cls.addClassCleanup(server.communicate)
        cls.addClassCleanup(server.terminate)
        cls.base = server.stdout.readline().strip()

    def ask(self, path: str, method: str = "GET", order: object = None) -> str:
        body = None if order is None else json.dumps(order).encode()
        with OPENER.open(urllib.request.Request(self.base + path, body, method=method)) as reply:
            return reply.read().decode()

    def setUp(self) -> None:
        self.ask("/~control/reset", "POST")

    def test_reset_undoes_a_scenario_and_starts_a_sequence_over(self) -> None:
        self.ask("/~control/scenario", "PUT", {"name": "flaky"})
        self.assertEqual([self.ask("/example.com/" + name) for name in ("a.txt", "job", "job")], ["flaky", "1", "2"])
        self.ask("/~control/reset", "POST")
        self.assertEqual([self.ask("/example.com/" + name) for name in ("a.txt", "job")], ["plain", "1"])

    def test_a_stub_answers_until_it_is_deleted(self) -> None:
        stub = json.loads(self.ask("/~control/stubs", "POST", {"pattern": "GET /a.txt", "json": {"id": 7}}))
        self.assertEqual(json.loads(self.ask("/example.com/a.txt")), {"id": 7})
        self.ask("/~control/stubs/" + stub["id"], "DELETE")
        self.assertEqual(self.ask("/example.com/a.txt"), "plain")

    def test_a_gate_holds_a_request(self) -> None:
        self.ask("/~control/faults", "POST", {"pattern": "*.txt", "gate": "text"})
        with ThreadPoolExecutor() as pool:
            held = pool.submit(self.ask, "/example.com/a.txt")
            while not (journal := json.loads(self.ask("/~control/requests?pattern=*.txt"))):
                pass
            self.ask("/~control/gates/text", "POST")
            self.ask("/~control/idle?after=/a.txt")
        self.assertEqual([journal[0]["outcome"], held.result()], ["loading", "plain"])


unittest.main()
