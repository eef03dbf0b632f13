"""Seeded small sites with batteries, and brute force for their shifts. It shares no code with the product."""

import heapq
from functools import cache
from itertools import combinations, permutations, product
from random import Random
from typing import NamedTuple

HANDLING = 2
CHARGING = 4

DOMAIN = f"""(define (domain depot)
  (:requirements :typing :durative-actions :fluents :existential-preconditions :timed-initial-literals)
  (:types robot place crate - object red blue - crate)
  (:predicates (robot-at ?r - robot ?p - place) (at ?c - crate ?p - place) (holds ?r - robot ?c - crate)
               (free ?r - robot) (road ?a ?b - place) (charger ?p - place))
  (:functions (battery ?r - robot) (full) (length ?a ?b - place))
  (:durative-action move :parameters (?r - robot ?a ?b - place) :duration (= ?duration (length ?a ?b))
    :condition (and (at start (robot-at ?r ?a)) (over all (road ?a ?b)) (at start (>= (battery ?r) (length ?a ?b))))
    :effect (and (at start (not (robot-at ?r ?a))) (at end (robot-at ?r ?b))
                 (at end (decrease (battery ?r) (length ?a ?b)))))
  (:durative-action pick :parameters (?r - robot ?c - crate ?p - place) :duration (= ?duration {HANDLING})
    :condition (and (over all (robot-at ?r ?p)) (at start (at ?c ?p)) (at start (free ?r)))
    :effect (and (at start (not (at ?c ?p))) (at start (not (free ?r))) (at end (holds ?r ?c))))
  (:durative-action drop :parameters (?r - robot ?c - crate ?p - place) :duration (= ?duration {HANDLING})
    :condition (and (over all (robot-at ?r ?p)) (at start (holds ?r ?c)))
    :effect (and (at start (not (holds ?r ?c))) (at end (at ?c ?p)) (at end (free ?r))))
  (:durative-action charge :parameters (?r - robot ?p - place) :duration (= ?duration {CHARGING})
    :condition (and (over all (robot-at ?r ?p)) (over all (charger ?p)))
    :effect (at end (assign (battery ?r) (full)))))
"""


class Order(NamedTuple):
    crates: tuple[int, ...]  # any one of which will do
    place: int
    text: str
    robot: int | None
    release: int
    deadline: int
    priority: int


