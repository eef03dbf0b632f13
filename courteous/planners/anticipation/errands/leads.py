"""Leads, which are plans with one more errand, and what every kind of errand is given to find them with."""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from functools import partial
from itertools import islice
from operator import add
from typing import NamedTuple

from courteous.domains.grounding.states import Goal, Plan, State, plan_cost, union
from courteous.planners.anticipation.candidates import Candidate, Pool
from courteous.planners.anticipation.errands.catalogue import Errand, Errands
from courteous.planners.outcomes import Outcome
from courteous.planners.search.batches import Strategy
from courteous.planners.search.best_first import RARELY, SearchConfig
from courteous.planners.search.classical import verified
from courteous.system.arrays import Floats

FOLLOW_UP = Strategy(
    narrow=SearchConfig(weight=1.7, period=RARELY, work=5_000, restarts=1),
    wide=SearchConfig(weight=3.0, period=RARELY, work=5_000),
    cases=1,
)
"""For one errand, of which a round plans dozens."""


class Lead(NamedTuple):
    """A candidate's plan with one more errand. There are hundreds, so the plan is written out only on demand."""

    subject: str
    cost: float
    end: State
    goal: Goal  # the case of the task's goal that it meets
    plan: Callable[[], Plan]
    others: frozenset[str] = frozenset()  # further subjects, if it is several errands in one


class Round(NamedTuple):
    """One step of focused sampling."""

    pool: Pool
    errands: Errands
    base: Candidate  # the best so far, to which an errand is to be added
    in_play: Collection[str]  # the subjects that errands may be about
    wants: Floats  # by fact, what its absence is expected to cost the coming tasks
    is_first: bool
    found: Sequence[Lead]  # by the kinds before this one
    ceiling: float  # no lead that costs more can pay

    @property
    def changed(self) -> int:
        """The atoms that some lead so far changes."""
        return union(lead.end ^ self.base.end for lead in self.found)


ErrandKind = Callable[[Round], Iterable[Lead]]


def follow(pool: Pool, errands: Errands, base: Candidate, lead: Lead) -> Candidate | None:
    """Adds a lead to the pool, once its plan has been replayed."""
    literals = errands.after_change(base.errands, base.end, lead.end)
    goal = lead.goal.also(literals)
    outcome = verified(Outcome.of(lead.plan(), optimal=False), pool.layout.grounding, pool.start, goal)
    return pool.add(outcome, goal, literals, base)


def planned(
    pool: Pool, errands: Errands, base: Candidate, start: State, before: Plan, wanted: Iterable[Errand], most: int
) -> list[Lead]:
    """For each of the first errands, a plan that begins with `before`, which ends in `start`."""
    grounding = pool.layout.grounding
    searcher, [whole] = pool.solver.views.searcher(start, [pool.task.goal])
    goal = next(each for each in map(whole.only, whole.cases) if grounding.meets(each, base.end))
    allowed = (errand for errand in _unique(wanted) if errands.allows(goal.cases[0], errand))
    chosen = list(islice(allowed, most))
    if not chosen:
        return []

    outcomes = searcher.plans(start, [goal.also(errand.literals) for errand in chosen], FOLLOW_UP, pool.budget)
    leads = []
    for errand, rest in zip(chosen, outcomes, strict=True):
        if rest.plan:
            end = grounding.replay(start, rest.plan)
            leads.append(
                Lead(errand.subject, plan_cost(before) + rest.cost, end, goal, partial(add, before, rest.plan))
            )
    return leads


def _unique(errands: Iterable[Errand]) -> Iterator[Errand]:
    """Lazily, since a large site has thousands and a round takes a few."""
    seen = set()
    for errand in errands:
        if errand not in seen:
            seen.add(errand)
            yield errand
