"""Joint compilation: all jobs as one task, for those that planning one at a time leaves out or undoes.

Each job gets a mark, and a free action that sets the mark where the job's goal holds. The goal is to set all marks.
So "unsolvable" proves that no schedule reaches these goals with its actions run one after another.
"""

from collections.abc import Collection, Sequence
from dataclasses import replace

from courteous.domains.grounding.states import Plan, State
from courteous.domains.pddl.model import TRUE, Change, Formula, Junction, Literal, Problem, Schema, objects_in
from courteous.domains.scenarios.layout import Layout
from courteous.planners.budget import Budget, Effort
from courteous.planners.outcomes import Status
from courteous.planners.scheduling.agenda_builder import AgendaBuilder
from courteous.planners.scheduling.agendas import Agenda, Assignment
from courteous.planners.scheduling.config import ALLOCATION
from courteous.planners.scheduling.segmentation import Segmenter
from courteous.planners.scheduling.timetable import Timetable
from courteous.planners.scheduling.window_search import Node, WindowSearch
from courteous.planners.search.solver import Solver
from courteous.planners.search.views import Analysis
from courteous.planners.settings import SolverSettings
from courteous.system.loading import LoadingTimeoutError


def solve_jointly(
    builder: AgendaBuilder,
    jobs: Sequence[int],
    kept: Collection[int],
    is_ordered: bool,
    settings: SolverSettings,
    budget: Budget,
) -> Agenda | Status:
    """The goal of each of `jobs` is reached, those that are `kept` hold at the end, and robots may act for each other.

    With `is_ordered`, each robot's line is kept.
    """
    agenda = builder.opened(builder.workload.robots)
    try:
        with budget.loading():
            layout = Layout(builder.layout.scenario, _compiled(builder, agenda.start, jobs, kept, is_ordered))
    except LoadingTimeoutError:
        return Status.TIMEOUT
    actions = layout.fleet.actions_of(layout.fleet.members if layout.fleet.shares_work else builder.workload.robots)
    segmenter = Segmenter(layout, builder.workload.holds_robots)
    goal = segmenter.windows.settled(layout.grounding.goal(layout.problem.goal))
    analysis = Analysis(layout)

    for work_factor in ALLOCATION.joint_work_factors:
        solver = Solver(analysis, actions, settings, work_factor)
        outcome = solver.solve(layout.start, goal, Effort.IMPROVE, budget)
        if outcome.status is not Status.GAVE_UP:
            break
    if not outcome.solved:
        return outcome.status

    plan: Plan | None = outcome.plan
    if layout.problem.events:
        search = WindowSearch(layout, segmenter, solver, min(builder.workload.robots), goal)
        root = Node(layout.start, Timetable(), time=0)
        plan = search.plan(root, [outcome.plan], ALLOCATION.window_nodes[Effort.IMPROVE], budget)
    marks = {_mark(job): job for job in jobs}
    return (plan is not None and _entered(builder, agenda, plan, marks, kept)) or Status.GAVE_UP


def _mark(job: int) -> str:
    """The name of the predicate, and of the action. No PDDL name has a space."""
    return f"reached {job}"


def _compiled(
    builder: AgendaBuilder, start: State, jobs: Sequence[int], kept: Collection[int], is_ordered: bool
) -> Problem:
    layout = builder.layout
    workload = builder.workload
    problem = layout.problem
    schemas = []
    latest_mark: dict[str, Formula] = {}  # by robot, that of the last job in its line
    for job in jobs:
        task = workload.task(job)
        mark = Literal((_mark(job),))
        conditions = [layout.tasks.formula(task), replace(mark, positive=False)]
        if is_ordered and workload.is_in_line(job):
            conditions.append(latest_mark.get(task.robot, TRUE))
            latest_mark[task.robot] = mark
        condition = Junction(True, tuple(conditions))
        schemas.append(Schema(_mark(job), (), condition, (Change((), TRUE, mark),), 0.0, problem.origin))

    marks = [Literal((schema.name,)) for schema in schemas]
    goals = [layout.tasks.formula(workload.task(job)) for job in kept]
    predicates = {**problem.vocabulary.predicates, **{schema.name: () for schema in schemas}}
    return replace(
        problem,
        vocabulary=replace(problem.vocabulary, predicates=predicates),
        schemas=(*problem.schemas, *schemas),
        constants=problem.constants.union(*(objects_in(schema.precondition) for schema in schemas)),
        init=layout.facts(start),
        goal=Junction(True, (*marks, *goals)),
    )


def _entered(
    builder: AgendaBuilder, opened: Agenda, steps: Plan, marks: dict[str, int], kept: Collection[int]
) -> Agenda | None:
    """A job gets the actions since the last mark. Any left at the end go to a job that is kept.

    It is None if they miss a window.
    """
    agenda: Agenda | None = opened
    calls = []
    for step in steps:
        if step.call[0] not in marks:
            calls.append(step.call)
        elif agenda:
            agenda = _with_job(builder, agenda, marks[step.call[0]], builder.layout.grounding.plan(agenda.state, calls))
            calls = []
    if agenda and calls:
        undone = [job for job in kept if job not in agenda.kept] or [*kept] or [agenda.assignments[-1].job]
        agenda = _with_job(builder, agenda, undone[0], builder.layout.grounding.plan(agenda.state, calls))
    return agenda if agenda and agenda.kept.keys() >= set(kept) else None


def _with_job(builder: AgendaBuilder, agenda: Agenda, job: int, plan: Plan) -> Agenda | None:
    """A job for any robot goes to the last that acts."""
    takers = builder.workload.jobs[job]
    actors = [robot for robot in builder.crews.actors(plan[::-1]) if robot in takers]
    return builder.entered(agenda, Assignment(job, [*actors, *takers][0], plan=plan), plan)
