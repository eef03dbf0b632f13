"""Greedy action elimination, which tells a plan's errands from what its task needs."""

from collections.abc import Iterable

from courteous.domains.grounding.grounding import Grounding
from courteous.domains.grounding.states import Goal, Plan, State, derive


def errand_steps(grounding: Grounding, start: State, goal: Goal, plan: Plan) -> tuple[int, ...]:
    """The steps that the goal can do without. Each is left out in turn, with all that then cannot run."""
    needed = list(range(len(plan)))
    for left_out in reversed(range(len(plan))):
        if left_out in needed:
            steps, end = runnable(grounding, start, plan, (step for step in needed if step != left_out))
            if grounding.meets(goal, end):
                needed = steps
    return tuple(step for step in range(len(plan)) if step not in needed)


def runnable(grounding: Grounding, state: State, plan: Plan, steps: Iterable[int]) -> tuple[list[int], State]:
    """Those of these steps that can run without the others, and the state that they lead to."""
    found = []
    for step in steps:
        after = plan[step].successor(state, derive(grounding.strata, state))
        if after is not None:
            found.append(step)
            state = after
    return found, state
