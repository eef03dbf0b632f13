"""A domain in the normal form of Fast Downward's translator (Helmert, 2009), and that translator's invariants.

In normal form every condition is a conjunction of literals. A disjunction splits its action, `exists` adds parameters,
and `forall` becomes a derived predicate. The translator sees no objects, costs or goal, so none of its silent rules
about them apply. A comparison or an update passes through it as an atom with a predicate of its own.
"""

import builtins
import math
import threading
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import replace
from functools import lru_cache
from itertools import combinations
from typing import Any, NamedTuple

from fast_downward.translate import invariant_finder, normalize, options, pddl

from courteous.domains.pddl.amounts import bound, functions_in
from courteous.domains.pddl.atoms import Atom, bind
from courteous.domains.pddl.model import (
    Change,
    Comparison,
    Definition,
    Formula,
    Literal,
    Problem,
    Schema,
    Update,
    Variable,
    conjuncts,
    formulas_of,
    junctions,
    literals,
    negated,
    substituted,
)
from courteous.system.memo import Memo

_MAX_DISJUNCTS = 256  # of one condition. With more, disjunctions become derived predicates
_MAX_CANDIDATES = 1000  # for invariants. The translator's own 100,000 can take minutes

Invariant = Mapping[str, tuple[int, ...]]
"""For each predicate, the places of the arguments that name an atom's mutex group."""

Distinct = frozenset[tuple[int, int]]
"""The pairs of an action's parameters that never have the same object."""


class Conjunction(NamedTuple):
    variables: tuple[Variable, ...]  # those that it introduces
    literals: tuple[Literal, ...]


class NormalEffect(NamedTuple):
    condition: Conjunction
    literal: Literal


class NormalAction(NamedTuple):
    schema: Schema
    precondition: Conjunction  # whose variables begin with the schema's parameters
    effects: tuple[NormalEffect, ...]  # with the updates in their order


class NormalAxiom(NamedTuple):
    """A body that compares numbers which can change has that one literal and no other."""

    head: Atom
    body: Conjunction


def normal_form(problem: Problem, changeable: frozenset[str]) -> "NormalForm":
    vocabulary = problem.vocabulary
    inhabited = frozenset[str]().union(*set(vocabulary.objects.values()))
    arities = tuple((name, len(signature)) for name, signature in vocabulary.predicates.items())
    return _normal_form(problem.schemas, problem.definitions, arities, inhabited, changeable)


