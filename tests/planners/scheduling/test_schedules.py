import json
import re
from functools import cache
from random import Random

import pytest
from unified_planning.engines.plan_validator import TimeTriggeredPlanValidator
from unified_planning.io import PDDLReader

from courteous.domains.grounding.grounding import InvalidPlanError
from courteous.domains.grounding.states import derive
from courteous.domains.pddl.syntax import Source
from courteous.domains.scenarios.jobs import read_job
from courteous.domains.scenarios.scenario import Scenario
from courteous.domains.scenarios.sequences import draw_tasks
from courteous.estimators.assembly import Assembly
from courteous.planners.anticipation import Chooser, Policy
from courteous.planners.budget import Budget
from courteous.planners.outcomes import Status, UnsolvedError
from courteous.planners.scheduling.files import pddl_files
from courteous.planners.scheduling.operators import Schedule
from courteous.planners.scheduling.scheduler import Scheduler
from courteous.planners.scheduling.workload import Workload
from courteous.planners.settings import Planner, PlanningSettings
from courteous.planners.termination import Termination
from tests.harness import BISTRO, PLANT, TRAY, WARD, run, variant
from tests.oracles import val, validated_cost
from tests.random_worlds import RandomWorld

CLEAN_PUMP = "(exists (?e - pump) (and (at ?e bed2) (not (soiled ?e))))"


@cache
def assembled(world):
    assembly = Assembly.of(Scenario.load(world), PlanningSettings())
    return assembly, assembly.choosers[assembly.scenario.layout_names("training")[0]]


def scheduled(world, *tasks, termination="continue", planner="myopic", horizon=None):
    assembly, chooser = assembled(world)
    jobs = [read_job(Source("task", task), chooser.layout, chooser.layout.robots) for task in tasks]
    policy = assembly.policy(Planner(planner))._replace(horizon=horizon)
    scheduler = Scheduler(chooser, Workload.of(jobs), chooser.layout.start, policy)
    return scheduler.schedule(Termination(termination), Budget())


def ward_schedule(termination="continue", aide="(at pump2 bed2)", porter="(at monitor1 sluice)"):
    return scheduled(WARD, f"aide={aide}", f"porter={porter}", termination=termination)


def command(world, folder, *tasks, more=(), code=0):
    given = (word for task in tasks for word in ("--task", task))
    result = run("schedule", world, *given, "--out", folder, "--json", *more, code=code)
    return json.loads(result.stdout) if not code else result.stderr


def assert_valid(together):
    files, domain = pddl_files(together), together.layout.scenario.domain.text
    value = val(files["domain.pddl"], files["problem.pddl"], files["plan.txt"])
    assert value == pytest.approx(together.schedule.makespan / 1000, abs=0.011)
    assert together.bound <= together.schedule.makespan
    return domain, files["expansion.pddl"], files["expansion.txt"]


