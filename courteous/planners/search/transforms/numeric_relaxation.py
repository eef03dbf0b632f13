"""The numeric relaxation: every comparison holds, no number changes, and a cost that depends on one is 0.

Each real plan is still a plan, so the relaxed task's least cost is a lower bound. Where batteries are ample, its best
plan is the answer, and comes with all the proofs of a classical task.
"""

from dataclasses import replace

import numpy as np

from courteous.domains.grounding.actions import ActionTable
from courteous.domains.grounding.states import Axiom, Condition, Goal, Strata, truth_table, union
from courteous.system.arrays import Lists


def has_numbers(actions: ActionTable, strata: Strata, goal: Goal) -> bool:
    return bool(comparing_heads((*strata, goal.axioms))) or bool(actions.is_numeric.any())


def comparing_heads(strata: Strata) -> int:
    """The derived atoms that stand for comparisons."""
    return union(head for layer in strata for head, body in layer if not isinstance(body, Condition))


def relaxed_actions(actions: ActionTable, strata: Strata) -> ActionTable | None:
    """None if an effect or an axiom depends on a comparison, since that may cut either way."""
    heads = comparing_heads(strata)
    if any(body.atoms & heads for layer in strata for _, body in layer):
        return None
    conditions = actions.conditional.through(actions.source.conditional.condition)
    if heads and truth_table(heads, actions.source.atom_count)[conditions.items >> 1].any():
        return None
    if not actions.is_numeric.any():
        return actions
    none = Lists.empty(len(actions))
    return replace(actions, tests=none, updates=none, price=np.full(len(actions), -1))


def relaxed_strata(strata: Strata) -> Strata:
    return strata[1:] if comparing_heads(strata[:1]) else strata


def relaxed_goal(goal: Goal) -> Goal:
    met = 0
    axioms = []
    for head, body in goal.axioms:
        if isinstance(body, Condition) and body.atoms & ~met:
            axioms.append(Axiom(head, body.within(~met)))
        else:
            met |= head
    if not met:
        return goal
    cases = dict.fromkeys(case.within(~met) for case in goal.cases)
    return Goal(tuple(cases), tuple(axiom for axiom in axioms if not axiom.head & met))
