"""A snapshot of a site: its objects and all that is true of them, in a form that can be compared and stored."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace
from typing import NamedTuple

from courteous.domains.pddl.atoms import Atom, is_reading, measured, reading, spell, symbol
from courteous.domains.pddl.model import Problem
from courteous.system.errors import InputError

_ALIKE = 0.1  # the share of the objects, or of the fixed numbers' sum, by which like sites may differ


class Snapshot(NamedTuple):
    objects: Mapping[str, frozenset[str]]
    facts: frozenset[Atom]  # with every number as a reading

    @classmethod
    def of(cls, problem: Problem) -> "Snapshot":
        readings = (reading(term, value) for term, value in problem.numbers.items())
        return cls(problem.vocabulary.objects, problem.init.union(readings))

    def problem(self, written: Problem) -> Problem:
        """The problem that is `written` in the file, with this site in place of its own."""
        numbers = dict(measured(atom) for atom in sorted(self.facts) if is_reading(atom))
        init = frozenset(atom for atom in self.facts if not is_reading(atom))
        gone = frozenset(written.vocabulary.objects.keys() - self.objects.keys())
        vocabulary = replace(written.vocabulary, objects=self.objects, gone=gone)
        return replace(written, vocabulary=vocabulary, init=init, numbers=numbers)

    def changed(
        self, true: Collection[Atom] = (), false: Collection[Atom] = (), gone: Collection[str] = ()
    ) -> "Snapshot":
        """A reading takes the place of its number's last."""
        terms = {(symbol(atom), *atom[1:]) for atom in true if is_reading(atom)}
        older = (atom for atom in self.facts if (symbol(atom), *atom[1:]) not in terms) if terms else self.facts
        facts = frozenset(older).difference(false).union(true)
        if not gone:
            return Snapshot(self.objects, facts)
        objects = {name: types for name, types in self.objects.items() if name not in gone}
        return Snapshot(objects, frozenset(atom for atom in facts if not set(gone).intersection(atom[1:])))

    def edited(
        self, old: "Snapshot", new: "Snapshot", changeable: Collection[str], reset: Collection[str]
    ) -> "Snapshot":
        """With the edit from `old` to `new`. One to the start state applies only where the world is still like that."""
        removed = old.facts - new.facts
        added = new.facts - old.facts
        gone = old.objects.keys() - new.objects.keys()
        objects = {
            **self.objects,
            **{name: kinds for name, kinds in new.objects.items() if old.objects.get(name) != kinds},
        }
        for atom in sorted(removed - self.facts):
            replacements = {each for each in added if _is_about_the_same(each, atom)}
            if symbol(atom) in reset:
                added -= replacements  # the robot goes to its new dock when its task ends
            elif symbol(atom) in changeable and replacements - self.facts and not gone.intersection(atom[1:]):
                raise InputError(
                    f"{spell(min(replacements))} has taken the place of {spell(atom)}, which has changed since; "
                    "undo that edit and observe what is true, or start from a new state file"
                )
        known = (atom for atom in added if objects.keys() >= set(atom[1:]))
        return Snapshot(objects, self.facts).changed(set(known), removed, gone)

    def is_like(self, other: "Snapshot", changeable: Collection[str]) -> bool:
        """Whether estimators that fit the one can be taken to fit the other."""
        shared = self.objects.keys() & other.objects.keys()
        if len(self.objects.keys() ^ other.objects.keys()) > _ALIKE * len(shared):
            return False
        fixed = (atom for atom in self.facts ^ other.facts if symbol(atom) not in changeable)
        differing = [atom for atom in fixed if shared.issuperset(atom[1:])]
        if not all(map(is_reading, differing)):
            return False

        ours = _values(self.facts.intersection(differing))
        theirs = _values(other.facts.intersection(differing))
        change = sum(abs(ours.get(term, 0) - theirs.get(term, 0)) for term in ours | theirs)
        return change <= _ALIKE * sum(map(abs, _values(self.facts).values()))


def _values(facts: Iterable[Atom]) -> dict[Atom, float]:
    return {term: float(value) for term, value in map(measured, filter(is_reading, facts))}


def _is_about_the_same(one: Atom, other: Atom) -> bool:
    if one[1:2] != other[1:2]:
        return False
    are_like_relations = len(one) == len(other) > 2
    return symbol(one) == symbol(other) or are_like_relations
