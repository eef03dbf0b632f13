"""STRIPS compilation: takes derived predicates and conditional effects away, where few cases result.

A STRIPS action has a conjunction of basic literals as its precondition, and unconditional effects. It keeps its call
and its numeric parts, so a plan of such actions is a plan of the original ones.
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from typing import TypeVar

import numpy as np

from courteous.domains.grounding.actions import ActionTable
from courteous.domains.grounding.states import Action, Axiom, Condition, Goal, Strata, bits, conjoin, truth_table, union
from courteous.planners.search.config import SIZES
from courteous.system.arrays import Lists, ints
from courteous.system.loading import checkpoint

_Case = TypeVar("_Case")


class NotStripsError(Exception):
    """The definitions are recursive, the cases too many, or a comparison stands outside a precondition."""


class StripsCompiler:
    def __init__(self, strata: Strata) -> None:
        self._bodies: defaultdict[int, list[Condition]] = defaultdict(list)
        self._comparing = 0
        for head, body in (axiom for layer in strata for axiom in layer):
            if isinstance(body, Condition):
                self._bodies[head].append(body)
            else:
                self._comparing |= head
        self._derived = union(self._bodies) | self._comparing
        self._unfolded: dict[Condition, list[Condition]] = {}
        self._open: set[Condition] = set()

    def goal(self, goal: Goal) -> Goal:
        """Without the domain's derived atoms. It keeps its own."""
        if not self._derived:
            return goal
        axioms = []
        for head, body in goal.axioms:
            axioms += [Axiom(head, each) for each in (self._cases(body) if isinstance(body, Condition) else [body])]
        cases = dict.fromkeys(each for case in goal.cases for each in self._cases(case))
        return Goal(tuple(cases), tuple(axioms))

    def table(self, actions: ActionTable) -> ActionTable:
        """Only the actions that are not STRIPS already are looked at one by one."""
        if actions.source.updates.condition.lengths[actions.updates.items].any():
            raise NotStripsError
        is_derived = truth_table(self._derived, actions.source.atom_count)
        is_adl = actions.precondition.any(is_derived[actions.precondition.items >> 1]) | (
            actions.conditional.lengths > 0
        )
        if not is_adl.any():
            return actions

        rows = np.flatnonzero(~is_adl)
        origins = []
        preconditions = []
        effects = []
        for row in np.flatnonzero(is_adl).tolist():
            checkpoint("compiling conditional effects and derived predicates away")
            for variant in self.variants(actions[row]):
                origins.append(row)
                preconditions.append(variant.precondition.facts)
                effects.append(Condition(variant.add, variant.delete).facts)

        all_origins = np.concatenate([rows, ints(origins)])
        order = np.argsort(all_origins, kind="stable")
        return replace(
            actions.take(all_origins[order]),
            precondition=Lists.stacked([actions.precondition.take(rows), Lists.of(preconditions)]).take(order),
            effect=Lists.stacked([actions.effect.take(rows), Lists.of(effects)]).take(order),
            conditional=Lists.empty(len(order)),
        )

    def variants(self, action: Action) -> Iterator[Action]:
        """One for each way to meet its precondition and to settle its conditional effects."""
        if not action.conditional and not action.precondition.atoms & self._derived:
            yield action
            return
        variants = [(case, action.add, action.delete) for case in self._cases(action.precondition)]
        for condition, more_added, more_deleted in action.conditional:
            branches = [(self._cases(condition), more_added, more_deleted), (self._denied(condition), 0, 0)]
            variants = _few(
                [
                    (narrower, add | added, delete | deleted)
                    for case, add, delete in variants
                    for cases, added, deleted in branches
                    for narrower in conjoin([case], cases)
                ]
            )
        for case, add, delete in variants:
            yield action._replace(precondition=case, add=add, delete=delete & ~add, conditional=())

    def _cases(self, condition: Condition) -> list[Condition]:
        cases = [condition.within(~self._derived)]
        for atom in bits(condition.atoms & self._derived):
            cases = _few(conjoin(cases, self._literal(condition.within(1 << atom))))
        return cases

    def _denied(self, condition: Condition) -> list[Condition]:
        opposite = Condition(condition.false, condition.true)
        return [case for atom in bits(condition.atoms) for case in self._cases(opposite.within(1 << atom))]

    def _literal(self, literal: Condition) -> list[Condition]:
        if literal not in self._unfolded:
            if literal in self._open or literal.atoms & self._comparing or len(self._open) > SIZES.definition_depth:
                raise NotStripsError
            self._open.add(literal)
            try:
                self._unfolded[literal] = self._unfold(literal)
            finally:
                self._open.discard(literal)
        return self._unfolded[literal]

    def _unfold(self, literal: Condition) -> list[Condition]:
        if literal.true:
            return _few([case for body in self._bodies[literal.true] for case in self._cases(body)])
        cases = [Condition()]
        for body in self._bodies[literal.false]:
            cases = _few(conjoin(cases, self._denied(body)))
        return cases


def _few(cases: list[_Case]) -> list[_Case]:
    if len(cases) > SIZES.strips_cases:
        raise NotStripsError
    return cases
