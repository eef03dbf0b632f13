"""What `init` drafts and what `check` finds, where a domain's invariants matter."""

import pytest

from courteous.domains.grounding.invariants.mutexes import Mutexes
from courteous.domains.scenarios.scenario import Scenario
from tests.harness import WARD, WORLDS, evaluate, ground, run, variant

WORKSHOP = WORLDS / "workshop"

FREIGHT = """(define (domain freight)
  (:predicates (at ?x ?p) (in ?x ?v) (parcel ?x) (truck ?v) (barge ?v) (road ?a ?b) (canal ?a ?b) (carrier ?v)
               (fuel ?v ?n) (less ?m ?n))
  (:action drive :parameters (?v ?a ?b) :precondition (and (truck ?v) (at ?v ?a) (road ?a ?b))
    :effect (and (at ?v ?b) (not (at ?v ?a))))
  (:action sail :parameters (?v ?a ?b) :precondition (and (barge ?v) (at ?v ?a) (canal ?a ?b))
    :effect (and (at ?v ?b) (not (at ?v ?a))))
  (:action load :parameters (?x ?v ?p ?m ?n)
    :precondition (and (parcel ?x) (carrier ?v) (at ?x ?p) (at ?v ?p) (fuel ?v ?n) (less ?m ?n))
    :effect (and (in ?x ?v) (not (at ?x ?p)) (fuel ?v ?m) (not (fuel ?v ?n))))
  (:action unload :parameters (?x ?v ?p ?m ?n) :precondition (and (in ?x ?v) (at ?v ?p) (fuel ?v ?m) (less ?m ?n))
    :effect (and (at ?x ?p) (not (in ?x ?v)) (fuel ?v ?n) (not (fuel ?v ?m)))))"""
ROUTE = """(define (problem route) (:domain freight) (:objects van punt crate farm quay town n0 n1)
  (:init (truck van) (barge punt) (carrier van) (carrier punt) (parcel crate) (less n0 n1) (fuel van n1) (fuel punt n1)
    (road farm quay) (road quay farm) (canal quay town) (canal town quay) (at van farm) (at punt quay) (at crate farm))
  (:goal (at crate town)))"""


def drafted(folder, domain, problem):
    for name, text in (("domain.pddl", domain), ("problem.pddl", problem)):
        (folder / name).write_text(text)
    run("init", folder / "domain.pddl", folder / "problem.pddl", "--out", folder / "scenario.toml")
    assert "invariant" not in run("check", folder).stdout
    _, summary = evaluate(folder, folder / "run", "--sequences", 1, "--tasks", 4)
    assert not any(figures["failures"] for figures in summary["planners"].values())
    return Scenario.load(folder).file


def test_whatever_travels_is_a_robot_and_no_counter_is_reset_or_taken_for_a_place(tmp_path):
    file = drafted(tmp_path, FREIGHT, ROUTE)
    assert (list(file.robots), file.reset, file.actors) == (["van", "punt"], [], "all")
    assert file.placement == "(at ?thing ?place)"


def test_positions_are_reset_and_loads_are_not(tmp_path):
    problem = (WORKSHOP / "problem.pddl").read_text().replace("(:goal (and))", "(:goal (lies axle dock))")
    assert drafted(tmp_path, (WORKSHOP / "domain.pddl").read_text(), problem).reset == ["beside"]


@pytest.mark.parametrize(
    ("world", "old", "new", "finding"),
    [
        (WORKSHOP, '"bolted"]\nevery_goal', '"bolted", "room"]\n#', "`reset` breaks an invariant"),
        (WARD, '(soiled ?e)))"', '(at ?e store)))"', "`after` breaks an invariant of the domain: (at pump"),
        (WARD, "# The aide", '[robots.aide]\ngiven = "(in aide store)"\n#', "(in aide station) and (in aide store)"),
    ],
)
def test_check_finds_a_key_that_breaks_an_invariant(world, old, new, finding, tmp_path):
    assert "invariant" not in run("check", world).stdout
    assert finding in run("check", variant(world, tmp_path, scenario=(old, new)), code=(0, 11)).stdout


def test_a_mutex_that_holds_for_some_objects_only_is_found():
    domain = """(define (domain d) (:predicates (at ?x ?p) (held ?x) (liquid ?x) (solid ?x) (place ?p))
      (:action take :parameters (?x ?p) :precondition (and (solid ?x) (at ?x ?p))
        :effect (and (held ?x) (not (at ?x ?p))))
      (:action put :parameters (?x ?p) :precondition (and (held ?x) (place ?p))
        :effect (and (at ?x ?p) (not (held ?x))))
      (:action spill :parameters (?x ?p) :precondition (and (liquid ?x) (place ?p)) :effect (at ?x ?p)))"""
    problem = """(define (problem p) (:objects cup milk a b)
      (:init (solid cup) (liquid milk) (place a) (place b) (at cup a)) (:goal (and)))"""
    grounding = ground(domain, problem)
    assert list(map(grounding.spell, Mutexes(grounding).all.sets)) == [["(at cup a)", "(at cup b)", "(held cup)"]]