class NormalForm:
    def __init__(
        self,
        schemas: tuple[Schema, ...],
        definitions: tuple[Definition, ...],
        arities: tuple[tuple[str, int], ...],
        inhabited: frozenset[str],
        changeable: frozenset[str],
    ) -> None:
        """`inhabited` has the types of which there are objects, and `changeable` the symbols that can change."""
        self._inhabited = inhabited
        self._changeable = changeable
        self._types: dict[str, frozenset[str]] = {}
        self._stand_ins: dict[str, Literal] = {}
        self._definitions = list(definitions)
        self._compared: dict[str, NormalAxiom] = {}
        self._is_split = _has_small_disjunctions(list(formulas_of(schemas, definitions)))

        actions = [self._export_action(schema) for schema in schemas]
        axioms = [self._export_axiom(definition) for definition in self._definitions]
        predicates = [pddl.Predicate(name, [None] * arity) for name, arity in arities]
        self._task = pddl.Task("", "", None, [], [], predicates, [], [], pddl.Conjunction([]), actions, axioms, False)
        with self._translator():
            normalize.normalize(self._task)

        by_name = {schema.name: schema for schema in schemas}
        self._possible = [each for each in self._task.actions if not isinstance(each.precondition, pddl.Falsity)]
        self.actions = [self._import_action(action, by_name[action.name]) for action in self._possible]
        self.axioms = [self._import_axiom(axiom) for axiom in self._task.axioms if _is_possible(axiom)]
        self.axioms += self._compared.values()
        self.derived = frozenset({*(axiom.name for axiom in self._task.axioms), *self._compared})
        """The derived predicates, with those that normalising has added."""
        self.invariants = Memo(self._find_invariants, 8)

    def _find_invariants(self, distinct: Sequence[Distinct]) -> list[Invariant]:
        """`distinct` has an entry for each action."""
        examples: dict[Any, list[list[int]]] = {action: [] for action in self._task.actions}
        for action, pairs in zip(self._possible, distinct, strict=True):
            examples[action] = list(_equal_arguments(len(action.parameters), pairs))
        with self._translator():
            found = list(invariant_finder.find_invariants(self._task, examples))
        return [{part.predicate: _group_arguments(part) for part in invariant.parts} for invariant in found]

    @contextmanager
    def _translator(self) -> Iterator[None]:
        """The translator keeps its options in a global."""
        strategy = "dnf" if self._is_split else "axiomatize_disjunctions"
        with _one_at_a_time:
            options.set_options([
                "-", "-",
                "--condition-normalization-strategy", strategy,
                "--invariant-generation-max-candidates", str(_MAX_CANDIDATES),
            ])  # fmt: skip
            token = _is_ours.set(True)
            try:
                yield
            finally:
                _is_ours.reset(token)

    def _export_action(self, schema: Schema) -> Any:
        effects = [self._export_effect(schema, change) for change in schema.changes]
        parameters = self._export_variables(schema.parameters)
        return pddl.Action(schema.name, parameters, len(parameters), self._export(schema.precondition), effects, None)

    def _export_effect(self, schema: Schema, change: Change) -> Any:
        variables, condition, literal = change
        if isinstance(literal, Update):
            # These names sort in the updates' order.
            name = f"({len(self._stand_ins):06})"
            literal = replace(literal, atom=(name, *literal.atom[1:]))
            self._stand_ins[name] = literal
            if not all(isinstance(part, Literal) for part in conjuncts(condition)):
                # Split by its disjuncts, the update would take place once for each that holds.
                condition = self._defined(f"{name} applies", condition, (*schema.parameters, *variables), schema.where)
        return pddl.Effect(self._export_variables(variables), self._export(condition), self._export(literal))

    def _defined(self, predicate: str, body: Formula, scope: Sequence[Variable], where: str) -> Literal:
        used = {term for literal in literals(body) for term in literal.atom[1:]}
        parameters = tuple(variable for variable in scope if variable.name in used)
        self._definitions.append(Definition(predicate, parameters, body, where))
        return Literal((predicate, *(variable.name for variable in parameters)))

    def _export_axiom(self, definition: Definition) -> Any:
        parameters = self._export_variables(definition.parameters)
        return pddl.Axiom(definition.predicate, parameters, len(parameters), self._export(definition.body))

    def _export_variables(self, variables: Sequence[Variable]) -> list[Any]:
        """The translator lacks `either`, so each set of types gets a name."""
        exported = []
        for name, types in variables:
            label = " ".join(["any", *sorted(types)])
            self._types[label] = types
            exported.append(pddl.TypedObject(name, label))
        return exported

    def _export(self, formula: Formula) -> Any:
        if isinstance(formula, Comparison):
            self._stand_ins.setdefault(formula.atom[0], replace(formula, positive=True))
        if isinstance(formula, Literal):
            kind = pddl.Atom if formula.positive else pddl.NegatedAtom
            return kind(formula.atom[0], formula.atom[1:])
        # The translator simplifies quantifiers as if no type were empty.
        if not all(variable.types & self._inhabited for variable in formula.variables):
            return pddl.Truth() if formula.universal else pddl.Falsity()
        parts = [self._export(part) for part in formula.parts]
        if formula.variables:
            quantifier = pddl.UniversalCondition if formula.universal else pddl.ExistentialCondition
            return quantifier(self._export_variables(formula.variables), parts).simplified()
        junction = pddl.Conjunction if formula.universal else pddl.Disjunction
        return junction(parts).simplified()

    def _import_action(self, action: Any, schema: Schema) -> NormalAction:
        precondition = self._import(action.parameters, action.precondition)
        effects = [
            NormalEffect(
                self._without_fluents(self._import(each.parameters, each.condition)), self._literal(each.literal)
            )
            for each in sorted(action.effects, key=lambda effect: effect.literal.predicate)
            if _is_possible(each)
        ]
        return NormalAction(schema, precondition, tuple(effects))

    def _import_axiom(self, axiom: Any) -> NormalAxiom:
        head = (axiom.name, *(parameter.name for parameter in axiom.parameters[: axiom.num_external_parameters]))
        return NormalAxiom(head, self._without_fluents(self._import(axiom.parameters, axiom.condition)))

    def _import(self, parameters: Sequence[Any], condition: Any) -> Conjunction:
        variables = tuple(Variable(each.name, self._types[each.type_name]) for each in parameters)
        parts = [condition] if isinstance(condition, pddl.Literal) else condition.parts
        return Conjunction(variables, tuple(map(self._literal, parts)))

    def _literal(self, literal: Any) -> Literal:
        original = self._stand_ins.get(literal.predicate)
        if original is None:
            return Literal((literal.predicate, *literal.args), not literal.negated)
        renaming = dict(zip(original.atom[1:], literal.args, strict=True))
        if isinstance(original, Update):
            return replace(original, target=bind(original.target, renaming), amount=bound(original.amount, renaming))
        renamed = substituted(original, renaming)
        assert isinstance(renamed, Comparison)
        return replace(renamed, positive=not literal.negated)

    def _without_fluents(self, conjunction: Conjunction) -> Conjunction:
        """Outside preconditions, a comparison of numbers that can change becomes a derived predicate."""
        kept = []
        for literal in conjunction.literals:
            if reads_fluents(literal, self._changeable):
                original = self._stand_ins[literal.atom[0]]
                assert isinstance(original, Comparison)
                self._compared[literal.atom[0]] = NormalAxiom(
                    original.atom, Conjunction(original.variables, (original,))
                )
                literal = Literal(literal.atom, literal.positive)
            kept.append(literal)
        return conjunction._replace(literals=tuple(kept))


