"""A checked PDDL problem with its domain, before grounding. All names are lower case."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import product
from typing import NamedTuple

from courteous.domains.pddl.amounts import Amount, Arithmetic, bound, evaluated, functions_in, terms_in
from courteous.domains.pddl.arithmetic import ANY_SIGN, SIGNS, sign
from courteous.domains.pddl.atoms import Atom, Binding, bind, reading, symbol


class Variable(NamedTuple):
    name: str
    types: frozenset[str]  # several for `either`


@dataclass(frozen=True)
class Literal:
    atom: Atom
    positive: bool = True


@dataclass(frozen=True, kw_only=True)
class Comparison(Literal):
    """Its atom has a predicate of its own, over the variables that it uses. With an undefined side it is false."""

    operator: str
    left: Amount
    right: Amount
    variables: tuple[Variable, ...]

    @property
    def difference(self) -> Amount:
        return Arithmetic("-", (self.left, self.right))

    @property
    def signs(self) -> int:
        """Those of the difference for which this literal holds."""
        return SIGNS[self.operator] if self.positive else ANY_SIGN & ~SIGNS[self.operator]


@dataclass(frozen=True, kw_only=True)
class Update(Literal):
    """A change to a number, with an atom like a comparison's. Those of one effect take hold in their order."""

    operator: str  # of arithmetic, or "=" for an assignment
    target: Atom
    amount: Amount  # as it is before the effect
    variables: tuple[Variable, ...]


@dataclass(frozen=True)
class Junction:
    """`and` if `universal`, else `or`; with variables, `forall` or `exists`."""

    universal: bool
    parts: tuple["Formula", ...]
    variables: tuple[Variable, ...] = ()


Formula = Literal | Junction
"""Negation stands on atoms only."""

TRUE = Junction(True, ())
FALSE = Junction(False, ())


class Change(NamedTuple):
    """For each binding of `variables` that meets `condition`, `literal` comes to hold."""

    variables: tuple[Variable, ...]
    condition: Formula
    literal: Literal

    @property
    def symbol(self) -> str:
        """Of the predicate or function that it changes."""
        if isinstance(self.literal, Update):
            return f"={self.literal.target[0]}"
        return self.literal.atom[0]


class Timing(NamedTuple):
    """What a durative action is besides the one step that its schema makes of it."""

    duration: Amount
    at_start: Formula
    over_all: Formula
    at_end: Formula
    changes: tuple[tuple[Change, ...], tuple[Change, ...]]  # at the start and at the end, as written

    @property
    def later(self) -> Formula:
        """All that must hold once it has started."""
        return joined(True, [self.over_all, self.at_end])


class Schema(NamedTuple):
    name: str
    parameters: tuple[Variable, ...]
    precondition: Formula
    changes: tuple[Change, ...]
    cost: Amount
    where: str
    timing: Timing | None = None

    def binding(self, call: Atom) -> Binding:
        return {variable.name: name for variable, name in zip(self.parameters, call[1:], strict=True)}


class Definition(NamedTuple):
    """One way for a derived predicate to hold."""

    predicate: str
    parameters: tuple[Variable, ...]
    body: Formula
    where: str


class TimedLiteral(NamedTuple):
    """It comes to hold at this time, whatever the plan does."""

    time: float
    literal: Literal

    @property
    def symbol(self) -> str:
        return Change((), TRUE, self.literal).symbol


@dataclass(frozen=True)
class Vocabulary:
    """The names that formulas may use."""

    types: Mapping[str, frozenset[str]]  # each with itself and all its ancestors
    objects: Mapping[str, frozenset[str]]  # each with all the types that it has
    predicates: Mapping[str, tuple[frozenset[str], ...]]
    functions: Mapping[str, tuple[frozenset[str], ...]]
    derived: frozenset[str]
    tallies: frozenset[str] = frozenset()  # functions such as total-cost, which are no part of the state
    gone: frozenset[str] = frozenset()  # objects that the site has lost. Tasks that name one lapse

    def members(self, types: frozenset[str]) -> list[str]:
        if types not in self._members:
            self._members[types] = [name for name, own_types in self.objects.items() if own_types & types]
        return self._members[types]

    @cached_property
    def _members(self) -> dict[frozenset[str], list[str]]:
        return {}

    def bindings(self, variables: tuple[Variable, ...], outer: Binding) -> Iterator[Binding]:
        if not variables:
            yield outer
            return
        names = [variable.name for variable in variables]
        domains = [self.members(variable.types) for variable in variables]
        for values in product(*domains):
            yield {**outer, **dict(zip(names, values, strict=True))}


