"""One chooser for each layout of a scenario, made where it is needed."""

import threading
import uuid
from dataclasses import dataclass, field

from courteous.domains.layout import Layout
from courteous.domains.scenario import Scenario
from courteous.planners.choice.chooser import Chooser, EstimatorSource
from courteous.planners.choice.future import failure_cost
from courteous.planners.settings import SolverSettings

_latest = threading.local()


@dataclass(frozen=True)
class Choosers:
    """A small value to send to workers. Each keeps only the last layout's chooser, so give them work by layout."""

    scenario: Scenario
    solver: SolverSettings
    failure_cost: float
    estimators: EstimatorSource | None = None
    _token: uuid.UUID = field(default_factory=uuid.uuid4, init=False)  # the same in every copy that is sent

    @classmethod
    def of(cls, scenario: Scenario, solver: SolverSettings, estimators: EstimatorSource | None = None) -> "Choosers":
        return cls(scenario, solver, failure_cost(scenario, solver), estimators)

    def __getitem__(self, layout: str) -> Chooser:
        if getattr(_latest, "key", None) != (self._token, layout):
            _latest.key = _latest.chooser = None
            _latest.chooser = self.new(Layout.named(self.scenario, layout))
            _latest.key = self._token, layout
        chooser: Chooser = _latest.chooser
        return chooser

    def new(self, layout: Layout) -> Chooser:
        return Chooser(layout, self.failure_cost, self.solver, self.estimators)
