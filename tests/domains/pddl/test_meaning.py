"""What formulas, durative actions and metrics mean once they are read."""

import pytest

from courteous.domains.pddl.amounts import evaluated
from courteous.domains.pddl.reader import read_problem
from courteous.domains.pddl.syntax import Source
from courteous.system.errors import InputError, UnsupportedError


def read(actions="", init="", goal="(and)", metric=""):
    domain = f"""(define (domain d) (:predicates (lit) (warm) (cosy) (clean ?x)) (:functions (fuel) (wear ?x))
      {actions})"""
    problem = f"(define (problem p) (:domain d) (:objects a b) (:init {init}) (:goal {goal}) {metric})"
    return read_problem(Source("domain.pddl", domain), Source("problem.pddl", problem))


def durative(duration="(= ?duration 1)", condition="(and)", effect="(and)"):
    return f"(:durative-action act :parameters () :duration {duration} :condition {condition} :effect {effect})"


def is_applicable(problem):
    return problem.satisfies(problem.schema("act").precondition, {})


@pytest.mark.parametrize(("init", "holds"), [("", True), ("(warm)", True), ("(lit)", False), ("(lit) (warm)", True)])
def test_an_implication_and_its_negation_follow_the_truth_table(init, holds):
    implication = read(init=init, goal="(imply (lit) (warm))")
    negation = read(init=init, goal="(not (imply (lit) (warm)))")
    assert implication.satisfies(implication.goal, {}) == holds
    assert negation.satisfies(negation.goal, {}) != holds


def test_a_value_may_be_repeated_but_not_contradicted():
    assert read(init="(= (fuel) 1) (= (fuel) 1.0)").numbers == {("fuel",): 1}
    with pytest.raises(InputError, match=r"\(fuel\) is given two different values"):
        read(init="(= (fuel) 1) (= (fuel) 2)")


@pytest.mark.parametrize(("fuel", "applicable"), [(2, False), (3, True)])
def test_the_least_duration_must_meet_the_upper_bound(fuel, applicable):
    action = durative(duration="(and (>= ?duration 3) (<= ?duration (fuel)))")
    assert is_applicable(read(action, init=f"(= (fuel) {fuel})")) == applicable


def test_a_start_effect_cannot_depend_on_the_end():
    with pytest.raises(InputError, match="cannot depend on a later condition"):
        read(durative(effect="(when (at end (warm)) (at start (lit)))"))


def test_a_later_condition_derived_in_two_steps_from_a_start_effect_is_refused():
    axioms = "(:derived (cosy) (warm)) (:derived (warm) (lit))"
    with pytest.raises(UnsupportedError, match="a later condition on 'cosy'"):
        read(axioms + durative(condition="(over all (cosy))", effect="(at start (lit))"))


@pytest.mark.parametrize(("cleaned", "applicable"), [("(= ?x a)", False), ("(or (= ?x a) (= ?x b))", True)])
def test_regression_keeps_apart_two_variables_of_one_name(cleaned, applicable):
    action = durative(
        condition="(at end (forall (?x) (clean ?x)))",
        effect=f"(at start (forall (?x) (when {cleaned} (clean ?x))))",
    )
    assert is_applicable(read(action)) == applicable


@pytest.mark.parametrize(
    ("expression", "costs"),
    [("(/ (wear a) 4)", [2, 0]), ("(+ (wear a) (* 3 (wear b)))", [8, 24])],
)
def test_an_action_costs_what_it_adds_to_the_terms_of_the_metric(expression, costs):
    action = "(:action act :parameters (?x) :effect (increase (wear ?x) 8))"
    problem = read(action, metric=f"(:metric minimize {expression})")
    cost = problem.schema("act").cost
    assert [evaluated(cost, {"?x": name}, problem.numbers.get) for name in ("a", "b")] == costs
