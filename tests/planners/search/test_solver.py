import math
from functools import partial
from random import Random

import numpy as np
import pytest

from courteous.domains.grounding.states import derive, plan_cost
from courteous.domains.pddl.model import Literal
from courteous.domains.pddl.syntax import Source
from courteous.domains.scenarios.layout import ANYONE, Layout
from courteous.planners.anticipation import Chooser
from courteous.planners.budget import Budget, Effort
from courteous.planners.outcomes import Outcome, Status
from courteous.planners.search import portfolio as stages
from courteous.planners.search.cegar import refinement
from courteous.planners.search.config import CEGAR
from courteous.planners.search.external.fast_downward import FastDownward
from courteous.system.arrays import Lists
from tests.harness import BISTRO, LIBRARY, first_layout, ground, solve_problem, solver_for
from tests.oracles import blind_cost, reachable
from tests.random_sites import site_goal, site_layout, small_laboratory
from tests.random_worlds import ITEMS, RandomWorld


def least_costs(layout, state, goals):
    costs = reachable(layout.grounding, layout.grounding.actions, state)
    return [next((cost for end, cost in costs.items() if layout.grounding.meets(goal, end)), None) for goal in goals]


def assert_honest(outcome, least):
    """A proof is right, and a plan is no cheaper than can be."""
    assert proven_cost(outcome) == least if outcome.proven else not outcome.solved or outcome.cost >= least


def proven_cost(outcome):
    assert outcome.proven
    return outcome.cost if outcome.solved else None


@pytest.mark.seeds(20)
def test_optimal_costs_are_those_of_fast_downwards_blind_search(seed):
    world = RandomWorld(seed)
    layout = world.layout()
    solvers = [solver_for(layout, name=name) for name in ("auto", "fast-downward")]
    for _ in range(2):
        text = world.goal()
        expected, goal = (
            blind_cost(world.domain, world.problem(text)),
            layout.tasks.for_goal("r0", Source("goal", text)).goal,
        )
        assert [proven_cost(solver.solve(layout.start, goal, Effort.PROVE, Budget())) for solver in solvers] == [
            expected
        ] * 2
        assert proven_cost(solve_problem(ground(world.domain, world.problem(text)), FastDownward())) == expected


