"""The commands as functions, with objects for PDDL, and with planners of one's own."""

import json
import subprocess
import sys
import threading
import warnings
from html.parser import HTMLParser
from importlib.metadata import version

import pddl
import pytest
from pddl.logic import Predicate, constants
from unified_planning.io import PDDLReader

import courteous
from courteous.domains.worlds import WORLDS as BUNDLED
from tests.harness import PLANT, ROOT, TRAY, WARD, run, variant
from tests.oracles import blind_cost

SMALL = {"sequences": 2, "tasks": 6, "jobs": 1}


def ward_objects(folder):
    """Its own goal has a `forall`, which the package does not read."""
    ward = variant(WARD, folder, problem=("(forall (?e - equipment) (not (at ?e bed1)))", "(not (at pump1 bed1))"))
    courteous.plan(ward / "domain.pddl", ward / "problem.pddl", scenario=WARD, robot="porter", export=folder)
    return pddl.parse_domain(folder / "domain-numeric-fluents.pddl"), pddl.parse_problem(ward / "problem.pddl")


def test_the_version_is_the_installed_one_and_the_cited_one():
    assert courteous.__version__ == version("courteous")
    assert f"version: {courteous.__version__}\n" in (ROOT / "CITATION.cff").read_text()
    assert f"## {courteous.__version__}" in (ROOT / "CHANGELOG.md").read_text()


def test_plan_returns_what_the_command_prints():
    files = PLANT / "domain.pddl", PLANT / "problem.pddl"
    assert courteous.plan(*files).record == json.loads(run("plan", *files, "--json").stdout)


def test_files_and_objects_give_the_same_plan(tmp_path, ward_estimators):
    files = WARD / "domain.pddl", WARD / "problem.pddl"
    domain, problem = ward_objects(tmp_path)
    unified = PDDLReader().parse_problem(*files)
    for options in ({}, {"scenario": WARD, "robot": "porter", "estimators": ward_estimators}):
        costs = {
            courteous.plan(*given, **options).cost
            for given in (files, (domain, problem), (files[0], problem), [unified])
        }
        assert len(costs) == 1 and None not in costs


def test_a_goal_may_be_a_formula_and_known_tasks_a_list(tmp_path):
    files = WARD / "domain.pddl", WARD / "problem.pddl"
    formula = Predicate("at", *constants("pump2 bed2"))
    assert courteous.plan(*files, goal=formula).plan == courteous.plan(*files, goal="(at pump2 bed2)").plan
    assert courteous.schedule(WARD, [formula]).tasks[0]["goal"] == "(at pump2 bed2)"

    (tmp_path / "next.txt").write_text("aide=(at pump2 bed2)")
    from_file, from_list = (
        courteous.plan(*files, scenario=WARD, robot="porter", upcoming=known)
        for known in (tmp_path / "next.txt", [("aide", "(at pump2 bed2)")])
    )
    assert from_file.record == from_list.record


def test_a_gap_that_pddl_cannot_state_is_left_to_the_engine():
    problem = PDDLReader().parse_problem(PLANT / "domain.pddl", PLANT / "problem.pddl")
    problem.epsilon = 1
    with pytest.raises(courteous.UnsupportedError, match="engine"):
        courteous.plan(problem)


def test_a_scenario_takes_objects_in_place_of_its_files(tmp_path):
    lines = (WARD / "scenario.toml").read_text().splitlines()
    (tmp_path / "tasks.toml").write_text("\n".join(line for line in lines if ".pddl" not in line))
    scenario = courteous.load_scenario(tmp_path / "tasks.toml", *ward_objects(tmp_path / "export"))
    ours, theirs = (courteous.evaluate(each, planners=["myopic"], **SMALL) for each in (scenario, WARD))
    assert [step["cost"] for step in ours.steps] == [step["cost"] for step in theirs.steps]
    assert courteous.LivePlanner(scenario).plan("aide", "(at pump2 bed2)").cost >= 20
    assert courteous.schedule(scenario, "(at pump2 bed2)").tasks[0]["end"] > 20
    unified = PDDLReader().parse_problem(WARD / "domain.pddl", WARD / "problem.pddl")
    assert courteous.LivePlanner(courteous.load_scenario(tmp_path / "tasks.toml", unified)).state


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: courteous.plan(WARD / "domain.pddl"), "a domain and a problem"),
        (lambda: courteous.plan(WARD / "domain.pddl", 7), "not int"),
        (lambda: courteous.plan(WARD / "domain.pddl", WARD / "problem.pddl", timelimit=1), "did you mean 'time_limit'"),
        (lambda: courteous.plan(WARD / "domain.pddl", WARD / "problem.pddl", robot="aide"), "scenario"),
        (lambda: courteous.evaluate(WARD, sequences=0), "sequences"),
        (lambda: courteous.evaluate(WARD, planners={"=1+1": "myopic"}), "name of a planner"),
        (lambda: courteous.plan((WARD / "domain.pddl").read_text(), WARD / "problem.pddl"), "not its text"),
        (lambda: courteous.evaluate(None), "not NoneType"),
        (lambda: courteous.schedule(WARD, []), "no tasks"),
        (lambda: courteous.schedule(WARD, "(at pump2 bed2)", termination="soon"), "termination"),
    ],
)
def test_a_mistake_in_a_call_is_bad_input(call, message):
    with pytest.raises(courteous.InputError, match=message):
        call()


