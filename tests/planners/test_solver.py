import math

import pytest

from courteous.domains.ground.states import Condition
from courteous.domains.pddl.syntax import Source
from courteous.planners.choice import Chooser
from courteous.planners.engines.fast_downward import FastDownward
from courteous.planners.outcomes import Effort, Status
from courteous.planners.settings import SolverSettings
from courteous.planners.solving import sketches
from courteous.planners.solving.classical import solve_problem
from courteous.planners.solving.solver import solvers_for
from tests.harness import BISTRO, first_layout, ground
from tests.oracles import blind_cost, reachable
from tests.random_worlds import RandomWorld


def proven_cost(outcome):
    assert outcome.proven
    return outcome.cost if outcome.solved else None


@pytest.mark.seeds(30)
def test_optimal_costs_are_those_of_fast_downwards_blind_search(seed):
    world = RandomWorld(seed)
    layout = world.layout()
    solvers = [solvers_for(layout, SolverSettings(name))["r0"] for name in ("auto", "fast-downward")]
    for _ in range(2):
        text = world.goal()
        expected, goal = blind_cost(world.domain, world.problem(text)), layout.task("r0", Source("goal", text)).goal
        assert [proven_cost(solver.solve(layout.start, goal)) for solver in solvers] == [expected] * 2
        assert proven_cost(solve_problem(ground(world.domain, world.problem(text)), FastDownward())) == expected


@pytest.mark.seeds(40)
def test_caches_and_bounds_agree_with_brute_force_from_many_states(seed):
    world = RandomWorld(1000 + seed)
    layout = world.layout()
    grounding, solver = layout.grounding, solvers_for(layout, SolverSettings())["r0"]
    goals = [layout.task("r0", Source("goal", world.goal())).goal for _ in range(8)]
    measure, states = solver.cost_meter(goals), list(reachable(grounding, grounding.actions, layout.start))
    for state in world.rng.choices(states, k=2 + min(10, 10_000 // len(states))):
        costs = reachable(grounding, grounding.actions, state)
        least = [next((cost for end, cost in costs.items() if grounding.meets(goal, end)), None) for goal in goals]
        assert list(map(proven_cost, measure(state))) == least
        for goal, expected in zip(goals, least, strict=True):
            quick = solver.solve(state, goal, Effort.QUICK)
            assert not quick.proven or proven_cost(quick) == expected
        for atom in layout.placements:
            true_cost = next((cost for end, cost in costs.items() if end >> atom & 1), math.inf)
            assert solver.lower_bound(state, Condition(1 << atom)) <= true_cost


@pytest.mark.seeds(12)
@pytest.mark.parametrize("attempts", [((1.0, 3),), ((1.0, 3), (5.0, 10_000))], ids=["no plan", "a poor plan"])
def test_a_search_that_is_out_of_nodes_is_backed_up_and_never_called_optimal_wrongly(seed, attempts, monkeypatch):
    monkeypatch.setitem(sketches._ATTEMPTS, Effort.PROVE, attempts)
    monkeypatch.setattr(sketches, "MAX_NODES", 4)
    world = RandomWorld(2000 + seed)
    layout = world.layout()
    grounding, solver = layout.grounding, solvers_for(layout, SolverSettings())["r0"]
    goals = [layout.task("r0", Source("goal", world.goal())).goal for _ in range(6)]
    costs = reachable(grounding, grounding.actions, layout.start)
    least = [next((cost for end, cost in costs.items() if grounding.meets(goal, end)), None) for goal in goals]
    assert list(map(proven_cost, solver.cost_meter(goals)(layout.start))) == least


def test_future_costs_at_the_start_of_the_bistro():
    layout = first_layout(BISTRO)
    labels = {robot: lookahead.label(layout.start) for robot, lookahead in Chooser(layout, 2000).lookaheads.items()}
    assert labels == {"cook": (14540 / 18, 0, 0), "server": (3270 / 16, 0, 0), "cleaner": (4263 / 23, 0, 0)}


def test_a_state_that_breaks_a_mutex_is_still_solved_rightly():
    layout = first_layout(BISTRO)
    grounding, solver = layout.grounding, solvers_for(layout, SolverSettings())["cleaner"]
    goal = layout.task("cleaner", Source("goal", "(at salt cart)")).goal
    start = layout.begin("cleaner", layout.start)
    nowhere = start & ~layout.places["salt"]
    assert solver.solve(nowhere, goal).status is Status.UNSOLVABLE
    singles = [nowhere | grounding.state([("at", "salt", place)]) for place in ("sink", "fridge")]
    assert solver.solve(singles[0] | singles[1], goal).cost == min(solver.solve(each, goal).cost for each in singles)
