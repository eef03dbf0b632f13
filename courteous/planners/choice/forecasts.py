"""What the end states of one decision hold in store for the robots whose future counts."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from courteous.domains.ground.states import State
from courteous.planners.budget import Budget, Effort
from courteous.planners.choice.future import Estimator, Lookahead
from courteous.system.kernels import Floats

_WORK = 1_000_000  # for the searches within the rough outlooks of a decision's first round
_WORK_PER_ACTION = 800  # and so much more for each ground action
_LARGEST_BATCH = 64


class Outlook(NamedTuple):
    risk: float  # the expected failures, where the scenario gives them no price. No saving outweighs one
    later: float  # the horizon times the sum of the future costs


class Forecast:
    """Many states are screened by a rough outlook, and the best few are ranked by a close one."""

    def __init__(
        self,
        lookaheads: Mapping[str, Lookahead],
        estimators: Mapping[str, Estimator] | None,
        horizon: float,
        is_failure_priced: bool,
        budget: Budget,
        actions: int,
    ) -> None:
        """Future costs come from `estimators`, or with None from lookahead."""
        self._lookaheads, self._estimators, self._budget = lookaheads, estimators, budget
        self._horizon, self._is_priced = horizon, is_failure_priced
        self.known: dict[State, Outlook] = {}
        """The rough outlooks so far."""
        self._close: dict[State, Outlook] = {}
        self._work, self._allowance = 0, _WORK + _WORK_PER_ACTION * actions

    @property
    def needs_close_look(self) -> bool:
        return self._estimators is None or not self._is_priced

    def rough(self, states: Sequence[State]) -> list[Outlook]:
        if new := [state for state in dict.fromkeys(states) if state not in self.known]:
            self._budget.check()
            before = self._budget.work
            values, risks = totals = np.zeros((2, len(new)))
            for robot, lookahead in self._lookaheads.items():
                if self._estimators is None:
                    totals += lookahead.estimates(new, self._budget)
                else:
                    values += self._estimators[robot](new)
            self.known.update(zip(new, map(self._outlook, risks.tolist(), values.tolist()), strict=True))
            self._work += self._budget.work - before
        return [self.known[state] for state in states]

    def screen(self, states: Sequence[State], share: float) -> list[Outlook]:
        """The rough outlooks of the first states, as many as this share of the decision's work pays for."""
        outlooks, first_work = list[Outlook](), self._work
        while len(outlooks) < len(states) and (spent := self._work - first_work) < share * self._allowance:
            affordable = (share * self._allowance - spent) * len(outlooks) // spent if spent else 4 * len(outlooks)
            outlooks += self.rough(states[len(outlooks) :][: int(min(_LARGEST_BATCH, max(2, affordable)))])
        return outlooks

    def close(self, state: State) -> Outlook:
        """With proofs where they come cheap. Estimators cannot tell a failure from a cost, so lookahead tells that."""
        if state not in self._close:
            budget, lookaheads = self._budget.part(), self._lookaheads.values()
            if self._estimators is None:
                labels = [each.label(state, Effort.RANK, budget) for each in lookaheads]
                budget.check()
                outlook = self._outlook(sum(label.risk for label in labels), sum(label.value for label in labels))
            else:
                risks = () if self._is_priced else (each.estimates([state], budget)[1].item() for each in lookaheads)
                outlook = Outlook(self._outlook(sum(risks), 0.0).risk, self.rough([state])[0].later)
            self._close[state] = outlook
        return self._close[state]

    def wants(self, state: State, facts: int) -> Floats:
        """For each fact, a guess at what the outlook would gain if it held."""
        wants = np.zeros(facts)
        for lookahead in self._lookaheads.values():
            lookahead.survey(state, wants)
        return self._horizon * wants

    def _outlook(self, risk: float, value: float) -> Outlook:
        return Outlook(0.0 if self._is_priced else round(risk, 12), self._horizon * value)
