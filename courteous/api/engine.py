"""`courteous` as a one-shot engine of unified-planning."""

import warnings
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from unified_planning.engines import Engine, LogLevel, LogMessage, OptimalityGuarantee, PlanGenerationResult
from unified_planning.engines import PlanGenerationResultStatus as Result
from unified_planning.engines.mixins import OneshotPlannerMixin
from unified_planning.environment import get_environment
from unified_planning.model import ProblemKind
from unified_planning.model.problem_kind_versioning import LATEST_PROBLEM_KIND_VERSION

from courteous.api.conversion import Conversion
from courteous.domains.grounding.grounding import Grounding
from courteous.domains.pddl.model import Problem
from courteous.domains.scenarios.scenario import Scenario
from courteous.estimators.assembly import Assembly
from courteous.planners.anticipation import Chooser
from courteous.planners.budget import Budget
from courteous.planners.outcomes import Outcome
from courteous.planners.search.bare import bare_task, solve_bare
from courteous.planners.search.external.unified import FAILURES
from courteous.planners.settings import Planner, PlanningSettings, SolverSettings
from courteous.system.errors import InputError, UnsupportedError
from courteous.system.loading import LoadingTimeoutError

_NAME = "courteous"
_FEATURES = (
    "ACTION_BASED", "FLAT_TYPING", "HIERARCHICAL_TYPING", "NEGATIVE_CONDITIONS", "DISJUNCTIVE_CONDITIONS", "EQUALITIES",
    "EXISTENTIAL_CONDITIONS", "UNIVERSAL_CONDITIONS", "CONDITIONAL_EFFECTS", "FORALL_EFFECTS", "PLAN_LENGTH",
    "ACTIONS_COST", "STATIC_FLUENTS_IN_ACTIONS_COST", "INT_NUMBERS_IN_ACTIONS_COST", "REAL_NUMBERS_IN_ACTIONS_COST",
    "UNDEFINED_INITIAL_NUMERIC", "SIMPLE_NUMERIC_PLANNING", "GENERAL_NUMERIC_PLANNING", "INT_FLUENTS", "REAL_FLUENTS",
    "INCREASE_EFFECTS", "DECREASE_EFFECTS", "STATIC_FLUENTS_IN_NUMERIC_ASSIGNMENTS", "FLUENTS_IN_NUMERIC_ASSIGNMENTS",
    "FLUENTS_IN_ACTIONS_COST", "FINAL_VALUE", "CONTINUOUS_TIME", "DURATION_INEQUALITIES", "MAKESPAN",
    "STATIC_FLUENTS_IN_DURATIONS", "FLUENTS_IN_DURATIONS", "INT_TYPE_DURATIONS", "REAL_TYPE_DURATIONS",
)  # fmt: skip


def register_engine(environment: Any = None) -> None:
    """After this, `OneshotPlanner(name="courteous", params=...)` takes the arguments of `CourteousEngine`."""
    factory = (environment or get_environment()).factory
    if _NAME not in factory.engines:
        factory.add_engine(_NAME, __name__, CourteousEngine.__name__)


