"""Errands: changes that a plan could make besides its task, and that outlast the task.

Each comes with a real plan, so every state that is scored can occur, with all its side effects.
"""

from collections.abc import Callable, Collection, Iterable, Iterator
from functools import partial
from itertools import islice
from operator import add
from typing import NamedTuple

import numpy as np

from courteous.domains.grounding.mutexes import rivals
from courteous.domains.grounding.states import Condition, Goal, Plan, State, bits, derive_for, plan_cost, union
from courteous.domains.pddl.atoms import spell
from courteous.domains.scenarios.layout import Layout
from courteous.planners.anticipation.candidates import Candidate, Pool
from courteous.planners.anticipation.refills import refills
from courteous.planners.outcomes import Outcome
from courteous.planners.search.batches import Strategy
from courteous.planners.search.best_first import RARELY, Tactic
from courteous.planners.search.classical import verified
from courteous.planners.search.transforms.subjects import Subjects
from courteous.system.kernels import Floats

_FOLLOW_UP = Strategy(Tactic(1.7, RARELY, 5_000, restarts=1), Tactic(3.0, RARELY, 5_000), cases=1)
_MOST_REFILLS = 8  # in a row, where each adds a little


class Errand(NamedTuple):
    subject: str
    literals: Condition  # to be added to the goal


class Lead(NamedTuple):
    """A candidate's plan with one more errand. There are hundreds, so the plan is written out only on demand."""

    subject: str
    cost: float
    end: State
    goal: Goal  # the case of the task's goal that it meets
    plan: Callable[[], Plan]


