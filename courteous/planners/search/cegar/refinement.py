"""Counterexample-guided abstraction refinement (CEGAR) over projections onto a few subjects.

Each case of the goal starts with only the subjects of its unmet literals. The least bound over all cases is a lower
bound for the task. If its sketch runs in the full state, that is the answer; if not, the atoms that stopped it join
the view.
"""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from courteous.domains.grounding.states import Action, Condition, State, union
from courteous.domains.pddl.atoms import Atom
from courteous.planners.budget import Budget, Effort
from courteous.planners.outcomes import Engine, Outcome, Status, is_below
from courteous.planners.search.cegar.abstract_plans import Sketch, Sketcher
from courteous.planners.search.cegar.structure import Structure
from courteous.planners.search.transforms.symmetry import Renaming, Symmetry
from courteous.system.memo import Memo

_CACHE_BYTES = 48 * 2**20  # for each of the larger caches of one layout, roughly
_GLANCE_WORK = 40_000  # of each case's first search, which is the same for every effort and ceiling
_WIDENING_WORK = 100_000  # stands for building a projection


class _Draft(NamedTuple):
    """A case's sketch, which is in terms of renamed things."""

    sketch: Sketch
    renaming: Renaming
    case: Condition
    focus: int  # the atoms whose subjects are in view
    is_glance: bool

    @property
    def promise(self) -> float:
        return self.sketch.bound if self.sketch.plan is None else self.sketch.cost


class Refinement:
    def __init__(self, structure: Structure, symmetry: Symmetry, engine: Engine | None) -> None:
        """With no engine, projections are searched in process."""
        self._structure, self._symmetry = structure, symmetry
        self._by_call: defaultdict[Atom, list[Action]] = defaultdict(list)
        for action in (*structure.actions, *structure.travel.moves):
            self._by_call[action.call].append(action)
        # A draft is asked for again by every state that agrees on the few atoms that it sees, and a sketch by every
        # renaming of those. Views and renamings are shared by drafts.
        entries = _CACHE_BYTES // (500 + structure.subjects.everything.bit_length() // 4)
        self._draft = Memo(self._find_draft, entries, lambda draft: draft.sketch.is_repeatable)
        self._sketcher = Sketcher(structure, engine)
        self._sketch = Memo(self._sketcher.sketch, entries // 2, lambda sketch: sketch.is_repeatable)
        self._view = Memo(self._find_view, entries // 4)
        self._renaming = Memo(symmetry.renaming, 4096)

    def solve(
        self, state: State, cases: Sequence[Condition], ceiling: float, effort: Effort, work: int, budget: Budget
    ) -> Iterator[Outcome]:
        """Ever cheaper plans under `ceiling`, and last UNSOLVABLE if it is proven that there is no cheaper one."""
        if not all(foci := [case.unmet(state) for case in cases]):
            yield Outcome.of((), optimal=True)
            return
        drafts = [
            self._draft(state & self._view(case, focus)[1], case, focus, math.inf, None, 0, budget=budget)
            for case, focus in zip(cases, foci, strict=True)
        ]
        floor = math.inf  # the least bound of the cases that were given up
        while drafts := [draft for draft in drafts if is_below(draft.sketch.bound, ceiling)]:
            drafts.remove(best := min(drafts, key=lambda draft: draft.promise))
            plan, more = self._run(state, best) if is_below(best.sketch.cost, ceiling) else (None, 0)
            if plan is not None and not more:
                yield Outcome.of(tuple(plan), optimal=False)
                ceiling = best.sketch.cost
                drafts.append(best)
                continue
            work -= _WIDENING_WORK * (more > 0)
            if work <= _GLANCE_WORK or more < 0 or not (more or (best.is_glance and effort > Effort.RANK)):
                floor = min(floor, best.sketch.bound)
                continue
            seen = self._view(best.case, focus := best.focus | more)[1]
            drafts.append(self._draft(state & seen, best.case, focus, ceiling, effort, work, budget=budget))
            work, budget.work = work - drafts[-1].sketch.work, budget.work + drafts[-1].sketch.work
        yield Outcome(Status.GAVE_UP if is_below(floor, ceiling) else Status.UNSOLVABLE)

    def warm_up(self, state: State) -> None:
        self._sketcher.warm_up(state)

    def _find_view(self, case: Condition, focus: int) -> tuple[dict[str, int], int, int]:
        """The subjects of `focus`, each with its atoms in view; the relevant atoms in view; and all of those."""
        subjects = self._structure.subjects
        scope = subjects.scope(names := subjects.of(focus))
        about = {name: subjects.about[name] & scope for name in sorted(names)}
        return about, scope & self._structure.relevant(case.atoms & scope), scope

    def _find_draft(
        self,
        state: State,
        case: Condition,
        focus: int,
        ceiling: float,
        effort: Effort | None,
        work: int,
        budget: Budget,
    ) -> _Draft:
        """With no effort, it is a glance."""
        about, _, scope = self._view(case, focus)
        goal = case.within(scope)
        renaming = self._renaming(self._symmetry.order(about, state, goal))
        task = renaming.atoms(state), renaming.condition(goal), frozenset(map(renaming.name, about))
        sketch = self._sketch(*task, ceiling, effort or Effort.RANK, work or _GLANCE_WORK, budget=budget)
        return _Draft(sketch, renaming, case, focus, effort is None)

    def _run(self, state: State, draft: _Draft) -> tuple[list[Action], int]:
        """The draft as real actions from the full state, and the unseen atoms that stop it; -1 if none is to blame."""
        plan: list[Action] = []
        for choices in draft.sketch.plan or ():
            fits = (action for choice in choices for action in self._by_call[draft.renaming.undo(choice.call)])
            if flaw := (action := _nearest(fits, state)).precondition.unmet(state):
                break
            plan.append(action)
            state = action.apply(state)
        else:
            flaw = draft.case.unmet(state)
        if not flaw:
            return plan, 0
        # An action may also have had other effects than it seemed to, for reasons out of view.
        unseen = ~self._view(draft.case, draft.focus)[2]
        variants = (variant for action in plan for variant in self._by_call[action.call])
        return plan, flaw & unseen or union(each.precondition.atoms for each in variants) & unseen or -1


def _nearest(actions: Iterable[Action], state: State) -> Action:
    """The first that applies, or else the one with the fewest unmet atoms."""
    tried = []
    for action in actions:
        if not action.precondition.unmet(state):
            return action
        tried.append(action)
    return min(tried, key=lambda action: action.precondition.unmet(state).bit_count())
