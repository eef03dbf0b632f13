import math

import pytest

from courteous.domains.pddl.syntax import Source
from courteous.planners.budget import Budget
from courteous.planners.search.cegar.pattern_databases import PatternDatabases
from tests.harness import WARD, first_layout, solver_for
from tests.oracles import reachable
from tests.random_worlds import RandomWorld


def estimator(layout, robot, state, case):
    """The sum of the summed patterns, plus the greatest of the others, read off their tables by hand."""
    views = solver_for(layout, robot).views
    structure = views.refinement(state)._structure
    travel = structure.travel
    patterns = PatternDatabases(structure, views._routes(travel), travel.actions.costs[travel.trips]).for_goal(
        case, Budget()
    )

    def estimate(state):
        summed, others = 0.0, [0.0]
        for pattern in patterns:
            number = sum(int(weight) for atom, weight in zip(*pattern[1:3], strict=True) if state >> int(atom) & 1)
            if pattern.is_summed:
                summed += max(pattern.values[number, position] for position in travel.positions(state).tolist() or [0])
            else:
                others.append(pattern.values[number, 0])
        return summed + max(others)

    return estimate


def test_a_thing_is_charged_its_handling_and_the_way_that_it_is_carried():
    """The way to fetch it is left out, since that may be for another thing's sake."""
    layout = first_layout(WARD)
    [case] = layout.grounding.goal(layout.tasks.for_goal("porter", Source("g", "(at monitor1 sluice)")).formula).cases
    assert estimator(layout, "porter", layout.start, case)(layout.start) == 2 + 4 + 2


@pytest.mark.seeds(12)
def test_no_estimate_is_above_the_least_cost(seed):
    world = RandomWorld(4000 + seed)
    layout = world.layout()
    views = solver_for(layout).views
    actions = layout.fleet.actions("r0")
    goals = [layout.tasks.for_goal("r0", Source("goal", world.goal())).goal for _ in range(6)]
    cases = [case for goal in goals for case in (views.classical_cases(goal) or ())[:2]]
    for state in world.rng.choices(list(reachable(layout.grounding, actions, layout.start)), k=3):
        costs = reachable(layout.grounding, actions, state)
        for case in cases:
            least = next((cost for end, cost in costs.items() if case.holds(end)), math.inf)
            assert estimator(layout, "r0", state, case)(state) <= least
