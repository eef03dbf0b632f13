"""One chooser for each layout of a scenario, made where it is needed."""

import threading
import uuid
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Protocol

from courteous.domains.pddl.events import without_timed_literals
from courteous.domains.scenarios.layout import Layout
from courteous.domains.scenarios.scenario import Scenario
from courteous.planners.anticipation.chooser import Chooser
from courteous.planners.anticipation.config import FUTURE_COSTS
from courteous.planners.anticipation.lookahead import Estimator
from courteous.planners.anticipation.solvers import Solvers
from courteous.planners.settings import SolverSettings
from courteous.system.documents import read_document
from courteous.system.loading import checkpoint, loading

_latest = threading.local()


class Learnt(Protocol):
    """A source of estimators that can tell whether they suit a layout."""

    def __call__(self, layout: Layout, robot: str) -> Estimator: ...

    def misfit(self, chooser: Chooser) -> str | None: ...


@dataclass
class Choosers:
    """A small value to send to workers. Each keeps only the last layout's chooser, so give them work by layout."""

    scenario: Scenario
    solver: SolverSettings
    team: tuple[str, ...]
    estimators: Learnt | None = None
    is_tuned: bool = False  # whether some planner has a stored long-run value
    is_live: bool = False  # whether robots may be left in any state
    _failure_cost: float | None = None  # found with the first chooser that is made, unless it is given
    _token: uuid.UUID = field(default_factory=uuid.uuid4, init=False)  # the same in every copy that is sent

    def __post_init__(self) -> None:
        self._failure_cost = self._failure_cost or self.scenario.file.failure_cost

    @property
    def failure_cost(self) -> float:
        return self._failure_cost or self[self._first_name].failure_cost

    def resuming(self, manifest: Path) -> "Choosers":
        """Stored work goes on with the failure_cost that it began with, which another release may have worked out."""
        stored = read_document(manifest.stem, manifest) if manifest.exists() else {}
        is_ours = stored.get("scenario") == self.scenario.identity and isinstance(stored.get("failure_cost"), float)
        return replace(self, _failure_cost=stored["failure_cost"]) if is_ours else self

    def __getitem__(self, layout: str) -> Chooser:
        if getattr(_latest, "key", None) != (self._token, layout):
            _latest.key = None
            _latest.chooser = None
            with loading():
                _latest.chooser = self.new(Layout(self.scenario, self.scenario.problem(layout), is_live=self.is_live))
            _latest.key = self._token, layout
        chooser: Chooser = _latest.chooser
        return chooser

    @loading()
    def new(
        self, layout: Layout, earlier: Chooser | None = None, is_fit_known: bool = False, key: str | None = None
    ) -> Chooser:
        """`earlier` is for another form of the same site. What it found of the estimators' fit may still be known.

        `key` is as for `Chooser`.
        """
        is_twin = earlier is not None and layout.differs_only_in_numbers(earlier.layout)
        solvers = Solvers(layout, self.solver, earlier.solvers if earlier and is_twin else None)
        if self._failure_cost is None:
            self._failure_cost = self._default_failure_cost(solvers)

        chooser = Chooser(layout, self._failure_cost, self.solver, self.estimators, solvers, key)
        chooser.prepare_views(layout.start, self.team, is_first=earlier is None)
        checkpoint("checking the estimators")
        if earlier and is_fit_known:
            chooser.misfit = earlier.misfit
        elif self.estimators and (reason := self.estimators.misfit(chooser)):
            chooser.misfit = f"in {layout.problem.origin}, {reason}; planning by lookahead"
        if not chooser.looks_ahead:
            for robot in self.team:
                chooser.estimator(robot)  # now, and not within a decision
        return chooser

    @property
    def _first_name(self) -> str:
        return self.scenario.layout_names("training")[0]

    def _default_failure_cost(self, at_hand: Solvers) -> float:
        """From the first layout's dearest action or task, judged without search. The layout at hand may be that one."""
        problem = without_timed_literals(self.scenario.problem(self._first_name))
        solvers = at_hand
        start = at_hand.layout.state_in(problem)
        if start is None:
            solvers = Solvers(Layout(self.scenario, problem), self.solver)
            start = solvers.layout.start
        costs = [float(solvers.layout.grounding.actions.costs.max(initial=0))]
        costs += [coming.survey(start).dearest for coming in solvers.coming.values() if coming.tasks]
        return FUTURE_COSTS.failure_factor * (float(f"{max(costs):.2g}") or 1.0)
