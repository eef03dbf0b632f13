"""The portfolio: the stages of solving one task. They run from top to bottom, until one has a proof or the time is up.

Each stage gets the best outcome so far, and looks only for plans that cost less. So a stage that shows that there are
none has proven that outcome optimal.
"""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from courteous.domains.grounding.grounding import Grounding
from courteous.domains.grounding.states import Goal, State, union
from courteous.planners.budget import Budget, Effort
from courteous.planners.outcomes import Outcome, Status, is_below
from courteous.planners.search.batches import Strategy
from courteous.planners.search.best_first import RARELY, SKIP, SearchConfig
from courteous.planners.search.classical import tightened
from courteous.planners.search.config import PORTFOLIO
from courteous.planners.search.heuristics.guides import FOR_A_TASK
from courteous.planners.search.views import Views


class Attempt(NamedTuple):
    grounding: Grounding
    views: Views
    outside: Callable[[State, Goal, Effort, Budget, float], Outcome]  # the last argument is a ceiling
    is_numeric: bool
    is_alone: bool  # there is no outside planner
    state: State
    goal: Goal
    effort: Effort
    budget: Budget


class Stage(NamedTuple):
    """`run` gets the best outcome so far and its work. What it yields is about plans that cost less than that one."""

    name: str
    run: Callable[[Attempt, Outcome, int], Iterator[Outcome]]
    share: float  # of the time that is left
    least_effort: Effort  # for less, the stage is left out
    work: tuple[int, ...] = (0,) * len(Effort)  # for each effort. An outside planner goes by the clock, and has none


