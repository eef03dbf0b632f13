"""Errands: changes that a plan could make besides its task, and that outlast the task.

Each comes with a real plan, so every state that is scored can occur, with all its side effects.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property, partial
from itertools import islice
from operator import add
from typing import NamedTuple

import numpy as np

from courteous.domains.grounding.actions import ActionTable
from courteous.domains.grounding.mutexes import Groups
from courteous.domains.grounding.states import (
    Action,
    Condition,
    Goal,
    Plan,
    State,
    bits,
    derive,
    plan_cost,
    truth_table,
    union,
)
from courteous.domains.pddl.atoms import Atom, spell
from courteous.domains.pddl.syntax import fold
from courteous.domains.scenarios.layout import Layout
from courteous.planners.anticipation.candidates import Candidate, Pool
from courteous.planners.anticipation.refills import refills
from courteous.planners.outcomes import Outcome
from courteous.planners.search.batches import Strategy
from courteous.planners.search.best_first import RARELY, SearchConfig
from courteous.planners.search.classical import verified
from courteous.planners.search.transforms.subjects import Subjects
from courteous.planners.search.transforms.symmetry import Symmetry
from courteous.system.arrays import Floats
from courteous.system.memo import Memo

_FOLLOW_UP = Strategy(
    narrow=SearchConfig(weight=1.7, period=RARELY, work=5_000, restarts=1),
    wide=SearchConfig(weight=3.0, period=RARELY, work=5_000),
    cases=1,
)
_MOST_REFILLS = 8  # in a row, where each adds a little


class Errand(NamedTuple):
    subject: str
    fact: int  # to be added to the goal

    @property
    def literals(self) -> Condition:
        return Condition.of_facts([self.fact])


class Lead(NamedTuple):
    """A candidate's plan with one more errand. There are hundreds, so the plan is written out only on demand."""

    subject: str
    cost: float
    end: State
    goal: Goal  # the case of the task's goal that it meets
    plan: Callable[[], Plan]


