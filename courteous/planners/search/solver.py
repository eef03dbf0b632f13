"""Plans for one robot in one layout, from any state to any goal."""

from collections.abc import Mapping, Sequence

from courteous.domains.grounding.actions import ActionTable
from courteous.domains.grounding.states import Condition, Goal, State
from courteous.planners.budget import Budget, Effort
from courteous.planners.outcomes import Outcome, Status
from courteous.planners.search import portfolio
from courteous.planners.search.classical import GroundTask, solve_whole, verified
from courteous.planners.search.searcher import ESTIMATE
from courteous.planners.search.transforms.numeric_relaxation import comparing_heads, has_numbers
from courteous.planners.search.views import Analysis, Views
from courteous.planners.settings import SolverSettings
from courteous.system.loading import checkpoint

_DONE = Goal((Condition(),))


class Solver:
    """Answers are cached, but never depend on what was asked before, unless a clock cuts a search short."""

    def __init__(
        self,
        analysis: Analysis,
        actions: ActionTable,
        settings: SolverSettings,
        work_factor: int = 1,
        like: "Solver | None" = None,
    ) -> None:
        """`work_factor` multiplies the work of the last stage. `like` has the same actions at other costs."""
        self.actions = actions
        self.in_process = settings.name == "auto"
        self._layout = analysis.layout
        self._engine = settings.engine()
        self._is_alone = self._engine is None
        self._has_numbers = has_numbers(actions, self._layout.grounding.strata, Goal(()))
        *first, last = portfolio.IN_PROCESS if self.in_process else portfolio.OUTSIDE
        self._stages = [*first, last._replace(work=tuple(work_factor * work for work in last.work))]
        projection_engine = None if self.in_process else self._engine
        self.views: Views = Views(analysis, actions, projection_engine, like.views if like else None)

    def solve(self, state: State, goal: Goal, effort: Effort, budget: Budget, known: Outcome | None = None) -> Outcome:
        """The best that the stages find, starting from a `known` plan. It has been replayed from `state`."""
        return verified(self.cost(state, goal, effort, budget, known), self._layout.grounding, state, goal)

    def cost(self, state: State, goal: Goal, effort: Effort, budget: Budget, known: Outcome | None = None) -> Outcome:
        """The same without the replay, so `known` and the outcome may have a cost and lack its plan."""
        best = known or Outcome(Status.GAVE_UP if goal.cases else Status.UNSOLVABLE)
        is_numeric = self._has_numbers or bool(comparing_heads((goal.axioms,)))
        attempt = portfolio.Attempt(
            self._layout.grounding,
            self.views,
            self._solve_outside,
            is_numeric,
            self._is_alone,
            state,
            goal,
            effort,
            budget,
        )
        for stage in self._stages:
            if best.proven:
                break
            if effort < stage.least_effort:
                continue
            with budget.share(stage.name, stage.share):
                budget.check()  # before it builds its tables, which no clock interrupts
                has_run = False
                for found in stage.run(attempt, best, stage.work[effort]):
                    best = best.improved_by(found)
                    has_run = True
                if has_run:
                    budget.note(stage.name, best)
        return Outcome(Status.TIMEOUT) if budget.is_cut_short and best.status is Status.GAVE_UP else best

    def first_plan(self, state: State, goal: Goal, budget: Budget | None = None) -> Outcome:
        """As quickly as lookahead finds one, and in process whatever the settings."""
        searcher, goals = self.views.searcher(state, [goal])
        [outcome] = searcher.plans(state, goals, ESTIMATE, budget or Budget())
        return verified(outcome, self._layout.grounding, state, goal)

    def have_quick_plans(self, state: State, goals: Sequence[Goal]) -> list[bool]:
        """Like `first_plan` for each, in one call and without the replay."""
        searcher, own_goals = self.views.searcher(state, goals)
        return [outcome.solved for outcome in searcher.plans(state, own_goals, ESTIMATE, Budget())]

    def prepare_views(self, state: State) -> None:
        """Builds those for states like this one."""
        checkpoint("preparing the searches")
        self.views.searcher(state, [_DONE])
        checkpoint("preparing the proofs")
        if self.views.classical_cases(_DONE) is not None:
            self.views.refinement(state)

    def warm_up(self, state: State) -> None:
        """The same, and runs each compiled loop once."""
        self.prepare_views(state)
        checkpoint("trying the searches")
        self.first_plan(state, _DONE)
        self.views.searcher(state, [_DONE])[0].replan(state, (), _DONE, (), 0.0, 0, Budget())
        if self.in_process and self.views.classical_cases(_DONE) is not None:
            self.views.refinement(state).warm_up(state)

    def _solve_outside(self, state: State, goal: Goal, effort: Effort, budget: Budget, ceiling: float) -> Outcome:
        if self._engine is None:
            return Outcome(Status.GAVE_UP)
        groups = self._layout.mutexes.holding_in(state).sets
        task = GroundTask(self._layout.grounding, self.actions, state, goal, groups)
        return solve_whole(task, self._engine, effort, budget, ceiling)


def solvers_for(
    analysis: Analysis, settings: SolverSettings, like: Mapping[str, Solver] | None = None
) -> dict[str, Solver]:
    """Each robot's solver. Robots that may use the same actions share one, and so its caches.

    `like` has those of a layout that differs only in its numbers.
    """
    layout = analysis.layout

    def solver_of(robot: str) -> Solver:
        if like:
            return Solver(
                analysis, like[robot].actions.repriced(layout.grounding.actions.source), settings, like=like[robot]
            )
        checkpoint(f"gathering the actions of {robot}")
        return Solver(analysis, layout.fleet.actions(robot), settings)

    if layout.fleet.shares_work:
        return dict.fromkeys(layout.robots, solver_of(layout.robots[0]))
    return {robot: solver_of(robot) for robot in layout.robots}
