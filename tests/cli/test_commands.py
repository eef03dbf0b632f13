import json
import shlex
import subprocess
import sys

import click
import pytest

from courteous.cli.main import COMMANDS, main
from courteous.domains.scenarios.scenario import Scenario
from tests.harness import BISTRO, SAMPLES, TRAY, WARD, plan_in, run, variant
from tests.oracles import blind_cost, validated_cost


def test_standard_output_holds_the_plan_alone_and_standard_error_the_reasons():
    result = plan_in(TRAY, "cook", "--horizon", 1)
    assert result.stdout == "(carry cook bowl1 stove sink)\n; cost = 8 (general cost)\n"
    assert "errand (at bowl1 sink): costs 6; expected to save 50 (cook 0, cleaner 50)" in result.stderr
    assert "runner-up, unlike myopic, leaves (at bowl1 cart)" in result.stderr


def test_json_has_the_contracts_keys():
    assert json.loads(plan_in(TRAY, "cook", "--json").stdout) == {
        "status": "solved",
        "robot": "cook",
        "plan": ["(carry cook bowl1 stove sink)"],
        "cost": 8,
        "optimal": True,
        "future": {"cook": 0, "cleaner": 3},
        "candidates": 3,
        "cut_short": False,
    }
    assert (
        json.loads(plan_in(TRAY, "cook", "--goal", "(not (dirty bowl1))", "--json", code=11).stdout)["status"]
        == "unsolvable"
    )


def test_courtesy_without_a_scenario_is_a_usage_error():
    assert (
        "--scenario"
        in run("plan", TRAY / "domain.pddl", TRAY / "problem.pddl", "--planner", "courteous", code=2).stderr
    )


def test_the_reset_goes_back_to_the_layout_that_the_problem_matches(tmp_path):
    moved = tmp_path / "now.pddl"
    moved.write_text((WARD / "problem.pddl").read_text().replace("(in aide station)", "(in aide sluice)"))
    arguments = "--scenario", WARD, "--robot", "porter", "--json"
    results = [
        run("plan", WARD / "domain.pddl", problem, *arguments).stdout for problem in (moved, WARD / "problem.pddl")
    ]
    assert results[0] == results[1]


def test_exported_candidates_are_problems_that_other_planners_solve_alike(tmp_path):
    count = json.loads(plan_in(WARD, "porter", "--export", tmp_path, "--json").stdout)["candidates"]
    domain, problems = (tmp_path / "domain.pddl").read_text(), sorted(tmp_path.glob("candidate-*.pddl"))
    assert len(problems) == count > 2
    for path in problems[:3]:
        plan = path.with_suffix(".plan").read_text().splitlines()[:-1]
        assert validated_cost(domain, path.read_text(), plan) == blind_cost(domain, path.read_text())


@pytest.mark.parametrize(("budget", "cost", "future"), [(100, 53, 0), (50, 50, 3), (49, 0, 53)])
def test_prepare_spends_its_budget_on_the_future(budget, cost, future):
    files = TRAY / "domain.pddl", TRAY / "problem.pddl"
    result = json.loads(
        run("prepare", *files, "--scenario", TRAY, "--robot", "cleaner", "--budget", budget, "--json").stdout
    )
    assert (result["cost"], result["future"]["cleaner"]) == (cost, future)


@pytest.mark.parametrize(
    ("change", "code", "finding"),
    [
        ({}, 0, "cleaner: costs nothing for ever once it is met, as nothing undoes it: (not (dirty bowl1))"),
        ({"problem": ("(washes cleaner)", "")}, 11, "cleaner: impossible from the start state: (not (dirty bowl1))"),
    ],
)
def test_check_finds_free_and_impossible_tasks(tmp_path, change, code, finding):
    assert finding in run("check", variant(TRAY, tmp_path, **change), code=code).stdout


def test_check_finds_a_robot_with_no_actions_and_passes_a_sound_world(tmp_path):
    assert "findings: none" in run("check", WARD).stdout
    world = variant(WARD, tmp_path, problem=("(in porter station)", ""))
    assert "porter: has no actions" in run("check", world, code=11).stdout


@pytest.mark.parametrize(
    ("problem", "robots", "placement", "reset"),
    [
        (WARD / "problem.pddl", ["aide", "porter"], "(at ?thing ?place)", ["in"]),
        (BISTRO / "layout-1.pddl", ["cook", "server", "cleaner"], "(at ?thing ?place)", ["stands"]),
        (SAMPLES / "cases" / "base" / "problem.pddl", ["robot"], "(lies ?thing ?place)", []),
    ],
)
def test_init_guesses_well_and_its_draft_runs(tmp_path, problem, robots, placement, reset):
    run("init", problem.with_name("domain.pddl"), problem, "--out", tmp_path / "scenario.toml")
    file = Scenario.load(tmp_path).file
    assert (list(file.robots), file.placement, file.reset) == (robots, placement, reset)
    run("evaluate", tmp_path, "--out", tmp_path / "run", "--sequences", 1, "--tasks", 3, "--planners", "myopic")


@pytest.mark.parametrize("name", COMMANDS)
def test_every_commands_example_is_accepted(name):
    example = run(name, "--help").stdout.partition("Example:")[2].partition("Options:")[0].replace("\\\n", "")
    _, command, *arguments = shlex.split(example.rpartition("|")[2])
    assert main.get_command(click.Context(main), name).make_context(name, arguments).command.name == command


def test_version_and_shell_completion():
    assert "version 0." in run("--version").stdout
    words = {"_COURTEOUS_COMPLETE": "bash_complete", "COMP_WORDS": "courteous evaluate --conc", "COMP_CWORD": "2"}
    command = f"{sys.executable.rpartition('/')[0]}/courteous"
    assert (
        subprocess.run([command], env=words, capture_output=True, text=True, check=True).stdout
        == "plain,--concurrent\n"
    )
