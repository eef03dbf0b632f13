"""Whole shifts: goals that stay met, batteries, deadlines, and what people get to see."""

import json
import re
from itertools import count, pairwise
from xml.etree import ElementTree

import pytest

from courteous.planners.termination import Termination
from tests.harness import LIBRARY, WARD, WORLDS, run, variant
from tests.oracles import val
from tests.random_shifts import DOMAIN, RandomShift

STRAND = WORLDS / "strand"


def shift(world, folder, tasks, *more, code=0):
    """The record, and what the command printed."""
    (folder / "given.txt").write_text(tasks)
    result = run("schedule", world, "--task-file", folder / "given.txt", "--out", folder / "out", *more, code=code)
    written = folder / "out" / "schedule.json"
    return json.loads(written.read_text()) if written.exists() else None, result


def assert_meets(world, folder, goals):
    """By VAL, against these goals and not the ones that the command wrote."""
    problem = re.sub(r"(?s)\(:goal.*", "", (folder / "out" / "expansion.pddl").read_text())
    domain = (world / "domain.pddl").read_text()
    val(domain, f"{problem}(:goal (and {' '.join(goals)})))", (folder / "out" / "expansion.txt").read_text())


def towels(folder, rooms, spare):
    """The nearest towel is always the one in the room before."""
    (folder / "domain.pddl").write_text("""(define (domain floor) (:requirements :adl :action-costs)
      (:types maid place towel) (:constants shelf - place) (:functions (total-cost))
      (:predicates (in ?m - maid ?p - place) (at ?t - towel ?p - place) (has ?m - maid ?t - towel) (free ?m - maid)
                   (dirty ?t - towel) (next ?a ?b - place))
      (:action go :parameters (?m - maid ?a ?b - place) :precondition (and (in ?m ?a) (or (next ?a ?b) (next ?b ?a)))
        :effect (and (not (in ?m ?a)) (in ?m ?b) (increase (total-cost) 5)))
      (:action take :parameters (?m - maid ?t - towel ?p - place) :precondition (and (in ?m ?p) (at ?t ?p) (free ?m))
        :effect (and (not (at ?t ?p)) (not (free ?m)) (has ?m ?t) (increase (total-cost) 1)))
      (:action put :parameters (?m - maid ?t - towel ?p - place) :precondition (and (in ?m ?p) (has ?m ?t))
        :effect (and (at ?t ?p) (free ?m) (not (has ?m ?t)) (increase (total-cost) 1)))
      (:action wash :parameters (?m - maid ?t - towel) :precondition (and (in ?m shelf) (has ?m ?t))
        :effect (and (not (dirty ?t)) (increase (total-cost) 90))))""")
    places = ["shelf", *(f"r{room}" for room in range(rooms))]
    names = [f"clean{number}" for number in range(spare)] + [f"used{room}" for room in range(rooms)]
    facts = [f"(next {a} {b})" for a, b in pairwise(places)]
    facts += [f"(at {name} shelf)" for name in names[:spare]]
    facts += [f"(at used{room} r{room}) (dirty used{room})" for room in range(rooms)]
    (folder / "problem.pddl").write_text(f"""(define (problem day) (:domain floor)
      (:objects ann bea - maid {" ".join(places[1:])} - place {" ".join(names)} - towel)
      (:init (in ann shelf) (in bea shelf) (free ann) (free bea) (= (total-cost) 0) {" ".join(facts)})
      (:goal (and)) (:metric minimize (total-cost)))""")
    (folder / "scenario.toml").write_text(
        'domain = "domain.pddl"\nproblem = "problem.pddl"\n[robots.ann]\n[robots.bea]'
    )
    clean = "(exists (?t - towel) (and (at ?t {0}) (not (dirty ?t))))"
    none_dirty = "(forall (?t - towel) (not (and (at ?t {0}) (dirty ?t))))"
    return [f"(and {clean} {none_dirty})".format(room) for room in places[1:]]


def test_no_room_loses_its_towel_to_the_next(tmp_path):
    goals = towels(tmp_path, rooms=6, spare=6)
    record, _ = shift(tmp_path, tmp_path, "\n".join(goals))
    assert not record["undone"] and {task["robot"] for task in record["tasks"]} == {"ann", "bea"}
    assert_meets(tmp_path, tmp_path, goals)


def test_where_things_run_short_as_many_goals_hold_as_there_are_things(tmp_path):
    goals = [f"(exists (?e - pump) (at ?e {place}))" for place in ("bed1", "bed2", "bed3", "sluice")]
    record, result = shift(WARD, tmp_path, "\n".join(goals))
    assert len(record["undone"]) == 2 and "not all goals can hold together" in result.stderr  # there are two pumps


def test_a_robot_recharges_before_a_task_would_strand_it(tmp_path):
    record, _ = shift(STRAND, tmp_path, (STRAND / "tasks.txt").read_text(), "--planner", "myopic")
    assert_meets(STRAND, tmp_path, [task["goal"] for task in record["tasks"]])


