"""Plans for one robot in one layout, from any state to any goal."""

from collections.abc import Sequence

from courteous.domains.ground.states import Action, Condition, Goal, State
from courteous.domains.layout import Layout
from courteous.planners.budget import Budget, Effort
from courteous.planners.engines.searcher import ESTIMATE
from courteous.planners.outcomes import Outcome, Query, Status
from courteous.planners.reductions.subjects import Subjects
from courteous.planners.settings import SolverSettings
from courteous.planners.solving import stages
from courteous.planners.solving.classical import solve_query, verified
from courteous.planners.solving.views import Views


class Solver:
    """Answers are cached, but never depend on what was asked before, unless a clock cuts a search short."""

    def __init__(self, layout: Layout, actions: Sequence[Action], subjects: Subjects, settings: SolverSettings) -> None:
        self._layout, self._actions, self._engine = layout, tuple(actions), settings.engine()
        self.in_process = settings.name == "auto"
        self._stages = stages.IN_PROCESS if self.in_process else stages.OUTSIDE
        self.views = Views(layout, actions, subjects, None if self.in_process else self._engine)

    def solve(self, state: State, goal: Goal, effort: Effort, budget: Budget, known: Outcome | None = None) -> Outcome:
        """The best that the stages find, starting from a `known` plan. It has been replayed from `state`."""
        return verified(self.cost(state, goal, effort, budget, known), self._layout.grounding, state, goal)

    def cost(self, state: State, goal: Goal, effort: Effort, budget: Budget, known: Outcome | None = None) -> Outcome:
        """The same without the replay, so `known` and the outcome may have a cost and lack its plan."""
        best = known or Outcome(Status.GAVE_UP if goal.cases else Status.UNSOLVABLE)
        attempt = stages.Attempt(self.views, self._solve_outside, state, goal, effort, budget)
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

    def _solve_outside(self, state: State, goal: Goal, effort: Effort, budget: Budget) -> Outcome:
        grounding, mutexes = self._layout.grounding, self._layout.mutexes
        query = Query(self._actions, grounding.strata, state, goal, tuple(mutexes.groups(mutexes.regime(state))))
        return solve_query(query, self._engine, effort, budget)


def solvers_for(layout: Layout, subjects: Subjects, settings: SolverSettings) -> dict[str, Solver]:
    """Each robot's solver. Robots that may use the same actions share one, and so its caches."""
    if layout.scenario.file.actors == "all":
        return dict.fromkeys(layout.robots, Solver(layout, layout.grounding.actions, subjects, settings))
    return {robot: Solver(layout, layout.actions(robot), subjects, settings) for robot in layout.robots}
