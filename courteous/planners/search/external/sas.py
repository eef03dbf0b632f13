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
        grouped = _variables(query, atoms)
        self._variables = grouped + [1 << atom for atom in bits(atoms & ~union(grouped))]
        self._fact: dict[int, tuple[int, int]] = {}
        """For each atom, its variable and its value."""
        for variable, own in enumerate(self._variables):
            self._fact |= {atom: (variable, value) for value, atom in enumerate(bits(own))}

        goal_values = self._values(goal)
        self.is_hopeless = goal_values is None
        self._head = [
            "begin_version\n3\nend_version\nbegin_metric\n1\nend_metric",
            self._variable_section(query),
            self._mutex_section(query, atoms),
            self._start_section(query, atoms),
            f"begin_goal\n{_facts((goal_values or {}).items())}\nend_goal",
        ]
        self._operators = [self._operator(index, action) for index, action in enumerate(query.actions)]
        self._rules = self._axiom_section(axioms)

    def text(self, costs: Mapping[int, int]) -> str:
        """Only the actions whose indices are in `costs` are written."""
        usable = (index for index in costs if self._operators[index])
        operators = [f"{self._operators[index]}\n{costs[index]}\nend_operator" for index in usable]
        return "\n".join([*self._head, _counted(operators), self._rules, ""])

    def _variable_section(self, query: Query) -> str:
        layer_of = {head: number for number, layer in enumerate(query.strata) for head, _ in layer}
        declared = []
        for variable, own in enumerate(self._variables):
            values = _counted([*(f"Atom p{atom}()" for atom in bits(own)), f"Atom none{variable}()"])
            declared.append(f"begin_variable\nv{variable}\n{layer_of.get(own, -1)}\n{values}\nend_variable")
        return _counted(declared)

    def _mutex_section(self, query: Query, atoms: int) -> str:
        groups = []
        for group in query.groups:
            facts = [self._fact[atom] for atom in bits(group & atoms)]
            if len({variable for variable, _ in facts}) > 1:
                groups.append(f"begin_mutex_group\n{_facts(facts)}\nend_mutex_group")
        return _counted(groups)

    def _start_section(self, query: Query, atoms: int) -> str:
        start = self._values(Condition.of(query.start, atoms)) or {}
        values = (str(start[variable]) for variable in range(len(self._variables)))
        return "\n".join(["begin_state", *values, "end_state"])

    def _axiom_section(self, axioms: Iterable[tuple[int, Condition]]) -> str:
        rules = []
        for head, body in axioms:
            values = self._values(body)
            if values is not None:
                variable, _ = self._fact[head.bit_length() - 1]
                rules.append(f"begin_rule\n{_facts(values.items())}\n{variable} 1 0\nend_rule")
        return _counted(rules)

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
        group &= free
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
