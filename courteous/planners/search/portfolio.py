"""The stages of solving. They run from top to bottom, until one has a proof or the time is up."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from courteous.domains.grounding.states import Goal, State, union
from courteous.planners.budget import Budget, Effort
from courteous.planners.outcomes import Outcome, is_below
from courteous.planners.search.batches import Strategy
from courteous.planners.search.best_first import RARELY, SKIP, Tactic
from courteous.planners.search.views import Views

_ALL_CASES = 2**20


class Attempt(NamedTuple):
    views: Views
    outside: Callable[[State, Goal, Effort, Budget, float], Outcome]  # the last argument is a ceiling
    loosely: Callable[[State, Goal, Effort, Budget, float], Outcome] | None  # if the task reads registers
    state: State
    goal: Goal
    effort: Effort
    budget: Budget


class Stage(NamedTuple):
    """`run` gets the best outcome so far and its work. What it yields is about plans that cost less than that one."""

    name: str
    run: Callable[[Attempt, Outcome, int], Iterator[Outcome]]
    share: float  # of the time that is left
    work: tuple[int, ...]  # for each Effort; with none, the stage is left out


def _loosening(attempt: Attempt, best: Outcome, work: int) -> Iterator[Outcome]:
    """All these stages, for the task without its registers."""
    if attempt.loosely:
        yield attempt.loosely(attempt.state, attempt.goal, attempt.effort, attempt.budget, best.cost)


def _numeric_search(attempt: Attempt, best: Outcome, work: int) -> Iterator[Outcome]:
    """No other stage sees the registers and has much work: greedy search for a plan, then uniform cost for a proof."""
    if attempt.loosely:
        for tactic in [Tactic(10.0, 2, work)] * (not best.solved) + [Tactic(0.0, 1, work)]:
            if not best.proven:
                yield (found := _search(attempt, best, Strategy(SKIP, tactic, _ALL_CASES)))
                best = best.improved_by(found)


def _first_plan(attempt: Attempt, best: Outcome, work: int) -> Iterator[Outcome]:
    """Weighted A* with the things that matter, and greedy search with all if that fails."""
    if not best.solved:
        yield _search(
            attempt, best, Strategy(Tactic(1.7, RARELY, work // 32, restarts=2), Tactic(10.0, 2, work), cases=3)
        )


def _local_search(attempt: Attempt, best: Outcome, work: int) -> Iterator[Outcome]:
    """Each thing's trips are woven into the plan anew, in turn with searches of falling weight under its cost."""
    if not best.plan:
        return
    (searcher, [goal]), budget = attempt.views.searcher(attempt.state, [attempt.goal]), attempt.budget
    last_work, weights = budget.work + work, [1.0, 1.5]
    while budget.work < last_work:
        things = sorted(searcher.subjects.things(union(action.writes for action in best.plan)))
        ends = searcher.weave(attempt.state, best.plan, goal, things, best.cost, budget)
        if (end := min(ends, key=lambda end: end.cost, default=None)) and is_below(end.cost, best.cost):
            found = Outcome.of(searcher.expand(attempt.state, end.path, [end.case]), optimal=False)
        elif weights:
            found = _search(attempt, best, Strategy(Tactic(weights.pop(), 1, work // 16), SKIP, cases=4))
        else:
            return
        yield found
        best = best.improved_by(found)


def _refinement(attempt: Attempt, best: Outcome, work: int) -> Iterator[Outcome]:
    if goal := attempt.views.plain(attempt.goal):
        refinement = attempt.views.refinement(attempt.state)
        yield from refinement.solve(attempt.state, goal.cases, best.cost, attempt.effort, work, attempt.budget)


def _exhaustion(attempt: Attempt, best: Outcome, work: int) -> Iterator[Outcome]:
    """Uniform-cost search, for small worlds whose things all bear on each other."""
    yield _search(attempt, best, Strategy(SKIP, Tactic(0.0, 1, work // len(attempt.goal.cases) + 1), _ALL_CASES))


def _outside(attempt: Attempt, best: Outcome, work: int) -> Iterator[Outcome]:
    if not best.solved or attempt.effort is Effort.PROVE:
        yield attempt.outside(attempt.state, attempt.goal, attempt.effort, attempt.budget, best.cost)


def _last_resort(attempt: Attempt, best: Outcome, work: int) -> Iterator[Outcome]:
    """For a plan and no more. Its landmarks order the parts of a large goal, which the first stage cannot."""
    if not best.solved:
        yield attempt.outside(attempt.state, attempt.goal, Effort.RANK, attempt.budget, best.cost)


def _search(attempt: Attempt, best: Outcome, strategy: Strategy) -> Outcome:
    searcher, goals = attempt.views.searcher(attempt.state, [attempt.goal])
    return searcher.plans(attempt.state, goals, strategy, attempt.budget, best.cost)[0]


_K, _M = 10**3, 10**6

# fmt: off
IN_PROCESS = (
    #                                     time  RANK       LABEL     IMPROVE   PROVE
    Stage("loosening",     _loosening,    0.3,  (1,        1,        1,        1)),
    Stage("first plan",    _first_plan,   0.25, (300 * _K, 2 * _M,   2 * _M,   4 * _M)),
    Stage("refinement",    _refinement,   0.2,  (150 * _K, 600 * _K, 1 * _M,   6 * _M)),
    Stage("Fast Downward", _last_resort,  0.9,  (0,        0,        1,        1)),
    Stage("local search",  _local_search, 0.5,  (0,        0,        500 * _K, 2 * _M)),
    Stage("exhaustion",    _exhaustion,   0.2,  (1,        30 * _K,  100 * _K, 1 * _M)),
    Stage("numeric search", _numeric_search, 1, (0,        200 * _K, 500 * _K, 5 * _M)),
)
OUTSIDE = (
    Stage("refinement",    _refinement,   0.7,  (2 * _M,   8 * _M,  8 * _M,   8 * _M)),
    Stage("whole task",    _outside,      0.8,  (1,        1,       1,        1)),
    IN_PROCESS[-1],
)
# fmt: on
