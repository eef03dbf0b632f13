"""Checks a timed plan of ground durative actions whose conditions are literals and whose effects are unconditional."""

from collections.abc import Iterable, Iterator
from fractions import Fraction
from itertools import takewhile
from typing import Any, NamedTuple

from unified_planning.engines.plan_validator import TimeTriggeredPlanValidator

from courteous.domains.ground.grounding import InvalidPlanError
from courteous.planners.schedules.options import SEPARATION, TICKS


class _Happening(NamedTuple):
    time: Fraction
    step: int
    name: str
    reads: set[Any]
    writes: dict[Any, bool]
    invariant: dict[Any, bool]  # what must hold from now until the action ends


def validate(problem: Any, plan: Any) -> None:
    """unified-planning's validator, and then the two checks that it lacks."""
    if not (result := TimeTriggeredPlanValidator().validate(problem, plan)):
        raise InvalidPlanError(f"the timed plan is invalid: {result.inapplicable_action or result.reason.name.lower()}")
    check_separation(plan)
    check_invariants(problem, plan)


def check_separation(plan: Any) -> None:
    """No action may write what another reads or writes at nearly the same instant."""
    happenings = _happenings(plan)
    for number, first in enumerate(happenings, 1):
        horizon = first.time + Fraction(SEPARATION, TICKS)
        for second in takewhile(lambda other: other.time < horizon, happenings[number:]):  # noqa: B023 (used at once)
            shared = first.writes.keys() & {*second.reads, *second.writes} | second.writes.keys() & first.reads
            if shared and first.step != second.step:
                what = min(map(str, shared))
                raise InvalidPlanError(f"{first.name} and {second.name} both use {what} at {float(first.time):.3f}")


def check_invariants(problem: Any, plan: Any) -> None:
    """An `over all` condition must hold from the moment that its action has started."""
    state = {fluent: value.is_true() for fluent, value in problem.initial_values.items()}
    for happening in _happenings(plan):
        state |= happening.writes
        for fluent, value in happening.invariant.items():
            if state[fluent] != value:
                raise InvalidPlanError(f"{happening.name} needs {fluent} to be {value} from its start")


def _happenings(plan: Any) -> list[_Happening]:
    happenings = []
    for step, (start, instance, duration) in enumerate(plan.timed_actions):
        action = instance.action
        spans = [(span.lower, span.upper, dict(_literals(each))) for span, each in action.conditions.items()]
        invariant = {f: value for lower, upper, each in spans if lower != upper for f, value in each.items()}
        for is_start in (True, False):
            reads = {f for *ends, each in spans for end in ends if end.is_from_start() == is_start for f in each}
            effects = (e for timing, each in action.effects.items() if timing.is_from_start() == is_start for e in each)
            writes = {effect.fluent: effect.value.is_true() for effect in effects}
            time = start if is_start else start + duration
            happenings.append(_Happening(time, step, action.name, reads, writes, invariant if is_start else {}))
    return sorted(happenings, key=lambda happening: happening.time)


def _literals(conditions: Iterable[Any]) -> Iterator[tuple[Any, bool]]:
    for condition in conditions:
        if condition.is_and():
            yield from _literals(condition.args)
        else:
            yield (condition.arg(0), False) if condition.is_not() else (condition, True)
