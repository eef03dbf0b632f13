import csv
import json
import shutil
from collections import Counter
from itertools import combinations, groupby

import pytest

from courteous.domains.grounding.writer import write_problem
from courteous.domains.pddl.syntax import Source
from courteous.system.documents import stamped
from tests.harness import BISTRO, TRAY, WARD, evaluate, first_layout, records, variant
from tests.oracles import validated_cost


def sequences(steps):
    return [list(own) for _, own in groupby(steps, key=lambda step: (step["sequence"], step["planner"]))]


def assert_replays_in_turns(world, steps):
    """unified-planning checks each plan, from the state that the recorded changes lead to."""
    layout = first_layout(world)
    grounding, state = layout.grounding, layout.start
    for step in steps:
        task = layout.tasks.for_goal(step["robot"], Source("goal", step["goal"] or "(and)"))
        start = layout.dynamics.begin(task.robot, state)
        problem = write_problem(grounding, "step", start, [task.goal_text, layout.scenario.file.every_goal])
        assert validated_cost(layout.scenario.domain.text, problem, step["plan"]) == step["cost"]
        before, state = (
            state,
            layout.dynamics.finish(task, grounding.replay(start, grounding.plan(start, step["plan"]))),
        )
        assert set(grounding.spell(state)) == set(grounding.spell(before)) - set(step["removed"]) | set(step["added"])


def test_planners_get_the_same_tasks_in_equal_turns_and_courtesy_pays(ward_estimators, tmp_path):
    steps, summary = evaluate(WARD, tmp_path, "--estimators", ward_estimators, "--sequences", 6, "--tasks", 13)
    by_sequence = sequences(steps)
    assert len({tuple((step["robot"], step["goal"]) for step in own) for own in by_sequence}) == 6
    assert all(sorted(Counter(step["robot"] for step in own).values()) == [6, 7] for own in by_sequence)
    assert_replays_in_turns(WARD, by_sequence[2])

    totals = Counter()
    for step in steps:
        totals[step["planner"]] += step["cost"]
    [saving] = [each for each in summary["savings"] if (each["planner"], each["against"]) == ("courteous", "myopic")]
    assert (
        saving["saving"] == pytest.approx(1 - totals["courteous"] / totals["myopic"])
        and saving["saving"] > saving["margin"]
    )
    rows = list(csv.DictReader((tmp_path / "summary.csv").read_text().splitlines()))
    assert {row["planner"]: float(row["mean_cost"]) * 78 for row in rows} == pytest.approx(totals)


def test_layouts_take_turns_and_robots_outside_the_team_can_still_help(tmp_path):
    steps, _ = evaluate(BISTRO, tmp_path, "--planners", "myopic", "--robots", "cook", "--sequences", 4, "--tasks", 8)
    assert [own[0]["problem"] for own in sequences(steps)] == [f"layout-{number}.pddl" for number in (1, 2, 3, 1)]
    assert {step["robot"] for step in steps} == {"cook"}
    assert any("cleaner" in action for step in steps for action in step["plan"])


def test_an_impossible_task_is_charged_and_leaves_the_state(tmp_path):
    world = variant(TRAY, tmp_path, problem=("(washes cleaner)", ""))
    steps, summary = evaluate(world, tmp_path / "run", "--planners", "myopic", "--sequences", 1, "--tasks", 4)
    failed = [(step["status"], step["cost"], step["added"]) for step in steps if step["robot"] == "cleaner"]
    assert failed == [("unsolvable", 500, [])] * 2
    assert (summary["planners"]["myopic"]["failures"], summary["planners"]["myopic"]["timeouts"]) == (2, 0)


def test_an_idle_robot_prepares_within_its_budget_and_its_work_is_reported_apart(tmp_path):
    options = "--planners", "courteous", "--idle", "porter", "--budget", 30, "--sequences", 2, "--tasks", 6
    steps, summary = evaluate(WARD, tmp_path, *options)
    turns = [step for step in steps if step["kind"] == "prepare"]
    assert len(turns) == 12 and 0 < max(step["cost"] for step in turns) <= 30
    assert_replays_in_turns(WARD, sequences(steps)[1])
    gross, net = (each["saving"] for each in summary["savings"])
    idle_share = sum(step["cost"] for step in turns) / sum(s["cost"] for s in steps if s["planner"] == "courteous")
    assert gross > 0 and net == pytest.approx(gross - idle_share)


def test_concurrent_robots_overlap_never_do_two_things_at_once_and_replay_as_turns(tmp_path):
    steps, summary = evaluate(
        BISTRO, tmp_path, "--concurrent", "--planners", "courteous", "--sequences", 1, "--tasks", 9
    )
    assert_replays_in_turns(BISTRO, steps)
    overlaps = [(a, b) for a, b in combinations(steps, 2) if a["start"] < b["end"] and b["start"] < a["end"]]
    assert overlaps and all(a["robot"] != b["robot"] for a, b in overlaps)
    for earlier, later in combinations(steps, 2):
        if any(action.split()[1].rstrip(")") == later["robot"] for action in earlier["plan"]):
            assert later["start"] >= earlier["end"]
    turns = sum(step["cost"] for step in records(tmp_path / "turns.jsonl"))
    assert summary["savings"][0]["saving"] == pytest.approx(1 - max(step["end"] for step in steps) / turns)
    busiest = max(sum(step["working"].get(robot, 0) for step in steps) for robot in ("cook", "server", "cleaner"))
    assert all(sum(step["working"].values()) == step["cost"] for step in steps)
    assert summary["planners"]["courteous"]["bound"] == busiest <= summary["planners"]["courteous"]["makespan"]


def test_a_stored_horizon_is_for_its_team_alone(ward_estimators, tmp_path):
    folder = shutil.copytree(ward_estimators, tmp_path / "estimators")
    (folder / "horizons.json").write_text(stamped("horizons", {"teams": {"aide,porter": {"courteous": 2}}}))
    for team, horizon in (("porter,aide", 2), ("aide", None)):
        evaluate(WARD, tmp_path / team, "--estimators", folder, "--robots", team, "--sequences", 1, "--tasks", 2)
        assert json.loads((tmp_path / team / "run.json").read_text())["planners"]["courteous"]["horizon"] == horizon
