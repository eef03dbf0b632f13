"""The live planner with several robots, in a world that changes."""

import shutil
import weakref
from concurrent.futures import ThreadPoolExecutor

import pytest

from courteous import InputError, LivePlanner, Status
from courteous.system.loading import loading
from tests.api.simulation import Simulation
from tests.harness import PLANT, TRAY, WARD, WORLDS, evaluate, variant

ANY_PUMP = "(exists (?e - pump) (at ?e {}))"


@pytest.fixture
def ward():
    return LivePlanner(WARD, planner="myopic")


def about(planner, name):
    return [atom for atom in planner.state if name in atom.strip("()").split()]


def test_a_second_robot_takes_another_pump_rather_than_wait(ward):
    first, second = ward.plan("aide", "(at pump1 store)"), ward.plan("porter", ANY_PUMP.format("bed2"))
    assert "(take porter pump2 store)" in second.plan and not first.waits_for + second.waits_for
    with pytest.raises(InputError, match="say which"):
        ward.done()
    ward.progress(1, robot="aide")
    ward.done(robot="porter")
    assert {"(in aide bed1)", "(in porter station)", "(at pump2 bed2)", "(at pump1 bed1)"} <= set(ward.state)
    ward.done()
    assert about(ward, "pump1") == ["(at pump1 store)", "(soiled pump1)"] and ward.completed == 2


def test_a_plan_that_needs_the_same_thing_waits_and_breaks_with_the_first(ward):
    ward.plan("aide", "(at pump1 store)")
    second = ward.plan("porter", "(at pump1 sluice)")
    assert second.waits_for == ("aide",) and "(take porter pump1 store)" in second.plan
    with pytest.raises(InputError, match="waits for aide"):
        ward.done(robot="porter")
    assert ward.failed(2, robot="aide") == ("porter",)


def test_asking_again_replaces_only_the_robots_own_plan(ward):
    ward.plan("aide", "(at pump1 store)")
    porters = ward.plan("porter", "(at monitor1 sluice)").plan
    ward.plan("aide", "(at pump2 bed2)")
    assert (ward.plans["porter"]["plan"], ward.plans["aide"]["goal"]) == (porters, "(at pump2 bed2)")


def test_a_robot_that_failed_is_where_it_stopped_and_bars_no_colleague(ward):
    ward.plan("aide", "(at pump1 store)")
    ward.failed(2)
    assert about(ward, "aide") == ["(carries aide pump1)", "(in aide bed1)"]
    assert ward.plan("porter", "(at monitor1 sluice)").cost == 17
    ward.observe(["(at pump1 bed2)"])
    assert about(ward, "aide") == ["(free aide)", "(in aide bed1)"]


def test_an_observation_says_whose_plan_it_breaks(ward):
    ward.plan("aide", "(at pump1 store)")
    ward.plan("porter", "(at monitor1 sluice)")
    assert ward.observe(["(at monitor1 bed2)"]) == ("porter",)


@pytest.mark.parametrize(
    ("observation", "message"),
    [
        ({"true": ["(at pump1 bed2)", "(at pump1 bed3)"]}, "cannot hold together"),
        ({"false": ["(at pump1 bed1)"]}, r"\(at pump1 bed2\)"),
        ({"false": ["(free aide)"]}, r"\(carries aide"),
        ({"objects": {"pump3": "pmp"}}, "no type 'pmp'"),
        ({"gone": ["aide"]}, "robot"),
        ({"numbers": {"(distance station store)": -1}}, "negative"),
    ],
)
def test_an_observation_of_what_cannot_be_is_refused(ward, observation, message):
    before = ward.state
    with pytest.raises(InputError, match=message):
        ward.observe(**observation)
    assert ward.state == before


def test_numbers_and_objects_come_and_go(ward):
    ward.observe(numbers={"(distance station store)": 100})
    assert ward.plan("aide", "(at pump2 bed2)").cost == 3 + 8 + 2 + 11 + 2  # by way of bed1
    assert ward.observe(["(at pump3 bed3)"], objects={"pump3": "pump"}, gone=["pump1", "pump2"]) == ("aide",)
    ward.plan("aide", "(exists (?e - pump) (and (at ?e bed2) (not (soiled ?e))))")
    ward.done()
    assert [atom for atom in ward.state if "pump" in atom] == ["(at pump3 bed2)", "(soiled pump3)"]


def test_a_battery_is_read_and_a_timed_plan_recharges_it():
    planner = LivePlanner(PLANT / "charger-by-store.toml", planner="myopic")
    planner.observe(numbers={"(battery ada)": 7.5})
    proposal = planner.plan("ada", "(crate_at bolts line1)")
    assert "(recharge ada bay)" in proposal.plan and len(proposal.times["starts"]) == len(proposal.plan)
    planner.done()
    assert "(= (battery ada) 81.6)" in planner.state  # 12 + 20 + 14 metres since


