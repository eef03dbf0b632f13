"""Plans by a crew: the robot that has a job, with any colleagues that help it."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cache

import numpy as np

from courteous.domains.grounding.states import Goal, Plan, State
from courteous.planners.anticipation.solvers import Solvers
from courteous.planners.budget import Budget, Effort
from courteous.planners.outcomes import Outcome, Status
from courteous.planners.scheduling.agendas import Assignment
from courteous.planners.search.solver import Solver
from courteous.planners.settings import SolverSettings
from courteous.system.memo import Memo


class Crews:
    """The efforts differ as follows.

    RANK is one quick search. LABEL searches harder if that fails, and improves a plan that is not proven the cheapest.
    Both run in process. IMPROVE uses the solver of the settings, which may call an outside planner.
    """

    def __init__(self, solvers: Solvers, settings: SolverSettings) -> None:
        self._fleet = fleet = solvers.layout.fleet
        in_process = replace(settings, name="auto")

        def solver(robots: frozenset[str], own_settings: SolverSettings) -> Solver:
            actions = fleet.actions_of(robots)
            for own in solvers.values() if own_settings == settings else ():
                if np.array_equal(own.actions.call, actions.call):
                    return own
            return Solver(solvers.analysis, actions, own_settings)

        def impatient_solver(robots: frozenset[str]) -> Solver:
            actions = fleet.actions_of(robots)
            happened = solvers.layout.grounding.atoms_of(solvers.layout.problem.events)
            return Solver(solvers.analysis, actions.where(~actions.writing(happened)), in_process)

        self._solver = cache(solver)
        self._impatient_solver = cache(impatient_solver)
        self._settings = settings
        self._in_process = in_process
        self._solved = Memo(self._solve, 2**14, keep=lambda outcome: outcome.status is not Status.TIMEOUT)
        self._improved = Memo(self._improve, 2**10)

    def solver(self, robots: Iterable[str], effort: Effort = Effort.RANK) -> Solver:
        """With the actions of these robots."""
        return self._solver(frozenset(robots), self._in_process if effort < Effort.IMPROVE else self._settings)

    def impatient_solver(self, robots: Iterable[str]) -> Solver:
        """The same in process, and with no event to wait for."""
        return self._impatient_solver(frozenset(robots))

    def actors(self, plan: Plan) -> list[str]:
        """In the order in which they first act."""
        return list(dict.fromkeys(filter(None, map(self._fleet.actor, plan))))

    def solve(self, robots: Iterable[str], state: State, goal: Goal, effort: Effort, budget: Budget) -> Outcome:
        return self._solved(frozenset(robots), state, goal, effort, budget=budget)

    def improved(self, robots: Iterable[str], state: State, goal: Goal, plan: Plan, budget: Budget) -> Plan:
        """In process. It is that plan, if no cheaper one is found."""
        return self._improved(frozenset(robots), state, goal, plan, budget=budget).plan

    def plans(self, assignment: Assignment, state: State, goal: Goal, effort: Effort, budget: Budget) -> Iterator[Plan]:
        """By its own crew, and then by the whole team. If that would leave its robot out, with each who would act."""
        outcome = self.solve(assignment.helpers | {assignment.robot}, state, goal, effort, budget)
        if outcome.solved:
            yield outcome.plan
        if self._fleet.shares_work:
            outcome = self.solve(self._fleet.members, state, goal, effort, budget)
            if outcome.solved:
                yield outcome.plan
        for helper in self.actors(outcome.plan):
            pair = self.solve([assignment.robot, helper], state, goal, effort, budget)
            if pair.solved:
                yield pair.plan

    def _solve(self, robots: frozenset[str], state: State, goal: Goal, effort: Effort, budget: Budget) -> Outcome:
        if effort is not Effort.LABEL:
            return _searched(self.solver(robots, effort), state, goal, effort, budget)
        outcome = self.solve(robots, state, goal, Effort.RANK, budget)
        if not outcome.solved and not outcome.proven:
            outcome = _searched(self.solver(robots), state, goal, Effort.LABEL, budget)
        if outcome.solved and not outcome.proven:
            outcome = self._improve(robots, state, goal, outcome.plan, budget)
        return outcome

    def _improve(self, robots: frozenset[str], state: State, goal: Goal, plan: Plan, budget: Budget) -> Outcome:
        return _searched(self.solver(robots), state, goal, Effort.IMPROVE, budget, Outcome.of(plan, optimal=False))


def _searched(
    solver: Solver, state: State, goal: Goal, effort: Effort, budget: Budget, known: Outcome | None = None
) -> Outcome:
    """There are thousands of these, so their stages stay out of the trace."""
    budget.check()
    own = budget.part()
    outcome = solver.solve(state, goal, effort, own, known)
    budget.spend(own.work)
    budget.is_cut_short |= own.is_cut_short
    return outcome
