"""A planner that stays alive, and keeps track of the world between tasks."""

import warnings
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from pydantic import BaseModel, ConfigDict, NonNegativeInt, ValidationError

from courteous.domains.ground.grounding import InvalidPlanError
from courteous.domains.ground.mutexes import rivals
from courteous.domains.ground.states import State, bits, union
from courteous.domains.layout import Layout
from courteous.domains.pddl.atoms import Atom, spell, unspell
from courteous.domains.pddl.formulas import read_facts
from courteous.domains.pddl.model import Problem
from courteous.domains.pddl.syntax import Source
from courteous.domains.scenario import Scenario
from courteous.estimators.assembly import Assembly
from courteous.planners.budget import Budget
from courteous.planners.choice import Chooser, Decision
from courteous.planners.outcomes import Status
from courteous.planners.settings import IDLE_WEIGHT, Planner, PlanningSettings, SamplingSettings, SolverSettings
from courteous.system.documents import damaged, stamped, unstamped
from courteous.system.errors import InputError
from courteous.system.files import write_atomically


@dataclass(frozen=True)
class Proposal:
    status: Status
    plan: tuple[str, ...] = ()  # such as "(pick cook mug1 sink)"
    cost: float | None = None
    optimal: bool = False
    extra: float = 0.0  # what it costs beyond the myopic plan
    future: Mapping[str, float] | None = None  # each robot's expected next task cost, once the plan has run


class _Pending(BaseModel):
    model_config = ConfigDict(frozen=True)

    robot: str
    goal: str | None  # None for an idle robot's plan
    plan: tuple[str, ...]


class _Saved(BaseModel):
    """All that a live planner knows and its arguments do not say."""

    model_config = ConfigDict(frozen=True)

    domain: str
    layout: str
    grounded_from: tuple[str, ...] | None = None  # all facts, as they were when last observed to leave the layout
    state: tuple[str, ...]
    pending: _Pending | None = None
    completed: NonNegativeInt = 0


