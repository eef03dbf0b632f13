import pytest

from courteous.domains.scenarios.sequences import draw_tasks
from courteous.planners.anticipation import Chooser, Policy
from courteous.planners.anticipation.choosers import Choosers
from courteous.planners.budget import Budget, Effort
from courteous.planners.settings import Planner, SamplingSettings, SolverSettings
from tests.harness import BISTRO, TRAY, WARD, first_layout, variant


def failure_cost(scenario):
    return Choosers(scenario, SolverSettings(), ()).failure_cost


def decide(world, planner, horizon=1.0):
    layout = first_layout(world)
    chooser = Chooser(layout, failure_cost(layout.scenario))
    decision = chooser.choose(layout.start, layout.tasks["cook"][0], Policy(planner, layout.robots, horizon))
    return decision.chosen.cost, chooser.future(decision.chosen.state, Policy(Planner.COURTEOUS, layout.robots))[
        "cleaner"
    ]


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
    assert decide(world, Planner.MYOPIC) == (2, failure_cost(first_layout(world).scenario))
    assert decide(world, Planner.COURTEOUS) == (8, 3)


@pytest.mark.parametrize("failure_cost", [5, 1000])
def test_an_unknown_cost_never_looks_good_and_is_not_remembered(failure_cost):
    layout = first_layout(WARD)
    lookahead = Chooser(layout, failure_cost).lookaheads["aide"]
    assert lookahead.label(layout.start, Effort.LABEL, Budget(0)) == pytest.approx((failure_cost, 0, 6, 1))
    assert lookahead.label(layout.start, Effort.LABEL, Budget())[1:] == (0, 0, 0)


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
            end = grounding.replay(layout.dynamics.begin(task.robot, state), candidate.plan)
            assert grounding.meets(task.goal, end) and layout.dynamics.finish(task, end) == candidate.state
            assert candidate.cost >= decision.myopic.cost
            totals.append(
                candidate.cost
                + 2 * sum(bistro.future(candidate.state, Policy(Planner.COURTEOUS, layout.robots)).values())
            )
        assert totals == pytest.approx(sorted(totals))


@pytest.mark.parametrize("limit", [0, 1])
def test_errands_keep_to_their_limit(bistro, limit):
    def things(plan):
        return {name for action in plan for name in action.call} & set(bistro.layout.places)

    found = decisions(bistro, SamplingSettings(errands=limit))
    assert max(len(things(each.chosen.plan)) - len(things(each.myopic.plan)) for *_, each in found) == limit


def test_preparation_keeps_to_its_budget_and_more_budget_buys_more(bistro):
    layout, team = bistro.layout, ("cook", "server")
    policy = Policy(Planner.COURTEOUS, team).for_idle(0.1)
    chosen = [bistro.prepare(layout.start, "cleaner", policy, budget).chosen for budget in (0, 200, 900)]
    futures = [sum(bistro.future(each.state, Policy(Planner.COURTEOUS, team)).values()) for each in chosen]
    assert chosen[0].plan == () and 0 < chosen[1].cost <= 200 < chosen[2].cost <= 900
    assert futures[0] > futures[1] > futures[2]