class CourteousEngine(Engine, OneshotPlannerMixin):  # type: ignore[misc]
    """An optimal classical planner or, given a scenario and a robot, a courteous one."""

    def __init__(
        self,
        scenario: str | Path | None = None,
        robot: str | None = None,
        planner: Planner | str = Planner.COURTEOUS,
        estimators: str | Path | None = None,
        lookahead: bool = False,
        horizon: float | None = None,
        robots: Iterable[str] = (),
    ) -> None:
        Engine.__init__(self)
        OneshotPlannerMixin.__init__(self)
        if bool(scenario) != bool(robot):
            raise InputError("the parameters `scenario` and `robot` go together")
        self._chooser: Chooser | None = None
        if scenario and robot:
            settings = PlanningSettings(tuple(robots), Path(estimators) if estimators else None, lookahead, horizon)
            self._assembly = assembly = Assembly.of(Scenario.load(scenario), settings)
            self._robot = assembly.scenario.robot(robot)
            self._policy = assembly.policy(Planner.named(planner))
            # Compiled code is loaded now, so that no time-out pays for that.
            self._chooser = assembly.choosers[assembly.scenario.layout_names("training")[0]]
            # A courteous plan is dearer than need be, on purpose.
            self.satisfies = lambda guarantee: guarantee is OptimalityGuarantee.SATISFICING  # type: ignore[method-assign,assignment]

    @property
    def name(self) -> str:
        return _NAME

    @staticmethod
    def supported_kind() -> Any:
        return ProblemKind(_FEATURES, version=LATEST_PROBLEM_KIND_VERSION)

    @staticmethod
    def supports(problem_kind: Any) -> bool:
        return bool(problem_kind <= CourteousEngine.supported_kind())

    @staticmethod
    def satisfies(optimality_guarantee: Any) -> bool:
        return True

    def _solve(
        self, problem: Any, heuristic: Any = None, timeout: float | None = None, output_stream: Any = None
    ) -> Any:
        if heuristic or output_stream:
            warnings.warn("courteous takes no heuristic and writes no output", stacklevel=3)
        budget = Budget(SolverSettings.time_limit if timeout is None else timeout)
        try:
            if not self.supports(problem.kind):
                raise UnsupportedError(f"not supported: {', '.join(sorted(problem.kind.features - set(_FEATURES)))}")
            conversion = Conversion(problem)
        except UnsupportedError as error:
            log = [LogMessage(LogLevel.ERROR, str(error))]
            return PlanGenerationResult(Result.UNSUPPORTED_PROBLEM, None, _NAME, log_messages=log)
        try:
            grounding, outcome, metrics = self._plan(conversion.problem, budget)
        except LoadingTimeoutError as error:
            log = [LogMessage(LogLevel.INFO, str(error))]
            return PlanGenerationResult(Result.TIMEOUT, None, _NAME, log_messages=log)
        if not outcome.solved:
            failure = next(key for key in FAILURES if FAILURES[key] is outcome.status)
            log = [LogMessage(LogLevel.INFO, outcome.reason)] if outcome.reason else []
            return PlanGenerationResult(failure, None, _NAME, log_messages=log)
        # A plan that is the best in turns need not be the best with overlap.
        is_cheapest = outcome.optimal and problem.quality_metrics and not metrics.get("extra")
        is_cheapest = is_cheapest and not conversion.problem.is_durative
        status = Result.SOLVED_OPTIMALLY if is_cheapest else Result.SOLVED_SATISFICING
        texts = {name: str(value) for name, value in {"cost": outcome.cost, **metrics}.items()}
        return PlanGenerationResult(status, conversion.plan(grounding, outcome.plan), _NAME, metrics=texts)

    def _plan(self, problem: Problem, budget: Budget) -> tuple[Grounding, Outcome, dict[str, float]]:
        if self._chooser:
            with budget.loading():
                self._chooser = self._chooser_for(self._chooser, problem)
            return self._chooser.layout.grounding, *self._choose(self._chooser, problem, budget)
        with budget.loading():
            task = bare_task(problem)
        return task.grounding, solve_bare(task, SolverSettings(), budget), {}

    def _chooser_for(self, latest: Chooser, problem: Problem) -> Chooser:
        start = latest.layout.state_in(problem)
        dynamics = latest.layout.dynamics
        is_at_home = start is not None and start & dynamics.reset == dynamics.home
        return latest if is_at_home else self._assembly.around(problem)

    def _choose(self, chooser: Chooser, problem: Problem, budget: Budget) -> tuple[Outcome, dict[str, float]]:
        """The scenario gives the future tasks, and the problem everything else."""
        if chooser.misfit:
            warnings.warn(chooser.misfit, stacklevel=5)
        layout = chooser.layout
        start = layout.grounding.state(problem.facts_of(layout.changeable))
        decision = chooser.choose(start, layout.tasks.for_goal(self._robot, problem.goal), self._policy, budget)
        if not decision.myopic:
            return decision.outcome, {}
        future = chooser.future(decision.chosen.state, self._policy.team, budget)
        outcome = decision.outcome._replace(optimal=decision.myopic.optimal)
        known = {f"future {robot}": cost for robot, cost in future.items() if cost is not None}
        return outcome, {"extra": decision.extra, **known}
