"""What errands must still leave alone, by the scenario's `keep`: recent goals, and the things that met them."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Generic, NamedTuple, TypeVar

from courteous.domains.grounding.states import Condition, Goal, State, bits, derive
from courteous.domains.scenarios.layout import Layout
from courteous.domains.scenarios.tasks import Task

_Goal = TypeVar("_Goal")


class Kept(NamedTuple, Generic[_Goal]):
    goal: _Goal
    tasks: int  # that are still to come before it lapses


def one_task_later(kept: Iterable[Kept[_Goal]], goals: Sequence[_Goal], tasks: int) -> tuple[Kept[_Goal], ...]:
    """`goals` are what that task itself keeps, for so many tasks."""
    older = [Kept(goal, left - 1) for goal, left in kept if goal not in goals or left > tasks]
    latest = [Kept(goal, tasks) for goal in goals]
    return tuple(each for each in older + latest if each.tasks > 0)


def delivered(layout: Layout, task: Task, end: State, state: State, whereabouts: Mapping[str, int]) -> list[int]:
    """For each thing with which the goal holds in `end`, the atom that says where it is in `state`.

    `state` has had the task's `after`, which may have made the goal false and has not made the things free to take.
    """
    if not task.keep:
        return []
    grounding = layout.grounding
    atoms = _witnesses(grounding.goal(task.formula), layout, end)
    names = {name for atom in grounding.atoms_in(atoms) for name in atom[1:]}
    places = (whereabouts[name] & state for name in sorted(names) if name in whereabouts)
    return [1 << atom for place in places for atom in bits(place & ~layout.dynamics.reset)]


def _witnesses(goal: Goal, layout: Layout, state: State) -> int:
    """The basic atoms by whose truth a goal holds, in any of the ways in which it does."""
    strata = layout.grounding.strata
    derived = goal.derive(derive(strata, state))
    axioms = [*goal.axioms, *(axiom for layer in strata for axiom in layer)]
    atoms = 0
    reasons = list(goal.cases)
    while reasons:
        new = 0
        for reason in reasons:
            if reason.holds(derived):
                new |= reason.true & ~atoms
        atoms |= new
        reasons = [body for head, body in axioms if head & new and isinstance(body, Condition)]
    return atoms & state
