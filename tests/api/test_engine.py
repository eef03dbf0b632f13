import pytest
from unified_planning.engines import PlanGenerationResultStatus as Result
from unified_planning.io import PDDLReader
from unified_planning.shortcuts import BoolType, Fluent, InstantaneousAction, Object, OneshotPlanner, Problem, UserType

import courteous
from tests.harness import BISTRO, TRAY


@pytest.fixture(autouse=True)
def registered():
    courteous.register_engine()


def solve(problem, **params):
    with OneshotPlanner(name="courteous", params=params) as planner:
        return planner.solve(problem)


@pytest.mark.parametrize(
    ("params", "place", "status"),
    [
        ({}, "shelf", Result.SOLVED_OPTIMALLY),
        ({"scenario": str(TRAY), "robot": "cook"}, "sink", Result.SOLVED_SATISFICING),
    ],
)
def test_it_returns_the_problems_own_actions(params, place, status):
    problem = PDDLReader().parse_problem(TRAY / "domain.pddl", TRAY / "problem.pddl")
    result = solve(problem, **params)
    [step] = result.plan.actions
    assert (result.status, step.action, str(step.actual_parameters[-1])) == (status, problem.action("carry"), place)


def test_a_scenarios_names_fit_the_problem_as_unified_planning_writes_it():
    problem = PDDLReader().parse_problem(BISTRO / "domain.pddl", BISTRO / "layout-1.pddl")
    problem.clear_goals()
    problem.add_goal(problem.fluent("at")(problem.object("salt"), problem.object("cart")))
    result = solve(problem, scenario=str(BISTRO), robot="server")
    assert "put(server, salt, cart)" in map(str, result.plan.actions) and float(result.metrics["future cook"]) > 0


@pytest.mark.parametrize("is_wired", [True, False])
def test_a_problem_built_in_python_with_names_that_pddl_cannot_spell(is_wired):
    kind = UserType("Lamp")
    lit, wired, problem = Fluent("Is lit", BoolType(), lamp=kind), Fluent("wired"), Problem("lamps")
    switch = InstantaneousAction("Switch on", lamp=kind)
    switch.add_precondition(wired)
    switch.add_effect(lit(switch.parameter("lamp")), True)
    problem.add_fluent(lit, default_initial_value=False)
    problem.add_fluent(wired, default_initial_value=is_wired)
    problem.add_action(switch)
    problem.add_goal(lit(problem.add_object(Object("Lamp #1", kind))))
    result = solve(problem)
    if is_wired:
        assert list(map(str, result.plan.actions)) == ["Switch on(Lamp #1)"]
    else:
        assert result.status is Result.UNSOLVABLE_PROVEN
