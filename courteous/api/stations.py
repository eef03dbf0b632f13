"""A live planner's ground world, which is made anew when objects, static facts or fixed numbers change."""

import math
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from courteous.api.roster import Roster
from courteous.api.saved import Pending, Saved, SavedSite
from courteous.api.sites import Site
from courteous.domains.grounding.states import Condition, Goal, State
from courteous.domains.pddl.atoms import Atom, is_reading, spell, symbol
from courteous.domains.pddl.formulas import read_facts
from courteous.domains.pddl.model import Problem
from courteous.domains.pddl.syntax import Source, fold
from courteous.domains.scenarios.keeping import Kept
from courteous.domains.scenarios.layout import Layout
from courteous.planners.anticipation import Chooser
from courteous.planners.anticipation.choosers import Choosers
from courteous.planners.diagnosis.state_completion import StateCompletion
from courteous.system.errors import InputError, suggestion
from courteous.system.loading import loading


class Observation(NamedTuple):
    true: Sequence[str]
    false: Sequence[str]
    numbers: Mapping[str, float]
    objects: Mapping[str, str]
    gone: Sequence[str]


class Station:
    def __init__(self, choosers: Choosers, written: Problem, layout: Layout, earlier: "Station | None" = None) -> None:
        """`written` is the problem as its file has it."""
        self._choosers = choosers
        self._written = written
        self.layout = layout
        self._site = Site.of(layout.problem)
        is_fit_known = earlier is not None and earlier._checked.is_like(self._site, layout.changeable)
        self._checked: Site = earlier._checked if earlier and is_fit_known else self._site
        """The site in which the estimators were last checked."""
        self.chooser: Chooser = choosers.new(layout, earlier.chooser if earlier else None, is_fit_known)
        self.roster = Roster(layout)
        self.saved = SavedSite.of(self._site)

    @classmethod
    def opened(cls, choosers: Choosers, name: str) -> tuple["Station", Saved]:
        written = choosers.scenario.problem(name)
        station = cls(choosers, written, Layout(choosers.scenario, written, is_live=True))
        state = tuple(station.layout.grounding.spell(station.layout.start))
        return station, Saved(domain=written.domain, layout=name, written=station.saved, state=state)

    @classmethod
    def resumed(cls, choosers: Choosers, saved: Saved, path: Path) -> tuple["Station", Saved]:
        """It takes in any edit to the problem file since."""
        written = choosers.scenario.problem(saved.layout)
        layout = Layout(choosers.scenario, written, is_live=True)
        if saved.domain != written.domain:
            raise InputError(f"{path} was saved for another domain or layout")
        new = Site.of(written)
        old = saved.written.site if saved.written else new
        grounded = saved.grounded.site if saved.grounded else old
        if saved.grounded_from is not None:
            facts = _read(saved.grounded_from, written, str(path))
            grounded = Site(new.objects, facts.union(filter(is_reading, new.facts)))
        state = _read(saved.state, Site(grounded.objects, frozenset()).problem(written), str(path))
        site = _in_state(grounded, state, layout)
        try:
            if new != old:
                grounded = site = site.edited(old, new, layout.changeable, layout.dynamics.reset_symbols)
                wider = _ground(layout, written, site)
                added = site.facts & new.facts - old.facts
                before = _known(wider, new.facts)
                seen = Condition(_known(wider, added))
                state_now = StateCompletion(wider).reconciled(before, wider.start, seen)
                grounded = site = _in_state(site, wider.grounding.facts_in(state_now), layout)
        except InputError as error:
            raise InputError(f"{written.origin} was edited since {path} was saved: {error}") from None
        layout = layout if grounded == new else _ground(layout, written, grounded)
        if not _fits(layout, written, site):
            raise InputError(f"{path} was saved for another domain or layout")
        station = cls(choosers, written, layout)
        now = _known(layout, site.facts)
        plans = [each if each.course else station.roster.with_course(each, now) for each in saved.plans]
        plans = list(station.roster.prospect(now, [each for each in plans if each.robot in layout.robots]).plans)
        sites = {"written": SavedSite.of(new), "grounded": station.saved, "grounded_from": None}
        return station, saved.model_copy(
            update={"state": tuple(layout.grounding.spell(now)), "plans": tuple(plans), **sites}
        )

    @loading()
    def observed(self, state: State, observation: Observation) -> tuple["Station", State]:
        """The station that holds what is known now, which is this one if it can, and the state in it."""
        layout = self.layout
        written = self._written
        known = _in_state(self._site, layout.grounding.facts_in(state), layout)
        known = known._replace(objects={**known.objects, **self._new_objects(observation.objects)})
        problem = replace(written, vocabulary=replace(written.vocabulary, objects=known.objects))
        if odd := [term for term, value in observation.numbers.items() if not math.isfinite(value)]:
            raise InputError(f"the value of {odd[0]} is not a finite number")
        readings = (f"(= {term} {float(value)!r})" for term, value in observation.numbers.items())
        seen = _read([*observation.true, *readings], problem)
        denied = _read(observation.false, problem)
        gone = self._gone(observation.gone, known)
        if both := seen & denied:
            raise InputError(f"{spell(min(both))} is observed to be both true and false")
        if odd_atoms := [atom for atom in seen if gone.intersection(atom[1:])] + list(filter(is_reading, denied)):
            raise InputError(f"{spell(min(odd_atoms))} is about what is gone, or denies a number and gives none")
        if len({(symbol(atom), *atom[1:]) for atom in seen}) < len(seen):
            raise InputError("a number is observed to have two values")

        site = known.changed(seen, denied)
        wider = layout
        completion = self.roster.completion
        moving = [atom for atom in seen if symbol(atom) in layout.changeable]
        if observation.objects or not all(map(layout.grounding.knows, moving)):
            wider = _ground(layout, written, known.changed(seen))
            completion = StateCompletion(wider)
        grounding = wider.grounding
        registers = wider.grounding.numeric
        lost = (
            _known(
                wider,
                (atom for atom in grounding.atoms_in(grounding.atoms_of(layout.changeable)) if gone & set(atom[1:])),
            )
            if gone
            else 0
        )
        before = _known(wider, known.facts)
        said = Condition(_known(wider, moving), _known(wider, denied))
        after = completion.reconciled(before & ~registers, before & ~registers, said.within(~registers), lost)
        after |= _known(wider, site.facts) & registers
        site = _in_state(site, grounding.facts_in(after), layout).changed(gone=gone)
        if _fits(layout, written, site):
            return self, _known(layout, site.facts)
        is_ready = wider is not layout and wider.start == after and _fits(wider, written, site)
        station = Station(self._choosers, written, wider if is_ready else _ground(layout, written, site), self)
        return station, station.layout.start

    def kept_goals(self, kept: Iterable[Kept[str]], plans: Iterable[Pending]) -> list[Goal]:
        """Those of finished tasks, and of the tasks under way, which come before a new one."""
        finished = (Pending(robot=self.layout.robots[0], goal=goal, plan=()) for goal, _ in kept)
        tasks = [
            *map(self.roster.task, finished),
            *(task for task in map(self.roster.task, plans) if task and task.keep),
        ]
        return [self.layout.grounding.goal(task.formula) for task in tasks if task]

    def _new_objects(self, objects: Mapping[str, str]) -> dict[str, frozenset[str]]:
        types = self._written.vocabulary.types
        found = {}
        for name, kind in ((fold(name), fold(kind)) for name, kind in objects.items()):
            if not re.fullmatch(r"[^\s();,?:-][^\s();,?]*", name):
                raise InputError(f"'{name}' cannot be the name of an object")
            if kind not in types:
                raise InputError(f"the domain has no type '{kind}'{suggestion(kind, types)}")
            if kind not in self._site.objects.get(name, types[kind]):
                raise InputError(f"there is already an object '{name}', which is no {kind}")
            found[name] = self._site.objects.get(name, types[kind])
        return found

    def _gone(self, names: Iterable[str], site: Site) -> frozenset[str]:
        gone = frozenset(map(fold, names))
        for name in sorted(gone):
            if name not in site.objects:
                raise InputError(f"there is no object '{name}'{suggestion(name, site.objects)}")
            if name in self._written.constants or name in self.layout.robots:
                raise InputError(
                    f"'{name}' cannot be gone: it is a robot of the scenario, or the domain's actions name it"
                )
        return gone