_normal_form = lru_cache(8)(NormalForm)  # all layouts of a scenario share one, as do a live site's changes


def reads_fluents(literal: Literal, changeable: Collection[str]) -> bool:
    """Whether it compares a number that can change."""
    if not isinstance(literal, Comparison):
        return False
    return any(f"={name}" in changeable for name in functions_in(literal.difference))


def _is_possible(owner: Any) -> bool:
    return not isinstance(owner.condition, pddl.Falsity)


def _equal_arguments(count: int, distinct: Distinct) -> Iterator[list[int]]:
    """The translator wants each action's reachable arguments, but asks only which two are ever the same."""
    for first, second in combinations(range(count), 2):
        if (first, second) not in distinct:
            yield [first if place == second else place for place in range(count)]


def _group_arguments(part: Any) -> tuple[int, ...]:
    places = (place for place in range(len(part.args)) if place != part.omitted_pos)
    return tuple(sorted(places, key=part.args.__getitem__))


def _has_small_disjunctions(formulas: Sequence[Formula]) -> bool:
    def disjuncts(formula: Formula) -> int:
        if isinstance(formula, Literal):
            return 1
        counts = map(disjuncts, formula.parts)
        return max(1, math.prod(counts) if formula.universal else sum(counts))

    # The translator negates what stands under `forall`.
    opposites = [negated(part) for whole in formulas for part in junctions(whole) if part.variables]
    return all(disjuncts(formula) <= _MAX_DISJUNCTS for formula in (*formulas, *opposites))


_one_at_a_time = threading.Lock()
_is_ours = ContextVar("is_ours", default=False)


def _print_unless_ours(*values: object, **how: Any) -> None:
    """The translator prints. To redirect standard output would also silence the host program's other threads."""
    if not _is_ours.get():
        builtins.print(*values, **how)  # noqa: T201 (the translator's, for its other users)


invariant_finder.print = _print_unless_ours