@pytest.mark.seeds(16)
def test_every_effort_agrees_with_brute_force_from_many_states(seed):
    world = RandomWorld(1000 + seed)
    layout = world.layout()
    grounding, solver = layout.grounding, solver_for(layout)
    goals = [layout.tasks.for_goal("r0", Source("goal", world.goal())).goal for _ in range(8)]
    states = list(reachable(grounding, grounding.actions, layout.start))
    for state in world.rng.choices(states, k=2 + min(10, 10_000 // len(states))):
        for goal, least in zip(goals, least_costs(layout, state, goals), strict=True):
            *lesser, proof = (solver.solve(state, goal, effort, Budget()) for effort in Effort)
            assert proven_cost(proof) == least
            for outcome in lesser:
                assert_honest(outcome, least)


def roundabout_plan(layout, robot, goal, rng):
    """A real plan that is seldom the cheapest: a few random actions, and then a quick plan."""
    grounding, state, plan = layout.grounding, layout.start, ()
    for _ in range(4):
        derived = derive(grounding.strata, state)
        if usable := [each for each in layout.fleet.actions(robot) if each.successor(state, derived) is not None]:
            steps, state = grounding.run(state, [rng.choice(usable).call])
            plan += steps
    rest = solver_for(layout, robot).first_plan(state, goal)
    return Outcome.of(plan + rest.plan, optimal=False) if rest.solved else None


def tasks_for_stages(tmp_path):
    """Each is a layout, a robot, a goal, its least cost, and a dear plan if one was found."""
    for seed in range(3):
        world, rng = RandomWorld(2000 + seed), Random(seed)
        site = site_layout(small_laboratory(rng), tmp_path)
        for layout, robot, draw in ((world.layout(), "r0", world.goal), (site, "r", partial(site_goal, rng))):
            goals = [layout.tasks.for_goal(robot, Source("goal", draw())).goal for _ in range(4)]
            for goal, least in zip(goals, least_costs(layout, layout.start, goals), strict=True):
                yield layout, robot, goal, least, roundabout_plan(layout, robot, goal, rng)


@pytest.mark.parametrize("stage", stages.IN_PROCESS, ids=lambda stage: stage.name)
def test_each_stage_is_honest_on_its_own_however_little_work_it_gets(stage, tmp_path, monkeypatch):
    progress = 0
    for layout, robot, goal, least, dear in tasks_for_stages(tmp_path):
        for work in (1, 3000, 10**7) if any(stage.work) else (0,):
            with monkeypatch.context() as patch:
                patch.setattr(refinement, "CEGAR", CEGAR._replace(glance_work=min(work, 1000)))
                patch.setattr(stages, "IN_PROCESS", [stage._replace(work=(work,) * len(Effort))])
                solver = solver_for(layout, robot)
                for known in {None, dear}:
                    outcome = solver.solve(layout.start, goal, Effort.PROVE, Budget(), known)
                    assert_honest(outcome, least)
                    progress += 0 < outcome.cost < (known.cost if known else math.inf)
    assert progress >= 5


@pytest.mark.seeds(10)
def test_remembered_estimates_are_those_of_fresh_searches_and_replanned_ends_are_real(seed):
    world = RandomWorld(3000 + seed)
    layout = world.layout()
    grounding, solver = layout.grounding, solver_for(layout)
    goals = [layout.tasks.for_goal("r0", Source("goal", world.goal())).goal for _ in range(6)]
    for state in world.rng.choices(list(reachable(grounding, grounding.actions, layout.start)), k=40):
        for goal in goals:
            searcher, [own] = solver.views.searcher(state, [goal])
            fresh = solver.first_plan(state, goal)
            arrays = searcher.with_stops(searcher.tables.pack([own]))
            survey = searcher.survey(state, arrays, np.ones(1))
            assert searcher.estimates([state], arrays, Lists.of([[0]]), survey, Budget())[0].item() == fresh.cost
        for end in searcher.replan(state, fresh.plan, own, ITEMS, 1e9, 10**9, Budget())[::5] if fresh.solved else ():
            plan, reached = grounding.run(state, (each.call for each in searcher.plan_for(state, own, end)))
            assert (reached, plan_cost(plan)) == (end.state, end.cost)
            assert grounding.meets(goal, end.state)


def test_a_search_that_the_clock_cut_short_is_not_remembered():
    layout = first_layout(BISTRO)
    solver, start, task = (
        solver_for(layout, "cook"),
        layout.dynamics.begin("cook", layout.start),
        layout.tasks["cook"][0],
    )
    assert solver.solve(start, task.goal, Effort.PROVE, Budget(0)).status is Status.TIMEOUT
    assert solver.solve(start, task.goal, Effort.PROVE, Budget()).optimal


def test_future_costs_at_the_start_of_the_bistro():
    layout = first_layout(BISTRO)
    lookaheads = Chooser(layout, 2000).lookaheads.items()
    labels = {robot: lookahead.label(layout.start, Effort.LABEL, Budget()) for robot, lookahead in lookaheads}
    assert [label.value for label in labels.values()] == pytest.approx([14540 / 18, 3270 / 16, 4263 / 23])
    assert {label[1:] for label in labels.values()} == {(0, 0, 0)}


def test_a_state_that_breaks_a_mutex_is_still_solved_rightly():
    layout = first_layout(BISTRO)
    grounding, solver = layout.grounding, solver_for(layout, "cleaner")
    goal = layout.tasks.for_goal("cleaner", Source("goal", "(at salt cart)")).goal
    start = layout.dynamics.begin("cleaner", layout.start)
    nowhere = start & ~layout.places["salt"]
    solve = partial(solver.solve, goal=goal, effort=Effort.PROVE, budget=Budget())
    assert solve(nowhere).status is Status.UNSOLVABLE
    singles = [nowhere | grounding.state([("at", "salt", place)]) for place in ("sink", "fridge")]
    assert solve(singles[0] | singles[1]).cost == min(solve(each).cost for each in singles)


def test_with_a_recursive_definition_uniform_cost_search_gives_the_proof():
    """CEGAR cannot unfold it."""
    domain = """(define (domain wires) (:requirements :adl :derived-predicates)
      (:predicates (source ?x) (may-join ?x ?y) (joined ?x ?y) (live ?x))
      (:derived (live ?x) (or (source ?x) (exists (?y) (and (live ?y) (joined ?y ?x)))))
      (:action join :parameters (?x ?y) :precondition (may-join ?x ?y) :effect (joined ?x ?y)))"""
    problem = """(define (problem p) (:domain wires) (:objects a b c d)
      (:init (source a) (may-join a b) (may-join b c) (may-join c b) (may-join c d) (may-join b d)) (:goal (live d)))"""
    layout = Layout.bare(ground(domain, problem))
    goal = layout.grounding.goal(layout.problem.goal)
    assert proven_cost(solver_for(layout, ANYONE).solve(layout.start, goal, Effort.PROVE, Budget())) == 2


def test_moves_that_need_different_things_are_not_folded_as_if_each_needed_them_all():
    domain = """(define (domain ferry) (:types boat car bank)
      (:predicates (moored ?b - boat ?k - bank) (on ?c - car ?k - bank) (aboard ?c - car ?b - boat))
      (:action sail :parameters (?b - boat ?x ?y - bank) :precondition (moored ?b ?x)
        :effect (and (not (moored ?b ?x)) (moored ?b ?y)))
      (:action embark :parameters (?c - car ?b - boat ?k - bank) :precondition (and (moored ?b ?k) (on ?c ?k))
        :effect (and (not (on ?c ?k)) (aboard ?c ?b)))
      (:action land :parameters (?c - car ?b - boat ?k - bank) :precondition (and (moored ?b ?k) (aboard ?c ?b))
        :effect (and (not (aboard ?c ?b)) (on ?c ?k))))"""
    problem = """(define (problem p) (:domain ferry) (:objects b - boat c - car east west - bank)
      (:init (moored b east) (on c west)) (:goal (on c east)))"""
    grounding = ground(domain, problem)
    solver = solver_for(Layout.bare(grounding), ANYONE)
    assert solver.first_plan(grounding.start, grounding.goal(grounding.problem.goal)).cost == 4


def test_a_team_that_shares_a_lift_gets_plans_that_run():
    """Whatever is folded as travel, an enabling action must find each of its travellers in place."""
    grounding = ground((LIBRARY / "domain.pddl").read_text(), (LIBRARY / "problem.pddl").read_text())
    solver = solver_for(Layout.bare(grounding), ANYONE)
    goals = [Literal(("at", book, desk)) for book in ("atlas", "codex") for desk in ("desk1", "desk4")]
    assert all(solver.first_plan(grounding.start, grounding.goal(goal)).solved for goal in goals)
