"""A day from a log, replayed through the dispatcher, and sequences in which coming tasks are known."""

import pytest

from courteous.domains.grounding.writer import write_problem
from tests.harness import BISTRO, LIBRARY, TRAY, WARD, evaluate, first_layout, plan_in, run, variant
from tests.oracles import val


def test_response_times_are_as_worked_by_hand(tmp_path):
    (tmp_path / "day.csv").write_text(
        "time,goal,deadline,priority\n"
        "100,(at atlas desk3),158,0\n"  # ben takes it (10), drives (32 + 12) and leaves it (5)
        "110,(at diary desk1),200,0\n"  # ann drives (12 + 8), takes it, drives back (8) and leaves it
        "500,(at atlas desk3),,0\n"
        "600,(used laptop1),700,0\n"
    )
    steps, summary = evaluate(LIBRARY, tmp_path / "run", "--log", tmp_path / "day.csv", "--planners", "myopic")
    assert [(step["arrival"], step.get("response")) for step in steps] == [(0, 59), (10, 43), (400, 0), (500, None)]
    figures = summary["planners"]["myopic"]
    service = figures["service"]
    assert (service["mean_response"], service["missed_deadlines"], service["task_work"]) == (34, 2, 102)
    assert figures["failures"] == 1 and steps[-1]["status"] == "unsolvable"


def test_courtesy_shortens_responses_and_all_planners_meet_the_same_failures(tmp_path):
    options = "--log", LIBRARY / "today.csv", "--fail", "take=0.3", "--planners", "myopic,courteous"
    steps, summary = evaluate(LIBRARY, tmp_path, *options)
    response, work = summary["savings"]
    assert (response["measure"], response["saving"] > 0.2, work["saving"] < 0) == ("response time", True, True)
    assert not any(figures["failures"] for figures in summary["planners"].values())

    failures = {}
    for step in steps:
        if step["kind"] == "task" and sum("take" in action for action in step["plan"]) == 1:
            failures.setdefault(step["task"], []).append(step.get("failed_actions", 0))
    pairs = [counts for counts in failures.values() if len(counts) == 2]
    assert all(one == other for one, other in pairs) and any(one for one, _ in pairs)

    run("report", tmp_path)
    page = (tmp_path / "report.html").read_text()
    assert "Response times" in page and "missed deadlines" in page and "Gantt chart for courteous" in page


def test_val_accepts_all_that_busy_robots_did_in_the_order_of_its_times(tmp_path):
    world = variant(LIBRARY, tmp_path, scenario=("after =", "# after ="))
    steps, _ = evaluate(world, tmp_path / "run", "--concurrent", "--planners", "courteous", "--sequences", 1)
    timed = sorted(
        (start, action) for step in steps for start, action in zip(step["starts"], step["plan"], strict=True)
    )
    layout = first_layout(world)
    plan = layout.grounding.plan(layout.start, [action for _, action in timed])
    # VAL wants a pause between actions that depend on each other.
    lines = [
        f"{start + 0.02 * number:.3f}: {action} [{action.duration:.6f}]"
        for number, ((start, _), action) in enumerate(zip(timed, plan, strict=True))
    ]
    problem = write_problem(layout.grounding, "shift", layout.start, ["(empty ann)"])
    assert val((world / "domain.pddl").read_text(), problem, "\n".join(lines)) is not None


def test_every_task_is_done_though_helpers_fail_while_others_act(tmp_path):
    failing = [f"--fail={schema.name}=0.15" for schema in first_layout(BISTRO).problem.schemas]
    steps, summary = evaluate(BISTRO, tmp_path, "--concurrent", "--planners", "myopic", "--sequences", 3, *failing)
    assert not summary["planners"]["myopic"]["failures"] and sum(step.get("failed_actions", 0) for step in steps) > 50


@pytest.mark.parametrize(
    ("options", "code", "word"),
    [
        (["--fail", "take=0.1"], 2, "--log"),
        (["--concurrent", "--fail", "take"], 2, "ACTION=CHANCE"),
        (["--concurrent", "--fail", "taek=0.1"], 31, "take"),
        (["--log", LIBRARY / "today.csv", "--tasks", 3], 2, "--tasks"),
    ],
)
def test_options_that_make_no_sense_are_refused(options, code, word, tmp_path):
    assert word in run("evaluate", LIBRARY, "--out", tmp_path, "--jobs", 1, *options, code=code).stderr


def test_known_tasks_save_more_than_guesses(tmp_path):
    options = "--planners", "courteous", "--sequences", 4, "--tasks", 15
    costs = [
        evaluate(WARD, tmp_path / str(known), *options, "--known", known)[1]["planners"]["courteous"]["mean_cost"]
        for known in (0, 3)
    ]
    assert costs[1] < costs[0]


@pytest.mark.parametrize("text", ["cook=(at bowl1 shelf) ; next\n", "goal;robot\n(at bowl1 shelf);cook\n"])
def test_plan_reads_the_upcoming_tasks_from_a_list_or_a_log(text, tmp_path):
    (tmp_path / "next").write_text(text)
    result = plan_in(TRAY, "cook", "--upcoming", tmp_path / "next")
    assert "stove shelf" in result.stdout and "by the next task" in result.stderr
