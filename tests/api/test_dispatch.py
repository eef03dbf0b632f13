"""The queue and the dispatcher, through the live planner and `serve`."""

import json
from datetime import datetime

import pytest

from courteous import InputError, LivePlanner, Status
from courteous.api.requests import Server
from tests.api.dispatch_simulation import Simulation
from tests.harness import BISTRO, LIBRARY, PLANT, TRAY, WARD, WORLDS, run

LAPTOP = "(exists (?l - laptop) (and (at ?l {}) (not (used ?l))))"


@pytest.fixture
def library():
    return LivePlanner(LIBRARY, planner="myopic")


def actions(planner):
    return [each.action for each in planner.dispatch().ready]


def run_all(planner, robots=None):
    """Reports what these robots may do until they must wait, and returns it."""
    done = []
    while ready := [each for each in planner.dispatch(now="10:00").ready if not robots or each.robot in robots]:
        for each in ready:
            planner.progress(each.step + 1, plan=each.plan)
        done += ready
    return done


def test_a_task_goes_to_the_nearest_robot_that_can_do_it(library):
    tasks = [library.submit(goal) for goal in ("(at atlas desk3)", "(at diary desk1)", LAPTOP.format("desk1"))]
    dispatch = library.dispatch()
    assert [(each.robot, each.task, each.step) for each in dispatch.ready] == list(
        zip(("ben", "ann", "tess"), tasks, (0, 0, 0), strict=True)
    )
    assert library.dispatch() == dispatch
    run_all(library)
    assert {"(at atlas desk3)", "(at diary desk1)"} <= set(library.state)
    assert (library.queue, library.plans, library.completed) == ([], {}, 3)


def test_priority_comes_before_deadline_and_that_before_arrival(library):
    first = library.submit("(at atlas desk3)", "ben")
    late = library.submit("(at bible desk3)", "ben", deadline="2026-03-09 10:00")
    soon = library.submit("(at codex desk3)", "ben", deadline=datetime(2026, 3, 9, 9))
    urgent = library.submit("(at diary desk1)", "ben", priority=1)
    assert list(dict.fromkeys(each.task for each in run_all(library))) == [urgent, soon, late, first]


def test_a_lift_blocks_the_ride_and_no_more(library):
    library.plan("ben", "(at atlas desk1)")
    assert library.plan("ann", "(at diary desk3)").waits_for == ("ben",)
    anns = [each.action for each in run_all(library, ["ann"])]
    assert "(take ann diary desk2)" in anns and anns[-1] == "(drive ann entrance lift0)"
    run_all(library)
    assert library.completed == 2


def test_a_robot_at_the_lift_does_not_wait_for_a_colleague_who_is_far_from_it(library):
    library.observe(["(robot_at ann lift0)", "(at bible desk4)", "(at codex desk3)"])
    library.submit("(at bible desk1)", "ben")
    library.submit("(at codex desk4)", "ann")
    assert actions(library) == ["(ride_lift ann lift0 lift1)", "(drive ben stacks lift1)"]
    assert not any("call_lift" in each.action for each in run_all(library)) and library.completed == 2


def test_the_lift_does_not_travel_empty_past_a_robot_that_waits_for_it(library):
    library.observe(["(robot_at ann lift0)", "(robot_at ben lift1)", "(at bible desk1)", "(at codex desk3)"])
    library.submit("(at bible desk2)", "ben")
    library.submit("(at codex desk4)", "ann")
    assert actions(library) == ["(ride_lift ann lift0 lift1)"]
    assert not any("call_lift" in each.action for each in run_all(library)) and library.completed == 2


def test_a_task_of_lower_priority_does_not_take_the_lift_away(library):
    library.observe(["(robot_at ann lift0)", "(robot_at ben desk1)", "(at codex desk3)"])
    library.submit("(at diary desk4)", "ben", priority=1)
    library.submit("(at codex stacks)", "ann")
    assert actions(library) == ["(drive ben desk1 desk2)"]


