"""Solves a task through its projections, widening them until a plan runs in the full state.

Each case of the goal starts with only the subjects of its unmet literals. The cheapest sketch over all
cases is a lower bound; if it runs, it is the answer, and if not, the atoms that stopped it join the view.
"""

import math
from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from courteous.domains.ground.states import Action, Condition, State, union
from courteous.domains.pddl.model import Atom
from courteous.planners.heuristics.patterns import Tables
from courteous.planners.outcomes import Effort, Engine, Outcome, Status
from courteous.planners.reductions.structure import Structure
from courteous.planners.reductions.symmetry import Renaming, Symmetry
from courteous.planners.solving.sketches import Sketch, Sketcher

_CACHE_BYTES = 48 * 2**20  # for each of the larger caches of one layout, roughly
_QUICK_WIDENINGS = 12  # or one candidate could bring in every object of a large world, one by one


class _Draft(NamedTuple):
    sketch: Sketch
    renaming: Renaming
    is_sure: bool  # to run and meet its case, whatever is out of view


class Answer(NamedTuple):
    outcome: Outcome
    also_read: int = 0  # the outcome holds in any state that agrees on these atoms and on the support


def _cheapest(drafts: Sequence[_Draft]) -> tuple[int, Outcome]:
    """Which draft costs least, and the outcome, less its plan, if that one runs."""
    costs = [draft.sketch.cost for draft in drafts]
    unproven = [draft.sketch.status for draft in drafts if not draft.sketch.proven]
    if (least := min(costs, default=math.inf)) == math.inf:
        return -1, Outcome(unproven[0] if unproven else Status.UNSOLVABLE)
    return costs.index(least), Outcome(Status.SOLVED, (), least, not unproven)


class Refinement:
    def __init__(self, structure: Structure, symmetry: Symmetry, engine: Engine, in_process: bool) -> None:
        self._structure, self._symmetry = structure, symmetry
        self._tables = Tables(structure)
        self._by_call: defaultdict[Atom, list[Action]] = defaultdict(list)
        for action in (*structure.actions, *structure.travel.moves):
            self._by_call[action.call].append(action)
        entries = _CACHE_BYTES // (500 + structure.everything.bit_length() // 4)
        self._view = lru_cache(entries // 4)(self._find_view)
        self._draft = lru_cache(entries)(self._find_draft)
        self._sketch = lru_cache(entries // 2)(Sketcher(structure, self._tables, engine, in_process).sketch)
        self._seen = lru_cache(entries // 4)(self._find_seen)
        self._bound = lru_cache(entries // 2)(self._find_bound)
        self._renaming = lru_cache(4096)(symmetry.renaming)

    def solve(self, state: State, cases: Sequence[Condition], effort: Effort, with_plan: bool) -> Answer | None:
        """None if no widening helps. Without `with_plan`, the outcome may have its cost alone."""
        focus = [case.unmet(state) for case in cases]
        if not all(focus):
            return Answer(Outcome.of((), optimal=True))
        drafts = [self._draft_for(state, case, atoms, effort) for case, atoms in zip(cases, focus, strict=True)]
        widened, widenings = 0, [0] * len(cases)
        while True:
            best, outcome = _cheapest(drafts)
            if not outcome.solved or (drafts[best].is_sure and not with_plan):
                return Answer(outcome, widened)
            plan, flaw = self._run(state, cases[best], drafts[best])
            if not flaw:
                read = union(action.precondition.atoms for action in plan)
                return Answer(outcome._replace(plan=tuple(plan)), widened | read)
            # An action may also have had other effects than it seemed to, for reasons out of view.
            unseen = ~self._view(focus[best])[1]
            variants = (variant for action in plan for variant in self._by_call[action.call])
            if not (more := flaw & unseen or union(each.precondition.atoms for each in variants) & unseen):
                return None
            widenings[best] += 1
            if effort is Effort.QUICK and widenings[best] > _QUICK_WIDENINGS:
                return Answer(Outcome(Status.TIMEOUT))
            focus[best] |= more
            widened |= self._seen(cases[best], focus[best])
            # The wider search need only beat the cases that are known to run.
            rivals = (each for each in zip(cases, drafts, strict=True) if each[1].sketch.status is Status.SOLVED)
            costs = (draft.sketch.cost for case, draft in rivals if not self._run(state, case, draft)[1])
            drafts[best] = self._draft_for(state, cases[best], focus[best], effort, min(costs, default=math.inf))

    def support(self, cases: Sequence[Condition]) -> int:
        """The atoms on which every answer for these cases may depend."""
        return union(self._seen(case, case.atoms) for case in cases)

    def lower_bound(self, state: State, case: Condition) -> float:
        """At most the cost of reaching `case`, found without search."""
        return self._bound(state & self._seen(case, case.atoms) & ~self._structure.travel.atoms, case)

    def _find_bound(self, state: State, case: Condition) -> float:
        renaming = self._renaming(self._symmetry.order(self._view(case.atoms)[0], state, case))
        state, tables = renaming.atoms(state), self._tables.for_goal(renaming.condition(case))
        shared = max((table.least(state) for table in tables if not table.is_summed), default=0.0)
        return shared + sum(table.least(state) for table in tables if table.is_summed)

    def _find_view(self, focus: int) -> tuple[dict[str, int], int]:
        """The subjects of `focus`, each with its atoms in view, and all the atoms in view."""
        subjects = self._structure.subjects(focus)
        scope = self._structure.scope(subjects)
        return {subject: self._structure.about[subject] & scope for subject in sorted(subjects)}, scope

    def _find_seen(self, case: Condition, focus: int) -> int:
        scope = self._view(focus)[1]
        return scope & self._structure.relevant(case.atoms & scope)

    def _draft_for(
        self, state: State, case: Condition, focus: int, effort: Effort, ceiling: float = math.inf
    ) -> _Draft:
        return self._draft(state & self._seen(case, focus), case, focus, effort, ceiling)

    def _find_draft(self, state: State, case: Condition, focus: int, effort: Effort, ceiling: float) -> _Draft:
        about, scope = self._view(focus)
        goal = case.within(scope)
        renaming = self._renaming(self._symmetry.order(about, state, goal))
        subjects = frozenset(map(renaming.name, about))
        sketch = self._sketch(renaming.atoms(state), renaming.condition(goal), subjects, effort, ceiling)
        is_sure = sketch.spill >= 0 and not sketch.spill & renaming.atoms(case.atoms & ~scope)
        return _Draft(sketch, renaming, is_sure)

    def _run(self, state: State, case: Condition, draft: _Draft) -> tuple[list[Action], int]:
        """The draft as real actions from the full state, and the atoms that stop it, if any do."""
        plan: list[Action] = []
        for choices in draft.sketch.steps:
            calls = (draft.renaming.undo(choice.call) for choice in choices)
            nearest = 0
            for action in (action for call in calls for action in self._by_call[call]):
                if not (flaw := action.precondition.unmet(state)):
                    break
                if not nearest or flaw.bit_count() < nearest.bit_count():
                    nearest = flaw
            else:
                return plan, nearest
            plan.append(action)
            state = state & ~action.delete | action.add
        return plan, case.unmet(state)
