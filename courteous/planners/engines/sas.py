"""A query in the input format of Fast Downward's search, with one two-valued variable for each atom."""

from collections.abc import Mapping

from courteous.domains.ground.states import Condition, bits, union
from courteous.planners.outcomes import Query


def write_sas(query: Query, costs: Mapping[int, int]) -> str:
    """Only the actions whose indices are in `costs` are written. Action `i` is named `a<i>`."""
    [goal] = query.goal.cases
    actions = {index: query.actions[index] for index in costs}
    axioms = [axiom for layer in query.strata for axiom in layer]
    layers = {head.bit_length() - 1: n for n, layer in enumerate(query.strata) for head, _ in layer}
    atoms = goal.atoms | union(action.reads | action.writes for action in actions.values())
    atoms |= union(head | body.atoms for head, body in axioms)
    variable = {atom: number for number, atom in enumerate(bits(atoms))}

    def facts(condition: Condition) -> list[str]:
        true = [f"{variable[atom]} 1" for atom in bits(condition.true)]
        return true + [f"{variable[atom]} 0" for atom in bits(condition.false)]

    def counted(items: list[str], separator: str = "\n") -> str:
        return separator.join([str(len(items)), *items])

    def operator(index: int) -> str:
        action = actions[index]
        needs = action.precondition
        # Effects take hold in the order written, so those that add come last and win.
        lines = [
            f"{counted(facts(effect.condition), ' ')} {variable[atom]} "
            f"{1 if needs.true >> atom & 1 else 0 if needs.false >> atom & 1 else -1} {value}"
            for value in (0, 1)
            for effect in action.effects
            for atom in bits(effect.add if value else effect.delete)
        ]
        prevail = counted(facts(needs.within(~action.writes)))
        return f"begin_operator\na{index}\n{prevail}\n{counted(lines)}\n{costs[index]}\nend_operator"

    variables = [
        f"begin_variable\nv{atom}\n{layers.get(atom, -1)}\n2\nNegatedAtom p{atom}()\nAtom p{atom}()\nend_variable"
        for atom in variable
    ]
    rules = [
        f"begin_rule\n{counted(facts(body))}\n{variable[head.bit_length() - 1]} 0 1\nend_rule" for head, body in axioms
    ]
    sections = [
        "begin_version\n3\nend_version\nbegin_metric\n1\nend_metric",
        counted(variables),
        "0",
        "begin_state",
        *(str(query.start >> atom & 1) for atom in variable),
        "end_state",
        f"begin_goal\n{counted(facts(goal))}\nend_goal",
        counted([operator(index) for index in actions]),
        counted(rules),
    ]
    return "\n".join(sections) + "\n"
