"""The part of a grounding that no cost or other fixed number bears on, and which so outlasts a change to one."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence

from courteous.domains.grounding.atoms import AtomTable
from courteous.domains.grounding.instantiation import Skeleton, ground_axioms, stratified
from courteous.domains.grounding.normal_form import normal_form
from courteous.domains.grounding.reachability import Reachability
from courteous.domains.grounding.states import Axiom, Strata
from courteous.domains.pddl.atoms import Atom
from courteous.domains.pddl.model import Problem, Update
from courteous.system.loading import checkpoint


class GroundStructure:
    def __init__(
        self, problem: Problem, changeable: frozenset[str], facts: frozenset[Atom], valued: frozenset[Atom]
    ) -> None:
        """`facts` may hold, and the numeric fluents in `valued` may have a value, without an action's doing."""
        self._problem = problem
        self._facts = facts
        checkpoint("normalising the domain")
        form = normal_form(problem, changeable)
        self.reachability = Reachability(problem, form, changeable, facts)

        checkpoint("numbering the atoms")
        terms = sorted({*valued, *self._assigned()})
        self.fluents = {term: number for number, term in enumerate(terms)}
        relations = {
            name: own for name, own in self.reachability.relations.items() if name in self.reachability.varying
        }
        self.atoms = AtomTable(self.reachability.objects, relations, terms)
        self.derived = self.atoms.of_predicates(form.derived)
        self.skeleton = Skeleton.of(self.reachability, self.atoms, problem.is_durative)

        layer_of = stratified(problem, form)
        layers = defaultdict(set)
        for predicate, axiom in ground_axioms(self.reachability, self.atoms):
            layers[layer_of[predicate]].add(axiom)
        self._strata = tuple(tuple(sorted(layers[number])) for number in sorted(layers))

    def strata(self, comparing: Sequence[Axiom]) -> Strata:
        """The axioms that compare numbers come first, as a layer of their own."""
        return (tuple(comparing), *self._strata) if comparing else self._strata

    def serves(self, problem: Problem, facts: frozenset[Atom], valued: Collection[Atom]) -> bool:
        """Whether it is right for this problem of the same domain too, which adds no atom and changes no fixed fact."""
        if problem.vocabulary != self._problem.vocabulary:
            return False
        if not all(atom in self.atoms.index for atom in facts ^ self._facts):
            return False
        if not all(term in self.fluents for term in valued):
            return False
        return self.reachability.compared.isdisjoint(changed_functions(problem, self._problem))

    def _assigned(self) -> Iterator[Atom]:
        for action, _, effects in self.reachability.actions:
            for effect, bindings in zip(action.effects, effects, strict=True):
                update = effect.literal
                if isinstance(update, Update) and update.operator == "=" and bindings.size:
                    distinct, _ = bindings.distinct(update.target[1:])
                    yield from bindings.objects.atoms(update.target[0], distinct.rows(update.target[1:]))


def changed_functions(one: Problem, other: Problem) -> set[str]:
    """Those for which two problems have other fixed numbers."""
    return {term[0] for term, _ in one.numbers.items() ^ other.numbers.items()}
