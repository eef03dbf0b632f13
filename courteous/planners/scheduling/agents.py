"""Guesses which objects are the robots of a problem that has no scenario.

The guess only steers how a goal is shared out. A wrong one costs time, and never makes a plan wrong.
"""

from collections.abc import Callable, Iterator
from itertools import product

import numpy as np

from courteous.domains.grounding.grounding import Grounding
from courteous.domains.pddl.atoms import Atom
from courteous.domains.pddl.model import Problem, Schema, Update, symbols_read
from courteous.domains.scenarios.actors import first_among


def find_agents(grounding: Grounding) -> list[str]:
    """Objects that move or are locked while they act. If there are no two of those, also objects with a hand."""
    problem = grounding.problem
    agents = _objects_as(grounding, _movers) | _objects_as(grounding, _locked)
    if len(_acting(grounding, agents)) < 2:
        agents |= _objects_as(grounding, lambda schema: _with_a_hand(schema, problem))
    return _acting(grounding, agents)


def _movers(schema: Schema) -> set[str]:
    """The parameters that are in every pair of a deleted and an added atom of one predicate."""
    added, deleted = _added_and_deleted(schema)
    pairs = [pair for pair in product(added - deleted, deleted - added) if pair[0][0] == pair[1][0]]
    shared = [set(new[1:]) & set(old[1:]) for new, old in pairs]
    return set.intersection(*shared) if shared else set()


def _locked(schema: Schema) -> set[str]:
    """Those with a property that the action takes at its start, and gives back at its end, or the other way round."""
    if not schema.timing:
        return set()
    first, last = ({(change.literal.atom, change.literal.positive) for change in own} for own in schema.timing.changes)
    return {atom[1] for atom, positive in first if len(atom) == 2 and (atom, not positive) in last}


def _with_a_hand(schema: Schema, problem: Problem) -> set[str]:
    """Those with a property, such as an empty gripper, that this action takes and another gives back."""
    given_back = {atom[0] for other in problem.schemas for atom in _added_and_deleted(other)[0]}
    given_back -= set(symbols_read(problem.goal))
    return {atom[1] for atom in _added_and_deleted(schema)[1] if len(atom) == 2 and atom[0] in given_back}


def _added_and_deleted(schema: Schema) -> tuple[set[Atom], set[Atom]]:
    literals = [change.literal for change in schema.changes if not isinstance(change.literal, Update)]
    return {each.atom for each in literals if each.positive}, {each.atom for each in literals if not each.positive}


def _objects_as(grounding: Grounding, parameters_of: Callable[[Schema], set[str]]) -> set[str]:
    """Those that stand for these parameters in some ground action."""
    calls = grounding.actions.source.calls

    def numbers() -> Iterator[int]:
        for number, name in enumerate(calls.names):
            schema = grounding.problem.schema(name)
            chosen = parameters_of(schema)
            for place, parameter in enumerate(schema.parameters, 1):
                if parameter.name in chosen:
                    yield from np.unique(calls.rows[calls.rows[:, 0] == number, place]).tolist()

    return {calls.objects.names[number] for number in numbers()}


def _acting(grounding: Grounding, agents: set[str]) -> list[str]:
    """Those that come first among the agents in some action. A lift that robots call does not."""
    names = grounding.actions.source.calls.objects.names
    return [names[number] for number in np.unique(first_among(grounding.actions, agents)).tolist() if number >= 0]
