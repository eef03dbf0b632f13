"""Finds the atoms and actions that can be reached if nothing is ever deleted.

This is bottom-up Datalog evaluation. Each action or axiom is a join of the relations in its condition, and is
evaluated again whenever one of those has grown. Fixed facts, equality and comparisons of fixed numbers are settled on
the way. A negation of what can change, and a comparison of what can, are taken to hold.
"""

import math
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from courteous.domains.grounding.expressions import Functions, signs_of, variables_in
from courteous.domains.grounding.normal_form import Conjunction, NormalAction, NormalAxiom, NormalForm, reads_fluents
from courteous.domains.grounding.relations import MAX_GROUND_SIZE, Bindings, Objects, Relation, TooLargeError
from courteous.domains.pddl.amounts import functions_in
from courteous.domains.pddl.atoms import Atom
from courteous.domains.pddl.model import Comparison, Literal, Problem, Update
from courteous.system.arrays import Bools, Ints
from courteous.system.errors import GroundingLimitError
from courteous.system.loading import checkpoint

ACTION = "action"
"""The column, in an effect's bindings, that has the number of the action's binding."""


class Instances(NamedTuple):
    """The ground instances of one action."""

    action: NormalAction
    bindings: Bindings
    effects: Sequence[Bindings]  # for each of its effects


