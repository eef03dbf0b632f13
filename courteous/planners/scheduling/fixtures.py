"""Fixtures, such as a lift or a door, which robots may use in any order.

A fixture is an atom that is no part of a goal, and names no robot and no thing. A set-up is an action that changes
fixtures and no other atom, as calling the lift does. Which set-ups a plan needs depends on who came before it.
"""

from collections.abc import Iterable

from courteous.domains.grounding.grounding import InvalidPlanError
from courteous.domains.grounding.states import Action, Condition, Goal, Plan, State, derive, union
from courteous.domains.pddl.atoms import Atom
from courteous.domains.scenarios.layout import Layout
from courteous.planners.scheduling.crews import Crews
from courteous.planners.search.transforms.subjects import Subjects
from courteous.system.memo import Memo


class Fixtures:
    def __init__(self, layout: Layout, subjects: Subjects, crews: Crews, reserved: int) -> None:
        """`reserved` are the atoms that goals read or events change."""
        self._layout = layout
        self._grounding = layout.grounding
        self._crews = crews
        self._reserved = reserved
        robots = layout.fleet.members
        atoms = enumerate(layout.grounding.atoms)
        of_robots = union(1 << number for number, atom in atoms if not robots.isdisjoint(atom[1:]))
        of_robots |= union(own for term, own in layout.grounding.numbers.items() if not robots.isdisjoint(term[1:]))
        self.of_robots = of_robots & ~subjects.of_things
        """The atoms that name a robot and no thing."""
        self.atoms = ~(reserved | of_robots | subjects.of_things | layout.grounding.numeric | layout.grounding.derived)
        """It has all bits above the grounding's too, which are for locks."""
        self._set_ups = Memo(self._find_set_ups, 2**12)

    def is_set_up(self, action: Action) -> bool:
        writes = action.writes & ~self._grounding.numeric
        return bool(writes) and not writes & ~self.atoms and not action.reads & self._reserved

    def is_set_up_for(self, action: Action, following: Action) -> bool:
        return bool(action.add & self.atoms & following.precondition.true) and self.is_set_up(action)

    def refitted(self, state: State, plan: Plan) -> tuple[Plan, State] | None:
        """With just the set-ups that it needs from here, and the state that it leads to. None if it cannot run."""
        refitted: list[Action] = []
        for action, following in zip(plan, (*plan[1:], None), strict=False):
            if following and self.is_set_up_for(action, following):
                continue
            step = self._run(state, [action.call]) or self._in_place_of(action, state)
            if step is None:
                return None
            refitted += step[0]
            state = step[1]
        return tuple(refitted), state

    def _in_place_of(self, action: Action, state: State) -> tuple[Plan, State] | None:
        """For one that cannot run as it is."""
        derived = derive(self._grounding.strata, state)
        if self.is_set_up(action) and action.applied(state, derived) == state:
            return (), state
        unmet = action.precondition.unmet(derived)
        if not unmet or unmet & ~self.atoms:
            return None
        set_ups = self._set_ups(action.call, action.precondition, state & self.atoms, state=state)
        return self._run(state, [*set_ups, action.call])

    def _run(self, state: State, calls: Iterable[Atom]) -> tuple[Plan, State] | None:
        try:
            return self._grounding.run(state, calls)
        except InvalidPlanError:
            return None

    def _find_set_ups(self, call: Atom, precondition: Condition, _fixtures: int, state: State) -> tuple[Atom, ...]:
        actor = self._layout.fleet.actor_in(call)
        plan = self._crews.solver([actor] if actor else []).first_plan(state, Goal((precondition,))).plan
        return tuple(action.call for action in plan) if all(map(self.is_set_up, plan)) else ()