def test_done_succeeds_once_a_camera_has_seen_the_result(ward):
    ward.plan("aide", "(at pump1 store)")
    ward.observe(["(at pump1 store)"])
    ward.done()
    assert about(ward, "aide") == ["(free aide)", "(in aide station)"] and "(at pump1 store)" in ward.state


def test_an_impossible_task_has_a_reason():
    proposal = LivePlanner(TRAY).plan("cook", "(and (at bowl1 sink) (not (dirty bowl1)))")
    assert proposal.status is Status.UNSOLVABLE and "nothing can bring about (not (dirty bowl1))" in proposal.reason


def test_threads_lose_no_report(ward):
    def work(robot, thing):
        for place in 10 * ["bed2", "sluice"]:
            assert not ward.plan(robot, f"(at {thing} {place})").waits_for
            ward.done(robot=robot)

    with ThreadPoolExecutor() as threads:
        list(threads.map(work, ["aide", "porter"], ["pump2", "monitor2"]))
    assert ward.completed == 40 and {"(at pump2 sluice)", "(at monitor2 sluice)"} <= set(ward.state)


@pytest.mark.parametrize(
    ("key", "is_taken"), [("keep = 0", True), ("", False), ('keep = 0\nerrands_on = "(monitor ?thing)"', False)]
)
def test_errands_leave_alone_what_the_scenario_says(key, is_taken, tmp_path):
    planner = LivePlanner(variant(WARD, tmp_path, scenario=("reset", f"{key}\nreset")))
    planner.observe(["(soiled pump2)", "(at pump1 sluice)", "(at pump2 sluice)"])
    planner.plan("aide", "(forall (?e - pump) (soiled ?e))")
    planner.done()
    planner.plan("porter", "(at monitor1 sluice)")
    planner.done()
    assert (not {"(soiled pump1)", "(soiled pump2)"} <= set(planner.state)) == is_taken
    assert planner.plan("porter", "(not (soiled pump1))").status is Status.SOLVED  # a task that needs to, may


def test_a_run_counts_what_errands_undo_and_keep_stops_it(tmp_path):
    shares = []
    for keep in (0, 1):
        world = variant(WORLDS / "flat", tmp_path / str(keep), scenario=("keep = 0", f"keep = {keep}"))
        _, summary = evaluate(
            world, tmp_path / f"run{keep}", "--planners", "courteous", "--sequences", 3, "--horizon", 3
        )
        shares.append(summary["planners"]["courteous"]["undone_share"])
    assert shares[0] > 0 == shares[1]


def test_a_planner_that_has_not_seen_the_last_change_may_not_write(tmp_path):
    first, second = (LivePlanner(TRAY, planner="myopic", state_file=tmp_path / "state.json") for _ in range(2))
    first.plan("cook", "(at bowl1 cart)")
    first.done()
    with pytest.raises(InputError, match="another planner"):
        second.plan("cook", "(at bowl1 sink)")
    second.restore(tmp_path / "state.json")
    second.plan("cook", "(at bowl1 sink)")
    assert second.completed == 1


def test_an_edit_to_the_problem_is_taken_in_or_its_conflict_named(tmp_path):
    world, file = shutil.copytree(WARD, tmp_path / "ward"), tmp_path / "state.json"
    planner, text = LivePlanner(world, planner="myopic", state_file=file), (world / "problem.pddl").read_text()
    planner.plan("aide", "(at pump2 bed2)")
    planner.done()
    edited = text.replace("(trained porter)", "(at pump3 store)").replace("pump2 - pump", "pump2 pump3 - pump")
    (world / "problem.pddl").write_text(edited.replace("(at pump2 store)", "(at pump2 bed3)"))
    with pytest.raises(InputError, match=r"\(at pump2 bed3\)"):
        LivePlanner(world, planner="myopic", state_file=file)
    (world / "problem.pddl").write_text(edited)
    planner = LivePlanner(world, planner="myopic", state_file=file)
    assert {"(at pump2 bed2)", "(at pump3 store)"} <= set(planner.state)
    assert "(wipe porter pump1)" in planner.plan("porter", "(not (soiled pump1))").plan


def test_three_robots_get_through_a_day_of_failures_changes_and_kills(tmp_path):
    counts = Simulation(tmp_path, 0, 0.008).run(70)
    assert counts["most plans"] == 3 and all(counts[each] for each in ("waited", "stopped", "moved", "new", "kills"))


@pytest.mark.parametrize(("world", "thing"), [(WARD, "pump2"), (PLANT, "bolts")])
def test_the_old_grounding_is_freed_without_the_garbage_collector(world, thing):
    planner = LivePlanner(world)
    layout = planner._site.layout
    planner.plan(layout.robots[0], layout.tasks[layout.robots[0]][0].goal_text)
    old = [weakref.ref(each) for each in (layout.grounding, planner._site.chooser.subjects)]
    del layout
    with loading():
        planner.observe(gone=[thing])
        assert [each() for each in old] == [None, None]
