"""Read and write sets: what an action depends on and what it disturbs, in basic atoms."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from courteous.domains.grounding.grounding import Grounding
from courteous.domains.grounding.states import bits, union
from courteous.domains.pddl.amounts import Amount, terms_in
from courteous.domains.pddl.atoms import Atom, Binding, bind
from courteous.domains.pddl.model import Change, Comparison, Formula, Junction, Update
from courteous.system.memo import Memo


class Sets(NamedTuple):
    """All that an action may read and write while it runs. Its one step hides a lock that it gives back."""

    at_start: int  # what it reads at its start. What it reads throughout is in both
    at_end: int
    writes: int
    increments: int  # the numbers among `writes` that it only adds to or takes from, and does not read

    @property
    def reads(self) -> int:
        return self.at_start | self.at_end


class ReadWriteSets:
    def __init__(self, grounding: Grounding) -> None:
        self._grounding = grounding
        self._bodies: defaultdict[int, int] = defaultdict(int)
        for head, body in (axiom for layer in grounding.strata for axiom in layer):
            self._bodies[head] |= body.atoms
        self.of_call = Memo(self._find_sets, 2**14)
        self._passing: dict[Atom, int] = {}
        """Further bits, for the atoms that hold only while an action runs."""

    def basic(self, atoms: int) -> int:
        """With each derived atom replaced by all that it depends on."""
        derived = self._grounding.derived
        done = 0
        while pending := atoms & derived & ~done:
            done |= pending
            atoms |= union(self._bodies[1 << atom] for atom in bits(pending))
        return atoms & ~derived

    def _find_sets(self, call: Atom) -> Sets:
        schema = self._grounding.problem.schema(call[0])
        binding = schema.binding(call)
        timing = schema.timing
        changes = sum(timing.changes, ()) if timing else schema.changes
        throughout, increments, others = self._of_effects(changes, binding)

        at_start = self._numbers(binding, schema.cost)
        at_end = 0
        if timing:
            throughout |= union(self._named(timing.over_all, binding))
            at_start |= self._numbers(binding, timing.duration) | union(self._named(timing.at_start, binding))
            at_end |= union(self._named(timing.at_end, binding))
        else:
            throughout |= union(self._named(schema.precondition, binding))
        at_start = self.basic(at_start | throughout)
        at_end = self.basic(at_end | throughout)
        return Sets(at_start, at_end, increments | others, increments & ~(at_start | at_end | others))

    def _of_effects(self, changes: Iterable[Change], binding: Binding) -> tuple[int, int, int]:
        """What they read, the numbers that they add to or take from, and what they write otherwise."""
        reads = 0
        increments = 0
        others = 0
        for variables, condition, literal in changes:
            for inner in self._grounding.problem.vocabulary.bindings(variables, binding):
                reads |= union(self._named(condition, inner))
                if not isinstance(literal, Update):
                    others |= union(self._named(literal, inner))
                    continue
                reads |= self._numbers(inner, literal.amount)
                if literal.operator in ("+", "-"):
                    increments |= self._numbers(inner, literal.target)
                else:
                    others |= self._numbers(inner, literal.target)
        return reads, increments, others

    def _named(self, formula: Formula, binding: Binding) -> Iterator[int]:
        grounding = self._grounding
        if isinstance(formula, Junction):
            for inner in grounding.problem.vocabulary.bindings(formula.variables, binding):
                for part in formula.parts:
                    yield from self._named(part, inner)
        elif isinstance(formula, Comparison):
            yield self._numbers(binding, formula.left, formula.right)
        else:
            yield self._bit_of(bind(formula.atom, binding))
        if not isinstance(formula, Junction) and formula.atom[0] in grounding.problem.vocabulary.derived:
            yield -1 << len(grounding.atoms)  # its ground axioms leave out the atoms that only pass

    def _bit_of(self, atom: Atom) -> int:
        """None is set for a static atom."""
        grounding = self._grounding
        if atom in grounding.index:
            return 1 << grounding.index[atom]
        if atom[0] not in grounding.changeable:
            return 0
        return self._passing.setdefault(atom, 1 << len(grounding.atoms) + len(self._passing))

    def _numbers(self, binding: Binding, *amounts: Amount) -> int:
        return union(self._grounding.numbers.get(bind(term, binding), 0) for term in terms_in(*amounts))
