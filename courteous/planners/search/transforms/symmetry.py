"""Interchangeable things, so that one search answers for every bowl that is where this bowl is.

Two things are interchangeable if no action names either, and swapping them changes nothing that actions
can see: neither their types, nor static facts and costs, nor which atoms can come true.
"""

from collections import defaultdict
from collections.abc import Collection, Hashable, Mapping, Sequence

from courteous.domains.grounding.grounding import Grounding
from courteous.domains.grounding.states import Condition, State, bits
from courteous.domains.pddl.atoms import Atom, bind
from courteous.domains.pddl.model import Formula, junctions, literals


class Renaming:
    """A permutation of interchangeable things."""

    def __init__(self, grounding: Grounding, names: Mapping[str, str]) -> None:
        self._grounding, self._names = grounding, names
        self._inverse = {new: old for old, new in names.items()}
        self._images: dict[int, int] = {}

    def name(self, name: str) -> str:
        return self._names.get(name, name)

    def atoms(self, atoms: int) -> int:
        if not self._names:
            return atoms
        renamed, images = 0, self._images
        for index in bits(atoms):
            if index not in images:
                atom = self._grounding.atoms[index]
                images[index] = self._grounding.index[atom[0], *bind(atom[1:], self._names)]
            renamed |= 1 << images[index]
        return renamed

    def condition(self, condition: Condition) -> Condition:
        return Condition(self.atoms(condition.true), self.atoms(condition.false))

    def undo(self, call: Atom) -> Atom:
        return (call[0], *bind(call[1:], self._inverse))


class Symmetry:
    def __init__(self, grounding: Grounding, things: Collection[str]) -> None:
        self._grounding = grounding
        peers: defaultdict[Hashable, list[str]] = defaultdict(list)
        for thing, signature in _signatures(grounding, things).items():
            peers[signature].append(thing)
        self._peers = {thing: tuple(members) for members in peers.values() for thing in members}
        # A number for what an atom says of a thing, which is the same for all its peers.
        self._meaning: dict[tuple[str, int], int] = {}
        numbers: dict[Atom, int] = {}
        for index, atom in enumerate(grounding.atoms):
            general = tuple(self._peers.get(name, (name,))[0] for name in atom)
            for name in atom[1:]:
                self._meaning[name, index] = numbers.setdefault(general, len(numbers))

    def order(self, about: Mapping[str, int], state: State, goal: Condition) -> tuple[str, ...]:
        """The things among the keys of `about`, in an order that depends on their plight, not their names."""

        def plight(thing: str) -> tuple[object, ...]:
            parts = (atoms & about[thing] for atoms in (goal.true, goal.false, state))
            meanings = ([self._meaning[thing, index] for index in bits(atoms)] for atoms in parts)
            return (self._peers[thing][0], *meanings, thing)

        return tuple(sorted((name for name in about if name in self._peers), key=plight))

    def renaming(self, order: Sequence[str]) -> Renaming:
        """The permutation that makes these things, in turn, the first of their peers."""
        names: dict[str, str] = {}
        for peers in {self._peers[thing] for thing in order}:
            chosen = [thing for thing in order if thing in peers]
            names.update(zip(chosen, peers, strict=False))
            displaced = (thing for thing in peers[: len(chosen)] if thing not in chosen)
            names.update(zip(displaced, (thing for thing in peers[len(chosen) :] if thing in chosen), strict=True))
        return Renaming(self._grounding, {old: new for old, new in names.items() if old != new})


def _signatures(grounding: Grounding, things: Collection[str]) -> dict[str, Hashable]:
    problem = grounding.problem
    formulas: list[Formula] = [definition.body for definition in problem.definitions]
    variables = [variable for definition in problem.definitions for variable in definition.parameters]
    for schema in problem.schemas:
        formulas += [schema.precondition, *(change.condition for change in schema.changes)]
        variables += [*schema.parameters, *(v for change in schema.changes for v in change.variables)]
    variables += [v for formula in formulas for junction in junctions(formula) for v in junction.variables]
    types = {variable.types for variable in variables}
    static = {literal.atom[0] for formula in formulas for literal in literals(formula)} - grounding.changeable

    facts: list[tuple[Atom, object]] = [(atom, "holds") for atom in problem.init if atom[0] in static]
    facts += [*((atom, "may hold") for atom in grounding.atoms), *problem.numbers.items()]
    marks: dict[str, set[Hashable]] = {thing: set() for thing in sorted(things) if thing not in problem.constants}
    for atom, value in facts:
        for thing in marks.keys() & atom[1:]:
            marks[thing].add((atom[0], bind(atom[1:], {thing: "?"}), value))
    objects = problem.vocabulary.objects
    return {t: (frozenset(k for k in types if k & objects[t]), frozenset(mark)) for t, mark in marks.items()}
