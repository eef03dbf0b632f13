"""`plan` under the metric `total-time`, and with timed literals."""

import json
import re

import pytest

from courteous.planners.scheduling.agents import find_agents
from courteous.planners.scheduling.critical_path import critical_path
from tests.harness import LIBRARY, PLANT, SAMPLES, ground, run, variant
from tests.oracles import val
from tests.random_shifts import DOMAIN, RandomShift

HATCH = (SAMPLES / "cases" / "timed-literal" / "domain.pddl").read_text()
LIFTS = """(define (domain lifts) (:requirements :typing :durative-actions) (:types lift person floor)
  (:predicates (lift-at ?l - lift ?f - floor) (on ?p - person ?f - floor) (in ?p - person ?l - lift) (by ?a ?b - floor))
  (:durative-action go :parameters (?l - lift ?a ?b - floor) :duration (= ?duration 3)
    :condition (and (at start (lift-at ?l ?a)) (at start (by ?a ?b)))
    :effect (and (at start (not (lift-at ?l ?a))) (at end (lift-at ?l ?b))))
  (:durative-action enter :parameters (?p - person ?l - lift ?f - floor) :duration (= ?duration 1)
    :condition (and (over all (lift-at ?l ?f)) (at start (on ?p ?f)))
    :effect (and (at start (not (on ?p ?f))) (at end (in ?p ?l))))
  (:durative-action leave :parameters (?p - person ?l - lift ?f - floor) :duration (= ?duration 1)
    :condition (and (over all (lift-at ?l ?f)) (at start (in ?p ?l)))
    :effect (and (at start (not (in ?p ?l))) (at end (on ?p ?f)))))"""


def planned(folder, domain, problem, *more, code=0):
    """The record. VAL must accept the plan as it is printed."""
    (folder / "d.pddl").write_text(domain)
    (folder / "p.pddl").write_text(problem)
    record = json.loads(run("plan", folder / "d.pddl", folder / "p.pddl", "--json", *more, code=code).stdout)
    if record["plan"]:
        steps = zip(record["starts"], record["plan"], record["durations"], strict=True)
        val(domain, problem, "".join(f"{start:.3f}: {action} [{length}]\n" for start, action, length in steps))
    return record


def plant(folder, timed="", *more, battery=55, code=0):
    problem = (PLANT / "problem.pddl").read_text().replace("(:init", f"(:init {timed}")
    problem = re.sub(r"\(battery ada\) \d+", f"(battery ada) {battery}", problem)
    return planned(folder, (PLANT / "domain.pddl").read_text(), problem, *more, code=code)


@pytest.mark.parametrize("more", [[], ["--scenario", PLANT], ["--scenario", PLANT, "--planner", "myopic"]])
def test_the_plants_goal_is_shared_out(more, tmp_path):
    # Bo needs 18.5 + 18.5 + 25 m at 0.8, and 10 to handle the motors. Ada alone would take 113.5.
    record = plant(tmp_path, "", *more)
    assert (record["makespan"], record["optimal"]) == (pytest.approx(87.5, abs=0.1), False)
    assert record["cost"] == pytest.approx(sum(record["durations"]))


def test_two_lifts_each_take_their_passengers_in_one_trip(tmp_path):
    problem = """(define (problem p) (:domain lifts) (:objects a b - lift p q r s - person f0 f1 f2 - floor)
      (:init (by f0 f1) (by f1 f0) (by f1 f2) (by f2 f1) (lift-at a f1) (lift-at b f2)
             (on p f1) (on q f1) (on r f1) (on s f1))
      (:goal (and (on p f0) (on q f0) (on r f2) (on s f2))))"""
    assert planned(tmp_path, LIFTS, problem)["makespan"] == pytest.approx(8, abs=0.1)  # the cheapest plan takes 12


def test_the_robots_of_a_problem_are_told_from_its_lift():
    grounding = ground((LIBRARY / "domain.pddl").read_text(), (LIBRARY / "problem.pddl").read_text())
    assert sorted(find_agents(grounding)) == ["ann", "ben", "tess"]


def test_a_reading_of_a_counter_waits_for_the_increases_and_they_for_it(tmp_path):
    domain = (SAMPLES / "cases" / "shared-counter" / "domain.pddl").read_text()
    problem = (SAMPLES / "cases" / "shared-counter" / "problem.pddl").read_text()
    limited = domain.replace("(at start (ready ?r))", "(and (at start (ready ?r)) (at end (< (picked) 3)))")
    assert planned(tmp_path, limited, problem)["makespan"] == pytest.approx(30, abs=0.1)


def test_a_metric_with_more_than_the_time_has_no_proof(tmp_path):
    problem = (SAMPLES / "cases" / "shared-counter" / "problem.pddl").read_text()
    domain = (SAMPLES / "cases" / "shared-counter" / "domain.pddl").read_text()
    assert not planned(tmp_path, domain, problem.replace("(total-time)", "(+ (total-time) (picked))"))["optimal"]


