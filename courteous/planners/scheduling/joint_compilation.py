"""Joint compilation: all jobs as one classical task, for those that planning one at a time strands.

Each job gets a mark, and a free action that sets the mark where the job's goal holds. The goal is to set all marks.
Numbers are left out of the search, so "unsolvable" is a proof, and a plan counts only if it runs with them.
"""

from collections.abc import Collection, Sequence

from courteous.domains.grounding.grounding import InvalidPlanError
from courteous.domains.grounding.states import Action, Axiom, Condition, Goal, State, union
from courteous.domains.pddl.model import Junction
from courteous.planners.budget import Budget, Effort
from courteous.planners.outcomes import Engine, Query, Status
from courteous.planners.scheduling.agendas import Agenda, AgendaBuilder, Assignment
from courteous.planners.search.classical import fits_a_query, solve_query
from courteous.planners.search.transforms.numeric_relaxation import relaxed_actions, relaxed_goal, relaxed_strata

_CLOSE = "( )"  # with a job's number, the call of the free action that marks its goal as reached


def solve_jointly(
    builder: AgendaBuilder, kept: Collection[int], is_ordered: bool, engine: Engine, budget: Budget
) -> Agenda | Status:
    """Each goal is reached, those that are `kept` hold at the end, and robots may act for each other.

    With `is_ordered`, each robot's own goals are reached in the order given.
    """
    layout = builder.layout
    robots = {robot for job in builder.jobs for robot in job}
    agenda = builder.opened(robots)
    actions = builder.solver(layout.fleet.members if builder.shares_work else robots).actions
    relaxed = relaxed_actions(actions, layout.grounding.strata)
    if relaxed is None or not fits_a_query(relaxed):
        return Status.GAVE_UP

    query = _compiled(builder, tuple(relaxed), agenda.start, kept, is_ordered)
    outcome = solve_query(query, engine, Effort.IMPROVE, budget)
    if not outcome.solved:
        return outcome.status
    try:
        return _entered(builder, agenda, outcome.plan, kept)
    except InvalidPlanError:
        return Status.GAVE_UP


def _compiled(
    builder: AgendaBuilder, actions: tuple[Action, ...], start: State, kept: Collection[int], is_ordered: bool
) -> Query:
    """Above the grounding's atoms come the final goal's derived ones, then the marks, and then each job's own."""
    layout = builder.layout
    grounding = layout.grounding
    tasks = [next(iter(job.values())) for job in builder.jobs]
    final = grounding.goal(Junction(True, (layout.tasks.every_goal, *(tasks[job].formula for job in kept))))
    first_mark = _first_above(final, len(grounding.atoms))
    first_free = first_mark + len(tasks)

    strata = relaxed_strata(grounding.strata)
    latest_mark: dict[str, int] = {}  # by robot, that of its last own job
    for job, task in enumerate(tasks):
        mark = 1 << first_mark + job
        goal = _above(relaxed_goal(task.goal), len(grounding.atoms), first_free)
        first_free = _first_above(goal, first_free)
        if goal.axioms:
            strata += (goal.axioms,)

        is_due = Condition(false=mark)
        if is_ordered and len(builder.jobs[job]) == 1:
            is_due = Condition(latest_mark.get(task.robot, 0), mark)
            latest_mark[task.robot] = mark
        actions += tuple(Action((_CLOSE, str(job)), case.also(is_due), mark, 0, 0.0) for case in goal.cases)

    marks = Condition(union(1 << first_mark + job for job in range(len(tasks))))
    return Query(actions, strata, start, relaxed_goal(final).also(marks), layout.mutexes.holding_in(start).sets)


def _first_above(goal: Goal, least: int) -> int:
    """The first index from `least` on that is above the goal's derived atoms."""
    return max([least, *(head.bit_length() for head, _ in goal.axioms)])


def _above(goal: Goal, own: int, free: int) -> Goal:
    """With its own derived atoms, which start at `own`, moved to start at `free`."""

    def moved(atoms: int) -> int:
        return atoms & (1 << own) - 1 | atoms >> own << free

    bodies = ((head, body) for head, body in goal.axioms if isinstance(body, Condition))
    axioms = tuple(Axiom(moved(head), Condition(*map(moved, body))) for head, body in bodies)
    return Goal(tuple(Condition(*map(moved, case)) for case in goal.cases), axioms)


def _entered(builder: AgendaBuilder, agenda: Agenda, steps: Sequence[Action], kept: Collection[int]) -> Agenda:
    """A job gets the actions since the last that was reached. Any left at the end go to the last job that is kept."""
    grounding = builder.layout.grounding
    calls = []
    for step in steps:
        if step.call[0] != _CLOSE:
            calls.append(step.call)
            continue
        job = int(step.call[1])
        plan = grounding.plan(agenda.state, calls)
        calls = []
        actors = map(builder.layout.fleet.actor, reversed(plan))
        takers = [robot for robot in actors if robot and robot in builder.jobs[job]] or list(builder.jobs[job])
        agenda = builder.entered(agenda, Assignment(job, takers[0]), plan)
        if job not in agenda.kept:
            raise InvalidPlanError("the numbers do not allow it")
    if calls:
        assignment = max(
            agenda.assignments, key=lambda assignment: (assignment.job in kept, assignment.job not in agenda.kept)
        )
        agenda = builder.entered(agenda, assignment, grounding.plan(agenda.state, calls))
    if not agenda.kept.keys() >= set(kept):
        raise InvalidPlanError("the numbers do not allow it")
    return agenda