def _first_plan(attempt: Attempt, best: Outcome, work: int) -> Iterator[Outcome]:
    """Weighted A* with the things that matter, and greedy search with all if that fails."""
    if best.solved:
        return
    narrow = SearchConfig(weight=1.7, period=RARELY, work=work // 32, restarts=2)
    strategy = Strategy(narrow, wide=SearchConfig(weight=10.0, period=2, work=work), cases=3)
    found = _search(attempt, best, strategy, is_exact=False)
    yield found
    if found.solved or found.proven:
        return
    if attempt.is_numeric and attempt.views.supplies.reason(attempt.state, attempt.goal):
        yield Outcome(Status.UNSOLVABLE)
    elif not attempt.views.searcher(attempt.state, [attempt.goal])[0].is_exact:
        yield _search(attempt, best, strategy, is_exact=True)


def _cegar(attempt: Attempt, best: Outcome, work: int) -> Iterator[Outcome]:
    """With numbers, it plans in the numeric relaxation, whose least cost is a bound that a real plan may meet."""
    cases = attempt.views.classical_cases(attempt.goal)
    if cases is None:
        return
    refinement = attempt.views.refinement(attempt.state)
    bound = best.cost
    for found in refinement.solve(attempt.state, cases, best.cost, attempt.effort, work, attempt.budget):
        if not attempt.is_numeric:
            yield found
        elif found.solved:
            bound = found.cost
            real = tightened(found, attempt.grounding, attempt.state, attempt.goal, best.cost)
            best = best.improved_by(real)
            yield real
        else:
            yield Outcome(Status.GAVE_UP) if is_below(bound, best.cost) else found


def _improvement(attempt: Attempt, best: Outcome, work: int) -> Iterator[Outcome]:
    """Each thing's trips are planned anew within the plan, in turn with searches of falling weight under its cost."""
    if not best.plan:
        return
    budget = attempt.budget
    searcher, [goal] = attempt.views.searcher(attempt.state, [attempt.goal])
    last_work = budget.work + work
    searches = [(1.5, False), (1.0, False)] if searcher.is_exact else [(1.5, False), (1.0, False), (1.0, True)]
    while budget.work < last_work:
        things = sorted(searcher.subjects.things(union(action.writes for action in best.plan)))
        ends = searcher.replan(attempt.state, best.plan, goal, things, best.cost, last_work - budget.work, budget)
        cheapest = min(ends, key=lambda end: end.cost, default=None)
        if cheapest and is_below(cheapest.cost, best.cost):
            found = Outcome(Status.SOLVED, searcher.plan_for(attempt.state, goal, cheapest), cheapest.cost)
        elif searches:
            weight, is_exact = searches.pop(0)
            found = _search(attempt, best, Strategy(SearchConfig(weight, 1, work // 16), SKIP, cases=4), is_exact)
        else:
            return
        yield found
        best = best.improved_by(found)


def _uniform_cost(attempt: Attempt, best: Outcome, work: int) -> Iterator[Outcome]:
    """Uniform-cost search, for small worlds whose things all bear on each other."""
    if work < PORTFOLIO.least_work_per_action * attempt.views.action_count:
        return
    uniform = SearchConfig(weight=0.0, period=1, work=work // len(attempt.goal.cases) + 1)
    yield _search(attempt, best, Strategy(SKIP, uniform, PORTFOLIO.open_cases), is_exact=True)


def _numeric_search(attempt: Attempt, best: Outcome, work: int) -> Iterator[Outcome]:
    """Where numbers bind, only these can find and prove the best plan, so they get much work.

    They also stand in for an outside planner that is missing.
    """
    stands_in = (
        attempt.is_alone and attempt.effort >= Effort.IMPROVE and (not best.solved or attempt.effort is Effort.PROVE)
    )
    if not attempt.is_numeric and not stands_in:
        return
    weights = [] if best.solved else [10.0]
    if attempt.effort is Effort.PROVE or not best.solved:
        weights += [2.0, 1.0]
    for weight in weights:
        share = PORTFOLIO.open_cases * (8 if best.solved else 1)  # to improve a plan is worth less than to find one
        config = SearchConfig(weight, period=2, work=work // share)
        found = _search(attempt, best, Strategy(SKIP, config, PORTFOLIO.open_cases), is_exact=True)
        best = best.improved_by(found)
        yield found
        if best.proven or not best.solved:
            break
    if not best.proven:
        yield from _uniform_cost(attempt, best, work)


def _outside(attempt: Attempt, best: Outcome, work: int) -> Iterator[Outcome]:
    if not best.solved or attempt.effort is Effort.PROVE:
        yield attempt.outside(attempt.state, attempt.goal, attempt.effort, attempt.budget, best.cost)


def _last_resort(attempt: Attempt, best: Outcome, work: int) -> Iterator[Outcome]:
    """For a plan and no more. Its landmarks order the parts of a large goal, which the first stage cannot."""
    if not best.solved:
        yield attempt.outside(attempt.state, attempt.goal, Effort.RANK, attempt.budget, best.cost)


def _search(attempt: Attempt, best: Outcome, strategy: Strategy, is_exact: bool) -> Outcome:
    searcher, goals = attempt.views.searcher(attempt.state, [attempt.goal], is_exact)
    narrow = strategy.narrow._replace(purpose=FOR_A_TASK)
    wide = strategy.wide._replace(purpose=FOR_A_TASK)
    strategy = Strategy(narrow, wide, strategy.cases)
    return searcher.plans(attempt.state, goals, strategy, attempt.budget, best.cost)[0]


_K = 10**3
_M = 10**6

RANK, LABEL, IMPROVE, PROVE = Effort

# fmt: off
IN_PROCESS = (
    #                                                       time  from     RANK       LABEL     IMPROVE   PROVE
    Stage("weighted A*",                _first_plan,        0.25, RANK,    (300 * _K, 2 * _M,   2 * _M,   4 * _M)),
    Stage("CEGAR",                      _cegar,             0.2,  RANK,    (150 * _K, 600 * _K, 1 * _M,   6 * _M)),
    Stage("Fast Downward",              _last_resort,       0.9,  IMPROVE),
    Stage("large-neighbourhood search", _improvement,       0.5,  IMPROVE, (0,        0,        500 * _K, 2 * _M)),
    Stage("uniform-cost search",        _uniform_cost,      0.2,  LABEL,   (0,        30 * _K,  100 * _K, 1 * _M)),
    Stage("numeric search",             _numeric_search,    1,    LABEL,   (0,        200 * _K, 500 * _K, 5 * _M)),
)
OUTSIDE = (
    Stage("CEGAR",                      _cegar,             0.7,  RANK,    (2 * _M,   8 * _M,   8 * _M,   8 * _M)),
    Stage("whole task",                 _outside,           0.8,  RANK),
    IN_PROCESS[-1],
)
# fmt: on