@dataclass(frozen=True)
class Problem:
    origin: str  # the problem's file
    domain: str  # its name
    objects_text: str  # the problem's own declarations
    metric: str  # in PDDL, with its direction; empty for the number of actions
    vocabulary: Vocabulary
    schemas: tuple[Schema, ...]
    definitions: tuple[Definition, ...]
    constants: frozenset[str]  # the objects that actions and derived predicates name
    init: frozenset[Atom]
    numbers: Mapping[Atom, float]  # but for those that are readings in `init`
    goal: Formula
    notes: tuple[str, ...]  # what was assumed in reading, for the user to see
    bars_undefined: bool = False  # an action whose cost has no value cannot be used; otherwise that is a fault
    tally_values: Mapping[Atom, float] = field(default_factory=dict)  # at the start, for problems that are written out
    timed_literals: tuple[TimedLiteral, ...] = ()  # by time
    events: Mapping[str, float] = field(default_factory=dict)  # the schemas that they were compiled to, with the times
    counts_makespan: bool = False  # whether actions have durations, and the metric has `total-time`
    minimises_makespan: bool = False  # and nothing else

    @property
    def is_durative(self) -> bool:
        """Whether its plans have times."""
        return bool(self.timed_literals) or any(schema.timing for schema in self.schemas)

    def schema(self, name: str) -> Schema:
        return next(schema for schema in self.schemas if schema.name == name)

    def with_readings(self, changeable: Collection[str]) -> "Problem":
        """With the numbers that can change as facts of the start state."""
        moved = {term: reading(term, value) for term, value in self.numbers.items() if f"={term[0]}" in changeable}
        if not moved:
            return self
        fixed = {term: value for term, value in self.numbers.items() if term not in moved}
        return replace(self, init=self.init.union(moved.values()), numbers=fixed)

    def facts_of(self, symbols: Collection[str]) -> list[Atom]:
        return [atom for atom in self.with_readings(symbols).init if symbol(atom) in symbols]

    def satisfies(self, formula: Formula, binding: Binding) -> bool:
        """Whether the start's basic facts and `numbers` meet a formula."""
        if isinstance(formula, Comparison):
            difference = evaluated(formula.difference, binding, self.numbers.get)
            return bool(sign(difference) & formula.signs)
        if isinstance(formula, Literal):
            atom = bind(formula.atom, binding)
            holds = atom[1] == atom[2] if atom[0] == "=" else atom in self.init
            return holds == formula.positive
        for inner_binding in self.vocabulary.bindings(formula.variables, binding):
            for part in formula.parts:
                holds = self.satisfies(part, inner_binding)
                if formula.universal and not holds:
                    return False
                if not formula.universal and holds:
                    return True
        return formula.universal


def joined(universal: bool, parts: Iterable[Formula], variables: tuple[Variable, ...] = ()) -> Formula:
    """A junction without the parts that say nothing."""
    neutral = TRUE if universal else FALSE
    decisive = FALSE if universal else TRUE
    kept = tuple(part for part in parts if part != neutral)
    if not kept:
        return neutral
    if decisive in kept:
        body: Formula = decisive
    elif len(kept) == 1:
        body = kept[0]
    else:
        body = Junction(universal, kept)
    if variables:
        return Junction(universal, (body,), variables)
    return body


def negated(formula: Formula) -> Formula:
    if isinstance(formula, Literal):
        return replace(formula, positive=not formula.positive)
    return Junction(not formula.universal, tuple(map(negated, formula.parts)), formula.variables)


def symbols_read(formula: Formula) -> Iterator[str]:
    """Predicates, and functions with `=` before them."""
    for literal in literals(formula):
        if isinstance(literal, Comparison):
            yield from (f"={name}" for name in functions_in(literal.left, literal.right))
        elif isinstance(literal, Update):
            yield from (f"={name}" for name in functions_in(literal.amount))
        else:
            yield literal.atom[0]


def objects_in(formula: Formula) -> set[str]:
    names: set[str] = set()
    for literal in literals(formula):
        for atom in terms_in(literal.difference) if isinstance(literal, Comparison) else [literal.atom]:
            names.update(name for name in atom[1:] if not name.startswith("?"))
    return names


def formulas_of(schemas: Collection[Schema], definitions: Collection[Definition] = ()) -> Iterator[Formula]:
    """All their conditions and updates."""
    yield from (definition.body for definition in definitions)
    for schema in schemas:
        yield schema.precondition
        for _, condition, literal in schema.changes:
            yield condition
            if isinstance(literal, Update):
                yield literal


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


def instances(formula: Formula, vocabulary: Vocabulary) -> Iterator[Formula]:
    """Its conjuncts, with each `forall` among them spelt out."""
    if isinstance(formula, Junction) and formula.universal:
        for binding in vocabulary.bindings(formula.variables, {}):
            for part in formula.parts:
                yield from instances(substituted(part, binding), vocabulary)
    else:
        yield formula


def substituted(formula: Formula, binding: Binding) -> Formula:
    if isinstance(formula, Junction):
        return replace(formula, parts=tuple(substituted(part, binding) for part in formula.parts))
    if isinstance(formula, Comparison):
        formula = replace(formula, left=bound(formula.left, binding), right=bound(formula.right, binding))
    return replace(formula, atom=bind(formula.atom, binding))


def literals(formula: Formula) -> Iterator[Literal]:
    if isinstance(formula, Literal):
        yield formula
    else:
        for part in formula.parts:
            yield from literals(part)