def _read(atoms: Iterable[str], problem: Problem, origin: str = "observation") -> frozenset[Atom]:
    return read_facts((Source(origin, text) for text in atoms), problem.vocabulary)


def _known(layout: Layout, facts: Iterable[Atom]) -> State:
    return layout.grounding.state(filter(layout.grounding.knows, facts))


def _in_state(site: Site, state: Iterable[Atom], layout: Layout) -> Site:
    return site._replace(facts=frozenset(a for a in site.facts if symbol(a) not in layout.changeable).union(state))


def _fits(layout: Layout, written: Problem, site: Site) -> bool:
    own = layout.problem
    problem = site.problem(written).with_readings(layout.changeable)
    return (own.vocabulary.objects, own.numbers) == (site.objects, problem.numbers) and layout.can_hold(problem.init)


def _ground(like: Layout, written: Problem, site: Site) -> Layout:
    """An object that the file does not have is at home as it was first seen."""
    problem = site.problem(written)
    own = Site.of(written)
    docked = like.grounding.facts_in(like.dynamics.home)
    newcomers = site.objects.keys() - own.objects.keys()
    docks = [atom for atom in docked if newcomers.intersection(atom[1:2]) and site.objects.keys() >= set(atom[1:])]
    newcomers -= like.problem.vocabulary.objects.keys()
    docks += [
        atom for atom in site.facts if newcomers.intersection(atom[1:2]) and symbol(atom) in like.dynamics.reset_symbols
    ]
    home = own.changed(docks, gone=problem.vocabulary.gone)
    return Layout(like.scenario, problem, home.problem(written), like, is_live=True)
