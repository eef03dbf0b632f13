"""`courteous` as a one-shot engine of unified-planning."""

import warnings
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

from unified_planning.engines import Engine, OptimalityGuarantee, PlanGenerationResult
from unified_planning.engines import PlanGenerationResultStatus as Result
from unified_planning.engines.mixins import OneshotPlannerMixin
from unified_planning.environment import get_environment
from unified_planning.io import PDDLWriter
from unified_planning.model import ProblemKind
from unified_planning.model.problem_kind_versioning import LATEST_PROBLEM_KIND_VERSION
from unified_planning.plans import ActionInstance, SequentialPlan

from courteous.domains.ground.grounding import Grounding
from courteous.domains.pddl.model import Problem
from courteous.domains.pddl.reader import read_problem
from courteous.domains.pddl.syntax import Source
from courteous.domains.scenario import Scenario
from courteous.estimators.assembly import Assembly
from courteous.planners.engines.unified import FAILURES
from courteous.planners.outcomes import Outcome
from courteous.planners.settings import Planner, PlanningSettings, SolverSettings
from courteous.planners.solving.classical import solve_problem
from courteous.system.errors import InputError

_NAME = "courteous"
_FEATURES = (
    "ACTION_BASED", "FLAT_TYPING", "HIERARCHICAL_TYPING", "NEGATIVE_CONDITIONS", "DISJUNCTIVE_CONDITIONS", "EQUALITIES",
    "EXISTENTIAL_CONDITIONS", "UNIVERSAL_CONDITIONS", "CONDITIONAL_EFFECTS", "FORALL_EFFECTS", "PLAN_LENGTH",
    "ACTIONS_COST", "STATIC_FLUENTS_IN_ACTIONS_COST", "INT_NUMBERS_IN_ACTIONS_COST", "REAL_NUMBERS_IN_ACTIONS_COST",
    "UNDEFINED_INITIAL_NUMERIC",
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
        self._scenario = Scenario.load(scenario) if scenario else None
        if bool(scenario) != bool(robot):
            raise InputError("the parameters `scenario` and `robot` go together")
        if self._scenario and robot:
            settings = PlanningSettings(tuple(robots), Path(estimators) if estimators else None, lookahead, horizon)
            self._robot, self._assembly = self._scenario.robot(robot), Assembly.of(self._scenario, settings)
            self._policy = self._assembly.policy(Planner.named(planner))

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
        """A courteous plan is dearer than need be, on purpose."""
        return optimality_guarantee is OptimalityGuarantee.SATISFICING

    def _solve(
        self, problem: Any, heuristic: Any = None, timeout: float | None = None, output_stream: Any = None
    ) -> Any:
        if heuristic or output_stream:
            warnings.warn("courteous takes no heuristic and writes no output", stacklevel=3)
        writer, solver = PDDLWriter(problem), SolverSettings(time_limit=timeout or SolverSettings.time_limit)
        domain = Source("the problem's domain", writer.get_domain())
        read = read_problem(domain, Source("the problem", writer.get_problem()))
        outcome, metrics = (
            self._choose(read, solver) if self._scenario else (solve_problem(Grounding(read), solver.engine()), {})
        )
        if not outcome.solved:
            return PlanGenerationResult(next(key for key in FAILURES if FAILURES[key] is outcome.status), None, _NAME)
        calls = (map(writer.get_item_named, action.call) for action in outcome.plan)
        plan = SequentialPlan([ActionInstance(action, names) for action, *names in calls], problem.environment)
        is_cheapest = outcome.optimal and problem.quality_metrics and not metrics.get("extra")
        status = Result.SOLVED_OPTIMALLY if is_cheapest else Result.SOLVED_SATISFICING
        texts = {name: str(value) for name, value in {"cost": outcome.cost, **metrics}.items()}
        return PlanGenerationResult(status, plan, _NAME, metrics=texts)

    def _choose(self, problem: Problem, solver: SolverSettings) -> tuple[Outcome, dict[str, float]]:
        """The scenario gives the future tasks, and the problem everything else."""
        chooser = self._assembly._replace(choosers=replace(self._assembly.choosers, solver=solver)).around(problem)
        decision = chooser.choose(chooser.layout.start, chooser.layout.task(self._robot, problem.goal), self._policy)
        if not decision.myopic:
            return decision.outcome, {}
        future = chooser.future(decision.chosen.state, self._policy.team)
        outcome = decision.outcome._replace(optimal=decision.myopic.optimal)
        return outcome, {"extra": decision.extra, **{f"future {robot}": cost for robot, cost in future.items()}}