def test_a_note_points_at_the_callers_line(tmp_path):
    world = variant(WARD, tmp_path, problem=("(:metric minimize (total-cost))", ""))
    with warnings.catch_warnings(record=True) as notes:
        warnings.simplefilter("always")
        courteous.plan(world / "domain.pddl", world / "problem.pddl")
    assert [note.filename for note in notes] == [__file__]


def test_labels_train_and_tune_chain_by_their_results(tmp_path):
    labelled = courteous.label(TRAY, out=tmp_path / "data", states=7, jobs=1)
    trained = courteous.train(labelled, out=tmp_path / "estimators", network="linear", jobs=1)
    assert trained.scores.keys() == labelled.records.keys()
    tuned = courteous.tune(TRAY, estimators=trained, rounds=0, horizons=[1], **SMALL)
    assert tuned.savings["courteous"].keys() == {"untuned", "horizon 1"} and tuned.folder == trained.folder
    assert courteous.plan(TRAY / "domain.pddl", TRAY / "problem.pddl", scenario=TRAY, estimators=tuned).solved


class Tags(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags = []
        self.feed(text)

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)


def test_results_show_as_tables_and_charts_with_names_as_text(tmp_path):
    world = variant(WARD, tmp_path)
    for path in world.iterdir():
        path.write_text(path.read_text().replace("pump2", "<b>"))
    shown = (
        courteous.plan(world / "domain.pddl", world / "problem.pddl", goal="(at <b> bed2)"),
        courteous.schedule(world, "(at <b> bed2)"),
        courteous.evaluate(world, **SMALL),
    )
    tags = [Tags(result._repr_html_()).tags for result in shown]
    assert [(own.count("table"), own.count("img"), own.count("b")) for own in tags] == [(1, 0, 0), (1, 1, 0), (2, 2, 0)]


def cheapest(turn):
    return list(turn.solve().plan)


def test_a_planner_of_ones_own_is_compared_on_the_same_tasks():
    planners = {"myopic": "myopic", "mine": cheapest, "lazy": lambda turn: None}
    figures = courteous.evaluate(WARD, planners=planners, sequences=2, tasks=6, jobs=2).summary["planners"]
    assert figures["mine"]["mean_cost"] == figures["myopic"]["mean_cost"] and figures["lazy"]["failures"] == 12


def test_an_estimator_and_a_sampler_of_ones_own_decide_the_errands():
    def soiled(robot, states):
        return [1000.0 * sum("soiled" in atom for atom in state) for state in states]

    def cleaning(turn):
        return [turn.solve(f"(not {atom})") for atom in sorted(turn.state) if "soiled" in atom]

    def left_soiled(variant):
        files = WARD / "domain.pddl", WARD / "problem.pddl"
        return (
            courteous.plan(*files, scenario=WARD, robot="porter", goal="(and)", planner=variant).future["aide"] / 1000
        )

    at_first = (WARD / "problem.pddl").read_text().split("(:goal")[0].count("(soiled ")
    assert left_soiled(courteous.Variant(estimator=soiled, sampler=lambda turn: [])) == at_first
    assert left_soiled(courteous.Variant(estimator=soiled, sampler=cleaning)) == at_first - 1


@pytest.mark.parametrize(
    ("plan", "message"),
    [([], "misses"), (["(take aide pump2 store)"], "not applicable"), (["(drive porter station store)"], "another")],
)
def test_a_plan_of_ones_own_must_be_the_robots_and_reach_the_goal(plan, message):
    with pytest.raises(courteous.InputError, match=message):
        courteous.LivePlanner(WARD, planner=lambda turn: plan).plan("aide", "(at pump2 bed2)")


