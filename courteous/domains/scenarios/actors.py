"""The actor of an action: the first of its arguments that is a robot."""

from collections.abc import Collection

import numpy as np

from courteous.domains.grounding.actions import ActionTable
from courteous.system.arrays import Bools, Ints, ints, marked


def first_among(actions: ActionTable, names: Collection[str]) -> Ints:
    """For each action, the number of its first argument that is one of these objects, or -1."""
    is_named = object_marks(actions, names)
    firsts = np.full(len(actions), -1)
    for column in actions.arguments.T[::-1]:
        firsts = np.where(is_named[column], column, firsts)
    return firsts


def object_marks(actions: ActionTable, names: Collection[str]) -> Bools:
    """By object, with a last entry for -1 to find."""
    numbers = actions.source.calls.objects.numbers
    return marked(len(numbers) + 1, ints(numbers[name] for name in names if name in numbers))
