"""What a caller reports to have seen, read and checked against what is known of the site."""

import math
import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from courteous.api.snapshots import Snapshot
from courteous.domains.pddl.atoms import Atom, is_reading, spell, symbol
from courteous.domains.pddl.formulas import read_facts
from courteous.domains.pddl.model import Problem
from courteous.domains.pddl.syntax import Source, fold
from courteous.system.errors import InputError, suggestion

_OBJECT_NAME = re.compile(r"[^\s();,?:-][^\s();,?]*")


class Report(NamedTuple):
    """The arguments of `LivePlanner.observe`."""

    true: Sequence[str]
    false: Sequence[str]
    numbers: Mapping[str, float]
    objects: Mapping[str, str]
    gone: Sequence[str]

    @property
    def names(self) -> list[str]:
        """The words of its atoms and terms."""
        return re.split(r"[\s()]", fold(" ".join([*self.true, *self.false, *self.numbers])))


class Observation(NamedTuple):
    true: frozenset[Atom]  # with the numbers as readings
    false: frozenset[Atom]
    objects: Mapping[str, frozenset[str]]  # all that there are, the new and the gone among them
    gone: frozenset[str]

    @classmethod
    def read(cls, report: Report, known: Snapshot, written: Problem, robots: Collection[str]) -> "Observation":
        """`written` is the problem as its file has it."""
        objects = {**known.objects, **_new_objects(report.objects, known, written)}
        problem = replace(written, vocabulary=replace(written.vocabulary, objects=objects))
        for text in report.true:
            if re.match(r"\s*\(\s*not\s*\(", fold(text)):
                raise InputError(f"{text} is no atom; give the atom that it denies in `false`")
        true = read_atoms([*report.true, *_readings(report.numbers)], problem)
        false = read_atoms(report.false, problem)
        gone = _gone(report.gone, objects, written.constants.union(robots))
        observation = cls(true, false, objects, gone)
        observation._check()
        return observation

    def without(self, values: Collection[tuple[Atom, bool]]) -> "Observation":
        true = frozenset(atom for atom in self.true if (atom, True) not in values)
        false = frozenset(atom for atom in self.false if (atom, False) not in values)
        return self._replace(true=true, false=false)

    def _check(self) -> None:
        contradictory = self.true & self.false
        if contradictory:
            raise InputError(f"{spell(min(contradictory))} is observed to be both true and false")

        senseless = [atom for atom in self.true if self.gone.intersection(atom[1:])]
        senseless += filter(is_reading, self.false)
        if senseless:
            raise InputError(f"{spell(min(senseless))} is about what is gone, or denies a number and gives none")

        terms = {(symbol(atom), *atom[1:]) for atom in self.true}
        if len(terms) < len(self.true):
            raise InputError("a number is observed to have two values")


def read_atoms(atoms: Iterable[str], problem: Problem, origin: str = "observation") -> frozenset[Atom]:
    return read_facts((Source(origin, text) for text in atoms), problem.vocabulary)


def _readings(numbers: Mapping[str, float]) -> list[str]:
    for term, value in numbers.items():
        if not math.isfinite(value):
            raise InputError(f"the value of {term} is not a finite number")
    return [f"(= {term} {float(value)!r})" for term, value in numbers.items()]


def _new_objects(reported: Mapping[str, str], known: Snapshot, written: Problem) -> dict[str, frozenset[str]]:
    types = written.vocabulary.types
    found = {}
    for given_name, given_type in reported.items():
        name = fold(given_name)
        kind = fold(given_type)
        if not _OBJECT_NAME.fullmatch(name):
            raise InputError(f"'{name}' cannot be the name of an object")
        if kind not in types:
            raise InputError(f"the domain has no type '{kind}'{suggestion(kind, types)}")
        found[name] = known.objects.get(name, types[kind])
        if kind not in found[name]:
            raise InputError(f"there is already an object '{name}', which is no {kind}")
    return found


def _gone(names: Iterable[str], objects: Collection[str], permanent: Collection[str]) -> frozenset[str]:
    gone = frozenset(map(fold, names))
    for name in sorted(gone):
        if name not in objects:
            raise InputError(f"there is no object '{name}'{suggestion(name, objects)}")
        if name in permanent:
            raise InputError(f"'{name}' cannot be gone: it is a robot of the scenario, or the domain's actions name it")
    return gone
