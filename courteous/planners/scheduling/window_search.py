"""Finds a plan that keeps to the windows of timed literals, by best-first search with the planner as its heuristic.

A node has a time, and all events up to that time have happened. From each node, the planner's plan is followed against
the clock, and planned anew where it misses a window. A node's successors try what the planner had no reason to, such as
charging before the charger closes. With enough nodes, it finds any plan whose actions run one after another.
"""

import heapq
from collections.abc import Iterable, Iterator
from itertools import count
from typing import NamedTuple

import numpy as np

from courteous.domains.grounding.grounding import InvalidPlanError
from courteous.domains.grounding.states import Goal, Plan, State, derive
from courteous.domains.pddl.atoms import Atom
from courteous.domains.scenarios.layout import Layout
from courteous.planners.budget import Budget
from courteous.planners.scheduling.config import ALLOCATION
from courteous.planners.scheduling.options import NEVER, ticks
from courteous.planners.scheduling.segmentation import Segmenter
from courteous.planners.scheduling.timetable import Timetable, misses_a_window
from courteous.planners.search.solver import Solver


class Node(NamedTuple):
    state: State
    timetable: Timetable
    time: int  # at which its actions have ended
    plan: Plan = ()


class WindowSearch:
    """For one goal, of one robot and its helpers."""

    def __init__(
        self, layout: Layout, segmenter: Segmenter, solver: Solver, robot: str, goal: Goal, release: int = 0
    ) -> None:
        self._layout = layout
        self._segmenter = segmenter
        self._windows = segmenter.windows
        self._solver = solver
        self._robot = robot
        self._goal = goal
        self._release = release
        self._best: Node | None = None
        self._open: list[tuple[int, int, Node]] = []
        self._numbers = count()
        self._arrivals: dict[State, int] = {}

    def plan(self, root: Node, known: Iterable[Plan], nodes: int, budget: Budget) -> Plan | None:
        """The one that ends first, of the `known` plans and those that it finds from so many nodes."""
        for plan in known:
            self._follow(root, plan, budget)
        self._evaluate(root, budget)
        while self._open and len(self._arrivals) < nodes:
            estimate, _, node = heapq.heappop(self._open)
            if self._best and (estimate >= self._best.time or len(self._arrivals) > ALLOCATION.better_window_nodes):
                break
            for child in self._successors(node):
                self._evaluate(child, budget)
        return self._best and self._windows.without_idle_events(self._best.plan, self._goal)

    def _evaluate(self, node: Node, budget: Budget) -> None:
        """Whoever reaches a state sooner can do all that a later one can, since it may wait."""
        budget.check()
        node = self._at(node, node.time)
        if self._arrivals.get(node.state, NEVER) <= node.time:
            return
        self._arrivals[node.state] = node.time
        rest = self._solver.first_plan(node.state, self._goal, budget)
        if rest.solved:
            estimate = node.time + ticks(sum(map(self._layout.duration, rest.plan)))
            heapq.heappush(self._open, (estimate, next(self._numbers), node))
            self._follow(node, rest.plan, budget)

    def _follow(self, node: Node, plan: Plan, budget: Budget) -> None:
        for action in plan:
            child = self._child(node, action.call)
            if child is None:
                if closing := self._windows.closing(action, node.state):
                    self._evaluate(self._at(node, max(node.time, closing.time)), budget)
                return
            node = child
        if self._best is None or node.time < self._best.time:
            self._best = node

    def _successors(self, node: Node) -> Iterator[Node]:
        """After each action, and after waiting for the next event."""
        actions = self._solver.actions
        rows = np.flatnonzero(actions.meeting(derive(self._layout.grounding.strata, node.state)))
        calls = (actions[row].call for row in rows.tolist() if not self._windows.is_event(actions[row]))
        yield from filter(None, (self._child(node, call) for call in dict.fromkeys(calls)))
        if pending := [event for event in self._windows.events if not event.happened & node.state]:
            yield self._at(node, pending[0].time)

    def _at(self, node: Node, time: int) -> Node:
        events = self._windows.until(time, node.state)
        state = self._layout.grounding.replay(node.state, events)
        return Node(state, node.timetable, time, (*node.plan, *events))

    def _child(self, node: Node, call: Atom) -> Node | None:
        """None if the action cannot run, or would miss its window."""
        try:
            plan, state = self._layout.grounding.run(node.state, [call])
        except InvalidPlanError:
            return None
        options = self._segmenter.options(None, self._robot, node.state, plan, self._release)
        timetable, slots = node.timetable.add(options, joins=False)
        if misses_a_window(slots):
            return None
        return Node(state, timetable, max([node.time, *(slot.end for slot in slots)]), node.plan + plan)
