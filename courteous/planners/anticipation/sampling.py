"""Focused sampling: a greedy search over errands, each round adding the one that lowers the total most.

Some errands pay only together, as when one is on the way to another. So where none pays alone, the search gambles on
the subject with the most to save, and sees what that opens up.
"""

import math
from collections.abc import Collection, Sequence
from typing import NamedTuple

from courteous.domains.grounding.states import Condition, Goal, bits, union
from courteous.planners.anticipation.candidates import Candidate, Pool, total
from courteous.planners.anticipation.errands import Errands, Lead
from courteous.planners.budget import Effort
from courteous.planners.outcomes import is_below
from courteous.planners.settings import SamplingSettings
from courteous.system.kernels import Floats

_CASES = 8  # ways to meet the goal that are tried
_FOLLOW_UPS = 16  # errands in a round that are planned to follow the task
_KEPT = 3  # of a round's leads, as candidates
_SHORTLIST = 16  # subjects that stay in play after the first round
_RESCORED = 16  # leads in each later round: so many that did best before, and so many that are new
_LEAST_RETURN = 0.3  # of its price, that a gamble must save


class _Offer(NamedTuple):
    lead: Lead
    price: float  # what it adds to the plan's cost
    gain: float  # what it takes off the outlook


class FocusedSampler:
    def __init__(self, errands: Errands, settings: SamplingSettings) -> None:
        self._errands, self._settings = errands, settings

    def __call__(self, pool: Pool) -> None:
        goal, budget, first = pool.task.goal, pool.budget.part(), pool.first
        if len(goal.cases) > 1:
            cases = sorted(goal.cases, key=lambda case: case.unmet(pool.start).bit_count())
            for case in cases[: min(_CASES, self._settings.candidates - 1)]:
                own = Goal((case,), goal.axioms)
                outcome = pool.solver.solve(pool.start, own, Effort.RANK, budget)
                if pool.allows(first, pool.layout.grounding.replay(pool.start, outcome.plan), outcome.plan):
                    pool.add(outcome, own, Condition())
            pool.budget.work += budget.work
            pool.budget.note("other ways to the goal", f"{len(pool) - 1} found")
        _Climb(pool, self._errands, self._settings).run()