class RandomShift:
    def __init__(self, seed, has_distinct_places=False):
        rng = self.rng = Random(seed)
        self.places = range(rng.randint(4, 5))
        roads = {(place, rng.randrange(place)) for place in self.places[1:]}
        roads |= set(rng.sample([(b, a) for a, b in combinations(self.places, 2)], 1))
        self.roads = {}
        for a, b in sorted(roads):
            self.roads[a, b] = self.roads[b, a] = rng.randint(1, 4)
        self.full = rng.randint(7, 14)
        self.charger = rng.choice(self.places)
        self.robots = tuple((rng.choice(self.places), rng.randint(2, self.full)) for _ in range(rng.randint(1, 2)))
        self.kinds = ["red", "red", "blue", "blue"][: rng.randint(3, 4)]
        self.crates = tuple(rng.choice(self.places) for _ in self.kinds)
        count = rng.randint(3, len(self.kinds))
        places = rng.sample(self.places, count) if has_distinct_places else rng.choices(self.places, k=count)
        self.orders = [self._order(place) for place in places]

    def _order(self, place):
        rng = self.rng
        crate = rng.randrange(len(self.kinds))
        crates, text = (crate,), f"(at c{crate} p{place})"
        if rng.random() < 0.5:
            crates = tuple(other for other, kind in enumerate(self.kinds) if kind == self.kinds[crate])
            text = f"(exists (?c - {self.kinds[crate]}) (at ?c p{place}))"
        robot = rng.randrange(len(self.robots)) if rng.random() < 0.3 else None
        release = rng.choice([0, 0, rng.randint(1, 20)])
        return Order(crates, place, text, robot, release, release + rng.randint(3, 25), rng.randint(0, 2))

    def problem(self, goals=(), timed=""):
        objects = [f"r{robot} - robot" for robot in range(len(self.robots))] + [f"p{p} - place" for p in self.places]
        objects += [f"c{crate} - {kind}" for crate, kind in enumerate(self.kinds)]
        facts = [f"(charger p{self.charger}) (= (full) {self.full})", timed]
        for robot, (place, battery) in enumerate(self.robots):
            facts.append(f"(robot-at r{robot} p{place}) (free r{robot}) (= (battery r{robot}) {battery})")
        facts += [f"(at c{crate} p{place})" for crate, place in enumerate(self.crates)]
        facts += [f"(road p{a} p{b}) (= (length p{a} p{b}) {length})" for (a, b), length in self.roads.items()]
        return (
            f"(define (problem shift) (:domain depot) (:objects {' '.join(objects)})\n(:init {' '.join(facts)})\n"
            f"(:goal (and {' '.join(goals)})) (:metric minimize (total-time)))"
        )

    def write(self, folder, has_deadlines=False):
        """With the scenario, and the tasks in tasks.txt."""
        (folder / "domain.pddl").write_text(DOMAIN)
        (folder / "problem.pddl").write_text(self.problem())
        future = '[[robots.r{}.tasks]]\ngoal = "(at c0 ?p)"\neach = {{ "?p" = "place" }}\n'
        scenario = 'domain = "domain.pddl"\nproblem = "problem.pddl"\nplacement = "at"\n'
        (folder / "scenario.toml").write_text(scenario + "".join(map(future.format, range(len(self.robots)))))
        lines = ["robot,goal,time,deadline,priority"] if has_deadlines else []
        for order in self.orders:
            robot = "" if order.robot is None else f"r{order.robot}"
            row = f"{robot},{order.text},{order.release},{order.deadline},{order.priority}"
            lines.append(row if has_deadlines else f"{robot}={order.text}".lstrip("="))
        (folder / "tasks.txt").write_text("\n".join(lines))

    def most_kept(self):
        """The most distinct goals that can hold once each was reached, or None if not all can be reached.

        It tries every sequence of actions of the robots that have a task. A crate that robot r holds is at -1 - r.
        """
        named = {order.robot for order in self.orders}
        acting = range(len(self.robots)) if None in named else sorted(named)
        goals = sorted({(order.crates, order.place) for order in self.orders})

        @cache
        def met(crates):
            return frozenset(goal for goal in goals if any(crates[crate] == goal[1] for crate in goal[0]))

        at_best = max(len(met(crates)) for crates in product(self.places, repeat=len(self.crates)))
        best = None
        pending = [(self.robots, self.crates, met(self.crates))]
        seen = set(pending)
        while pending and best != at_best:
            robots, crates, reached = pending.pop()
            if len(reached) == len(goals):
                best = max(best or 0, len(met(crates)))
            for robot in acting:
                for own, moved in self._steps(robot, *robots[robot], crates):
                    node = (*robots[:robot], own, *robots[robot + 1 :]), moved, reached | met(moved)
                    if node not in seen:
                        seen.add(node)
                        pending.append(node)
        return best

    def _steps(self, robot, place, battery, crates):
        for (origin, target), length in self.roads.items():
            if origin == place and length <= battery:
                yield (target, battery - length), crates
        if place == self.charger:
            yield (place, self.full), crates
        held = -1 - robot
        for crate, where in enumerate(crates):
            if where == held or (where == place and held not in crates):
                yield (place, battery), (*crates[:crate], place if where == held else held, *crates[crate + 1 :])

    def least_lateness(self):
        """Over every choice of crates, of robots and of orders, with all goals kept. None if there is no such schedule.

        A robot carries each crate straight to its place, and may recharge on the way or before a task's release.
        """
        totals = []
        takers = [range(len(self.robots)) if order.robot is None else [order.robot] for order in self.orders]
        for crates in product(*(order.crates for order in self.orders)):
            if len(set(crates)) < len(crates):
                continue
            work = [(order, self.crates[crate]) for order, crate in zip(self.orders, crates, strict=True)]
            for robots in product(*takers):
                shares = [
                    tuple(
                        job
                        for job, taker in zip(work, robots, strict=True)
                        if taker == robot and job[0].place != job[1]
                    )
                    for robot in range(len(self.robots))
                ]
                totals.append(sum(self._least_of(robot, share) for robot, share in enumerate(shares)))
        least = min(totals, default=float("inf"))
        return None if least == float("inf") else least

    def _least_of(self, robot, jobs):
        least = float("inf")
        for sequence in permutations(jobs):
            labels = {(*self.robots[robot], 0, 0)}  # place, battery, time, lateness
            for order, source in sequence:
                labels = {after for label in labels for after in self._deliveries(label, order, source)}
            least = min([least, *(label[3] for label in labels)])
        return least

    def _deliveries(self, label, order, source):
        place, battery, time, lateness = label
        starts = [(place, battery, time)]
        starts += [
            (self.charger, self.full, time + took + CHARGING) for _, took in self.ways(place, battery, self.charger)
        ]
        for place, battery, time in starts:
            for left, fetching in self.ways(place, battery, source):
                for at_the_end, carrying in self.ways(source, left, order.place):
                    end = max(time, order.release) + fetching + carrying + 2 * HANDLING
                    late = (1 + order.priority) * max(0, end - order.deadline)
                    yield order.place, at_the_end, end, lateness + late

    def ways(self, origin, battery, target):
        """For each charge with which the target can be reached, the least time."""
        times = {}
        queue = [(0, origin, battery)]
        while queue:
            time, place, charge = heapq.heappop(queue)
            if (place, charge) in times:
                continue
            times[place, charge] = time
            if place == self.charger:
                heapq.heappush(queue, (time + CHARGING, place, self.full))
            for (a, b), length in self.roads.items():
                if a == place and length <= charge:
                    heapq.heappush(queue, (time + length, b, charge - length))
        found = [(charge, time) for (place, charge), time in times.items() if place == target]
        return [(charge, time) for charge, time in found if not any(c > charge and t <= time for c, t in found)]

    def with_windows(self):
        """Closes and opens the charger and a few roads. Returns the timed literals."""
        rng = self.rng
        self.closed = {}
        literals = []
        for key in ["charger", *rng.sample(sorted(self.roads), 3)]:
            atom = f"(charger p{self.charger})" if key == "charger" else f"(road p{key[0]} p{key[1]})"
            closing = rng.randint(0, 20) + 0.7
            opening = rng.choice([float("inf"), round(closing) + rng.randint(1, 15)])
            self.closed[key] = closing, opening
            literals.append(f"(at {closing} (not {atom}))")
            literals += [f"(at {opening} {atom})"] if opening < float("inf") else []
        return " ".join(literals)

    def least_makespan(self, orders):
        """Of the first robot, with its actions one after another between those times. None if it cannot do them."""
        seen = set()
        queue = [(0, self.robots[0], self.crates)]
        while queue:
            time, (place, battery), crates = heapq.heappop(queue)
            if all(any(crates[crate] == order.place for crate in order.crates) for order in orders):
                return time
            if (place, battery, crates) in seen:
                continue
            seen.add((place, battery, crates))
            for own, moved in self._steps(0, place, battery, crates):
                key = "hands" if moved != crates else "charger" if own[0] == place else (place, own[0])
                duration = {"hands": HANDLING, "charger": CHARGING, **self.roads}[key]
                closing, opening = self.closed.get(key, (0, 0))
                start = time if time + duration < closing else max(time, opening)
                if start < float("inf"):
                    heapq.heappush(queue, (start + duration, own, moved))
        return None
