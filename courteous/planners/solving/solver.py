"""Plans for one robot in one layout, from any state to any goal."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache, lru_cache

from courteous.domains.ground.states import Action, Condition, Goal, State, union
from courteous.domains.layout import Layout
from courteous.planners.outcomes import Effort, Outcome, Query
from courteous.planners.reductions.plain import NotPlainError, Unfolder
from courteous.planners.reductions.structure import Structure
from courteous.planners.reductions.symmetry import Symmetry
from courteous.planners.settings import SolverSettings
from courteous.planners.solving.classical import solve_query, verified
from courteous.planners.solving.refinement import Refinement
from courteous.planners.solving.sketches import is_provable

_METER_ENTRIES = 100_000
_METER_SUPPORTS = 4
_BRIEF_ACTIONS = 3000  # with more, the engine proves nothing in a brief try

_Memo = dict[int, dict[State, Outcome]]
_Regime = tuple[tuple[bool, bool], ...]


class Solver:
    """Reduces each task as far as is sound, and gives what is left to the in-process search or the engine.

    Answers are cached, but never depend on what was asked before.
    """

    def __init__(self, layout: Layout, actions: Sequence[Action], settings: SolverSettings) -> None:
        self._layout, self._grounding = layout, layout.grounding
        self._actions, self._engine, self._in_process = tuple(actions), settings.engine(), settings.name == "auto"
        self._unfolder = Unfolder(self._grounding.strata)
        self._plain: tuple[Action, ...] | None = None
        with suppress(NotPlainError):
            self._plain = self._unfolder.actions(actions)
        self._symmetry = Symmetry(self._grounding, layout.things)
        self._families = self._mutex_families()
        self._refinement_in = lru_cache(4)(self._build_refinement)
        self._refinement = lru_cache(4096)(lambda state: self._refinement_in(self._regime(state)))
        self._whole = lru_cache(4096)(self._solve_whole)

    def solve(self, state: State, goal: Goal, effort: Effort = Effort.PROVE) -> Outcome:
        """Any plan returned has been replayed from `state`."""
        cases = self._cases(goal)
        answer = None if cases is None else self._refinement(state).solve(state, cases, effort, with_plan=True)
        if answer is None:
            outcome = self._whole(state, goal, effort)
        elif not (outcome := answer.outcome).proven and effort is Effort.PROVE and self._in_process:
            outcome = self._second_opinion(state, goal, outcome)
        return verified(outcome, self._grounding, state, goal)

    def cost_meter(self, goals: Sequence[Goal]) -> Callable[[State], list[Outcome]]:
        """A function that solves all of `goals` from a state. Its outcomes may lack their plans.

        A goal's cost mostly depends on a few atoms, and is remembered by their values.
        """
        unfolded = list(map(self._cases, goals))
        capacity = _METER_ENTRIES // max(1, len(goals)) + 16

        @lru_cache(4)
        def memos(refinement: Refinement) -> list[_Memo]:
            return [{refinement.support(cases or ()): {}} for cases in unfolded]

        def solve(state: State, number: int, memo: _Memo) -> Outcome:
            cases = unfolded[number]
            answer = None if cases is None else self._refinement(state).solve(state, cases, Effort.PROVE, False)
            # An unproven cost may rest on the engine's view of the whole state, so it is not remembered here.
            if answer is None or not answer.outcome.proven:
                return self.solve(state, goals[number])
            support = next(iter(memo)) | answer.also_read
            if support in memo or len(memo) < _METER_SUPPORTS:
                known = memo.setdefault(support, {})
                if len(known) > capacity:
                    known.clear()
                known[state & support] = answer.outcome._replace(plan=()) if answer.also_read else answer.outcome
            return answer.outcome

        def measure(state: State) -> list[Outcome]:
            if self._plain is None:
                return [self.solve(state, goal) for goal in goals]
            outcomes = []
            for number, memo in enumerate(memos(self._refinement(state))):
                for support, known in memo.items():
                    if outcome := known.get(state & support):
                        break
                else:
                    outcome = solve(state, number, memo)
                outcomes.append(outcome)
            return outcomes

        return measure

    def lower_bound(self, state: State, condition: Condition) -> float:
        """At most the cost of making some basic literals hold, found without search."""
        return 0.0 if self._plain is None else self._refinement(state).lower_bound(state, condition)

    def mutex_groups(self, state: State) -> list[int]:
        """The grounding's mutex groups that hold in `state`, and so in all that plans reach from it."""
        return self._groups(self._regime(state), full=False)

    def _cases(self, goal: Goal) -> tuple[Condition, ...] | None:
        """The goal in basic literals; None if it, or the domain, cannot be made plain."""
        try:
            return None if self._plain is None else self._unfolder.goal(goal).cases
        except NotPlainError:
            return None

    def _second_opinion(self, state: State, goal: Goal, first: Outcome) -> Outcome:
        """What defeats the tables may suit the engine's heuristics. With a plan in hand, it gets only a brief try."""
        is_small = len(self._actions) <= _BRIEF_ACTIONS and any(is_provable(case, state) for case in goal.cases)
        if first.solved and not is_small:
            return first
        second = self._whole(state, goal, Effort.POLISH if first.solved else Effort.PROVE)
        return second if second.proven or second.cost <= first.cost else first

    def _solve_whole(self, state: State, goal: Goal, effort: Effort) -> Outcome:
        return solve_query(Query(self._actions, self._grounding.strata, state, goal), self._engine, effort)

    def _mutex_families(self) -> list[list[int]]:
        """Groups over the same predicates stand or fall together, which keeps like things interchangeable."""
        added = union(effect.add for action in self._grounding.actions for effect in action.effects)
        families = defaultdict(list)
        for group in self._grounding.mutex_groups:
            if group & added:
                atoms = self._grounding.atoms_in(group)
                shared = frozenset(n for n, column in enumerate(zip(*atoms, strict=False)) if len(set(column)) == 1)
                families[frozenset(atom[0] for atom in atoms), shared].append(group)
        return list(families.values())

    def _regime(self, state: State) -> _Regime:
        """For each family, whether each group has at most one true atom, and whether it has exactly one.

        Actions keep mutexes, but a scenario's effects and observations need not.
        """
        counts = ({(state & group).bit_count() for group in family} for family in self._families)
        return tuple([(max(found) <= 1, found == {1}) for found in counts])

    def _groups(self, regime: _Regime, full: bool) -> list[int]:
        return [group for family, holds in zip(self._families, regime, strict=True) if holds[full] for group in family]

    def _build_refinement(self, regime: _Regime) -> Refinement:
        layout, groups, full_groups = self._layout, self._groups(regime, False), self._groups(regime, True)
        structure = Structure(
            self._grounding.atoms, self._plain or (), groups, full_groups, layout.things, layout.robots
        )
        return Refinement(structure, self._symmetry, self._engine, self._in_process)


def solvers_for(layout: Layout, settings: SolverSettings) -> dict[str, Solver]:
    """Each robot's solver. Robots that may use the same actions share one, and so its caches."""
    shared = cache(lambda actions: Solver(layout, actions, settings))
    return {robot: shared(layout.actions(robot)) for robot in layout.robots}
