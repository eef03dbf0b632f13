"""The searches over whole states, in terms of states, goals and plans."""

import math
from collections.abc import Collection, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from courteous.domains.grounding.states import Condition, Goal, Plan, State, Strata, derive_for
from courteous.planners.budget import Budget, OutOfTimeError
from courteous.planners.outcomes import Outcome, Status
from courteous.planners.search import batches
from courteous.planners.search import lns as weaving
from courteous.planners.search.batches import Order, Records, Scratch, Strategy
from courteous.planners.search.best_first import RARELY, Tactic
from courteous.planners.search.heuristics.ff import Relaxation, restrict, survey
from courteous.planners.search.transforms.encoding import Encoding, Goals
from courteous.planners.search.transforms.machine import OVERFLOWED
from courteous.planners.search.transforms.subjects import Subjects
from courteous.planners.search.transforms.travel import Travel
from courteous.planners.search.workspace import workspace
from courteous.system.kernels import Floats, Ints, ints

_LONGEST_PLAN = 20_000  # in trips
_ERRAND_TRIPS = 64
_RECORDS = 2**18
_NO_PATHS = np.empty((0, 0), np.int64)

ESTIMATE = Strategy(Tactic(1.0, RARELY, 4_000, restarts=4), Tactic(5.0, 4, 300_000), cases=2)
"""For the thousands of plans within one decision's future costs."""


class Woven(NamedTuple):
    thing: str
    cost: float
    end: State
    case: Condition
    path: Ints


