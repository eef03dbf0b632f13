"""Buildings with doors, a lift and a battery, in which travel cannot be folded exactly."""

from itertools import pairwise
from random import Random

import pytest

from courteous.domains.grounding.writer import spell_plan
from courteous.domains.pddl.syntax import Source
from courteous.domains.scenarios.layout import Layout
from courteous.planners.budget import Budget, Effort
from courteous.planners.search.solver import solvers_for
from courteous.planners.search.views import Analysis
from courteous.planners.settings import SolverSettings
from tests.harness import LABORATORY, first_layout, ground
from tests.oracles import reachable, val

STATIONS = ["s0", "s1", "s2", "s3"]


def small_laboratory(rng):
    """Two floors of two stations each, and a battery that often binds."""
    facts = ["(shaft c0 c1) (shaft c1 c0)", f"(lift-at c{rng.randrange(2)})", f"(charger {rng.choice(STATIONS)})"]
    ways = [*pairwise(["c0", "s0", "s1"]), *pairwise(["s2", "c1", "s3"]), *[("s1", "c0")] * rng.randrange(2)]
    for one, other in ways:
        is_door = rng.random() < 0.4
        metres = rng.randint(1, 9)
        for pair in (f"{one} {other}", f"{other} {one}"):
            facts += [f"(doorway {pair})"] if is_door else [f"(passage {pair}) (= (metres {pair}) {metres})"]
    places = {tube: rng.choice(STATIONS) for tube in ("t0", "t1")}
    facts += [f"(at {tube} {place}) (handles r {tube})" for tube, place in places.items()]
    facts += [f"(= (stored {each}) {list(places.values()).count(each)}) (= (shelves {each}) 2)" for each in STATIONS]
    facts += [f"(robot-at r {rng.choice(STATIONS)}) (= (charge r) {rng.randint(2, 20)}) (= (drain r) 1)"]
    return f"""(define (problem p) (:domain laboratory)
      (:objects r - courier c0 c1 - corridor {" ".join(STATIONS)} - station t0 t1 - tube)
      (:init (= (total-cost) 0) (= (cargo r) 0) (= (slots r) {rng.randint(1, 2)}) {" ".join(facts)})
      (:goal GOAL) (:metric minimize (total-cost)))"""


@pytest.mark.seeds(10)
def test_quick_plans_are_valid_and_proofs_agree_with_brute_force(seed, tmp_path):
    rng = Random(seed)
    domain = (LABORATORY / "domain.pddl").read_text().replace("(charge ?r) 100", "(charge ?r) 20")
    domain = domain.replace("(charge ?r) 0.5", "(charge ?r) 2")
    problem = small_laboratory(rng)
    (tmp_path / "domain.pddl").write_text(domain)
    (tmp_path / "problem.pddl").write_text(problem.replace("GOAL", "(and)"))
    (tmp_path / "scenario.toml").write_text('domain = "domain.pddl"\nproblem = "problem.pddl"\n[robots.r]')
    layout = first_layout(tmp_path)
    solver = solvers_for(Analysis(layout), SolverSettings())["r"]
    costs = reachable(layout.grounding, layout.grounding.actions, layout.start)

    for _ in range(4):
        parts = [f"(at t0 {rng.choice(STATIONS)})", f"(at t1 {rng.choice(STATIONS)})", "(robot-at r c1)"]
        text = f"(and {' '.join(rng.sample(parts, rng.randint(1, 3)))})"
        goal = layout.tasks.for_goal("r", Source("goal", text)).goal
        least = next((cost for state, cost in costs.items() if layout.grounding.meets(goal, state)), None)
        assert not solver.views.searcher(layout.start, [goal])[0].is_exact

        proof = solver.solve(layout.start, goal, Effort.PROVE, Budget())
        assert proof.proven and (proof.cost if proof.solved else None) == least
        quick = solver.first_plan(layout.start, goal)
        assert not quick.proven or quick.cost == proof.cost
        if quick.plan:
            assert val(domain, problem.replace("GOAL", text), spell_plan(quick.plan)) == quick.cost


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
