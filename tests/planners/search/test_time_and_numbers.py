import json
import re
from fractions import Fraction

import pytest

from courteous import InputError, Status, UnsupportedError
from courteous.domains.pddl.reader import read_problem
from courteous.domains.pddl.syntax import Source
from courteous.planners.budget import Budget
from courteous.planners.scheduling.timed import TimedPlan
from courteous.planners.search import bare
from courteous.planners.settings import SolverSettings
from tests.harness import PLANT, SAMPLES, WORLDS, evaluate, plan_in, run, variant
from tests.oracles import val
from tests.random_timed import RandomTask, holds


def solve(domain, problem, seconds=5):
    ground = bare.bare_task(read_problem(Source("d", domain), Source("p", problem)))
    return ground.grounding, bare.solve_bare(ground, SolverSettings(), Budget(seconds))


def task(actions, init, goal, functions="(n)", metric=""):
    return (
        f"""(define (domain d) (:requirements :adl :fluents :durative-actions)
          (:predicates (lit) (fixed) (done)) (:functions {functions}) {actions})""",
        f"(define (problem p) (:domain d) (:init {init}) (:goal {goal}) {metric})",
    )


@pytest.mark.seeds(24)
def test_random_tasks_agree_with_brute_force_and_val(seed):
    checked = 0
    for world in map(RandomTask, range(8 * seed, 8 * seed + 8)):
        if (least := world.least_cost(600)) == "unknown":
            continue
        try:
            grounding, outcome = solve(world.domain(is_nested=seed % 2), world.problem)
        except UnsupportedError as error:
            assert "after a start effect under 'when'" in str(error)
            continue
        checked += 1
        if least is None:
            assert outcome.status is Status.UNSOLVABLE or (world.is_durative and "overlap" in outcome.reason)
            continue
        state, cost = world.start, 0
        for name, *names in (action.call for action in outcome.plan):
            step, state = world.step(state, int(name[2:]), *names)
            cost += step
        assert holds(world.goal, state, {}) and (cost, outcome.cost, outcome.optimal) == (least, least, True)
        if world.is_durative and outcome.plan:
            val(world.domain(), world.problem, str(TimedPlan.of(grounding, outcome.plan)))
    assert checked


def test_tenths_add_up_exactly():
    pour = "(:action pour :effect (increase (n) 0.1))"
    assert len(solve(*task(pour, "(= (n) 0)", "(= (n) 30.3)"))[1].plan) == 303


@pytest.mark.parametrize("effects", [["(increase (n) 2)", "(decrease (n) 4)"], ["(scale-up (n) 2)"]])
def test_a_number_without_a_bound_ends_with_no_claim_of_a_proof(effects):
    actions = " ".join(f"(:action do{number} :effect {effect})" for number, effect in enumerate(effects))
    outcome = solve(*task(actions, "(= (n) 2)", "(= (n) 7)"), seconds=1)[1]
    assert outcome.status in (Status.GAVE_UP, Status.TIMEOUT)


def test_a_number_that_only_rises_past_its_goal_proves_that_there_is_no_plan():
    outcome = solve(*task("(:action grow :effect (increase (n) 2))", "(= (n) 2)", "(= (n) 7)"))[1]
    assert outcome.status is Status.UNSOLVABLE


def test_a_number_with_no_value_fails_every_test_until_it_is_assigned():
    actions = """(:action set :effect (assign (n) 1)) (:action add :effect (and (lit) (increase (n) 1)))
      (:action finish :precondition (and (lit) (not (> (n) 5))) :effect (done))"""
    assert list(map(str, solve(*task(actions, "", "(done)"))[1].plan)) == ["(set)", "(add)", "(finish)"]


MATCH = """(:durative-action strike :parameters () :duration (= ?duration 5) :condition (and)
    :effect (and (at start (lit)) (at end (not (lit)))))
  (:durative-action mend :parameters () :duration (= ?duration 2)
    :condition (over all (lit)) :effect (at end (fixed)))"""


@pytest.mark.parametrize(("goal", "code", "words"), [("(fixed)", 12, "overlap"), ("(done)", 11, "(done)")])
def test_a_task_that_needs_overlap_is_not_called_unsolvable(goal, code, words, tmp_path):
    for name, text in zip("dp", task(MATCH, "", goal), strict=True):
        (tmp_path / name).write_text(text)
    assert words in run("plan", tmp_path / "d", tmp_path / "p", code=code).stderr


