"""A world in mid-life, as a problem shows it, with a scenario for the tasks to come."""

import math
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from courteous.api.explanation import explanation
from courteous.api.exports import candidate_files
from courteous.api.inputs import Texts
from courteous.api.notes import warn
from courteous.api.own_planners import PlannerLike, policy_of
from courteous.api.plan_results import PlanResult
from courteous.api.scenarios import ScenarioLike
from courteous.api.upcoming import Upcoming, read_upcoming
from courteous.domains.pddl.events import refuse_timed_literals, with_events, without_timed_literals
from courteous.domains.pddl.model import Problem, symbols_read
from courteous.domains.pddl.syntax import Source
from courteous.domains.scenarios.jobs import Job, read_jobs
from courteous.domains.scenarios.mid_life import in_mid_life
from courteous.domains.scenarios.scenario import Scenario
from courteous.domains.scenarios.times import time_of_day
from courteous.estimators.assembly import Assembly
from courteous.planners.anticipation import Chooser, Decision, Policy
from courteous.planners.budget import Budget, Effort
from courteous.planners.scheduling.options import SEPARATION, TICKS
from courteous.planners.scheduling.timed import TimedOutcome
from courteous.planners.scheduling.timed_tasks import judged
from courteous.planners.search.solver import Solver
from courteous.planners.settings import PlanningSettings
from courteous.system.errors import UsageError
from courteous.system.files import write_new_files
from courteous.system.loading import free_of_limits

_NEEDS_THE_SCHEDULER = "a timed literal bears on this plan, so the scheduler must make it, with no candidates"


