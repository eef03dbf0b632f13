"""Counterexample-guided abstraction refinement (CEGAR) over projections onto a few subjects.

Each case of the goal starts with only the subjects of its unmet literals. The least bound over all cases is a lower
bound for the task. If its abstract plan runs in the full state, that is the answer; if not, the atoms that stopped it
join the view.
"""

import math
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from courteous.domains.grounding.actions import ActionTable
from courteous.domains.grounding.states import Action, Condition, Plan, State, union
from courteous.planners.budget import Budget, Effort
from courteous.planners.outcomes import Engine, Outcome, Status, is_below
from courteous.planners.search.cegar.abstract_plans import AbstractPlan, AbstractPlanner, Allowance
from courteous.planners.search.cegar.structure import Structure
from courteous.planners.search.config import CEGAR, SIZES
from courteous.planners.search.transforms.routes import Routes
from courteous.planners.search.transforms.symmetry import Renaming, Symmetry
from courteous.system.memo import Memo


class _View(NamedTuple):
    about: dict[str, int]  # its subjects, each with its atoms in view
    relevant: int  # the atoms in view that bear on the case
    scope: int  # all atoms in view


class _Attempt(NamedTuple):
    """A case's abstract plan, which is in terms of renamed things."""

    plan: AbstractPlan
    renaming: Renaming
    case: Condition
    focus: int  # the atoms whose subjects are in view
    is_glance: bool

    @property
    def promise(self) -> float:
        return self.plan.bound if self.plan.steps is None else self.plan.cost


class _Trial(NamedTuple):
    """Of an abstract plan in the full state."""

    plan: Plan | None = None  # if it runs
    culprits: int = 0  # or else the unseen atoms that stop it


class Refinement:
    def __init__(
        self, structure: Structure, actions: ActionTable, routes: Routes, symmetry: Symmetry, engine: Engine | None
    ) -> None:
        """`actions` are the structure's own, with their present costs. With no engine, it searches in process."""
        self._structure = structure
        self._actions = actions
        self._symmetry = symmetry
        self._planner = AbstractPlanner(structure, actions, routes, engine)
        # An attempt is asked for again by every state that agrees on the few atoms that it sees, and an abstract plan
        # by every renaming of those. Views and renamings are shared by attempts.
        entries = SIZES.cegar_cache_bytes // (500 + structure.subjects.atom_count // 4)
        self._attempt = Memo(self._make_attempt, entries, lambda attempt: attempt.plan.is_repeatable)
        self._abstract_plan = Memo(self._planner.plan, entries // 2, lambda plan: plan.is_repeatable)
        self._view = Memo(self._find_view, entries // 4)
        self._renaming = Memo(symmetry.renaming, 4096)

    def solve(
        self, state: State, cases: Sequence[Condition], ceiling: float, effort: Effort, work: int, budget: Budget
    ) -> Iterator[Outcome]:
        """Ever cheaper plans under `ceiling`, and last UNSOLVABLE if it is proven that there is no cheaper one."""
        if any(case.holds(state) for case in cases):
            yield Outcome.of((), optimal=True)
            return
        attempts = [self._attempted(state, case, case.unmet(state), None, budget) for case in cases]
        given_up = math.inf  # the least bound of the cases that were given up
        while attempts := [attempt for attempt in attempts if is_below(attempt.plan.bound, ceiling)]:
            best = min(attempts, key=lambda attempt: attempt.promise)
            is_tried = is_below(best.plan.cost, ceiling)
            trial = self._try(state, best) if is_tried else _Trial()
            if trial.plan is not None:
                yield Outcome.of(trial.plan, optimal=False)
                ceiling = best.plan.cost
                continue

            attempts.remove(best)
            if trial.culprits:
                work -= CEGAR.widening_work
            deserves_longer = not is_tried and best.is_glance and effort > Effort.RANK
            if work <= CEGAR.glance_work or not (trial.culprits or deserves_longer):
                given_up = min(given_up, best.plan.bound)
                continue
            allowance = Allowance(ceiling, effort, work)
            attempts.append(self._attempted(state, best.case, best.focus | trial.culprits, allowance, budget))
            longer = attempts[-1].plan
            work -= longer.work
            if longer.steps is None and is_below(longer.bound, ceiling):
                work = 0  # there can be no proof now, and the other cases would fare no better
        yield Outcome(Status.GAVE_UP if is_below(given_up, ceiling) else Status.UNSOLVABLE)

    def warm_up(self, state: State) -> None:
        """Runs the compiled loops, on a goal that holds."""
        subjects = self._structure.subjects
        owned = subjects.everything & ~subjects.core & ~subjects.numeric
        goal = Condition.of(state, owned & -owned)
        self._planner.plan(state, goal, subjects.of(goal.atoms), Allowance(0.0, Effort.RANK, 0), Budget())

    def _attempted(
        self, state: State, case: Condition, focus: int, allowance: Allowance | None, budget: Budget
    ) -> _Attempt:
        """With no allowance, it is a glance."""
        attempt = self._attempt(state & self._view(case, focus).relevant, case, focus, allowance, budget=budget)
        budget.spend(attempt.plan.work)
        return attempt

    def _find_view(self, case: Condition, focus: int) -> _View:
        subjects = self._structure.subjects
        names = subjects.of(focus)
        scope = subjects.scope(names)
        about = {name: subjects.about[name] & scope for name in sorted(names)}
        return _View(about, scope & self._structure.relevant(case.atoms & scope), scope)

    def _make_attempt(
        self, state: State, case: Condition, focus: int, allowance: Allowance | None, budget: Budget
    ) -> _Attempt:
        view = self._view(case, focus)
        goal = case.within(view.scope)
        renaming = self._renaming(self._symmetry.order(view.about, state, goal))
        plan = self._abstract_plan(
            renaming.atoms(state),
            renaming.condition(goal),
            frozenset(map(renaming.name, view.about)),
            allowance or Allowance(math.inf, Effort.RANK, CEGAR.glance_work),
            budget=budget,
        )
        return _Attempt(plan, renaming, case, focus, is_glance=allowance is None)

    def _try(self, state: State, attempt: _Attempt) -> _Trial:
        plan: list[Action] = []
        for rows in attempt.plan.steps or ():
            calls = (attempt.renaming.undo(self._actions[row].call) for row in rows)
            action = _nearest((variant for call in calls for variant in self._actions.named(call)), state)
            after = action.successor(state, state)
            if after is None:
                flaw = action.precondition.unmet(state)
                break
            plan.append(action)
            state = after
        else:
            flaw = attempt.case.unmet(state)
        if not flaw:
            return _Trial(tuple(plan))

        unseen = ~self._view(attempt.case, attempt.focus).scope
        if flaw & unseen:
            return _Trial(culprits=flaw & unseen)
        # An action may also have had other effects than it seemed to, for reasons out of view.
        variants = (variant for action in plan for variant in self._actions.named(action.call))
        return _Trial(culprits=union(variant.precondition.atoms for variant in variants) & unseen)


def _nearest(actions: Iterable[Action], state: State) -> Action:
    """The first that applies, or else the one with the fewest unmet atoms."""
    tried = []
    for action in actions:
        if action.precondition.holds(state):
            return action
        tried.append(action)
    return min(tried, key=lambda action: action.precondition.unmet(state).bit_count())
