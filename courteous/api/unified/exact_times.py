"""The times of a plan in exact fractions, as unified-planning's validator wants them. Ours are doubles and ticks."""

from collections.abc import Iterable, Sequence
from fractions import Fraction
from typing import Any

from unified_planning.model import DurativeAction, UPState
from unified_planning.model.walkers import StateEvaluator

from courteous.planners.scheduling.options import SEPARATION, TICKS, Option


def exact_durations(problem: Any, steps: Sequence[tuple[Any, Sequence[Any]]]) -> list[Fraction | None]:
    """`steps` are actions with their arguments, in an order in which they can run one at a time.

    A duration may depend on the state, so the plan is then run again in fractions.
    """
    evaluator = StateEvaluator(problem)
    state = UPState(problem.explicit_initial_values, problem)
    follows_the_state = problem.kind.has_fluents_in_durations()
    durations: list[Fraction | None] = []
    for action, arguments in steps:
        binding = dict(zip(action.parameters, arguments, strict=True))
        if isinstance(action, DurativeAction):
            duration = evaluator.evaluate(action.duration.lower.substitute(binding), state)
            durations.append(Fraction(duration.constant_value()))
            happenings = [own for _, own in sorted(action.effects.items(), key=lambda each: each[0].is_from_end())]
        else:
            durations.append(None)
            happenings = [action.effects]
        for effects in happenings if follows_the_state else ():
            ground = (each for effect in effects for each in effect.expand_effect(problem))
            state = _after(state, ground, binding, evaluator)
    return durations


def exact_starts(
    options: Sequence[Option], durations: Sequence[Fraction | None], epsilon: Fraction | None
) -> list[Fraction]:
    """Each action starts `epsilon` after the earlier ones that it must wait for, and after any earlier run of itself.

    No two happenings may be closer than `epsilon` either, unless they fall together, so an action may wait longer.
    """
    separation = epsilon or Fraction(SEPARATION, TICKS)
    starts: list[Fraction] = []
    ends: list[Fraction] = []
    for option, duration in zip(options, durations, strict=True):
        earlier = zip(options, ends, strict=False)
        awaited = [end for other, end in earlier if option.excludes(other) or option.plan[0].call == other.plan[0].call]
        start = max(awaited, default=-separation) + separation
        while epsilon and (wait := _wait_for_room(start, duration or Fraction(0), [*starts, *ends], epsilon)):
            start += wait
        starts.append(start)
        ends.append(start + (duration or 0))
    return starts


def _wait_for_room(start: Fraction, duration: Fraction, happenings: Sequence[Fraction], epsilon: Fraction) -> Fraction:
    """How much later an action must start to be clear of the first happening that is too near its start or end."""
    for own in (start, start + duration):
        for other in happenings:
            if 0 < abs(own - other) < epsilon:
                return other - own if own < other else other + epsilon - own
    return Fraction(0)


def _after(state: Any, effects: Iterable[Any], binding: dict[Any, Any], evaluator: Any) -> Any:
    """Adding wins over deleting, and increases add up."""
    changes: dict[Any, Any] = {}
    for effect in effects:
        if not evaluator.evaluate(effect.condition.substitute(binding), state).is_true():
            continue
        fluent = effect.fluent.substitute(binding)
        value = evaluator.evaluate(effect.value.substitute(binding), state)
        if not effect.is_assignment():
            before = changes[fluent] if fluent in changes else state.get_value(fluent)
            value = (before + value if effect.is_increase() else before - value).simplify()
        if not (fluent in changes and changes[fluent].is_true()):
            changes[fluent] = value
    return state.make_child(changes)
