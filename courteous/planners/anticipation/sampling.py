"""Focused sampling: a greedy search over errands, each round adding the one that lowers the total most.

Some errands pay only together, as when one is on the way to another. So where none pays alone, the search gambles on
the subject with the most to save, and sees what that opens up.
"""

import math
from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np

from courteous.domains.grounding.states import Condition, State, bits, union
from courteous.planners.anticipation.candidates import Candidate, Pool, total
from courteous.planners.anticipation.config import SAMPLING
from courteous.planners.anticipation.errands.catalogue import Errands
from courteous.planners.anticipation.errands.kinds import KINDS
from courteous.planners.anticipation.errands.leads import Lead, Round, follow
from courteous.planners.anticipation.errands.replanning import replanned
from courteous.planners.anticipation.forecasts import Outlook
from courteous.planners.budget import Effort
from courteous.planners.outcomes import is_below
from courteous.planners.settings import SamplingSettings
from courteous.system.arrays import Floats


class _Offer(NamedTuple):
    lead: Lead
    price: float  # what it adds to the plan's cost
    gain: float  # what it takes off the outlook


class FocusedSampler:
    def __init__(self, errands: Errands, settings: SamplingSettings) -> None:
        self._errands = errands
        self._settings = settings

    def __call__(self, pool: Pool) -> None:
        if len(pool.task.goal.cases) > 1:
            self._try_other_cases(pool)
        _HillClimb(pool, self._errands, self._settings).run()

    def first_leads(self, pool: Pool) -> list[Lead]:
        """Those of the first round, unscored, with the most promising first."""
        climb = _HillClimb(pool, self._errands, self._settings)
        return climb.leads(climb.in_play)

    def _try_other_cases(self, pool: Pool) -> None:
        goal = pool.task.goal
        budget = pool.budget.part()
        myopic = pool.first
        for case in self._nearest_cases(pool)[: min(SAMPLING.cases, self._settings.candidates - 1)]:
            pool.budget.check()
            outcome = pool.solver.solve(pool.start, goal.only(case), Effort.RANK, budget)
            if pool.allows(myopic, pool.layout.grounding.replay(pool.start, outcome.plan), outcome.plan):
                pool.add(outcome, goal.only(case), Condition())
        pool.budget.spend(budget.work)
        pool.budget.note("other ways to the goal", f"{len(pool) - 1} found")

    def _nearest_cases(self, pool: Pool) -> list[Condition]:
        """Those with the fewest unmet literals first, and one for each class of like things."""
        subjects = self._errands.subjects
        things = sorted(subjects.things(union(case.atoms for case in pool.task.goal.cases)))
        classes = self._errands.like_things(pool, pool.start, things)
        repeats = [{thing} for own in classes.values() for thing in own[1:]]
        cases = (case for case in pool.task.goal.cases if subjects.things(case.unmet(pool.start)) not in repeats)
        return sorted(cases, key=lambda case: case.unmet(pool.start).bit_count())


