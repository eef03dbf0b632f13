"""Three robots in the ward, driven through `serve`, beside a simulator that shares no code with the product.

python -m tests.api.simulation 1000    # tasks
"""

import re
import sys
import tempfile
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from random import Random

from tests.api.serving import Served
from tests.harness import WARD, variant

ROBOTS, BEDS = ("aide", "porter", "nurse"), ("bed1", "bed2", "bed3")
PLACES = (*BEDS, "station", "store", "sluice")


class Ward:
    """What is really so."""

    def __init__(self, problem):
        self.distance = {(a, b): int(n) for a, b, n in re.findall(r"\(distance (\w+) (\w+)\) (\d+)", problem)}
        self.where = dict(re.findall(r"\(at (\w+) (\w+)\)", problem))  # a place, or the robot that carries it
        self.soiled, self.position = set(re.findall(r"\(soiled (\w+)\)", problem)), dict.fromkeys(ROBOTS, "station")

    def act(self, call):
        name, robot, *rest = call.strip("()").split()
        here = self.position[robot]
        if name == "drive":
            assert rest[0] == here != rest[1], call
            self.position[robot] = rest[1]
        elif name == "take":
            assert self.where[rest[0]] == here == rest[1] and robot not in self.where.values(), call
            self.where[rest[0]] = robot
        elif name == "leave":
            assert self.where[rest[0]] == robot and here == rest[1], call
            self.where[rest[0]] = here
        else:
            assert self.where[rest[0]] == robot and (name == "wipe" or (robot, here) == ("porter", "sluice")), call
            self.soiled.remove(rest[0])

    def cost(self, call):
        name, _, *rest = call.strip("()").split()
        return self.distance[*rest] if name == "drive" else {"take": 2, "leave": 2, "wipe": 60, "disinfect": 5}[name]

    def finish(self, robot, kind, bed):
        """The goal must hold. The patient then uses what was brought, and the robot goes back."""
        there = {thing for thing, place in self.where.items() if place == bed and thing.startswith(kind)}
        assert (there - self.soiled if kind else not there) and robot not in self.where.values()
        self.soiled |= there
        self.position[robot] = "station"

    @property
    def atoms(self):
        atoms = [f"(in {robot} {place})" for robot, place in self.position.items()]
        atoms += [f"(carries {at} {it})" if at in ROBOTS else f"(at {it} {at})" for it, at in self.where.items()]
        atoms += [f"(free {robot})" for robot in ROBOTS if robot not in self.where.values()]
        return sorted([*atoms, *(f"(soiled {thing})" for thing in self.soiled)])


@dataclass
class Run:
    kind: str  # of what is to be brought; empty if the bed is to be cleared
    bed: str
    plan: list
    waits_for: set
    executed: int = 0
    reported: int = 0


