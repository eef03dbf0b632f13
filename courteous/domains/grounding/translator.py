"""Fast Downward's translator, which normalises a checked problem and finds its reachable actions.

It gets no costs and no goal, so none of its silent rules about them apply, and it is told which
predicates may change, so that it takes no atom for a constant that a scenario could set. It gets no numbers
either: a comparison passes through it as a derived atom that may hold, and an update as an atom that is added.
"""

import builtins
import math
import threading
from collections import defaultdict
from collections.abc import Collection, Hashable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cached_property
from typing import Any

from fast_downward.translate import build_model, invariant_finder, normalize, options, pddl, pddl_to_prolog, timers

from courteous.domains.pddl.atoms import Atom
from courteous.domains.pddl.model import (
    Comparison,
    Formula,
    Literal,
    Problem,
    Update,
    Variable,
    Vocabulary,
    formulas_of,
    junctions,
    literals,
    negated,
)
from courteous.system.errors import InputError

MAX_GROUND_SIZE = 1_000_000
_MAX_DISJUNCTS = 256

Literals = tuple[tuple[Atom, bool], ...]
Instance = tuple[Atom, Literals, tuple[tuple[Literals, Atom, bool], ...]]
"""A call, a precondition, and effects as (condition, atom, is added). The garbage collector skips plain tuples."""

_one_at_a_time = threading.Lock()
_is_ours = ContextVar("is_ours", default=False)


def _print_unless_ours(*values: object, **how: Any) -> None:
    """The translator prints. To redirect standard output would also silence the host program's other threads."""
    if not _is_ours.get():
        builtins.print(*values, **how)  # noqa: T201 (the translator's, for its other users)


for _module in (build_model, invariant_finder, normalize, pddl_to_prolog, timers):
    _module.print = _print_unless_ours


