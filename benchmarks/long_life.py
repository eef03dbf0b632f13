"""Gives two servers the same 1,000 restaurant tasks, kills one in the middle, and watches the other's memory."""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

import psutil

from courteous.domains.scenarios.layout import Layout
from courteous.domains.scenarios.scenario import Scenario
from courteous.domains.scenarios.sequences import draw_tasks


class Server:
    def __init__(self, state_file: Path) -> None:
        command = [sys.executable, "-m", "courteous", "serve", "restaurant", "--state", state_file]
        self.process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)

    def send(self, **request: str) -> None:
        print(json.dumps(request), file=self.process.stdin, flush=True)

    def ask(self, **request: str) -> dict:
        self.send(**request)
        reply = json.loads(self.process.stdout.readline())
        assert reply["ok"], reply
        return reply

    def kill(self) -> None:
        self.process.kill()
        self.process.communicate()


def live(state_file: Path, count: int, killed_at: int | None) -> dict:
    scenario = Scenario.load("restaurant")
    server = Server(state_file)
    tasks = draw_tasks(
        Layout.named(scenario, scenario.layout_names("training")[0]), scenario.team(), count, "training", 0, 0
    )
    for number in range(server.ask(op="state")["completed"], count):
        server.ask(op="plan", robot=tasks[number].robot, goal=tasks[number].goal_text)
        if number == killed_at:
            server.send(op="done")
            server.kill()
            return live(state_file, count, None)
        server.ask(op="done")
        if (number + 1) % (count // 10) == 0:
            print(f"  after {number + 1} tasks: {psutil.Process(server.process.pid).memory_info().rss // 2**20} MB")
    end = server.ask(op="state")
    server.kill()
    return end


if __name__ == "__main__":
    total = int(sys.argv[1]) if sys.argv[1:] else 1000
    with tempfile.TemporaryDirectory() as folder:
        ends = []
        for name, stop in {"unbroken": None, "killed": total // 2}.items():
            print(name, flush=True)
            ends.append(live(Path(folder) / f"{name}.json", total, stop))
    print("the same end state" if ends[0] == ends[1] else "DIFFERENT end states")
    sys.exit(ends[0] != ends[1])
