"""What the end states of one decision hold in store for the robots whose future counts."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from itertools import islice
from typing import NamedTuple

from courteous.domains.grounding.states import State
from courteous.planners.anticipation.config import SCREENING
from courteous.planners.budget import Budget
from courteous.system.arrays import Floats


class Outlook(NamedTuple):
    risk: float  # the expected failures, where the scenario gives them no price. No saving outweighs one
    later: float  # the sum of the robots' values
    shares: Sequence[float] = ()  # those values


class Terms(NamedTuple):
    """What a forecast is made on."""

    is_failure_priced: bool
    work_weight: float  # what the plan's own cost counts for
    allowance: float  # of work, for the first round's screening


class Forecast(ABC):
    """Many states are screened by a rough outlook, and the best few are ranked by a close one."""

    named = 0
    """The atoms that known tasks ask about. A thing with one of them is like no other."""

    def __init__(self, robots: tuple[str, ...], terms: Terms, budget: Budget) -> None:
        self.robots = robots
        self._terms = terms
        self._budget = budget
        self._work = 0
        self.known: dict[State, Outlook] = {}
        """The rough outlooks so far."""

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

    @property
    @abstractmethod
    def needs_close_look(self) -> bool: ...

    @property
    @abstractmethod
    def is_rough_safe(self) -> bool:
        """Whether rough outlooks see every failure that must not be traded."""

    @abstractmethod
    def is_known_safe(self, state: State) -> bool:
        """Whether lookahead has found a plan for every coming task from there."""

    @abstractmethod
    def most_to_save(self, state: State) -> float:
        """An errand cannot save more than there is to pay, unless it averts a failure."""

    @abstractmethod
    def wants(self, state: State, facts: int) -> Floats:
        """For each fact, a guess at what the outlook would gain if it held."""

    @abstractmethod
    def learn_from_leads(self, costs: Mapping[State, float]) -> None:
        """Fits the value around the anchor and the most hopeful of these screened ends, which have these costs."""

    @abstractmethod
    def final(self, costs: Sequence[float], states: Sequence[State]) -> list[Outlook]:
        """The outlooks by which a few plans with these costs are ranked. They are as close as the choice needs."""

    @abstractmethod
    def _rough(self, states: Sequence[State]) -> list[Outlook]: ...

    def _revise(self) -> None:
        """Works the known outlooks out again, after the value has changed."""
        states = list(self.known)
        self.known = dict(zip(states, self._rough(states), strict=True))

    def _batch_size(self, done: int, spent: float, allowed: float) -> int:
        affordable = (allowed - spent) * done / spent if spent else SCREENING.caution**2 * done
        return int(min(SCREENING.largest_batch // 2, max(SCREENING.first_batch, affordable / SCREENING.caution)))
