from random import Random

import pytest

from courteous.domains.grounding.states import Condition, Goal
from courteous.domains.grounding.writer import spell_plan
from courteous.domains.pddl.syntax import Source
from courteous.domains.scenarios.layout import Layout
from courteous.planners.budget import Budget, Effort
from courteous.planners.search.solver import solvers_for
from courteous.planners.search.views import Analysis
from courteous.planners.settings import SolverSettings
from tests.harness import WARD, first_layout, ground, solver_for, variant
from tests.oracles import reachable, val
from tests.random_sites import DOMAIN, site_goal, site_layout, small_laboratory


def travel_of(layout, robot):
    return solver_for(layout, robot).views.searcher(layout.start, [Goal((Condition(),))])[0]._encoding.travel


def test_plain_moves_are_folded_exactly_and_leave_no_trip_that_only_moves():
    layout = first_layout(WARD)
    travel = travel_of(layout, "porter")
    assert travel.is_exact and len(travel.places) == 6
    assert {travel.actions[row].call[0] for row in travel.moves.tolist()} == {"drive"}
    assert "drive" not in {travel.actions[row].call[0] for row in travel.trips.tolist()}


def test_folded_travel_takes_a_way_round_that_is_shorter_than_the_direct_move(tmp_path):
    layout = first_layout(variant(WARD, tmp_path, problem=("(distance station bed3) 9", "(distance station bed3) 90")))
    goal = layout.tasks.for_goal("porter", Source("goal", "(at monitor1 sluice)")).goal
    outcome = solver_for(layout, "porter").first_plan(layout.start, goal)
    assert outcome.cost == 9 + 2 + 4 + 2 and len(outcome.plan) > 4


@pytest.mark.seeds(10)
def test_with_doors_and_a_battery_quick_plans_are_valid_and_proofs_agree_with_brute_force(seed, tmp_path):
    rng = Random(seed)
    problem = small_laboratory(rng)
    layout = site_layout(problem, tmp_path)
    solver = solver_for(layout, "r")
    costs = reachable(layout.grounding, layout.grounding.actions, layout.start)

    for _ in range(4):
        text = site_goal(rng)
        goal = layout.tasks.for_goal("r", Source("goal", text)).goal
        least = next((cost for state, cost in costs.items() if layout.grounding.meets(goal, state)), None)
        assert not solver.views.searcher(layout.start, [goal])[0].is_exact

        proof = solver.solve(layout.start, goal, Effort.PROVE, Budget())
        assert proof.proven and (proof.cost if proof.solved else None) == least
        quick = solver.first_plan(layout.start, goal)
        assert not quick.proven or quick.cost == proof.cost
        if quick.plan:
            assert val(DOMAIN, problem.replace("GOAL", text), spell_plan(quick.plan)) == quick.cost


@pytest.mark.parametrize("sealing", ["", "(not (armed))"], ids=["kept", "undone"])
def test_a_last_leg_that_needs_a_switch_is_taken_while_that_is_on(sealing):
    domain = f"""(define (domain d) (:predicates (here) (there) (armed) (sealed)) (:functions (n))
      (:action go :precondition (and (here) (armed)) :effect (and (not (here)) (there)))
      (:action arm :precondition (and (not (sealed)) (< (n) 1)) :effect (and (armed) (increase (n) 1)))
      (:action seal :effect (and (sealed) {sealing})))"""
    problem = "(define (problem p) (:domain d) (:init (here) (= (n) 0)) (:goal (and (there) (sealed))))"
    layout = Layout.bare(ground(domain, problem))
    [solver] = solvers_for(Analysis(layout), SolverSettings()).values()
    outcome = solver.solve(layout.start, layout.grounding.goal(layout.problem.goal), Effort.PROVE, Budget())
    assert outcome.cost == 3
