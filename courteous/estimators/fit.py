"""Checks estimators against a few solved states, since a network says nothing when it is out of its depth."""

from collections.abc import Iterator, Mapping, Sequence
from random import Random

import numpy as np

from courteous.domains.grounding.states import State
from courteous.estimators.cards import Card
from courteous.estimators.config import FIT
from courteous.estimators.walks import RandomErrands
from courteous.planners.anticipation import Chooser
from courteous.planners.budget import Budget
from courteous.system.arrays import Floats


def misfit(chooser: Chooser, cards: Mapping[str, Card]) -> str | None:
    """Why the chooser's estimators cannot be trusted in its layout, if they cannot."""
    priced = chooser.layout.scenario.file.failure_cost
    for robot, card in cards.items():
        if None not in (priced, card.failure_cost) and priced != card.failure_cost:
            return f"the estimator of {robot} was trained with a failure_cost of {card.failure_cost:g}, not {priced:g}"
    sets = list(_siblings(chooser, tuple(cards)))
    for robot, card in cards.items():
        true = [chooser.lookaheads[robot].estimates(states, Budget()).values for states in sets]
        said = [np.array(chooser.estimator(robot)(states)) for states in sets]
        fault = _fault(said, true, card)
        if fault:
            return f"the estimator of {robot} {fault}"
    return None


def _fault(said: Sequence[Floats], true: Sequence[Floats], card: Card) -> str | None:
    """Its errors are judged as shares of the true cost, beside those that it made on held-out states."""
    errors = [each - other for each, other in zip(said, true, strict=True)]
    level = _size(true) or card.spread
    trained_level = card.mean or card.spread
    if _size(errors) > level * np.clip(FIT.slack * card.scores.error / trained_level, *FIT.level_range):
        return f"says {_size(said):.4g} where solving gives {_size(true):.4g}"
    allowed = level * max(FIT.noise, FIT.slack * card.scores.sibling_error / trained_level)
    if _size(_centred(errors)) > max(allowed, FIT.differences * _size(_centred(true))):
        return "misjudges the differences between end states"
    return None


def _siblings(chooser: Chooser, team: tuple[str, ...]) -> Iterator[list[State]]:
    """The start state, and some ends of each of a few tasks that follow it."""
    layout = chooser.layout
    rng = Random("fit")
    state = layout.start
    yield [state]
    for robot in (team * FIT.tasks)[: FIT.tasks]:
        if not layout.tasks[robot]:
            continue
        pool = chooser.quick_pool(state, rng.choice(layout.tasks[robot]))
        if not len(pool):
            continue
        RandomErrands(chooser.errands(robot, pool.start), rng)(pool)
        states = [candidate.state for candidate in pool.ranked()]
        yield states
        state = rng.choice(states)


def _size(sets: Sequence[Floats]) -> float:
    return float(np.abs(np.concatenate(sets)).mean())


def _centred(sets: Sequence[Floats]) -> list[Floats]:
    return [each - each.mean() for each in sets]
