"""A live planner's ground world, of which a new form is made when objects, static facts or fixed numbers change."""

from collections.abc import Collection, Iterable
from pathlib import Path
from typing import NamedTuple

from courteous.api.observations import Observation, Report, read_atoms
from courteous.api.saved import Saved, SavedSite
from courteous.api.snapshots import Snapshot
from courteous.domains.grounding.states import Condition, State
from courteous.domains.pddl.atoms import Atom, is_reading, symbol
from courteous.domains.pddl.model import Problem
from courteous.domains.scenarios.layout import Layout
from courteous.planners.anticipation import Chooser
from courteous.planners.anticipation.choosers import Choosers
from courteous.planners.anticipation.long_run import layout_key
from courteous.planners.diagnosis.state_completion import StateCompletion
from courteous.planners.execution.dispatcher import Dispatcher
from courteous.planners.execution.monitor import ExecutionMonitor
from courteous.system.errors import InputError
from courteous.system.loading import loading


class Filed(NamedTuple):
    """A site as its problem file has it. What was tuned for that serves as long as the site is like it."""

    problem: Problem
    snapshot: Snapshot
    key: str | None  # None if nothing was tuned

    @classmethod
    def of(cls, problem: Problem, layout: Layout, is_tuned: bool) -> "Filed":
        return cls(problem, Snapshot.of(problem), layout_key(layout) if is_tuned else None)


class LiveSite:
    def __init__(self, choosers: Choosers, filed: Filed, layout: Layout, earlier: "LiveSite | None" = None) -> None:
        self._choosers = choosers
        self._filed = filed
        self._written = filed.problem
        self.layout = layout
        self._snapshot = Snapshot.of(layout.problem)
        is_fit_known = earlier is not None and earlier._checked.is_like(self._snapshot, layout.changeable)
        self._checked: Snapshot = earlier._checked if earlier and is_fit_known else self._snapshot
        """The site in which the estimators were last checked."""
        is_as_filed = filed.key and filed.snapshot.is_like(self._snapshot, layout.changeable)
        key = filed.key if is_as_filed else None
        self.chooser: Chooser = choosers.new(layout, earlier.chooser if earlier else None, is_fit_known, key)
        self.monitor = ExecutionMonitor(layout, self.chooser.subjects.whereabouts)
        self.dispatcher = Dispatcher(self.chooser)
        self.saved = SavedSite.of(self._snapshot)

    @classmethod
    def opened(cls, choosers: Choosers, name: str) -> tuple["LiveSite", Saved]:
        written = choosers.scenario.problem(name)
        layout = Layout(choosers.scenario, written, is_live=True)
        site = cls(choosers, Filed.of(written, layout, choosers.is_tuned), layout)
        state = tuple(site.layout.grounding.spell(site.layout.start))
        return site, Saved(domain=written.domain, layout=name, written=site.saved, state=state)

    @classmethod
    def resumed(cls, choosers: Choosers, saved: Saved, path: Path) -> tuple["LiveSite", Saved]:
        """It takes in any edit to the problem file since."""
        written = choosers.scenario.problem(saved.layout)
        layout = Layout(choosers.scenario, written, is_live=True)
        mismatch = f"{path} was saved for another domain or layout"
        if saved.domain != written.domain:
            raise InputError(mismatch)

        filed = Filed.of(written, layout, choosers.is_tuned)
        file_now = filed.snapshot
        file_then = saved.written.snapshot if saved.written else file_now
        grounded = _grounded_form(saved, file_then, written, path)
        state = read_atoms(saved.state, Snapshot(grounded.objects, frozenset()).problem(written), str(path))
        snapshot = _in_state(grounded, state, layout)
        if file_now != file_then:
            try:
                snapshot = _with_edits(snapshot, file_then, layout, written)
            except InputError as error:
                raise InputError(f"{written.origin} was edited since {path} was saved: {error}") from None
            grounded = snapshot

        if grounded != file_now:
            layout = _ground(layout, written, grounded)
        if not _fits(layout, written, snapshot):
            raise InputError(mismatch)
        site = cls(choosers, filed, layout)
        return site, site._brought_up_to_date(saved, _known(layout, snapshot.facts))

    @loading()
    def observed(
        self, state: State, report: Report, expected: Collection[tuple[Atom, bool]]
    ) -> tuple["LiveSite", State]:
        """The site that holds what is known now, which is this one if it can, and the state in it.

        Atoms that are seen with the values in `expected` are passed over.
        """
        layout = self.layout
        written = self._written
        known = _in_state(self._snapshot, layout.grounding.facts_in(state), layout)
        observation = Observation.read(report, known, written, layout.robots).without(expected)
        known = known._replace(objects=observation.objects)

        # The state is completed in a grounding that has both what was known and what is seen.
        changes = [atom for atom in observation.true if symbol(atom) in layout.changeable]
        if report.objects or not all(map(layout.grounding.knows, changes)):
            wider = _ground(layout, written, known.changed(observation.true))
            after = _completed(StateCompletion(wider), wider, known, observation)
        else:
            wider = layout
            after = _completed(self.monitor.progress.completion, wider, known, observation)

        snapshot = known.changed(observation.true, observation.false)
        snapshot = _in_state(snapshot, wider.grounding.facts_in(after), layout).changed(gone=observation.gone)
        if _fits(layout, written, snapshot):
            return self, _known(layout, snapshot.facts)
        is_ready = wider is not layout and wider.start == after and _fits(wider, written, snapshot)
        new_layout = wider if is_ready else _ground(layout, written, snapshot)
        return LiveSite(self._choosers, self._filed, new_layout, self), new_layout.start

    def _brought_up_to_date(self, saved: Saved, state: State) -> Saved:
        """In the present format, and with the plans marked that cannot run from this state."""
        plans = [plan if plan.course else self.monitor.progress.with_course(plan, state) for plan in saved.plans]
        plans = [plan for plan in plans if plan.robot in self.layout.robots]
        written = SavedSite.of(self._filed.snapshot)
        changes = {
            "state": tuple(self.layout.grounding.spell(state)),
            "plans": self.monitor.prospect(state, plans).plans,
            "written": written,
            "grounded": self.saved,
            "grounded_from": None,
            "is_settled": saved.is_settled and saved.written == written,
        }
        return saved.model_copy(update=changes)


