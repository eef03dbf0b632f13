"""A checked PDDL problem with its domain, before grounding. All names are lower case."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import product
from typing import NamedTuple

Atom = tuple[str, ...]
"""A predicate or function and its arguments; those that start with `?` are variables."""

Binding = Mapping[str, str]


class Variable(NamedTuple):
    name: str
    types: frozenset[str]  # several for `either`


@dataclass(frozen=True)
class Literal:
    atom: Atom
    positive: bool = True


@dataclass(frozen=True)
class Junction:
    """`and` if `universal`, else `or`; with variables, `forall` or `exists`."""

    universal: bool
    parts: tuple["Formula", ...]
    variables: tuple[Variable, ...] = ()


Formula = Literal | Junction
"""Negation stands on atoms only."""

TRUE = Junction(True, ())


class Change(NamedTuple):
    """For each binding of `variables` that meets `condition`, `literal` comes to hold."""

    variables: tuple[Variable, ...]
    condition: Formula
    literal: Literal


@dataclass(frozen=True)
class Arithmetic:
    operator: str
    operands: tuple["Amount", ...]


Amount = float | Atom | Arithmetic


class Schema(NamedTuple):
    name: str
    parameters: tuple[Variable, ...]
    precondition: Formula
    changes: tuple[Change, ...]
    cost: Amount
    where: str


class Definition(NamedTuple):
    """One way for a derived predicate to hold."""

    predicate: str
    parameters: tuple[Variable, ...]
    body: Formula
    where: str


@dataclass(frozen=True)
class Vocabulary:
    """The names that formulas may use."""

    types: Mapping[str, frozenset[str]]  # each with itself and all its ancestors
    objects: Mapping[str, frozenset[str]]  # each with all the types that it has
    predicates: Mapping[str, tuple[frozenset[str], ...]]
    functions: Mapping[str, tuple[frozenset[str], ...]]
    derived: frozenset[str]

    def members(self, types: frozenset[str]) -> list[str]:
        return [name for name, has in self.objects.items() if has & types]

    def bindings(self, variables: tuple[Variable, ...], outer: Binding) -> Iterator[Binding]:
        names = [variable.name for variable in variables]
        for values in product(*(self.members(variable.types) for variable in variables)):
            yield {**outer, **dict(zip(names, values, strict=True))}


@dataclass(frozen=True)
class Problem:
    origin: str  # the problem's file
    domain: str  # its name
    objects_text: str  # the problem's own declarations
    has_costs: bool  # if not, every action costs 1
    vocabulary: Vocabulary
    schemas: tuple[Schema, ...]
    definitions: tuple[Definition, ...]
    constants: frozenset[str]  # the objects that actions and derived predicates name
    init: frozenset[Atom]
    numbers: Mapping[Atom, float]
    goal: Formula
    notes: tuple[str, ...]  # what was assumed in reading, for the user to see
    bars_undefined: bool = False  # an action whose cost has no value cannot be used; otherwise that is a fault

    def satisfies(self, formula: Formula, binding: Binding) -> bool:
        """Whether the start's basic facts meet a formula."""
        if isinstance(formula, Literal):
            atom = bind(formula.atom, binding)
            return (atom[1] == atom[2] if atom[0] == "=" else atom in self.init) == formula.positive
        bindings = self.vocabulary.bindings(formula.variables, binding)
        return (all if formula.universal else any)(self.satisfies(p, each) for each in bindings for p in formula.parts)


def bind(atom: Atom, binding: Binding) -> Atom:
    return tuple([binding.get(term, term) for term in atom])


def spell(atom: Atom) -> str:
    return f"({' '.join(atom)})"


def unspell(text: str) -> Atom:
    """The inverse of `spell`."""
    return tuple(text[1:-1].split())


def junctions(formula: Formula) -> Iterator[Junction]:
    if isinstance(formula, Junction):
        yield formula
        for part in formula.parts:
            yield from junctions(part)


def conjuncts(formula: Formula) -> Iterator[Formula]:
    if isinstance(formula, Junction) and formula.universal and not formula.variables:
        for part in formula.parts:
            yield from conjuncts(part)
    else:
        yield formula


def literals(formula: Formula) -> Iterator[Literal]:
    if isinstance(formula, Literal):
        yield formula
    else:
        for part in formula.parts:
            yield from literals(part)
