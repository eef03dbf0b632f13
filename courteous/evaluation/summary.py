"""Statistics of a run. Planners get the same sequences, so each saving is judged on pairs of sequences."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import combinations
from math import ceil, fsum, sqrt
from statistics import fmean, median, stdev

from pydantic import BaseModel, ConfigDict

from courteous.evaluation.steps import Step
from courteous.evaluation.student import critical_value
from courteous.planners.outcomes import Status

TURNS = " in turns"
"""Ends the name of a planner that takes turns, within a concurrent run."""
SHARED_WORK = "work on tasks that both solved"
RESPONSE = "response time"
ALL_WORK = "work with idle work"

_MEASURES: Mapping[str, Callable[[Sequence[Step]], float]] = {
    "cost": lambda steps: fsum(step.cost for step in steps if step.kind == "task"),
    "cost with idle work": lambda steps: fsum(step.cost for step in steps),
    SHARED_WORK: lambda steps: fsum(step.cost for step in steps),
    "makespan": lambda steps: max(step.end or 0.0 for step in steps),
    RESPONSE: lambda steps: fmean([step.response or 0.0 for step in steps] or [0.0]),
    ALL_WORK: lambda steps: _work(steps),
}


class Service(BaseModel):
    """How a day's tasks were served. Sums are given as means over the sequences."""

    model_config = ConfigDict(frozen=True)

    mean_response: float | None  # of the tasks that were done
    response_95: float | None  # 95% of those took no longer
    slowest_response: float | None
    deadlines: int
    missed_deadlines: int
    task_work: float  # the time for which robots acted in tasks' plans
    idle_work: float  # and in errands of their own
    failed_actions: int


class Figures(BaseModel):
    model_config = ConfigDict(frozen=True)

    mean_cost: float  # of a task
    idle_cost: float  # of idle robots' work, per task
    cost_per_robot: dict[str, float]  # the mean of each robot's tasks
    work_cost: float | None  # the mean of the tasks that were solved, so with no failure_cost in it
    failures: int
    failure_rate: float
    timeouts: int  # those failures that are not proven impossible
    optimal_share: float  # of the plans
    inexact: int
    undone_share: float | None  # of the tasks, those whose goal an errand undid before or during the next
    seconds: float  # the median decision
    mean_seconds: float
    slowest_seconds: float
    makespan: float  # the mean over sequences
    waiting: float  # the same, summed over the robots
    bound: float | None  # the same, of the busiest robot's working time, where robots work at the same time
    waiting_share: float | None = None  # there, of the time in which plans were under way
    service: Service | None = None  # for a day from a log


class Saving(BaseModel):
    model_config = ConfigDict(frozen=True)

    planner: str
    against: str
    measure: str
    saving: float | None  # a share; None if there was nothing to save
    margin: float | None  # half the 95% interval; None for a single sequence
    ours: float  # the measure itself, for a sequence
    theirs: float


class Summary(BaseModel):
    model_config = ConfigDict(frozen=True)

    planners: dict[str, Figures]
    savings: list[Saving]

    @property
    def has_failures(self) -> bool:
        return any(figures.failures for figures in self.planners.values())

    @property
    def is_day(self) -> bool:
        return any(figures.service for figures in self.planners.values())

    @property
    def is_concurrent(self) -> bool:
        return any(name.endswith(TURNS) for name in self.planners)


def by_planner(steps: Sequence[Step]) -> dict[str, list[list[Step]]]:
    """Each planner's sequences, in order."""
    grouped: defaultdict[str, defaultdict[int, list[Step]]] = defaultdict(lambda: defaultdict(list))
    for step in steps:
        grouped[step.planner][step.sequence].append(step)
    return {name: [own[number] for number in sorted(own)] for name, own in grouped.items()}


def summarise(steps: Sequence[Step]) -> Summary:
    runs = by_planner(steps)
    figures = {name: _figures(sequences) for name, sequences in runs.items()}
    savings = []
    for planner, against, measure in _comparisons(figures):
        pair = (runs[planner], runs[against])
        if measure in (SHARED_WORK, RESPONSE):
            pair = (list(map(_both_solved, *pair)), list(map(_both_solved, *pair[::-1])))
        ours, theirs = (list(map(_MEASURES[measure], sequences)) for sequences in pair)
        saving, margin = paired_saving(ours, theirs)
        names = {"planner": planner, "against": against, "measure": measure}
        savings.append(Saving(**names, saving=saving, margin=margin, ours=fmean(ours), theirs=fmean(theirs)))
    return Summary(planners=figures, savings=savings)


def paired_saving(ours: Sequence[float], theirs: Sequence[float]) -> tuple[float | None, float | None]:
    """One less the ratio of the means, and half its 95% interval, by the delta method with Student's t."""
    if not any(theirs):
        return None, None
    ratio = fsum(ours) / fsum(theirs)
    count = len(ours)
    if count < 2:
        return 1 - ratio, None
    residuals = (one - ratio * other for one, other in zip(ours, theirs, strict=True))
    return 1 - ratio, critical_value(count - 1) * stdev(residuals) / sqrt(count) / fmean(theirs)


