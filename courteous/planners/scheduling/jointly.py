"""All jobs as one classical task, for those that planning one at a time strands. Its "unsolvable" is a proof."""

from collections.abc import Collection, Sequence
from contextlib import suppress

from courteous.domains.grounding.grounding import InvalidPlanError
from courteous.domains.grounding.states import Action, Axiom, Condition, Goal, union
from courteous.domains.pddl.model import Junction
from courteous.planners.budget import Budget, Effort
from courteous.planners.outcomes import Engine, Query, Status
from courteous.planners.scheduling.agendas import Agenda, Clerk, Pick
from courteous.planners.search.classical import fits_a_query, solve_query
from courteous.planners.search.transforms.numeric_relaxation import relaxed_actions, relaxed_goal, relaxed_strata

_CLOSE = "( )"  # with a job's number, the call of the free action that marks its goal as reached


def jointly(clerk: Clerk, kept: Collection[int], is_ordered: bool, engine: Engine, budget: Budget) -> Agenda | Status:
    """Each goal is reached, those that are `kept` hold at the end, and robots may act for each other.

    With `is_ordered`, each robot's own goals are reached in the order given. Numbers are set aside in the search.
    """
    layout = clerk.layout
    grounding = clerk.layout.grounding
    tasks = [next(iter(job.values())) for job in clerk.jobs]
    robots = {robot for job in clerk.jobs for robot in job}
    agenda = clerk.opened(robots)
    own = clerk.solver(layout.fleet.members if clerk.shares_work else robots).actions
    relaxed = relaxed_actions(own, grounding.strata)
    if relaxed is None or not fits_a_query(relaxed):
        return Status.GAVE_UP
    actions = tuple(relaxed)
    last = grounding.goal(Junction(True, (layout.tasks.every_goal, *(tasks[job].formula for job in kept))))
    first_mark = max([1 << len(grounding.atoms), *(head << 1 for head, _ in last.axioms)])
    strata = relaxed_strata(grounding.strata)
    marks = [first_mark << job for job in range(len(tasks))]
    free = marks[-1] << 1
    closed = dict[str, int]()
    for job, (task, mark) in enumerate(zip(tasks, marks, strict=True)):
        goal = _above(relaxed_goal(task.goal), len(grounding.atoms), free.bit_length() - 1)
        free = max([free, *(head << 1 for head, _ in goal.axioms)])
        is_own = is_ordered and len(clerk.jobs[job]) == 1
        turn = Condition(closed.get(task.robot, 0) * is_own, mark)
        actions += tuple(Action((_CLOSE, str(job)), case.also(turn), mark, 0, 0.0) for case in goal.cases)
        strata = strata + (goal.axioms,) * bool(goal.axioms)
        closed = closed | {task.robot: mark} if is_own else closed
    groups = layout.mutexes.holding_in(agenda.start).sets
    query = Query(actions, strata, agenda.start, relaxed_goal(last).also(Condition(union(marks))), groups)
    outcome = solve_query(query, engine, Effort.IMPROVE, budget)
    with suppress(InvalidPlanError):
        return _entered(clerk, agenda, outcome.plan, kept) if outcome.solved else outcome.status
    return Status.GAVE_UP


def _above(goal: Goal, own: int, free: int) -> Goal:
    """With its own derived atoms, which start at `own`, moved to start at `free`."""

    def moved(atoms: int) -> int:
        return atoms & (1 << own) - 1 | atoms >> own << free

    bodies = ((head, body) for head, body in goal.axioms if isinstance(body, Condition))
    axioms = tuple(Axiom(moved(head), Condition(*map(moved, body))) for head, body in bodies)
    return Goal(tuple(Condition(*map(moved, case)) for case in goal.cases), axioms)


def _entered(clerk: Clerk, agenda: Agenda, steps: Sequence[Action], kept: Collection[int]) -> Agenda:
    """A job gets the actions since the last that was reached. Any left at the end go to the last job that is kept."""
    grounding = clerk.layout.grounding
    calls = []
    for step in steps:
        if step.call[0] != _CLOSE:
            calls.append(step.call)
            continue
        job = int(step.call[1])
        plan = grounding.plan(agenda.state, calls)
        calls = []
        actors = (robot for action in reversed(plan) if (robot := clerk.layout.fleet.actor(action)) in clerk.jobs[job])
        agenda = clerk.entered(agenda, Pick(job, next(actors, None) or next(iter(clerk.jobs[job]))), plan)
        if job not in agenda.kept:
            raise InvalidPlanError("the numbers do not allow it")
    if calls:
        pick = max(agenda.picks, key=lambda pick: (pick.job in kept, pick.job not in agenda.kept))
        agenda = clerk.entered(agenda, pick, grounding.plan(agenda.state, calls))
    if not agenda.kept.keys() >= set(kept):
        raise InvalidPlanError("the numbers do not allow it")
    return agenda
