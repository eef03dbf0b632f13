"""A planner that stays alive, and keeps track of the world and of each robot's plan."""

import re
import threading
import warnings
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from courteous.api.execution_monitor import Prospect
from courteous.api.live_site import LiveSite
from courteous.api.observations import Report
from courteous.api.saved import Pending, Saved, StateFile
from courteous.domains.grounding.states import State
from courteous.domains.pddl.atoms import unspell
from courteous.domains.pddl.syntax import Source, fold
from courteous.domains.scenarios.keeping import one_task_later
from courteous.domains.scenarios.scenario import Scenario
from courteous.domains.scenarios.tasks import Task
from courteous.estimators.assembly import Assembly
from courteous.planners.anticipation import Decision, Policy
from courteous.planners.budget import Budget
from courteous.planners.outcomes import Status
from courteous.planners.scheduling.timed import TimedPlan
from courteous.planners.settings import IDLE_WEIGHT, Planner, PlanningSettings, SamplingSettings, SolverSettings
from courteous.system.errors import InputError
from courteous.system.loading import loading


@dataclass(frozen=True)
class Proposal:
    status: Status
    plan: tuple[str, ...] = ()  # such as "(pick cook mug1 sink)"
    cost: float | None = None
    optimal: bool = False
    extra: float = 0.0  # what it costs beyond the myopic plan
    future: Mapping[str, float | None] | None = None  # each robot's expected next task cost after the plan, if known
    waits_for: tuple[str, ...] = ()  # the robots whose plans must end before this one starts
    broken: tuple[str, ...] = ()  # the robots whose plans cannot run any more
    reason: str | None = None  # why there is no plan
    times: Mapping[str, Any] | None = field(default=None, kw_only=True)  # for durative actions, as in `plan --json`
    cut_short: bool = field(default=False, kw_only=True)  # whether the time limit ended some of the work


