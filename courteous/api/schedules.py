"""Schedules tasks that are given together."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from datetime import timedelta
from pathlib import Path
from typing import Unpack

from courteous.api.inputs import Formula
from courteous.api.notes import warn
from courteous.api.own_planners import Variant, policy_of
from courteous.api.planning_options import PlanningOptions, names, planning_settings
from courteous.api.scenarios import ScenarioLike
from courteous.api.schedule_results import ScheduleResult
from courteous.domains.pddl.events import with_events
from courteous.domains.pddl.syntax import Source
from courteous.domains.scenarios.jobs import read_job, split_jobs
from courteous.domains.scenarios.layout import Layout
from courteous.domains.scenarios.logs import Log, LoggedTask, is_log, read_log
from courteous.domains.scenarios.scenario import Scenario
from courteous.domains.scenarios.times import EPOCH, Time, is_date, seconds
from courteous.estimators.assembly import Assembly
from courteous.planners.budget import Budget, Trace
from courteous.planners.scheduling.scheduler import Scheduler
from courteous.planners.scheduling.workload import Workload, logged_terms
from courteous.planners.settings import Planner
from courteous.planners.termination import Termination
from courteous.system.errors import InputError, UsageError

_WRITING = 1.0  # seconds of the time limit that are kept for importing, and for the chart and the files,
_WRITING_A_TASK = 0.01  # and so many more for each task


def schedule(
    scenario: ScenarioLike,
    tasks: Formula | Iterable[Formula] = (),
    *,
    task_file: str | Path | None = None,
    now: Time | None = None,
    layout: str | None = None,
    termination: Termination | str = Termination.CONTINUE,
    planner: Planner | str | Variant = Planner.COURTEOUS,
    out: str | Path | None = None,
    trace: Trace | None = None,
    **planning: Unpack[PlanningOptions],
) -> ScheduleResult:
    """Does what `courteous schedule` does. With no `out`, it stores nothing.

    A schedule that leaves a task out raises nothing: its result has `faults`. It raises if there is no schedule at all.
    """
    if termination not in list(Termination):
        raise InputError(f"there is no termination '{termination}'; choose one of {', '.join(Termination)}")
    if not isinstance(planner, str | Variant):
        raise InputError("the planner of a schedule is a name or a Variant")
    settings = planning_settings(planning)
    log = _log(names(tasks), Path(task_file) if task_file else None)
    origin = _origin(log, now)
    budget = Budget(settings.solver.time_limit, trace)
    with budget.loading():
        site = Scenario.load(scenario)
        ground = Layout(site, with_events(site.problem(layout or site.layout_names("training")[0])), is_live=True)
        workload = _workload(log, origin, ground, tuple(map(site.robot, settings.robots)) or ground.robots)
        needs_no_estimators = planner == Planner.MYOPIC or bool(ground.problem.events)
        assembly = Assembly.for_schedule(site, replace(settings, lookahead=settings.lookahead or needs_no_estimators))
        chooser = assembly.choosers.new(ground)
        warn([*ground.grounding.notes, chooser.misfit])
        policy = policy_of(planner, assembly)
        scheduler = Scheduler(chooser, workload, ground.start, policy, settings.solver)
    team = scheduler.schedule(Termination(termination), budget, _WRITING + _WRITING_A_TASK * len(workload.jobs))

    date = _date(origin, log.is_zoned) if log.is_dated else None
    result = ScheduleResult(team, Termination(termination), policy.planner, date, budget.is_cut_short)
    if out:
        result.save(out)
    return result


def _log(tasks: Iterable[str], file: Path | None) -> Log:
    """The tasks that are given one by one come first. They have no times."""
    rows = [LoggedTask(Source("--task", text, number)) for number, text in enumerate(tasks, 1)]
    source = Source.read(file) if file else Source("", "")
    log = read_log(source) if is_log(source) else Log(tuple(map(LoggedTask, split_jobs(source))))
    if not rows and not log.tasks:
        raise UsageError("there are no tasks; give them with --task or --task-file")
    return log._replace(tasks=(*rows, *log.tasks))


def _origin(log: Log, now: Time | None) -> float:
    """When the schedule starts, by the clock of the log."""
    times = [row.time for row in log.tasks if row.time is not None]
    has_times = bool(times) or any(row.deadline is not None for row in log.tasks)
    if now is not None and has_times and is_date(now) != log.is_dated:
        raise InputError(f"--now must be {'a date' if log.is_dated else 'a number'}, as the times of the tasks are")
    if now is not None:
        return seconds(now)
    if not log.is_dated:
        return 0.0
    if not times:
        raise InputError("the deadlines are dates and no task has a time, so say with --now when the schedule starts")
    return min(times)


def _workload(log: Log, origin: float, layout: Layout, takers: Sequence[str]) -> Workload:
    jobs = []
    for row in log.tasks:
        robot = layout.scenario.robot_in(row)
        jobs.append(read_job(row.goal, layout, [robot] if robot else takers))
    return Workload.of(jobs, logged_terms(log.tasks, origin))


def _date(origin: float, is_zoned: bool) -> str:
    return (EPOCH + timedelta(seconds=origin)).isoformat(" ") + ("+00:00" if is_zoned else "")