class Simulation(Served):
    def __init__(self, folder, seed, kills):
        """`kills` is the chance that the server is killed during a request."""
        world = variant(WARD, folder, problem=("porter - robot", "porter nurse - robot"))
        problem, scenario = (world / "problem.pddl").read_text(), (world / "scenario.toml").read_text()
        (world / "problem.pddl").write_text(
            problem.replace("(free aide)", "(free aide) (free nurse) (in nurse station)")
        )
        nurse = scenario[scenario.index("[[robots.aide") : scenario.index("# The porter")].replace("aide", "nurse")
        (world / "scenario.toml").write_text(scenario.replace("(free porter)", "(free porter) (free nurse)") + nurse)
        super().__init__(world, "--state", folder / "state.json")
        self.rng, self.kills = Random(seed), kills
        self.ward, self.runs, self.counts = Ward(problem), {}, Counter()

    def run(self, tasks):
        events = {self.work: 60, self.fail: 2, self.replan: 1, self.move: 2, self.come_or_go: 1, self.detour: 0.5}
        try:
            while self.counts["done"] < tasks:
                self.rng.choices(list(events), list(events.values()))[0]()
                self.counts["most plans"] = max(self.counts["most plans"], len(self.runs))
                known = self.send(op="state")
                assert known["completed"] == self.counts["done"] and known["plans"].keys() == self.runs.keys()
                if all(run.reported == run.executed for run in self.runs.values()):
                    assert known["state"] == self.ward.atoms
        finally:
            self.stop_server()
        return self.counts

    def work(self):
        if not (run := self.runs.get(robot := self.rng.choice(ROBOTS))):
            self.plan(robot)
        elif run.waits_for:
            self.counts["waited"] += 1
        elif run.executed < len(run.plan):
            self.ward.act(run.plan[run.executed])
            run.executed += 1
            if self.rng.random() < 0.5:
                self.catch_up([robot])
        else:
            self.ward.finish(robot, run.kind, run.bed)
            self.counts["done"] += 1
            self.end(robot, op="done")

    def plan(self, robot):
        kind, bed = "" if robot == "porter" else self.rng.choice(["pump", "monitor"]), self.rng.choice(BEDS)
        goal = f"(exists (?e - {kind}) (and (at ?e {bed}) (not (soiled ?e))))"
        reply = self.ask(
            op="plan", robot=robot, goal=goal if kind else f"(forall (?e - equipment) (not (at ?e {bed})))"
        )
        self.runs.pop(robot, None)
        if reply["status"] == "solved":
            assert reply["cost"] == sum(map(self.ward.cost, reply["plan"]))
            self.runs[robot] = Run(kind, bed, reply["plan"], set(reply["waits_for"]))
        else:  # colleagues that failed hold all of that kind
            assert reply["status"] == "unsolvable" and reply["reason"]
            self.counts["unsolvable"] += 1
            self.release(robot)
        self.stop(reply["broken"])

    def replan(self):
        if self.runs:
            self.catch_up([robot := self.rng.choice(sorted(self.runs))])
            self.counts["replanned"] += 1
            self.plan(robot)

    def fail(self):
        self.counts["failed"] += bool(self.runs)
        self.stop(self.rng.sample(sorted(self.runs), min(1, len(self.runs))))

    def move(self):
        self.catch_up()
        thing, place = self.rng.choice(sorted(self.ward.where)), self.rng.choice(PLACES)
        self.ward.where[thing] = place
        self.observe("moved", true=[f"(at {thing} {place})"])

    def come_or_go(self):
        self.catch_up()
        kind = self.rng.choice(["pump", "monitor"])
        if len(things := sorted(thing for thing in self.ward.where if thing.startswith(kind))) > 2:
            del self.ward.where[thing := self.rng.choice(things)]
            self.ward.soiled.discard(thing)
            self.observe("gone", gone=[thing])
        else:
            self.ward.where[thing := f"{kind}{self.counts['new'] + 3}"] = "store"
            self.observe("new", objects={thing: kind}, true=[f"(at {thing} store)"])

    def detour(self):
        self.catch_up()
        self.ward.distance[pair := self.rng.choice(sorted(self.ward.distance))] = self.rng.randint(1, 30)
        self.observe("distances", numbers={f"(distance {' '.join(pair)})": self.ward.distance[pair]})

    def observe(self, what, **observation):
        self.counts[what] += 1
        self.stop(self.ask(op="observe", **observation)["broken"])

    def catch_up(self, robots=ROBOTS):
        for robot in robots:
            if (run := self.runs.get(robot)) and run.reported < run.executed:
                run.reported = run.executed
                assert not self.ask(op="progress", robot=robot, executed=run.executed)["broken"]

    def stop(self, robots):
        for robot in robots:
            if robot in self.runs:
                self.counts["stopped"] += 1
                self.end(robot, op="failed", executed=self.runs[robot].executed)

    def end(self, robot, **report):
        del self.runs[robot]
        self.release(robot)
        self.stop(self.ask(robot=robot, **report)["broken"])

    def release(self, robot):
        for run in self.runs.values():
            run.waits_for.discard(robot)

    def ask(self, **request):
        """After a kill it finds out whether a report arrived. Any other request can simply be made again."""
        if self.rng.random() < self.kills:
            self.counts["kills"] += 1
            self.kill_during(request, is_answered=self.rng.random() < 0.5)
            plans = self.send(op="state")["plans"]
            if request["op"] in ("done", "failed") and request["robot"] not in plans:
                return {"broken": [robot for robot, plan in plans.items() if plan["is_broken"]]}
        return self.send(**request)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        print(dict(Simulation(Path(scratch), int([*sys.argv, 1][2]), 0.005).run(int(sys.argv[1]))))
