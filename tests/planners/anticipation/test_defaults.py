"""Choices that must be right with no option given."""

import json
import math
import re
import time
from itertools import pairwise

import pytest

from courteous import LivePlanner
from courteous.api.requests import Server
from courteous.planners.anticipation import Chooser, Policy
from courteous.planners.anticipation.sampling import FocusedSampler
from courteous.planners.budget import Budget
from courteous.planners.search.solver import Solver
from courteous.planners.settings import Planner
from tests.harness import TRAY, WARD, WORLDS, evaluate, first_layout, plan_in, run, variant

SAW = WORLDS / "saw"


@pytest.mark.parametrize("sharpening", [60, 900, 10**7])
@pytest.mark.parametrize("options", [(), ("--horizon", 1000)])
def test_no_saving_of_work_buys_a_failure(sharpening, options, tmp_path):
    world = variant(SAW, tmp_path, domain=("(total-cost) 60", f"(total-cost) {sharpening}"))
    assert "scrap" not in plan_in(world, "ann", *options).stdout
    _, summary = evaluate(world, tmp_path / "run", "--sequences", 1, "--tasks", 8, *options)
    assert [figures["failures"] for figures in summary["planners"].values()] == [0, 0, 0]


@pytest.mark.parametrize("start", ["(sharp saw)", ""])
def test_nor_does_a_cheaper_way_that_breaks_the_tool(start, tmp_path):
    forcing = "(:action force :parameters (?r - robot ?t - tool) :precondition (and (cutter ?r) (exists-still ?t))"
    forcing += " :effect (and (cut) (not (exists-still ?t)) (increase (total-cost) 1))) (:action sweep"
    world = variant(SAW, tmp_path, domain=("(:action sweep", forcing), problem=("(sharp saw)", start))
    assert "force" in plan_in(world, "ann", "--planner", "myopic").stdout
    assert "force" not in plan_in(world, "ann").stdout


def test_nor_does_it_with_estimators(tmp_path):
    run("data", SAW, "--out", tmp_path / "data", "--jobs", 1)
    run("train", tmp_path / "data", "--out", tmp_path / "trained", "--network", "linear", "--jobs", 1)
    assert "scrap" not in plan_in(SAW, "ann", "--estimators", tmp_path / "trained").stdout


def test_a_failure_that_the_user_has_priced_may_be_bought_and_is_then_reported_apart(tmp_path):
    world = variant(SAW, tmp_path, scenario=("reset =", "failure_cost = 20\nreset ="))
    assert "scrap" in plan_in(world, "ann").stdout
    options = "--out", tmp_path / "run", "--planners", "myopic,courteous", "--sequences", 1, "--tasks", 8, "--jobs", 1
    printed = run("evaluate", world, *options, "--horizon", 1).stdout
    run("report", tmp_path / "run")
    [title] = re.findall(r"<h1>(.*)</h1>", (tmp_path / "run" / "report.html").read_text())
    # Ann cuts once, for 2, and the saw is scrapped for 1. Bob sweeps four times, for 1 each.
    assert (
        title in printed and "fails 37.5% of the tasks, and myopic 0.0%" in title and "7 a sequence against 6" in title
    )
    figures = json.loads((tmp_path / "run" / "summary.json").read_text())["planners"]["courteous"]
    assert (figures["failure_rate"], figures["work_cost"]) == (3 / 8, 7 / 5)


@pytest.mark.parametrize("keep", ["", "keep = 0"])
def test_errands_do_not_take_back_what_was_just_delivered(keep, tmp_path):
    """The task's `after` soils the pump, so its goal is false at once."""
    world = variant(WARD, tmp_path, scenario=("reset", f"{keep}\nreset"))
    planner = LivePlanner(world, state_file=tmp_path / "state.json")
    planner.plan("aide", "(exists (?e - pump) (and (at ?e bed2) (not (soiled ?e))))")
    planner.done()
    [pump] = [atom for atom in planner.state if re.fullmatch(r"\(at pump. bed2\)", atom)]

    planner = LivePlanner(world, state_file=tmp_path / "state.json")
    assert planner.prepare("porter", 200).plan
    planner.done()
    assert (pump in planner.state) == (not keep)


def test_nor_do_those_of_a_run(tmp_path):
    options = "--planners", "courteous", "--idle", "porter", "--budget", 200, "--sequences", 2, "--tasks", 8
    steps = [step for step in evaluate(WARD, tmp_path, *options)[0] if step["planner"] == "prepared"]
    pairs = [(task, turn) for task, turn in pairwise(steps) if task["kind"] == "task" and turn["step"]]
    assert sum(bool(turn["plan"]) for _, turn in pairs) > 4
    for task, turn in pairs:
        bed = re.search(r"bed\d", task["goal"])[0]
        assert not {atom for atom in task["added"] if bed in atom} & set(turn["removed"])


