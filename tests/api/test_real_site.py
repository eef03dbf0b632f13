"""The laboratory, which has five robots, 40 places and 100 things."""

from random import Random

import pytest

from courteous import LivePlanner
from courteous.domains.grounding.writer import write_problem
from tests.harness import LABORATORY, PLANT, variant
from tests.oracles import val


def test_each_robots_courteous_plan_is_valid_from_where_the_last_one_ended():
    planner = LivePlanner(LABORATORY)
    layout, rng = planner._site.layout, Random(0)
    domain = (LABORATORY / "domain.pddl").read_text()
    for robot in layout.robots:
        goal = rng.choice(layout.tasks[robot]).goal_text
        problem = write_problem(layout.grounding, "task", planner._execution.state, [goal])
        proposal = planner.plan(robot, goal)
        assert not proposal.plan or val(domain, problem, "\n".join(proposal.plan)) == pytest.approx(proposal.cost)
        planner.done()
    assert planner.completed == 5


@pytest.mark.parametrize(
    ("world", "term", "old", "robot", "goal"),
    [
        (PLANT, "(distance store hall)", "20", "ada", "(crate_at bolts shipping)"),
        (PLANT, "(speed ada)", "1", "ada", "(crate_at bolts line2)"),
        (LABORATORY, "(slots courier1)", "4", "courier1", "(and (at tube1 archive) (at tube2 archive))"),
    ],
)
def test_an_observed_number_gives_the_plan_that_a_fresh_start_would(world, term, old, robot, goal, tmp_path):
    planner = LivePlanner(world)
    before = planner.plan(robot, goal)
    planner.observe(numbers={term: 0.5})
    fresh = LivePlanner(variant(world, tmp_path, problem=(f"{term} {old})", f"{term} 0.5)")))
    after, expected = planner.plan(robot, goal), fresh.plan(robot, goal)
    assert (after.plan, after.cost, after.future) == (expected.plan, expected.cost, expected.future)
    assert after.cost != before.cost


def test_readings_of_many_digits_are_planned_with():
    planner = LivePlanner(PLANT, planner="myopic")
    planner.observe(numbers={"(battery ada)": 54.123456789012345, "(distance store hall)": 20.0000000001})
    for goal in ("(crate_at panels store)", "(crate_at bolts line2)", "(crate_at panels shipping)"):
        assert planner.plan("ada", goal).optimal
        planner.done()


def test_a_robot_with_no_battery_reading_stops_only_itself_until_it_sends_one(tmp_path):
    with pytest.warns(UserWarning, match=r"no value to \(battery bo\)"):
        planner = LivePlanner(variant(PLANT, tmp_path, problem=("(= (battery bo) 80)", "")))
    assert planner.plan("ada", "(crate_at bolts line1)").cost == 44
    planner.done()
    assert "(battery bo) has no value" in planner.plan("bo", "(crate_at motors store)").reason
    planner.observe(numbers={"(battery bo)": 90})
    assert planner.plan("bo", "(crate_at motors store)").plan


def test_things_may_be_seen_where_no_action_would_put_them():
    planner = LivePlanner("restaurant", planner="myopic")
    planner.observe("(at milk cook-dock)")
    planner.observe("(at salt cook-dock)")
    assert {"(at milk cook-dock)", "(at salt cook-dock)"} <= set(planner.state)