class Translation:
    """The ground atoms, actions and axioms of all states reachable from `facts`, once any of them may be true."""

    def __init__(
        self, problem: Problem, changeable: Collection[str], facts: frozenset[Atom], like: "Translation | None" = None
    ) -> None:
        """`like` is a translation of the same domain, whose actions are taken over where they must be the same."""
        self._problem, self._facts = problem, facts
        self._types: dict[frozenset[str], str] = {}
        self._size = 0
        self.actions: list[Instance] = []
        self._instances: dict[Hashable, dict[Atom, Instance | None]] = {}
        """By the form of a normalised action, and its arguments."""
        self.axioms: list[tuple[Atom, Literals]] = []
        formulas = list(formulas_of(problem.schemas, problem.definitions))
        self.comparisons = {e.atom[0]: e for each in formulas for e in literals(each) if isinstance(e, Comparison)}
        self.updates: dict[str, tuple[Update, Atom]] = {}
        """By the predicate that stands for each, which sorts in their order, with the variables of its atom."""
        self._arguments: defaultdict[Any, list[tuple[str, ...]]] = defaultdict(list)
        self._strategy = "dnf" if _has_small_disjunctions(formulas) else "axiomatize_disjunctions"
        with self._running():
            self._task = self._convert()
            normalize.normalize(self._task)
            self.derived = frozenset(axiom.name for axiom in self._task.axioms) - self.comparisons.keys()
            model = self._model()
            varying = {*changeable, *self.derived, *self.comparisons, *self.updates}
            self._fluents = {fact for fact in model if fact.predicate in varying}
            self._varying = frozenset(map(_atom, self._fluents))
            self._instantiate(model, like._instances if like and self._agrees_with(like) else {})
        self._fluents = {fact for fact in self._fluents if not fact.predicate.startswith("(")}
        self.atoms = sorted(map(_atom, self._fluents))

    def covers(self, vocabulary: Vocabulary, facts: frozenset[Atom]) -> bool:
        """Whether it serves for these objects and facts too: they add nothing, and the static ones are the same."""
        return vocabulary == self._problem.vocabulary and (facts ^ self._facts).issubset(self.atoms)

    @cached_property
    def mutex_groups(self) -> list[list[Atom]]:
        """Sets of atoms of which no action makes two true, if at most one was."""
        with self._running():
            invariants = list(invariant_finder.find_invariants(self._task, self._arguments))
        groups: defaultdict[object, list[Atom]] = defaultdict(list)
        for invariant in invariants:
            for fact in self._fluents:
                if fact.predicate in invariant.predicates:
                    groups[invariant, frozenset(invariant.get_parameters(fact).items())].append(_atom(fact))
        return sorted(sorted(atoms) for atoms in groups.values() if len(atoms) > 1)

    @contextmanager
    def _running(self) -> Iterator[None]:
        """The translator keeps its options in a global."""
        with _one_at_a_time:
            options.set_options([
                "-", "-", "--keep-no-ops", "--condition-normalization-strategy", self._strategy,
                "--invariant-generation-max-candidates", "1000",
            ])  # fmt: skip
            token = _is_ours.set(True)
            try:
                yield
            finally:
                _is_ours.reset(token)

    def _convert(self) -> Any:
        problem, vocabulary = self._problem, self._problem.vocabulary
        actions = []
        for schema in problem.schemas:
            effects = [
                pddl.Effect(self._parameters(variables), self._condition(condition), self._result(literal, variables))
                for variables, condition, literal in schema.changes
            ]
            parameters, precondition = (self._parameters(schema.parameters), self._condition(schema.precondition))
            actions.append(pddl.Action(schema.name, parameters, len(parameters), precondition, effects, None))
        axioms = [
            pddl.Axiom(predicate, self._parameters(parameters), len(parameters), self._condition(body))
            for predicate, parameters, body, _ in problem.definitions
        ]
        axioms += [
            pddl.Axiom(name, self._parameters(each.variables), len(each.variables), pddl.Truth())
            for name, each in self.comparisons.items()
        ]
        # One type for each object expresses `either` and several parents, which the translator lacks.
        types, objects = [], []
        for name, has in vocabulary.objects.items():
            types.append(pddl.Type(f"only {name}"))
            types[-1].supertype_names = [label for kinds, label in self._types.items() if kinds & has]
            objects.append(pddl.TypedObject(name, types[-1].name))
        predicates = [pddl.Predicate(name, list(types)) for name, types in vocabulary.predicates.items()]
        facts = sorted({*self._facts, *(("=", name, name) for name in vocabulary.objects)})
        init = [pddl.Atom(fact[0], fact[1:]) for fact in facts]
        return pddl.Task(
            "", "", None, types, objects, predicates, [], init, pddl.Conjunction([]), actions, axioms, False
        )

    def _result(self, literal: Literal, variables: Sequence[Variable]) -> Any:
        if not isinstance(literal, Update):
            return self._condition(literal)
        name, terms = (
            f"({len(self.updates):06})",
            tuple(dict.fromkeys(v.name for v in (*variables, *literal.variables))),
        )
        self.updates[name] = literal, terms
        return pddl.Atom(name, terms)

    def _parameters(self, variables: Sequence[Variable]) -> list[Any]:
        labels = (self._types.setdefault(v.types, " ".join(["any", *sorted(v.types)])) for v in variables)
        return [pddl.TypedObject(variable.name, label) for variable, label in zip(variables, labels, strict=True)]

    def _condition(self, formula: Formula) -> Any:
        if isinstance(formula, Literal):
            return (pddl.Atom if formula.positive else pddl.NegatedAtom)(formula.atom[0], formula.atom[1:])
        # The translator simplifies quantifiers as if no type were empty.
        if not all(self._problem.vocabulary.members(variable.types) for variable in formula.variables):
            return pddl.Truth() if formula.universal else pddl.Falsity()
        parts = [self._condition(part) for part in formula.parts]
        if formula.variables:
            quantifier = pddl.UniversalCondition if formula.universal else pddl.ExistentialCondition
            return quantifier(self._parameters(formula.variables), parts).simplified()
        return (pddl.Conjunction if formula.universal else pddl.Disjunction)(parts).simplified()

    def _grow(self, size: int) -> None:
        self._size += size
        if self._size > MAX_GROUND_SIZE:
            raise InputError(
                f"{self._problem.origin}: grounding passes the limit of {MAX_GROUND_SIZE:,} actions and atoms; "
                "use fewer objects, or actions with fewer parameters"
            )

    def _model(self) -> list[Any]:
        """The facts that are reachable if nothing is ever deleted, found within the size limit."""
        program = pddl_to_prolog.translate(self._task)
        rules = build_model.convert_rules(program)
        unifier = build_model.Unifier(rules)
        queue = build_model.Queue(sorted(fact.atom for fact in program.facts))

        def push(predicate: Any, arguments: Sequence[str]) -> None:
            before = len(queue.queue)
            queue.push(predicate, arguments)
            self._grow(len(queue.queue) - before)

        while queue:
            fact = queue.pop()
            for rule, position in unifier.unify(fact):
                rule.update_index(fact, position)
                rule.fire(fact, position, push)
        return list(queue.queue)

    def _agrees_with(self, other: "Translation") -> bool:
        """Whether the same atoms vary, and the same facts are static, among the objects that both have."""
        strangers = self._problem.vocabulary.objects.keys() ^ other._problem.vocabulary.objects.keys()
        differing = self._varying ^ other._varying | (self._facts ^ other._facts) - self._varying
        return not any(strangers.isdisjoint(atom[1:]) for atom in differing)

    def _instantiate(self, model: Sequence[Any], known: Mapping[Hashable, Mapping[Atom, Instance | None]]) -> None:
        init, found = set(self._task.init), defaultdict(list)
        members = {label: self._problem.vocabulary.members(kinds) for kinds, label in self._types.items()}
        for fact in model:
            found[fact.predicate].append(fact.args)

        def binding(owner: Any, arguments: Atom) -> dict[str, str]:
            return {each.name: value for each, value in zip(owner.parameters, arguments, strict=False)}

        def instance(owner: Any, arguments: Atom) -> Instance | None:
            if not (action := owner.instantiate(binding(owner, arguments), init, {}, self._fluents, members, False)):
                return None
            effects = [(_literals(when), _atom(atom), True) for when, atom in action.add_effects]
            effects += [(_literals(when), _atom(atom), False) for when, atom in action.del_effects]
            return _head(owner, arguments), _literals(action.precondition), tuple(effects)

        for owner in (each for each in self._task.axioms if each.name not in self.comparisons):
            for arguments in found[owner]:
                if axiom := owner.instantiate(binding(owner, arguments), init, self._fluents):
                    self.axioms.append((_head(owner, arguments), _literals(axiom.condition)))
        for owner in self._task.actions:
            ranges = tuple(tuple((p.name, tuple(members[p.type_name])) for p in e.parameters) for e in owner.effects)
            self._grow(len(found[owner]) * sum(math.prod(len(names) for _, names in each) for each in ranges if each))
            results = tuple((effect.condition, effect.literal) for effect in owner.effects)
            form = owner.name, tuple(owner.parameters), owner.precondition, results, ranges
            before = known.get(form, {})
            own = {each: before.get(each) or instance(owner, each) for each in found[owner]}
            self._instances[form], self._arguments[owner] = own, [each[: len(owner.parameters)] for each in own]
            self.actions += filter(None, own.values())


def _has_small_disjunctions(formulas: Sequence[Formula]) -> bool:
    def disjuncts(formula: Formula) -> int:
        if isinstance(formula, Literal):
            return 1
        counts = map(disjuncts, formula.parts)
        return max(1, math.prod(counts) if formula.universal else sum(counts))

    # The translator negates what stands under `forall`.
    opposites = [negated(part) for whole in formulas for part in junctions(whole) if part.variables]
    return all(disjuncts(formula) <= _MAX_DISJUNCTS for formula in (*formulas, *opposites))


def _head(owner: Any, arguments: Atom) -> Atom:
    return (owner.name, *arguments[: owner.num_external_parameters])


def _atom(literal: Any) -> Atom:
    return (literal.predicate, *literal.args)


def _literals(conjunction: Iterable[Any]) -> Literals:
    return tuple([(_atom(literal), not literal.negated) for literal in conjunction])
