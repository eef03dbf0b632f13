"""Choices that must be right with no option given."""

import json
import re

import pytest

from tests.harness import WARD, WORLDS, evaluate, plan_in, run, variant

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
    printed = run("evaluate", world, *options).stdout
    run("report", tmp_path / "run")
    [title] = re.findall(r"<h1>(.*)</h1>", (tmp_path / "run" / "report.html").read_text())
    # Ann cuts once, for 2, and the saw is scrapped for 1. Bob sweeps four times, for 1 each.
    assert (
        title in printed and "fails 37.5% of the tasks, and myopic 0.0%" in title and "7 a sequence against 6" in title
    )
    figures = json.loads((tmp_path / "run" / "summary.json").read_text())["planners"]["courteous"]
    assert (figures["failure_rate"], figures["work_cost"]) == (3 / 8, 7 / 5)


@pytest.mark.parametrize(("options", "horizon"), [((), 0.2), (("--horizon", 1), 1), (("--robots", "aide,porter"), 1)])
def test_the_untuned_weight_of_the_future_does_not_grow_with_the_team(options, horizon, tmp_path):
    names = [f"extra{number}" for number in range(8)]
    facts = " ".join(f"(in {name} station) (free {name})" for name in names)
    tasks = "".join(f'[[robots.{name}.tasks]]\ngoal = "(at pump1 store)"\n' for name in names)
    world = variant(WARD, tmp_path, scenario=("# The porter", f"{tasks}#"), problem=("(:init", f"(:init {facts}"))
    problem = world / "problem.pddl"
    problem.write_text(problem.read_text().replace("aide porter -", f"aide porter {' '.join(names)} -"))
    assert f"at horizon {horizon}," in plan_in(world, "porter", *options).stderr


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
