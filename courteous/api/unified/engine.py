"""`courteous` as one-shot engines of unified-planning: one for any plan, and one that promises the cheapest."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from unified_planning.engines import Engine, LogLevel, LogMessage, OptimalityGuarantee, PlanGenerationResult
from unified_planning.engines import PlanGenerationResultStatus as Result
from unified_planning.engines.mixins import OneshotPlannerMixin
from unified_planning.environment import get_environment
from unified_planning.model import ProblemKind
from unified_planning.model.problem_kind_versioning import LATEST_PROBLEM_KIND_VERSION

from courteous.api.notes import warn
from courteous.api.own_planners import PlannerLike, policy_of
from courteous.api.planning_options import names
from courteous.api.plans import solve_problem
from courteous.api.scenarios import ScenarioLike
from courteous.api.unified.conversion import Conversion
from courteous.domains.pddl.model import Problem
from courteous.domains.scenarios.scenario import Scenario
from courteous.estimators.assembly import Assembly
from courteous.planners.anticipation import Chooser
from courteous.planners.budget import Budget
from courteous.planners.scheduling.timed import TimedOutcome
from courteous.planners.search.external.unified import FAILURES
from courteous.planners.settings import Planner, PlanningSettings, SolverSettings
from courteous.system.errors import InputError, UnsupportedError
from courteous.system.loading import LoadingTimeoutError

_SEQUENTIAL = (
    "ACTION_BASED", "FLAT_TYPING", "HIERARCHICAL_TYPING", "NEGATIVE_CONDITIONS", "DISJUNCTIVE_CONDITIONS", "EQUALITIES",
    "EXISTENTIAL_CONDITIONS", "UNIVERSAL_CONDITIONS", "CONDITIONAL_EFFECTS", "FORALL_EFFECTS", "PLAN_LENGTH",
    "ACTIONS_COST", "STATIC_FLUENTS_IN_ACTIONS_COST", "INT_NUMBERS_IN_ACTIONS_COST", "REAL_NUMBERS_IN_ACTIONS_COST",
    "UNDEFINED_INITIAL_NUMERIC", "SIMPLE_NUMERIC_PLANNING", "GENERAL_NUMERIC_PLANNING", "INT_FLUENTS", "REAL_FLUENTS",
    "INCREASE_EFFECTS", "DECREASE_EFFECTS", "STATIC_FLUENTS_IN_NUMERIC_ASSIGNMENTS", "FLUENTS_IN_NUMERIC_ASSIGNMENTS",
    "FLUENTS_IN_ACTIONS_COST", "BOUNDED_TYPES",
)  # fmt: skip
_WITHOUT_PROOF = (
    "FINAL_VALUE", "CONTINUOUS_TIME", "DURATION_INEQUALITIES", "MAKESPAN", "STATIC_FLUENTS_IN_DURATIONS",
    "FLUENTS_IN_DURATIONS", "INT_TYPE_DURATIONS", "REAL_TYPE_DURATIONS",
)  # fmt: skip
_METRIC_LEFT_OUT = "the metric is no sum of action costs, so this plan was made without it"


def register_engine(environment: Any = None) -> None:
    """After this, `OneshotPlanner(name="courteous", params=...)` takes the arguments of `CourteousEngine`."""
    factory = (environment or get_environment()).factory
    for engine in (CourteousEngine, CheapestEngine):
        if engine.NAME not in factory.engines:
            factory.add_engine(engine.NAME, __name__, engine.__name__)


class CourteousEngine(Engine, OneshotPlannerMixin):  # type: ignore[misc]
    """It seeks the best plan by the problem's metric or, given a scenario and a robot, a courteous one."""

    NAME = "courteous"
    FEATURES: tuple[str, ...] = _SEQUENTIAL + _WITHOUT_PROOF

    def __init__(
        self,
        scenario: ScenarioLike | None = None,
        robot: str | None = None,
        planner: PlannerLike = Planner.COURTEOUS,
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
            settings = PlanningSettings(names(robots), Path(estimators) if estimators else None, lookahead, horizon)
            self._assembly = assembly = Assembly.of(Scenario.load(scenario), settings)
            self._robot = assembly.scenario.robot(robot)
            self._policy = policy_of(planner, assembly)
            # Compiled code is loaded now, so that no time-out pays for that.
            self._chooser = assembly.choosers[assembly.scenario.layout_names("training")[0]]

    @property
    def name(self) -> str:
        return self.NAME

    @classmethod
    def supported_kind(cls) -> Any:
        return ProblemKind(cls.FEATURES, version=LATEST_PROBLEM_KIND_VERSION)

    @classmethod
    def supports(cls, problem_kind: Any) -> bool:
        return bool(problem_kind <= cls.supported_kind())

    @staticmethod
    def satisfies(optimality_guarantee: Any) -> bool:
        return optimality_guarantee is OptimalityGuarantee.SATISFICING

    def _solve(
        self, problem: Any, heuristic: Any = None, timeout: float | None = None, output_stream: Any = None
    ) -> Any:
        if heuristic or output_stream:
            warn(["courteous takes no heuristic and writes no output"])
        budget = Budget(SolverSettings.time_limit if timeout is None else timeout)
        try:
            conversion, ours, has_metric = self._converted(problem)
            found, metrics = self._plan(ours, budget)
        except UnsupportedError as error:
            return self._failure(Result.UNSUPPORTED_PROBLEM, str(error), LogLevel.ERROR)
        except LoadingTimeoutError as error:
            return self._failure(Result.TIMEOUT, str(error))
        outcome = found.outcome
        if not outcome.solved:
            return self._failure(next(key for key in FAILURES if FAILURES[key] is outcome.status), outcome.reason)

        # A plan that is the best in turns need not be the best with overlap.
        is_cheapest = outcome.optimal and has_metric and not metrics.get("extra") and not ours.is_durative
        status = Result.SOLVED_OPTIMALLY if is_cheapest else Result.SOLVED_SATISFICING
        texts = {name: str(value) for name, value in {"cost": outcome.cost, **metrics}.items()}
        is_left_out = problem.quality_metrics and not has_metric
        messages = [LogMessage(LogLevel.WARNING, _METRIC_LEFT_OUT)] if is_left_out else []
        return PlanGenerationResult(status, conversion.plan(found), self.NAME, metrics=texts, log_messages=messages)

    def _converted(self, problem: Any) -> tuple[Conversion, Problem, bool]:
        """With whether ours has its metric. One that no action costs can stand for is left out, since any plan does."""
        if not self.supports(problem.kind):
            raise UnsupportedError(f"not supported: {', '.join(sorted(problem.kind.features - set(self.FEATURES)))}")
        try:
            conversion = Conversion(problem)
            return conversion, conversion.problem(), bool(problem.quality_metrics)
        except UnsupportedError:
            if not problem.quality_metrics:
                raise
        without_metric = problem.clone()
        without_metric.clear_quality_metrics()
        conversion = Conversion(without_metric, original=problem)
        return conversion, conversion.problem(), False

    def _failure(self, status: Any, reason: str | None, level: Any = LogLevel.INFO) -> Any:
        return PlanGenerationResult(status, None, self.NAME, log_messages=[LogMessage(level, reason)] if reason else [])

    def _plan(self, problem: Problem, budget: Budget) -> tuple[TimedOutcome, dict[str, float]]:
        if self._chooser is None:
            return solve_problem(problem, SolverSettings(), budget), {}
        with budget.loading():
            self._chooser = self._chooser_for(self._chooser, problem)
        return self._choose(self._chooser, problem, budget)

    def _chooser_for(self, latest: Chooser, problem: Problem) -> Chooser:
        start = latest.layout.state_in(problem)
        dynamics = latest.layout.dynamics
        is_at_home = start is not None and start & dynamics.reset == dynamics.home
        return latest if is_at_home else self._assembly.around(problem)

    def _choose(self, chooser: Chooser, problem: Problem, budget: Budget) -> tuple[TimedOutcome, dict[str, float]]:
        """The scenario gives the future tasks, and the problem everything else."""
        warn([chooser.misfit])
        layout = chooser.layout
        start = layout.grounding.state(problem.facts_of(layout.changeable))
        task = layout.tasks.for_goal(self._robot, problem.goal)
        _, decision = chooser.choose_excusing(start, task, self._policy, budget)
        if not decision.myopic:
            return TimedOutcome(decision.outcome), {}
        future = chooser.future(decision.chosen.state, self._policy, budget)
        outcome = decision.outcome._replace(optimal=decision.myopic.optimal)
        known = {f"future {robot}": cost for robot, cost in future.items() if cost is not None}
        return TimedOutcome.of(layout.grounding, outcome), {"extra": decision.extra, **known}


class CheapestEngine(CourteousEngine):
    """For callers that ask for optimality. It takes no durative actions, and no scenario."""

    NAME = "courteous-opt"
    FEATURES = _SEQUENTIAL

    def __init__(self) -> None:
        super().__init__()

    @staticmethod
    def satisfies(optimality_guarantee: Any) -> bool:
        return True
