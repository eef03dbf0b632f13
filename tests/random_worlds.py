"""Small random worlds, with the features that make it unsound to drop an object or to fold a trip."""

from itertools import permutations
from random import Random

from courteous.domains.pddl.syntax import Source
from courteous.domains.scenarios.layout import Layout
from courteous.domains.scenarios.scenario import Scenario
from courteous.domains.scenarios.schema import ScenarioFile

PLACES, ITEMS = ("p0", "p1", "p2", "p3"), ("i0", "i1", "i2")


class RandomWorld:
    def __init__(self, seed):
        rng = self.rng = Random(seed)

        def maybe(text, chance=0.3):
            return text if rng.random() < chance else ""

        def action(name, parameters, precondition, effect, cost=None):
            cost = cost or rng.choice([0, 1, 2, 5, 9])
            return (
                f"(:action {name} :parameters (?r - robot {parameters}) :precondition (and {precondition})"
                f" :effect (and {effect} (increase (total-cost) {cost})))"
            )

        self.robots = ("r0", "r1")[: rng.choice([1, 1, 2])]
        is_full = rng.choice(["", "", "(not (blocked ?p))", "(not (exists (?o - item) (at ?o ?p)))"])
        move_needs = (
            maybe("(not (shut ?b))") + maybe("(awake ?r)") + maybe("(free ?r)", 0.05) + maybe("(not (at i2 ?b))", 0.1)
        )
        move_does = maybe("(forall (?i - item) (when (holds ?r ?i) (dirty ?i)))", 0.1) + maybe("(shut ?a)", 0.1)
        tool = rng.choice(["", "(at i0 ?p)", "(exists (?t - item) (and (tool ?t) (at ?t ?p) (not (dirty ?t))))"])
        actions = [
            action("move", "?a ?b - place", f"(stands ?r ?a) (road ?a ?b) {move_needs}",
                   f"(not (stands ?r ?a)) (stands ?r ?b) {move_does}", "(distance ?a ?b)"),
            action("pick", "?i - item ?p - place", f"(stands ?r ?p) (at ?i ?p) (free ?r) {maybe('(awake ?r)', 0.6)}",
                   "(not (at ?i ?p)) (not (free ?r)) (holds ?r ?i)"),
            action("put", "?i - item ?p - place", f"(stands ?r ?p) (holds ?r ?i) {is_full}",
                   f"(at ?i ?p) (free ?r) (not (holds ?r ?i)) {maybe('(when (shut ?p) (dirty ?i))')}"),
            action("wash", "?i - item ?p - place", f"(stands ?r ?p) (basin ?p) (holds ?r ?i) {tool}",
                   f"(not (dirty ?i)) {maybe('(dirty i1)', 0.15)}"),
            action("wake", "", "(not (awake ?r))", "(awake ?r)"),
            maybe(action("open", "?a ?b - place", "(stands ?r ?a) (road ?a ?b) (free ?r)", "(not (shut ?b))"), 0.6),
            maybe(action("throw", "?i - item ?a ?b - place", "(stands ?r ?a) (holds ?r ?i) (road ?a ?b)",
                         "(at ?i ?b) (free ?r) (not (holds ?r ?i)) (dirty ?i)")),
            maybe(action("bin", "?i - item", "(holds ?r ?i)", "(free ?r) (not (holds ?r ?i))")),
            maybe(action("push", "?i - item ?a ?b - place", "(stands ?r ?a) (at ?i ?a) (road ?a ?b)",
                         "(not (stands ?r ?a)) (stands ?r ?b) (not (at ?i ?a)) (at ?i ?b)")),
            maybe(action("hose", "?p - place", "(stands ?r ?p)",
                         "(forall (?i - item) (when (at ?i ?p) (not (dirty ?i))))", 12), 0.2),
        ]  # fmt: skip
        # Items that no action names are interchangeable, which is a reduction of its own.
        self._named = [item for item in ITEMS if item in " ".join(actions)]
        self.domain = f"""(define (domain random) (:requirements :adl :action-costs :derived-predicates)
          (:types robot place item) (:constants {_items(self._named)})
          (:predicates (stands ?r - robot ?p - place) (free ?r - robot) (awake ?r - robot) (holds ?r - robot ?i - item)
            (at ?i - item ?p - place) (dirty ?i - item) (tool ?i - item) (road ?a ?b - place) (shut ?p - place)
            (basin ?p - place) (blocked ?p - place))
          (:functions (distance ?a ?b - place) (total-cost))
          (:derived (blocked ?p - place) (exists (?o - item) (and (at ?o ?p) (dirty ?o))))
          {" ".join(actions)})"""

        pairs = list(permutations(PLACES, 2))
        facts = [
            maybe(f"(road {a} {b})", 0.7) + f"(= (distance {a} {b}) {rng.choice([0, 1, 3, 20])})" for a, b in pairs
        ]
        facts += [maybe(f"(shut {place})", 0.2) + maybe(f"(basin {place})", 0.5) for place in PLACES]
        facts += [f"(at {i} {rng.choice(PLACES)})" + maybe(f"(dirty {i})", 0.5) + maybe(f"(tool {i})") for i in ITEMS]
        facts += [f"(stands {r} {rng.choice(PLACES)}) (free {r})" + maybe(f"(awake {r})") for r in self.robots]
        self._facts = " ".join(facts)

    def problem(self, goal="(and)"):
        return f"""(define (problem random) (:domain random)
          (:objects {" ".join(self.robots)} - robot {" ".join(PLACES)} - place
                    {_items(item for item in ITEMS if item not in self._named)})
          (:init {self._facts} (= (total-cost) 0)) (:goal {goal}) (:metric minimize (total-cost)))"""

    def goal(self, depth=2):
        rng = self.rng
        item, place, robot = rng.choice(ITEMS), rng.choice(PLACES), rng.choice(self.robots)
        if depth and rng.random() < 0.6:
            return f"({rng.choice(['and', 'and', 'or'])} {self.goal(depth - 1)} {self.goal(depth - 1)})"
        return rng.choice([
            f"(at {item} {place})", f"(at {item} {place})", f"(not (at {item} {place}))", f"(not (dirty {item}))",
            f"(stands {robot} {place})", f"(holds {robot} {item})", f"(free {robot})", f"(not (blocked {place}))",
            f"(exists (?x - item) (and (at ?x {place}) (not (dirty ?x))))",
            f"(forall (?x - item) (not (at ?x {place})))",
        ])  # fmt: skip

    def layout(self):
        robots = {robot: {} for robot in self.robots}
        file = ScenarioFile(domain="d", problem="p", placement="at", actors="all", robots=robots)
        scenario = Scenario(Source("s", ""), file, Source("d", self.domain), {"p": Source("p", self.problem())})
        return Layout.named(scenario, "p")


def _items(names):
    return " ".join(f"{name} - item" for name in names)