def ring(folder):
    """Of 15 places. The short way from p0 to p6 takes a full battery, and the long way passes two chargers."""
    (folder / "domain.pddl").write_text("""(define (domain ring) (:requirements :typing :fluents) (:types robot place)
      (:predicates (in ?r - robot ?p - place) (next ?a ?b - place) (charger ?p - place) (seen ?p - place))
      (:functions (battery ?r - robot) (total-cost))
      (:action go :parameters (?r - robot ?a ?b - place)
        :precondition (and (in ?r ?a) (next ?a ?b) (>= (battery ?r) 1))
        :effect (and (not (in ?r ?a)) (in ?r ?b) (decrease (battery ?r) 1) (increase (total-cost) 1)))
      (:action look :parameters (?r - robot ?p - place) :precondition (in ?r ?p)
        :effect (and (seen ?p) (increase (total-cost) 1)))
      (:action charge :parameters (?r - robot ?p - place) :precondition (and (in ?r ?p) (charger ?p))
        :effect (and (assign (battery ?r) 6) (increase (total-cost) 9))))""")
    places = [f"p{number}" for number in range(15)]
    facts = [f"(next {a} {b}) (next {b} {a})" for a, b in pairwise([*places, "p0"])]
    facts += ["(charger p0) (charger p11) (charger p7)"]
    (folder / "problem.pddl").write_text(f"""(define (problem day) (:domain ring)
      (:objects ann - robot {" ".join(places)} - place)
      (:init (in ann p0) (= (battery ann) 6) (= (total-cost) 0) {" ".join(facts)})
      (:goal (seen p6)) (:metric minimize (total-cost)))""")
    (folder / "scenario.toml").write_text(
        'domain = "domain.pddl"\nproblem = "problem.pddl"\nreset = "seen"\n'
        '[[robots.ann.tasks]]\ngoal = "(seen ?p)"\neach = { "?p" = "place" }'
    )


def test_a_robot_takes_the_way_with_chargers_if_the_short_one_would_strand_it(tmp_path):
    ring(tmp_path)
    files = tmp_path / "domain.pddl", tmp_path / "problem.pddl"
    plan = json.loads(run("plan", *files, "--scenario", tmp_path, "--json").stdout)["plan"]
    assert "(charge ann p11)" in plan and plan[-1] == "(look ann p6)"
    shift(tmp_path, tmp_path, "ann=(seen p6)\nann=(seen p9)", "--planner", "myopic")
    assert_meets(tmp_path, tmp_path, ["(seen p6)", "(seen p9)"])


def test_a_task_that_cannot_be_fitted_in_is_named_and_the_rest_is_written(tmp_path):
    world = variant(STRAND, tmp_path, problem=("(charger_at shipping)", ""))
    tasks = "ada=(crate_at bolts line1)\nada=(crate_at motors store)"  # 34 and 68.5 m, on a charge for 75
    record, result = shift(world, tmp_path, tasks, code=12)
    [left_out] = record["left_out"]
    assert record["tasks"][left_out]["end"] is None and "left out" in record["tasks"][left_out]["fault"]
    assert f"task {left_out + 1}, {record['tasks'][left_out]['goal']}, is left out: " in result.stderr
    assert_meets(world, tmp_path, [record["tasks"][1 - left_out]["goal"]])


def test_a_goal_that_is_undone_with_no_proof_is_named(tmp_path):
    world = variant(STRAND, tmp_path)
    record, result = shift(world, tmp_path, "(>= (battery ada) 99)\n(<= (battery ada) 20)", "--time-limit", 3, code=12)
    assert len(record["undone"]) == 1 and "is undone on the way to" in result.stderr


@pytest.mark.seeds(12)
def test_every_shift_that_brute_force_can_do_is_scheduled_with_as_many_goals_kept(seed, tmp_path):
    world = RandomShift(seed)
    world.write(tmp_path)
    most = world.most_kept()
    record, _ = shift(tmp_path, tmp_path, (tmp_path / "tasks.txt").read_text(), code=(11, 12) if most is None else 0)
    if most is not None:
        kept = {order.text: order for number, order in enumerate(world.orders) if number not in record["undone"]}
        assert len({(order.crates, order.place) for order in kept.values()}) == most
        if record["cost"]:
            val(DOMAIN, world.problem(kept), (tmp_path / "out" / "expansion.txt").read_text())