def by_turn(steps: Sequence[Step]) -> dict[tuple[str, int], Step]:
    """A sequence's tasks by robot and number, under which all planners have the same task, even if concurrent.

    In a day, planners may give a task to different robots, so its number in the day stands alone.
    """
    turns: Counter[str] = Counter()
    keys = {}
    tasks = [step for step in steps if step.kind == "task"]
    for step in sorted(tasks, key=lambda step: step.task or 0):
        owner = step.robot if step.arrival is None else ""
        turns[owner] += 1
        keys[step.step] = owner, turns[owner]
    return {keys[step.step]: step for step in tasks}


def _both_solved(ours: Sequence[Step], theirs: Sequence[Step]) -> list[Step]:
    others = by_turn(theirs)
    return [step for key, step in by_turn(ours).items() if step.status is others[key].status is Status.SOLVED]


def _comparisons(figures: Mapping[str, Figures]) -> Iterator[tuple[str, str, str]]:
    names = [name for name in figures if not name.endswith(TURNS)]
    for against, planner in combinations(names, 2):
        if figures[planner].service:
            yield planner, against, RESPONSE
            yield planner, against, ALL_WORK
            continue
        yield planner, against, "cost"
        if figures[planner].failures or figures[against].failures:
            yield planner, against, SHARED_WORK
        if figures[planner].idle_cost:
            yield planner, against, "cost with idle work"
    for name in names:
        if name + TURNS in figures:
            yield name, name + TURNS, "makespan"
            yield name, name + TURNS, "cost"
            if figures[name].idle_cost:
                yield name, name + TURNS, "cost with idle work"


def _figures(sequences: Sequence[Sequence[Step]]) -> Figures:
    steps = [step for sequence in sequences for step in sequence]
    tasks = [step for step in steps if step.kind == "task"]
    solved = [step for step in tasks if step.status is Status.SOLVED]
    undid = [step.undid for step in steps]
    seconds = [step.seconds for step in tasks]
    is_concurrent = all(step.working is not None for step in tasks)
    return Figures(
        mean_cost=fmean(step.cost for step in tasks),
        idle_cost=fsum(step.cost for step in steps if step.kind == "prepare") / len(tasks),
        cost_per_robot=_cost_per_robot(tasks),
        work_cost=fmean(step.cost for step in solved) if solved else None,
        failures=len(tasks) - len(solved),
        failure_rate=1 - len(solved) / len(tasks),
        timeouts=sum(step.status not in (Status.SOLVED, Status.UNSOLVABLE) for step in tasks),
        optimal_share=sum(step.optimal for step in solved) / max(1, len(solved)),
        inexact=sum(step.inexact for step in steps),
        undone_share=None if None in undid else undid.count(True) / len(tasks),
        seconds=median(seconds),
        mean_seconds=fmean(seconds),
        slowest_seconds=max(seconds),
        makespan=fmean(map(_MEASURES["makespan"], sequences)),
        waiting=fsum(step.waiting or 0.0 for step in steps) / len(sequences),
        bound=fmean(map(_busiest, sequences)) if is_concurrent else None,
        waiting_share=_waiting_share(steps) if is_concurrent else None,
        service=_service(steps, len(sequences)) if tasks[0].arrival is not None else None,
    )


def _service(steps: Sequence[Step], sequences: int) -> Service:
    responses = sorted(step.response for step in steps if step.response is not None)
    return Service(
        mean_response=fmean(responses) if responses else None,
        response_95=responses[ceil(0.95 * len(responses)) - 1] if responses else None,
        slowest_response=max(responses, default=None),
        deadlines=sum(step.deadline is not None for step in steps),
        missed_deadlines=sum(step.is_late for step in steps),
        task_work=_work(step for step in steps if step.kind == "task") / sequences,
        idle_work=_work(step for step in steps if step.kind == "prepare") / sequences,
        failed_actions=sum(step.failed_actions for step in steps),
    )


def _work(steps: Iterable[Step]) -> float:
    return fsum(time for step in steps for time in (step.working or {}).values())


def _waiting_share(steps: Sequence[Step]) -> float:
    under_way = fsum((step.end or 0.0) - (step.start or 0.0) for step in steps)
    return fsum(step.waiting or 0.0 for step in steps) / under_way if under_way else 0.0


def _cost_per_robot(tasks: Sequence[Step]) -> dict[str, float]:
    robots = sorted({step.robot for step in tasks})
    return {robot: fmean(step.cost for step in tasks if step.robot == robot) for robot in robots}


def _busiest(steps: Sequence[Step]) -> float:
    working: defaultdict[str, float] = defaultdict(float)
    for robot, time in (each for step in steps for each in (step.working or {}).items()):
        working[robot] += time
    return max(working.values(), default=0.0)