class Searcher:
    """For states in which each of `travel`'s travellers is in one position."""

    def __init__(self, travel: Travel, strata: Strata, subjects: Subjects, reset: int) -> None:
        self.encoding = encoding = Encoding(travel, strata, subjects)
        self._travel, self._strata, self.subjects, self._reset = travel, strata, subjects, reset
        self._width = encoding.words + len(travel.travellers)
        whole, root, part = (Relaxation.of(encoding) for _ in range(3))
        for memory in (whole, root):
            memory.rules[:] = np.arange(len(memory.rules))
            restrict(encoding.rules, memory, len(memory.rules))
        codes, chosen = (np.zeros(len(encoding.numbers) + 1, np.int64) for _ in range(2))
        self._scratch = Scratch(whole, root, part, np.zeros(self._width, np.int64), codes, chosen, np.empty(0))
        self._records = Records.of(_RECORDS)

    def fits(self, state: State) -> bool:
        return self._travel.fits(state)

    def plans(
        self, start: State, goals: Sequence[Goal], strategy: Strategy, budget: Budget, ceiling: float = math.inf
    ) -> list[Outcome]:
        """UNSOLVABLE also means that no plan costs less than `ceiling`. The plans have this searcher's actions."""
        paths = np.empty((len(goals), _LONGEST_PLAN), np.int64)
        costs, proven = self._solve([start], self.encoding.goals(goals), strategy, budget, ceiling, paths)
        return [
            Outcome.of(self.expand(start, path, goal.cases), is_proven)
            if cost < math.inf
            else Outcome(Status.UNSOLVABLE if is_proven else Status.GAVE_UP)
            for goal, cost, is_proven, path in zip(goals, costs[0], map(bool, proven[0]), paths, strict=True)
        ]

    def estimates(self, states: Sequence[State], goals: Goals, budget: Budget) -> tuple[Floats, Ints]:
        """By state and goal, the cost of a plan or else infinity, and whether that is proven."""
        return self._solve(states, goals, ESTIMATE, budget, math.inf, _NO_PATHS)

    def survey(self, state: State, goals: Goals, weights: Floats, wants: Floats) -> float:
        """See `relaxation.survey`."""
        encoding, scratch, own = self.encoding, self._scratch, np.zeros(2 * self.encoding.atoms)
        words = encoding.rows([state])[0]
        dearest = survey(encoding.rules, encoding.roads, scratch.root, goals, weights, words, scratch.state, own)
        wants += own[: len(wants)]
        return dearest

    def weave(
        self, start: State, plan: Plan, goal: Goal, things: Collection[str], ceiling: float, budget: Budget
    ) -> list[Woven]:
        """The ends of `plan` with each thing's trips woven in anew."""
        encoding, trips = self.encoding, ints(self._trips(start, plan))
        size, space = len(things) * weaving.ENDS_PER_THING, workspace(self._width + 2)
        words, paths = (np.empty((size, width), np.int64) for width in (encoding.words, len(trips) + _ERRAND_TRIPS))
        numbers, cases, codes = np.empty((3, size), np.int64)
        ends = weaving.Ends(words, np.empty(size), numbers, cases, paths, codes)
        task = encoding.rows([start])[0], trips, ints(map(encoding.numbers.__getitem__, things)), encoding.goals([goal])
        count = weaving.weave(
            encoding.rules, encoding.roads, self._loom, space, *task, float(ceiling), budget.deadline, ends
        )
        budget.work += int(space.work[0])
        budget.check()
        names, found = list(encoding.numbers), zip(numbers[:count].tolist(), ends.costs[:count].tolist(), strict=True)
        basic = (words[:count] & ~encoding.rules.derived).astype("<i8")
        return [
            Woven(names[thing], cost, int.from_bytes(basic[n].data, "little"), goal.cases[cases[n]], paths[n])
            for n, (thing, cost) in enumerate(found)
        ]

    def expand(self, start: State, path: Ints, cases: Sequence[Condition]) -> Plan:
        """A kernel's path with its travel written out, up to the nearest of the cases that it leads to."""
        travel, state, plan = self._travel, start, []
        for number in path[1 : path[0] + 1].tolist():
            trip = travel.actions[number]
            for action in (*travel.route(travel.positions(state), travel.positions(trip.precondition.true)), trip):
                plan.append(action.priced(state))
                state = action.apply(
                    state, derive_for(self._strata, state, action) if action.conditional or action.updates else 0
                )
        if any(case.atoms & travel.atoms for case in cases):
            legs = (travel.last_leg(state, case) for case in cases if not case.unmet(state) & ~travel.atoms)
            plan += min((leg for leg in legs if leg is not None), key=lambda leg: sum(move.cost for move in leg))
        return tuple(plan)

    @cached_property
    def _loom(self) -> weaving.Loom:
        return weaving.Loom.of(self.encoding, self.subjects, self._reset)

    @cached_property
    def _by_call(self) -> dict[tuple[str, ...], list[int]]:
        by_call: dict[tuple[str, ...], list[int]] = {}
        for number, trip in enumerate(self._travel.actions):
            by_call.setdefault(trip.call, []).append(number)
        return by_call

    def _trips(self, state: State, plan: Plan) -> Iterator[int]:
        """`plan` may have the grounding's actions, of which trips are variants under the same calls."""
        trips = self._travel.actions
        for action in plan:
            for number in self._by_call.get(action.call, ()):
                if not trips[number].precondition.unmet(derive_for(self._strata, state, trips[number])):
                    yield number
                    action = trips[number]
                    break
            state = action.apply(state, derive_for(self._strata, state, action))

    def _solve(
        self,
        states: Sequence[State],
        goals: Goals,
        strategy: Strategy,
        budget: Budget,
        ceiling: float,
        paths: Ints,
    ) -> tuple[Floats, Ints]:
        encoding, shape, space = self.encoding, (len(states), len(goals.cases) - 1), workspace(self._width)
        costs, proven = np.empty(shape), np.empty(shape, np.int64)
        order = Order(
            encoding.rows(states), goals, float(ceiling), budget.number, budget.deadline, costs, proven, paths
        )
        scratch, code = self._scratch._replace(promise=np.empty(len(goals.legs))), encoding.rules.code
        code[: OVERFLOWED + 1] = 0
        count = batches.solve(
            encoding.rules, encoding.roads, encoding.things, scratch, space, self._records, strategy, order
        )
        budget.work += int(space.work[0])
        if count < len(states):
            raise OutOfTimeError
        if len(code) and code[OVERFLOWED]:  # some states were lost, so nothing is proven, now or from the records
            proven[:], self._records.facts[:, batches.IS_SURE] = costs == 0, 0
        return costs, proven
