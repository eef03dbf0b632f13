"""Whole decisions in worlds with stacks, capacities and shared tools, and under a deadline."""

import json
from functools import cache

import pytest

from courteous import LivePlanner, Status
from courteous.domains.scenarios.sequences import draw_tasks
from courteous.planners.anticipation import Chooser, Policy
from courteous.planners.anticipation.sampling import FocusedSampler
from courteous.planners.budget import Budget
from courteous.planners.search import batches
from courteous.planners.search.solver import Solver
from courteous.planners.settings import Planner, SamplingSettings
from tests.harness import BISTRO, WARD, WORLDS, evaluate, first_layout, plan_in, run, variant
from tests.oracles import reachable


def along(world, length=8):
    """Each task with its state, and the least cost of every end that brute force finds for it."""
    layout = first_layout(WORLDS / world)
    chooser, state = Chooser(layout, 1000), layout.start
    for task in draw_tasks(layout, layout.robots, length, "training", 0, 0):
        costs, ends = (
            reachable(layout.grounding, layout.fleet.actions(task.robot), layout.dynamics.begin(task.robot, state)),
            {},
        )
        for end, cost in costs.items():
            if task.goal.holds(end):
                ends.setdefault(layout.dynamics.finish(task, end), cost)
        yield chooser, state, task, ends
        state = chooser.choose(state, task, Policy(Planner.COURTEOUS, layout.robots)).chosen.state


@pytest.mark.parametrize("world", ["crates", "galley", "workshop"])
def test_every_state_that_is_scored_can_occur_and_the_myopic_plan_is_optimal(world):
    scored = 0
    for chooser, state, task, ends in along(world, 2 if world == "workshop" else 5):
        pools = []

        def sampler(pool):
            FocusedSampler(chooser.errands(task.robot, pool.start), SamplingSettings())(pool)  # noqa: B023
            pools.append(pool)  # noqa: B023 (used at once)

        decision = chooser.choose(state, task, Policy(Planner.COURTEOUS, chooser.layout.robots, 3.0, sampler))
        assert (decision.myopic.cost, decision.myopic.optimal) == (min(ends.values()), True)
        assert pools[0].forecast.known.keys() <= ends.keys()
        leads = FocusedSampler(chooser.errands(task.robot, pools[0].start), SamplingSettings()).first_leads(pools[0])
        assert all(lead.cost >= ends[chooser.layout.dynamics.finish(task, lead.end)] for lead in leads)
        scored += len(leads)
    assert scored > 10


@pytest.mark.parametrize("world", ["flat", "nook", "galley", "crates"])
def test_the_sampler_finds_nearly_all_that_the_best_of_all_ends_saves(world):
    found = possible = 0
    for chooser, state, task, ends in along(world):
        team = chooser.layout.robots
        later = cache(lambda end: 2 * sum(chooser.future(end, Policy(Planner.COURTEOUS, team)).values()))  # noqa: B023 (used at once)
        decision = chooser.choose(state, task, Policy(Planner.COURTEOUS, team, 2.0))
        myopic = decision.myopic.cost + later(decision.myopic.state)
        found += myopic - decision.chosen.cost - later(decision.chosen.state)
        possible += myopic - min(cost + later(end) for end, cost in ends.items() if cost < myopic + 1e-9)
    assert 0 < 0.85 * possible <= found <= possible + 1e-6


def test_an_errand_in_the_other_hand_costs_only_its_handling():
    result = plan_in(WORLDS / "nook", "housekeeper", "--goal", "(at mug counter)", "--horizon", 0.4)
    assert "errand (at pen dresser): costs 20; expected to save 33.6 (butler 33.6, housekeeper 0)" in result.stderr


def test_an_errand_may_be_an_investment_that_no_one_task_would_make(tmp_path):
    oiling = "(:action oil :effect (and (oiled) (increase (total-cost) 100))) (:action sweep"
    cut = "(:action glide :precondition (oiled) :effect (and (cut) (increase (total-cost) 1))) " + oiling
    world = variant(WORLDS / "saw", tmp_path, domain=("(:action sweep", cut))
    (world / "domain.pddl").write_text(
        (world / "domain.pddl").read_text().replace("(swept) (cutter", "(oiled) (swept) (cutter")
    )
    assert "(oil)" in plan_in(world, "ann", "--horizon", 100).stdout


