import pytest

from courteous.domains.pddl.syntax import Source
from courteous.domains.sequences import draw_tasks
from courteous.planners.choice import Chooser, Policy
from courteous.planners.choice.future import Lookahead, failure_cost
from courteous.planners.outcomes import Effort, Outcome, Status
from courteous.planners.settings import Planner, SamplingSettings, SolverSettings
from courteous.planners.solving import sketches
from tests.harness import BISTRO, TRAY, WARD, first_layout, variant

THREE_MOVES = "(and (at pump2 bed2) (at monitor2 bed3) (at monitor1 store))"


def decide(world, planner, horizon=1.0):
    layout = first_layout(world)
    chooser = Chooser(layout, failure_cost(layout.scenario, SolverSettings()))
    decision = chooser.choose(layout.start, layout.tasks["cook"][0], Policy(planner, layout.robots, horizon))
    return decision.chosen.cost, chooser.future(decision.chosen.state, layout.robots)["cleaner"]


@pytest.mark.parametrize(
    ("planner", "horizon", "expected"),
    [
        (Planner.MYOPIC, 1, (2, 53)),
        (Planner.SELFISH, 1, (2, 53)),
        (Planner.COURTEOUS, 1, (8, 3)),
        (Planner.COURTEOUS, 0.5, (5, 7)),
        (Planner.COURTEOUS, 0.01, (2, 53)),
    ],
)
def test_the_tray_as_worked_by_hand(planner, horizon, expected):
    assert decide(TRAY, planner, horizon) == expected


def test_an_end_state_that_strands_a_colleague_is_charged_the_failure_cost(tmp_path):
    no_asking = ("(and (at ?b ?from) (not (reaches ?r ?from)))", "(and (at ?b ?from) (at ?b sink) (not (dirty ?b)))")
    world = variant(TRAY, tmp_path, domain=no_asking)
    assert decide(world, Planner.MYOPIC) == (2, 10 * 2)
    assert decide(world, Planner.COURTEOUS) == (8, 3)


def test_a_task_that_is_beyond_a_quick_search_still_gets_errands(monkeypatch):
    monkeypatch.setitem(sketches._ATTEMPTS, Effort.QUICK, ((1.0, 30),))
    layout = first_layout(WARD)
    chooser, task = Chooser(layout, 1000), layout.task("porter", Source("goal", THREE_MOVES))
    assert not chooser.solvers["porter"].solve(layout.start, task.goal, Effort.QUICK).solved
    decision = chooser.choose(layout.start, task, Policy(Planner.COURTEOUS, layout.robots, 5.0))
    assert decision.extra > 0 and layout.grounding.meets(task.goal, decision.chosen.end)


def test_a_time_out_counts_as_a_typical_task_and_never_as_an_impossible_one():
    class Stub:
        def cost_meter(self, goals):
            solved = [Outcome(Status.SOLVED, (), 10, True), Outcome(Status.SOLVED, (), 30, False)]
            return lambda _: [*solved, Outcome(Status.UNSOLVABLE), *[Outcome(Status.TIMEOUT)] * (len(goals) - 3)]

    layout = first_layout(WARD)
    assert Lookahead(layout, "aide", Stub(), 1000).label(layout.start) == ((10 + 30 + 1000 + 3 * 20) / 6, 1, 3)


@pytest.fixture(scope="module")
def bistro():
    return Chooser(first_layout(BISTRO), 2000)


def decisions(chooser, sampling):
    layout, state = chooser.layout, chooser.layout.start
    for task in draw_tasks(layout, layout.robots, 9, "training", 0, 0):
        decision = chooser.choose(state, task, Policy(Planner.COURTEOUS, layout.robots, 2.0, sampling))
        yield state, task, decision
        state = decision.myopic.state


def test_candidates_are_real_plans_with_distinct_ends_ranked_by_the_rule(bistro):
    layout, grounding = bistro.layout, bistro.layout.grounding
    for state, task, decision in decisions(bistro, SamplingSettings()):
        ends = [candidate.state for candidate in decision.candidates]
        assert len(set(ends)) == len(ends) and decision.myopic.state in ends
        totals = []
        for candidate in decision.candidates:
            end = grounding.replay(layout.begin(task.robot, state), candidate.plan)
            assert grounding.meets(task.goal, end) and layout.finish(task, end) == candidate.state
            assert candidate.cost >= decision.myopic.cost
            totals.append(candidate.cost + 2 * sum(bistro.future(candidate.state, layout.robots).values()))
        assert totals == pytest.approx(sorted(totals))


@pytest.mark.parametrize("limit", [0, 1])
def test_errands_keep_to_their_limit(bistro, limit):
    def things(plan):
        return {name for action in plan for name in action.call} & bistro.layout.things

    found = decisions(bistro, SamplingSettings(errands=limit))
    assert max(len(things(each.chosen.plan)) - len(things(each.myopic.plan)) for *_, each in found) == limit


def test_preparation_keeps_to_its_budget_and_more_budget_buys_more(bistro):
    layout, team = bistro.layout, ("cook", "server")
    policy = Policy(Planner.COURTEOUS, team).for_idle(0.1)
    chosen = [bistro.prepare(layout.start, "cleaner", policy, budget).chosen for budget in (0, 200, 900)]
    futures = [sum(bistro.future(each.state, team).values()) for each in chosen]
    assert chosen[0].plan == () and 0 < chosen[1].cost <= 200 < chosen[2].cost <= 900
    assert futures[0] > futures[1] > futures[2]
