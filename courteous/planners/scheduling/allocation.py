"""Task allocation: who does which job, in what order, and how.

List scheduling gives a first agenda. Local search then changes one assignment at a time, and keeps each change that is
no worse. Neither proves anything.
"""

from collections.abc import Iterator, Sequence
from random import Random
from statistics import fmean

from courteous.domains.grounding.states import State
from courteous.planners.budget import Budget, Effort
from courteous.planners.scheduling.agendas import Agenda, AgendaBuilder, Assignment
from courteous.planners.scheduling.config import ALLOCATION


def list_schedule(builder: AgendaBuilder, is_eager: bool, effort: Effort, budget: Budget) -> Agenda | None:
    """Adds one job at a time, from among the next jobs of the robots that are free first.

    It takes the first that has a plan. If `is_eager`, it takes one whose goal holds already, or else the one that ends
    first. Jobs for any robot come after the robots' own.
    """
    agenda = builder.opened(robot for job in builder.jobs for robot in job)
    left = list(range(len(builder.jobs)))
    while left:
        assignments = _next_assignments(builder, agenda, left)
        if is_eager:
            assignments = _already_met(builder, agenda, assignments)[:1] or assignments
        extended = _extensions(
            builder, agenda, assignments, ALLOCATION.compared_robots if is_eager else 1, effort, budget
        )
        if not extended:
            return None
        agenda = min(extended, key=_end_of_latest)
        left.remove(agenda.assignments[-1].job)
    return builder.planned(agenda.assignments, effort, budget, agenda) or builder.mended(agenda, effort, budget)


def local_search(builder: AgendaBuilder, agenda: Agenda, budget: Budget) -> Iterator[Agenda]:
    """Each agenda changes one assignment, or its place, and is no worse than the last."""
    rng = Random(0)
    seen = {agenda.assignments}
    score = _score(agenda)
    last_entry = builder.entries + ALLOCATION.entries
    failures = 0
    while (
        builder.entries < last_entry
        and budget.work < ALLOCATION.work
        and failures < ALLOCATION.failed_moves_per_job * len(builder.jobs)
    ):
        budget.check()
        failures += 1
        assignments = _neighbour(builder, agenda, rng)
        if assignments in seen:
            continue
        seen.add(assignments)

        found = builder.planned(assignments, Effort.RANK, budget, agenda)
        if found is None or _score(found) > score:
            continue
        if _score(found) < score:
            failures = 0
        agenda = found
        score = _score(found)
        yield agenda


def _already_met(builder: AgendaBuilder, agenda: Agenda, assignments: Sequence[Assignment]) -> list[Assignment]:
    meets = builder.layout.grounding.meets
    return [each for each in assignments if meets(builder.goals[each.job], agenda.state)]


def _extensions(
    builder: AgendaBuilder, agenda: Agenda, assignments: Sequence[Assignment], most: int, effort: Effort, budget: Budget
) -> list[Agenda]:
    """The agenda with each of the first assignments that have a plan."""
    found: list[Agenda] = []
    for assignment in assignments:
        is_for_any_robot = len(builder.jobs[assignment.job]) > 1
        if found and is_for_any_robot and assignment.job != found[-1].assignments[-1].job:
            break  # robots are compared on one such job at a time
        extended = builder.extended(agenda, assignment, effort, budget)
        if extended:
            found.append(extended)
        if len(found) == most:
            break
    return found


def _end_of_latest(agenda: Agenda) -> tuple[int, int, float]:
    return agenda.losses, agenda.timetable.free_at(agenda.assignments[-1].robot), agenda.cost


def _next_assignments(builder: AgendaBuilder, agenda: Agenda, left: Sequence[int]) -> list[Assignment]:
    """Each robot keeps its own jobs in the order given."""
    robots = sorted(builder.layout.robots, key=agenda.timetable.free_at)
    next_own: dict[str, int] = {}
    for_any_robot = []
    for job in left:
        takers = builder.jobs[job]
        if len(takers) == 1:
            next_own.setdefault(next(iter(takers)), job)
        else:
            for_any_robot += [Assignment(job, robot) for robot in robots if robot in takers]
    return [Assignment(next_own[robot], robot) for robot in robots if robot in next_own] + for_any_robot


def _score(agenda: Agenda) -> tuple[int, float, float]:
    undone, makespan, cost = agenda.rank
    ends = {robot: slot.end for slot in agenda.timetable.slots for robot in slot.option.classes}
    return undone, makespan + ALLOCATION.spread * fmean(ends.values()), cost


def _neighbour(builder: AgendaBuilder, agenda: Agenda, rng: Random) -> tuple[Assignment, ...]:
    """After one random move, or sometimes two."""
    assignments = list(agenda.assignments)
    for _ in range(rng.choice([1, 1, 2])):
        place = rng.randrange(len(assignments))
        assignment = assignments[place]
        match rng.choice(_moves(builder, assignment)):
            case "place":
                assignments = _shifted(builder, assignments, place, rng.randrange(len(assignments)))
            case "case":
                nearest = _nearest_cases(builder, assignment, agenda.after(place).state)
                assignments[place] = assignment._replace(case=rng.choice([None, *nearest]))
            case "robot":
                _hand_over(builder, assignments, place, rng)
            case "helpers":
                helpers = frozenset() if assignment.helpers else builder.layout.fleet.members
                assignments[place] = assignment._replace(helpers=helpers)
    return tuple(assignments)


def _moves(builder: AgendaBuilder, assignment: Assignment) -> list[str]:
    """What may be changed about it. The likelier moves are listed twice."""
    job = builder.jobs[assignment.job]
    moves = ["place", "place"]
    if len(job[assignment.robot].goal.cases) > 1:
        moves.append("case")
    if len(job) > 1:
        moves += ["robot", "robot"]
    if builder.shares_work:
        moves.append("helpers")
    return moves


def _nearest_cases(builder: AgendaBuilder, assignment: Assignment, state: State) -> list[int]:
    cases = builder.jobs[assignment.job][assignment.robot].goal.cases
    return sorted(range(len(cases)), key=lambda case: cases[case].unmet(state).bit_count())[: ALLOCATION.cases]


def _hand_over(builder: AgendaBuilder, assignments: list[Assignment], place: int, rng: Random) -> None:
    """Gives a job to a random robot, which half the time gives one of its own in return."""
    giver = assignments[place].robot
    taker = rng.choice(list(builder.jobs[assignments[place].job]))
    assignments[place] = assignments[place]._replace(robot=taker)

    takers_places = [other for other, each in enumerate(assignments) if other != place and each.robot == taker]
    if not takers_places:
        return
    other = rng.choice(takers_places)
    if giver in builder.jobs[assignments[other].job] and rng.random() < 0.5:
        assignments[other] = assignments[other]._replace(robot=giver)


def _shifted(builder: AgendaBuilder, assignments: list[Assignment], source: int, target: int) -> list[Assignment]:
    """The assignment takes along those of its robot's own jobs that it would overtake."""
    moved = assignments[source]
    low, high = sorted((source, target))

    def goes_along(other: Assignment) -> bool:
        are_own = len(builder.jobs[moved.job]) == len(builder.jobs[other.job]) == 1
        return other is moved or (are_own and other.robot == moved.robot)

    span = sorted(assignments[low : high + 1], key=lambda each: goes_along(each) == (target > source))
    return assignments[:low] + span + assignments[high + 1 :]
