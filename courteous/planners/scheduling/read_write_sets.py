"""Read and write sets: what an action depends on and what it disturbs, in basic atoms."""

from collections import defaultdict
from collections.abc import Iterator

from courteous.domains.grounding.grounding import Grounding
from courteous.domains.grounding.states import Action, bits, union
from courteous.domains.pddl.amounts import Amount, terms_in
from courteous.domains.pddl.atoms import Atom, Binding, bind
from courteous.domains.pddl.model import Comparison, Formula, Junction, Update
from courteous.system.memo import Memo


class ReadWriteSets:
    def __init__(self, grounding: Grounding) -> None:
        self._grounding = grounding
        self._bodies: defaultdict[int, int] = defaultdict(int)
        for head, body in (axiom for layer in grounding.strata for axiom in layer):
            self._bodies[head] |= body.atoms
        self.of_call = Memo(self._find_sets, 1024)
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

    def while_running(self, action: Action) -> tuple[int, int]:
        """In a durative domain, all that it may read and write. Its one step hides a lock that it gives back."""
        return (0, 0) if action.duration is None else self.of_call(action.call)

    def _find_sets(self, call: Atom) -> tuple[int, int]:
        schema = self._grounding.problem.schema(call[0])
        binding = schema.binding(call)
        timing = schema.timing
        conditions = (timing.at_start, timing.later) if timing else (schema.precondition,)
        reads = self._numbers(binding, timing.duration if timing else 0.0)
        reads |= union(atoms for condition in conditions for atoms in self._named(condition, binding))
        writes = 0
        for variables, condition, literal in sum(timing.changes, ()) if timing else schema.changes:
            for inner in self._grounding.problem.vocabulary.bindings(variables, binding):
                reads |= union(self._named(condition, inner))
                if isinstance(literal, Update):
                    reads |= self._numbers(inner, literal.amount)
                    writes |= self._numbers(inner, literal.target)
                else:
                    writes |= union(self._named(literal, inner))
        return self.basic(reads), writes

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
