"""What the end states of one decision hold in store for the robots whose future counts."""

from collections.abc import Callable, Iterable, Sequence
from itertools import compress, islice
from typing import NamedTuple

import numpy as np

from courteous.domains.grounding.states import State
from courteous.planners.anticipation.config import SCREENING
from courteous.planners.anticipation.lookahead import Estimator, Lookahead
from courteous.planners.budget import Budget
from courteous.system.arrays import Floats


class Outlook(NamedTuple):
    risk: float  # the expected failures, where the scenario gives them no price. No saving outweighs one
    later: float  # the weighted sum of the future costs, with the long-run table if there is one


class Stake(NamedTuple):
    """A robot whose future counts."""

    weight: float
    lookahead: Lookahead
    estimator: Estimator | None  # with none, lookahead gives its future cost


class Forecast:
    """Many states are screened by a rough outlook, and the best few are ranked by a close one."""

    def __init__(
        self,
        stakes: Sequence[Stake],
        table: Callable[[State], float],
        is_failure_priced: bool,
        budget: Budget,
        actions: int,
    ) -> None:
        self._stakes = stakes
        self._table = table
        self._is_priced = is_failure_priced
        self._budget = budget
        self._searches = any(stake.weight and not stake.estimator for stake in stakes)
        self._allowance = min(SCREENING.work + SCREENING.work_per_action * actions, SCREENING.most_work)
        self._work = 0
        self._anchor: State | None = None
        self._doubtful: set[State] = set()  # from which some task may have a plan that was not found
        self.known: dict[State, Outlook] = {}
        """The rough outlooks so far."""

    @property
    def needs_close_look(self) -> bool:
        return not self._is_priced or self._searches

    @property
    def is_rough_safe(self) -> bool:
        """Whether rough outlooks see every failure that must not be traded."""
        return self._is_priced or all(stake.weight and not stake.estimator for stake in self._stakes)

    def rough(self, states: Sequence[State]) -> list[Outlook]:
        new = [state for state in dict.fromkeys(states) if state not in self.known]
        if new:
            self._budget.check()
            before = self._budget.work
            self.known.update(zip(new, self._rough(new), strict=True))
            self._work += self._budget.work - before
        return [self.known[state] for state in states]

    def screen(self, states: Iterable[State], share: float) -> list[tuple[State, Outlook]]:
        """The rough outlooks of the first states, as many as this share of the decision's work pays for."""
        screened: list[tuple[State, Outlook]] = []
        waiting = iter(states)
        first_work = self._work
        allowed = share * self._allowance
        while (spent := self._work - first_work) < allowed:
            batch = list(islice(waiting, self._batch_size(len(screened), spent, allowed)))
            if not batch:
                break
            screened += zip(batch, self.rough(batch), strict=True)
        return screened

    def is_clear(self, costs: Sequence[float], states: Sequence[State]) -> bool:
        """Whether one of some plans leads by more than a close look could change."""
        outlooks = self.rough(states)
        if not self._searches or not self.is_rough_safe or not self._doubtful.isdisjoint(states):
            return False
        totals = [(outlook.risk, cost + outlook.later) for cost, outlook in zip(costs, outlooks, strict=True)]
        best = totals.index(min(totals))
        return all(
            risk > totals[best][0]
            or total - totals[best][1] > SCREENING.doubt * abs(outlook.later - outlooks[best].later)
            for number, ((risk, total), outlook) in enumerate(zip(totals, outlooks, strict=True))
            if number != best
        )

    def close(self, states: Sequence[State]) -> list[Outlook]:
        """With proofs where they come cheap. What is learnt cannot tell a failure from a cost, so lookahead does."""
        budget = self._budget.part()
        anchor = self._anchored(states)
        risks = np.zeros(len(states))
        if self._searches:
            later = np.array(list(map(self._table, states)))
        else:
            later = np.array([outlook.later for outlook in self.rough(states)])
        for weight, lookahead, _ in self._stakes:
            if weight and self._searches:
                estimates = lookahead.compared(states, budget, anchor)
                later += weight * estimates.values
                risks += estimates.risks
            elif not self._is_priced:
                risks += lookahead.estimates(states, budget, anchor).risks
        budget.check()
        return self._outlooks(risks, later)

    def wants(self, state: State, facts: int) -> Floats:
        """For each fact, a guess at what the outlook would gain if it held."""
        total = np.zeros(facts)
        for weight, lookahead, _ in self._stakes:
            if lookahead.coming.tasks:
                total += (weight or 1.0) * lookahead.coming.survey(state).wants
        return total

    def _anchored(self, states: Sequence[State]) -> State:
        """The first state that it was asked about, which is the myopic plan's."""
        if self._anchor is None:
            self._anchor = states[0]
        return self._anchor

    def _rough(self, states: Sequence[State]) -> list[Outlook]:
        anchor = self._anchored(states)
        risks = np.zeros(len(states))
        later = np.array(list(map(self._table, states)))
        for weight, lookahead, estimator in self._stakes:
            if weight and estimator:
                later += weight * np.asarray(estimator(states))
            elif weight:
                estimates = lookahead.estimates(states, self._budget, anchor)
                later += weight * estimates.values
                risks += estimates.risks
                self._doubtful.update(compress(states, estimates.has_unknown))
        return self._outlooks(risks, later)

    def _batch_size(self, done: int, spent: float, allowed: float) -> int:
        if not self._searches:
            return SCREENING.largest_batch
        affordable = (allowed - spent) * done / spent if spent else SCREENING.caution**2 * done
        return int(min(SCREENING.largest_batch // 2, max(SCREENING.first_batch, affordable / SCREENING.caution)))

    def _outlooks(self, risks: Floats, later: Floats) -> list[Outlook]:
        counted = np.zeros(len(risks)) if self._is_priced else risks.round(12)
        return list(map(Outlook, counted.tolist(), later.tolist()))
