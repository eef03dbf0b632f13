"""One chooser for each layout of a scenario, made where it is needed."""

import threading
import uuid
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Protocol

import numpy as np

from courteous.domains.scenarios.layout import Layout
from courteous.domains.scenarios.scenario import Scenario
from courteous.planners.anticipation.chooser import Chooser
from courteous.planners.anticipation.lookahead import Estimator
from courteous.planners.settings import SolverSettings
from courteous.system.building import building
from courteous.system.documents import read_document

_latest = threading.local()


class Learnt(Protocol):
    """A source of estimators that can tell whether they suit a layout."""

    def __call__(self, layout: Layout, robot: str) -> Estimator: ...

    def misfit(self, chooser: Chooser) -> str | None: ...


@dataclass(frozen=True)
class Choosers:
    """A small value to send to workers. Each keeps only the last layout's chooser, so give them work by layout."""

    scenario: Scenario
    solver: SolverSettings
    team: tuple[str, ...]
    failure_cost: float
    estimators: Learnt | None = None
    _token: uuid.UUID = field(default_factory=uuid.uuid4, init=False)  # the same in every copy that is sent

    @classmethod
    def of(
        cls,
        scenario: Scenario,
        solver: SolverSettings,
        team: tuple[str, ...],
        estimators: Learnt | None = None,
    ) -> "Choosers":
        return cls(scenario, solver, team, failure_cost(scenario), estimators)

    def resuming(self, manifest: Path) -> "Choosers":
        """Stored work goes on with the failure_cost that it began with, which another release may have worked out."""
        stored = read_document(manifest.stem, manifest) if manifest.exists() else {}
        is_ours = stored.get("scenario") == self.scenario.identity and isinstance(stored.get("failure_cost"), float)
        return replace(self, failure_cost=stored["failure_cost"]) if is_ours else self

    def __getitem__(self, layout: str) -> Chooser:
        if getattr(_latest, "key", None) != (self._token, layout):
            _latest.key = _latest.chooser = None
            _latest.chooser = self.new(Layout.named(self.scenario, layout))
            _latest.key = self._token, layout
        chooser: Chooser = _latest.chooser
        return chooser

    @building()
    def new(self, layout: Layout, checked: Chooser | None = None) -> Chooser:
        """`checked` is for a layout so like this one that what it found of the estimators' fit stands."""
        chooser = Chooser(layout, self.failure_cost, self.solver, self.estimators)
        chooser.warm_up(layout.start, self.team)
        if checked:
            chooser.misfit = checked.misfit
        elif self.estimators and (reason := self.estimators.misfit(chooser)):
            chooser.misfit = f"in {layout.problem.origin}, {reason}; planning by lookahead"
        for robot in () if chooser.looks_ahead else self.team:
            chooser.estimator(robot)  # now, and not within a time limit
        return chooser


def failure_cost(scenario: Scenario) -> float:
    """The scenario's own figure, or else ten times its first layout's dearest action or task, judged without search."""
    if scenario.file.failure_cost is not None:
        return scenario.file.failure_cost
    layout = Layout.named(scenario, scenario.layout_names("training")[0])
    wants, lookaheads = np.zeros(2 * len(layout.grounding.atoms)), Chooser(layout, 0.0).lookaheads.values()
    costs = [
        *(action.cost for action in layout.grounding.actions),
        *(each.survey(layout.start, wants) for each in lookaheads),
    ]
    return 10 * (float(f"{max(costs):.2g}") or 1.0)
