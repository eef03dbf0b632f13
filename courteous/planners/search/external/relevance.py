"""What a goal can depend on."""

from collections.abc import Collection

from courteous.domains.grounding.states import Action, When
from courteous.planners.outcomes import Query


def relevant(atoms: int, causes: Collection[tuple[int, int]]) -> int:
    """`atoms` and all that they depend on. Each cause is the atoms that something writes, and those that it reads."""
    before = None
    while atoms != before:
        before = atoms
        for written, read in causes:
            if written & atoms:
                atoms |= read
    return atoms


def trimmed(query: Query) -> Query:
    """Without the atoms on which its one case cannot depend, and the actions that change only those."""
    causes = [(action.writes, action.reads) for action in query.actions]
    causes += [(head, body.atoms) for layer in query.strata for head, body in layer]
    needed = relevant(query.goal.cases[0].atoms, causes)

    def within(action: Action) -> Action:
        conditional = (When(when, add & needed, delete & needed) for when, add, delete in action.conditional)
        kept = tuple(effect for effect in conditional if effect.add | effect.delete)
        return action._replace(add=action.add & needed, delete=action.delete & needed, conditional=kept)

    layers = (tuple(axiom for axiom in layer if axiom.head & needed) for layer in query.strata)
    actions = tuple(within(action) for action in query.actions if action.writes & needed)
    return query._replace(actions=actions, strata=tuple(layer for layer in layers if layer))
