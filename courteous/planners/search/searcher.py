"""The compiled searches over whole states, in terms of states, goals and plans."""

import math
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from courteous.domains.grounding.actions import Source
from courteous.domains.grounding.states import Goal, Plan, State, Strata, derive
from courteous.planners.budget import Budget, OutOfTimeError
from courteous.planners.outcomes import Outcome, Status
from courteous.planners.search import batches, lns
from courteous.planners.search.batches import Batch, Strategy
from courteous.planners.search.best_first import RARELY, SearchConfig
from courteous.planners.search.config import BEST_FIRST, LNS, SIZES
from courteous.planners.search.encoding import Encoding
from courteous.planners.search.goals import Goals, PackedGoals, pack
from courteous.planners.search.records import IS_SURE, Records
from courteous.planners.search.things_in_play import Scratch, survey
from courteous.planners.search.transforms.routes import Routes
from courteous.planners.search.transitions import unfold
from courteous.planners.search.workspace import workspace
from courteous.system.arrays import Bools, Floats, Ints, Lists, ints, marked, zeros
from courteous.system.memo import Memo

ESTIMATE = Strategy(
    narrow=SearchConfig(weight=1.0, period=RARELY, work=4_000, restarts=4),
    wide=SearchConfig(weight=5.0, period=4, work=300_000),
    cases=2,
)
"""For the thousands of plans within one decision's future costs."""


class End(NamedTuple):
    """Of a plan in which one thing's trips were planned anew."""

    thing: str
    cost: float
    state: State
    case: int
    path: Ints


class Survey(NamedTuple):
    """What the relaxed plans of some goals say, from one state."""

    words: Ints
    in_play: Bools  # by thing, whether one of them needs it
    wants: Floats  # by fact, what its absence is expected to cost
    dearest: float  # the additive cost of the dearest goal that can be reached


class SearchTables:
    """An encoding with the searches' working memory. Like it, they outlast a change to a cost."""

    def __init__(self, encoding: Encoding, strata: Strata, reset: int) -> None:
        self.encoding = encoding
        self.strata = strata
        self._reset = reset
        self._scratch = Scratch.of(encoding)

    def scratch(self, costs: Floats) -> Scratch:
        root = self._scratch.root.for_costs(costs)
        return self._scratch._replace(root=root, part=self._scratch.part._replace(tie=root.tie))

    @cached_property
    def neighbourhoods(self) -> lns.Neighbourhoods:
        return lns.Neighbourhoods.of(self.encoding, self._reset)

    @cached_property
    def is_navigation(self) -> Bools:
        """For each row of the actions, whether travel may take it."""
        return marked(len(self.encoding.travel.actions), self.encoding.rows[self.encoding.navigation])

    def pack(self, goals: Sequence[Goal]) -> PackedGoals:
        encoding = self.encoding
        return pack(goals, encoding.subjects, encoding.travel.atoms, encoding.goal_tests)


