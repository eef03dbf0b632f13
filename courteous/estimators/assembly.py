"""The one place where a scenario and a user's settings become a planner, for the commands and the API alike."""

from collections.abc import Collection
from typing import NamedTuple

from courteous.domains.layout import Layout
from courteous.domains.pddl.model import Problem
from courteous.domains.scenario import Scenario
from courteous.estimators.store import Estimators
from courteous.planners.choice import Chooser, Policy
from courteous.planners.choice.choosers import Choosers
from courteous.planners.settings import Planner, PlanningSettings
from courteous.system.errors import InputError


class Assembly(NamedTuple):
    settings: PlanningSettings
    team: tuple[str, ...]
    estimators: Estimators | None  # None stands for lookahead
    choosers: Choosers

    @classmethod
    def of(cls, scenario: Scenario, settings: PlanningSettings, idle: Collection[str] = ()) -> "Assembly":
        """Estimators are those named, or else those that a bundled world ships. `idle` robots leave the team."""
        if not (team := tuple(robot for robot in scenario.team(settings.robots) if robot not in idle)):
            raise InputError("no robot is left to get tasks")
        folder = None if settings.lookahead else settings.estimators or scenario.shipped_estimators
        estimators = Estimators.read(folder, scenario, team) if folder else None
        return cls(settings, team, estimators, Choosers.of(scenario, settings.solver, estimators))

    @property
    def scenario(self) -> Scenario:
        return self.choosers.scenario

    def policy(self, planner: Planner) -> Policy:
        """Its horizon is the one given, or else the one tuned for this team, or else 1."""
        horizon = self.settings.horizon
        if horizon is None:
            horizon = (self.estimators.tuned(self.team) if self.estimators else {}).get(planner, 1.0)
        return Policy(planner, self.team, horizon, self.settings.sampling)

    def around(self, problem: Problem) -> Chooser:
        """For a problem that shows the scenario's world in mid-life."""
        return self.choosers.new(Layout.around(self.scenario, problem))