class Errands:
    """All that a layout allows, for states in which these mutex groups hold."""

    def __init__(self, layout: Layout, subjects: Subjects, groups: Groups) -> None:
        actions = layout.grounding.actions
        self.subjects = subjects
        self._layout = layout
        self._groups = groups
        self._lasting = subjects.everything & ~layout.dynamics.reset & ~subjects.numeric
        self._switchable = actions.may_bring_about.within(self._lasting)
        self._thingless = actions.where(~actions.writing(subjects.of_things)).writes
        self._refills = Memo(self._find_refills, 64)  # for each robot's actions, and each crew's

    def undone(self, state: State, among: int = -1) -> list[Errand]:
        """Each atom that an action can switch for good. One with rivals is switched off by switching one of them on."""
        addable, deletable = self._switchable.within(among)
        facts = [2 * atom + 1 for atom in bits(addable & ~state)]
        facts += [2 * atom for atom in bits(deletable & state) if not self._groups.of_atom.at(atom)]
        return list(map(self._errand, facts))

    def wanted(self, state: State, wants: Floats) -> Iterator[Errand]:
        """Those that coming tasks would otherwise have to do themselves, the dearest first.

        Then come those that concern no thing, since an investment is in no task's own plan.
        """
        facts = np.flatnonzero(wants)
        open_to = Condition(self._switchable.true & ~state, self._switchable.false & state)
        count = self.subjects.atom_count
        is_open = np.stack([truth_table(open_to.false, count), truth_table(open_to.true, count)], axis=1).ravel()
        facts = facts[is_open[facts]]
        yield from map(self._errand, facts[np.argsort(-wants[facts], kind="stable")].tolist())
        yield from self.undone(state, self._thingless)

    def allows(self, case: Condition, errand: Errand) -> bool:
        true, false = errand.literals
        return not (true & case.false or (false | self._groups.rivals(true)) & case.true)

    def like_things(self, pool: Pool, end: State, things: Iterable[str]) -> dict[str, list[str]]:
        """The things in classes, each under its first. Within a class, any thing makes the same errand as another."""
        named = union(case.atoms for case in pool.task.goal.cases)
        classes = defaultdict(list)
        for thing in things:
            if self._anonymous.has_peers(thing):
                own = self.subjects.about[thing]
                classes[self._anonymous.role(thing, pool.start & own, end & own, named & own)].append(thing)
            else:
                classes[thing,].append(thing)
        return {own[0]: own for own in classes.values()}

    def replanned(self, pool: Pool, base: Candidate, things: Sequence[str], ceiling: float, work: int) -> list[Lead]:
        """Each end that the plan can have if one of these things is handled otherwise, or as well."""
        searcher, [goal] = pool.solver.views.searcher(pool.start, [pool.task.goal])
        goals = list(map(goal.only, goal.cases))
        return [
            Lead(end.thing, end.cost, end.state, goals[end.case], partial(searcher.plan_for, pool.start, goal, end))
            for end in searcher.replan(pool.start, base.plan, goal, things, ceiling, work, pool.budget)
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
        for term, actions in self._refills(pool.solver.actions).items():
            for state, plan in ((base.end, base.plan), (pool.start, ())):
                for refilled, before in self._refill(pool, state, plan, actions, pool.layout.grounding.numbers[term]):
                    rest = self._route(pool, refilled, base.goal)
                    if rest.solved:
                        end = pool.layout.grounding.replay(refilled, rest.plan)
                        yield Lead(
                            spell(term), plan_cost(before + rest.plan), end, base.goal, partial(add, before, rest.plan)
                        )

    def follow(self, pool: Pool, base: Candidate, lead: Lead) -> Candidate | None:
        """Adds a lead to the pool. Its errands are those of `base` that still hold, and what it changes for good."""
        changed = (base.end ^ lead.end) & self._lasting
        implied = self._groups.rivals(changed & lead.end) & ~lead.end
        errands = base.errands.within(~changed).also(Condition.of(lead.end, changed & ~implied))
        goal = lead.goal.also(errands)
        outcome = verified(Outcome.of(lead.plan(), optimal=False), pool.layout.grounding, pool.start, goal)
        return pool.add(outcome, goal, errands, base)

    @cached_property
    def _anonymous(self) -> Symmetry:
        """Of the things that the scenario speaks of only through quantifiers, which no coming task can tell apart."""
        layout = self._layout
        texts = [layout.scenario.source.text, *{task.goal_text + (task.after_text or "") for task in layout.tasks.all}]
        named = set(re.findall(r"[^\s()\"',\[\]]+", fold(" ".join(texts))))
        return Symmetry(layout.grounding, self.subjects.whereabouts.keys() - named, for_any_goal=True)

    def _find_refills(self, actions: ActionTable) -> dict[Atom, list[Action]]:
        return {term: [actions[row] for row in rows] for term, rows in refills(self._layout, actions).items()}

    def _refill(
        self, pool: Pool, state: State, plan: Plan, actions: Sequence[Action], number: int
    ) -> Iterator[tuple[State, Plan]]:
        """Goes to where one of the actions can be used, and repeats the cheapest while the number changes."""
        grounding = pool.layout.grounding
        way = self._route(pool, state, Goal(tuple(dict.fromkeys(action.precondition for action in actions))))
        if not way.solved:
            return
        state = grounding.replay(state, way.plan)
        plan += way.plan
        for _ in range(_MOST_REFILLS):
            derived = derive(grounding.strata, state)
            steps = [action.priced(state) for action in actions if action.successor(state, derived) is not None]
            if not steps:
                return
            step = min(steps, key=lambda action: action.cost)
            after = grounding.replay(state, [step])
            if not (state ^ after) & number:
                return
            state = after
            plan += (step,)
            yield state, plan

    def _route(self, pool: Pool, state: State, goal: Goal) -> Outcome:
        searcher, goals = pool.solver.views.searcher(state, [goal])
        return verified(searcher.plans(state, goals, _FOLLOW_UP, pool.budget)[0], pool.layout.grounding, state, goal)

    def _planned(
        self, pool: Pool, base: Candidate, start: State, before: Plan, errands: Iterable[Errand], most: int
    ) -> list[Lead]:
        grounding = pool.layout.grounding
        searcher, [whole] = pool.solver.views.searcher(start, [pool.task.goal])
        goal = next(each for each in map(whole.only, whole.cases) if grounding.meets(each, base.end))
        chosen = list(islice((each for each in _unique(errands) if self.allows(goal.cases[0], each)), most))
        if not chosen:
            return []
        outcomes = searcher.plans(start, [goal.also(errand.literals) for errand in chosen], _FOLLOW_UP, pool.budget)
        cost_before = plan_cost(before)
        return [
            Lead(
                errand.subject,
                cost_before + rest.cost,
                grounding.replay(start, rest.plan),
                goal,
                partial(add, before, rest.plan),
            )
            for errand, rest in zip(chosen, outcomes, strict=True)
            if rest.plan
        ]

    def _errand(self, fact: int) -> Errand:
        subjects = self.subjects.subjects_of_atom.at(fact >> 1)
        return Errand(self.subjects.names[min(subjects)] if subjects else "", fact)


def _unique(errands: Iterable[Errand]) -> Iterator[Errand]:
    """Lazily, since a large site has thousands and a round takes a few."""
    seen = set()
    for errand in errands:
        if errand not in seen:
            seen.add(errand)
            yield errand
