"""How far a plan has got, from the reports on it and from what was observed since it was made."""

from collections.abc import Iterable
from contextlib import suppress
from itertools import accumulate, pairwise
from typing import NamedTuple

from courteous.domains.grounding.grounding import InvalidPlanError
from courteous.domains.grounding.numeric import value_of, with_value
from courteous.domains.grounding.states import Condition, Plan, State, union
from courteous.domains.pddl.atoms import is_reading, unspell
from courteous.domains.scenarios.layout import Layout
from courteous.planners.diagnosis.state_completion import StateCompletion
from courteous.planners.execution.ledger import Pending, Rewound
from courteous.system.errors import InputError


class Rest(NamedTuple):
    """What is left of a plan."""

    start: State
    plan: Plan
    end: State


class Progress:
    def __init__(self, layout: Layout) -> None:
        self._layout = layout
        self._grounding = layout.grounding
        self.completion = StateCompletion(layout)

    def robots(self, robot: str, plan: Iterable[str]) -> frozenset[str]:
        """A task's own, and those that its actions name."""
        return self._layout.fleet.members.intersection(name for call in plan for name in unspell(call)[1:]) | {robot}

    def crew(self, pending: Pending) -> frozenset[str]:
        return self.robots(pending.robot, pending.plan).union(pending.begun_by)

    def with_course(self, pending: Pending, state: State) -> Pending:
        """With what each of its further actions will change. It is left as it is if it cannot run from this state."""
        rest = self.rest(pending, state, is_sure=True)
        if not rest:
            return pending
        facts = [set(self._grounding.spell(each)) for each in (state, *self.states(rest)[1:])]
        course = tuple((tuple(sorted(new - old)), tuple(sorted(old - new))) for old, new in pairwise(facts))
        return pending.but(course=pending.course[: pending.executed] + course)

    def start(self, pending: Pending, state: State) -> State:
        """The state in which its next action is to run."""
        return self._begun(pending, self._rewound(pending, state))

    def states(self, rest: Rest) -> list[State]:
        """Before its first action, and after each."""
        return list(
            accumulate(rest.plan, lambda each, action: self._grounding.replay(each, [action]), initial=rest.start)
        )

    def rest(self, pending: Pending, state: State, is_sure: bool) -> Rest | None:
        """None if it cannot run. An observation may show that more actions have run than were reported.

        Someone else may have put a thing where the plan would, so only a sight of the robot itself `is_sure`.
        """
        state = self._rewound(pending, state)
        starts = [(pending.executed, self._begun(pending, state))]
        last = pending.released if pending.is_dispatched and is_sure else len(pending.plan)
        robots = self.crew(pending) if any(pending.seen) else frozenset()
        for step, changes in enumerate(pending.course[:last] if robots else (), 1):
            sides = zip(changes, pending.seen, strict=True)
            signs = [unspell(atom) for side, seen in sides for atom in side if atom in seen]
            if is_sure:
                signs = [atom for atom in signs if not is_reading(atom) and not robots.isdisjoint(atom)]
            if step > pending.executed and signs:
                forced, off_course = self._forced(pending, state, step)
                if not off_course.unmet(forced) and not self._clashes(forced, state):
                    starts.append((step, forced))
        for step, start in starts:
            with suppress(InvalidPlanError):
                return Rest(start, *self._grounding.run(start, pending.plan[step:]))
        return None

    def advanced(self, pending: Pending, state: State, executed: int) -> tuple[Pending, State]:
        """Once so many of its actions have run. If what was observed since contradicts them, that has the last word."""
        if executed <= pending.executed:
            return pending, state
        after = self._after(pending, self._rewound(pending, state), executed)

        # A reading that shows still later actions stays in the state.
        rewound = []
        for each, fluent in self._fluents(pending.rewound):
            if each.step > executed:
                rewound.append(each.but(value=value_of(after, fluent)))
                after = with_value(after, fluent, value_of(state, fluent))
        released = max(executed, pending.released)
        return pending.but(executed=executed, released=released, rewound=tuple(rewound), failures=0), after

    def changed_so_far(self, pending: Pending) -> int:
        """The atoms that its reported actions were planned to change."""
        steps = pending.course[: pending.executed]
        return self._set(atom for step in steps for side in step for atom in side) & ~self._grounding.numeric

    def _after(self, pending: Pending, state: State, executed: int) -> State:
        with suppress(InvalidPlanError):
            return self._grounding.run(self._begun(pending, state), pending.plan[pending.executed : executed])[1]
        waits = bool(pending.waits_for) and executed > pending.released
        if waits or len(pending.course) < executed:
            why = f"it waits for {', '.join(pending.waits_for)}" if waits else "of what was observed"
            raise InputError(f"the plan of {pending.robot} cannot have got that far, because {why}")
        forced, off_course = self._forced(pending, state, executed)
        return self.completion.reconciled(state, forced, off_course)

    def _begun(self, pending: Pending, state: State) -> State:
        return state if pending.is_begun else self._layout.dynamics.begin(pending.robot, state)

    def _rewound(self, pending: Pending, state: State) -> State:
        for each, fluent in self._fluents(pending.rewound):
            state = with_value(state, fluent, each.value)
        return state

    def _fluents(self, rewound: Iterable[Rewound]) -> list[tuple[Rewound, int]]:
        """Without those whose objects are gone."""
        fluents = self._grounding.fluents
        return [(each, fluents[unspell(each.term)]) for each in rewound if unspell(each.term) in fluents]

    def _forced(self, pending: Pending, state: State, executed: int) -> tuple[State, Condition]:
        """The state with the planned effects of so many actions, and the observations that none of them explains."""
        grounding = self._grounding
        forced = state
        for added, deleted in pending.course[pending.executed : executed]:
            forced = forced & ~(self._set(deleted) & ~grounding.numeric) & ~self._numbers(added) | self._set(added)

        # A meter knows better than the plan, unless its reading has been placed on the plan's course.
        placed = union(grounding.numbers[unspell(each.term)] for each, _ in self._fluents(pending.rewound))
        read = self._numbers(pending.seen[0]) & ~placed
        true, false = (
            self._set(set(seen).difference(*(step[side] for step in pending.course[:executed]))) & ~grounding.numeric
            for side, seen in enumerate(pending.seen)
        )
        return forced & ~read | state & read, Condition(true & state, false & ~state)

    def _numbers(self, atoms: Iterable[str]) -> int:
        """All the atoms of the numbers that these are readings of."""
        own = self._set(atoms)
        return union(each for each in self._grounding.numbers.values() if each & own)

    def _clashes(self, forced: State, state: State) -> bool:
        groups = self._layout.mutexes.all
        return bool(((groups.counts(forced) > 1) & (groups.counts(state) <= 1)).any())

    def _set(self, atoms: Iterable[str]) -> int:
        return self._grounding.state(filter(self._grounding.knows, map(unspell, atoms)))
