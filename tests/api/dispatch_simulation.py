"""The library's robots, driven by `submit` and `dispatch` through `serve`, beside a simulator of its own.

python -m tests.api.dispatch_simulation 1000 7    # tasks, and the seed
"""

import re
import sys
import tempfile
from collections import Counter
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from random import Random

from tests.api.serving import Served
from tests.harness import LIBRARY

ROBOTS = ("ann", "ben", "tess")
BOOKS = ("atlas", "bible", "codex", "diary")
DESKS = ("desk1", "desk2", "desk3", "desk4")


class Library:
    """What is really so. An action changes nothing until it ends, but for its robot's battery."""

    def __init__(self):
        problem = (LIBRARY / "problem.pddl").read_text()
        self.length = {(a, b): int(n) for a, b, n in re.findall(r"\(length (\w+) (\w+)\) (\d+)", problem)}
        self.where = dict(
            re.findall(r"\(at (\w+) (\w+)\)", problem.partition(":goal")[0])
        )  # or the robot that holds it
        self.position = dict(re.findall(r"\(robot_at (\w+) (\w+)\)", problem))
        self.battery = {robot: float(n) for robot, n in re.findall(r"\(battery (\w+)\) (\d+)", problem)}
        self.used = set(re.findall(r"\(used (\w+)\)", problem))
        self.lift = "lift0"

    def allows(self, name, robot, *rest):
        here = self.position[robot]
        if name == "drive":
            return here == rest[0] and self.battery[robot] >= self.length[rest] / 8
        if name in ("call_lift", "ride_lift"):
            return self.lift == rest[0] and here == rest[name == "call_lift"]
        if name == "take":
            is_its_kind = (rest[0] in BOOKS) == (robot != "tess")
            return self.where[rest[0]] == here == rest[1] and robot not in self.where.values() and is_its_kind
        if name == "leave":
            return self.where[rest[0]] == robot and here == rest[1]
        return here == "office" and (name == "recharge" or (self.where[rest[0]] == robot and rest[0] in self.used))

    def needs(self, name, robot, *rest):
        """What no other action may use meanwhile."""
        shared = {"call_lift": ["lift"], "ride_lift": ["lift"], "recharge": ["socket"], "drive": []}
        return {robot, *shared.get(name, rest[:1])}

    def battery_after(self, name, robot, *rest):
        return 100.0 if name == "recharge" else self.battery[robot] - (self.length[rest] / 8 if name == "drive" else 0)

    def apply(self, name, robot, *rest):
        if name in ("drive", "ride_lift"):
            self.position[robot] = rest[1]
        if name in ("call_lift", "ride_lift"):
            self.lift = rest[1]
        if name in ("take", "leave"):
            self.where[rest[0]] = robot if name == "take" else rest[1]
        if name == "wipe":
            self.used.remove(rest[0])

    def finish(self, thing, place):
        """The goal must hold. The reader then uses the laptops."""
        there = {each for each, at in self.where.items() if at == place and each.startswith(thing)}
        assert there - self.used, (thing, place)
        self.used |= there.difference(BOOKS)

    @property
    def atoms(self):
        atoms = [f"(robot_at {robot} {place})" for robot, place in self.position.items()]
        atoms += [f"(holds {at} {it})" if at in ROBOTS else f"(at {it} {at})" for it, at in self.where.items()]
        atoms += [f"(empty {robot})" for robot in ROBOTS if robot not in self.where.values()]
        atoms += [f"(= (battery {robot}) {charge:.10g})" for robot, charge in self.battery.items()]
        return {*atoms, *(f"(used {laptop})" for laptop in self.used), f"(lift_at {self.lift})"}


@dataclass
class Running:
    plan: int
    step: int
    call: list
    battery_after: float


