import math
from fractions import Fraction

import pytest
from unified_planning.engines import OptimalityGuarantee
from unified_planning.engines import PlanGenerationResultStatus as Result
from unified_planning.engines.plan_validator import SequentialPlanValidator, TimeTriggeredPlanValidator
from unified_planning.io import PDDLReader
from unified_planning.shortcuts import (
    LE,
    BoolType,
    DurativeAction,
    EndTiming,
    Equals,
    Fluent,
    GlobalStartTiming,
    InstantaneousAction,
    IntType,
    MaximizeExpressionOnFinalState,
    Object,
    OneshotPlanner,
    Problem,
    RealType,
    StartTiming,
    UserType,
    get_environment,
)
from unified_planning.test.examples import get_example_problems

import courteous
from courteous.api.unified.engine import CourteousEngine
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
def test_a_timeout_may_be_zero_or_infinite(params):
    with OneshotPlanner(name="courteous", params=params) as planner:
        assert planner.solve(read(TRAY), timeout=0).status is Result.TIMEOUT
        assert planner.solve(read(TRAY), timeout=math.inf).plan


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


EXAMPLES = get_example_problems()
NEED_OVERLAP = {"matchcellar", "matchcellar_static_duration", "temporal_conditional"}


def is_valid(problem, plan):
    validator = TimeTriggeredPlanValidator() if problem.kind.has_continuous_time() else SequentialPlanValidator()
    validator.skip_checks = True
    return bool(validator.validate(problem, plan))


@pytest.mark.filterwarnings("ignore:We cannot establish")
@pytest.mark.parametrize("name", EXAMPLES)
def test_each_example_of_unified_planning_gets_a_valid_plan_or_an_honest_status(name):
    example = EXAMPLES[name]
    result = solve(example.problem)
    if not CourteousEngine.supports(example.problem.kind):
        assert result.status is Result.UNSUPPORTED_PROBLEM
    elif name in NEED_OVERLAP and not result.plan:
        assert result.status is Result.UNSOLVABLE_INCOMPLETELY
    else:
        assert is_valid(example.problem, result.plan)
        if result.status is Result.SOLVED_OPTIMALLY and example.optimum is not None:
            assert float(result.metrics["cost"]) == example.optimum


def counter(kind, step, target, start=0):
    problem, number, action = Problem("counter"), Fluent("x", kind), InstantaneousAction("add")
    action.add_increase_effect(number, step)
    problem.add_fluent(number, default_initial_value=start)
    problem.add_action(action)
    problem.add_goal(Equals(number, target))
    return problem


@pytest.mark.parametrize("parts", [3, 7, 49])
def test_fractions_add_up(parts):
    problem = counter(RealType(), Fraction(1, parts), 1)
    plan = solve(problem).plan
    assert len(plan.actions) == parts and is_valid(problem, plan)


def test_a_bounded_number_cannot_pass_its_bound_on_the_way():
    problem = counter(IntType(0, 10), 7, 9, start=6)  # 6 + 7 - 4 would pass 10
    fewer = InstantaneousAction("take")
    fewer.add_decrease_effect(problem.fluent("x"), 4)
    problem.add_action(fewer)
    assert list(map(str, solve(problem).plan.actions)) == ["take", "add"]


def test_a_metric_that_rewards_actions_is_set_aside():
    problem = counter(IntType(), 1, 2)
    problem.add_quality_metric(MaximizeExpressionOnFinalState(problem.fluent("x")))
    result = solve(problem)
    assert result.status is Result.SOLVED_SATISFICING and is_valid(problem, result.plan)


def chain(set_duration, epsilon=None):
    """The second action needs the first, and lasts a third of a number that the first sets."""
    problem = Problem("chain")
    problem.epsilon = epsilon
    ready, done, length = Fluent("ready"), Fluent("done"), Fluent("length", RealType())
    first, second = DurativeAction("first"), DurativeAction("second")
    set_duration(first)
    first.add_effect(EndTiming(), ready, True)
    first.add_increase_effect(EndTiming(), length, Fraction(1, 7))
    second.set_fixed_duration(length / 3 + 1)
    second.add_condition(StartTiming(), ready)
    second.add_effect(EndTiming(), done, True)
    for fluent, value in ((ready, False), (done, False), (length, 1)):
        problem.add_fluent(fluent, default_initial_value=value)
    problem.add_actions([first, second])
    problem.add_goal(done)
    return problem


@pytest.mark.parametrize(
    "set_duration",
    [
        lambda action: action.set_fixed_duration(Fraction(10, 3)),
        lambda action: action.set_open_duration_interval(2, 3),
        lambda action: action.set_left_open_duration_interval(2, Fraction(20001, 10000)),
        lambda action: action.set_right_open_duration_interval(2, 3),
    ],
)
@pytest.mark.parametrize("epsilon", [None, Fraction(1, 2)])
def test_durations_are_exact_and_within_their_intervals_and_epsilon_apart(set_duration, epsilon):
    problem = chain(set_duration, epsilon)
    plan = solve(problem).plan
    (_, _, first), (start, _, second) = plan.timed_actions
    assert is_valid(problem, plan) and second == Fraction(8, 7) / 3 + 1
    assert start - first == (epsilon or Fraction(1, 100))


@pytest.mark.parametrize(("world", "offered"), [(TRAY, True), (PLANT, False)])
def test_it_is_offered_for_optimal_planning_only_without_durative_actions(world, offered):
    engines = get_environment().factory.get_all_applicable_engines(
        read(world).kind, optimality_guarantee=OptimalityGuarantee.SOLVED_OPTIMALLY
    )
    assert [name for name in engines if name.startswith("courteous")] == ["courteous-opt"] * offered
