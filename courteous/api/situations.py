"""A world in mid-life, as a problem shows it, with a scenario for the tasks to come."""

from dataclasses import replace
from functools import cached_property
from pathlib import Path

from courteous.api.explanation import explanation
from courteous.api.exports import candidate_files
from courteous.api.plan_results import PlanResult
from courteous.domains.pddl.events import refuse_timed_literals, with_events, without_timed_literals
from courteous.domains.pddl.model import Problem, symbols_read
from courteous.domains.pddl.syntax import Source
from courteous.domains.scenarios.jobs import read_jobs
from courteous.domains.scenarios.scenario import Scenario
from courteous.domains.scenarios.times import time_of_day
from courteous.estimators.assembly import Assembly
from courteous.planners.anticipation import Chooser, Decision, Policy
from courteous.planners.budget import Budget
from courteous.planners.scheduling.options import SEPARATION, TICKS
from courteous.planners.scheduling.timed import TimedOutcome, TimedPlan
from courteous.planners.scheduling.timed_tasks import judged
from courteous.planners.settings import Planner, PlanningSettings
from courteous.system.errors import InputError
from courteous.system.files import write_new_files
from courteous.system.loading import free_of_limits


class Situation:
    def __init__(
        self,
        scenario_name: str | Path,
        domain: Source,
        problem: Problem,
        robot: str | None,
        settings: PlanningSettings,
        notes: list[str],
    ) -> None:
        scenario = replace(Scenario.load(scenario_name), domain=domain)
        self._problem = problem
        self._settings = settings
        self._notes = notes
        self._assembly = Assembly.of(scenario, settings)
        self._robots = [scenario.robot(robot)] if robot else self._assembly.takers
        """Those that may act."""
        self._chooser = self._around(without_timed_literals(problem))

    def policy(self, planner: Planner, upcoming: Path | None, now: str | None) -> Policy:
        layout = self._chooser.layout
        known = read_jobs(Source.read(upcoming), layout) if upcoming else []
        period = layout.tasks.period(None if now is None else time_of_day(now))
        return self._assembly.policy(planner)._replace(upcoming=known, period=period)

    def plan(self, policy: Policy, budget: Budget, export: Path | None = None) -> PlanResult:
        """One robot decides as if no timed literal would come. Its plan stands if it is over before the first does."""
        if len(self._robots) > 1 and self._problem.minimises_makespan and not (export or policy.upcoming):
            return self._shared_out(policy, budget)
        layout = self._chooser.layout
        task = layout.tasks.for_goal(self._robot, self._problem.goal)
        decision = self._chooser.choose(layout.start, task, policy, budget)
        found = self._timed(decision)
        if self._meets_a_timed_literal(found):
            return self._shared_out(policy, budget)
        if export:
            write_new_files(export, candidate_files(layout, task, decision))
        if found.outcome.optimal and not self._problem.timed_literals:
            found = judged(found, layout.grounding, layout.dynamics.begin(self._robot, layout.start))
        elif self._problem.timed_literals:
            found = found._replace(outcome=found.outcome._replace(optimal=False))
        return self._explained(decision, found, policy, budget)

    def prepare(self, policy: Policy, ceiling: float, budget: Budget) -> PlanResult:
        refuse_timed_literals(self._problem)
        decision = self._chooser.prepare(self._chooser.layout.start, self._robot, policy, ceiling, budget)
        return self._explained(decision, self._timed(decision), policy, budget)

    @cached_property
    def _robot(self) -> str:
        if len(self._robots) > 1:
            raise InputError(f"say whose task this is with --robot: {', '.join(self._robots)}")
        return self._robots[0]

    def _around(self, problem: Problem) -> Chooser:
        chooser = self._assembly.around(problem)
        self._notes += chooser.layout.grounding.notes
        self._notes += filter(None, [chooser.misfit])
        return chooser

    def _timed(self, decision: Decision) -> TimedOutcome:
        outcome = decision.outcome
        has_times = self._problem.is_durative and outcome.solved
        return TimedOutcome(outcome, TimedPlan.of(self._chooser.layout.grounding, outcome.plan) if has_times else None)

    def _meets_a_timed_literal(self, found: TimedOutcome) -> bool:
        """Whether one may help a task that has no plan, comes before the plan's end, or may undo its goal later."""
        timed_literals = self._problem.timed_literals
        if not timed_literals or not found.times:
            return bool(timed_literals)
        read = set(symbols_read(self._problem.goal))
        may_undo = read & self._problem.vocabulary.derived or any(each.symbol in read for each in timed_literals)
        return bool(may_undo) or timed_literals[0].time < found.times.makespan + SEPARATION / TICKS

    def _shared_out(self, policy: Policy, budget: Budget) -> PlanResult:
        chooser = self._chooser
        with budget.loading():
            with free_of_limits:
                from courteous.planners.scheduling.sharing import shared_out
            if self._problem.timed_literals:
                chooser = self._with_events()
        layout = chooser.layout
        with budget.share("sharing", 0.9):
            found = shared_out(chooser, self._robots, policy, self._settings.solver, budget)
        result = PlanResult.of(judged(found, layout.grounding, layout.start), budget)
        if found.end is None:
            return result
        future = chooser.future(found.end, policy.team, budget, policy.period)
        return replace(result, future=future, cut_short=budget.is_cut_short)

    def _with_events(self) -> Chooser:
        """Estimators know nothing of events, so this one looks ahead."""
        choosers = replace(self._assembly.choosers, estimators=None)
        return self._assembly._replace(estimators=None, choosers=choosers).around(with_events(self._problem))

    def _explained(self, decision: Decision, found: TimedOutcome, policy: Policy, budget: Budget) -> PlanResult:
        """With why the chosen plan won, and the future costs that it leaves."""
        if decision.myopic is None:
            return PlanResult.of(found, budget)
        lines = tuple(explanation(self._chooser, decision, decision.myopic, policy))
        future = self._chooser.future(decision.chosen.state, policy.team, budget, policy.period)
        result = PlanResult.of(found, budget)
        return replace(result, future=future, candidates=len(decision.candidates), explanation=lines)
