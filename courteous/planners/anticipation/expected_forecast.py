"""The forecast from the tasks that robots are expected to get, which is what there is to go by when none is known."""

import math
from collections.abc import Mapping, Sequence
from itertools import compress
from operator import mul
from typing import NamedTuple

import numpy as np

from courteous.domains.grounding.states import State
from courteous.planners.anticipation.config import LONG_RUN, SCREENING
from courteous.planners.anticipation.forecasts import Forecast, Outlook, Terms
from courteous.planners.anticipation.lookahead import Estimates, Estimator, Lookahead
from courteous.planners.anticipation.rollouts import Rollouts
from courteous.planners.anticipation.values import Value
from courteous.planners.budget import Budget
from courteous.system.arrays import Floats


class Stake(NamedTuple):
    """A robot whose future counts."""

    lookahead: Lookahead
    estimator: Estimator | None  # with none, lookahead gives its future cost


class ExpectedForecast(Forecast):
    """With `rollouts`, the value is only a first guess, which the two `learn_` methods replace."""

    def __init__(
        self, stakes: Mapping[str, Stake], value: Value, terms: Terms, budget: Budget, rollouts: Rollouts | None = None
    ) -> None:
        super().__init__(tuple(stakes), terms, budget)
        self._stakes = list(stakes.values())
        self._value = value
        self._rollouts = rollouts
        self._is_needed = (value.weights != 0).tolist()  # by robot, whether its future cost counts
        self._searches = any(stake.estimator is None for stake in compress(self._stakes, self._is_needed))
        self._anchor: State | None = None
        self._doubtful: set[State] = set()  # from which some task may have a plan that was not found
        self._futures: dict[State, list[float]] = {}  # by robot
        self._risks: dict[State, float] = {}
        self._is_fitted = False

    @property
    def needs_close_look(self) -> bool:
        return not self._terms.is_failure_priced or self._searches or self._rollouts is not None

    @property
    def is_rough_safe(self) -> bool:
        is_all_planned = all(self._is_needed) and not any(stake.estimator for stake in self._stakes)
        return self._terms.is_failure_priced or is_all_planned

    def is_known_safe(self, state: State) -> bool:
        return self._searches and all(self._is_needed) and self._risks.get(state) == 0

    def most_to_save(self, state: State) -> float:
        [outlook] = self.rough([state])
        if outlook.risk:
            return math.inf
        return self._hoped_for(state) if self._rollouts else outlook.later

    def learn_from_leads(self, costs: Mapping[State, float]) -> None:

        def hopeful_total(state: State) -> tuple[float, float]:
            return self.known[state].risk, costs[state] + self._hoped_for(state)

        if self._rollouts and not self._is_fitted and self._anchor is not None and costs:
            hopeful = sorted(costs, key=hopeful_total)[: LONG_RUN.ends]
            self._adopt(self._rollouts.around_leads(self._anchor, hopeful, self))

    def wants(self, state: State, facts: int) -> Floats:
        total = np.zeros(facts)
        for weight, (lookahead, _) in zip(self._value.weights / self._terms.work_weight, self._stakes, strict=True):
            if lookahead.coming.tasks:
                total += (weight or 1.0) * lookahead.coming.survey(state).wants
        return total

    def future_costs(self, states: Sequence[State]) -> Floats:
        """By quick plans or by estimators, with a row for each state and a column for each robot."""
        new = [state for state in states if state not in self._futures]
        if new:
            self._estimate(new)
        return np.array([self._futures[state] for state in states]).reshape(len(states), len(self._stakes))

    def final(self, costs: Sequence[float], states: Sequence[State]) -> list[Outlook]:
        if self._may_be_misjudged(costs, states):
            self.learn_from_finalists(states)
        return self.rough(states) if self._is_clear(costs, states) else self.close(states)

    def learn_from_finalists(self, states: Sequence[State]) -> None:
        """Fits the value again, with all of these among its rows. Every outlook may change."""
        if self._rollouts:
            self._adopt(self._rollouts.around_finalists(self._anchored(states), states, self))

    def _is_clear(self, costs: Sequence[float], states: Sequence[State]) -> bool:
        """Whether one of some plans leads by more than a close look could change."""
        self.rough(states)
        if not self._searches or not self.is_rough_safe or not self._doubtful.isdisjoint(states):
            return False
        return self._has_leader(costs, states, SCREENING.doubt)

    def _may_be_misjudged(self, costs: Sequence[float], states: Sequence[State]) -> bool:
        """Whether a further fit of the value could change which of some plans is best.

        Where no task is likely, neither is any follower, and a few more rows change only a close race.
        """
        if not self._rollouts:
            return False
        return (
            not self._is_fitted
            or self._rollouts.has_likely_tasks
            or not self._has_leader(costs, states, LONG_RUN.doubt)
        )

    def close(self, states: Sequence[State]) -> list[Outlook]:
        """With proofs where they come cheap. What is learnt cannot tell a failure from a cost, so lookahead does."""
        budget = self._budget.part()
        anchor = self._anchored(states)
        futures = np.zeros((len(states), len(self._stakes))) if self._searches else self.future_costs(states)
        risks = np.zeros(len(states))
        for column, (lookahead, _) in enumerate(self._stakes):
            if self._is_needed[column] and self._searches:
                estimates = lookahead.compared(states, budget, anchor)
                futures[:, column] = self._counted_costs(estimates)
                risks += estimates.risks
            elif not self._terms.is_failure_priced:
                risks += lookahead.risks(states, budget, anchor)
        budget.check()
        return self._outlooks(states, futures, risks)

    def _batch_size(self, done: int, spent: float, allowed: float) -> int:
        return super()._batch_size(done, spent, allowed) if self._searches else SCREENING.largest_batch

    def _has_leader(self, costs: Sequence[float], states: Sequence[State], doubt: float) -> bool:
        """Whether the best plan stays so if each gap between outlooks is wrong by this share."""
        outlooks = self.rough(states)
        totals = [(outlook.risk, cost + outlook.later) for cost, outlook in zip(costs, outlooks, strict=True)]
        best = totals.index(min(totals))
        return all(
            risk > totals[best][0] or total - totals[best][1] > doubt * abs(outlook.later - outlooks[best].later)
            for number, ((risk, total), outlook) in enumerate(zip(totals, outlooks, strict=True))
            if number != best
        )

    def _anchored(self, states: Sequence[State]) -> State:
        """The first state that it was asked about, which is the myopic plan's."""
        if self._anchor is None:
            self._anchor = states[0]
        return self._anchor

    def _hoped_for(self, state: State) -> float:
        """A guess at its long-run value, from the next task alone."""
        assert self._rollouts
        next_cost = sum(map(mul, self._futures[state], self._rollouts.shares.tolist()))
        return LONG_RUN.hope * next_cost / self._terms.work_weight

    def _adopt(self, value: Value | None) -> None:
        if value is None:
            return
        self._value = value
        self._is_fitted = True
        self._revise()

    def _rough(self, states: Sequence[State]) -> list[Outlook]:
        futures = self.future_costs(states)
        return self._outlooks(states, futures, np.array([self._risks[state] for state in states]))

    def _estimate(self, states: Sequence[State]) -> None:
        anchor = self._anchored(states)
        futures = np.zeros((len(states), len(self._stakes)))
        risks = np.zeros(len(states))
        for column, (lookahead, estimator) in compress(enumerate(self._stakes), self._is_needed):
            if estimator:
                futures[:, column] = estimator(states)
                continue
            estimates = lookahead.estimates(states, self._budget, anchor)
            futures[:, column] = self._counted_costs(estimates)
            risks += estimates.risks
            self._doubtful.update(compress(states, estimates.has_unknown))
        self._futures.update(zip(states, futures.tolist(), strict=True))
        self._risks.update(zip(states, risks.tolist(), strict=True))

    def _counted_costs(self, estimates: Estimates) -> Floats:
        """A failure with no price is in the risk, and so must not count as a cost too."""
        return estimates.values if self._terms.is_failure_priced else estimates.work

    def _outlooks(self, states: Sequence[State], futures: Floats, risks: Floats) -> list[Outlook]:
        shares = (self._value.weights * futures + self._value.rest(states)) / self._terms.work_weight
        counted = np.zeros(len(risks)) if self._terms.is_failure_priced else risks.round(12)
        return list(map(Outlook, counted.tolist(), shares.sum(axis=1).tolist(), shares.tolist()))
