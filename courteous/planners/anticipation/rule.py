"""The rule of anticipatory planning: of a task's plans, take the one with the least cost now plus future cost.

It finds a plan, improves it, looks for errands, ranks the candidates, and proves last. When time is up, the best so
far stands. The myopic plan is always a candidate, so the choice is never worse than that by the estimates.
"""

from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import NamedTuple

from courteous.domains.grounding.grounding import Grounding, InvalidPlanError
from courteous.domains.grounding.states import Condition, Goal, union
from courteous.planners.anticipation.candidates import Candidate, Pool, ranked
from courteous.planners.anticipation.config import SAMPLING
from courteous.planners.budget import Effort
from courteous.planners.outcomes import Outcome, Status
from courteous.planners.search.classical import verified
from courteous.planners.search.reasons import explained
from courteous.planners.search.transforms.subjects import Subjects


class Decision(NamedTuple):
    status: Status
    candidates: tuple[Candidate, ...] = ()  # best first; none unless solved
    myopic: Candidate | None = None
    reason: str | None = None  # why there is no plan

    @property
    def chosen(self) -> Candidate:
        return self.candidates[0]

    @property
    def outcome(self) -> Outcome:
        return self.chosen.outcome if self.candidates else Outcome(self.status, reason=self.reason)

    @property
    def extra(self) -> float:
        """What the chosen plan costs beyond the myopic one."""
        return float(f"{self.chosen.cost - self.myopic.cost:.12g}") if self.myopic else 0.0

    def undoes(self, grounding: Grounding, goal: Goal) -> bool:
        """Whether the chosen plan leaves a goal false that the myopic one leaves true."""
        if self.myopic is None:
            return False
        return grounding.meets(goal, self.myopic.end) and not grounding.meets(goal, self.chosen.end)


class Sampling(NamedTuple):
    """How a decision looks beyond the myopic plan."""

    sampler: Callable[[Pool], None]
    keeps_finalists_only: bool  # else every plan that the sampler adds gets a close look


def decide(pool: Pool, sampling: Sampling | None, subjects: Subjects, is_hasty: bool) -> Decision:
    """With no sampling, no future counts. A hasty decision proves nothing, and ranks by rough outlooks."""
    goal = pool.task.goal
    first = pool.solver.solve(pool.start, goal, Effort.RANK if is_hasty else Effort.IMPROVE, pool.budget)
    myopic = pool.add(first, goal, Condition())
    if myopic is None:
        return _failure(pool, first, is_hasty)

    clear_of_traffic = _keep_clear(pool, subjects) if myopic.delay else []
    candidates = sample(pool, sampling, myopic, is_hasty) if sampling else _soonest([myopic, *clear_of_traffic])
    if is_hasty:
        return Decision(Status.SOLVED, tuple(candidates), myopic)

    if not first.optimal:
        proven = pool.solver.solve(pool.start, goal, Effort.PROVE, pool.budget, first)
        myopic = pool.add(proven, goal, Condition()) or myopic
        candidates = _rank(pool, [*candidates, myopic], myopic) if sampling else _soonest([myopic, *clear_of_traffic])
    if sampling:
        candidates = _polished(pool, candidates)
    return Decision(Status.SOLVED, tuple(candidates), myopic)


def sample(pool: Pool, sampling: Sampling, myopic: Candidate, is_hasty: bool) -> list[Candidate]:
    """The candidates with errands, and the myopic one, best first."""
    with pool.budget.share("focused sampling", 0.6):
        sampling.sampler(pool)
        pool.ranked()
    candidates = pool.scored() or [myopic]
    if is_hasty:
        return candidates
    if pool.forecast.needs_close_look and sampling.keeps_finalists_only:
        candidates = [*candidates[: SAMPLING.finalists], myopic]
    return _rank(pool, candidates, myopic)


def _failure(pool: Pool, outcome: Outcome, is_hasty: bool) -> Decision:
    if outcome.solved:  # but for more than the ceiling
        return Decision(Status.GAVE_UP)
    if not is_hasty:
        formula = pool.layout.tasks.formula(pool.task)
        outcome = explained(outcome, pool.layout.grounding, pool.solver.actions, pool.start, formula)
    return Decision(outcome.status, reason=outcome.reason)


def _soonest(candidates: Sequence[Candidate]) -> list[Candidate]:
    return sorted(candidates, key=lambda candidate: candidate.cost + candidate.delay)


def _keep_clear(pool: Pool, subjects: Subjects) -> list[Candidate]:
    """A plan that does without the things that others are using, found by hiding those. There may be none."""
    busy = subjects.things(pool.traffic.busy) if pool.traffic else ()
    hidden = pool.start & union(subjects.whereabouts[thing] for thing in busy)
    if not hidden:
        return []
    goal = pool.task.goal
    with pool.budget.share("keeping clear", 0.3), suppress(InvalidPlanError):
        found = pool.solver.cost(pool.start & ~hidden, goal, Effort.LABEL, pool.budget.part())
        found = verified(found._replace(optimal=False), pool.layout.grounding, pool.start, goal)
        pool.budget.note("keeping clear", found)
        candidate = pool.add(found, goal, Condition())
        if candidate:
            return [candidate]
    return []


def _polished(pool: Pool, candidates: list[Candidate]) -> list[Candidate]:
    """The best one's errands were added one at a time, so they may cost less if planned together."""
    best = candidates[0]
    if best.optimal or best.goal == pool.task.goal:
        return candidates
    pool.budget.note("choice", f"cost {best.cost:.10g}; it is planned again as a whole")
    polished = pool.solve(best.goal, best.errands, best)
    return _rank(pool, [*candidates, polished], best) if polished else candidates


def _rank(pool: Pool, candidates: Sequence[Candidate], safe: Candidate) -> list[Candidate]:
    """The cheapest for each state, by their close outlooks.

    With no time for those the order stays, unless only they could tell whether `safe` is safer than the others.
    """
    states = list(dict.fromkeys(candidate.state for candidate in candidates))
    distinct = list(map(pool.best_for, states))
    if len(distinct) == 1:
        return distinct
    forecast = pool.forecast
    with pool.budget.share("ranking", 0.6):
        is_clear = forecast.is_clear([candidate.cost + candidate.delay for candidate in distinct], states)
        distinct = ranked(distinct, forecast.rough(states) if is_clear else forecast.close(states))
        pool.budget.note("ranking", f"{len(distinct)} candidates; the best costs {distinct[0].cost:.10g}")
        return distinct
    return distinct if forecast.is_rough_safe else [pool.best_for(safe.state)]
