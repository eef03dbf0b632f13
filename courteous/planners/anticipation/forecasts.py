"""What the end states of one decision hold in store for the robots whose future counts."""

import math
from collections.abc import Iterable, Mapping, Sequence
from itertools import compress, islice
from typing import NamedTuple, Protocol

import numpy as np

from courteous.domains.grounding.states import State
from courteous.planners.anticipation.config import LONG_RUN, SCREENING
from courteous.planners.anticipation.lookahead import Estimates, Estimator, Lookahead
from courteous.planners.anticipation.rollouts import Rollouts
from courteous.planners.budget import Budget
from courteous.system.arrays import Floats


class Outlook(NamedTuple):
    risk: float  # the expected failures, where the scenario gives them no price. No saving outweighs one
    later: float  # the sum of the robots' values
    shares: Sequence[float] = ()  # those values


class Stake(NamedTuple):
    """A robot whose future counts."""

    lookahead: Lookahead
    estimator: Estimator | None  # with none, lookahead gives its future cost


class Value(Protocol):
    """What a state is worth to each robot whose future counts: a weight times its future cost, plus the rest."""

    @property
    def weights(self) -> Floats: ...

    def rest(self, states: Sequence[State]) -> Floats: ...


class Horizon(NamedTuple):
    """The value that looks one task ahead."""

    weights: Floats

    def rest(self, states: Sequence[State]) -> Floats:
        return np.zeros((len(states), len(self.weights)))


class Terms(NamedTuple):
    """What a forecast is made on."""

    is_failure_priced: bool
    work_weight: float  # what the plan's own cost counts for
    allowance: float  # of work, for the first round's screening


class Forecast:
    """Many states are screened by a rough outlook, and the best few are ranked by a close one.

    With `rollouts`, the value is only a first guess, which the two `learn_` methods replace.
    """

    def __init__(
        self, stakes: Mapping[str, Stake], value: Value, terms: Terms, budget: Budget, rollouts: Rollouts | None = None
    ) -> None:
        self.robots = tuple(stakes)
        self._stakes = list(stakes.values())
        self._value = value
        self._terms = terms
        self._budget = budget
        self._rollouts = rollouts
        self._share = rollouts.share if rollouts else 1.0
        self._is_priced = terms.is_failure_priced
        self._is_needed = (value.weights != 0).tolist()  # by robot, whether its future cost counts
        self._searches = any(stake.estimator is None for stake in compress(self._stakes, self._is_needed))
        self._work = 0
        self._anchor: State | None = None
        self._doubtful: set[State] = set()  # from which some task may have a plan that was not found
        self._futures: dict[State, list[float]] = {}  # by robot
        self._risks: dict[State, float] = {}
        self._is_fitted = False
        self.known: dict[State, Outlook] = {}
        """The rough outlooks so far."""

    @property
    def needs_close_look(self) -> bool:
        return not self._is_priced or self._searches or self._rollouts is not None

    @property
    def is_rough_safe(self) -> bool:
        """Whether rough outlooks see every failure that must not be traded."""
        return self._is_priced or (all(self._is_needed) and not any(stake.estimator for stake in self._stakes))

    @property
    def work_per_state(self) -> float:
        """Of the rough outlooks so far."""
        return self._work / max(1, len(self.known))

    def rough(self, states: Sequence[State]) -> list[Outlook]:
        new = [state for state in dict.fromkeys(states) if state not in self.known]
        if new:
            self._budget.check()
            before = self._budget.work
            self.known.update(zip(new, self._rough(new), strict=True))
            self._work += self._budget.work - before
        return [self.known[state] for state in states]

    def is_known_safe(self, state: State) -> bool:
        """Whether lookahead has found a plan for every coming task from there."""
        return self._searches and all(self._is_needed) and self._risks.get(state) == 0

    def most_to_save(self, state: State) -> float:
        """An errand cannot save more than there is to pay, unless it averts a failure."""
        [outlook] = self.rough([state])
        if outlook.risk:
            return math.inf
        return self._hoped_for(state) if self._rollouts else outlook.later

    def learn_from_leads(self, costs: Mapping[State, float]) -> None:
        """Fits the value around the anchor and the most hopeful of these screened ends, which have these costs."""

        def hopeful_total(state: State) -> tuple[float, float]:
            return self.known[state].risk, costs[state] + self._hoped_for(state)

        if self._rollouts and not self._is_fitted and self._anchor is not None and costs:
            hopeful = sorted(costs, key=hopeful_total)[: LONG_RUN.ends]
            self._adopt(self._rollouts.around_leads(self._anchor, hopeful, self))

    def learn_from_finalists(self, states: Sequence[State]) -> None:
        """Fits the value again, with all of these among its rows. Every outlook may change."""
        if self._rollouts:
            self._adopt(self._rollouts.around_finalists(self._anchored(states), states, self))

    def screen(self, states: Iterable[State], share: float) -> list[State]:
        """Finds the rough outlooks of the first states, as many as this share of the work pays for, and lists those."""
        screened: list[State] = []
        waiting = iter(states)
        first_work = self._work
        allowed = share * self._terms.allowance
        while (spent := self._work - first_work) < allowed:
            batch = list(islice(waiting, self._batch_size(len(screened), spent, allowed)))
            if not batch:
                break
            self.rough(batch)
            screened += batch
        return screened

    def is_clear(self, costs: Sequence[float], states: Sequence[State]) -> bool:
        """Whether one of some plans leads by more than a close look could change."""
        self.rough(states)
        if not self._searches or not self.is_rough_safe or not self._doubtful.isdisjoint(states):
            return False
        return self._has_leader(costs, states, SCREENING.doubt)

    def may_be_misjudged(self, costs: Sequence[float], states: Sequence[State]) -> bool:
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
            elif not self._is_priced:
                risks += lookahead.risks(states, budget, anchor)
        budget.check()
        return self._outlooks(states, futures, risks)

    def wants(self, state: State, facts: int) -> Floats:
        """For each fact, a guess at what the outlook would gain if it held."""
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
        next_cost = sum(self._futures[state]) * self._share
        return LONG_RUN.hope * next_cost / self._terms.work_weight

    def _adopt(self, value: Value | None) -> None:
        if value is None:
            return
        self._value = value
        self._is_fitted = True
        states = list(self.known)
        self.known = dict(zip(states, self._rough(states), strict=True))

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
        return estimates.values if self._is_priced else estimates.work

    def _batch_size(self, done: int, spent: float, allowed: float) -> int:
        if not self._searches:
            return SCREENING.largest_batch
        affordable = (allowed - spent) * done / spent if spent else SCREENING.caution**2 * done
        return int(min(SCREENING.largest_batch // 2, max(SCREENING.first_batch, affordable / SCREENING.caution)))

    def _outlooks(self, states: Sequence[State], futures: Floats, risks: Floats) -> list[Outlook]:
        shares = (self._value.weights * futures + self._value.rest(states)) / self._terms.work_weight
        counted = np.zeros(len(risks)) if self._is_priced else risks.round(12)
        return list(map(Outlook, counted.tolist(), shares.sum(axis=1).tolist(), shares.tolist()))