def test_a_time_out_is_no_failed_task_and_the_reply_says_so(monkeypatch):
    whole = LivePlanner(WARD).plan("porter", "(not (at monitor1 bed3))")
    assert not whole.cut_short and all(cost < 30 for cost in whole.future.values())

    planner = LivePlanner(WARD, time_limit=3)
    monkeypatch.setattr(FocusedSampler, "__call__", lambda *_: time.sleep(3))
    reply = json.loads(
        Server(planner).reply_to('{"op": "plan", "robot": "porter", "goal": "(not (at monitor1 bed3))"}')
    )
    assert (reply["cost"], reply["future"], reply["cut_short"]) == (16, {"aide": None, "porter": None}, True)


def test_a_task_that_one_candidate_has_no_answer_for_counts_for_none(monkeypatch):
    layout = first_layout(WARD)
    lookahead = Chooser(layout, 1000).lookaheads["aide"]
    plan_sample = lookahead.coming.plan_sample

    def with_a_gap(*arguments):
        table = plan_sample(*arguments)
        table.costs[1, 0] = math.inf
        table.is_proven[1, 0] = False
        return table

    monkeypatch.setattr(lookahead.coming, "plan_sample", with_a_gap)
    monkeypatch.setattr(lookahead, "_prove", lambda *_: None)
    estimates = lookahead.compared([layout.start, layout.start], Budget(), layout.start)
    assert estimates.values[0] == estimates.values[1] > 0 and not estimates.risks.any()


@pytest.mark.parametrize("stage", [(FocusedSampler, "__call__"), (Solver, "solve")])
def test_a_short_limit_does_not_strand_a_robot(stage, monkeypatch, tmp_path):
    """The charge is enough for the way out, and not for the way back."""
    (tmp_path / "domain.pddl").write_text("""
        (define (domain rover) (:requirements :numeric-fluents :negative-preconditions)
          (:predicates (out)) (:functions (charge))
          (:action leave :precondition (and (not (out)) (>= (charge) 4)) :effect (and (out) (decrease (charge) 4)))
          (:action return :precondition (and (out) (>= (charge) 4)) :effect (and (not (out)) (decrease (charge) 4)))
          (:action recharge :precondition (not (out)) :effect (assign (charge) 20)))""")
    (tmp_path / "problem.pddl").write_text("(define (problem p) (:domain rover) (:init (= (charge) 5)) (:goal (out)))")
    (tmp_path / "scenario.toml").write_text(
        'domain = "domain.pddl"\nproblem = "problem.pddl"\n[[robots.rover.tasks]]\ngoal = "(not (out))"'
    )
    assert LivePlanner(tmp_path, planner="myopic").plan("rover", "(out)").plan == ("(leave)",)

    planner = LivePlanner(tmp_path)
    run_out_before(monkeypatch, *stage)
    proposal = planner.plan("rover", "(out)")
    assert (proposal.plan, proposal.cut_short) == (("(recharge)", "(leave)"), True)

    monkeypatch.undo()
    layout = first_layout(tmp_path)
    blind = Chooser(layout, 1000, estimators=lambda *_: lambda states: [0.0] * len(states))
    task = layout.tasks.for_goal("rover", layout.problem.goal)
    assert blind.choose(layout.start, task, Policy(Planner.COURTEOUS, layout.robots, None)).chosen.cost == 2


def run_out_before(monkeypatch, owner, name):
    original = getattr(owner, name)

    def late(*arguments):
        monkeypatch.setattr("courteous.planners.budget.now", lambda: 1e18)
        return original(*arguments)

    monkeypatch.setattr(owner, name, late)


def test_check_finds_a_type_in_a_robots_place(tmp_path):
    world = variant(TRAY, tmp_path)
    head = (TRAY / "scenario.toml").read_text().partition("[[")[0]
    (world / "scenario.toml").write_text(f'{head}[[robots.robot.tasks]]\ngoal = "(at bowl1 cart)"\n')
    assert "robot: is a type, and no robot; list each of" in run("check", world, code=(0, 11)).stdout


@pytest.mark.parametrize(("place", "is_found"), [("stove", True), ("cart", False)])
def test_check_finds_a_lone_task_that_never_needs_work(place, is_found, tmp_path):
    world = variant(TRAY, tmp_path)
    head = (TRAY / "scenario.toml").read_text().partition("[[")[0]
    (world / "scenario.toml").write_text(f'{head}[[robots.cook.tasks]]\ngoal = "(at bowl1 {place})"\n')
    assert ("is true at the start, and no task ever undoes it" in run("check", world).stdout) == is_found


@pytest.mark.parametrize("is_typed", [True, False])
def test_a_robot_that_is_not_listed_does_nobodys_task(is_typed, tmp_path):
    world = variant(WARD, tmp_path)
    (world / "scenario.toml").write_text((WARD / "scenario.toml").read_text().partition("# The porter")[0])
    if not is_typed:
        domain = (WARD / "domain.pddl").read_text().replace("(:predicates", "(:predicates (machine ?r)")
        domain = domain.replace("?r - robot", "?r - object").replace(
            ":precondition (and", ":precondition (and (machine ?r)"
        )
        (world / "domain.pddl").write_text(domain)
        problem = (WARD / "problem.pddl").read_text().replace("(:init", "(:init (machine aide) (machine porter)")
        (world / "problem.pddl").write_text(problem)
    plan = plan_in(world, "aide", "--goal", "(not (soiled pump1))").stdout
    assert "(wipe aide pump1)" in plan and "porter" not in plan
