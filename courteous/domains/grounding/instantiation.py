"""Turns the reachable instances of actions and axioms into lists of facts. No number plays a part here."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from courteous.domains.grounding.actions import Calls, ConditionalEffects
from courteous.domains.grounding.atoms import AtomTable
from courteous.domains.grounding.normal_form import Conjunction, NormalForm
from courteous.domains.grounding.reachability import ACTION, Instances, Reachability
from courteous.domains.grounding.relations import Bindings
from courteous.domains.grounding.states import Axiom, Condition
from courteous.domains.pddl.model import Comparison, Problem, Update
from courteous.system.arrays import Bools, Ints, Lists, concatenated
from courteous.system.errors import InputError
from courteous.system.loading import checkpoint


class Skeleton(NamedTuple):
    """All instances of all actions, in the order of their calls, without their numeric parts."""

    calls: Calls
    rows: Sequence[Ints]  # for each entry of `Reachability.actions`, the row of each binding
    precondition: Lists
    effect: Lists
    conditional: Lists
    conditional_effects: ConditionalEffects
    is_consistent: Bools  # its precondition has no literal with its opposite

    @classmethod
    def of(cls, reachability: Reachability, atoms: AtomTable, is_durative: bool) -> "Skeleton":
        instances = reachability.actions
        calls, rows = _sorted_calls(instances, reachability)
        size = len(calls.rows)
        needed = _Pairs()
        sure = _Pairs()
        conditional = _Pairs()
        conditions: list[Lists] = []
        for (action, bindings, effects), own_rows in zip(instances, rows, strict=True):
            checkpoint(f"grounding the action {action.schema.name}")
            for numbers, facts in _literal_facts(action.precondition, bindings, atoms):
                needed.add(own_rows[numbers], facts)
            for effect, own in zip(action.effects, effects, strict=True):
                if isinstance(effect.literal, Update) or not own.size:
                    continue
                found = atoms.find(effect.literal.atom, own)
                own = own.where(found >= 0)
                facts = 2 * found[found >= 0] + effect.literal.positive
                owners = own_rows[own.columns[ACTION]]
                condition = condition_facts(effect.condition, own, atoms)
                is_sure = condition.lengths == 0
                sure.add(owners[is_sure], facts[is_sure])
                kept = np.flatnonzero(~is_sure & is_consistent(condition))
                conditional.add(owners[kept], facts[kept])
                conditions.append(condition.take(kept))

        checkpoint("sorting the ground actions")
        precondition = Lists.sets(size, *needed.arrays())
        owners, facts = conditional.arrays()
        effect_lists = _adding_wins(Lists.sets(size, *sure.arrays()))
        if is_durative:
            effect_lists = _without_locks(effect_lists, precondition, Lists.grouped(size, owners, facts))
        return cls(
            calls,
            rows,
            precondition,
            effect_lists,
            Lists.grouped(size, owners, np.arange(len(owners))),
            ConditionalEffects(Lists.stacked(conditions), facts),
            is_consistent(precondition),
        )


class _Pairs:
    """Facts, each with the row that it belongs to."""

    def __init__(self) -> None:
        self._owners: list[Ints] = []
        self._facts: list[Ints] = []

    def add(self, owners: Ints, facts: Ints) -> None:
        self._owners.append(owners)
        self._facts.append(facts)

    def arrays(self) -> tuple[Ints, Ints]:
        return concatenated(self._owners), concatenated(self._facts)


def condition_facts(conjunction: Conjunction, bindings: Bindings, atoms: AtomTable) -> Lists:
    """For each binding, the facts that a state must have, in rising order."""
    pairs = _Pairs()
    for numbers, facts in _literal_facts(conjunction, bindings, atoms):
        pairs.add(numbers, facts)
    return Lists.sets(bindings.size, *pairs.arrays())


def is_consistent(conditions: Lists) -> Bools:
    return ~conditions.any(_is_followed_by_its_opposite(conditions))


def ground_axioms(reachability: Reachability, atoms: AtomTable) -> Iterator[tuple[str, Axiom]]:
    """Each with its predicate. Those that compare numbers are left out."""
    for axiom, bindings in reachability.axioms:
        if compared_by(axiom.body, axiom.head[0]):
            continue
        checkpoint("grounding the derived predicates")
        bodies = condition_facts(axiom.body, bindings, atoms)
        heads = atoms.find(axiom.head, bindings).tolist()
        for number in np.flatnonzero(is_consistent(bodies)).tolist():
            yield axiom.head[0], Axiom(1 << heads[number], Condition.of_facts(bodies.at(number)))


def compared_by(body: Conjunction, predicate: str) -> Comparison | None:
    """The comparison that a derived predicate stands for, if it does."""
    for literal in body.literals:
        if isinstance(literal, Comparison) and literal.atom[0] == predicate:
            return literal
    return None


def stratified(problem: Problem, form: NormalForm) -> Mapping[str, int]:
    """A layer for each derived predicate, such that it negates only those of lower layers."""
    users = defaultdict(list)
    for head, body in form.axioms:
        for literal in body.literals:
            if literal.atom[0] in form.derived and not isinstance(literal, Comparison):
                users[literal.atom[0]].append((head[0], literal.positive))

    layer = dict.fromkeys(form.derived, 0)
    raised = sorted(form.derived)
    while raised:
        used = raised.pop()
        for user, is_positive in users[used]:
            least = layer[used] + (not is_positive)
            if least > len(layer):
                culprit = max(problem.definitions, key=lambda definition: layer[definition.predicate])
                raise InputError(f"{culprit.where}: '{culprit.predicate}' is derived from its own negation")
            if least > layer[user]:
                layer[user] = least
                raised.append(user)
    return layer


def _sorted_calls(instances: Sequence[Instances], reachability: Reachability) -> tuple[Calls, list[Ints]]:
    names = sorted({each.action.schema.name for each in instances})
    arity = max((len(each.action.schema.parameters) for each in instances), default=0)
    sizes = [each.bindings.size for each in instances]
    firsts = np.cumsum([0, *sizes])
    calls = np.full((firsts[-1], 1 + arity), -1)
    for (action, bindings, _), first in zip(instances, firsts, strict=False):
        own = calls[first : first + bindings.size]
        own[:, 0] = names.index(action.schema.name)
        own[:, 1 : 1 + len(action.schema.parameters)] = bindings.rows([each.name for each in action.schema.parameters])

    order = np.lexsort((reachability.objects.keys(calls[:, 1:] + 1), calls[:, 0]))
    rows = np.empty_like(order)
    rows[order] = np.arange(len(order))
    return Calls(names, reachability.objects, calls[order]), np.split(rows, firsts[1:])[:-1]


def _literal_facts(conjunction: Conjunction, bindings: Bindings, atoms: AtomTable) -> Iterator[tuple[Ints, Ints]]:
    """For each literal that a state decides: the bindings for which it does, and their facts."""
    for literal in conjunction.literals:
        if literal.atom[0] in atoms.ranges and not isinstance(literal, Comparison):
            found = atoms.find(literal.atom, bindings)
            numbers = np.flatnonzero(found >= 0)
            yield numbers, 2 * found[numbers] + literal.positive


def _is_followed_by_its_opposite(facts: Lists) -> Bools:
    """For lists in rising order, in which an atom's false fact comes just before its true one."""
    owners = facts.owners
    is_followed = np.zeros(len(facts.items), np.bool_)
    is_followed[:-1] = (facts.items[:-1] >> 1 == facts.items[1:] >> 1) & (owners[:-1] == owners[1:])
    return is_followed


def _adding_wins(effects: Lists) -> Lists:
    return effects.where(~_is_followed_by_its_opposite(effects))


def _without_locks(effects: Lists, precondition: Lists, conditional: Lists) -> Lists:
    """A durative action may take a lock and give it back. As an effect, that would hide that it is a move."""
    is_needed = effects.among(precondition)
    may_be_deleted = effects._replace(items=effects.items ^ 1).among(conditional)
    return effects.where(~(is_needed & (effects.items & 1 == 1) & ~may_be_deleted))
