"""Windows: the times between which an action may start, if it uses an atom that timed literals change.

A plan holds the events that it waits for, so a state tells which have happened. An action must come after those, and
before the others, as far as they change what it uses.
"""

from collections import defaultdict
from typing import NamedTuple

from courteous.domains.grounding.grounding import Grounding
from courteous.domains.grounding.states import Action, Condition, Goal, Plan, State, union
from courteous.planners.scheduling.options import ANY_TIME, NEVER, SEPARATION, Window, ticks
from courteous.planners.scheduling.read_write_sets import ReadWriteSets


class Event(NamedTuple):
    time: int
    action: Action
    happened: int  # the atom which says so
    changes: int


class Windows:
    def __init__(self, grounding: Grounding, read_write_sets: ReadWriteSets) -> None:
        self._read_write_sets = read_write_sets
        self._names = grounding.problem.events
        self.events: list[Event] = []
        """By time."""
        for name, time in self._names.items():
            happened = 1 << grounding.index[name,]
            [action] = grounding.actions.named((name,))
            self.events.append(Event(ticks(time), action, happened, action.writes & ~happened))
        self.timed = union(event.changes for event in self.events)
        """The atoms that events change."""
        self.atoms = self.timed | union(event.happened for event in self.events)
        """Those, and the ones that say which events have happened."""

    def is_event(self, action: Action) -> bool:
        return action.call[0] in self._names

    def of_action(self, action: Action, state: State) -> Window:
        if not self.events:
            return ANY_TIME
        window = ANY_TIME
        for event, first, last in self._uses(action):
            window = window.within(_beside(event, state, first, last))
        return window

    def of_goal(self, atoms: int, state: State) -> Window:
        """For a check of these atoms, which takes no time."""
        window = ANY_TIME
        for event in self.events:
            if event.changes & atoms:
                window = window.within(_beside(event, state, 0, 0))
        return window

    def closing(self, action: Action, state: State) -> Event | None:
        """The event that ends the action's window."""
        pending = [(event.time - last, event) for event, _, last in self._uses(action) if not event.happened & state]
        return min(pending, key=lambda each: each[0])[1] if pending else None

    def until(self, time: int, state: State) -> Plan:
        """The events that are due by then, and have yet to happen in this state."""
        return tuple(event.action for event in self.events if event.time <= time and not event.happened & state)

    def without_past_events(self, plan: Plan, state: State) -> Plan:
        return tuple(action for action in plan if not self.is_event(action) or action.precondition.false & ~state)

    def without_idle_events(self, plan: Plan, goal: Goal) -> Plan:
        """Those that nothing in it depends on. They would close windows for the plans that are made after it."""
        if not self.events:
            return plan
        used = self._read_write_sets.basic(
            union(each.atoms for each in (*goal.cases, *(body for _, body in goal.axioms)))
        )
        kept = []
        for action in reversed(plan):
            if not self.is_event(action) or action.writes & used:
                sets = self._read_write_sets.of_call(action.call)
                used |= sets.reads | sets.writes
                kept.append(action)
        return tuple(reversed(kept))

    def settled(self, goal: Goal) -> Goal:
        """A goal must outlast all the events that change what it reads, since VAL judges it after the last."""
        if not self.events:
            return goal
        own = union(body.atoms for _, body in goal.axioms)
        cases = []
        for case in goal.cases:
            reads = self._read_write_sets.basic(case.atoms | own)
            cases.append(case.also(Condition(union(event.happened for event in self.events if event.changes & reads))))
        return Goal(tuple(cases), goal.axioms)

    def _uses(self, action: Action) -> list[tuple[Event, int, int]]:
        """Each event that bears on it, with the first and the last tick of the action at which that matters."""
        sets = self._read_write_sets.of_call(action.call)
        duration = ticks(action.duration or 0)
        offsets: defaultdict[int, list[int]] = defaultdict(list)
        for number, event in enumerate(self.events):
            if event.changes & (sets.at_start | sets.writes):
                offsets[number].append(0)
            if event.changes & (sets.at_end | sets.writes):
                offsets[number].append(duration)
        return [(self.events[number], own[0], own[-1]) for number, own in offsets.items()]


def _beside(event: Event, state: State, first: int, last: int) -> Window:
    if event.happened & state:
        return Window(max(0, event.time + SEPARATION - first), NEVER)
    return Window(0, event.time - SEPARATION - last)
