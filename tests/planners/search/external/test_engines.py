import json
from concurrent.futures import ThreadPoolExecutor
from fractions import Fraction
from random import Random

import pytest

from courteous.domains.grounding.invariants.mutexes import Mutexes
from courteous.planners.budget import Budget
from courteous.planners.outcomes import Query, Status
from courteous.planners.search.external.action_elimination import Eliminator
from courteous.planners.search.external.fast_downward import FastDownward
from courteous.planners.search.external.sas import Sas
from courteous.system.errors import CourteousError
from tests.harness import BISTRO, TRAY, ground, plan_in, run, solve_problem

ROADS = """(define (domain roads) (:predicates (at ?p) (road ?a ?b)) (:functions (toll ?a ?b) (total-cost))
  (:action go :parameters (?a ?b) :precondition (and (at ?a) (road ?a ?b))
    :effect (and (not (at ?a)) (at ?b) (increase (total-cost) (toll ?a ?b)))))"""


def roads(tolls):
    facts = " ".join(f"(road p{a} p{b}) (= (toll p{a} p{b}) {toll})" for (a, b), toll in tolls.items())
    places = " ".join(f"p{number}" for number in range(6))
    return ground(ROADS, f"(define (problem p) (:objects {places}) (:init (at p0) {facts}) (:goal (at p5)))")


def hard_problem():
    """Fast Downward finds a plan at once, and needs far longer to prove one."""
    goal = " ".join(f"(at {item} cart)" for item in ("bowl1", "bowl2", "pan1", "pan2", "mug1", "mug2", "milk", "salt"))
    return BISTRO / "domain.pddl", BISTRO / "layout-1.pddl", "--goal", f"(and {goal})"


@pytest.mark.seeds(20)
def test_decimal_and_huge_costs_give_the_cheapest_plan_to_the_stated_precision(seed):
    rng = Random(seed)
    scale, digits = rng.choice([1e-3, 1, 1e12]), rng.choice([4, 12])
    tolls = {(a, b): f"{scale * (b - a + rng.uniform(0, 1e-3)):.{digits}f}" for b in range(6) for a in range(b)}
    tolls[5, 0] = "1000000000000000"
    least = [Fraction(0)]
    for b in range(1, 6):
        least.append(min(least[a] + Fraction(tolls[a, b]) for a in range(b)))
    outcome = solve_problem(roads(tolls), FastDownward())
    assert outcome.optimal
    assert outcome.cost == pytest.approx(float(least[5]), rel=10 * 2**-25)


def test_when_time_runs_out_the_best_plan_is_marked_unproven():
    result = run("plan", *hard_problem(), "--time-limit", 2, "--json")
    assert json.loads(result.stdout)["optimal"] is False and "unproven" in result.stderr


def test_with_no_time_for_any_plan_the_status_is_timeout():
    result = run("plan", *hard_problem(), "--time-limit", 0.00001, "--json", code=23)
    assert json.loads(result.stdout)["status"] == "timeout"


def fake_solver(folder, script):
    (binary := folder / "solver").write_text(f"#!/bin/sh\ncat >/dev/null\n{script}\n")
    binary.chmod(0o755)
    return FastDownward(binary=binary)


@pytest.mark.parametrize(("code", "status"), [(12, Status.GAVE_UP), (22, Status.MEMORY)])
def test_a_search_that_stops_proves_nothing(tmp_path, code, status):
    assert solve_problem(roads({(0, 5): 1}), fake_solver(tmp_path, f"exit {code}")).status is status


@pytest.mark.parametrize(
    ("script", "message"),
    [
        ("kill -SEGV $$", "crashed with signal 11"),
        ("exit 1", "exit code 1"),
        ("echo Solution found", "misses its goal"),
    ],
)
def test_a_crash_or_a_wrong_plan_is_an_error(tmp_path, script, message):
    with pytest.raises(CourteousError, match=message):
        solve_problem(roads({(0, 5): 1}), fake_solver(tmp_path, script))


def test_a_real_search_that_runs_out_of_memory_says_so():
    switches = """(define (domain d) (:predicates (on ?s) (odd))
      (:action set :parameters (?s) :precondition (not (on ?s))
        :effect (and (on ?s) (when (odd) (not (odd))) (when (not (odd)) (odd)))))"""
    names = " ".join(f"s{number}" for number in range(40))
    problem = f"(define (problem p) (:objects {names}) (:init) (:goal (and (odd) (forall (?s) (on ?s)))))"
    assert solve_problem(ground(switches, problem), FastDownward(memory_limit=24)).status is Status.MEMORY


def test_runs_in_one_folder_leave_no_file_and_keep_their_own_plans(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with ThreadPoolExecutor(8) as pool:
        costs = pool.map(lambda toll: solve_problem(roads({(0, 5): toll}), FastDownward()).cost, range(16))
    assert list(costs) == list(range(16)) and not list(tmp_path.iterdir())


@pytest.mark.parametrize("solver", ["fast-downward", "fast-downward-opt"])
def test_any_solver_gives_the_courteous_plan_and_keeps_out_of_the_users_folder(solver, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "output.sas").write_text("mine")
    result = json.loads(plan_in(TRAY, "cook", "--solver", solver, "--json").stdout)
    assert (result["cost"], result["future"]) == (8, {"cook": 0, "cleaner": 3})
    assert (tmp_path / "output.sas").read_text() == "mine"


def test_an_unknown_solver_is_refused():
    assert "did you mean 'fast-downward'" in plan_in(TRAY, "cook", "--solver", "fast-downwrd", code=31).stderr


def test_an_optimal_engines_plan_for_a_task_without_costs_is_proven(tmp_path):
    (tmp_path / "d.pddl").write_text("(define (domain d) (:predicates (a) (b)) (:action x :effect (a)))")
    (tmp_path / "p.pddl").write_text("(define (problem p) (:domain d) (:init) (:goal (a)))")
    result = run("plan", tmp_path / "d.pddl", tmp_path / "p.pddl", "--solver", "fast-downward-opt", "--json")
    assert json.loads(result.stdout)["optimal"]


def query_for(grounding):
    goal = grounding.goal(grounding.problem.goal)
    return Query(tuple(grounding.actions), (), grounding.start, goal, Mutexes(grounding).all.sets)


def test_a_mutex_group_is_one_variable():
    text = Sas(query_for(roads({(n, n + 1): 1 for n in range(5)}))).text({})
    assert text.count("begin_variable") == 1 and text.count("Atom p") == 6


def test_a_detour_is_taken_out_of_a_plan():
    grounding = roads({(0, 1): 1, (1, 0): 1, (1, 2): 1, (2, 5): 1, (1, 5): 1})
    plan = grounding.plan(grounding.start, ["(go p0 p1)", "(go p1 p0)", "(go p0 p1)", "(go p1 p2)", "(go p2 p5)"])
    assert list(map(str, Eliminator(query_for(grounding)).shortened(plan, Budget()))) == ["(go p0 p1)", "(go p1 p5)"]
