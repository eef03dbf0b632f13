"""The rule of anticipatory planning: of a task's plans, take the one with the least cost now plus future cost.

It rules out dead ends, finds a plan, improves it, looks for errands, ranks the candidates, and proves last. When time
is up, the best so far stands. The myopic plan is always a candidate, so by the estimates the choice is never worse.
"""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple

from courteous.domains.grounding.grounding import Grounding, InvalidPlanError
from courteous.domains.grounding.states import Condition, Goal, State, union
from courteous.planners.anticipation.candidates import Candidate, Pool, ranked
from courteous.planners.anticipation.config import SAMPLING
from courteous.planners.anticipation.forecasts import Outlook
from courteous.planners.budget import Effort, OutOfTimeError
from courteous.planners.outcomes import Outcome, Status
from courteous.planners.search.classical import verified
from courteous.planners.search.reasons import explained
from courteous.planners.search.transforms.subjects import Subjects

UNCHECKED = "no plan was yet known that leaves the robot able to go on"


class Decision(NamedTuple):
    status: Status
    candidates: tuple[Candidate, ...] = ()  # best first; none unless solved
    myopic: Candidate | None = None
    reason: str | None = None  # why there is no plan
    robots: tuple[str, ...] = ()  # whose future counted
    outlooks: Mapping[State, Outlook] = {}  # by which the candidates were ranked, as far as time allowed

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

    def undoes(self, grounding: Grounding, goal: Goal | None, before: State) -> bool:
        """Whether the chosen plan leaves a goal false that held `before`, and that the myopic one leaves true."""
        if goal is None or self.myopic is None or not grounding.meets(goal, before):
            return False
        return grounding.meets(goal, self.myopic.end) and not grounding.meets(goal, self.chosen.end)


class Sampling(NamedTuple):
    """How a decision looks beyond the myopic plan."""

    sampler: Callable[[Pool], None]
    safest_plan: Callable[[Pool], Candidate | None]
    keeps_finalists_only: bool  # else every plan that the sampler adds gets a close look


def decide(pool: Pool, sampling: Sampling | None, subjects: Subjects, is_hasty: bool) -> Decision:
    """With no sampling, no future counts. A hasty decision proves nothing, and ranks by rough outlooks."""
    goal = pool.task.goal
    try:
        safest = sampling.safest_plan(pool) if sampling and not is_hasty else None
    except OutOfTimeError:
        pool.budget.is_cut_short = True
        return Decision(Status.TIMEOUT, reason=UNCHECKED)

    first = pool.solver.solve(pool.start, goal, Effort.RANK if is_hasty else Effort.IMPROVE, pool.budget)
    if safest and not first.solved:
        first = (safest.parent or safest).outcome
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
    if safest and not pool.forecast.is_known_safe(candidates[0].state):
        candidates = _with_safest(pool, candidates, safest, myopic)
    outlooks = {**pool.forecast.known, **pool.final_outlooks}
    return Decision(Status.SOLVED, tuple(candidates), myopic, robots=pool.forecast.robots, outlooks=outlooks)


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


def _with_safest(pool: Pool, candidates: list[Candidate], safest: Candidate, myopic: Candidate) -> list[Candidate]:
    """Its refill is ranked with the others, since estimators may miss the need. With no time left, it leads."""
    refilled = pool.add(safest.outcome, safest.goal, safest.errands, myopic) if safest.parent else None
    if refilled and not pool.budget.is_cut_short:
        candidates = _rank(pool, [*candidates, refilled], refilled)
    if not pool.budget.is_cut_short:
        return candidates
    alike = [candidate for candidate in candidates if candidate.state == safest.state]
    others = [candidate for candidate in candidates if candidate.state != safest.state]
    return [min([*alike, safest], key=lambda candidate: candidate.cost), *others]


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

    With no time for those the rough ones decide, unless only they could tell whether `safe` is safer than the others.
    """
    states = list(dict.fromkeys(candidate.state for candidate in candidates))
    distinct = list(map(pool.best_for, states))
    if len(distinct) == 1:
        return distinct
    forecast = pool.forecast
    pool.final_outlooks = {}
    with pool.budget.share("ranking", 0.6):
        costs = [candidate.cost + candidate.delay for candidate in distinct]
        outlooks = forecast.final(costs, states)
        pool.final_outlooks = dict(zip(states, outlooks, strict=True))
        distinct = ranked(distinct, outlooks)
        pool.budget.note("ranking", f"{len(distinct)} candidates; the best costs {distinct[0].cost:.10g}")
        return distinct
    if not forecast.is_rough_safe:
        return [pool.best_for(safe.state)]
    scored = [candidate for candidate in distinct if candidate.state in forecast.known]
    return ranked(scored, [forecast.known[candidate.state] for candidate in scored]) or distinct