def test_an_errand_may_take_a_tool(tmp_path):
    world = variant(WORLDS / "workshop", tmp_path, problem=("(deft smith)", "(deft smith) (blunt)"))
    assert "(hone smith)" in plan_in(world, "smith", "--goal", "(bolted axle)").stdout


@pytest.mark.parametrize("stage", ["weighted A*", "CEGAR", "focused sampling, round 1", "ranking"])
def test_when_time_is_up_the_best_plan_so_far_is_returned_and_no_more_work_is_done(stage):
    layout = first_layout(BISTRO)
    chooser, task, late = Chooser(layout, 2000), layout.tasks["cook"][0], []

    class Expiring(Budget):
        """Its deadline passes as the stage ends."""

        deadline = property(lambda _: 0.0 if late else 1e18, lambda *_: None)

    def trace(entry):
        if late or entry.stage == stage:
            late.append(entry)

    decision = chooser.choose(layout.start, task, Policy(Planner.COURTEOUS, layout.robots), Expiring(trace=trace))
    assert late and not any(entry.work for entry in late[1:])
    end = layout.grounding.replay(layout.dynamics.begin("cook", layout.start), decision.chosen.plan)
    assert layout.grounding.meets(task.goal, end)


def test_myopic_and_courteous_planning_start_from_the_same_plan_and_repeat_themselves():
    layout = first_layout(BISTRO)
    warm = Chooser(layout, 2000)
    for task in draw_tasks(layout, layout.robots, 4, "training", 0, 0):
        policies = [Policy(planner, layout.robots) for planner in (Planner.MYOPIC, Planner.COURTEOUS)]
        myopic, courteous = (warm.choose(layout.start, task, policy) for policy in policies)
        assert myopic.chosen.plan == courteous.myopic.plan
    assert Chooser(layout, 2000).choose(layout.start, task, policies[1]) == courteous


def test_a_limit_holds_for_one_request_of_the_live_planner_and_of_the_server():
    planner = LivePlanner(WARD)
    assert planner.plan("aide", "(at pump2 bed2)", time_limit=0).status is Status.TIMEOUT
    assert planner.plan("aide", "(at pump2 bed2)").status is Status.SOLVED
    assert LivePlanner(WARD, time_limit=0).plan("aide", "(at pump2 bed2)").status is Status.TIMEOUT
    lines = (
        json.dumps({"op": "plan", "robot": "aide", "goal": "(at pump2 bed2)", "time_limit": t}) for t in (0, 9, -1)
    )
    replies = map(json.loads, run("serve", WARD, stdin="\n".join(lines)).stdout.splitlines())
    assert [reply.get("status") for reply in replies] == ["timeout", "solved", None]


def test_nothing_solves_the_task_list_at_start_up(monkeypatch):
    """Every search is a stage of `Solver.cost`, or goes through the one kernel, where only the warm-up's goal may."""
    costs = []
    solve = batches.solve

    def recording(*arguments):
        is_in_time = solve(*arguments)
        costs.extend(arguments[-1].costs)
        return is_in_time

    monkeypatch.setattr(Solver, "cost", lambda *_: pytest.fail("a task was solved"))
    monkeypatch.setattr(batches, "solve", recording)
    assert LivePlanner(WARD).state
    assert costs == [0]


def test_the_stages_are_shown_on_request_and_a_run_gives_its_slowest_decision(tmp_path):
    told = plan_in(WARD, "porter", "-v").stderr
    assert (
        told.index("weighted A*")
        < told.index("CEGAR")
        < told.index("focused sampling, round 1")
        < told.index("ranking")
    )
    assert "weighted A*" not in plan_in(WARD, "porter").stderr
    _, summary = evaluate(WARD, tmp_path, "--planners", "courteous", "--sequences", 1, "--tasks", 5)
    seconds = [json.loads(line)["seconds"] for line in (tmp_path / "steps.jsonl").read_text().splitlines()]
    figures = summary["planners"]["courteous"]
    assert (figures["mean_seconds"], figures["slowest_seconds"]) == pytest.approx((sum(seconds) / 5, max(seconds)))
