"""What the end states of one decision hold in store for the robots whose future counts."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from courteous.domains.grounding.states import State
from courteous.planners.anticipation.lookahead import Estimator, Lookahead
from courteous.planners.budget import Budget, Effort
from courteous.system.kernels import Floats

_WORK = 1_000_000  # for the searches within the rough outlooks of a decision's first round
_WORK_PER_ACTION = 800  # and so much more for each ground action
_LARGEST_BATCH = 128  # the clock is read between batches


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
        stakes: Mapping[str, Stake],
        table: Callable[[State], float],
        is_failure_priced: bool,
        budget: Budget,
        actions: int,
    ) -> None:
        self._stakes, self._table, self._is_priced, self._budget = stakes.values(), table, is_failure_priced, budget
        self._searches = any(stake.weight and not stake.estimator for stake in self._stakes)
        self.known: dict[State, Outlook] = {}
        """The rough outlooks so far."""
        self._close: dict[State, Outlook] = {}
        self._work, self._allowance = 0, _WORK + _WORK_PER_ACTION * actions

    @property
    def needs_close_look(self) -> bool:
        return not self._is_priced or self._searches

    @property
    def is_rough_safe(self) -> bool:
        """Whether rough outlooks see every failure that must not be traded."""
        return self._is_priced or all(stake.weight and not stake.estimator for stake in self._stakes)

    def rough(self, states: Sequence[State]) -> list[Outlook]:
        if new := [state for state in dict.fromkeys(states) if state not in self.known]:
            self._budget.check()
            before, risks, later = self._budget.work, np.zeros(len(new)), np.array(list(map(self._table, new)))
            for weight, lookahead, estimator in self._stakes:
                if weight:
                    values, risk = (estimator(new), 0.0) if estimator else lookahead.estimates(new, self._budget)
                    later, risks = later + weight * np.asarray(values), risks + risk
            self.known.update(zip(new, map(self._outlook, risks.tolist(), later.tolist()), strict=True))
            self._work += self._budget.work - before
        return [self.known[state] for state in states]

    def screen(self, states: Sequence[State], share: float) -> list[Outlook]:
        """The rough outlooks of the first states, as many as this share of the decision's work pays for."""
        outlooks, first_work, allowed = list[Outlook](), self._work, share * self._allowance
        while len(outlooks) < len(states) and (spent := self._work - first_work) < allowed:
            affordable = (allowed - spent) * len(outlooks) // spent if spent else 8 * len(outlooks)
            size = min(_LARGEST_BATCH // 2, max(2, affordable)) if self._searches else _LARGEST_BATCH
            outlooks += self.rough(states[len(outlooks) :][: int(size)])
        return outlooks

    def close(self, state: State) -> Outlook:
        """With proofs where they come cheap. What is learnt cannot tell a failure from a cost, so lookahead does."""
        if state not in self._close:
            budget, risk = self._budget.part(), 0.0
            later = self._table(state) if self._searches else self.rough([state])[0].later
            for weight, lookahead, _ in self._stakes:
                if weight and self._searches:
                    label = lookahead.label(state, Effort.RANK, budget)
                    risk, later = risk + label.risk, later + weight * label.value
                elif not self._is_priced:
                    risk += lookahead.estimates([state], budget)[1].item()
            budget.check()
            self._close[state] = self._outlook(risk, later)
        return self._close[state]

    def wants(self, state: State, facts: int) -> Floats:
        """For each fact, a guess at what the outlook would gain if it held."""
        total = np.zeros(facts)
        for stake in self._stakes:
            stake.lookahead.survey(state, wants := np.zeros(facts))
            total += (stake.weight or 1.0) * wants
        return total

    def _outlook(self, risk: float, later: float) -> Outlook:
        return Outlook(0.0 if self._is_priced else round(risk, 12), later)
