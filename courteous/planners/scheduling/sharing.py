"""Who does which job, when and how: list scheduling for a first agenda, and local search from there."""

from collections.abc import Iterator, Sequence
from random import Random
from statistics import fmean

from courteous.planners.budget import Budget, Effort
from courteous.planners.scheduling.agendas import Agenda, Clerk, Pick

_CASES = 6  # ways to meet a goal that are tried
_ROBOTS = 3  # of those that are free first, whose next jobs list scheduling compares
_ENTRIES = 1200  # plans that the local search may enter in agendas
_WORK = 25 * 10**6  # for finding plans, in list scheduling and the local search together
_PATIENCE = 25  # moves for each job that may fail in a row
_SPREAD = 0.2  # the weight of the robots' mean end beside the makespan, which shows the way across its plateaus


def listed(clerk: Clerk, is_eager: bool, effort: Effort, budget: Budget) -> Agenda | None:
    """Of the next jobs of the robots that are free first, it takes the first that has a plan or, if `is_eager`, one
    whose goal holds already or else the one that ends first. Jobs for any robot come after the robots' own.
    """
    agenda = clerk.opened(robot for job in clerk.jobs for robot in job)
    left = list(range(len(clerk.jobs)))
    while left:
        found = list[Agenda]()
        picks = _next_picks(clerk, agenda, left)
        if is_eager:
            met = {job for job in left if clerk.layout.grounding.meets(clerk.goals[job], agenda.state)}
            picks = [pick for pick in picks if pick.job in met][:1] or picks
        for pick in picks:
            if found and len(clerk.jobs[pick.job]) > 1 and pick.job != found[-1].picks[-1].job:
                break
            found += filter(None, [clerk.extended(agenda, pick, effort, budget)])
            if len(found) == (_ROBOTS if is_eager else 1):
                break
        if not found:
            return None
        agenda = min(found, key=lambda each: (each.rank[0], each.timetable.free_at(each.picks[-1].robot), each.cost))
        left.remove(agenda.picks[-1].job)
    return clerk.planned(agenda.picks, effort, budget, agenda) or clerk.mended(agenda, effort, budget)


def improvements(clerk: Clerk, agenda: Agenda, budget: Budget) -> Iterator[Agenda]:
    """Each changes one pick, or its place, and is no worse than the last."""
    rng = Random(0)
    seen = {agenda.picks}
    failures = 0
    last_entry = clerk.entries + _ENTRIES
    score = _score(agenda)
    while clerk.entries < last_entry and budget.work < _WORK and failures < _PATIENCE * len(clerk.jobs):
        budget.check()
        picks = _moved(clerk, agenda, rng)
        failures = failures + 1
        if picks in seen:
            continue
        seen.add(picks)
        found = clerk.planned(picks, Effort.RANK, budget, agenda)
        if found and (new := _score(found)) <= score:
            agenda, score, failures = found, new, failures if new == score else 0
            yield agenda


def _next_picks(clerk: Clerk, agenda: Agenda, left: Sequence[int]) -> list[Pick]:
    """Each robot keeps its own jobs in the order given."""
    heads = {next(iter(clerk.jobs[job])): job for job in reversed(left) if len(clerk.jobs[job]) == 1}
    robots = sorted(clerk.layout.robots, key=agenda.timetable.free_at)
    shared = [
        Pick(job, robot) for job in left if len(clerk.jobs[job]) > 1 for robot in robots if robot in clerk.jobs[job]
    ]
    return [Pick(heads[robot], robot) for robot in robots if robot in heads] + shared


def _score(agenda: Agenda) -> tuple[int, float, float]:
    undone, makespan, cost = agenda.rank
    ends = {robot: slot.end for slot in agenda.timetable.slots for robot in slot.option.classes}
    return undone, makespan + _SPREAD * fmean(ends.values()), cost


def _moved(clerk: Clerk, agenda: Agenda, rng: Random) -> tuple[Pick, ...]:
    picks = list(agenda.picks)
    for _ in range(rng.choice([1, 1, 2])):
        place = rng.randrange(len(picks))
        pick = picks[place]
        job = clerk.jobs[pick.job]
        cases = job[pick.robot].goal.cases
        kinds = ["place"] * 2 + ["case"] * (len(cases) > 1) + ["robot"] * 2 * (len(job) > 1)
        match rng.choice(kinds + ["helpers"] * clerk.shares_work):
            case "place":
                picks = _shifted(clerk, picks, place, rng.randrange(len(picks)))
            case "case":
                state = agenda.after(place).state
                nearest = sorted(range(len(cases)), key=lambda case: cases[case].unmet(state).bit_count())
                picks[place] = pick._replace(case=rng.choice([None, *nearest[:_CASES]]))
            case "robot":
                picks[place] = pick._replace(robot=rng.choice(list(job)))
                rivals = [n for n, each in enumerate(picks) if n != place and each.robot == picks[place].robot]
                if rivals and pick.robot in clerk.jobs[picks[other := rng.choice(rivals)].job] and rng.random() < 0.5:
                    picks[other] = picks[other]._replace(robot=pick.robot)
            case "helpers":
                picks[place] = pick._replace(helpers=frozenset() if pick.helpers else clerk.layout.fleet.members)
    return tuple(picks)


def _shifted(clerk: Clerk, picks: list[Pick], source: int, target: int) -> list[Pick]:
    """The pick takes along those of its robot's own jobs that it would overtake."""
    pick = picks[source]
    (low, high) = sorted((source, target))

    def is_tied(other: Pick) -> bool:
        is_own = len(clerk.jobs[pick.job]) == len(clerk.jobs[other.job]) == 1
        return other is pick or (is_own and other.robot == pick.robot)

    span = sorted(picks[low : high + 1], key=lambda each: is_tied(each) == (target > source))
    return picks[:low] + span + picks[high + 1 :]