class Simulation(Served):
    def __init__(self, folder, seed, kills, *options):
        """`kills` is the chance that the server is killed during a request."""
        super().__init__(LIBRARY, "--state", folder / "state.json", *options)
        self.rng = Random(seed)
        self.kills = kills
        self.library = Library()
        self.running = {}  # by robot
        self.tasks = {}  # the open ones, by id
        self.reports = []
        self.ids = count(1)
        self.counts = Counter()

    def run(self, tasks):
        events = {
            self.end_action: 60,
            self.read_battery: 12,
            self.submit: 7,
            self.resend: 6,
            self.move_thing: 1,
            self.cancel: 0.7,
            self.replan: 0.7,
        }
        try:
            while self.counts["submitted"] < tasks:
                self.rng.choices(list(events), list(events.values()))[0]()
                self.dispatch()
            while self.running:
                self.end_action()
                self.dispatch()
            assert not self.tasks and self.counts["done"] + self.counts["cancelled"] == self.counts["submitted"]
        finally:
            self.stop_server()
        return self.counts

    def dispatch(self):
        reply = self.ask(op="dispatch", now="10:00")
        assert not reply["blocked"], reply
        for task in sorted(self.tasks.keys() - set(reply["tasks"])):
            self.library.finish(*self.tasks.pop(task))
            self.counts["done"] += 1
        assert set(reply["tasks"]) == self.tasks.keys() and reply["completed"] == self.counts["done"]
        assert set(self.ask(op="state")["state"]) - {"(socket_free)"} == self.library.atoms
        if self.rng.random() < 0.1:
            assert self.ask(op="dispatch", now="10:00")["ready"] == reply["ready"]

        listed = {(each["plan"], each["step"]) for each in reply["ready"]}
        for robot, running in list(self.running.items()):
            if (running.plan, running.step) not in listed:
                assert not self.library.allows(*running.call), "only an action that cannot succeed is withdrawn"
                del self.running[robot]
                self.counts["withdrawn"] += 1
        for each in reply["ready"]:
            running = self.running.get(each["robot"])
            if not running or (running.plan, running.step) != (each["plan"], each["step"]):
                self.start_action(each)
        self.counts["most at once"] = max(self.counts["most at once"], len(self.running))
        assert self.running or not self.tasks

    def start_action(self, ready):
        library = self.library
        call = ready["action"].strip("()").split()
        assert call[1] == ready["robot"] and library.allows(*call), ready
        for other in self.running.values():
            assert library.needs(*call).isdisjoint(library.needs(*other.call)), (call, other)
        self.running[call[1]] = Running(ready["plan"], ready["step"], call, library.battery_after(*call))
        self.counts[call[0]] += 1
        self.counts["errands"] += ready["is_errand"]

    def end_action(self):
        if not self.running:
            return
        running = self.running.pop(robot := self.rng.choice(sorted(self.running)))
        if running.call[0] == "take" and self.rng.random() < 0.15:
            self.counts["failed"] += 1
            self.report(op="failed", executed=running.step, plan=running.plan)
            return
        self.library.apply(*running.call)
        self.library.battery[robot] = running.battery_after
        if self.rng.random() < 0.2:
            self.read_battery(robot)
        self.report(op="progress", executed=running.step + 1, plan=running.plan)

    def read_battery(self, robot=None):
        robot = robot or self.rng.choice(ROBOTS)
        if robot in self.running:
            self.library.battery[robot] += (self.running[robot].battery_after - self.library.battery[robot]) / 2
            self.library.battery[robot] = round(self.library.battery[robot], 3)
            self.counts["readings within an action"] += 1
        self.ask(op="observe", numbers={f"(battery {robot})": self.library.battery[robot]})

    def draw_task(self, robot=None):
        is_laptop = robot == "tess" if robot else self.rng.random() < 0.3
        desk = self.rng.choice(DESKS)
        if is_laptop:
            return f"(exists (?l - laptop) (and (at ?l {desk}) (not (used ?l))))", ("laptop", desk)
        book, place = self.rng.choice(BOOKS), self.rng.choice([desk, "stacks"])
        return f"(at {book} {place})", (book, place)

    def submit(self):
        if len(self.tasks) < 5:
            goal, task = self.draw_task()
            number = self.ask(op="submit", goal=goal, priority=self.rng.choice([0, 0, 1]))["task"]
            self.tasks[number] = task
            self.counts["submitted"] += 1

    def cancel(self):
        if self.tasks:
            del self.tasks[task := self.rng.choice(sorted(self.tasks))]
            self.ask(op="cancel", task=task)
            self.counts["cancelled"] += 1

    def replan(self):
        """An operator stops a robot, and gives it another task at once."""
        goal, task = self.draw_task(robot := self.rng.choice(ROBOTS))
        earlier = self.send(op="state")["plans"].get(robot, {}).get("task")
        if self.counts[f"asked for {earlier}"] or self.send(op="plan", robot=robot, goal=goal)["status"] != "solved":
            return
        self.running.pop(robot, None)
        number = max([self.counts["submitted"], *self.tasks]) + 1
        self.tasks[number] = task
        self.counts.update(["submitted", "replanned", f"asked for {number}"])

    def move_thing(self):
        thing = self.rng.choice(sorted(self.library.where))
        if any(thing.startswith(kind) and self.library.where[thing] == place for kind, place in self.tasks.values()):
            return  # it is there for a task that is about to be closed, whose goal this simulator must still see
        self.library.where[thing] = self.rng.choice(DESKS)
        self.ask(op="observe", true=[f"(at {thing} {self.library.where[thing]})"])
        self.counts["moved"] += 1

    def report(self, **request):
        self.reports.append(request | {"id": next(self.ids)})
        self.ask(**self.reports[-1])

    def resend(self):
        """An old report, under its own request's id or under none."""
        if self.reports:
            report = self.rng.choice(self.reports[-8:])
            self.ask(**report | self.rng.choice([{}, {"id": None}]))
            self.counts["resent"] += 1

    def ask(self, **request):
        """After a kill, the queue tells whether a task arrived. Any other request can simply be made again."""
        if self.rng.random() < self.kills:
            self.counts["kills"] += 1
            self.kill_during(request, is_answered=self.rng.random() < 0.5)
            new = {each["id"] for each in self.send(op="state")["queue"]} - self.tasks.keys()
            if request["op"] == "submit" and new:
                return {"task": new.pop()}
        return self.send(**request)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        counts = Simulation(Path(scratch), int([*sys.argv, 1][2]), 0.001, *sys.argv[3:]).run(int(sys.argv[1]))
        print({name: number for name, number in counts.items() if not name.startswith("asked")})