class _HillClimb:
    def __init__(self, pool: Pool, errands: Errands, settings: SamplingSettings) -> None:
        self._pool = pool
        self._errands = errands
        self._settings = settings
        self._subjects = errands.subjects
        self._current = pool.ranked()[0]
        self._touched = self._subjects.of(union(action.writes for action in self._current.plan))
        self._gains: dict[int, float] = {}  # by the atoms that a lead changes
        self._like_things: dict[str, list[str]] = {}  # as in the latest round
        self._offered: dict[str, int] = {}  # the leads of each kind in that round, for the trace

        self.in_play = {*self._subjects.about, ""} - pool.fence.subjects
        if pool.traffic:
            self.in_play -= self._subjects.things(pool.traffic.busy) - self._touched

    def run(self) -> None:
        pool = self._pool
        served: set[str] = set()  # the subjects of its errands, but for those that the task touches
        staked: set[str] = set()  # that of a gamble, which the next round may not take back
        may_gamble = True
        for number in range(1, self._settings.candidates + 1):
            if len(served) >= self._settings.errands:
                self.in_play &= self._touched | served
            offers = self._round(number, self.in_play - staked)
            staked = set()

            room = max(0, min(SAMPLING.kept_leads, self._settings.candidates - len(pool)))
            best, offer = self._best_of(offers[:room])
            if pool.total(best) >= pool.total(self._current):
                # No errand pays alone.
                offer = _gamble(offers) if may_gamble and room else None
                if offer is None:
                    return
                may_gamble = False
                staked = {offer.lead.subject}
                best = follow(pool, self._errands, self._current, offer.lead)
            if best is None or offer is None:
                return

            if number == 1:
                self._shortlist(offers)
            served |= self._subjects_of(offer.lead) - self._touched
            self._current = best

    def _round(self, number: int, in_play: Collection[str]) -> list[_Offer]:
        leads = self.leads(in_play)
        offers = self._offers(self._likely(leads) if number > 1 else leads, share=1 / number**2)
        kinds = ", ".join(f"{kind} {count}" for kind, count in self._offered.items() if count)
        result = f"leads from {kinds or 'none'}; {len(leads)} may pay, and {len(offers)} save something"
        self._pool.budget.note(f"focused sampling, round {number}", result)
        return offers

    def _best_of(self, offers: Sequence[_Offer]) -> tuple[Candidate | None, _Offer | None]:
        """Adds them all to the pool."""
        found = [(follow(self._pool, self._errands, self._current, offer.lead), offer) for offer in offers]
        return min(found, key=lambda each: self._pool.total(each[0]), default=(None, None))

    def _shortlist(self, offers: Sequence[_Offer]) -> None:
        ordered = sorted(offers, key=lambda offer: offer.price / 2 - offer.gain)
        subjects = list(dict.fromkeys(offer.lead.subject for offer in ordered))[: SAMPLING.shortlist]
        alike = (thing for subject in subjects for thing in self._like_things.get(subject, ()))
        self.in_play &= {*subjects, *alike, *self._touched}

    def leads(self, in_play: Collection[str]) -> list[Lead]:
        """The most promising first, since there may not be work enough to score them all."""
        pool = self._pool
        current = self._current
        ceiling = min(pool.ceiling, current.cost + current.delay + pool.forecast.most_to_save(current.state))
        wants = pool.forecast.wants(current.state, 2 * self._subjects.atom_count)

        self._like_things = self._errands.like_things(pool, current.end, self._most_wanted(in_play, wants))
        leads = replanned(pool, current, list(self._like_things), ceiling, SAMPLING.replanning_work)
        leads = [lead for lead in leads if lead.end != current.end or is_below(lead.cost, current.cost)]
        self._offered = {"replanning": len(leads)}
        if self._settings.errands:
            this_round = Round(pool, self._errands, current, in_play, wants, not self._gains, (), ceiling)
            for name, kind in KINDS.items():
                more = list(kind(this_round._replace(found=tuple(leads))))
                self._offered[name] = len(more)
                leads += more
            leads = [lead for lead in leads if lead.cost <= ceiling and self._is_within_limit(lead)]
        else:
            leads = list(filter(self._only_moves, leads))
        leads = [lead for lead in leads if pool.allows(current, lead.end)]
        return _by_promise(leads, current, wants, self._subjects.numeric)[: self._settings.edits]

    def _most_wanted(self, in_play: Collection[str], wants: Floats) -> list[str]:
        """The things in play: those that the plan touches, and then those on which coming tasks would spend most."""
        subjects = self._subjects
        facts = np.flatnonzero(wants)
        things = subjects.things_of_atom.take(facts >> 1)
        spent = np.bincount(things.items, wants[facts][things.owners], len(subjects.names)).tolist()
        names = (name for name in subjects.whereabouts if name in in_play)
        return sorted(names, key=lambda name: (name not in self._touched, -spent[subjects.numbers[name]]))

    def _likely(self, leads: Sequence[Lead]) -> list[Lead]:
        """An errand's price changes with the plan, but what it saves mostly does not."""
        known = []
        new = []
        for lead in leads:
            change = self._change(lead)
            gain = self._gains.get(change)
            if gain is not None and gain > 0:
                known.append((lead.cost - gain, lead))
            if gain is None or not change:
                new.append(lead)
        known.sort(key=lambda each: each[0])
        return [lead for _, lead in known[: SAMPLING.rescored]] + new[: SAMPLING.rescored]

    def _offers(self, leads: Sequence[Lead], share: float) -> list[_Offer]:
        """The leads that save anything, now or later, with the least total first."""
        pool = self._pool
        current = self._current
        forecast = pool.forecast
        states = (pool.layout.dynamics.finish(pool.task, lead.end) for lead in leads)
        screened = list(zip(leads, forecast.screen(states, share), strict=False))
        costs: dict[State, float] = {}
        for lead, state in screened:
            costs[state] = min(lead.cost, costs.get(state, math.inf))
        forecast.learn_from_leads(costs)

        [now] = forecast.rough([current.state])
        offers = []
        for lead, state in screened:
            outlook = forecast.known[state]
            gain = _gain(now, outlook)
            change = self._change(lead)
            self._gains[change] = max(gain, self._gains.get(change, gain))
            if gain > 0 or (lead.cost < current.cost and gain > -math.inf):
                offers.append((total(lead.cost, outlook), _Offer(lead, lead.cost - current.cost, gain)))
        offers.sort(key=lambda each: (each[0], each[1].price))
        return [offer for _, offer in offers]

    def _subjects_of(self, lead: Lead) -> frozenset[str]:
        return lead.others | {lead.subject}

    def _is_within_limit(self, lead: Lead) -> bool:
        return not lead.others or len(self._subjects_of(lead) - self._touched) <= self._settings.errands

    def _change(self, lead: Lead) -> int:
        changed = lead.end ^ self._current.end
        return changed & ~self._subjects.core & ~self._subjects.numeric or changed

    def _only_moves(self, lead: Lead) -> bool:
        own = self._subjects.about[lead.subject] & ~self._subjects.whereabouts[lead.subject]
        return not (lead.end ^ self._current.end) & own & ~self._pool.layout.dynamics.reset


def _gain(before: Outlook, after: Outlook) -> float:
    return before.later - after.later if after.risk == before.risk else math.inf * (before.risk - after.risk)


def _gamble(offers: Sequence[_Offer]) -> _Offer | None:
    bets = [offer for offer in offers if offer.gain > 0 and offer.gain >= SAMPLING.least_return * offer.price]
    if not bets or len({offer.lead.subject for offer in offers}) < 2:
        return None
    subject = max(bets, key=lambda offer: offer.gain).lead.subject
    return next(offer for offer in bets if offer.lead.subject == subject)


def _by_promise(leads: Sequence[Lead], current: Candidate, wants: Floats, numeric: int) -> list[Lead]:
    def promise(lead: Lead) -> float:
        if lead.subject.startswith("("):  # a number, of which relaxed plans know little
            return math.inf
        changed = lead.end ^ current.end
        changed ^= changed & numeric
        return sum([wants.item(2 * atom + (lead.end >> atom & 1)) for atom in bits(changed)]) - lead.cost

    return sorted(leads, key=promise, reverse=True)
