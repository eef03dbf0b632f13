"""Keeps robots within reach of a refill. A supply is a number that work uses up, such as a battery's charge.

A search adds the refills that its own goal needs. It does not see that its plan ends too far from a charger for any
later job, so such a plan gets a detour.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence

from courteous.domains.grounding.states import Action, Goal, Plan, State, plan_cost
from courteous.domains.scenarios.layout import Layout
from courteous.planners.anticipation.errands.refilling import refill_goal, refilling
from courteous.planners.anticipation.errands.refills import refills, supplies
from courteous.planners.outcomes import Outcome
from courteous.planners.scheduling.crews import Crews
from courteous.planners.scheduling.options import ticks
from courteous.planners.scheduling.windows import Windows
from courteous.system.memo import Memo


class Recharging:
    def __init__(self, layout: Layout, crews: Crews, windows: Windows) -> None:
        self._windows = windows
        self._layout = layout
        self._crews = crews
        self.refills = Memo(self._find_refills, 256)
        """For a robot: the actions that refill each of its supplies, by the bits of that number."""
        self._way = Memo(self._find_way, 2**12)

    def is_stranded(self, robot: str, state: State, time: int) -> bool:
        return any(self._way_at(robot, number, state, time) is None for number in self.refills(robot))

    def is_refill(self, robot: str, action: Action) -> bool:
        return bool(action.updates) and any(
            action.call == each.call for own in self.refills(robot).values() for each in own
        )

    def detours(
        self, robot: str, start: State, time: int, plan: Plan, finish: Callable[[State], Plan | None], most: int
    ) -> Iterator[Plan]:
        """Plans that leave this one for a refill, at the start or at the `most` steps from which one is nearest.

        It starts at `time`. `finish` plans the rest of the job.
        """
        grounding = self._layout.grounding
        moments = [(start, time)]
        for action in plan if self.refills(robot) else ():
            state, time = moments[-1]
            moments.append((grounding.replay(state, [action]), time + self._ticks([action])))
        for number, actions in self.refills(robot).items():
            found = {step: self._way_at(robot, number, *moment) for step, moment in enumerate(moments)}
            ways = {step: way for step, way in found.items() if way is not None}
            nearest = sorted(ways.keys() - {0}, key=lambda step: (plan_cost(ways[step]), -step))[:most]
            for step in filter(ways.__contains__, (0, *nearest)):
                for state, detour in refilling(grounding, moments[step][0], ways[step], actions, number):
                    rest = finish(state)
                    if rest is not None:
                        yield grounding.plan(start, (action.call for action in plan[:step] + detour + rest))

    def _way_at(self, robot: str, number: int, state: State, time: int) -> Plan | None:
        """To a refill that is still open on arrival. It begins with the events until then."""
        events: Plan = ()
        while True:
            way = self._way(robot, number, self._layout.grounding.replay(state, events))
            if not way.solved:
                return None
            due = self._windows.until(time + self._ticks(way.plan), state)
            if len(due) <= len(events):
                return events + way.plan
            events = due

    def _ticks(self, plan: Iterable[Action]) -> int:
        return ticks(sum(map(self._layout.duration, plan)))

    def _find_refills(self, robot: str) -> Mapping[int, Sequence[Action]]:
        layout = self._layout
        if not layout.grounding.numeric:
            return {}
        actions = self._crews.solver([robot]).actions
        used_up = supplies(layout, actions)
        found = {term: rows for term, rows in refills(layout, actions).items() if term in used_up}
        return {layout.grounding.numbers[term]: [actions[row] for row in rows] for term, rows in found.items()}

    def _find_way(self, robot: str, number: int, state: State) -> Outcome:
        goal: Goal = refill_goal(self.refills(robot)[number])
        return self._crews.solver([robot]).first_plan(state, goal)
