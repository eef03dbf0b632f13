"""Focused sampling: scores many edited end states, and plans only the promising ones, errand by errand."""

import math
from collections import Counter
from collections.abc import Collection, Sequence
from functools import partial
from typing import NamedTuple

from courteous.domains.ground.states import Condition, Goal, union
from courteous.planners.choice.candidates import Candidate, Pool
from courteous.planners.choice.errands import Errand, Errands
from courteous.planners.outcomes import Effort
from courteous.planners.settings import SamplingSettings

_CASES = 8  # ways to meet the goal that are tried
_TRIES = 6  # errands that are planned in a round
_TRIES_PER_SUBJECT = 2
_SHORTLIST = 24  # errands that are scored again in later rounds


class _Lead(NamedTuple):
    promise: float  # the future cost that it would save, less a lower bound on its price
    gain: float
    errand: Errand


class FocusedSampler:
    def __init__(self, errands: Errands, settings: SamplingSettings) -> None:
        self._errands, self._settings = errands, settings

    def __call__(self, pool: Pool) -> None:
        [myopic] = pool.ranked()
        cases = sorted(pool.task.goal.cases, key=lambda case: case.unmet(pool.start).bit_count())[:_CASES]
        if len(cases) > 1:
            for case in cases[: self._settings.candidates]:
                pool.solve(Goal((case,), pool.task.goal.axioms), Condition())
        self._extend(pool, pool.ranked()[0])
        best = pool.ranked()[0]
        if not best.optimal and best is not myopic:
            pool.solve(best.goal, best.errands, Effort.POLISH)

    def _extend(self, pool: Pool, current: Candidate) -> None:
        """Add the best errand, and again, for as long as that lowers the total."""
        errands, settings = self._errands, self._settings
        touched = errands.subjects(union(action.writes for action in current.plan))
        goal = pool.narrowed(current)
        options = errands.undone(current.end)
        if not settings.errands:
            options = [errand for errand in options if errand.is_placement]
        # A task that is beyond a quick search on its own is beyond it with errands too.
        is_hard, is_first_round = not pool.solver.solve(pool.start, goal, Effort.QUICK).solved, True
        while pool.solves < settings.candidates:
            if len(errands.subjects(current.errands.atoms) - touched) >= settings.errands:
                busy = touched | errands.subjects(current.errands.atoms)
                options = [errand for errand in options if errand.subject in busy]
            leads = self._leads(pool, current, goal, options, touched)
            if is_first_round:
                leads += self._leads(pool, current, goal, _combined(leads, options), touched)
            leads = sorted((lead for lead in leads if lead.gain > 0), key=lambda lead: -lead.promise)

            found, plan = [current], partial(pool.append, current) if is_hard else pool.solve
            # Bounds overprice a thing that is in hand anyway, so its errands are tried whatever they promise.
            for lead in _varied([x for x in leads if x.promise > 0 or x.errand.subject in touched], _TRIES):
                chosen = lead.errand.literals.also(current.errands.within(~_overruled(lead.errand)))
                if pool.solves < settings.candidates and (candidate := plan(goal.also(chosen), chosen)):
                    found.append(candidate)
            if (best := pool.ranked(found)[0]) is current:
                return
            current, is_first_round = best, False
            undone = [lead for lead in leads if lead.errand.literals.unmet(current.end)]
            options = [lead.errand for lead in _varied(undone, _SHORTLIST, per_subject=4)]

    def _leads(
        self, pool: Pool, current: Candidate, goal: Goal, options: Sequence[Errand], touched: Collection[str]
    ) -> list[_Lead]:
        layout, [now] = pool.layout, pool.later([current.state])
        priced = []
        for errand in options:
            if layout.grounding.meets(goal, edited := errand.edit(current.end)):
                price = pool.solver.lower_bound(current.end, errand.literals)
                if price < math.inf and (errand.subject in touched or current.cost + price <= pool.budget):
                    priced.append((price, errand, layout.finish(pool.task, edited)))
        priced = sorted(priced, key=lambda each: (each[1].subject not in touched, each[0]))[: self._settings.edits]
        gains = (now - later for later in pool.later([state for *_, state in priced]))
        return [_Lead(gain - price, gain, errand) for gain, (price, errand, _) in zip(gains, priced, strict=True)]


def _overruled(errand: Errand) -> int:
    return errand.literals.atoms | errand.cleared


def _combined(leads: Sequence[_Lead], options: Sequence[Errand]) -> list[Errand]:
    """Each useful switch, such as washing a dish, together with each new place for the same thing."""
    switches = [lead.errand for lead in leads if lead.gain > 0 and not lead.errand.is_placement]
    return [s.also(other) for s in switches for other in options if other.is_placement and other.subject == s.subject]


def _varied(leads: Sequence[_Lead], count: int, per_subject: int = _TRIES_PER_SUBJECT) -> list[_Lead]:
    """The first `count` leads, with only so many for any one subject."""
    seen: Counter[str] = Counter()
    varied = []
    for lead in leads:
        seen[lead.errand.subject] += 1
        if seen[lead.errand.subject] <= per_subject:
            varied.append(lead)
    return varied[:count]