def test_actions_that_share_a_lock_take_turns_and_others_overlap():
    def action(name, result, lock):
        condition, effect = ("(at start (not (lit)))", "(at start (lit)) (at end (not (lit)))") if lock else ("", "")
        return f"""(:durative-action {name} :parameters () :duration (= ?duration 3)
          :condition (and {condition}) :effect (and {effect} (at end {result})))"""

    for lock, makespan in ((True, 6.01), (False, 3)):
        files = task(action("one", "(fixed)", lock) + action("two", "(done)", lock), "", "(and (fixed) (done))")
        grounding, outcome = solve(*files)
        timed = TimedPlan.of(grounding, outcome.plan)
        assert (outcome.cost, timed.makespan) == (6, makespan) and val(*files, str(timed))


def test_an_instantaneous_action_takes_no_time_and_a_named_cost_replaces_durations():
    actions = """(:action flick :parameters () :precondition (and) :effect (lit))
      (:durative-action slow :parameters () :duration (and (>= ?duration 9) (<= ?duration 12))
        :condition (at start (lit)) :effect (and (at end (done)) (at end (increase (n) 1))))
      (:durative-action quick :parameters () :duration (= ?duration (/ 1 3))
        :condition (at start (lit)) :effect (and (at end (done)) (at end (increase (n) 4))))"""
    metrics = {"(total-time)": ("quick", 1 / 3), "(n)": ("slow", 1), "(+ (total-time) (* 3 (n)))": ("slow", 12)}
    for metric, (name, cost) in metrics.items():
        grounding, outcome = solve(
            *(files := task(actions, "(= (n) 0)", "(done)", metric=f"(:metric minimize {metric})"))
        )
        assert [action.call[0] for action in outcome.plan] == ["flick", name] and outcome.cost == pytest.approx(cost)
        val(*files, str(TimedPlan.of(grounding, outcome.plan)))


def test_a_timed_plan_is_printed_as_planning_stacks_read_it():
    files = [(PLANT / name).read_text() for name in ("domain.pddl", "problem.pddl")]
    printed = run("plan", PLANT / "domain.pddl", PLANT / "problem.pddl").stdout
    result = json.loads(run("plan", PLANT / "domain.pddl", PLANT / "problem.pddl", "--json").stdout)
    assert re.fullmatch(r";;;; Solution Found\n(; .*\n)*; Time .*\n(\d+\.\d{3}: \(.*\)  \[\d+\.\d+\]\n)+", printed)
    assert val(*files, printed) == pytest.approx(result["makespan"], abs=1e-3)
    assert len(result["starts"]) == len(result["plan"]) and sum(result["durations"]) == result["cost"]


def test_durations_and_a_counter_change_nothing_in_the_flat(tmp_path):
    options = "--planners", "myopic,courteous", "--sequences", 3, "--tasks", 20
    plain, timed = (
        evaluate(WORLDS / name, tmp_path / name, *options)[1]["planners"] for name in ("flat", "timed-flat")
    )
    assert [each["mean_cost"] for each in timed.values()] == pytest.approx(
        [e["mean_cost"] for e in plain.values()], 0.015
    )


def test_a_battery_outlasts_each_task_exactly(tmp_path):
    steps, _ = evaluate(PLANT, tmp_path, "--planners", "courteous", "--sequences", 1, "--tasks", 14)
    problem, drain = (PLANT / "problem.pddl").read_text(), {"ada": Fraction("0.4"), "bo": Fraction("0.35")}
    metres = {pair: Fraction(value) for pair, value in re.findall(r"\(distance (.*?)\) ([\d.]+)", problem)}
    worked, reported = {"ada": 55, "bo": 80}, {"ada": 55, "bo": 80}
    for step in steps:
        for name, robot, rest in (action[1:-1].split(" ", 2) for action in step["plan"]):
            worked[robot] = 100 if name == "recharge" else worked[robot] - drain[robot] * metres.get(rest, 0)
            assert worked[robot] >= 0
        reported |= {r: Fraction(v) for r, v in re.findall(r"\(= \(battery (\w+)\) ([\d.]+)\)", str(step["added"]))}
        assert reported == worked
    assert any("recharge" in str(step["plan"]) for step in steps)