def test_helpers_work_side_by_side_and_may_report_in_any_order():
    planner = LivePlanner(BISTRO, planner="myopic")
    layout = planner._site.layout
    most = 0
    for task in [layout.tasks[robot][number] for number in (0, 1, -1) for robot in layout.robots]:
        plan = planner.plan(task.robot, task.goal_text).plan
        expected = planner._execution.prospect.state
        steps = []
        while ready := planner.dispatch().ready:
            most = max(most, len(ready))
            assert all(each.action == plan[each.step] for each in ready)
            steps.append(ready[-1].step)
            for _ in range(2):
                planner.progress(ready[-1].step + 1, robot=ready[-1].robot, plan=ready[-1].plan)
        assert sorted(steps) == list(range(len(plan))) and planner._execution.state == expected
    assert most > 1


def test_a_failed_action_is_tried_again_under_a_new_id_and_then_blocks_only_its_own_task(library):
    stuck, other = library.submit("(at atlas desk3)", "ben"), library.submit("(at diary stacks)", "ben")
    ids = set()
    while (ready := library.dispatch().ready[0]).task == stuck:
        ids.add(ready.plan)
        for _ in range(2):
            library.failed(ready.step, plan=ready.plan)
    [blocked] = library.dispatch().blocked
    assert (len(ids), ready.task, blocked.task) == (5, other, stuck)
    assert blocked.reason == "(take ben atlas stacks) failed 5 times in a row"
    run_all(library)
    assert library.completed == 2


def test_an_impossible_task_has_a_reason_and_is_done_once_it_can_be():
    planner = LivePlanner(TRAY, planner="myopic")
    task = planner.submit("(not (dirty bowl1))", "cook")
    planner.submit("(at bowl1 cart)")
    run_all(planner)
    [blocked] = planner.dispatch().blocked
    assert (blocked.task, blocked.status, planner.completed) == (task, Status.UNSOLVABLE, 1)
    assert "nothing can bring about (not (dirty bowl1))" in blocked.reason
    planner.observe("(washes cook)")
    run_all(planner)
    assert planner.dispatch().tasks == [] and "(dirty bowl1)" not in planner.state


def test_a_task_whose_thing_has_gone_is_blocked(library):
    library.submit("(at atlas desk3)")
    library.dispatch()
    library.observe(gone="atlas")
    dispatch = library.dispatch()
    assert not dispatch.ready and "'atlas'" in dispatch.blocked[0].reason


def test_an_observation_lets_the_running_action_end_and_then_leads_to_a_new_plan(library):
    library.submit("(at diary stacks)", "ann")
    [driving] = library.dispatch().ready
    assert library.observe("(at diary desk4)") == ("ann",)
    assert [(each.plan, each.step) for each in library.dispatch().ready] == [(driving.plan, 0)]
    assert "(take ann diary desk4)" in [each.action for each in run_all(library)] and library.completed == 1


def test_an_action_that_was_withdrawn_and_succeeded_anyway_counts(library):
    library.submit("(at diary stacks)", "ann")
    [driving] = library.dispatch().ready
    library.observe(numbers={"(battery ann)": 0})
    assert driving.action not in actions(library)
    library.progress(1, plan=driving.plan)
    assert "(robot_at ann desk1)" in library.state


def test_a_robot_that_is_seen_to_have_arrived_goes_on_once_it_reports(library):
    library.submit("(at diary stacks)", "ann")
    [driving] = library.dispatch().ready
    library.observe("(robot_at ann desk1)")
    assert actions(library) == [driving.action]
    library.progress(1, plan=driving.plan)
    assert actions(library) == ["(drive ann desk1 desk2)"] and "(= (battery ann) 98.5)" in library.state


def test_a_sensor_may_see_that_a_running_action_holds_the_socket(library):
    library.submit("(>= (battery tess) 100)", "tess")
    library.submit("(>= (battery ben) 100)", "ben")
    charging = library.dispatch().ready[0]
    assert library.observe(false="(socket_free)") == () and library.dispatch().ready[0] == charging
    run_all(library)
    assert library.completed == 2


def test_tasks_that_move_one_thing_are_done_by_priority(library):
    tasks = [library.submit(f"(at atlas desk{number})", priority=-number) for number in (3, 4, 1)]
    leaving = [each.task for each in run_all(library) if each.action.startswith("(leave")]
    assert leaving == [tasks[2], tasks[0], tasks[1]] and "(at atlas desk4)" in library.state