def test_a_choice_from_an_earlier_turn_is_checked_as_any_plan():
    choices = []

    def stale(turn):
        choices.append(turn.solve())
        return choices[0]

    live = courteous.LivePlanner(WARD, planner=stale)
    live.plan("aide", "(at pump2 bed2)")
    live.done()
    with pytest.raises(courteous.InputError, match="not applicable"):
        live.plan("aide", "(at pump2 bed3)")


@pytest.mark.parametrize(
    ("planner", "message"),
    [
        (lambda turn: " ".join(turn.solve().plan), "list of actions"),
        (lambda turn: turn.future(None), "list of actions"),
        (lambda turn: turn.objects("pumps"), "did you mean 'pump'"),
        (courteous.Variant(sampler=lambda turn: turn.solve()), "list of plans"),
        (courteous.Variant(estimator=lambda robot, states: 1.0), "a finite number for each"),
        (courteous.Variant(estimator=lambda robot, states: [None for _ in states]), "a finite number for each"),
    ],
)
def test_a_mistake_in_ones_own_planner_is_named(planner, message):
    with pytest.raises(courteous.InputError, match=message):
        courteous.LivePlanner(WARD, planner=planner, robots="aide").plan("aide", "(at pump2 bed2)")


def test_a_planner_that_cannot_go_to_a_worker_says_what_to_do():
    lock = threading.Lock()
    with pytest.raises(courteous.InputError, match="jobs=1"):
        courteous.evaluate(WARD, planners={"mine": lambda turn: lock and None}, sequences=2, tasks=1, jobs=2)


def test_a_run_of_ones_own_code_is_never_taken_for_a_finished_one(tmp_path):
    courteous.evaluate(WARD, planners={"mine": cheapest}, out=tmp_path, **SMALL)
    with pytest.raises(courteous.InputError):
        courteous.evaluate(WARD, planners={"mine": lambda turn: None}, out=tmp_path, **SMALL)


def loads_everywhere(folder, problem):
    """Returns its cost by Fast Downward."""
    pddl.parse_domain(folder / "domain-numeric-fluents.pddl")
    pddl.parse_problem(problem)
    PDDLReader().parse_problem(folder / "domain.pddl", problem)
    return blind_cost((folder / "domain.pddl").read_text(), problem.read_text())


@pytest.mark.parametrize("world", BUNDLED)
def test_a_bundled_world_loads_in_pddl_unified_planning_and_fast_downward(world, tmp_path):
    run("world", world, "--out", tmp_path)
    assert loads_everywhere(tmp_path, tmp_path / "layouts" / "test-01.pddl") == 0


def test_so_do_exported_candidates_and_a_schedules_expansion(tmp_path):
    goal = "(and (exists (?e - pump) (at ?e bed2)) (forall (?e - monitor) (not (at ?e bed3))))"
    files = WARD / "domain.pddl", WARD / "problem.pddl"
    result = courteous.plan(*files, scenario=WARD, robot="porter", goal=goal, export=tmp_path)
    assert 0 < loads_everywhere(tmp_path, tmp_path / "candidate-01.pddl") <= result.cost
    cost = courteous.schedule(WARD, goal, out=tmp_path / "schedule").record["cost"]
    assert 0 < loads_everywhere(tmp_path, tmp_path / "schedule" / "expansion.pddl") <= cost


WITHOUT = """
import sys
sys.modules.update(dict.fromkeys(["up_fast_downward", "torch", "torch_geometric"]))
from courteous.cli.main import start
start()
"""


@pytest.mark.parametrize(
    ("arguments", "code", "text"),
    [
        (["plan", WARD / "domain.pddl", WARD / "problem.pddl", "--json"], 0, '"cost": 5, "optimal": true'),
        (["popf", PLANT / "domain.pddl", PLANT / "problem.pddl"], 0, "Makespan: 87.5"),
        (["plan", TRAY / "domain.pddl", TRAY / "problem.pddl", "--solver", "fast-downward"], 12, "up-fast-downward"),
        (["schedule", WARD, "--task", "aide=(soiled pump2)", "--out", "out"], 11, "nothing can bring about"),
        (["evaluate", "restaurant", "--sequences", 1, "--tasks", 3, "--out", "out"], 0, "courteous"),
        (["train", "data", "--out", "out"], 12, "courteous[train]"),
    ],
)
def test_commands_work_without_fast_downward_and_torch(arguments, code, text, tmp_path):
    command = [sys.executable, "-c", WITHOUT, *map(str, arguments)]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
    assert done.returncode == code and text in done.stdout + done.stderr
