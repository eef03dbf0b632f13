"""Restates what a problem of unified-planning says and PDDL cannot: bounded numbers, and open duration intervals."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from fractions import Fraction
from typing import Any

from unified_planning.model import DurativeAction, MinimizeActionCosts, StartTiming

_BEYOND = Fraction(1, 1000)  # by which a duration exceeds a lower bound that it may not equal


def restated(problem: Any) -> Any:
    """A problem with the same plans, or else this one. Its actions have the same names."""
    has_ranges = any(isinstance(action, DurativeAction) and _is_range(action.duration) for action in problem.actions)
    if not has_ranges and not problem.kind.has_bounded_types():
        return problem
    copy = problem.clone()
    for action in copy.actions:
        if isinstance(action, DurativeAction):
            _fix_duration(action)
            for timing, effects in action.effects.items():
                for condition in _within_bounds(effects):
                    action.add_condition(timing, condition)
        else:
            for condition in _within_bounds(action.effects):
                action.add_precondition(condition)

    # Costs are looked up by the actions' content, which has now changed.
    copy.clear_quality_metrics()
    for metric in problem.quality_metrics:
        if isinstance(metric, MinimizeActionCosts):
            costs = {copy.action(action.name): cost for action, cost in metric.costs.items()}
            metric = MinimizeActionCosts(costs, metric.default, problem.environment)
        copy.add_quality_metric(metric)
    return copy


def _is_range(duration: Any) -> bool:
    return bool(duration.lower != duration.upper or duration.is_left_open() or duration.is_right_open())


def _fix_duration(action: Any) -> None:
    """It takes the least that is allowed, or a little more where there is no least."""
    interval = action.duration
    if not _is_range(interval):
        return
    expressions = action.environment.expression_manager
    duration = interval.lower
    if interval.is_left_open():
        width = expressions.Minus(interval.upper, interval.lower).simplify()
        beyond = min(_BEYOND, Fraction(width.constant_value(), 2)) if width.is_constant() else _BEYOND
        duration = expressions.Plus(duration, beyond).simplify()
    is_allowed = expressions.LT if interval.is_right_open() else expressions.LE
    action.add_condition(StartTiming(), is_allowed(duration, interval.upper))
    action.set_fixed_duration(duration)


def _within_bounds(effects: Iterable[Any]) -> Iterator[Any]:
    """The conditions that these effects, which happen together, keep each bounded number within its type."""
    by_number = defaultdict(list)
    for effect in effects:
        kind = effect.fluent.fluent().type
        if (kind.is_int_type() or kind.is_real_type()) and (kind.lower_bound, kind.upper_bound) != (None, None):
            by_number[effect.fluent, effect.condition, tuple(effect.forall)].append(effect)

    for (number, premise, variables), own in by_number.items():
        expressions = number.environment.expression_manager
        value = number
        for effect in own:
            if effect.is_assignment():
                value = effect.value
            else:
                value = (expressions.Plus if effect.is_increase() else expressions.Minus)(value, effect.value)
        kind = number.fluent().type
        limits = [] if kind.lower_bound is None else [expressions.LE(kind.lower_bound, value)]
        limits += [] if kind.upper_bound is None else [expressions.LE(value, kind.upper_bound)]
        condition = expressions.Implies(premise, expressions.And(limits)).simplify()
        yield expressions.Forall(condition, *variables) if variables else condition