def test_a_task_that_one_robot_keeps_failing_at_goes_to_another(library):
    library.submit("(at atlas desk3)")
    while (ready := library.dispatch().ready[0]).robot == "ben":
        library.failed(ready.step, plan=ready.plan)
    assert {each.robot for each in run_all(library)} == {"ann"} and library.completed == 1


def test_a_robot_that_cannot_put_a_thing_down_keeps_nobody_going_in_circles():
    planner = LivePlanner(LIBRARY)
    planner.submit("(at atlas desk3)", "ben")
    planner.submit("(at atlas desk1)", "ann")
    for _ in range(300):
        for ready in (dispatch := planner.dispatch(now="10:00")).ready:
            fails = ready.action.startswith("(leave ben")
            planner.failed(ready.step, plan=ready.plan) if fails else planner.progress(ready.step + 1, plan=ready.plan)
    assert not dispatch.ready and len(dispatch.blocked) == 2


def test_a_task_is_not_done_again_if_a_reader_takes_the_book_at_once(library):
    library.submit("(at atlas stacks)", "ben")
    library.observe("(at atlas lift1)")
    for step in range(4):
        [ready] = library.dispatch().ready
        library.progress(step + 1, plan=ready.plan)
    library.observe("(at atlas desk3)")
    assert (library.dispatch().ready, library.queue, library.completed) == ([], [], 1)


def test_a_cancelled_task_ends_after_its_running_action(library):
    task = library.submit("(at diary stacks)", "ann")
    library.dispatch()
    library.cancel(task)
    library.cancel(task)
    assert [each.action for each in run_all(library)] == ["(drive ann entrance desk1)"]
    assert (library.completed, library.plans) == (0, {})


def test_idle_robots_prepare_for_the_time_of_day_and_drop_that_for_a_task():
    planner = LivePlanner(LIBRARY)
    errands = planner.dispatch(now="10:00").ready
    assert errands and all(each.is_errand and each.task is None for each in errands)
    robot = next(each.robot for each in errands if len(planner.plans[each.robot]["plan"]) > 4)
    planned = len(planner.plans[robot]["plan"])
    task = planner.submit("(at diary desk1)" if robot != "tess" else LAPTOP.format("desk4"), robot)
    own = [each.task for each in run_all(planner) if each.robot == robot]
    assert own.index(task) < planned and planner.completed == 1


def test_an_idle_robot_recharges_a_battery_that_is_half_flat():
    planner = LivePlanner(LIBRARY)
    planner.observe(numbers={"(battery tess)": 45})
    assert "(recharge tess office)" in actions(planner)


def test_a_myopic_dispatcher_strands_no_robot(library):
    for place in 8 * ["desk2", "stacks"]:
        library.submit(f"(at atlas {place})", "ben")
    assert "(recharge ben office)" in [each.action for each in run_all(library)] and library.completed == 16


def test_a_plan_for_no_robot_picks_one_and_names_its_errands():
    assert LivePlanner(LIBRARY, planner="myopic").plan(None, "(at atlas desk3)").robot == "ben"
    proposal = LivePlanner(WARD).plan("porter", "(at monitor1 sluice)")
    assert [proposal.plan[step] for step in proposal.errands][:1] == ["(disinfect porter monitor1)"]
    assert sum(reason.cost for reason in proposal.reasons) == proposal.extra > 0


def test_a_plan_for_no_robot_that_none_can_do_says_why():
    proposal = LivePlanner(TRAY).plan(None, "(and (at bowl1 sink) (at bowl1 cart))")
    assert proposal.status is Status.UNSOLVABLE and proposal.reason.startswith("for cook")


@pytest.mark.parametrize(
    "upcoming",
    ["cook=(at bowl1 shelf)", "(at bowl1 shelf)", ("cook", "(at bowl1 shelf)"), {"goal": "(at bowl1 shelf)"}],
)
def test_a_known_task_takes_the_place_of_a_guess(upcoming):
    assert LivePlanner(TRAY).plan("cook", "(not (at bowl1 stove))", upcoming=[upcoming]).cost == 2  # and not 8


def test_the_queue_is_what_plan_knows():
    planner = LivePlanner(TRAY)
    planner.submit("(at bowl1 shelf)")
    assert planner.plan("cook", "(not (at bowl1 stove))").cost == 2


