"""As the planner of PlanSys2 and ROSPlan, which name no robot and read only POPF's form."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from tests.harness import PLANT, TRAY, WARD, run, variant
from tests.oracles import val


def read_as_plansys2(output):
    """Each line after `Solution Found` that is no comment. None if there is no such line."""
    _, found, rest = output.partition("Solution Found\n")
    lines = [line for line in rest.splitlines() if not line.startswith(";")]
    assert all(re.fullmatch(r"\d+\.\d{3}: \([\w -]+\)  \[\d+\.\d+\]", line) for line in lines)
    return lines if found else None


def read_as_rosplan(output):
    """The lines after `; Time`, up to a blank one."""
    return re.search(r"; Time.*\n((?:.+\n)*)", output)[1].splitlines()


def popf(world, *more, code=0):
    """The actions, which both stacks must read alike and VAL must accept."""
    files = world / "domain.pddl", world / "problem.pddl"
    output = run("popf", *more, *files, code=code).stdout
    lines = read_as_plansys2(output)
    if lines is not None:
        assert lines == read_as_rosplan(output)
        val(*(path.read_text() for path in files), output)
    return lines


def edited(world, folder, *replacements):
    """With its problem as a stack would write it, while the scenario's own stays as it was."""
    copy = variant(world, folder)
    text = (copy / "problem.pddl").read_text()
    for pattern, new in [(r"\(:metric.*\)\)\)", ")"), *replacements]:
        text, count = re.subn(pattern, new, text)
        assert count
    (copy / "problem.pddl").write_text(text)
    return copy


@pytest.mark.parametrize("world", [TRAY, WARD, PLANT])
def test_any_domain_gets_popfs_form(world):
    assert popf(world)


def test_a_task_with_no_plan_is_not_called_a_solution(tmp_path):
    assert popf(edited(PLANT, tmp_path, (r"\(connected hall shipping\)", "")), code=11) is None


@pytest.mark.parametrize("more", [[], ["--scenario", PLANT]])
def test_plansys2s_check_of_a_domain_passes_unless_the_domain_is_wrong(more, tmp_path):
    (tmp_path / "void.pddl").write_text("(define (problem void) (:domain plansys2))")
    assert read_as_plansys2(run("popf", *more, PLANT / "domain.pddl", tmp_path / "void.pddl").stdout) == []
    broken = variant(PLANT, tmp_path, domain=("(at start (gripper_free ?r))", "(at start (griper_free ?r))"))
    assert not run("popf", *more, broken / "domain.pddl", tmp_path / "void.pddl", code=31).stdout


def test_the_robot_that_a_goal_is_about_gets_it(tmp_path):
    world = edited(PLANT, tmp_path, (r"\(:goal .*", "(:goal (robot_at bo line1))"))
    assert "(move bo hall line1)" in popf(world, "--scenario", PLANT, "--planner", "myopic")[0]


@pytest.mark.parametrize("more", [[], ["--robot", "ada"]])
def test_a_colleague_that_holds_something_blocks_nobody(more, tmp_path):
    holding = (r"\(gripper_free bo\)", "(carrying bo motors)"), (r"\(crate_at motors \w+\)", "")
    world = edited(PLANT, tmp_path, *holding)
    assert popf(world, "--scenario", PLANT, *more)
    lines = popf(world, "--scenario", PLANT, "--planner", "myopic", *more)
    assert len(lines) == 4 and all(" ada " in line for line in lines)


@pytest.mark.parametrize(
    "removals", [[r"\(crate_at panels line1\)", " panels"], [r"(?m)^.*\(\w+ bo[ )].*$", r"(?<=ada) bo"]]
)
def test_the_tasks_of_an_object_or_a_robot_that_has_gone_are_left_out(removals, tmp_path):
    assert popf(edited(PLANT, tmp_path, *((pattern, "") for pattern in removals)), "--scenario", PLANT)


def test_a_robot_that_has_gone_is_known_by_its_table_and_leaves_shared_tasks_and_the_log(tmp_path):
    site = variant(PLANT, tmp_path / "site")
    text = re.sub(r"(?m)#.*", "", (site / "scenario.toml").read_text())
    shared = '[[tasks]]\ngoal = "(crate_at bolts line1)"\nrobots = {}\n'
    (site / "scenario.toml").write_text(f'log = "log.csv"\n{text}' + shared.format('"bo"') + shared.format('"robot"'))
    (site / "log.csv").write_text("robot,goal\nbo,(crate_at bolts line1)\nada,(crate_at bolts line1)\n")
    world = edited(PLANT, tmp_path / "now", (r"(?m)^.*\(\w+ bo[ )].*$", ""), (r"(?<=ada) bo", ""))
    assert popf(world, "--scenario", site)


def test_a_problem_with_no_metric_gets_the_scenarios(tmp_path):
    world = variant(PLANT, tmp_path / "a", domain=("(speed ?r - robot)\n", "(speed ?r - robot) (lifted)\n"))
    domain = (world / "domain.pddl").read_text()
    (world / "domain.pddl").write_text(
        domain.replace("(at end (carrying ?r ?c))", "(at end (carrying ?r ?c)) (at end (increase (lifted) 7))")
    )
    problem = (world / "problem.pddl").read_text().replace("(:init", "(:init (= (lifted) 0)")
    (world / "problem.pddl").write_text(problem.replace("(total-time)", "(lifted)"))
    asked = edited(world, tmp_path / "b")
    arguments = asked / "domain.pddl", asked / "problem.pddl", "--scenario", world, "--planner", "myopic", "--json"
    assert json.loads(run("plan", *arguments).stdout)["cost"] == 2 * 7


@pytest.mark.parametrize(
    ("goal", "actors"),
    [("(not (soiled pump1))", {"porter"}), ("(and (docked aide bed1) (docked porter bed2))", {"aide", "porter"})],
)
def test_with_costs_the_robot_that_can_do_it_is_chosen_or_the_goal_is_shared(goal, actors):
    position = re.search(r"\((\S+) aide station\)", (WARD / "problem.pddl").read_text())[1]
    files = WARD / "domain.pddl", WARD / "problem.pddl"
    options = "--scenario", WARD, "--planner", "myopic", "--goal", goal.replace("docked", position), "--json"
    record = json.loads(run("plan", *files, *options).stdout)
    assert {action.split()[1] for action in record["plan"]} == actors
    assert record.get("robot") == (min(actors) if len(actors) == 1 else None)


def test_the_overlay_has_the_program_that_ros2_run_looks_for(tmp_path):
    setup = run("overlay", "--out", tmp_path / "an overlay").stdout.strip()
    shell = ["sh", "-c", '. "$0" && printf %s "$AMENT_PREFIX_PATH"', setup]
    first, rest = subprocess.check_output(shell, env={"AMENT_PREFIX_PATH": "/opt/ros"}, text=True).split(":")
    assert rest == "/opt/ros" and (Path(first) / "share/ament_index/resource_index/packages/popf").exists()

    (tmp_path / "numpy.py").write_text("raise ImportError('built for another Python')")
    command = [Path(first) / "lib" / "popf" / "popf", TRAY / "domain.pddl", TRAY / "problem.pddl"]
    output = subprocess.check_output(command, env=os.environ | {"PYTHONPATH": str(tmp_path)}, text=True)
    assert read_as_plansys2(output)


def test_the_command_is_installed_under_its_own_name():
    command = [Path(sys.executable).parent / "courteous-popf", TRAY / "domain.pddl", TRAY / "problem.pddl"]
    assert read_as_plansys2(subprocess.check_output(command, text=True))