class Situation:
    def __init__(
        self, name: ScenarioLike, texts: Texts, goal: Source | None, robot: str | None, settings: PlanningSettings
    ) -> None:
        scenario, problem = in_mid_life(Scenario.load(name), texts.domain, texts.problem, goal)
        warn(problem.notes)
        self._domain = texts.domain
        self._problem = replace(problem, bars_undefined=texts.bars_undefined)
        self._settings = settings
        self._assembly = Assembly.of(scenario, settings)
        self._robots = [scenario.robot(robot)] if robot else self._assembly.takers
        """Those that may take the task."""
        self._chooser = _around(self._assembly, without_timed_literals(self._problem))
        self._layout = self._chooser.layout

    def policy(self, planner: PlannerLike, upcoming: str | Path | list[Upcoming] | None, now: str | None) -> Policy:
        """The known tasks are in a file, or in a list."""
        known: list[Job] = []
        if isinstance(upcoming, str | Path):
            known = read_jobs(Source.read(Path(upcoming)), self._layout)
        elif upcoming:
            known = read_upcoming(upcoming, self._layout)
        period = self._layout.tasks.period(None if now is None else time_of_day(now))
        return policy_of(planner, self._assembly)._replace(upcoming=known, period=period)

    def plan(self, policy: Policy, budget: Budget, export: Path | None = None) -> PlanResult:
        """One robot decides, unless the goal is better shared out.

        It decides as if no timed literal would come, and its plan stands if it is over before the first does.
        """
        is_one_decision = bool(export or policy.upcoming or policy.rule)
        may_share = len(self._robots) > 1 and not is_one_decision
        if may_share and self._problem.minimises_makespan:
            return self._shared_out(policy, budget)

        robot, cost_alone = self._best_robot(budget)
        shared = None
        if may_share and self._team_cost(budget) < cost_alone:
            with budget.aside(0.6) as own:
                shared = self._shared_out(policy, own)
            if shared.solved and cost_alone == math.inf:
                return shared

        task = self._layout.tasks.for_goal(robot, self._problem.goal)
        task, decision = self._chooser.choose_excusing(self._layout.start, task, policy, budget)
        found = TimedOutcome.of(self._layout.grounding, decision.outcome)

        if self._meets_a_timed_literal(found):
            if is_one_decision:
                raise UsageError(_NEEDS_THE_SCHEDULER)
            return shared or self._shared_out(policy, budget)
        if shared and shared.cost is not None and shared.cost < found.outcome.cost:
            return shared

        if export:
            write_new_files(export, candidate_files(self._layout, self._domain, task, decision))
        return self._explained(robot, decision, self._judged(robot, found, budget), policy, budget)

    def prepare(self, policy: Policy, ceiling: float, budget: Budget) -> PlanResult:
        refuse_timed_literals(self._problem)
        if len(self._robots) > 1:
            raise UsageError(f"say which robot is idle with --robot: {', '.join(self._robots)}")
        [robot] = self._robots
        task = self._layout.tasks.idle(robot)
        _, decision = self._chooser.choose_excusing(self._layout.start, task, policy, budget, ceiling)
        found = TimedOutcome.of(self._layout.grounding, decision.outcome)
        return self._explained(robot, decision, found, policy, budget)

    def _best_robot(self, budget: Budget) -> tuple[str, float]:
        """The one with the cheapest quick plan, and that cost. Those that list the task come first."""
        if len(self._robots) == 1:
            return self._robots[0], math.inf
        listing = self._layout.tasks.for_anyone(self._problem.goal)
        costs = {robot: self._quick_cost(self._chooser.solvers[robot], [robot], budget) for robot in self._robots}
        best = min(costs, key=lambda robot: (costs[robot] == math.inf, robot not in listing, costs[robot]))
        return best, costs[best]

    def _team_cost(self, budget: Budget) -> float:
        """That of a quick plan by all the robots together, where that could differ from one robot's."""
        if self._layout.fleet.shares_work:
            return math.inf
        actions = self._layout.fleet.actions_of(self._robots)
        solver = Solver(self._chooser.solvers.analysis, actions, self._settings.solver)
        return self._quick_cost(solver, self._robots, budget)

    def _quick_cost(self, solver: Solver, robots: Sequence[str], budget: Budget) -> float:
        layout = self._layout
        start = layout.start
        for robot in robots:
            start = layout.dynamics.begin(robot, start)
        task = layout.duties.excusing(layout.tasks.for_goal(robots[0], self._problem.goal), start, robots)
        with budget.share("choosing a robot", 0.2):
            return solver.solve(start, task.goal, Effort.RANK, budget.part()).cost
        return math.inf

    def _judged(self, robot: str, found: TimedOutcome, budget: Budget) -> TimedOutcome:
        if self._problem.timed_literals:
            return found._replace(outcome=found.outcome._replace(optimal=False))
        if not found.outcome.optimal:
            return found
        start = self._layout.dynamics.begin(robot, self._layout.start)
        return judged(found, self._layout.grounding, start, budget)

    def _meets_a_timed_literal(self, found: TimedOutcome) -> bool:
        """Whether one may help a task that has no plan, comes before the plan's end, or may undo its goal later."""
        timed_literals = self._problem.timed_literals
        if not timed_literals:
            return False
        if not found.times:
            return True
        read = set(symbols_read(self._problem.goal))
        may_undo = read & self._problem.vocabulary.derived or any(each.symbol in read for each in timed_literals)
        return bool(may_undo) or timed_literals[0].time < found.times.makespan + SEPARATION / TICKS

    def _shared_out(self, policy: Policy, budget: Budget) -> PlanResult:
        chooser = self._chooser
        with budget.loading():
            with free_of_limits:
                from courteous.planners.scheduling.sharing import shared_out
            if self._problem.timed_literals:  # estimators know nothing of events
                chooser = _around(self._assembly.without_networks(), with_events(self._problem))
        layout = chooser.layout
        with budget.share("sharing", 0.9):
            found = shared_out(chooser, self._robots, policy, self._settings.solver, budget)
        result = PlanResult.of(judged(found, layout.grounding, layout.start, budget), budget)
        if found.end is None:
            return result
        return replace(result, future=chooser.future(found.end, policy, budget), cut_short=budget.is_cut_short)

    def _explained(
        self, robot: str, decision: Decision, found: TimedOutcome, policy: Policy, budget: Budget
    ) -> PlanResult:
        """With why the chosen plan won, and the future costs that it leaves."""
        if decision.myopic is None:
            return PlanResult.of(found, budget)
        lines = [f"{robot} takes the task"] if len(self._robots) > 1 else []
        if not policy.rule:
            lines += explanation(self._chooser, decision, decision.myopic, policy)
        future = self._chooser.future(decision.chosen.state, policy, budget)
        result = PlanResult.of(found, budget)
        return replace(
            result, robot=robot, future=future, candidates=len(decision.candidates), explanation=tuple(lines)
        )


def _around(assembly: Assembly, problem: Problem) -> Chooser:
    chooser = assembly.around(problem)
    warn([*chooser.layout.grounding.notes, chooser.misfit])
    return chooser
