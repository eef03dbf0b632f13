"""Keeps a layout's solvers and estimators warm, and sets up each decision for `rule.decide`."""

import math
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from courteous.domains.grounding.invariants.mutexes import Regime
from courteous.domains.grounding.states import Condition, Goal, Plan, State, union
from courteous.domains.scenarios.jobs import Job
from courteous.domains.scenarios.layout import Layout
from courteous.domains.scenarios.tasks import Task
from courteous.planners.anticipation.candidates import Candidate, Fence, Pool, Traffic
from courteous.planners.anticipation.coming_tasks import Follower
from courteous.planners.anticipation.config import KNOWN_TASKS, LONG_RUN, SCREENING
from courteous.planners.anticipation.dead_ends import safest_plan, with_refill
from courteous.planners.anticipation.errands.catalogue import Errands
from courteous.planners.anticipation.expectations import Expectations
from courteous.planners.anticipation.expected_forecast import ExpectedForecast, Stake
from courteous.planners.anticipation.forecasts import Forecast, Terms
from courteous.planners.anticipation.known_forecast import KnownForecast, KnownTask
from courteous.planners.anticipation.known_tasks import KnownTasks
from courteous.planners.anticipation.long_run import ANY_LAYOUT, LongRun, StoredValue, layout_key
from courteous.planners.anticipation.lookahead import Estimator
from courteous.planners.anticipation.rollouts import Rollouts
from courteous.planners.anticipation.rule import Decision, Sampling, decide, sample
from courteous.planners.anticipation.sampling import FocusedSampler
from courteous.planners.anticipation.solvers import Solvers
from courteous.planners.anticipation.topping_up import topping_up
from courteous.planners.anticipation.values import Horizon, Value
from courteous.planners.budget import Budget, Effort, Trace
from courteous.planners.outcomes import Outcome
from courteous.planners.search.solver import Solver
from courteous.planners.settings import Planner, SamplingSettings, SolverSettings
from courteous.system.arrays import ints
from courteous.system.loading import checkpoint
from courteous.system.memo import Memo

Sampler = Callable[[Pool], None]
EstimatorSource = Callable[[Layout, str], Estimator]
"""Gives a robot's estimator for a layout."""


class Policy(NamedTuple):
    planner: Planner
    team: tuple[str, ...]
    horizon: float | None = 1.0  # with none, each decision fits a long-run value
    sampling: SamplingSettings | Sampler = SamplingSettings()
    long_run: Mapping[str, LongRun] = {}  # by layout key. Where one applies, it takes the place of the horizon
    work_weight: float = 1.0  # what the plan's own cost counts for
    is_hasty: bool = False  # for simulations: nothing is proven, and candidates are ranked by their rough outlooks
    upcoming: Sequence[Job] = ()  # the tasks that are known to come next, in their order
    period: int | None = None  # of the day, by whose frequencies further tasks are expected
    avoids_dead_ends: bool = False  # even if no robot's future counts
    tops_up: bool = False  # for an idle robot: a refill that is due comes before all other errands
    estimator: EstimatorSource | None = None  # takes the place of the chooser's own, and of lookahead
    rule: Callable[[Pool], Decision] | None = None  # takes the place of the whole decision

    def for_idle(self, weight: float) -> "Policy":
        return self._replace(work_weight=weight)


