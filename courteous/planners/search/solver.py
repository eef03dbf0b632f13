"""Plans for one robot in one layout, from any state to any goal."""

from collections.abc import Sequence
from functools import cached_property

from courteous.domains.grounding.states import Action, Condition, Goal, State
from courteous.domains.scenarios.layout import Layout
from courteous.planners.budget import Budget, Effort
from courteous.planners.outcomes import Outcome, Query, Status
from courteous.planners.search import portfolio as stages
from courteous.planners.search.classical import solve_whole, tightened, verified
from courteous.planners.search.searcher import ESTIMATE
from courteous.planners.search.transforms.numeric_relaxation import loose_actions, loose_goal
from courteous.planners.search.transforms.subjects import Subjects
from courteous.planners.search.views import Views
from courteous.planners.settings import SolverSettings


class Solver:
    """Answers are cached, but never depend on what was asked before, unless a clock cuts a search short."""

    def __init__(
        self, layout: Layout, actions: Sequence[Action], subjects: Subjects, settings: SolverSettings, patience: int = 1
    ) -> None:
        """`patience` multiplies the work of the last stage."""
        self._layout, self.actions, self._engine = layout, tuple(actions), settings.engine()
        self._subjects, self._settings = subjects, settings
        tests = layout.grounding.tests
        self._reads_registers = bool(layout.grounding.registers) and any(a.price or a.reads & tests for a in actions)
        self.in_process = settings.name == "auto"
        *first, last = stages.IN_PROCESS if self.in_process else stages.OUTSIDE
        self._stages = [*first, last._replace(work=tuple(patience * work for work in last.work))]
        self.views = Views(layout, actions, subjects, None if self.in_process else self._engine)

    def solve(self, state: State, goal: Goal, effort: Effort, budget: Budget, known: Outcome | None = None) -> Outcome:
        """The best that the stages find, starting from a `known` plan. It has been replayed from `state`."""
        return verified(self.cost(state, goal, effort, budget, known), self._layout.grounding, state, goal)

    def cost(self, state: State, goal: Goal, effort: Effort, budget: Budget, known: Outcome | None = None) -> Outcome:
        """The same without the replay, so `known` and the outcome may have a cost and lack its plan."""
        best = known or Outcome(Status.GAVE_UP if goal.cases else Status.UNSOLVABLE)
        is_numeric = self._layout.grounding.registers and (self._reads_registers or self._loose_goal(goal) != goal)
        attempt = stages.Attempt(
            self.views, self._solve_outside, self._solve_loosely if is_numeric else None, state, goal, effort, budget
        )
        for name, run, share, work in self._stages:
            if work[effort] and not best.proven:
                with budget.share(name, share):
                    found = None
                    for found in run(attempt, best, work[effort]):
                        best = best.improved_by(found)
                    if found:
                        budget.note(name, best)
        return Outcome(Status.TIMEOUT) if budget.is_cut_short and best.status is Status.GAVE_UP else best

    def first_plan(self, state: State, goal: Goal) -> Outcome:
        """As quickly as lookahead finds one, and in process whatever the settings."""
        searcher, goals = self.views.searcher(state, [goal])
        return verified(searcher.plans(state, goals, ESTIMATE, Budget())[0], self._layout.grounding, state, goal)

    def warm_up(self, state: State) -> None:
        """Builds the views for states like this one, and runs each compiled loop once."""
        self.first_plan(state, done := Goal((Condition(),)))
        self.views.searcher(state, [done])[0].weave(state, (), done, (), 0.0, Budget())
        if self.views.plain(done):
            self.views.refinement(state).warm_up(state)
        elif self._reads_registers and self._loose:
            self._loose.warm_up(state)

    @cached_property
    def _loose(self) -> "Solver | None":
        if not self._reads_registers:
            return self if loose_actions(self.actions, self._layout.grounding.strata) is not None else None
        actions = loose_actions(self.actions, self._layout.grounding.strata)
        return None if actions is None else Solver(self._layout, actions, self._subjects, self._settings)

    def _loose_goal(self, goal: Goal) -> Goal:
        return loose_goal(goal, self._layout.grounding.strata)

    def _solve_loosely(self, state: State, goal: Goal, effort: Effort, budget: Budget, ceiling: float) -> Outcome:
        if self._loose is None:
            return Outcome(Status.GAVE_UP)
        outcome = self._loose.cost(state, self._loose_goal(goal), effort, own := budget.part())
        budget.work += own.work
        return tightened(outcome, self._layout.grounding, state, goal, ceiling)

    def _solve_outside(self, state: State, goal: Goal, effort: Effort, budget: Budget, ceiling: float) -> Outcome:
        grounding, mutexes = self._layout.grounding, self._layout.mutexes
        query = Query(self.actions, grounding.strata, state, goal, tuple(mutexes.groups(mutexes.regime(state))))
        return solve_whole(grounding, query, self._engine, effort, budget, ceiling)


def solvers_for(layout: Layout, subjects: Subjects, settings: SolverSettings) -> dict[str, Solver]:
    """Each robot's solver. Robots that may use the same actions share one, and so its caches."""
    if layout.scenario.file.actors == "all":
        return dict.fromkeys(layout.robots, Solver(layout, layout.grounding.actions, subjects, settings))
    return {robot: Solver(layout, layout.actions(robot), subjects, settings) for robot in layout.robots}