class Reachability:
    def __init__(
        self, problem: Problem, form: NormalForm, changeable: Collection[str], facts: Collection[Atom]
    ) -> None:
        """`facts` are the fixed facts, and all atoms that may hold without an action's doing."""
        self.form = form
        self.objects = Objects(problem.vocabulary)
        self.varying = frozenset({*changeable, *form.derived})
        self._functions = Functions(self.objects, problem.numbers, {})
        self.compared: set[str] = set()
        """The fixed functions on whose values the result depends."""

        by_predicate = defaultdict(list)
        for fact in facts:
            by_predicate[fact[0]].append(fact)
        self.relations = {name: Relation(self.objects, self.objects.rows(own)) for name, own in by_predicate.items()}
        self._actions: dict[int, Instances] = {}
        self._axioms: dict[int, Bindings] = {}
        try:
            self._saturate()
        except TooLargeError:
            raise GroundingLimitError(
                f"{problem.origin}: grounding passes the limit of {MAX_GROUND_SIZE:,} actions and atoms; "
                "use fewer objects, or actions with fewer parameters"
            ) from None

    @property
    def actions(self) -> list[Instances]:
        return [instances for _, instances in sorted(self._actions.items()) if instances.bindings.size]

    @property
    def axioms(self) -> list[tuple[NormalAxiom, Bindings]]:
        return [(self.form.axioms[number], own) for number, own in sorted(self._axioms.items()) if own.size]

    def distinct_parameters(self) -> tuple[frozenset[tuple[int, int]], ...]:
        """For each action of the normal form, the pairs of its parameters that never have the same object."""
        found = []
        for number, action in enumerate(self.form.actions):
            bindings = self._actions[number].bindings
            names = [variable.name for variable in action.precondition.variables]
            columns = {place: bindings.columns[name] for place, name in enumerate(names) if name in bindings.columns}
            pairs = ((first, second) for first in columns for second in columns if first < second)
            found.append(frozenset(pair for pair in pairs if not (columns[pair[0]] == columns[pair[1]]).any()))
        return tuple(found)

    def _saturate(self) -> None:
        rules: list[NormalAction | NormalAxiom] = [*self.form.actions, *self.form.axioms]
        readers = defaultdict(set)
        for number, rule in enumerate(rules):
            for predicate in _predicates_read(rule):
                readers[predicate].add(number)

        due = set(range(len(rules)))
        while due:
            # A sweep in order lets each rule use what the earlier ones found.
            for number, rule in enumerate(rules):
                if number not in due:
                    continue
                due.remove(number)
                for head, bindings in self._evaluate(number, rule):
                    if self._add(head, bindings):
                        due |= readers[head[0]]

    def _evaluate(self, number: int, rule: NormalAction | NormalAxiom) -> list[tuple[Atom, Bindings]]:
        """Records a rule's instances, and returns the atoms that they add."""
        if isinstance(rule, NormalAxiom):
            checkpoint("grounding the derived predicates")
            bindings = self._solutions(rule.body, Bindings.unit(self.objects))
            self._axioms[number - len(self.form.actions)] = bindings
            self._check_size()
            return [(rule.head, bindings)]

        checkpoint(f"grounding the action {rule.schema.name}")
        bindings = self._solutions(rule.precondition, Bindings.unit(self.objects))
        if not bindings.size:
            self._actions[number] = Instances(rule, bindings, ())
            return []
        if len(rule.precondition.variables) > len(rule.schema.parameters):
            bindings, _ = bindings.distinct(self._telling_terms(rule))
        numbered = bindings._replace(columns={**bindings.columns, ACTION: np.arange(bindings.size)})
        effects = [self._solutions(effect.condition, numbered) for effect in rule.effects]
        self._actions[number] = Instances(rule, bindings, effects)
        self._check_size()
        return [
            (effect.literal.atom, own)
            for effect, own in zip(rule.effects, effects, strict=True)
            if effect.literal.positive and not isinstance(effect.literal, Update)
        ]

    def _telling_terms(self, action: NormalAction) -> Iterator[str]:
        """All but the variables of `exists` that only fixed facts are about, whose values make no other action."""
        yield from (variable.name for variable in action.schema.parameters)
        for literal in action.precondition.literals:
            if literal.atom[0] in self.varying or reads_fluents(literal, self.varying):
                yield from literal.atom[1:]

    def _add(self, head: Atom, bindings: Bindings) -> bool:
        """Returns whether the relation has grown."""
        if not bindings.size:
            return False
        rows = bindings.rows(head[1:])
        if known := self.relations.get(head[0]):
            rows = rows[known.find(rows) < 0]
            if not len(rows):
                return False
            rows = np.concatenate([known.rows, rows])
        self.relations[head[0]] = Relation(self.objects, rows)
        return True

    def _check_size(self) -> None:
        size = sum(map(len, self.relations.values())) + sum(bindings.size for bindings in self._axioms.values())
        for action, bindings, effects in self._actions.values():
            quantified = (own for each, own in zip(action.effects, effects, strict=False) if each.condition.variables)
            size += bindings.size + sum(own.size for own in quantified)
        if size > MAX_GROUND_SIZE:
            raise TooLargeError

    def _solutions(self, conjunction: Conjunction, bindings: Bindings) -> Bindings:
        """The ways to extend these bindings that meet a conjunction. With none, some variables may have no column."""
        members = {name: self.objects.members(types) for name, types in conjunction.variables}
        needed = [literal.atom for literal in conjunction.literals if _is_joined(literal)]
        if not all(atom[0] in self.relations for atom in needed):
            return bindings._replace(size=0, columns={})
        tables = [self._matches(atom, members) for atom in needed]
        joined = {*bindings.columns, *(name for table in tables for name in table.columns)}
        for name in members.keys() - joined:
            own = np.flatnonzero(members[name])
            tables.append(Bindings(self.objects, len(own), {name: own}))
        tables.sort(key=lambda table: sorted(table.columns))

        filters = [literal for literal in conjunction.literals if self._is_filter(literal)]
        choices = {name: max(1, int(own.sum())) for name, own in members.items()}
        while bindings.size:
            ready = [literal for literal in filters if all(term in bindings.columns for term in _variables(literal))]
            for literal in ready:
                bindings = bindings.where(self._holds(literal, bindings))
                filters.remove(literal)
            if not tables:
                break
            growths = [_growth(bindings, table, choices) for table in tables]
            bindings = bindings.joined(tables.pop(growths.index(min(growths))))
        return bindings

    def _matches(self, atom: Atom, members: dict[str, Bools]) -> Bindings:
        """The bindings of an atom's variables under which it can be true."""
        rows = self.relations[atom[0]].rows
        columns: dict[str, Ints] = {}
        is_match = np.ones(len(rows), np.bool_)
        for term, column in zip(atom[1:], rows.T, strict=True):
            if not term.startswith("?"):
                is_match &= column == self.objects.numbers[term]
            elif term in columns:
                is_match &= column == columns[term]
            else:
                columns[term] = column
                is_match &= members[term][column] if term in members else True
        return Bindings(self.objects, len(rows), columns).where(is_match)

    def _is_filter(self, literal: Literal) -> bool:
        if isinstance(literal, Comparison):
            return not reads_fluents(literal, self.varying)
        return not _is_joined(literal) and literal.atom[0] not in self.varying

    def _holds(self, literal: Literal, bindings: Bindings) -> Bools:
        if isinstance(literal, Comparison):
            self.compared |= functions_in(literal.difference)
            values = self._functions.ground(literal.difference, bindings).values
            assert values is not None
            return signs_of(values) & literal.signs > 0
        predicate, *terms = literal.atom
        if predicate == "=":
            is_true = bindings.column(terms[0]) == bindings.column(terms[1])
        elif relation := self.relations.get(predicate):
            is_true = relation.find(bindings.rows(terms)) >= 0
        else:
            is_true = np.zeros(bindings.size, np.bool_)
        holds: Bools = is_true == literal.positive
        return holds


def _is_joined(literal: Literal) -> bool:
    return literal.positive and not isinstance(literal, Comparison) and literal.atom[0] != "="


def _variables(literal: Literal) -> list[str]:
    if isinstance(literal, Comparison):
        return variables_in([literal.difference])
    return [term for term in literal.atom[1:] if term.startswith("?")]


def _predicates_read(rule: NormalAction | NormalAxiom) -> set[str]:
    if isinstance(rule, NormalAxiom):
        conditions = [rule.body]
    else:
        conditions = [rule.precondition, *(effect.condition for effect in rule.effects)]
    return {literal.atom[0] for condition in conditions for literal in condition.literals if _is_joined(literal)}


def _growth(bindings: Bindings, table: Bindings, choices: dict[str, int]) -> float:
    """The factor by which joining a table is likely to multiply the bindings. `choices` counts each variable's."""
    shared = [name for name in table.columns if name in bindings.columns]
    growth = table.size / math.prod(choices.get(name, len(table.objects.names)) for name in shared)
    # A table that adds no variable can only take bindings away.
    return min(growth, 1.0) - 1 if len(shared) == len(table.columns) else growth
