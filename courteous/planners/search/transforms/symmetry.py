"""Object symmetry: classes of interchangeable things, so that one search answers for every bowl where this bowl is.

Two things are interchangeable if no action names either, and swapping them changes nothing that actions can see:
neither their types, nor static facts and costs, nor which atoms can come true.
"""

from collections import defaultdict
from collections.abc import Collection, Hashable, Mapping, Sequence

import numpy as np

from courteous.domains.grounding.atoms import AtomTable
from courteous.domains.grounding.grounding import Grounding
from courteous.domains.grounding.states import Condition, State, atoms_at, bits
from courteous.domains.pddl.atoms import Atom, bind
from courteous.domains.pddl.model import Problem, formulas_of, junctions, literals
from courteous.system.arrays import Ints, zeros
from courteous.system.kernels import mixed


class Renaming:
    """A permutation of interchangeable things."""

    def __init__(self, table: AtomTable, names: Mapping[str, str]) -> None:
        self._table = table
        self._names = names
        self._inverse = {new: old for old, new in names.items()}
        self._images: dict[int, int] = {}

    def name(self, name: str) -> str:
        return self._names.get(name, name)

    def atoms(self, atoms: int) -> int:
        return atoms_at([self._image(atom) for atom in bits(atoms)]) if self._names else atoms

    def condition(self, condition: Condition) -> Condition:
        return Condition(self.atoms(condition.true), self.atoms(condition.false))

    def undo(self, call: Atom) -> Atom:
        return (call[0], *bind(call[1:], self._inverse))

    def _image(self, index: int) -> int:
        if index not in self._images:
            predicate, *names = self._table.atoms[index]
            self._images[index] = self._table.index[predicate, *map(self.name, names)]
        return self._images[index]


class Symmetry:
    def __init__(self, grounding: Grounding, things: Collection[str], for_any_goal: bool = False) -> None:
        """With `for_any_goal`, types and static facts that no action reads tell things apart too."""
        self._table = grounding.atom_table
        classes: defaultdict[Hashable, list[str]] = defaultdict(list)
        for thing, signature in _signatures(grounding, things, for_any_goal).items():
            classes[signature].append(thing)
        self._peers = {thing: peers for peers in map(tuple, classes.values()) for thing in peers}
        self._meanings: dict[int, Atom] = {}

    def leader(self, thing: str) -> str:
        """The first of the things that are interchangeable with it."""
        return self._peers.get(thing, (thing,))[0]

    def has_peers(self, thing: str) -> bool:
        return len(self._peers.get(thing, ())) > 1

    def role(self, thing: str, *sets: int) -> tuple[object, ...]:
        """Its class, and what each of these sets of its atoms says of it. Things with one role are alike."""
        return (self.leader(thing), *(tuple(map(self._meaning, bits(atoms))) for atoms in sets))

    def order(self, about: Mapping[str, int], state: State, goal: Condition) -> tuple[str, ...]:
        """The things among the keys of `about`, in an order that depends on their roles, not their names."""

        def key(thing: str) -> tuple[object, ...]:
            atoms = about[thing]
            return (*self.role(thing, goal.true & atoms, goal.false & atoms, state & atoms), thing)

        things = [name for name in about if name in self._peers]
        return tuple(sorted(things, key=key) if len(things) > 1 else things)

    def renaming(self, order: Sequence[str]) -> Renaming:
        """The permutation that makes these things, in turn, the first of their peers."""
        names: dict[str, str] = {}
        for leader in set(map(self.leader, order)):
            chosen = [thing for thing in order if self.leader(thing) == leader]
            firsts = self._peers[leader][: len(chosen)]
            displaced = (thing for thing in firsts if thing not in chosen)
            vacated = (thing for thing in chosen if thing not in firsts)
            names.update(zip(chosen, firsts, strict=True))
            names.update(zip(displaced, vacated, strict=True))
        return Renaming(self._table, {old: new for old, new in names.items() if old != new})

    def _meaning(self, index: int) -> Atom:
        """An atom with each thing replaced by its class."""
        if index not in self._meanings:
            predicate, *names = self._table.atoms[index]
            self._meanings[index] = (predicate, *map(self.leader, names))
        return self._meanings[index]


def _signatures(grounding: Grounding, things: Collection[str], for_any_goal: bool) -> dict[str, Hashable]:
    if not things:
        return {}
    problem = grounding.problem
    formulas = formulas_of(problem.schemas, problem.definitions)
    static = {literal.atom[0] for formula in formulas for literal in literals(formula)}
    facts: list[tuple[Atom, object]] = [
        (atom, "holds") for atom in grounding.static if for_any_goal or atom[0] in static
    ]
    facts += problem.numbers.items()
    facts += [(term, "changes") for term in grounding.fluents]

    marks: dict[str, set[Hashable]] = {thing: set() for thing in sorted(things) if thing not in problem.constants}
    for atom, value in facts:
        for thing in atom[1:]:
            if thing in marks:
                marks[thing].add((atom[0], bind(atom[1:], {thing: "?"}), value))

    types = {frozenset([name]) for name in problem.vocabulary.types} if for_any_goal else _types_used(problem)
    atom_hashes = _atom_hashes(grounding.atom_table)
    numbers = grounding.atom_table.objects.numbers
    return {
        thing: (
            frozenset(each for each in types if each & problem.vocabulary.objects[thing]),
            frozenset(own),
            int(atom_hashes[numbers[thing]]),
        )
        for thing, own in marks.items()
    }


def _types_used(problem: Problem) -> set[frozenset[str]]:
    """Those of the variables of actions and derived predicates. No other type tells two objects apart."""
    variables = [variable for definition in problem.definitions for variable in definition.parameters]
    for schema in problem.schemas:
        variables += schema.parameters
        variables += [variable for change in schema.changes for variable in change.variables]
    for formula in formulas_of(problem.schemas, problem.definitions):
        variables += [variable for junction in junctions(formula) for variable in junction.variables]
    return {variable.types for variable in variables}


def _atom_hashes(table: AtomTable) -> Ints:
    """For each object, a 64-bit hash of the set of atoms that name it, with its own name taken out."""
    hashes = zeros(len(table.objects.names))
    for _, indices, arguments in table.blocks():
        for own in arguments.T:
            codes = np.full(len(own), indices[0])  # which stands for the predicate
            for column in arguments.T:
                codes = mixed(mixed(codes) + np.where(column == own, -1, column))
            np.add.at(hashes, own, codes)
    return hashes