@pytest.mark.parametrize(
    ("needs", "timed", "makespan"),
    [
        ("at start", "(at 10 (hatch-up)) (at 10.5 (not (hatch-up)))", 12),
        ("at end", "(at 10 (hatch-up))", 10),
        ("over all", "(at 4 (hatch-up)) (at 5 (not (hatch-up))) (at 20 (hatch-up))", 22),
        ("over all", "(hatch-up) (at 30 (not (posted)))", 32),  # the goal must outlast the literals
    ],
)
def test_an_action_keeps_to_a_window_for_as_long_as_it_needs_the_atom(needs, timed, makespan, tmp_path):
    domain = HATCH.replace("(at start (hatch-up))", f"({needs} (hatch-up))")
    problem = f"(define (problem p) (:domain post-room) (:init {timed}) (:goal (posted)))"
    assert planned(tmp_path, domain, problem)["makespan"] == pytest.approx(makespan, abs=0.05)


def test_a_window_that_closes_too_soon_is_named(tmp_path):
    problem = "(define (problem p) (:domain post-room) (:init (hatch-up) (at 2 (not (hatch-up)))) (:goal (posted)))"
    assert "(hand-in) starts at 3.01" in planned(tmp_path, HATCH, problem, code=12)["reason"]


@pytest.mark.parametrize("more", [[], ["--scenario", PLANT, "--robot", "ada"], ["--scenario", PLANT]])
def test_a_charger_that_closes_in_an_hour_changes_nothing(more, tmp_path):
    timed = plant(tmp_path, "(at 3595.08 (not (charger_at shipping)))", *more)
    assert timed["makespan"] == plant(tmp_path, "", *more)["makespan"]


def test_a_timed_literal_may_set_a_number_but_not_increase_it(tmp_path):
    record = plant(tmp_path, "(at 1 (= (speed bo) 2))")
    files = tmp_path / "d.pddl", tmp_path / "p.pddl"
    files[1].write_text(files[1].read_text().replace("(at 1 (=", "(at 1 (assign"))  # as unified-planning writes it
    assert json.loads(run("plan", *files, "--json").stdout) == record
    files[1].write_text(files[1].read_text().replace("(at 1 (assign", "(at 1 (increase"))
    assert "may set a number" in run("plan", *files, code=34).stderr


def test_a_robot_charges_before_the_charger_closes(tmp_path):
    options = "--scenario", PLANT, "--robot", "ada"
    assert (
        "(recharge ada shipping)"
        in plant(tmp_path, "(at 70 (not (charger_at shipping)))", *options, battery=30)["plan"]
    )


def test_a_timed_number_takes_hold_at_its_time(tmp_path):
    record = plant(tmp_path, "(at 1 (= (speed bo) 0.01))")
    assert record["makespan"] < 200 and len([action for action in record["plan"] if action.startswith("(move bo")]) <= 1


def test_commands_with_no_clock_refuse_timed_literals(tmp_path):
    world = variant(PLANT, tmp_path, problem=("(:init", "(:init (at 60 (not (charger_at shipping)))"))
    assert "timed" in run("evaluate", world, "--out", tmp_path / "run", "--jobs", 1, code=34).stderr


@pytest.mark.seeds(12)
@pytest.mark.parametrize("command", ["plan", "schedule"])
def test_windows_are_kept_wherever_brute_force_can_keep_them(command, seed, tmp_path):
    world = RandomShift(seed, has_distinct_places=True)
    world.robots = world.robots[:1]
    world.orders = [order._replace(robot=None) for order in world.orders[:2]]
    problem = world.problem([order.text for order in world.orders], world.with_windows())
    least = world.least_makespan(world.orders)
    if command == "plan":
        record = planned(tmp_path, DOMAIN, problem, code=(0, 11, 12) if least is None else 0)
        assert least is None or record["bound"] <= least
        assert not record["optimal"] or record["makespan"] < least + 0.5
    elif least:
        world.write(tmp_path)
        (tmp_path / "problem.pddl").write_text(problem)
        run("schedule", tmp_path, "--task-file", tmp_path / "tasks.txt", "--out", tmp_path / "out")
        plan = (tmp_path / "out" / "expansion.txt").read_text()
        assert val(DOMAIN, problem, plan) == val(DOMAIN, (tmp_path / "out" / "expansion.pddl").read_text(), plan)


def test_the_bound_is_the_longest_chain_of_actions():
    problem = "(define (problem p) (:domain post-room) (:init (hatch-up)) (:goal (posted)))"
    grounding = ground(HATCH, problem)
    assert critical_path(grounding, grounding.start, grounding.problem.goal) == 3 + 2
