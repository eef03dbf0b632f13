"""A query in the input format of Fast Downward's search, with a multi-valued variable for each mutex group."""

from collections.abc import Iterable, Mapping
from itertools import chain

from courteous.domains.grounding.states import Action, Condition, bits, union
from courteous.planners.outcomes import Query


class Sas:
    """A variable's values are its atoms, and then none of them. Action `i` is named `a<i>`."""

    def __init__(self, query: Query) -> None:
        [goal] = query.goal.cases
        axioms = _axioms(query)
        atoms = goal.atoms | union(action.reads | action.writes for action in query.actions)
        atoms |= union(head | body.atoms for head, body in axioms)
        variables = _variables(query, atoms)
        self._variables = variables = variables + [1 << atom for atom in bits(atoms & ~union(variables))]
        self._fact = {atom: (n, value) for n, own in enumerate(variables) for value, atom in enumerate(bits(own))}

        layers = {head: n for n, layer in enumerate(query.strata) for head, _ in layer}
        declared = [
            f"begin_variable\nv{n}\n{layers.get(own, -1)}\n"
            + _counted([*(f"Atom p{atom}()" for atom in bits(own)), f"Atom none{n}()"])
            + "\nend_variable"
            for n, own in enumerate(variables)
        ]
        groups = ([self._fact[atom] for atom in bits(group & atoms)] for group in query.groups)
        mutexes = [f"begin_mutex_group\n{_facts(g)}\nend_mutex_group" for g in groups if len(dict(g)) > 1]
        start = self._values(Condition.of(query.start, atoms)) or {}
        self._head = [
            "begin_version\n3\nend_version\nbegin_metric\n1\nend_metric",
            _counted(declared),
            _counted(mutexes),
            "\n".join(["begin_state", *(str(start[n]) for n in range(len(variables))), "end_state"]),
            f"begin_goal\n{_facts((self._values(goal) or {}).items())}\nend_goal",
        ]
        self.is_hopeless = self._values(goal) is None
        self._operators = [self._operator(index, action) for index, action in enumerate(query.actions)]
        self._rules = _counted([
            f"begin_rule\n{_facts(values.items())}\n{self._fact[head.bit_length() - 1][0]} 1 0\nend_rule"
            for head, body in axioms
            if (values := self._values(body)) is not None
        ])  # fmt: skip

    def text(self, costs: Mapping[int, int]) -> str:
        """Only the actions whose indices are in `costs` are written."""
        operators = [f"{text}\n{cost}\nend_operator" for n, cost in costs.items() if (text := self._operators[n])]
        return "\n".join([*self._head, _counted(operators), self._rules, ""])

    def _values(self, condition: Condition) -> dict[int, int] | None:
        """None if it asks for two values of one variable."""
        values = dict(map(self._fact.__getitem__, bits(condition.true)))
        if len(values) < condition.true.bit_count():
            return None
        false = condition.false
        while false:
            variable, _ = self._fact[(false & -false).bit_length() - 1]
            values.setdefault(variable, self._variables[variable].bit_count())
            false &= ~self._variables[variable]
        return values

    def _operator(self, index: int, action: Action) -> str | None:
        needs = self._values(action.precondition)
        if needs is None:
            return None
        changes: list[tuple[dict[int, int], int, int]] = []
        for effect in action.effects:
            # To delete one value of a variable that is known to have another changes nothing.
            deleted = effect.delete & ~action.precondition.false & ~self._displaced(action.precondition.true)
            results = self._values(Condition(effect.add, deleted))
            if results is None:
                return None
            when = self._values(effect.condition)
            if when is not None:
                changes += [(when, variable, value) for variable, value in results.items()]
        # Effects take hold in the order written, so those that add come last and win.
        lines = [
            f"{_facts(when.items(), ' ')} {variable} {needs.get(variable, -1)} {value}"
            for when, variable, value in sorted(changes, key=lambda change: -change[2])
        ]
        prevail = needs.keys() - {variable for _, variable, _ in changes}
        facts = _facts((variable, needs[variable]) for variable in sorted(prevail))
        return f"begin_operator\na{index}\n{facts}\n{_counted(lines)}" if lines else None

    def _displaced(self, true: int) -> int:
        return union(self._variables[self._fact[atom][0]] for atom in bits(true)) & ~true


def _axioms(query: Query) -> list[tuple[int, Condition]]:
    return [(head, body) for layer in query.strata for head, body in layer if isinstance(body, Condition)]


def _variables(query: Query, atoms: int) -> list[int]:
    """Disjoint groups, largest first, less the atoms that would need a disjunction or a conditional effect."""
    conditional = [effect for action in query.actions for effect in action.conditional]
    conditions = {action.precondition for action in query.actions} | {effect.condition for effect in conditional}
    conditions |= {*query.goal.cases, *(body for _, body in _axioms(query))}
    negations = [condition for condition in conditions if condition.false]
    deletions = {(a.precondition.true | a.add, a.delete) for a in query.actions if a.delete & ~a.precondition.true}
    free = atoms & ~union(effect.add | effect.delete for effect in conditional)
    variables = []
    for group in sorted(query.groups, key=lambda group: -(group & free).bit_count()):
        group = group & free
        before = 0
        while group != before and group.bit_count() > 1:
            before = group
            for known, denied in chain(negations, deletions):
                if denied & group and not known & group and group & ~denied:
                    group &= ~denied
        if group.bit_count() > 1:
            variables.append(group)
            free &= ~group
    return variables


def _counted(items: list[str], separator: str = "\n") -> str:
    return separator.join([str(len(items)), *items])


def _facts(facts: Iterable[tuple[int, int]], separator: str = "\n") -> str:
    return _counted([f"{variable} {value}" for variable, value in facts], separator)