class _Climb:
    def __init__(self, pool: Pool, errands: Errands, settings: SamplingSettings) -> None:
        self._pool, self._errands, self._settings, self._subjects = pool, errands, settings, errands.subjects
        self._current = pool.ranked()[0]
        self._touched = self._subjects.of(union(action.writes for action in self._current.plan))
        self._gains: dict[int, float] = {}  # by the atoms that a lead changes

    def run(self) -> None:
        pool, served, in_play = self._pool, set[str](), {*self._subjects.about, ""} - self._pool.fence.subjects
        in_play -= self._subjects.things(pool.traffic.busy) - self._touched if pool.traffic else set()
        staked, may_gamble = set[str](), True  # the round after a gamble may not take it back
        for number in range(1, self._settings.candidates + 1):
            if len(served) >= self._settings.errands:
                in_play &= self._touched | served
            leads = self._leads(in_play - staked)
            offers = self._offers(self._likely(leads) if number > 1 else leads, share=1 / number**2)
            room = max(0, min(_KEPT, self._settings.candidates - len(pool)))
            found = [(self._errands.follow(pool, self._current, offer.lead), offer) for offer in offers[:room]]
            pool.budget.note(f"errands, round {number}", f"{len(leads)} ends, of which {len(offers)} save something")
            best, offer = min(found, key=lambda each: pool.total(each[0]), default=(None, None))
            staked = set()
            if pool.total(best) >= pool.total(self._current):
                offer, may_gamble = _gamble(offers) if may_gamble and room else None, False
                best = offer and self._errands.follow(pool, self._current, offer.lead)
                staked = {offer.lead.subject} if offer else staked
            if not (best and offer):
                return
            if number == 1:
                ordered = (each.lead.subject for each in sorted(offers, key=lambda each: each.price / 2 - each.gain))
                in_play &= {*list(dict.fromkeys(ordered))[:_SHORTLIST], *self._touched}
            self._current, served = best, served | {offer.lead.subject} - self._touched

    def _leads(self, in_play: Collection[str]) -> list[Lead]:
        """The most promising first, since there may not be work enough to score them all."""
        pool, current, errands = self._pool, self._current, self._errands
        [outlook] = pool.forecast.rough([current.state])
        # An errand cannot save more than there is to pay, unless it averts a failure.
        ceiling = pool.ceiling if outlook.risk else min(pool.ceiling, current.cost + current.delay + outlook.later)
        wants = pool.forecast.wants(current.state, 2 * self._subjects.everything.bit_length())
        leads = errands.woven(pool, current, [name for name in self._subjects.whereabouts if name in in_play], ceiling)
        leads = [lead for lead in leads if lead.end != current.end or is_below(lead.cost, current.cost)]
        if self._settings.errands:
            reached = Condition(union(lead.end for lead in leads), union(~lead.end for lead in leads))
            wanted = (each for each in errands.wanted(current.end, wants) if each.subject in in_play)
            left = (each for each in wanted if each.literals.also(reached) != reached)
            leads += errands.appended(pool, current, left, _FOLLOW_UPS)
            leads += errands.refilled(pool, current)
            if not self._gains:
                fixed = ~union(lead.end ^ current.end for lead in leads)
                leads += errands.avoided(pool, current, fixed, _FOLLOW_UPS)
            leads = [lead for lead in leads if lead.cost <= ceiling]
        else:
            leads = list(filter(self._only_moves, leads))
        leads = [lead for lead in leads if pool.allows(current, lead.end)]
        return _by_promise(leads, current, wants)[: self._settings.edits]

    def _likely(self, leads: Sequence[Lead]) -> list[Lead]:
        """An errand's price changes with the plan, but what it saves mostly does not."""
        pairs = [(lead, self._gains.get(self._change(lead))) for lead in leads]
        known = sorted((lead.cost - gain, n) for n, (lead, gain) in enumerate(pairs) if gain is not None and gain > 0)
        new = [lead for lead, gain in pairs if gain is None or not self._change(lead)]
        return [leads[n] for _, n in known[:_RESCORED]] + new[:_RESCORED]

    def _offers(self, leads: Sequence[Lead], share: float) -> list[_Offer]:
        """The leads that save anything, now or later, with the least total first."""
        pool, current, offers = self._pool, self._current, []
        [now] = pool.forecast.rough([current.state])
        states = [pool.layout.finish(pool.task, lead.end) for lead in leads]
        for lead, state, outlook in zip(leads, states, pool.forecast.screen(states, share), strict=False):
            gain = now.later - outlook.later if outlook.risk == now.risk else math.inf * (now.risk - outlook.risk)
            change, pool.weighed[state] = self._change(lead), min(lead.cost, pool.weighed.get(state, math.inf))
            self._gains[change] = max(gain, self._gains.get(change, gain))
            if gain > 0 or (lead.cost < current.cost and gain > -math.inf):
                offers.append((total(lead.cost, outlook), _Offer(lead, lead.cost - current.cost, gain)))
        return [offer for _, offer in sorted(offers, key=lambda each: (each[0], each[1].price))]

    def _change(self, lead: Lead) -> int:
        changed = lead.end ^ self._current.end
        return changed & ~self._subjects.core & ~self._subjects.numeric or changed

    def _only_moves(self, lead: Lead) -> bool:
        own = self._subjects.about[lead.subject] & ~self._subjects.whereabouts[lead.subject]
        return not (lead.end ^ self._current.end) & own & ~self._pool.layout.reset


def _gamble(offers: Sequence[_Offer]) -> _Offer | None:
    bets = [offer for offer in offers if offer.gain > 0 and offer.gain >= _LEAST_RETURN * offer.price]
    if not bets or len({offer.lead.subject for offer in offers}) < 2:
        return None
    subject = max(bets, key=lambda offer: offer.gain).lead.subject
    return next(offer for offer in bets if offer.lead.subject == subject)


def _by_promise(leads: Sequence[Lead], current: Candidate, wants: Floats) -> list[Lead]:
    def promise(lead: Lead) -> float:
        if lead.subject.startswith("("):  # a number, of which relaxed plans know little
            return math.inf
        return sum([wants.item(2 * atom + (lead.end >> atom & 1)) for atom in bits(lead.end ^ current.end)]) - lead.cost

    return sorted(leads, key=promise, reverse=True)
