import json
import re
from functools import cache
from itertools import combinations
from random import Random

import pytest
from unified_planning.engines.plan_validator import TimeTriggeredPlanValidator
from unified_planning.io import PDDLReader
from unified_planning.model import DurativeAction, EndTiming, Fluent, OpenTimeInterval, Problem, StartTiming
from unified_planning.plans import ActionInstance, TimeTriggeredPlan

from courteous.domains.ground.grounding import InvalidPlanError
from courteous.domains.ground.writer import write_problem
from courteous.domains.layout import Layout
from courteous.domains.pddl.syntax import Source
from courteous.domains.scenario import Scenario
from courteous.domains.sequences import draw_tasks
from courteous.planners.outcomes import UnsolvedError
from courteous.planners.schedules.operators import Schedule
from courteous.planners.schedules.temporal import Temporal
from courteous.planners.schedules.together import Scheduler
from courteous.planners.schedules.validation import check_invariants, check_separation, validate
from courteous.planners.settings import SolverSettings
from courteous.planners.termination import Termination
from tests.harness import BISTRO, TRAY, WARD, run, variant
from tests.oracles import reachable, validated_cost
from tests.random_worlds import RandomWorld


@cache
def scheduler_for(world, number=0):
    scenario = Scenario.load(world)
    layout = Layout.named(scenario, scenario.layout_names("training")[number])
    return layout, Scheduler(layout, SolverSettings())


def read_back(files):
    reader = PDDLReader()
    problem = reader.parse_problem_string(files["domain.pddl"], files["problem.pddl"])
    return problem, reader.parse_plan_string(problem, files["plan.txt"])


def ward_schedule(termination, aide="(at pump2 bed2)", porter="(at monitor1 sluice)"):
    layout, scheduler = scheduler_for(WARD)
    tasks = [layout.task("aide", Source("goal", aide)), layout.task("porter", Source("goal", porter))]
    return scheduler.schedule(tasks, termination)