class LivePlanner:
    """Ask for a plan, run it, and report `done` or `failed`. A call that raises changes nothing.

    With `state_file`, every change is on disk before its call returns, and a new planner resumes from there.
    Use a planner from one thread at a time.
    """

    _saved: _Saved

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
        self._scenario, planner = Scenario.load(scenario), Planner.named(planner)
        folder = Path(estimators) if estimators else None
        assembly = Assembly.of(
            self._scenario, PlanningSettings(tuple(robots), folder, lookahead, horizon, sampling, solver)
        )
        self._policy, self._choosers, self._file = assembly.policy(planner), assembly.choosers, None
        if state_file and Path(state_file).exists():
            self.restore(state_file)
            if layout not in (None, self._saved.layout):
                raise InputError(f"{state_file} is about the layout {self._saved.layout}, not {layout}")
        else:
            name = layout or self._scenario.layout_names("training")[0]
            self._chooser = self._ground(name, None)
            state = self._spell(self._layout.start)
            self._saved = _Saved(domain=self._layout.problem.domain, layout=name, state=state)
        self._file = Path(state_file) if state_file else None
        self._commit()

    @property
    def state(self) -> tuple[str, ...]:
        """The changeable atoms that are true."""
        return self._saved.state

    @property
    def completed(self) -> int:
        """How many plans were reported done. After a crash, it tells whether the last report arrived."""
        return self._saved.completed

    @property
    def pending(self) -> tuple[str, ...] | None:
        """The plan that awaits a report."""
        return self._saved.pending.plan if self._saved.pending else None

    def plan(self, robot: str, goal: str, time_limit: float | None = None) -> Proposal:
        """`goal` is any PDDL goal formula. A plan that is still pending is taken not to have run."""
        budget = self._budget(time_limit)
        task = self._layout.task(self._scenario.robot(robot), Source("goal", goal))
        return self._propose(task.robot, goal, self._chooser.choose(self._state, task, self._policy, budget), budget)

    def prepare(
        self, robot: str, budget: float, idle_weight: float = IDLE_WEIGHT, time_limit: float | None = None
    ) -> Proposal:
        """Errands for an idle robot, which cost at most `budget`."""
        if not (budget >= 0 and idle_weight > 0):
            raise InputError("the budget cannot be negative, and the idle weight must be positive")
        robot, policy = self._scenario.robot(robot), self._policy._replace(planner=Planner.COURTEOUS)
        spending = self._budget(time_limit)
        decision = self._chooser.prepare(self._state, robot, policy.for_idle(idle_weight), budget, spending)
        return self._propose(robot, None, decision, spending)

    def done(self) -> None:
        """The pending plan ran. If its goal is one of the robot's listed tasks, that task's `after` follows."""
        pending, layout = self._require_pending(), self._layout
        task = layout.task(pending.robot, Source("goal", pending.goal)) if pending.goal else layout.idle(pending.robot)
        state = layout.finish(task, self._run(pending, len(pending.plan)))
        self._commit(state=self._spell(state), pending=None, completed=self.completed + 1)

    def failed(self, executed: int = 0) -> None:
        """The pending plan stopped after so many of its actions. If any ran, the reset follows."""
        pending, state = self._require_pending(), self._state
        if not 0 <= executed <= len(pending.plan):
            raise InputError(f"the plan has {len(pending.plan)} actions, so {executed} cannot have run")
        if executed:
            state = self._layout.finish(self._layout.idle(pending.robot), self._run(pending, executed))
        self._commit(state=self._spell(state), pending=None)

    def observe(self, true: Iterable[str] = (), false: Iterable[str] = ()) -> None:
        """Atoms such as `"(at mug1 sink)"`, static ones too. To see a thing somewhere is to see it nowhere else.

        A pending plan is taken to start from the observed state.
        """
        seen, denied = self._read(true), self._read(false)
        if both := seen & denied:
            raise InputError(f"{spell(min(both))} is observed to be both true and false")
        known = self._layout.facts(self._state)
        wider = self._layout
        if not wider.can_hold(known | seen):
            wider = self._regrounded(self._scenario.problem(self._saved.layout), known | seen)
        facts = known - denied - _displaced(wider, known, seen) | seen
        if self._layout.can_hold(facts):
            self._commit(state=tuple(sorted(spell(atom) for atom in facts if atom[0] in self._layout.changeable)))
        else:
            chooser = self._ground(self._saved.layout, spelt := tuple(sorted(map(spell, facts))))
            self._commit(state=tuple(chooser.layout.grounding.spell(chooser.layout.start)), grounded_from=spelt)
            self._chooser = chooser

    def save(self, path: str | Path) -> None:
        """Atomically, and only over another saved state."""
        if Path(path).exists():
            _read_saved(Path(path))
        _write_saved(Path(path), self._saved)

    def restore(self, path: str | Path) -> None:
        """Go back to a saved state, with its layout and its pending plan."""
        saved = _read_saved(Path(path))
        chooser = self._ground(saved.layout, saved.grounded_from)
        problem = chooser.layout.problem
        atoms = read_facts((Source(str(path), atom) for atom in saved.state), problem.vocabulary)
        if saved.domain != problem.domain or not all(atom in chooser.layout.grounding.index for atom in atoms):
            raise InputError(f"{path} was saved for another domain or layout")
        if self._file:
            _write_saved(self._file, saved)
        self._chooser, self._saved = chooser, saved

    @property
    def _layout(self) -> Layout:
        return self._chooser.layout

    @property
    def _state(self) -> State:
        return self._layout.grounding.state(map(unspell, self._saved.state))

    def _budget(self, seconds: float | None) -> Budget:
        solver = self._choosers.solver
        return Budget((solver if seconds is None else replace(solver, time_limit=seconds)).time_limit)

    def _spell(self, state: State) -> tuple[str, ...]:
        return tuple(self._layout.grounding.spell(state))

    def _read(self, atoms: Iterable[str]) -> frozenset[Atom]:
        texts = [atoms] if isinstance(atoms, str) else atoms
        return read_facts((Source("observation", text) for text in texts), self._layout.problem.vocabulary)

    def _ground(self, name: str, facts: Iterable[str] | None) -> Chooser:
        home = self._scenario.problem(name)
        init = home.init if facts is None else read_facts((Source(name, fact) for fact in facts), home.vocabulary)
        chooser = self._choosers.new(self._regrounded(home, init))
        if chooser.misfit:
            warnings.warn(chooser.misfit, stacklevel=3)
        return chooser

    def _regrounded(self, home: Problem, facts: frozenset[Atom]) -> Layout:
        return Layout(self._scenario, replace(home, init=facts), home)

    def _propose(self, robot: str, goal: str | None, decision: Decision, budget: Budget) -> Proposal:
        if not decision.candidates:
            self._commit(pending=None)
            return Proposal(decision.status)
        chosen = decision.chosen
        plan, future = tuple(map(str, chosen.plan)), self._chooser.future(chosen.state, self._policy.team, budget)
        self._commit(pending=_Pending(robot=robot, goal=goal, plan=plan))
        return Proposal(decision.status, plan, chosen.cost, chosen.optimal, decision.extra, future)

    def _require_pending(self) -> _Pending:
        if self._saved.pending is None:
            raise InputError("no plan is pending")
        return self._saved.pending

    def _run(self, pending: _Pending, actions: int) -> State:
        grounding, start = self._layout.grounding, self._layout.begin(pending.robot, self._state)
        try:
            return grounding.replay(start, grounding.plan(start, pending.plan[:actions]))
        except InvalidPlanError as error:
            raise InputError(f"{error} after what was observed; report that the plan failed, and observe") from None

    def _commit(self, **changes: object) -> None:
        saved = self._saved.model_copy(update=changes)
        if self._file:
            _write_saved(self._file, saved)
        self._saved = saved


def _displaced(layout: Layout, known: frozenset[Atom], seen: frozenset[Atom]) -> set[Atom]:
    """The atoms that cannot stay true beside those seen."""
    grounding = layout.grounding
    before, now = (grounding.state(atom for atom in atoms if atom in grounding.index) for atoms in (known, seen))
    groups = (group for group in (*grounding.mutex_groups, *layout.places.values()) if (group & before).bit_count() < 2)
    excluded = rivals(groups)
    return set(grounding.atoms_in(union(excluded[atom] for atom in bits(now))))


def _read_saved(path: Path) -> _Saved:
    try:
        return _Saved.model_validate(unstamped("state", path.read_bytes(), path))
    except ValidationError as error:
        raise damaged(path, error) from None


def _write_saved(path: Path, saved: _Saved) -> None:
    write_atomically(path, stamped("state", saved.model_dump()))