def _grounded_form(saved: Saved, file_then: Snapshot, written: Problem, path: Path) -> Snapshot:
    """The snapshot from which the saved layout was ground."""
    if saved.grounded_from is not None:  # as in version 1
        file_now = Snapshot.of(written)
        facts = read_atoms(saved.grounded_from, written, str(path))
        return Snapshot(file_now.objects, facts.union(filter(is_reading, file_now.facts)))
    return saved.grounded.snapshot if saved.grounded else file_then


def _with_edits(snapshot: Snapshot, file_then: Snapshot, layout: Layout, written: Problem) -> Snapshot:
    """With the edits to the problem file, completed to a state that can occur."""
    file_now = Snapshot.of(written)
    edited = snapshot.edited(file_then, file_now, layout.changeable, layout.dynamics.reset_symbols)
    wider = _ground(layout, written, edited)
    added = edited.facts & (file_now.facts - file_then.facts)
    seen = Condition(_known(wider, added))
    state = StateCompletion(wider).reconciled(_known(wider, file_now.facts), wider.start, seen)
    return _in_state(edited, wider.grounding.facts_in(state), layout)


def _completed(completion: StateCompletion, layout: Layout, known: Snapshot, observation: Observation) -> State:
    """The known state with an observation, and with what the invariants make of that."""
    grounding = layout.grounding
    atoms = ~grounding.numeric
    before = _known(layout, known.facts) & atoms
    seen = Condition(_known(layout, observation.true), _known(layout, observation.false)).within(atoms)
    lost = 0
    if observation.gone:
        changeable = grounding.atoms_in(grounding.atoms_of(layout.changeable))
        lost = _known(layout, (atom for atom in changeable if observation.gone.intersection(atom[1:])))

    numbers = _known(layout, known.changed(observation.true, observation.false).facts) & grounding.numeric
    return completion.reconciled(before, before, seen, lost) | numbers


def _known(layout: Layout, facts: Iterable[Atom]) -> State:
    return layout.grounding.state(filter(layout.grounding.knows, facts))


def _in_state(snapshot: Snapshot, state: Iterable[Atom], layout: Layout) -> Snapshot:
    static = frozenset(atom for atom in snapshot.facts if symbol(atom) not in layout.changeable)
    return snapshot._replace(facts=static.union(state))


def _fits(layout: Layout, written: Problem, snapshot: Snapshot) -> bool:
    problem = snapshot.problem(written).with_readings(layout.changeable)
    if layout.problem.vocabulary.objects != snapshot.objects or layout.problem.numbers != problem.numbers:
        return False
    return layout.can_hold(problem.init)


def _ground(like: Layout, written: Problem, snapshot: Snapshot) -> Layout:
    """An object that the file does not have is at home as it was first seen."""
    problem = snapshot.problem(written)
    in_file = Snapshot.of(written)
    added = snapshot.objects.keys() - in_file.objects.keys()
    just_added = added - like.problem.vocabulary.objects.keys()

    homes = []
    for atom in like.grounding.facts_in(like.dynamics.home):
        if added.intersection(atom[1:2]) and snapshot.objects.keys() >= set(atom[1:]):
            homes.append(atom)
    for atom in snapshot.facts:
        if just_added.intersection(atom[1:2]) and symbol(atom) in like.dynamics.reset_symbols:
            homes.append(atom)
    home = in_file.changed(homes, gone=problem.vocabulary.gone)
    return Layout(like.scenario, problem, home.problem(written), like, is_live=True)
