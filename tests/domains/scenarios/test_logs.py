"""Logs as people save them, and the demand that a scenario describes."""

from collections import Counter

import numpy as np
import pytest

from courteous import InputError, LivePlanner
from courteous.domains.pddl.syntax import Source
from courteous.domains.scenarios.frequencies import Frequencies
from courteous.domains.scenarios.logs import read_log
from courteous.domains.scenarios.scenario import Scenario
from courteous.domains.scenarios.sequences import draw_tasks
from courteous.domains.scenarios.times import time_of_day
from tests.harness import LIBRARY, SAMPLES, TRAY, WARD, first_layout, plan_in, run, variant

HALF_PAST_SEVEN = 1794814200.0  # on 16 November 2026
PUMP = "(exists (?e - pump) (and (at ?e {}) (not (soiled ?e))))"


def rows(text):
    return [(task.goal.text, *task[1:]) for task in read_log(Source("log.csv", text)).tasks]


def ward_with_log(folder, text):
    world = variant(WARD, folder, scenario=("reset", 'log = "log.csv"\nreset'))
    (world / "log.csv").write_text(text)
    return world


def chances(layout, time=None):
    mix = layout.tasks.mix(layout.tasks.period(time and time_of_day(time)))
    total = sum(mix.busyness.values())
    return {
        (robot, task.goal_text): mix.busyness[robot] / total * weight / mix.weights[robot].sum()
        for robot, tasks in layout.tasks.items()
        for task, weight in zip(tasks, mix.weights[robot], strict=True)
    }


@pytest.mark.parametrize(
    "text",
    [
        "time,goal,priority\n2026-11-16 07:30:00,(a b),1\n",
        'Tasks of the week;;\n\n"Priority";" Goal ";TIME;Guest\n1,0;(a b);16.11.2026 07:30;Lee\n;;;\n',
        "sep=,\ngoal, time, priority,\n(a b), 11/16/26 7:30 AM, 1,\n",
        "goal\ttime\tpriority\n(a b)\t2026-11-16T08:30:00+01:00\t1\ngoal\ttime\tpriority",
    ],
)
def test_a_log_reads_the_same_however_it_was_saved(text):
    assert rows(text) == [("(a b)", HALF_PAST_SEVEN, None, None, 1)]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("task,time\n(a),1", "log.csv:1: .*`goal`"),
        ("goal,deadlines\n(a),1", "log.csv:1: .*deadline"),
        ("goal,time\n(a),1\n\n,2", "log.csv:4: the row has no goal"),
        ('goal,time\n"(a\nb)",1\n(a),soon', "log.csv:4: 'soon'"),
        ("goal,time\n(a),1,5", "log.csv:2: .*more cells"),
        ("goal,time\n(a),03/04/2026 10:00", "log.csv:2: .*day or the month"),
        ("goal,time\n(a),46342.3125", "log.csv:2: .*count of days"),
        ("goal;time\n(a);1.500", "log.csv:2: .*thousands"),
        ("goal,time,deadline\n(a),2026-11-16 07:30,600", "log.csv:2: '600' is a number"),
        ("goal,time,deadline\n(a),700,600", "log.csv:2: .*before"),
        ("goal,priority\n(a),high", "log.csv:2: .*whole number"),
    ],
)
def test_a_bad_row_is_named_by_its_line(text, message):
    with pytest.raises(InputError, match=message):
        rows(text)


@pytest.mark.parametrize(("row", "word"), [("(at pump9 bed1),", "pump9"), ("(at pump1 bed1),nurse", "nurse")])
def test_so_is_one_that_does_not_suit_the_site(row, word, tmp_path):
    with pytest.raises(InputError, match=f"log.csv:3: .*{word}"):
        LivePlanner(ward_with_log(tmp_path, f"goal,robot\n(at pump1 bed2),\n{row}\n"))


def test_a_shared_task_goes_to_those_that_can_do_it_by_their_weights(tmp_path):
    world = variant(LIBRARY, tmp_path, scenario=('log = "last-week.csv"', ""))
    (world / "scenario.toml").write_text((world / "scenario.toml").read_text().replace("ann]", "ann]\nweight = 3"))
    layout = first_layout(world)
    assert chances(layout)["ann", "(at atlas desk1)"] == pytest.approx(3 / 4 / 24)
    robots = Counter(task.robot for task in draw_tasks(layout, layout.robots, 48, "test", 0, 0))
    assert robots == {"ann": 30, "ben": 10, "tess": 8}


