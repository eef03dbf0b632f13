"""Schedules tasks that are given together."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from datetime import timedelta
from pathlib import Path

from courteous.api.notes import told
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
from courteous.planners.settings import Planner, PlanningSettings, SamplingSettings, SolverSettings
from courteous.planners.termination import Termination
from courteous.system.errors import InputError

_WRITING = 0.6  # seconds of the time limit that are kept for the chart and the files,
_WRITING_A_TASK = 0.03  # and so many more for each task


def schedule(
    scenario: str | Path,
    tasks: Iterable[str] = (),
    *,
    task_file: str | Path | None = None,
    now: Time | None = None,
    layout: str | None = None,
    termination: Termination | str = Termination.CONTINUE,
    planner: Planner | str = Planner.COURTEOUS,
    robots: Iterable[str] = (),
    estimators: str | Path | None = None,
    lookahead: bool = False,
    horizon: float | None = None,
    sampling: SamplingSettings = SamplingSettings(),
    solver: SolverSettings = SolverSettings(),
    trace: Trace | None = None,
    spent: float = 0.0,
) -> ScheduleResult:
    """Schedules tasks as `courteous schedule` does. `spent` are seconds of the time limit that are already gone."""
    planner = Planner.named(planner)
    termination = Termination(termination)
    folder = Path(estimators) if estimators else None
    settings = PlanningSettings(
        tuple(robots), folder, lookahead or planner is Planner.MYOPIC, horizon, sampling, solver
    )
    log = _log(tasks, Path(task_file) if task_file else None)
    origin = _origin(log, now)
    budget = Budget(solver.time_limit, trace)
    with told() as notes:
        with budget.loading():
            site = Scenario.load(scenario)
            ground = Layout(site, with_events(site.problem(layout or site.layout_names("training")[0])))
            notes += ground.grounding.notes
            workload = _workload(log, origin, ground, tuple(map(site.robot, settings.robots)) or ground.robots)
            assembly = Assembly.for_schedule(
                site, replace(settings, lookahead=True) if ground.problem.events else settings
            )
            chooser = assembly.choosers.new(ground)
            notes += filter(None, [chooser.misfit])
            scheduler = Scheduler(chooser, workload, ground.start, assembly.policy(planner), solver)
        team = scheduler.schedule(termination, budget, spent + _WRITING + _WRITING_A_TASK * len(workload.jobs))
    date = _date(origin, log.is_zoned) if log.is_dated else None
    return ScheduleResult(team, termination, planner, date, budget.is_cut_short)


def _log(tasks: Iterable[str], file: Path | None) -> Log:
    """The tasks that are given one by one come first. They have no times."""
    rows = [LoggedTask(Source("--task", text, number)) for number, text in enumerate(tasks, 1)]
    source = Source.read(file) if file else Source("", "")
    log = read_log(source) if is_log(source) else Log(tuple(map(LoggedTask, split_jobs(source))))
    if not rows and not log.tasks:
        raise InputError("there are no tasks; give them with --task or --task-file")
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
