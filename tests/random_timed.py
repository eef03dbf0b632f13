"""Small random tasks with durations and numbers, and their meaning, worked out with no code of the product's."""

import heapq
import itertools
import operator
from fractions import Fraction
from random import Random

OBJECTS = ("a", "b")
FACTS = [("p", "a"), ("p", "b"), ("q", "a"), ("q", "b"), ("lock",)]
TERMS = [("f", "a"), ("f", "b"), ("g",)]
ARITHMETIC = {"+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv}
COMPARISONS = {"<": operator.lt, "<=": operator.le, "=": operator.eq, ">=": operator.ge, ">": operator.gt}
UPDATES = {"increase": operator.add, "decrease": operator.sub, "assign": lambda _, new: new}


def text(node):
    """Formulas are nested tuples, as in PDDL."""
    return f"({' '.join(map(text, node))})" if isinstance(node, tuple) else str(node)


class RandomTask:
    """Constants are multiples of a quarter, on which VAL's floats are exact too."""

    def __init__(self, seed):
        rng = self._rng = Random(seed)
        self.is_durative = rng.random() < 0.7
        self.actions = [self._action() for _ in range(4)]
        self.start = (
            frozenset(f for f in FACTS if rng.random() < 0.4),
            tuple(Fraction(rng.randint(0, 3)) for _ in TERMS),
        )
        self.goal = ("and", *(self._condition(OBJECTS) for _ in range(rng.randint(1, 3))))

    def domain(self, is_nested=False):
        """A conditional effect may stand inside its time, which VAL does not read, or around it."""

        def timed(time, effect):
            return (time, effect) if is_nested or effect[0] != "when" else ("when", *((time, e) for e in effect[1:]))

        actions = []
        for number, (duration, first, later, start, end) in enumerate(self.actions):
            if self.is_durative:
                conditions = [("at start", first), *zip(("over all", "at end"), later, strict=True)]
                conditions = [each for each in conditions if each[1] != ("and",)]
                effects = [timed("at start", each) for each in start] + [timed("at end", each) for each in end]
                body = f":duration (= ?duration {text(duration)}) :condition {text(('and', *conditions))}"
            else:
                effects, body = [*start, ("increase", "(total-cost)", duration)], f":precondition {text(first)}"
            kind = ":durative-action" if self.is_durative else ":action"
            actions.append(f"({kind} do{number} :parameters (?x ?y - thing) {body} :effect {text(('and', *effects))})")
        return f"""(define (domain random) (:requirements :adl :fluents :durative-actions) (:types thing)
          (:predicates (p ?x - thing) (q ?x - thing) (lock)) (:functions (f ?x - thing) (g) (total-cost))
          {" ".join(actions)})"""

    @property
    def problem(self):
        facts = [*sorted(self.start[0]), *(("=", *each) for each in zip(TERMS, self.start[1], strict=True))]
        return f"""(define (problem random) (:domain random) (:objects a b - thing)
          (:init (= (total-cost) 0) {" ".join(map(text, facts))}) (:goal {text(self.goal)})
          (:metric minimize ({"total-time" if self.is_durative else "total-cost"})))"""

    def least_cost(self, most_states=3000):
        """None if there is no plan in turns, and "unknown" if there are too many states to tell."""
        seen, order, queue = set(), itertools.count(), [(0, -1, self.start)]
        while queue and len(seen) < most_states:
            cost, _, state = heapq.heappop(queue)
            if state not in seen:
                seen.add(state)
                if max(map(abs, state[1])) > 1e4:
                    return "unknown"
                if holds(self.goal, state, {}):
                    return cost
                for call in itertools.product(range(len(self.actions)), OBJECTS, OBJECTS):
                    if step := self.step(state, *call):
                        heapq.heappush(queue, (cost + step[0], next(order), step[1]))
        return "unknown" if queue else None

    def step(self, state, number, x, y):
        """The cost and the next state, or None."""
        (duration, first, later, start, end), names = self.actions[number], {"?x": x, "?y": y}
        names["?duration"] = cost = value(duration, state, names)
        if not holds(first, state, names):
            return None
        state = changed(start, state, names)
        if not self.is_durative:
            return cost, state
        return (cost, changed(end, state, names)) if holds(("and", *later), state, names) else None

    def _action(self):
        rng, names = self._rng, ("?x", "?y")
        term = self._term(names)
        duration = rng.choice([1, 2, 3.5, 5, ("+", 1, ("*", term, term))])
        first, *later = (self._condition(names) if rng.random() < chance else ("and",) for chance in (0.8, 0.4, 0.2))
        return duration, first, later, self._effects(names), self._effects(names)

    def _effects(self, names):
        """No two of them touch the same predicate or function, which VAL would call a conflict."""
        rng, effects = self._rng, []
        for atom in (("p", rng.choice(names)), ("q", rng.choice(names)), ("lock",)):
            effects += [rng.choice([atom, atom, ("not", atom)])] * (rng.random() < 0.4)
        for term in (("f", rng.choice(names)), ("g",)):
            amount = rng.choice([1, 1, 2, 0.25, self._term(names), *["?duration"] * self.is_durative])
            effects += [(rng.choice(list(UPDATES)), term, amount)] * (rng.random() < 0.35)
        if effects and rng.random() < 0.25 and (condition := self._condition(names, 0))[0] not in "<>":
            effects[-1] = ("when", condition, effects[-1])
        return effects

    def _term(self, names):
        return self._rng.choice([("f", self._rng.choice(names)), ("g",)])

    def _condition(self, names, depth=1):
        rng, kind = self._rng, self._rng.random()
        if depth and kind < 0.25:
            return rng.choice(["and", "and", "or"]), self._condition(names, 0), self._condition(names, 0)
        if depth and kind < 0.35:
            return rng.choice(["forall", "exists"]), "(?z - thing)", self._condition(("?z", *names), 0)
        if kind < 0.7:
            atom = rng.choice([("p", rng.choice(names)), ("q", rng.choice(names)), ("lock",)])
        else:
            right = rng.choice([0, 1, 2, 4, 1.5, ("/", self._term(names), 2), ("-", 3, self._term(names))])
            atom = rng.choice(list(COMPARISONS)), self._term(names), right
        # Within its tolerance, VAL takes a number to be greater than itself.
        return ("not", atom) if rng.random() < 0.25 and atom[0] not in "<>" else atom


def ground(atom, names):
    return tuple(names.get(part, part) for part in atom)


def value(node, state, names):
    if not isinstance(node, tuple):
        return Fraction(names.get(node, node))
    if node[0] in ARITHMETIC:
        return ARITHMETIC[node[0]](*(value(part, state, names) for part in node[1:]))
    return state[1][TERMS.index(ground(node, names))]


def holds(node, state, names):
    head, *parts = node
    if head in ("and", "or"):
        return (all if head == "and" else any)(holds(part, state, names) for part in parts)
    if head in ("forall", "exists"):
        return (all if head == "forall" else any)(holds(parts[1], state, names | {"?z": each}) for each in OBJECTS)
    if head in COMPARISONS:
        return COMPARISONS[head](*(value(part, state, names) for part in parts))
    return not holds(parts[0], state, names) if head == "not" else ground(node, names) in state[0]


def changed(effects, state, names):
    facts, numbers = set(state[0]), list(state[1])
    for effect in effects:
        if effect[0] == "when":
            if not holds(effect[1], state, names):
                continue
            effect = effect[2]
        if effect[0] in UPDATES:
            place = TERMS.index(ground(effect[1], names))
            numbers[place] = UPDATES[effect[0]](numbers[place], value(effect[2], state, names))
        elif effect[0] == "not":
            facts.discard(ground(effect[1], names))
        else:
            facts.add(ground(effect, names))
    return frozenset(facts), tuple(numbers)