@pytest.mark.seeds(8)
def test_a_shift_is_no_later_than_brute_force_finds(seed, tmp_path):
    worlds = (RandomShift(number, has_distinct_places=True) for number in count(100 * seed))
    world, least = next((each, least) for each in worlds if (least := each.least_lateness()))
    world.write(tmp_path, has_deadlines=True)
    record, _ = shift(tmp_path, tmp_path, (tmp_path / "tasks.txt").read_text())
    pairs = list(zip(world.orders, record["tasks"], strict=True))
    assert all(task["start"] >= order.release for order, task in pairs)
    assert all(task["late"] == pytest.approx(max(0, task["end"] - order.deadline)) for order, task in pairs)
    # Brute force has no pauses between actions, which come to less than half a unit.
    assert sum((1 + order.priority) * int(task["late"] + 0.5) for order, task in pairs) <= least
    assert_meets(tmp_path, tmp_path, [order.text for order in world.orders])


@pytest.mark.parametrize(("priorities", "first"), [((5, 0), 0), ((0, 5), 1)])
def test_of_two_tasks_that_cannot_both_be_on_time_the_higher_priority_is(priorities, first, tmp_path):
    rows = [f"aide,(at {pump} bed2),20,{rank}" for pump, rank in zip(("pump1", "pump2"), priorities, strict=True)]
    record, _ = shift(WARD, tmp_path, "\n".join(["robot,goal,deadline,priority", *rows]), "--planner", "myopic")
    assert record["tasks"][first]["late"] < 0.1 < record["tasks"][1 - first]["late"]


@pytest.mark.parametrize("termination", Termination)
def test_no_task_starts_before_its_time(termination, tmp_path):
    log = "goal;time\n(at pump2 bed2);2026-11-16 07:00:00\n(at monitor1 sluice);2026-11-16 07:01:40\n"
    record, _ = shift(WARD, tmp_path, log, "--termination", termination, "--now", "2026-11-16 06:59:50")
    assert record["origin"] == "2026-11-16 06:59:50" and [task["release"] for task in record["tasks"]] == [10, 110]
    assert all(task["start"] >= task["release"] for task in record["tasks"])
    val(*((tmp_path / "out" / name).read_text() for name in ("domain.pddl", "problem.pddl", "plan.txt")))


@pytest.mark.parametrize(
    ("log", "more"),
    [
        ("goal,deadline\n(at pump2 bed2),2026-11-16 07:00", []),
        ("goal,time\n(at pump2 bed2),5", ["--now", "2026-11-16"]),
    ],
)
def test_a_start_that_cannot_be_set_against_the_tasks_times_is_asked_for(log, more, tmp_path):
    assert "--now" in shift(WARD, tmp_path, log, *more, code=31)[1].stderr


def test_robots_share_a_lift_by_who_comes_first(tmp_path):
    goals = [f"(at {book} desk{desk})" for desk, book in enumerate(("atlas", "bible", "codex", "diary"), 1)]
    goals += [f"(exists (?l - laptop) (and (at ?l desk{desk}) (not (used ?l))))" for desk in (2, 3, 4)]
    record, _ = shift(LIBRARY, tmp_path, "\n".join(goals), "--planner", "myopic")
    assert_meets(LIBRARY, tmp_path, goals)
    assert record["makespan"] < 0.6 * record["sequential"]


def test_people_get_their_own_actions_and_a_chart_with_names_and_deadlines(tmp_path):
    _, result = shift(WARD, tmp_path, "goal,deadline\n(at pump2 bed2),5\n(not (soiled pump1)),500")
    assert re.fullmatch(r"(\d+\.\d{3}: \([\w-]+ (aide|porter) [\w ]+\)  \[[\d.]+\]\n)+", result.stdout)
    assert "1 of 2 deadlines are missed" in result.stderr
    texts = set(ElementTree.parse(tmp_path / "out" / "gantt.svg").getroot().itertext())
    assert {"1  (at pump2 bed2)", "2  (not (soiled pump1))", "deadline", "missed deadline, to the task's end"} <= texts


def test_deadlines_that_fall_together_share_a_label(tmp_path):
    shift(WARD, tmp_path, "robot,goal,deadline\naide,(at pump2 bed2),5\naide,(at pump1 bed2),5", "--planner", "myopic")
    assert "1, 2" in ElementTree.parse(tmp_path / "out" / "gantt.svg").getroot().itertext()


def test_a_goal_that_held_by_chance_is_reached_again_by_a_robot_that_can(tmp_path):
    world = variant(LIBRARY, tmp_path, problem=("(at atlas stacks)", "(at atlas desk1)"))
    goals = ["(exists (?b - book) (at ?b desk1))", "(at atlas stacks)", *["(not (used laptop1))"] * 7]
    record, _ = shift(world, tmp_path, "\n".join(goals), "--planner", "myopic")
    assert not record["undone"] and record["tasks"][0]["robot"] in ("ann", "ben")


def test_a_task_that_only_a_colleague_can_do_is_noted(tmp_path):
    record, result = shift(LIBRARY, tmp_path, "tess=(at atlas desk1)\nann=(at bible desk2)", "--planner", "myopic")
    assert (record["tasks"][0]["robot"], record["tasks"][0]["actors"]) == ("tess", ["ann"])  # only pages handle books
    assert "task 1 is for tess, but no plan was found without ann" in result.stderr
