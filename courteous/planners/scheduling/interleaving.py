"""Lets a new job use fixtures in between the jobs that were planned before it: first come, first served.

Entered behind them, it would wait for the lift until their last ride is over. Here the options that are still to start
are scheduled again, the earliest first. Their order on all other atoms stays, and each gets the set-ups that it needs.
"""

import heapq
from collections.abc import Sequence
from operator import attrgetter

from courteous.domains.grounding.states import State
from courteous.planners.scheduling.fixtures import Fixtures
from courteous.planners.scheduling.options import SEPARATION, Option
from courteous.planners.scheduling.segmentation import Segmenter
from courteous.planners.scheduling.timetable import Slot, Timetable


class Interleaver:
    def __init__(self, fixtures: Fixtures, segmenter: Segmenter) -> None:
        self._fixtures = fixtures
        self._segmenter = segmenter

    def interleaved(
        self, start: State, timetable: Timetable, new: Sequence[Slot], free: int
    ) -> tuple[Timetable, State] | None:
        """`timetable` has the `new` slots, whose robot was `free` before them. None if they wait for no fixture."""
        since = self._first_wait(new, free)
        if since is None:
            return None
        by_start = sorted(timetable.slots, key=attrgetter("start"))
        state = start
        for slot in by_start:
            if slot.start < since:
                state = self._segmenter.after(state, slot.option)
        begun = Timetable(tuple(slot for slot in timetable.slots if slot.start < since))
        rest = self._without_set_ups([slot.option for slot in by_start if slot.start >= since])
        return self._earliest_first(begun, state, rest)

    def _first_wait(self, slots: Sequence[Slot], ready: int) -> int | None:
        """When the first of them that uses a fixture, and had to wait, was ready."""
        for start, end, option in slots:
            ready = max(ready, option.window.earliest)
            if start > ready + SEPARATION and option.uses & self._fixtures.atoms:
                return ready
            ready = end
        return None

    def _without_set_ups(self, options: Sequence[Option]) -> list[Option]:
        """Those that a robot makes for its very next action are found again, once it is that action's turn."""
        kept = []
        following: dict[frozenset[str], Option] = {}
        for option in reversed(options):
            user = following.get(option.actors)
            is_single = len(option.plan) == 1
            if not (user and user.plan and is_single and self._fixtures.is_set_up_for(option.plan[0], user.plan[0])):
                kept.append(option)
                following[option.actors] = option
        return kept[::-1]

    def _earliest_first(
        self, timetable: Timetable, state: State, options: Sequence[Option]
    ) -> tuple[Timetable, State] | None:
        """None if the options that are left cannot be fitted to the fixtures."""
        waits, followers = self._precedences(options)
        ready = [(0, number) for number, count in enumerate(waits) if not count]
        unfit: list[tuple[int, int]] = []
        while ready:
            known_start, number = heapq.heappop(ready)
            start = timetable.earliest_start(options[number])
            if start > known_start and ready and (start, number) > ready[0]:
                heapq.heappush(ready, (start, number))
                continue
            fitted = self._fitted(options[number], state)
            if fitted is None:
                unfit.append((start, number))
                continue

            timetable, _ = timetable.add(fitted, joins=False)
            for option in fitted:
                state = self._segmenter.after(state, option)
            for follower in followers[number]:
                waits[follower] -= 1
                if not waits[follower]:
                    heapq.heappush(ready, (start, follower))
            while unfit:
                heapq.heappush(ready, unfit.pop())
        return None if unfit else (timetable, state)

    def _precedences(self, options: Sequence[Option]) -> tuple[list[int], list[list[int]]]:
        """For each option, how many it must wait for whatever the fixtures, and which wait for it."""
        ordered = ~self._fixtures.atoms
        sets = [(option.classes, option.changes & ordered, option.uses & ordered) for option in options]
        waits = [0] * len(options)
        followers: list[list[int]] = [[] for _ in options]
        for later, (classes, changes, uses) in enumerate(sets):
            for earlier, (other_classes, other_changes, other_uses) in enumerate(sets[:later]):
                if changes & other_uses or other_changes & uses or classes & other_classes:
                    waits[later] += 1
                    followers[earlier].append(later)
        return waits, followers

    def _fitted(self, option: Option, state: State) -> list[Option] | None:
        timed = self._segmenter.windows.timed
        if option.initiation.within(~timed).holds(state):
            return [option]
        if not option.plan or option.uses & timed:
            return None
        refitted = self._fixtures.refitted(state, option.plan)
        return None if refitted is None else self._segmenter.cut_again(option, state, refitted[0])