class Searcher:
    """For the states that `fits` accepts."""

    def __init__(self, tables: SearchTables, source: Source, routes: Routes) -> None:
        self.tables = tables
        self._encoding = tables.encoding
        self.subjects = tables.encoding.subjects
        self._routes = routes
        self._actions = tables.encoding.travel.actions.repriced(source)
        self._model = tables.encoding.model(source, routes)
        self._scratch = tables.scratch(self._model.rules.cost)
        self._records = Records.of(SIZES.remembered_searches, SIZES.remembered_trips)
        self._log = zeros(BEST_FIRST.longest_plan)
        self._one_goal = Memo(self._pack_one, 16)  # a decision searches for its task's goal many times
        self.trip_count = len(tables.encoding.travel.trips)
        self.is_exact = tables.encoding.travel.is_exact
        """Whether it can find every plan, and so prove anything."""

    def fits(self, state: State) -> bool:
        return self._encoding.travel.fits(state)

    def with_stops(self, packed: PackedGoals) -> Goals:
        stops = np.array([self._routes.last_stops(positions) for positions in packed.positions], np.int64)
        return packed.arrays._replace(stops=stops)

    def plans(
        self, start: State, goals: Sequence[Goal], strategy: Strategy, budget: Budget, ceiling: float = math.inf
    ) -> list[Outcome]:
        """UNSOLVABLE also means that no plan costs less than `ceiling`. The plans have this searcher's actions."""
        arrays = self._one_goal(goals[0]) if len(goals) == 1 else self.with_stops(self.tables.pack(goals))
        words = self._encoding.words_of([start])
        asked = Lists(ints([0, len(goals)]), np.arange(len(goals)))
        everything = np.ones(len(self._scratch.codes), np.bool_)
        batch = self._solve(
            words, asked, words[0], everything, arrays, strategy, budget, ceiling, BEST_FIRST.longest_plan
        )

        outcomes = []
        answers = zip(batch.costs, batch.is_proven.tolist(), batch.cases, batch.paths, strict=True)
        for cost, is_proven, case, path in answers:
            plan = self._unfolded(words[0], path, arrays, case) if cost < math.inf else None
            if plan is not None:
                outcomes.append(Outcome(Status.SOLVED, plan, float(cost), is_proven))
            else:
                outcomes.append(Outcome(Status.UNSOLVABLE if is_proven and cost == math.inf else Status.GAVE_UP))
        return outcomes

    def estimates(
        self, states: Sequence[State], goals: Goals, asked: Lists, anchor: Survey, budget: Budget
    ) -> tuple[Floats, Bools]:
        """For each goal that is `asked` of each state: the cost of a plan or infinity, and whether it is proven."""
        words = self._encoding.words_of(states)
        batch = self._solve(words, asked, anchor.words, anchor.in_play, goals, ESTIMATE, budget, math.inf, 0)
        return batch.costs, batch.is_proven

    def quick_ends(
        self, states: Sequence[State], goals: Goals, asked: Lists, anchor: Survey, budget: Budget
    ) -> list[tuple[State, float]]:
        """Where the plans of `estimates` end, and what they cost. With no plan the cost is infinite, and the end void.

        A very long plan is taken to do nothing.
        """
        words = self._encoding.words_of(states)
        width = SIZES.remembered_trips
        batch = self._solve(words, asked, anchor.words, anchor.in_play, goals, ESTIMATE, budget, math.inf, width)
        ends = np.empty((len(asked.items), self._encoding.words), np.int64)
        batches.follow_paths(self._model, goals, batch, self._scratch.state, ends)
        answers = zip(ends, batch.costs.tolist(), strict=True)
        return [(int.from_bytes(end, "little"), cost) for end, cost in answers]

    def survey(self, state: State, goals: Goals, weights: Floats) -> Survey:
        words = self._encoding.words_of([state])[0]
        wants = np.zeros(2 * self._encoding.subjects.atom_count)
        in_play = np.zeros(len(self._scratch.codes), np.bool_)
        dearest = survey(self._model, self._scratch, workspace(), goals, weights, words, wants, in_play)
        return Survey(words, in_play, wants, dearest)

    def replan(
        self, start: State, plan: Plan, goal: Goal, things: Sequence[str], ceiling: float, work: int, budget: Budget
    ) -> list[End]:
        """The ends of `plan` with each thing's trips planned anew, for as many things as `work` pays for."""
        encoding = self._encoding
        things = things[: LNS.end_bytes // (8 * encoding.words * LNS.ends_per_thing) + 1]
        request = lns.Request(
            start=encoding.words_of([start])[0],
            plan=ints(self._trips(start, plan)),
            things=ints(map(encoding.subjects.numbers.__getitem__, things)),
            ceiling=float(ceiling),
            work=work,
            deadline=budget.deadline,
            most_nodes=LNS.nodes_per_layer,
            most_ends=LNS.ends_per_thing,
        )
        return self._ends(request, goal, budget)

    def cheapest_ends(
        self, start: State, goal: Goal, ceiling: float, nodes: int, most: int, budget: Budget
    ) -> list[End]:
        """By uniform-cost search of so many nodes, with every trip free. They are of no one thing."""
        encoding = self._encoding
        request = lns.Request(
            start=encoding.words_of([start])[0],
            plan=zeros(0),
            things=ints([len(encoding.subjects.names)]),
            ceiling=float(ceiling),
            work=0,
            deadline=budget.deadline,
            most_nodes=nodes,
            most_ends=most,
        )
        return self._ends(request, goal, budget)

    def plan_for(self, start: State, goal: Goal, end: End) -> Plan:
        """With its travel written out."""
        plan = self._unfolded(self._encoding.words_of([start])[0], end.path, self._one_goal(goal), end.case)
        return plan or ()

    def _ends(self, request: lns.Request, goal: Goal, budget: Budget) -> list[End]:
        encoding = self._encoding
        size = len(request.things) * request.most_ends
        ends = lns.Ends(
            words=np.empty((size, encoding.words), np.int64),
            costs=np.empty(size),
            things=np.empty(size, np.int64),
            cases=np.empty(size, np.int64),
            paths=np.empty((size, len(request.plan) + LNS.errand_trips), np.int64),
            codes=np.empty(size, np.int64),
        )
        space = workspace()
        count = lns.replan(
            self._model, self._scratch, self.tables.neighbourhoods, space, self._one_goal(goal), request, ends
        )
        budget.spend(space.work[0])
        budget.check()

        names = [*encoding.subjects.names, ""]
        found = zip(
            ends.things[:count].tolist(), ends.costs.tolist(), ends.words, ends.cases.tolist(), ends.paths, strict=False
        )
        return [
            End(names[thing], cost, int.from_bytes(words, "little"), case, path)
            for thing, cost, words, case, path in found
        ]

    def _pack_one(self, goal: Goal) -> Goals:
        return self.with_stops(self.tables.pack([goal]))

    def _unfolded(self, words: Ints, path: Ints, goals: Goals, case: int) -> Plan | None:
        """None if it is too long."""
        log = self._log
        unfold(self._model, words, path, goals.stops[goals.legs[case]], self._scratch.state, log)
        if log[0] >= len(log):
            return None
        return tuple(map(self._actions.__getitem__, self._encoding.rows[log[1 : log[0] + 1]].tolist()))

    def _trips(self, state: State, plan: Plan) -> Iterator[int]:
        """Those of a plan of the grounding's actions. What it does only in order to travel is left to travel."""
        for place, action in enumerate(plan, 1):
            derived = derive(self.tables.strata, state)
            for row in self._actions.rows_of(action.call):
                after = self._actions[row].successor(state, derived)
                if after is not None:
                    state = after
                    trip = int(self._encoding.trip_of_row[row])
                    if trip >= 0 and (place == len(plan) or not self.tables.is_navigation[row]):
                        yield trip
                    break

    def _solve(
        self,
        words: Ints,
        asked: Lists,
        anchor: Ints,
        in_play: Bools,
        goals: Goals,
        strategy: Strategy,
        budget: Budget,
        ceiling: float,
        path_width: int,
    ) -> Batch:
        size = len(asked.items)
        batch = Batch(
            words,
            asked,
            anchor,
            in_play,
            float(ceiling),
            budget.number,
            budget.deadline,
            costs=np.empty(size),
            is_proven=np.empty(size, np.bool_),
            cases=np.empty(size, np.int64),
            paths=np.empty((size, path_width), np.int64),
            latest_path=np.empty(path_width, np.int64),
        )
        space = workspace()
        is_inexact = self._model.numerics.is_inexact
        is_inexact[0] = False
        is_in_time = batches.solve(self._model, self._scratch, space, self._records, goals, strategy, batch)
        budget.spend(space.work[0])
        if is_inexact[0]:  # some states were lost, so nothing is proven, now or from the records
            batch.is_proven[:] = batch.costs == 0
            self._records.facts[:, IS_SURE] = False
        if not is_in_time:
            raise OutOfTimeError
        return batch
