"""The errands that a layout allows, each as one literal that a plan could bring about for good."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np

from courteous.domains.grounding.actions import ActionTable
from courteous.domains.grounding.invariants.groups import Groups
from courteous.domains.grounding.states import (
    Action,
    Condition,
    State,
    bits,
    fact_table,
    union,
)
from courteous.domains.pddl.atoms import Atom
from courteous.domains.pddl.syntax import words_in
from courteous.domains.scenarios.layout import Layout
from courteous.planners.anticipation.candidates import Pool
from courteous.planners.anticipation.errands.refills import refills
from courteous.planners.search.transforms.subjects import Subjects
from courteous.planners.search.transforms.symmetry import Symmetry
from courteous.system.arrays import Floats
from courteous.system.memo import Memo


class Errand(NamedTuple):
    subject: str
    fact: int  # to be added to the goal

    @property
    def literals(self) -> Condition:
        return Condition.of_facts([self.fact])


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
        self.refills = Memo(self._find_refills, 64)  # for each robot's actions, and each crew's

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
        is_open = fact_table(open_to.true, open_to.false, self.subjects.atom_count)
        facts = facts[is_open[facts]]
        yield from map(self._errand, facts[np.argsort(-wants[facts], kind="stable")].tolist())
        yield from self.undone(state, self._thingless)

    def allows(self, case: Condition, errand: Errand) -> bool:
        true, false = errand.literals
        return not (true & case.false or (false | self._groups.rivals(true)) & case.true)

    def like_things(self, pool: Pool, end: State, things: Iterable[str]) -> dict[str, list[str]]:
        """The things in classes, each under its first. Within a class, any thing makes the same errand as another."""
        named = union(case.atoms for case in pool.task.goal.cases) | pool.forecast.named
        classes = defaultdict(list)
        for thing in things:
            if self._anonymous.has_peers(thing):
                own = self.subjects.about[thing]
                classes[self._anonymous.role(thing, pool.start & own, end & own, named & own)].append(thing)
            else:
                classes[thing,].append(thing)
        return {own[0]: own for own in classes.values()}

    def restoring(self, state: State, atoms: int) -> Iterator[Errand]:
        """For each of these atoms that lasts, the errand of leaving it as it is in this state."""
        return (self._errand(2 * atom + (state >> atom & 1)) for atom in bits(atoms & self._lasting))

    def after_change(self, literals: Condition, old_end: State, new_end: State) -> Condition:
        """Those of a plan's errands that still hold at a new end, with what that end changes for good."""
        changed = (old_end ^ new_end) & self._lasting
        implied = self._groups.rivals(changed & new_end) & ~new_end
        return literals.within(~changed).also(Condition.of(new_end, changed & ~implied))

    @cached_property
    def _anonymous(self) -> Symmetry:
        """Of the things that the scenario speaks of only through quantifiers, which no coming task can tell apart."""
        layout = self._layout
        texts = {text for task in layout.tasks.all for text in (task.goal_text, task.after_text)}
        named = layout.scenario.words | words_in(*texts)
        return Symmetry(layout.grounding, self.subjects.whereabouts.keys() - named, for_any_goal=True)

    def _find_refills(self, actions: ActionTable) -> dict[Atom, list[Action]]:
        return {term: [actions[row] for row in rows] for term, rows in refills(self._layout, actions).items()}

    def _errand(self, fact: int) -> Errand:
        subjects = self.subjects.subjects_of_atom.at(fact >> 1)
        return Errand(self.subjects.names[min(subjects)] if subjects else "", fact)