@pytest.mark.seeds(9)
def test_val_accepts_a_schedule_and_its_expansion_runs_in_the_users_domain(seed):
    world, termination = ("home", "restaurant", BISTRO)[seed % 3], list(Termination)[seed // 3 % 3]
    layout = assembled(world)[1].layout
    tasks = draw_tasks(layout, layout.robots, Random(seed).randint(2, 4), "training", 1, seed)
    texts = [f"{task.robot}=" * (number != 1) + task.goal_text for number, task in enumerate(tasks)]
    together = scheduled(world, *texts, termination=termination, planner="courteous")
    domain, problem, plan = assert_valid(together)
    assert validated_cost(domain, problem, plan.splitlines()[:-1]) == sum(action.cost for action in together.plan)
    kept = " ".join(task.goal_text for number, task in enumerate(tasks) if number not in together.undone)
    assert val(domain, problem.replace("(:goal (and", f"(:goal (and {kept}"), plan) >= 0


@pytest.mark.parametrize("termination", Termination)
def test_unified_planning_reads_and_accepts_the_files(termination):
    files, reader = pddl_files(ward_schedule(termination, "(at pump1 bed2)", "(not (soiled pump1))")), PDDLReader()
    problem = reader.parse_problem_string(files["domain.pddl"], files["problem.pddl"])
    assert TimeTriggeredPlanValidator().validate(problem, reader.parse_plan_string(problem, files["plan.txt"]))


@pytest.mark.parametrize("termination", Termination)
def test_a_durative_domain_gets_a_timed_plan_of_its_own_actions(termination):
    tasks = "ada=(crate_at bolts line2)", "(crate_at motors store)", "bo=(crate_at bolts shipping)"
    together = scheduled(PLANT, *tasks, termination=termination, planner="courteous")
    assert 0 < val(*assert_valid(together)) <= together.schedule.makespan / 1000 < together.schedule.sequential / 1000


def state_space(grounding, most=2000):
    """Each state that can be reached, with its successors. None if there are too many."""
    graph, pending, actions = {}, [grounding.start], list(grounding.actions)
    while pending and len(graph) < most:
        if (state := pending.pop()) not in graph:
            full = derive(grounding.strata, state)
            graph[state] = {action.successor(state, full) for action in actions} - {None}
            pending += graph[state]
    return None if pending else graph


def endings(graph, start, met, count):
    """By brute force: the sets of goals that can hold once all were reached, a robot's own in order if that can be."""
    for is_ordered in (True, False):
        seen, pending = set(), [(start, frozenset())]
        while pending:
            state, reached = pending.pop()
            reached |= met[state] if not is_ordered or 0 in reached | met[state] else met[state] - {2}
            if (state, reached) not in seen:
                seen.add((state, reached))
                pending += [(after, reached) for after in graph[state]]
        if ends := [met[state] for state, reached in seen if len(reached) == count]:
            break
    return ends


@pytest.mark.seeds(30)
def test_random_tasks_are_scheduled_if_they_can_be_and_undo_no_more_than_they_must(seed):
    for world in (world for world in map(RandomWorld, range(100 * seed, 100 * seed + 100)) if len(world.robots) == 2):
        if graph := state_space(grounding := (layout := world.layout()).grounding):
            break
    drawn = (
        layout.tasks.for_goal("r0", Source("goal", goal)) for goal in dict.fromkeys(world.goal(1) for _ in range(60))
    )
    possible = {task.goal: task.goal_text for task in drawn if any(grounding.meets(task.goal, s) for s in graph)}
    tasks = [
        layout.tasks.for_goal(r, Source("goal", goal))
        for r, goal in zip(["r0", "r1", "r0"], possible.values(), strict=False)
    ]
    met = {state: {n for n, task in enumerate(tasks) if grounding.meets(task.goal, state)} for state in graph}
    chooser = Chooser(layout, 0.0)
    workload = Workload.of([{task.robot: task} for task in tasks])
    scheduler = Scheduler(chooser, workload, layout.start, Policy(Planner.MYOPIC, ()))
    arguments = list(Termination)[seed % 3], Budget()
    if not (ends := endings(graph, layout.start, met, len(tasks))):
        with pytest.raises(UnsolvedError) as failure:
            scheduler.schedule(*arguments)
        assert failure.value.args[0] is Status.UNSOLVABLE
    else:
        assert_valid(together := scheduler.schedule(*arguments))
        kept = set(range(len(tasks))) - set(together.undone)
        assert not any(kept < other for other in ends)


def least_makespan(together):
    """Of every order in which the options can run, each starting once those that it excludes have ended."""
    options = together.schedule.options

    def best(state, ends):
        if len(ends) == len(options):
            return float("inf") if together.kept.unmet(state) else max(ends.values())
        spans = [float("inf")]
        for n, option in enumerate(options):
            is_due = option.plan or all(
                m in ends
                for m in range(n)
                if options[m].classes == option.classes and (options[m].task == option.task or not options[m].plan)
            )
            if n not in ends and is_due and not option.initiation.unmet(state):
                start = max((end + 10 for m, end in ends.items() if option.excludes(options[m])), default=0)
                spans.append(best(state & ~option.delete | option.add, ends | {n: start + option.duration}))
        return min(spans)

    return best(together.start, {})


@pytest.mark.seeds(10)
def test_the_order_is_as_short_as_any(seed):
    rng = Random(seed)
    goals = (f"(at {rng.choice(['pump1', 'pump2'])} {rng.choice(['bed2', 'bed3', 'sluice'])})" for _ in range(3))
    together = scheduled(WARD, *map("=".join, zip(["aide", "porter", "aide"], goals, strict=True)))
    assert together.is_proven and together.schedule.makespan == least_makespan(together)


@pytest.mark.parametrize(("termination", "makespan"), [("continue", 20), ("any", 20), ("all", 24)])
def test_makespans_as_worked_by_hand(termination, makespan):
    # The aide's options last 5 + 2 and 11 + 2, and the porter's 9 + 2 and 4 + 2.
    schedule = ward_schedule(termination).schedule
    assert (schedule.makespan // 1000, schedule.sequential // 1000) == (makespan, 37)


def test_a_robot_sets_off_while_a_colleague_still_has_what_it_needs():
    # The aide has left the pump at bed2 after 3 + 2 + 3 + 2. The porter is there by then, and needs 2 + 7 + 2 more.
    together = ward_schedule("continue", "(at pump1 bed2)", "(at pump1 sluice)")
    assert (together.schedule.makespan // 1000, together.undone) == (21, (0,))


def test_another_pump_is_taken_where_that_keeps_both_goals():
    together = scheduled(WARD, "aide=(exists (?e - pump) (at ?e bed2))", "aide=(at pump1 bed3)")
    assert (sum(action.cost for action in together.plan), together.undone) == (33, ())


def test_of_a_robots_goals_that_exclude_each_other_the_last_holds():
    assert scheduled(WARD, "aide=(at pump1 sluice)", "aide=(at pump1 bed1)").undone == (0,)


def test_tasks_for_any_robot_are_shared_out(tmp_path):
    file = tmp_path / "day.txt"
    text = "# Monday\n\n(at pump2 bed2) ; urgent\n(and\n  (not (soiled pump1)))\n Aide = (at monitor2 store)\n"
    file.write_text(text, "utf-16", newline="\r\n")
    record = command(WARD, tmp_path / "out", more=["--task-file", file, "--planner", "myopic"])
    assert [task["robot"] for task in record["tasks"]] == ["aide", "porter", "aide"]  # only the porter can disinfect
    assert record["makespan"] < 23


def test_a_task_goes_to_a_robot_that_would_else_have_to_be_called():
    # The cook needs the server to restock the pasta, and only the cook can reach the salt.
    together = scheduled(
        "restaurant",
        "cook=(exists (?d - bowl) (cooked pasta ?d stove))",
        "(at salt table1)",
        "cleaner=(not (dirty mug1))",
    )
    assert together.tasks[1].robot == "server" and "ask-help" not in [action.call[0] for action in together.plan]


@pytest.mark.parametrize("line", ["aide (at pump1 bed2)", "nurse=(at pump1 bed2)", "(at pump9 bed2)", "(at pump1"])
def test_a_fault_in_a_file_of_tasks_has_its_line(line, tmp_path):
    (tmp_path / "day.txt").write_text(f"(at pump2 bed2)\n\n{line}\n")
    assert "day.txt:3" in command(WARD, tmp_path / "out", more=["--task-file", tmp_path / "day.txt"], code=31)


@pytest.mark.parametrize(
    ("more", "place"), [([], "sink"), (["--planner", "myopic"], "shelf"), (["--horizon", 0], "shelf")]
)
def test_one_task_is_planned_as_plan_plans_it(more, place, tmp_path):
    record = command(TRAY, tmp_path, "cook=(not (at bowl1 stove))", more=more)
    assert record["options"][0]["plan"] == [f"(carry cook bowl1 stove {place})"]


def test_an_idle_robot_runs_errands_that_fit():
    tasks = f"aide={CLEAN_PUMP}", "aide=(at monitor2 bed2)"
    plain, courteous = (scheduled(WARD, *tasks, planner=planner, horizon=1) for planner in ("myopic", "courteous"))
    assert courteous.schedule.makespan <= plain.schedule.makespan and not courteous.undone
    assert "disinfect" in [
        action.call[0] for each in courteous.schedule.options if each.task is None for action in each.plan
    ]


def test_no_operator_waits_for_an_idle_robots_errand():
    tasks = f"aide={CLEAN_PUMP}", "aide=(at monitor2 bed2)"
    together = scheduled(WARD, *tasks, termination="all", planner="courteous")
    work = [option.duration + 10 for option in together.schedule.options if option.task is not None]
    assert together.schedule.makespan == sum(work) - 10  # the aide does it all, without a pause


def test_the_best_so_far_is_returned_when_the_time_is_up(tmp_path):
    record = command(WARD, tmp_path, "aide=(at pump1 bed2)", "porter=(at pump1 sluice)", more=["--time-limit", 0.6])
    assert record["undone"] and record["bound"] <= record["makespan"]


def test_the_scenario_may_set_durations(tmp_path):
    world = variant(TRAY, tmp_path, scenario=('placement = "at"', 'placement = "at"\ndurations = { Carry = 7.5 }'))
    assert command(world, tmp_path / "out", "cook=(at bowl1 cart)", more=["--planner", "myopic"])["makespan"] == 7.52
    assert re.fullmatch(r"0\.000: \(\w+\) \[7\.500\]", (tmp_path / "out" / "plan.txt").read_text().splitlines()[0])


def test_a_scenario_that_lists_no_tasks_can_be_scheduled(tmp_path):
    world = variant(WARD, tmp_path)
    (world / "scenario.toml").write_text(
        'domain = "domain.pddl"\nproblem = "problem.pddl"\n[robots.aide]\n[robots.porter]'
    )
    assert command(world, tmp_path / "out", "(at pump2 bed2)")["cost"] == 20


def test_an_impossible_task_is_reported(tmp_path):
    assert "cook=(not (dirty bowl1))" in command(TRAY, tmp_path / "out", "cook=(not (dirty bowl1))", code=11)
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize("gap", [-1000, 0, 5])
def test_options_that_exclude_each_other_must_be_apart(gap):
    together = ward_schedule("all")
    first, second, *rest = together.schedule.operators
    broken = Schedule(together.schedule.options, [first, second._replace(start=first.end + gap), *rest])
    with pytest.raises(InvalidPlanError, match="not apart"):
        together._replace(schedule=broken).check()


def test_val_rejects_a_skipped_checkpoint():
    files = pddl_files(together := ward_schedule("any"))
    assert any(member.resumes for member in together.schedule.operators[1].members)
    with pytest.raises(AssertionError):
        val(files["domain.pddl"], files["problem.pddl"], files["plan.txt"].partition("\n")[2])