def test_a_new_plan_is_checked_against_the_plans_behind_it():
    world = WORLDS / "socket"
    replies = run("serve", world, stdin=(world / "requests.jsonl").read_bytes()).stdout.splitlines()
    *_, second, _, state = map(json.loads, replies)
    assert second["broken"] == ["r3"] and state["plans"]["r3"]["waits_for"] == ["ada"]


def test_a_report_that_is_sent_again_does_nothing_even_after_a_restart(tmp_path):
    planner = LivePlanner(WARD, planner="myopic", state_file=tmp_path / "state.json")
    first = planner.plan("aide", "(at pump1 store)")
    planner.plan("porter", "(at monitor1 sluice)")
    planner.done(plan=first.id)
    planner = LivePlanner(WARD, planner="myopic", state_file=tmp_path / "state.json")
    planner.done(plan=first.id)
    assert (planner.completed, list(planner.plans)) == (1, ["porter"])
    assert planner.plan("aide", "(at pump1 bed1)").id == 3


def test_serve_answers_a_repeated_request_as_before(library):
    server = Server(library)
    submit = '{"id": 1, "op": "submit", "goal": "(at atlas desk3)"}'
    replies = [server.reply_to(line) for line in (submit, submit, submit.replace("desk3", "desk4"))]
    assert [json.loads(reply)["task"] for reply in replies] == [1, 1, 2] and len(library.queue) == 2
    request = {"id": "p", "op": "plan", "goal": "(at diary desk1)", "upcoming": [["ann", "(at atlas desk1)"]]}
    plan = json.loads(server.reply_to(json.dumps(request)))
    assert (plan["id"], plan["plan_id"], plan["robot"]) == ("p", 1, "ann")


@pytest.mark.parametrize(
    ("reading", "after_one_action", "at_the_end"),
    [(67.05, 67.05, 67.05), (66, 66, 66), (77, 73.525, 67.05), (80, 73.525, 67.05), (40, 33.525, 27.05)],
)
def test_a_reading_is_placed_where_the_plan_explains_it(reading, after_one_action, at_the_end):
    planner = LivePlanner(PLANT, planner="myopic")
    planner.plan("bo", "(crate_at motors hall)")  # two drives of 6.475 each, from 80
    for report, charge in [
        (lambda: planner.observe(numbers={"(battery bo)": reading}), reading),
        (lambda: planner.progress(1), after_one_action),
        (planner.done, at_the_end),
    ]:
        assert not report() and f"(= (battery bo) {charge})" in planner.state


def test_a_replan_that_finds_nothing_keeps_the_pending_plan():
    planner = LivePlanner(TRAY, planner="myopic")
    planner.plan("cook", "(at bowl1 cart)")
    assert planner.plan("cook", "(not (dirty bowl1))").status is Status.UNSOLVABLE
    planner.done()
    assert "(at bowl1 cart)" in planner.state


def test_a_wrong_type_is_bad_input(library, tmp_path):
    library.plan("ann", "(at diary desk1)")
    for call in (
        lambda: library.plan("ann", None),
        lambda: library.plan(7, "(at diary desk1)"),
        lambda: library.plan("ann", "(at diary desk1)", upcoming=[3]),
        lambda: library.prepare("ann", "much"),
        lambda: library.failed("ann"),
        lambda: library.progress(1.5),
        lambda: library.done(plan=99),
        lambda: library.done("tess", plan=1),
        lambda: library.observe([None]),
        lambda: library.observe(numbers={"(battery ann)": "full"}),
        lambda: library.submit("(at diary moon)"),
        lambda: library.submit("(at diary desk1)", deadline="23:59"),
        lambda: library.submit("(at diary desk1)", priority="high"),
        lambda: library.cancel(99),
        lambda: library.restore(tmp_path / "missing.json"),
        lambda: LivePlanner(None),
    ):
        with pytest.raises(InputError):
            call()
    assert not library.queue and library.plans["ann"]["executed"] == 0


def test_a_day_of_failures_readings_resent_reports_and_kills_loses_no_task(tmp_path):
    counts = Simulation(tmp_path, 0, 0.002).run(40)
    events = ("failed", "resent", "readings within an action", "replanned", "cancelled", "recharge", "errands", "kills")
    assert counts["most at once"] == 3 and all(counts[each] for each in events)