def test_a_busier_robots_future_counts_for_more(tmp_path):
    costs = []
    for weight in (1, 0.01):
        entry = f"[robots.cleaner]\nweight = {weight}\n[[robots.cleaner.tasks]]"
        world = variant(TRAY, tmp_path / str(weight), scenario=("[[robots.cleaner.tasks]]", entry))
        costs.append(LivePlanner(world, horizon=1).plan("cook", "(not (at bowl1 stove))").cost)
    assert costs == [8, 2]


def test_a_name_in_robots_must_be_a_robot_or_a_type(tmp_path):
    with pytest.raises(InputError, match=r"scenario.toml:22: 'techncian' is no robot.*technician"):
        LivePlanner(variant(LIBRARY, tmp_path, scenario=('"technician"', '"techncian"')))


def test_a_log_gives_the_frequencies_and_the_scenario_the_after(tmp_path):
    respelt = "(EXISTS (?p - pump) (and (not (soiled ?p)) (at ?p bed1))),"
    text = "\n".join(["goal,robot", *80 * [respelt], *19 * ["(at pump1 store),"], f"{PUMP.format('bed2')},porter"])
    layout = first_layout(ward_with_log(tmp_path, text))
    found = chances(layout)
    assert found["aide", PUMP.format("bed1")] == pytest.approx(0.8, abs=0.01)
    assert [found[robot, "(at pump1 store)"] for robot in layout.robots] == pytest.approx([0.095, 0.095], abs=0.01)
    assert 0 < found["aide", PUMP.format("bed3")] < 0.01
    assert "soiled" in layout.tasks.for_goal("porter", Source("goal", PUMP.format("bed2"))).after_text


def test_the_morning_differs_from_the_afternoon():
    layout = first_layout(LIBRARY)
    laptops = [
        sum(p for (robot, _), p in chances(layout, time).items() if robot == "tess")
        for time in ("08:00", None, "14:00")
    ]
    assert laptops[0] < 0.05 and laptops[1] == pytest.approx(8 / 22, abs=0.02) and laptops[2] > 0.9


def test_times_that_tell_nothing_seldom_give_periods():
    rng = np.random.default_rng(0)
    logs = [
        Frequencies(np.full(6, 1 / 6), np.arange(6) // 3, rng.integers(6, size=300), np.arange(300.0))
        for _ in range(100)
    ]
    assert sum(each.period(100) is not None for each in logs) <= 3


def test_the_time_of_day_changes_the_plan(tmp_path):
    world = variant(TRAY, tmp_path, scenario=("placement", 'log = "log.csv"\nplacement'))
    days = (f"2026-03-{day} 08:00,(not (dirty bowl1))\n2026-03-{day} 20:00,(at bowl1 shelf)\n" for day in range(10, 30))
    (world / "log.csv").write_text("time,goal\n" + "".join(days))
    assert "sink" in plan_in(world, "cook", "--now", "7:30").stdout
    assert "shelf" in plan_in(world, "cook", "--now", "2027-01-01 19:00").stdout


@pytest.mark.parametrize("version", ["1", "2"])
def test_stored_estimators_serve_other_frequencies_and_no_other_tasks(version, tmp_path):
    options = "--estimators", SAMPLES / "formats" / version / "estimators"
    world = variant(
        TRAY, tmp_path, scenario=('goal = "(not (dirty bowl1))"', 'goal = "(not (dirty bowl1))"\nweight = 4')
    )
    assert "by estimators" in plan_in(world, "cook", *options).stderr

    (world / "scenario.toml").write_text('log = "log.csv"\n' + (world / "scenario.toml").read_text())
    (world / "log.csv").write_text("goal,robot\n" + 50 * "(at bowl1 shelf),cook\n")
    assert "planning by lookahead" in plan_in(world, "cook", *options).stderr

    other = variant(TRAY, tmp_path / "other", scenario=("(not (dirty bowl1))", "(at bowl1 sink)"))
    assert "made for" in plan_in(other, "cook", *options, code=31).stderr


def test_a_draft_from_a_log_has_its_forms_of_goal_and_runs(tmp_path):
    files = LIBRARY / "domain.pddl", LIBRARY / "problem.pddl"
    run("init", *files, "--log", LIBRARY / "last-week.csv", "--out", tmp_path / "scenario.toml")
    books, laptops = Scenario.load(tmp_path).file.tasks
    assert (books.goal, books.each["?x1"], laptops.each) == ("(at ?x1 ?x2)", "book", {"?x1": "desk"})
    assert LivePlanner(tmp_path).plan(None, "(at atlas desk3)").robot == "ben"
