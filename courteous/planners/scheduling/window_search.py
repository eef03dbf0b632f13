"""Finds a plan that keeps to the windows of timed literals, by best-first search with the planner as its heuristic.

From each node, the planner's plan is followed against the clock. Where an action misses its window, the event that ends
the window happens, and the rest is planned anew. A node's successors try what the planner had no reason to, such as
charging before the charger closes.
"""

import heapq
from collections.abc import Iterator
from itertools import count
from typing import NamedTuple

import numpy as np

from courteous.domains.grounding.grounding import InvalidPlanError
from courteous.domains.grounding.states import Action, Goal, Plan, State, derive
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
    """For one job of one robot."""

    def __init__(
        self, layout: Layout, segmenter: Segmenter, solver: Solver, robot: str, goal: Goal, release: int
    ) -> None:
        self._layout = layout
        self._segmenter = segmenter
        self._solver = solver
        self._robot = robot
        self._goal = goal
        self._release = release
        self._best: Node | None = None
        self._open: list[tuple[int, int, Node]] = []
        self._numbers = count()
        self._arrivals: dict[State, int] = {}

    def plan(self, root: Node, known: list[Plan], nodes: int, budget: Budget) -> Plan | None:
        """The one that ends first, of the `known` plans and those that it finds from so many nodes."""
        for plan in known:
            self._follow(root, plan, budget)
        self._evaluate(root, budget)
        while self._open and len(self._arrivals) < (
            min(nodes, ALLOCATION.better_window_nodes) if self._best else nodes
        ):
            estimate, _, node = heapq.heappop(self._open)
            if self._best and estimate >= self._best.time:
                break
            for child in self._successors(node):
                self._evaluate(child, budget)
        return self._best and self._best.plan

    def _evaluate(self, node: Node, budget: Budget) -> None:
        """Whoever reaches a state sooner can do all that a later one can, since it may wait."""
        budget.check()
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
                if later := self._after_the_window(node, action):
                    self._evaluate(later, budget)
                return
            node = child
        if self._best is None or node.time < self._best.time:
            self._best = node

    def _after_the_window(self, node: Node, action: Action) -> Node | None:
        """The earlier events come too, if the closing one must follow them."""
        windows = self._segmenter.windows
        closing = windows.closing(action, node.state)
        if closing is None:
            return None
        for event in windows.leading_to(closing, node.state):
            node = self._child(node, event.action.call) or node
        return node

    def _successors(self, node: Node) -> Iterator[Node]:
        actions = self._solver.actions
        rows = np.flatnonzero(actions.meeting(derive(self._layout.grounding.strata, node.state)))
        for call in dict.fromkeys(actions[row].call for row in rows.tolist()):
            if child := self._child(node, call):
                yield child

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
