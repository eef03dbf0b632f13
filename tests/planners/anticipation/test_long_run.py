"""The value that each decision fits, and the account that is given of it."""

import re

import numpy as np
import pytest

from courteous.domains.scenarios.layout import Layout
from courteous.domains.scenarios.scenario import Scenario
from courteous.planners.anticipation import Chooser, Policy
from courteous.planners.anticipation.config import LONG_RUN
from courteous.planners.anticipation.value_fit import Points, Row, ValueFit
from courteous.planners.budget import Budget
from courteous.planners.settings import Planner
from courteous.system.arrays import ints
from tests.harness import BISTRO, PLANT, TRAY, WARD, WORLDS, evaluate, first_layout, plan_in, run


def test_a_saving_counts_once_however_late_its_task_comes():
    """In the tray, the cleaner's task costs 50 less from the sink, and nothing once it has been done."""
    layout = first_layout(TRAY)
    decision = Chooser(layout, 1000).choose(layout.start, layout.tasks["cook"][0], courteous(layout))
    saved = decision.outlooks[decision.myopic.state].later - decision.outlooks[decision.chosen.state].later
    next_task = 50 / 2
    in_all = next_task / (1 - LONG_RUN.discount / 2)
    assert saved == pytest.approx(next_task + LONG_RUN.trust * (in_all - next_task), rel=0.02)


def test_with_every_state_as_a_row_the_fit_solves_the_markov_chain():
    layout = first_layout(WORLDS / "galley")
    chooser = Chooser(layout, 1000)
    tasks = chooser.expected(None).team_tasks(layout.robots)
    fit = ValueFit(Points(chooser.solvers.parts, layout.start), tasks.chances, tasks.shares, discount=0.8)
    fit.points.number(layout.start)
    for point, state in enumerate(fit.points.states):
        future = np.array(list(chooser.future(state, Policy(Planner.COURTEOUS, layout.robots)).values()))
        [followers] = tasks.followers([state], layout.start, Budget())
        fit.rows[point] = Row(future, future / 3, ints(map(fit.points.number, followers)))

    chain = np.zeros((len(fit.rows), len(fit.rows)))
    for point, row in fit.rows.items():
        np.add.at(chain[point], row.followers, tasks.chances)
    futures = np.array([row.future for row in fit.rows.values()])
    exact = np.linalg.solve(np.eye(len(chain)) - 0.8 * chain, futures / 3).sum(axis=1)
    value = fit.solve(trust=1.0)
    fitted = (value.weights * futures + value.rest(fit.points.states)).sum(axis=1)
    assert len(chain) > 20 and fitted - fitted.mean() == pytest.approx(exact - exact.mean(), abs=0.02 * np.ptp(exact))


@pytest.mark.parametrize("world", [WARD, PLANT, WORLDS / "crates", BISTRO])
def test_followers_are_the_ends_of_real_plans_whether_searched_or_recalled(world):
    layout = first_layout(world)
    chooser = Chooser(layout, 1000)
    state = layout.start
    for robot in layout.robots:
        coming = chooser.solvers.coming[robot]
        numbers = np.arange(len(coming.tasks))
        [searched] = coming.followers([state], numbers, state, Budget())
        assert [searched] == coming.followers([state], numbers, state, Budget())
        for task, (follower, cost) in zip(coming.tasks, searched, strict=True):
            plan = chooser.solvers[robot].first_plan(coming.start(state), task.goal).plan
            assert follower == layout.dynamics.finish(task, layout.grounding.replay(coming.start(state), plan))
            assert cost == pytest.approx(sum(action.cost for action in plan))
        state, _ = searched[-1]


@pytest.mark.parametrize("world", ["galley", "crates"])
def test_untuned_planning_saves_where_one_task_ahead_cannot(world, tmp_path):
    options = "--planners", "myopic,courteous", "--sequences", 14, "--seed", 7
    [saving] = evaluate(WORLDS / world, tmp_path, *options)[1]["savings"]
    assert saving["saving"] > saving["margin"]


def test_a_decision_does_not_depend_on_those_before_it():
    layout = first_layout(WARD)
    used = Chooser(layout, 1000)
    state = layout.start
    for task in layout.tasks.all:
        decision = used.choose(state, task, courteous(layout))
        assert decision == Chooser(layout, 1000).choose(state, task, courteous(layout))
        state = decision.chosen.state


@pytest.mark.parametrize("options", [(), ("--horizon", 0.4), ("--planner", "selfish")])
def test_each_row_of_an_explanation_adds_up_and_so_do_the_errands(options):
    lines = plan_in(WORLDS / "nook", "butler", "--goal", "(at mug counter)", *options).stderr.replace(",", "")
    rows = {name: list(map(float, rest.split())) for name, rest in re.findall(r"(?m)^(chosen|myopic) +(\d.*)", lines)}
    for *parts, total in rows.values():
        assert sum(parts) == pytest.approx(total, abs=0.03)
    errands = np.array(re.findall(r"costs (\S+); expected to save (\S+)", lines), float)
    cost, saving = errands.sum(axis=0)
    together = sum(map(float, re.findall(r"cost (\S+) less", lines)))
    assert cost - together == pytest.approx(rows["chosen"][0] - rows["myopic"][0], abs=0.03)
    assert saving - cost + together == pytest.approx(rows["myopic"][-1] - rows["chosen"][-1], abs=0.05)


def test_a_run_lists_only_errands_that_its_plans_keep_and_the_report_shows_them(tmp_path):
    steps, _ = evaluate("restaurant", tmp_path, "--planners", "courteous", "--sequences", 1, "--tasks", 20)
    state = set(first_state(steps[0]["problem"]))
    for step in steps:
        state = state - set(step["removed"]) | set(step["added"])
        errands = step.get("errands", [])
        assert sum(errand["cost"] for errand in errands) == pytest.approx(step["extra"])
        for negated, atom in re.findall(r"(\(not )?(\([^()]*\))", " ".join(errand["change"] for errand in errands)):
            assert (atom in state) != bool(negated)
    run("report", tmp_path)
    assert (tmp_path / "report.html").read_text().count("is expected to save") > 10


def first_state(problem):
    layout = Layout.named(Scenario.load("restaurant"), problem)
    return layout.grounding.spell(layout.start)


def courteous(layout):
    return Policy(Planner.COURTEOUS, layout.robots, horizon=None)
