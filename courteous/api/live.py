"""A planner that stays alive, and keeps track of the world, the queue of tasks and each robot's plan."""

import os
import threading
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from courteous.api.arguments import checked
from courteous.api.live_site import LiveSite
from courteous.api.notes import warn
from courteous.api.observations import Report
from courteous.api.own_planners import PlannerLike, policy_of
from courteous.api.planning_options import names
from courteous.api.results import Dispatch, Proposal, dispatch_of, proposal_of
from courteous.api.saved import Saved, StateFile
from courteous.api.scenarios import ScenarioLike
from courteous.api.upcoming import Upcoming, read_upcoming
from courteous.domains.pddl.atoms import unspell
from courteous.domains.scenarios.scenario import Scenario
from courteous.domains.scenarios.times import Time, TimeOfDay, seconds, time_of_day
from courteous.estimators.assembly import Assembly
from courteous.planners.anticipation import Policy
from courteous.planners.budget import Budget
from courteous.planners.execution.allocation import job_for
from courteous.planners.execution.execution import Execution
from courteous.planners.execution.ledger import Obstacle, Pending
from courteous.planners.execution.observing import having_observed, in_passing
from courteous.planners.execution.proposing import Request, replacing
from courteous.planners.execution.turn import Rules
from courteous.planners.execution.upcoming import upcoming_in
from courteous.planners.settings import (
    DELAY_WEIGHT,
    IDLE_WEIGHT,
    Planner,
    PlanningSettings,
    SamplingSettings,
    SolverSettings,
)
from courteous.system.errors import InputError
from courteous.system.loading import loading