class Chooser:
    """Everything that is worth keeping between decisions in one layout."""

    def __init__(
        self,
        layout: Layout,
        failure_cost: float,
        solver: SolverSettings = SolverSettings(),
        estimators: EstimatorSource | None = None,
        solvers: Solvers | None = None,
        key: str | None = None,
    ) -> None:
        """Future costs come from lookahead unless `estimators` are given. `solvers` are the layout's, if at hand.

        `key` is that of the layout whose stored value applies here, if that is not this one.
        """
        self.layout = layout
        self.failure_cost = failure_cost
        self.time_limit = solver.time_limit
        self.solvers = solvers or Solvers(layout, solver)
        self.subjects = self.solvers.analysis.subjects
        self._expected: dict[int | None, Expectations] = {}  # by the period of the day, of which there are few
        self.lookaheads = self.expected(None).lookaheads
        self._source = estimators
        self._estimators: dict[str, Estimator] = {}
        self.misfit: str | None = None
        """Why the estimators are set aside for lookahead, if they are."""
        self._key = key
        self._stored_value = Memo(self._build_stored_value, 64)
        self._known_tasks = KnownTasks(self.solvers)
        self._errands = Memo(self._build_errands, 8)

    @property
    def inexact(self) -> int:
        """The unproven plans and time-outs within all that lookahead has answered."""
        return sum(lookahead.inexact for each in self._expected.values() for lookahead in each.lookaheads.values())

    def long_run(self, policy: Policy) -> LongRun | None:
        """The stored one that applies in this layout."""
        if not policy.long_run:
            return None
        self._key = self._key or layout_key(self.layout)
        return policy.long_run.get(self._key, policy.long_run.get(ANY_LAYOUT))

    def expected(self, period: int | None) -> Expectations:
        if period not in self._expected:
            self._expected[period] = Expectations(self.solvers, period, self.failure_cost)
        return self._expected[period]

    @property
    def looks_ahead(self) -> bool:
        return self._source is None or self.misfit is not None

    def estimator(self, robot: str) -> Estimator:
        if self._source and robot not in self._estimators:
            self._estimators[robot] = self._source(self.layout, robot)
        return self._estimators[robot]

    def prepare_views(self, state: State, team: Sequence[str], is_first: bool = True) -> None:
        """Builds what decisions need, so that none of them pays for it. No task is solved.

        With `is_first`, the compiled loops are loaded as well.
        """
        for number, robot in enumerate(self.layout.robots):
            start = self.layout.dynamics.begin(robot, state)
            self.solvers[robot].prepare_views(start)
            if is_first and number == 0:
                self.solvers[robot].warm_up(start)
        for robot in team if is_first else ():
            checkpoint(f"preparing the tasks of {robot}")
            if self.lookaheads[robot].coming.tasks:
                self.lookaheads[robot].coming.warm_up(state)

    def budget(self, trace: Trace | None = None) -> Budget:
        """For a decision that starts now."""
        return Budget(self.time_limit, trace)

    def errands(self, robot: str, state: State) -> Errands:
        return self._errands(self.layout.mutexes.regime(state))

    def choose(
        self,
        state: State,
        task: Task,
        policy: Policy,
        budget: Budget | None = None,
        ceiling: float = math.inf,
        traffic: Traffic | None = None,
        kept: Sequence[Goal] = (),
    ) -> Decision:
        """`state` is the world as the last task left it.

        No plan that costs more than `ceiling` is chosen, and no errand undoes a goal that is `kept`.
        """
        budget = budget or self.budget()
        start = self.layout.dynamics.begin(task.robot, state)
        counted = self.counted(task.robot, policy)
        forecast: Forecast = self.forecast(counted, policy, budget)
        if counted and policy.upcoming:
            forecast = self._knowing(state, task, forecast, policy, budget)
        solver = self.solvers[task.robot]
        pool = Pool(self.layout, solver, task, start, forecast, budget, ceiling, traffic, self._fence(start, kept))
        if policy.rule:
            return policy.rule(pool)
        refill = topping_up(pool.emptied(), self.errands(task.robot, start)) if policy.tops_up else None
        if refill:
            return refill
        decision = decide(pool, self._sampling(pool, policy) if counted else None, self.subjects, policy.is_hasty)
        if policy.avoids_dead_ends and decision.candidates and not counted:
            return with_refill(decision, pool, self.errands(task.robot, start), self.lookaheads[task.robot])
        return decision

    def choose_excusing(
        self,
        state: State,
        task: Task,
        policy: Policy,
        budget: Budget,
        ceiling: float = math.inf,
        traffic: Traffic | None = None,
        kept: Sequence[Goal] = (),
    ) -> tuple[Task, Decision]:
        """The same where `every_goal` binds only the robots that the plan uses, with the task as it was planned.

        If the plan calls on a robot that was excused, it is made again with that one bound too.
        """
        duties = self.layout.duties
        used = {task.robot}
        while True:
            own = duties.excusing(task, state, used)
            decision = self.choose(state, own, policy, budget, ceiling, traffic, kept)
            named = {name for action in decision.outcome.plan for name in action.call[1:]}
            used |= named & self.layout.fleet.members
            if duties.excusing(task, state, used).goal == own.goal:
                return own, decision

    def prepare(
        self,
        state: State,
        robot: str,
        policy: Policy,
        ceiling: float,
        budget: Budget | None = None,
        kept: Sequence[Goal] = (),
    ) -> Decision:
        """Errands for a robot with no task, which together cost at most `ceiling`."""
        return self.choose(state, self.layout.tasks.idle(robot), policy, budget, ceiling, kept=kept)

    def candidates_for(
        self,
        start: State,
        task: Task,
        plan: Plan,
        solver: Solver,
        policy: Policy,
        budget: Budget,
        ceiling: float = math.inf,
        traffic: Traffic | None = None,
    ) -> list[Candidate]:
        """A plan that is already made from `start`, and others with errands, best first."""
        forecast = self.forecast(self.counted(task.robot, policy), policy, budget)
        pool = Pool(self.layout, solver, task, start, forecast, budget, ceiling, traffic, self._fence(start, ()))
        myopic = pool.add(Outcome.of(plan, optimal=False), task.goal, Condition())
        return sample(pool, self._sampling(pool, policy), myopic, policy.is_hasty) if myopic else []

    def counted(self, robot: str, policy: Policy) -> tuple[str, ...]:
        """Whose future counts in this robot's choice."""
        return policy.planner.counts(robot, policy.team) if policy.horizon != 0 or self.long_run(policy) else ()

    def quick_pool(self, state: State, task: Task) -> Pool:
        """With the first plan that is found, if any, and ranked by cost alone."""
        budget = Budget()
        start = self.layout.dynamics.begin(task.robot, state)
        solver = self.solvers[task.robot]
        pool = Pool(self.layout, solver, task, start, self.forecast((), Policy(Planner.MYOPIC, ()), budget), budget)
        pool.add(solver.first_plan(start, task.goal), task.goal, Condition())
        return pool

    def future(self, state: State, policy: Policy, budget: Budget | None = None) -> dict[str, float | None]:
        """Of each robot of the team. It is None if some task has neither a plan nor a proof that there is none."""
        estimators = {robot: self._estimator_under(policy, robot) for robot in policy.team}
        if any(estimators.values()):
            return {robot: estimator([state])[0] for robot, estimator in estimators.items() if estimator}
        budget = budget or self.budget()
        own = budget.part()
        lookaheads = self.expected(policy.period).lookaheads
        labels = {robot: lookaheads[robot].label(state, Effort.RANK, own) for robot in policy.team}
        budget.is_cut_short |= own.is_cut_short
        return {robot: None if label.timeouts else label.value for robot, label in labels.items()}

    def _estimator_under(self, policy: Policy, robot: str) -> Estimator | None:
        """None stands for lookahead."""
        if policy.estimator:
            return policy.estimator(self.layout, robot)
        return None if self.looks_ahead else self.estimator(robot)

    def _fence(self, start: State, kept: Sequence[Goal]) -> Fence:
        barred = self.layout.off_limits(start)
        subjects = self.subjects
        atoms = union(subjects.about[name] for name in barred if name in subjects.whereabouts)
        return Fence([goal for goal in kept if self.layout.grounding.meets(goal, start)], atoms, barred)

    def _sampling(self, pool: Pool, policy: Policy) -> Sampling:
        errands = self.errands(pool.task.robot, pool.start)
        safest = partial(safest_plan, errands=errands, lookahead=self.lookaheads[pool.task.robot])
        if isinstance(policy.sampling, SamplingSettings):
            return Sampling(FocusedSampler(errands, policy.sampling), safest, keeps_finalists_only=True)
        return Sampling(policy.sampling, safest, keeps_finalists_only=False)

    def forecast(self, counted: tuple[str, ...], policy: Policy, budget: Budget) -> ExpectedForecast:
        expected = self.expected(policy.period)
        stakes = {robot: Stake(expected.lookaheads[robot], self._estimator_under(policy, robot)) for robot in counted}
        terms = self._terms(policy)
        stored = self.long_run(policy)
        if stored:
            return ExpectedForecast(stakes, self._stored_value(id(stored), counted, stored=stored)[1], terms, budget)

        team_shares = expected.mix.shares(policy.team)
        shares = team_shares[ints(map(policy.team.index, counted))]
        if policy.horizon is not None:
            weights = policy.horizon * (shares * np.count_nonzero(team_shares))
            return ExpectedForecast(stakes, Horizon(weights), terms, budget)
        if not counted or not team_shares.any():
            return ExpectedForecast(stakes, Horizon(shares), terms, budget)
        for_fit = LONG_RUN.work_share * terms.allowance
        rollouts = Rollouts(expected.team_tasks(policy.team), shares, self.solvers.parts, budget, for_fit)
        terms = terms._replace(allowance=terms.allowance - for_fit)
        return ExpectedForecast(stakes, Horizon(shares), terms, budget, rollouts)

    def _terms(self, policy: Policy) -> Terms:
        actions = len(self.layout.grounding.actions)
        allowance = min(SCREENING.work + SCREENING.work_per_action * actions, SCREENING.most_work)
        return Terms(self.layout.scenario.file.failure_cost is not None, policy.work_weight, allowance)

    def _knowing(self, state: State, task: Task, forecast: Forecast, policy: Policy, budget: Budget) -> Forecast:
        """With the upcoming tasks before the expected ones."""
        step = partial(self._step, policy, budget)
        for job in reversed(policy.upcoming[: KNOWN_TASKS.most]):
            coming = self._known_tasks.of(job, state)
            is_counted = policy.planner is Planner.COURTEOUS or coming.tasks[0].robot == task.robot
            known = KnownTask(coming, is_counted, self.failure_cost)
            forecast = KnownForecast(known, forecast, step, self._terms(policy), budget)
        return forecast

    def _step(self, policy: Policy, budget: Budget, state: State, task: Task, forecast: Forecast) -> Follower:
        """Does a known task with errands of its own, by a quick plan and rough outlooks."""
        start = self.layout.outset(task.robot, state)
        solver = self.solvers[task.robot]
        pool = Pool(self.layout, solver, task, start, forecast, budget, fence=self._fence(start, ()))
        if pool.add(solver.first_plan(start, task.goal, budget), task.goal, Condition()) is None:
            return state, math.inf
        self._sampling(pool, policy).sampler(pool)
        best = pool.ranked()[0]
        return best.state, best.cost

    def _build_stored_value(self, _identity: int, robots: Sequence[str], stored: LongRun) -> tuple[LongRun, Value]:
        """The stored one comes with it, so that no other takes its `id`."""
        return stored, StoredValue(stored, robots, self.solvers.parts, self.layout.grounding)

    def _build_errands(self, regime: Regime) -> Errands:
        return Errands(self.layout, self.subjects, self.layout.mutexes.groups(regime))