class Errands:
    """All that a layout allows, for states in which these mutex groups hold."""

    def __init__(self, layout: Layout, subjects: Subjects, groups: Iterable[int]) -> None:
        actions = layout.grounding.actions
        self.subjects, self._rivals, self._lasting = subjects, rivals(groups), ~layout.reset & ~subjects.numeric
        self._refills = refills(layout)
        self._addable = union(action.may_add for action in actions) & self._lasting
        self._deletable = union(action.may_delete for action in actions) & self._lasting
        self._thingless = union(a.writes for a in actions if not a.writes & subjects.of_things)

    def undone(self, state: State, among: int = -1) -> list[Errand]:
        """Each atom that an action can switch for good. One with rivals is switched off by switching one of them on."""
        facts = [2 * atom + 1 for atom in bits(self._addable & ~state & among)]
        facts += [2 * atom for atom in bits(self._deletable & state & among) if not self._rivals[atom]]
        return list(map(self._errand, facts))

    def wanted(self, state: State, wants: Floats) -> Iterator[Errand]:
        """Those that coming tasks would otherwise have to do themselves, the dearest first.

        Then come those that concern no thing, since an investment is in no task's own plan.
        """
        for fact in np.argsort(-wants, kind="stable")[: np.count_nonzero(wants)].tolist():
            if (self._addable & ~state if fact & 1 else self._deletable & state) >> (fact >> 1) & 1:
                yield self._errand(fact)
        yield from self.undone(state, self._thingless)

    def allows(self, case: Condition, errand: Errand) -> bool:
        true, false = errand.literals
        return not (true & case.false or (false | union(self._rivals[atom] for atom in bits(true))) & case.true)

    def woven(self, pool: Pool, base: Candidate, things: Collection[str], ceiling: float) -> list[Lead]:
        """Each end that the plan can have if one of these things is handled otherwise, or as well."""
        searcher, [goal] = pool.solver.views.searcher(pool.start, [pool.task.goal])
        return [
            Lead(thing, cost, end, Goal((case,), goal.axioms), partial(searcher.expand, pool.start, path, [case]))
            for thing, cost, end, case, path in searcher.weave(
                pool.start, base.plan, goal, things, ceiling, pool.budget
            )
        ]

    def appended(self, pool: Pool, base: Candidate, errands: Iterable[Errand], most: int) -> list[Lead]:
        """The plan with each of these run after it. This finds those that take a tool, or concern no thing."""
        return self._planned(pool, base, base.end, base.plan, errands, most)

    def avoided(self, pool: Pool, base: Candidate, atoms: int, most: int) -> list[Lead]:
        """Other plans, each of which leaves one of these atoms as it was. No later action may be able to mend it."""
        changed = bits((base.end ^ pool.start) & atoms & self._lasting)
        errands = (self._errand(2 * atom + (pool.start >> atom & 1)) for atom in changed)
        return self._planned(pool, base, pool.start, (), errands, most)

    def refilled(self, pool: Pool, base: Candidate) -> Iterator[Lead]:
        """Plans that also see to a number, such as a battery's charge: after the task, or before it."""
        grounding, own = pool.layout.grounding, set(pool.solver.actions) if self._refills else ()
        for term, actions in self._refills.items():
            usable = [action for action in actions if action in own]
            ready = Goal(tuple(dict.fromkeys(action.precondition for action in usable)))
            for state, plan in ((base.end, base.plan), (pool.start, ())) if usable else ():
                if not (way := self._route(pool, state, ready)).solved:
                    continue
                state, plan = grounding.replay(state, way.plan), plan + way.plan
                for _ in range(_MOST_REFILLS):
                    derived = union(derive_for(grounding.strata, state, action) for action in usable)
                    steps = (a.priced(state) for a in usable if not a.precondition.unmet(derived))
                    step = min(steps, key=lambda action: action.cost, default=None)
                    if not step or not (state ^ (after := step.apply(state, derived))) & grounding.numbers[term]:
                        break
                    state, plan = after, (*plan, step)
                    if (rest := self._route(pool, state, base.goal)).solved:
                        end, whole = grounding.replay(state, rest.plan), plan + rest.plan
                        yield Lead(spell(term), plan_cost(whole), end, base.goal, partial(add, whole, ()))

    def _route(self, pool: Pool, state: State, goal: Goal) -> Outcome:
        searcher, goals = pool.solver.views.searcher(state, [goal])
        return verified(searcher.plans(state, goals, _FOLLOW_UP, pool.budget)[0], pool.layout.grounding, state, goal)

    def _planned(
        self, pool: Pool, base: Candidate, start: State, before: Plan, errands: Iterable[Errand], most: int
    ) -> list[Lead]:
        grounding, (searcher, [goal]) = pool.layout.grounding, pool.solver.views.searcher(start, [pool.task.goal])
        goal = next(each for case in goal.cases if grounding.meets(each := Goal((case,), goal.axioms), base.end))
        chosen = list(islice((each for each in dict.fromkeys(errands) if self.allows(goal.cases[0], each)), most))
        goals = [goal.also(errand.literals) for errand in chosen]
        outcomes = searcher.plans(start, goals, _FOLLOW_UP, pool.budget) if goals else []
        return [
            Lead(
                errand.subject,
                plan_cost(before + rest),
                grounding.replay(start, rest),
                goal,
                partial(add, before, rest),
            )
            for errand, (_, rest, *_) in zip(chosen, outcomes, strict=True)
            if rest
        ]

    def follow(self, pool: Pool, base: Candidate, lead: Lead) -> Candidate | None:
        """Adds a lead to the pool. Its errands are those of `base` that still hold, and what it changes for good."""
        changed = (base.end ^ lead.end) & self._lasting
        implied = union(self._rivals[atom] for atom in bits(changed & lead.end)) & ~lead.end
        errands = base.errands.within(~changed).also(Condition.of(lead.end, changed & ~implied))
        goal = lead.goal.also(errands)
        outcome = verified(Outcome.of(lead.plan(), optimal=False), pool.layout.grounding, pool.start, goal)
        return pool.add(outcome, goal, errands, base)

    def _errand(self, fact: int) -> Errand:
        bit = 1 << (fact >> 1)
        subject = min(self.subjects.of(bit), default="")
        return Errand(subject, Condition(bit, 0) if fact & 1 else Condition(0, bit))