class LivePlanner:
    """Submit tasks and run what `dispatch` gives, or ask for a plan and run that. Then report how it went.

    A call that raises changes nothing.

    With `state_file`, every change is on disk before its call returns, and a new planner resumes from there.
    Calls from several threads take turns. Each report returns the robots whose plans cannot run any more.
    """

    @checked
    def __init__(
        self,
        scenario: ScenarioLike,
        layout: str | None = None,
        *,
        planner: PlannerLike = Planner.COURTEOUS,
        estimators: str | os.PathLike[str] | None = None,
        lookahead: bool = False,
        horizon: float | None = None,
        robots: str | Iterable[str] = (),
        sampling: SamplingSettings = SamplingSettings(),
        solver: SolverSettings = SolverSettings(),
        time_limit: float | None = None,
        state_file: str | Path | None = None,
    ) -> None:
        """`layout` is one of the scenario's problems; by default that of `state_file`, or else the first.

        `time_limit`, in seconds for a whole decision, takes the place of the one in `solver`.
        """
        solver = solver if time_limit is None else replace(solver, time_limit=time_limit)
        self._scenario = Scenario.load(scenario)
        folder = Path(estimators) if estimators else None
        assembly = Assembly.of(
            self._scenario, PlanningSettings(names(robots), folder, lookahead, horizon, sampling, solver)
        )
        self._policy = policy_of(planner, assembly)
        self._idle_policy = assembly.policy(Planner.COURTEOUS)
        self._takers = assembly.takers
        self._choosers = assembly.choosers
        self._lock = threading.RLock()
        self._file = StateFile(state_file) if state_file else None
        with loading():
            if self._file and self._file.path.exists():
                saved = self._file.read()
                if layout not in (None, saved.layout):
                    raise InputError(f"{state_file} is about the layout {saved.layout}, not {layout}")
                site, self._saved = LiveSite.resumed(self._choosers, saved, self._file.path)
            else:
                name = layout or self._scenario.layout_names("training")[0]
                site, saved = LiveSite.opened(self._choosers, name)
                self._commit(saved)
        self._enter(site)
        self._warn(None)

    @property
    def state(self) -> tuple[str, ...]:
        """The changeable atoms that are true, and the numbers, as far as plans have been reported."""
        return self._saved.state

    @property
    def completed(self) -> int:
        """How many plans were reported done."""
        return self._saved.completed

    @property
    def plans(self) -> dict[str, dict[str, Any]]:
        """Each robot's pending plan. After a crash, it tells whether a robot's last report arrived."""
        keys = {"id", "goal", "plan", "errands", "executed", "waits_for", "is_broken", "task"}
        return {each.robot: each.model_dump(include=keys) for each in self._saved.plans}

    @property
    def pending(self) -> tuple[str, ...] | None:
        """The last of the plans that await a report."""
        plans = self._saved.plans
        return plans[-1].plan if plans else None

    @property
    def queue(self) -> list[dict[str, Any]]:
        """The tasks that are neither done nor cancelled, in the order in which they are served."""
        saved = self._saved
        plans = {each.task: each.id for each in saved.plans}
        return [
            each.model_dump(include={"id", "goal", "robot", "deadline", "priority"})
            | {"plan": plans.get(each.id), "reason": each.obstacle and each.obstacle.reason}
            for each in saved.queue
        ]

    @checked
    def submit(self, goal: str, robot: str | None = None, deadline: Time | None = None, priority: int = 0) -> int:
        """Queues a task, and returns its id. A higher priority goes first, and then an earlier deadline."""
        due = None if deadline is None else seconds(deadline)
        with self._lock:
            job_for(self._execution, goal, self._robot(robot), self._takers)  # to refuse a bad task now
            self._settle(self._execution.submitted(goal, self._robot(robot), due, priority))
            return self._saved.last_task

    @checked
    def cancel(self, task: int) -> None:
        """An action that runs for it is left to end. A task that is already done or cancelled stays so."""
        with self._lock:
            if not 0 < task <= self._saved.last_task:
                raise InputError(f"there is no task {task}")
            self._settle(self._execution.cancelled(task))

    @checked
    def dispatch(self, now: TimeOfDay | None = None, time_limit: float | None = None) -> Dispatch:
        """Plans what is due, and gives the actions that may run now. Each is given until it is reported.

        `now` tells the time of day, by whose frequencies tasks are expected. `time_limit` is for each decision.
        """
        limit = self._time_limit(time_limit)
        with self._lock:
            rules = Rules(self._at(now, self._policy), self._takers)
            dispatched = self._site.dispatcher.dispatch(self._execution, rules, limit)
            self._settle(dispatched.execution)
            return dispatch_of(dispatched)

    @checked
    def plan(
        self,
        robot: str | None,
        goal: str,
        time_limit: float | None = None,
        upcoming: list[Upcoming] | None = None,
        now: TimeOfDay | None = None,
    ) -> Proposal:
        """`goal` is any PDDL goal formula. With no robot, it goes to the free one that would end it first.

        The robot's pending plan is taken to have run no further than reported. `upcoming` has the tasks that are known
        to come next, by default those of the queue.
        """
        budget = Budget(self._time_limit(time_limit))
        with self._lock:
            job = job_for(self._execution, goal, self._robot(robot), self._takers)
            if robot is None:
                free = {name: task for name, task in job.items() if not self._saved.plan_of(name)}
                if not free:
                    raise InputError(f"a plan is pending for {' and '.join(job)}; name a robot, or `submit` the task")
                job = free
            task = self._site.dispatcher.allocator.best_task(self._execution, job, budget)
            if isinstance(task, Obstacle):
                return Proposal(task.status, broken=self._execution.broken, reason=task.reason)
            policy = self._knowing(upcoming, self._at(now, self._policy))
            return self._propose(Request(task, goal, policy, DELAY_WEIGHT), budget)

    @checked
    def prepare(
        self,
        robot: str,
        budget: float,
        idle_weight: float = IDLE_WEIGHT,
        time_limit: float | None = None,
        upcoming: list[Upcoming] | None = None,
        now: TimeOfDay | None = None,
    ) -> Proposal:
        """Errands for an idle robot, which cost at most `budget`."""
        if not (budget >= 0 and idle_weight > 0):
            raise InputError("the budget cannot be negative, and the idle weight must be positive")
        spending = Budget(self._time_limit(time_limit))
        with self._lock:
            task = self._site.layout.tasks.idle(self._scenario.robot(robot))
            policy = self._knowing(upcoming, self._at(now, self._idle_policy.for_idle(idle_weight)))
            return self._propose(Request(task, None, policy, DELAY_WEIGHT, budget), spending)

    @checked
    def progress(self, executed: int, robot: str | None = None, plan: int | None = None) -> tuple[str, ...]:
        """So many of the plan's actions have run, counted from its start. To say so again changes nothing."""
        with self._lock:
            execution = self._execution
            pending = self._pending_of(robot, plan)
            if pending:
                return self._settle(execution.progressed(pending, executed))
            return self._settle(execution.reported_late(plan, executed))

    @checked
    def done(self, robot: str | None = None, plan: int | None = None) -> tuple[str, ...]:
        """The plan ran. If its goal is one of the robot's listed tasks, that task's `after` follows."""
        with self._lock:
            pending = self._pending_of(robot, plan)
            return self._settle(self._execution.done(pending) if pending else self._execution)

    @checked
    def failed(self, executed: int = 0, robot: str | None = None, plan: int | None = None) -> tuple[str, ...]:
        """The plan stopped after so many of its actions, or as many as were reported. The robot is where it stopped."""
        with self._lock:
            execution = self._execution
            pending = self._pending_of(robot, plan)
            if pending:
                return self._settle(execution.failed(pending, executed))
            return self._settle(execution.reported_late(plan, executed))

    @checked
    def observe(
        self,
        true: str | list[str] = [],  # noqa: B006 (never changed)
        false: str | list[str] = [],  # noqa: B006
        numbers: Mapping[str, float] | None = None,
        objects: Mapping[str, str] | None = None,
        gone: str | list[str] = [],  # noqa: B006
    ) -> tuple[str, ...]:
        """Atoms such as `"(at mug1 sink)"`, static ones too; numbers by their terms; new objects with their types."""
        true, false, gone = ([each] if isinstance(each, str) else each for each in (true, false, gone))
        report = Report(true, false, numbers or {}, objects or {}, gone)
        with self._lock:
            earlier = self._site
            site, state = earlier.observed(self._execution.state, report, in_passing(self._execution))
            execution = having_observed(self._execution, site.monitor, site.chooser.solvers.parts, state, report.names)
            broken = self._settle(execution, site)
            self._warn(earlier)
            return broken

    @checked
    def save(self, path: str | Path) -> None:
        """Atomically, and only over another saved state."""
        with self._lock:
            file = self._own_file(path) or StateFile(path)
            if file is not self._file and file.path.exists():
                file.read()
            file.write(self._saved)

    @checked
    def restore(self, path: str | Path) -> None:
        """Go back to a saved state, with its layout, its queue and its pending plans. No id is given out again."""
        with self._lock:
            file = StateFile(path)
            site, saved = LiveSite.resumed(self._choosers, file.read(), file.path)
            ids = {key: max(getattr(saved, key), getattr(self._saved, key)) for key in ("last_plan", "last_task")}
            saved = saved.but(**ids)
            if self._own_file(path):
                self._file = file
                self._saved = saved
            else:
                self._commit(saved)
            self._enter(site)
            self._warn(None)

    def _enter(self, site: LiveSite) -> None:
        """Only here is the saved state parsed. From then on, it is written from `_execution`."""
        state = site.layout.grounding.state(map(unspell, self._saved.state))
        execution = Execution.of(site.monitor, state, self._saved.ledger)
        self._site = site
        self._execution = execution.settled() if self._saved.is_settled else execution

    def _own_file(self, path: str | Path) -> StateFile | None:
        return self._file if self._file and Path(path).resolve() == self._file.path.resolve() else None

    def _time_limit(self, seconds: float | None) -> float:
        solver = self._choosers.solver
        return (solver if seconds is None else replace(solver, time_limit=seconds)).time_limit

    def _robot(self, name: str | None) -> str | None:
        return None if name is None else self._scenario.robot(name)

    def _at(self, now: TimeOfDay | None, policy: Policy) -> Policy:
        """For that time of day. By default, the clock tells it if the scenario's log has dates."""
        log = self._scenario.log
        time = (log and log.now()) if now is None else time_of_day(now)
        return policy._replace(period=self._site.layout.tasks.period(time))

    def _knowing(self, upcoming: list[Upcoming] | None, policy: Policy) -> Policy:
        if upcoming is None:
            return policy._replace(upcoming=upcoming_in(self._execution, self._site.dispatcher.allocator, {}))
        return policy._replace(upcoming=read_upcoming(upcoming, self._site.layout))

    def _warn(self, earlier: LiveSite | None) -> None:
        misfit = self._site.chooser.misfit
        if not (earlier and earlier.chooser.misfit):
            warn([misfit])
        told = earlier.layout.grounding.notes if earlier else ()
        warn(note for note in self._site.layout.grounding.notes if note not in told)

    def _pending_of(self, robot: str | None, plan: int | None) -> Pending | None:
        """The plan that a report is about. It is None for the id of one that has ended, as when a report is resent."""
        name = self._robot(robot)
        if plan is not None:
            if not 0 < plan <= self._saved.last_plan:
                raise InputError(f"there is no plan {plan}")
            pending = next((each for each in self._saved.plans if each.id == plan), None)
            if pending and name and name not in self._site.monitor.progress.crew(pending):
                raise InputError(f"plan {plan} is that of {pending.robot}, and not of {name}")
            return pending

        own = [each for each in self._saved.plans if name in (None, each.robot)]
        if not own:
            raise InputError(f"no plan is pending{f' for {name}' if name else ''}")
        if len(own) > 1:
            raise InputError(f"plans are pending for {' and '.join(each.robot for each in own)}; say which `robot`")
        return own[0]

    def _propose(self, request: Request, budget: Budget) -> Proposal:
        chooser = self._site.chooser
        execution, proposed = replacing(chooser, self._execution, request, budget)
        proposal = proposal_of(chooser, request, proposed, execution.broken, budget)
        self._settle(execution)
        return proposal

    def _settle(self, execution: Execution, site: LiveSite | None = None) -> tuple[str, ...]:
        """Makes it the present one, and returns the robots whose plans are broken."""
        if execution is not self._execution:
            site = site or self._site
            is_same = site is self._site and execution.state == self._execution.state
            state = self.state if is_same else tuple(site.layout.grounding.spell(execution.state))
            self._commit(self._saved.but(**dict(execution.ledger), state=state, grounded=site.saved))
            self._site = site
            self._execution = execution
        return execution.broken

    def _commit(self, saved: Saved) -> None:
        if self._file:
            self._file.write(saved)
        self._saved = saved