def test_a_bin_that_the_scenario_fills_is_emptied_for_the_next_task(tmp_path):
    # Emptying costs the porter 1 and the cook 10, and the porter's task fills the bin to 3, where no cooking starts.
    (tmp_path / "domain.pddl").write_text("""(define (domain bins) (:types robot) (:predicates (fed) (swept))
      (:functions (level) (effort ?r - robot) (total-cost))
      (:action cook :parameters (?r - robot) :precondition (< (level) 3) :effect (and (fed) (increase (total-cost) 1)))
      (:action sweep :parameters (?r - robot) :effect (and (swept) (increase (total-cost) 1)))
      (:action empty :parameters (?r - robot) :effect (and (assign (level) 0) (increase (total-cost) (effort ?r)))))""")
    (tmp_path / "problem.pddl").write_text("""(define (problem p) (:domain bins) (:objects chef porter - robot)
      (:init (= (level) 2) (= (effort chef) 10) (= (effort porter) 1))
      (:goal (swept)) (:metric minimize (total-cost)))""")
    (
        tmp_path / "scenario.toml"
    ).write_text("""domain = "domain.pddl"\nproblem = "problem.pddl"\nreset = ["fed", "swept"]
      [[robots.chef.tasks]]\ngoal = "(fed)"
      [[robots.porter.tasks]]\ngoal = "(swept)"\nafter = "(increase (level) 1)\"""")
    result = plan_in(tmp_path, "porter")
    assert sorted(result.stdout.splitlines()[:2]) == ["(empty porter)", "(sweep porter)"]
    assert "errand (empty porter), for (= (level) 1): costs 1; expected to save" in result.stderr


def test_the_explanation_names_a_recharge(tmp_path):
    world = variant(PLANT, tmp_path, problem=("(battery ada) 55", "(battery ada) 24"))
    result = plan_in(world, "ada", "--horizon", 4, "--goal", "(crate_at bolts shipping)")
    assert "(recharge ada shipping)" in result.stdout
    assert "errand (recharge ada shipping), for (= (battery ada) 100)" in result.stderr


def test_a_world_with_numbers_is_drafted_checked_learnt_and_planned_by_its_networks(tmp_path):
    run("init", PLANT / "domain.pddl", PLANT / "problem.pddl", "--out", tmp_path / "draft.toml")
    assert "breaks" not in run("check", tmp_path / "draft.toml").stdout
    run("data", PLANT, "--out", tmp_path / "data", "--states", 150, "--tasks", 8, "--jobs", 1)
    run("train", tmp_path / "data", "--out", tmp_path / "nets", "--epochs", 3, "--jobs", 1)
    assert "=battery >=" in (tmp_path / "nets" / "ada.safetensors").read_bytes().decode("latin-1")
    assert plan_in(PLANT, "ada", "--goal", "(crate_at bolts line1)", "--estimators", tmp_path / "nets").stdout


@pytest.mark.parametrize(
    "changes",
    [
        {"problem": ("(= (distance hall line1) 14)", "(= (distance hall line1) 0)")},
        {
            "domain": ("(+ 4 (/ (- 100 (battery ?r)) 10))", "(- 100 (battery ?r))"),
            "problem": ("(robot_at ada store)", "(robot_at ada shipping)"),
        },
    ],
    ids=["a distance of 0", "a recharge that takes what is missing"],
)
def test_an_action_that_would_take_and_return_its_lock_at_one_instant_is_not_used(changes, tmp_path):
    world = variant(PLANT, tmp_path, **changes)
    problem = world / "problem.pddl"
    problem.write_text(problem.read_text().replace("(battery ada) 55", "(battery ada) 100"))
    printed = run("plan", world / "domain.pddl", problem).stdout
    assert "[0.000]" not in printed
    assert val((world / "domain.pddl").read_text(), problem.read_text(), printed) > 0


def test_an_assign_and_an_increase_of_one_number_at_one_instant_is_a_fault_in_the_file():
    with pytest.raises(InputError, match=r"d:2: .*\(n\)"):
        solve(*task("(:action both :effect (and (done) (assign (n) 1) (increase (n) 2)))", "(= (n) 0)", "(done)"))


def test_a_flat_battery_is_named_as_the_cause():
    case = SAMPLES / "cases" / "flat-battery"
    assert (
        "(cell r) is 50, which is too little"
        in run("plan", case / "domain.pddl", case / "problem.pddl", code=11).stderr
    )


def test_a_goal_that_contradicts_itself_is_unsolvable_with_overlap_too():
    goal = "(and (crate_at bolts line1) (crate_at bolts line2))"
    result = run("plan", PLANT / "domain.pddl", PLANT / "problem.pddl", "--goal", goal, code=11)
    assert "cannot hold together" in result.stderr
