import math

import pytest
from unified_planning.engines import OptimalityGuarantee
from unified_planning.engines import PlanGenerationResultStatus as Result
from unified_planning.engines.plan_validator import TimeTriggeredPlanValidator
from unified_planning.io import PDDLReader
from unified_planning.shortcuts import (
    LE,
    BoolType,
    Fluent,
    GlobalStartTiming,
    InstantaneousAction,
    Object,
    OneshotPlanner,
    Problem,
    UserType,
)

import courteous
from tests.harness import BISTRO, PLANT, TRAY, WARD, variant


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


def read(world):
    return PDDLReader().parse_problem(world / "domain.pddl", world / "problem.pddl")


@pytest.mark.parametrize("params", [{}, {"scenario": str(TRAY), "robot": "cook"}])
def test_a_timeout_may_be_zero_or_infinite_and_only_the_classical_planner_claims_optimality(params):
    with OneshotPlanner(name="courteous", params=params) as planner:
        assert planner.solve(read(TRAY), timeout=0).status is Result.TIMEOUT
        assert planner.solve(read(TRAY), timeout=math.inf).plan
        assert planner.satisfies(OptimalityGuarantee.SOLVED_OPTIMALLY) == (not params)


@pytest.mark.filterwarnings("ignore:We cannot establish")
def test_unsupported_input_is_a_status():
    problem = read(TRAY)
    problem.add_timed_effect(GlobalStartTiming(5), problem.fluent("dirty")(problem.object("bowl1")), False)
    assert solve(problem).status is Result.UNSUPPORTED_PROBLEM


def test_a_counter_is_kept_within_its_bound(tmp_path):
    world = variant(
        TRAY, tmp_path, domain=("(:functions", "(:functions (wear)"), problem=("(:init", "(:init (= (wear) 5)")
    )
    problem = read(variant(world, tmp_path / "worn", domain=("(at ?b ?to)", "(at ?b ?to) (increase (wear) 1)")))
    assert solve(problem).metrics["cost"] == "2.0"
    problem.add_goal(LE(problem.fluent("wear"), 5))
    assert solve(problem).metrics["cost"] == "50.0"  # a colleague is asked for it


@pytest.mark.parametrize("params", [{}, {"scenario": str(PLANT), "robot": "ada"}])
def test_durative_actions_give_a_timed_plan_that_its_validator_accepts(params):
    problem = read(PLANT)
    if params:
        problem.clear_goals()
        problem.add_goal(problem.fluent("crate_at")(problem.object("bolts"), problem.object("line2")))
    validator = TimeTriggeredPlanValidator()
    validator.skip_checks = True  # it declines numbers that are left undefined
    assert validator.validate(problem, solve(problem, **params).plan)


def test_an_action_whose_cost_is_undefined_cannot_be_used(tmp_path):
    world = variant(WARD, tmp_path, problem=("(= (distance station bed1) 3)", ""))
    assert solve(read(world)).metrics["cost"] == "11.0"  # to bed1 by way of bed2, and take the pump


def test_a_robot_may_have_a_name_that_pddl_reserves(tmp_path):
    world = variant(WARD, tmp_path)
    for path in world.iterdir():
        path.write_text(path.read_text().replace("porter", "time"))
    result = solve(read(world), scenario=str(world), robot="time")
    assert {str(step.actual_parameters[0]) for step in result.plan.actions} == {"time"}


def test_estimators_serve_their_own_domain_in_any_state_and_no_other(ward_estimators, tmp_path):
    params = {"scenario": str(WARD), "robot": "porter", "estimators": str(ward_estimators)}
    cleared = variant(WARD, tmp_path / "a", problem=("(at pump1 bed1) (soiled pump1)", "(at pump1 bed2)"))
    with OneshotPlanner(name="courteous", params=params | {"planner": "myopic"}) as planner:
        assert [planner.solve(read(world)).metrics["cost"] for world in (WARD, cleared)] == ["10.0", "0.0"]
        with pytest.raises(courteous.InputError, match="another domain"):
            planner.solve(read(variant(WARD, tmp_path / "b", domain=("(total-cost) 60", "(total-cost) 6"))))
