"""The one place where a scenario and a user's settings become a planner, for the commands and the API alike."""

from collections.abc import Collection
from dataclasses import replace
from typing import NamedTuple

from courteous.domains.pddl.model import Problem
from courteous.domains.scenarios.layout import Layout
from courteous.domains.scenarios.scenario import Scenario
from courteous.estimators.store import Estimators, Tuned
from courteous.planners.anticipation import Chooser, Policy
from courteous.planners.anticipation.choosers import Choosers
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
        team = tuple(robot for robot in scenario.team(settings.robots) if robot not in idle)
        if not team:
            raise InputError("no robot is left to get tasks")
        folder = None if settings.lookahead else settings.estimators or scenario.shipped_estimators
        estimators = Estimators.read(folder, scenario, team) if folder else None
        networks = estimators if estimators and estimators.trained else None
        is_tuned = estimators is not None and any(each.long_run for each in estimators.tuned.values())
        return cls(settings, team, estimators, Choosers(scenario, settings.solver, team, networks, is_tuned))

    @classmethod
    def for_schedule(cls, scenario: Scenario, settings: PlanningSettings) -> "Assembly":
        """A schedule's tasks are given, so its scenario need not list any. There is then no future to count."""
        if scenario.busy_robots:
            return cls.of(scenario, settings)
        return cls(settings, (), None, Choosers(scenario, settings.solver, ()))

    @property
    def record(self) -> dict[str, object]:
        """All that a result depends on, for its manifest."""
        settings = {"solver": self.settings.solver.record, "sampling": vars(self.settings.sampling), "team": self.team}
        return {
            "scenario": self.scenario.identity,
            "estimators": self.estimators and self.estimators.identity,
            **settings,
        }

    @property
    def scenario(self) -> Scenario:
        return self.choosers.scenario

    @property
    def takers(self) -> tuple[str, ...]:
        """The robots that a dispatcher may give work to: all, unless the settings name the team."""
        return self.team if self.settings.robots else tuple(self.scenario.file.robots)

    def policy(self, planner: Planner, tuned: Tuned | None = None) -> Policy:
        """With the horizon that is given, or else as `tuned`, which by default is what is stored for this team."""
        if self.settings.horizon is not None:
            return Policy(planner, self.team, self.settings.horizon, self.settings.sampling)
        if planner is Planner.MYOPIC:
            return Policy(planner, self.team, sampling=self.settings.sampling)
        if tuned is None:
            tuned = (self.estimators.tuned if self.estimators else {}).get(planner, Tuned())
        return Policy(planner, self.team, tuned.horizon or None, self.settings.sampling, tuned.long_run)

    def without_networks(self) -> "Assembly":
        return self._replace(estimators=None, choosers=replace(self.choosers, estimators=None))

    def around(self, problem: Problem) -> Chooser:
        """For a problem that shows the scenario's world in mid-life, and may come with a domain of its own."""
        layout = Layout.around(self.scenario, problem)
        own = self.scenario.problem(self.scenario.layout_names("training")[0]) if self.estimators else problem
        if (own.schemas, own.definitions) != (problem.schemas, problem.definitions):
            as_trained = Layout(self.scenario, replace(problem, schemas=own.schemas, definitions=own.definitions))
            if as_trained.grounding.behaviour() != layout.grounding.behaviour():
                raise InputError("the estimators were made for another domain; train new ones, or use lookahead")
        return self.choosers.new(layout)