class LivePlanner:
    """Ask for a plan, run it, and report `done` or `failed`. A call that raises changes nothing.

    With `state_file`, every change is on disk before its call returns, and a new planner resumes from there.
    Calls from several threads take turns. Each report returns the robots whose plans cannot run any more.
    """

    def __init__(
        self,
        scenario: str | Path,
        layout: str | None = None,
        *,
        planner: Planner | str = Planner.COURTEOUS,
        estimators: str | Path | None = None,
        lookahead: bool = False,
        horizon: float | None = None,
        robots: Iterable[str] = (),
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
        planner = Planner.named(planner)
        folder = Path(estimators) if estimators else None
        assembly = Assembly.of(
            self._scenario, PlanningSettings(tuple(robots), folder, lookahead, horizon, sampling, solver)
        )
        self._policy = assembly.policy(planner)
        self._idle_policy = assembly.policy(Planner.COURTEOUS)
        self._is_tuned = bool(self._policy.long_run or self._idle_policy.long_run)
        self._choosers = assembly.choosers
        self._lock = threading.RLock()
        self._file = StateFile(state_file) if state_file else None
        with loading():
            if self._file and self._file.path.exists():
                saved = self._file.read()
                if layout not in (None, saved.layout):
                    raise InputError(f"{state_file} is about the layout {saved.layout}, not {layout}")
                site, self._saved = LiveSite.resumed(self._choosers, saved, self._file.path, self._is_tuned)
            else:
                name = layout or self._scenario.layout_names("training")[0]
                site, saved = LiveSite.opened(self._choosers, name, self._is_tuned)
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
        keys = {"goal", "plan", "executed", "waits_for", "is_broken"}
        return {each.robot: each.model_dump(include=keys) for each in self._saved.plans}

    @property
    def pending(self) -> tuple[str, ...] | None:
        """The last of the plans that await a report."""
        plans = self._saved.plans
        return plans[-1].plan if plans else None

    def plan(self, robot: str, goal: str, time_limit: float | None = None) -> Proposal:
        """`goal` is any PDDL goal formula. The robot's pending plan is taken to have run no further than reported."""
        budget = self._budget(time_limit)
        with self._lock:
            task = self._site.layout.tasks.for_goal(self._scenario.robot(robot), Source("goal", goal))
            return self._propose(task, goal, self._policy, float("inf"), budget)

    def prepare(
        self, robot: str, budget: float, idle_weight: float = IDLE_WEIGHT, time_limit: float | None = None
    ) -> Proposal:
        """Errands for an idle robot, which cost at most `budget`."""
        if not (budget >= 0 and idle_weight > 0):
            raise InputError("the budget cannot be negative, and the idle weight must be positive")
        spending = self._budget(time_limit)
        with self._lock:
            task = self._site.layout.tasks.idle(self._scenario.robot(robot))
            return self._propose(task, None, self._idle_policy.for_idle(idle_weight), budget, spending)

    def progress(self, executed: int, robot: str | None = None) -> tuple[str, ...]:
        """So many of the plan's actions have run, counted from its start. To say so again changes nothing."""
        with self._lock:
            pending, state = self._advanced(robot, executed)
            return self._settle(state, [pending if each.robot == pending.robot else each for each in self._saved.plans])

    def done(self, robot: str | None = None) -> tuple[str, ...]:
        """The plan ran. If its goal is one of the robot's listed tasks, that task's `after` follows."""
        with self._lock:
            pending = self._pending_of(robot)
            monitor = self._site.monitor
            kept = self._saved.kept
            if pending.waits_for:
                raise InputError(f"{pending.robot} waits for {', '.join(pending.waits_for)}, which must report first")
            others = _without(self._saved.plans, pending.robot)
            state, goals = monitor.done(pending, self._state, others)
            task = monitor.task(pending)
            if pending.goal:
                kept = one_task_later(kept, goals, task.keep if task else 0)
            return self._settle(state, others, kept=kept, completed=self.completed + 1)

    def failed(self, executed: int = 0, robot: str | None = None) -> tuple[str, ...]:
        """The plan stopped after so many of its actions, or as many as were reported. The robot is where it stopped."""
        with self._lock:
            pending, state = self._advanced(robot, executed)
            others = _without(self._saved.plans, pending.robot)
            return self._settle(self._site.monitor.stopped(pending, state, others), others)

    def observe(
        self,
        true: Iterable[str] = (),
        false: Iterable[str] = (),
        numbers: Mapping[str, float] | None = None,
        objects: Mapping[str, str] | None = None,
        gone: Iterable[str] = (),
    ) -> tuple[str, ...]:
        """Atoms such as `"(at mug1 sink)"`, static ones too; numbers by their terms; new objects with their types."""
        true, false, gone = ([each] if isinstance(each, str) else list(each) for each in (true, false, gone))
        with self._lock:
            earlier = self._site
            before = set(self.state)
            site, state = earlier.observed(self._state, Report(true, false, numbers or {}, objects or {}, gone))
            after = set(site.layout.grounding.spell(state))

            # What only follows for a robot, such as a free hand, is no sign of how far it has got.
            named = re.split(r"[\s()]", fold(" ".join([*true, *false, *(numbers or ())])))
            unseen = site.layout.fleet.members.difference(named)
            added = {atom for atom in after - before if unseen.isdisjoint(unspell(atom))}
            removed = {atom for atom in before - after if unseen.isdisjoint(unspell(atom))}
            plans = [each.having_seen(added, removed) for each in self._saved.plans]
            broken = self._settle(state, plans, site)
            self._warn(earlier)
            return broken

    def save(self, path: str | Path) -> None:
        """Atomically, and only over another saved state."""
        with self._lock:
            file = self._own_file(path) or StateFile(path)
            if file is not self._file and file.path.exists():
                file.read()
            file.write(self._saved)

    def restore(self, path: str | Path) -> None:
        """Go back to a saved state, with its layout and its pending plans."""
        with self._lock:
            file = StateFile(path)
            site, saved = LiveSite.resumed(self._choosers, file.read(), file.path, self._is_tuned)
            if self._own_file(path):
                self._file = file
                self._saved = saved
            else:
                self._commit(saved)
            self._enter(site)
            self._warn(None)

    def _enter(self, site: LiveSite) -> None:
        """Only here is the saved state parsed. From then on, it is written from `_state`."""
        self._site = site
        self._state = site.layout.grounding.state(map(unspell, self._saved.state))

    def _own_file(self, path: str | Path) -> StateFile | None:
        return self._file if self._file and Path(path).resolve() == self._file.path.resolve() else None

    def _budget(self, seconds: float | None) -> Budget:
        solver = self._choosers.solver
        return Budget((solver if seconds is None else replace(solver, time_limit=seconds)).time_limit)

    def _warn(self, earlier: LiveSite | None) -> None:
        misfit = self._site.chooser.misfit
        if misfit and not (earlier and earlier.chooser.misfit):
            warnings.warn(misfit, stacklevel=3)
        for note in self._site.layout.grounding.notes:
            if not earlier or note not in earlier.layout.grounding.notes:
                warnings.warn(note, stacklevel=3)

    def _pending_of(self, robot: str | None) -> Pending:
        name = robot and self._scenario.robot(robot)
        own = [each for each in self._saved.plans if name in (None, each.robot)]
        if not own:
            raise InputError(f"no plan is pending{f' for {name}' if name else ''}")
        if len(own) > 1:
            raise InputError(f"plans are pending for {' and '.join(each.robot for each in own)}; say which `robot`")
        return own[0]

    def _advanced(self, robot: str | None, executed: int) -> tuple[Pending, State]:
        pending = self._pending_of(robot)
        if not 0 <= executed <= len(pending.plan):
            raise InputError(f"the plan has {len(pending.plan)} actions, so {executed} cannot have run")
        state = self._site.monitor.advanced(pending, self._state, executed)
        return pending.model_copy(update={"executed": max(executed, pending.executed)}), state

    def _propose(self, task: Task, goal: str | None, policy: Policy, ceiling: float, budget: Budget) -> Proposal:
        """Plans that were told to wait for this robot go on waiting for it, so that none waits in a circle."""
        monitor = self._site.monitor
        state = self._state
        plans = self._saved.plans
        before: list[Pending] = []
        behind: list[Pending] = []
        for each in plans:
            if each.robot == task.robot:
                state = monitor.stopped(each, state, _without(plans, task.robot))
            else:
                is_behind = {task.robot, *(other.robot for other in behind)}.intersection(each.waits_for)
                (behind if is_behind else before).append(each)
        prospect = monitor.prospect(state, before)
        task, decision = self._decide(prospect, task, policy, ceiling, budget)
        if not decision.candidates:
            broken = self._settle(state, _without([*before, *behind], task.robot))
            return Proposal(decision.status, broken=broken, reason=decision.reason, cut_short=budget.is_cut_short)
        chosen = decision.chosen
        grounding = self._site.layout.grounding
        pending = monitor.pending(prospect, task, goal, chosen.plan)
        future = self._site.chooser.future(chosen.state, policy.team, budget)
        broken = self._settle(state, [*prospect.plans, pending, *behind])
        times = TimedPlan.of(grounding, chosen.plan).record if grounding.problem.is_durative else None
        return Proposal(
            status=decision.status,
            plan=pending.plan,
            cost=chosen.cost,
            optimal=chosen.optimal,
            extra=decision.extra,
            future=future,
            waits_for=pending.waits_for,
            broken=broken,
            times=times,
            cut_short=budget.is_cut_short,
        )

    def _decide(
        self, prospect: Prospect, task: Task, policy: Policy, ceiling: float, budget: Budget
    ) -> tuple[Task, Decision]:
        """If the plan calls on a robot that `every_goal` excused, it is made again with that one bound too."""
        site = self._site
        used = {task.robot}
        state = prospect.state
        kept = site.kept_goals(self._saved.kept, prospect)
        traffic = site.monitor.traffic(prospect, task)
        while True:
            own = site.layout.duties.excusing(task, state, used)
            decision = site.chooser.choose(state, own, policy, budget, ceiling, traffic, kept)
            used |= {name for action in decision.outcome.plan for name in action.call[1:]} & site.layout.fleet.members
            if site.layout.duties.excusing(task, state, used).goal == own.goal:
                return own, decision

    def _settle(
        self, state: State, plans: Sequence[Pending], site: LiveSite | None = None, **changes: object
    ) -> tuple[str, ...]:
        site = site or self._site
        plans = site.monitor.prospect(state, plans).plans
        spelt = tuple(site.layout.grounding.spell(state))
        self._commit(self._saved.model_copy(update={"state": spelt, "plans": plans, "grounded": site.saved, **changes}))
        self._site = site
        self._state = state
        return tuple(each.robot for each in plans if each.is_broken)

    def _commit(self, saved: Saved) -> None:
        if self._file:
            self._file.write(saved)
        self._saved = saved


def _without(plans: Sequence[Pending], robot: str) -> list[Pending]:
    """The other robots' plans, which wait for this one no longer."""
    return [
        each.model_copy(update={"waits_for": tuple(name for name in each.waits_for if name != robot)})
        for each in plans
        if each.robot != robot
    ]