@pytest.mark.seeds(6)
def test_task_sets_compile_to_valid_plans_whose_expansions_run_in_the_users_domain(seed):
    layout, scheduler = scheduler_for(("home", "restaurant", BISTRO)[seed % 3], seed // 6 % 3)
    tasks = draw_tasks(layout, layout.robots, Random(seed).randint(2, 5), "training", 1, seed)
    for termination in Termination:
        together = scheduler.schedule(tasks, termination)
        validate(*read_back(Temporal(together).files()))
        assert together.schedule.makespan <= together.schedule.sequential + 10 * len(together.schedule.operators)
        expansion = together.schedule.expansion()
        # Each goal that a later task undoes is checked where it is reached, and the others at the end.
        for number in (None, *together.undone):
            last = max(n for n, option in enumerate(expansion) if number in (None, option.task))
            goals = [
                task.goal_text
                for n, task in enumerate(tasks)
                if n == number or (number is None and n not in together.undone)
            ]
            plan = [action for option in expansion[: last + 1] for action in option.plan]
            problem = write_problem(layout.grounding, "expansion", together.start, goals)
            assert validated_cost(layout.scenario.domain.text, problem, map(str, plan)) == sum(a.cost for a in plan)


def strands(layout, first, second):
    """By brute force: whether the first task is impossible, or can end where the second is."""
    grounding = layout.grounding
    own = [action for action in grounding.actions if layout.actor(action) == first.robot]
    for actions in (own, grounding.actions):
        ends = {
            s: cost for s, cost in reachable(grounding, actions, layout.start).items() if grounding.meets(first.goal, s)
        }
        least = min(ends.values(), default=None)
        if cheapest := [end for end, cost in ends.items() if cost == least]:
            onward = (reachable(grounding, grounding.actions, end) for end in cheapest)
            return any(not any(grounding.meets(second.goal, state) for state in states) for states in onward)
    return True


@pytest.mark.seeds(12)
def test_worlds_with_conditional_effects_and_derived_predicates_are_scheduled_validly(seed):
    for world in map(RandomWorld, range(100 * seed, 100 * seed + 100)):
        grounding = (layout := world.layout()).grounding
        if len(world.robots) == 2 and len(grounding.actions) < 130:  # small enough for brute force
            break
    for termination in Termination:
        tasks = [layout.task(robot, Source("goal", world.goal(1))) for robot in layout.robots]
        try:
            together = Scheduler(layout, SolverSettings()).schedule(tasks, termination)
        except UnsolvedError:
            # Giving up is allowed only if, in each order, some cheapest plan for the first task strands the second.
            assert all(strands(layout, *order) for order in (tasks, tasks[::-1]))
            continue
        temporal = Temporal(together)
        validate(temporal.problem, temporal.plan)
        for one, other in combinations(together.schedule.operators, 2):
            if one.start < other.end and other.start < one.end:
                assert not together.schedule.options[one.members[0].option].excludes(
                    together.schedule.options[other.members[0].option]
                )


@pytest.mark.parametrize(("termination", "makespan"), [("continue", 20), ("any", 20), ("all", 24)])
def test_makespans_as_worked_by_hand(termination, makespan):
    # The aide's options last 5 + 2 and 11 + 2, and the porter's 9 + 2 and 4 + 2.
    schedule = ward_schedule(Termination(termination)).schedule
    assert (schedule.makespan // 1000, schedule.sequential // 1000) == (makespan, 37)


def test_robots_that_need_the_same_thing_take_turns_with_it():
    together = ward_schedule(Termination.CONTINUE, "(at pump1 bed2)", "(not (soiled pump1))")
    assert not together.undone
    users = [action.call[1] for action in together.plan if "pump1" in action.call]
    assert users in (sorted(users), sorted(users, reverse=True))


def test_goals_that_exclude_each_other_are_reached_one_after_the_other():
    assert len(ward_schedule(Termination.CONTINUE, "(at pump1 bed2)", "(at pump1 store)").undone) == 1


def test_the_scenario_may_set_durations(tmp_path):
    world = variant(TRAY, tmp_path, scenario=('placement = "at"', 'placement = "at"\ndurations = { Carry = 7.5 }'))
    result = run("schedule", world, "--task", "cook=(at bowl1 cart)", "--out", tmp_path / "out", "--json")
    assert json.loads(result.stdout)["makespan"] == 7.52
    assert re.fullmatch(r"0\.000: \(\w+\) \[7\.500\]", (tmp_path / "out" / "plan.txt").read_text().splitlines()[0])


def test_an_impossible_task_is_reported(tmp_path):
    result = run("schedule", TRAY, "--task", "cook=(not (dirty bowl1))", "--out", tmp_path / "out", code=11)
    assert "cook=(not (dirty bowl1))" in result.stderr and not (tmp_path / "out").exists()


def assert_rejected(together, operators):
    temporal = Temporal(together._replace(schedule=Schedule(together.schedule.options, operators)))
    with pytest.raises(InvalidPlanError):
        validate(temporal.problem, temporal.plan)


def test_an_overlap_on_one_item_is_rejected():
    together = ward_schedule(Termination.CONTINUE, "(at pump1 bed2)", "(at pump1 store)")
    first, *_ = operators = together.schedule.operators
    later = [
        each
        for each in operators
        if together.schedule.options[each.members[0].option].task != together.schedule.options[0].task
    ]
    shift = later[0].start - first.start
    assert_rejected(
        together, [each._replace(start=each.start - shift) if each in later else each for each in operators]
    )


@pytest.mark.parametrize("gap", [0, 5])
def test_a_lack_of_separation_is_rejected(gap):
    together = ward_schedule(Termination.ALL)
    first, second, *rest = together.schedule.operators
    assert_rejected(together, [first, second._replace(start=first.end + gap), *rest])


def test_a_skipped_checkpoint_is_rejected():
    together = ward_schedule(Termination.ANY)
    problem, plan = read_back(Temporal(together).files())
    assert any(member.resumes for member in together.schedule.operators[1].members)
    with pytest.raises(InvalidPlanError):
        validate(problem, TimeTriggeredPlan(plan.timed_actions[1:]))


def lamp_plan(lit, reader_span, switch_start):
    """One action reads the lamp during `reader_span`, and another turns it off as it starts."""
    problem = Problem("lamp")
    lamp = problem.add_fluent(Fluent("lit"), default_initial_value=lit)
    read, switch = DurativeAction("read"), DurativeAction("switch")
    read.add_condition(reader_span, lamp)
    switch.add_effect(StartTiming(), lamp, False)
    for action in (read, switch):
        action.set_fixed_duration(1)
        problem.add_action(action)
    return problem, TimeTriggeredPlan([(0, ActionInstance(read), 1), (switch_start, ActionInstance(switch), 1)])


def test_a_delete_at_the_instant_of_a_read_is_caught_although_the_validator_misses_it():
    problem, plan = lamp_plan(True, StartTiming(), 0)
    assert TimeTriggeredPlanValidator().validate(problem, plan)
    with pytest.raises(InvalidPlanError, match="both use lit"):
        check_separation(plan)


def test_an_invariant_that_is_false_from_the_start_is_caught():
    whole = OpenTimeInterval(StartTiming(), EndTiming())
    validate(*lamp_plan(True, whole, 2))
    with pytest.raises(InvalidPlanError, match="from its start"):
        check_invariants(*lamp_plan(False, whole, 2))
