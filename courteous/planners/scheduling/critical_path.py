"""A lower bound on the makespan of any plan, however its actions overlap: the temporal form of the heuristic h^max.

Nothing is ever deleted, and numbers are ignored. An action starts once its start conditions hold, and ends its duration
after those and its `over all` conditions do.
"""

from collections.abc import Collection, Iterator

import numpy as np

from courteous.domains.grounding.grounding import Grounding
from courteous.domains.grounding.states import Condition, State, fact_table
from courteous.domains.pddl.amounts import Amount, functions_in
from courteous.domains.pddl.model import TRUE, Change, Formula, Junction, Schema, Update, symbols_read
from courteous.planners.search.transforms.snap_actions import snapped, weakened, weakened_change
from courteous.system.arrays import Floats

_START = "start"
_END = "end"
_EVENT = "event"


def critical_path(grounding: Grounding, start: State, goal: Formula) -> float:
    problem = grounding.problem
    events = [schema for schema in problem.schemas if schema.name in problem.events]
    read = set(symbols_read(goal))
    may_need_no_action = any(change.symbol in read for event in events for change in event.changes)
    if (
        may_need_no_action
        or (events and read & problem.vocabulary.derived)
        or grounding.meets(grounding.goal(goal), start)
    ):
        return 0.0

    snap_actions = (snap for schema in problem.schemas for snap in _snap_actions(schema, grounding))
    snaps = snapped(grounding, start, snap_actions)
    times, ends = _earliest_times(snaps)
    cases = snaps.goal(weakened(goal, grounding.changeable)).cases
    basic = (1 << len(snaps.atoms)) - 1
    reached = min((times[Condition(case.true & basic).facts].max(initial=0) for case in cases), default=0.0)

    names = snaps.actions.source.calls.names
    is_end = np.array([name.endswith(_END) for name in names], np.bool_)
    first_end = ends[is_end[snaps.actions.source.calls.rows[snaps.actions.call, 0]]].min(initial=np.inf)
    bound = float(max(reached, first_end))
    return bound if bound < np.inf else 0.0


def _snap_actions(schema: Schema, grounding: Grounding) -> Iterator[Schema]:
    """The cost of each is the time from its conditions to its effects."""
    changeable = grounding.changeable

    def snap(kind: str, condition: Formula, changes: Collection[Change], delay: Amount) -> Schema:
        adds = (each for each in changes if each.literal.positive and not isinstance(each.literal, Update))
        effects = tuple(weakened_change(change, changeable) for change in adds)
        return Schema(f"{schema.name} {kind}", schema.parameters, weakened(condition, changeable), effects, delay, "")

    timing = schema.timing
    if schema.name in grounding.problem.events:
        yield snap(_EVENT, TRUE, schema.changes, grounding.problem.events[schema.name])
    elif timing is None:
        yield snap(_END, schema.precondition, schema.changes, 0.0)
    else:
        is_fixed = not any(f"={name}" in changeable for name in functions_in(timing.duration))
        start_effects, end_effects = timing.changes
        running = Junction(True, (timing.at_start, timing.over_all))
        start = snap(_START, timing.at_start, start_effects, 0.0)
        if start.changes:
            yield start
        yield snap(_END, running, end_effects, timing.duration if is_fixed else 0.0)


def _earliest_times(snaps: Grounding) -> tuple[Floats, Floats]:
    """Of each fact, and of each snap action's effects. A derived atom may hold from the start."""
    actions = snaps.actions
    needs = actions.precondition
    effects = actions.possible_effects
    times = np.where(fact_table(snaps.start | snaps.derived, -1, len(snaps.atoms)), 0.0, np.inf)
    while True:
        ready = np.zeros(len(actions))
        np.maximum.at(ready, needs.owners, times[needs.items])
        done = ready + actions.costs
        sooner = times.copy()
        np.minimum.at(sooner, effects.items, done[effects.owners])
        if np.array_equal(sooner, times):
            return times, done
        times = sooner
