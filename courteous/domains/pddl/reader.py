"""Reads a domain and a problem into one checked `Problem`, or raises an error that says where and why.

The two are read together because actions may name objects that only the problem declares.
"""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace

from courteous.domains.pddl.atoms import Atom
from courteous.domains.pddl.durative import DurativeReader
from courteous.domains.pddl.formulas import UPDATES, FormulaReader, Signature, number, typed_list, update
from courteous.domains.pddl.happenings import commuting
from courteous.domains.pddl.metrics import TOTAL_COST, Metric
from courteous.domains.pddl.model import (
    Definition,
    Formula,
    Literal,
    Problem,
    Schema,
    TimedLiteral,
    Vocabulary,
    formulas_of,
    joined,
    symbols_read,
)
from courteous.domains.pddl.syntax import Group, Node, Source, Word, expected, fault, group, parse, show, word
from courteous.system.errors import UnsupportedError, suggestion
from courteous.system.loading import checkpoint

_FIELDS = {
    ":action": (":parameters", ":precondition", ":effect"),
    ":durative-action": (":parameters", ":duration", ":condition", ":effect"),
}
_SECTIONS = {
    "domain": (":requirements", ":types", ":constants", ":predicates", ":functions", ":derived", *_FIELDS),
    "problem": (":domain", ":requirements", ":objects", ":init", ":goal", ":metric"),
}
_UNSUPPORTED = {
    **dict.fromkeys((":process", ":event"), "processes and events"),
    **dict.fromkeys((":task", ":method", ":htn"), "hierarchical tasks"),
    **dict.fromkeys((":observe", ":sensor", ":sense"), "sensing actions"),
    ":constraints": "trajectory constraints",
    ":axiom": "the axioms of PDDL 1.2",
}


class _File:
    """The sections of `(define (KIND NAME) ...)`, which may stand in any order."""

    def __init__(self, source: Source, kind: str) -> None:
        self.root = parse(source)
        if self.root.head != "define" or len(self.root) < 2:
            raise expected(self.root, f"(define ({kind} NAME) ...)")
        header = group(self.root[1], f"({kind} NAME)", 2)
        if header.head != kind:
            raise fault(header, f"expected a {kind}, found {show(header)}; the domain's file comes first")
        self.name = word(header[1], "a name")
        self.sections: defaultdict[str, list[Group]] = defaultdict(list)
        for node in self.root[2:]:
            section = group(node, "a section in parentheses")
            _check_supported(section, section.head)
            if section.head not in _SECTIONS[kind]:
                hint = suggestion(section.head, _SECTIONS[kind])
                raise fault(section, f"a {kind} has no section '{section.head}'{hint}")
            self.sections[section.head].append(section)

    def items(self, name: str) -> list[Node]:
        """The contents of all the sections of that name."""
        items: list[Node] = []
        for section in self.sections[name]:
            items.extend(_public(section[1:]))
        return items

    def only(self, name: str) -> Group | None:
        """A section that may stand once at most."""
        sections = self.sections[name]
        if len(sections) > 1:
            raise fault(sections[1], f"there is a second {name}")
        return sections[0] if sections else None


def _check_supported(node: Node, key: str) -> None:
    if key in _UNSUPPORTED:
        raise fault(node, f"{key} is not supported, nor are any {_UNSUPPORTED[key]}", UnsupportedError)


def _public(nodes: Sequence[Node]) -> Iterator[Node]:
    """With MA-PDDL's `(:private AGENT ...)` opened up, since one planner plans for all."""
    for node in nodes:
        if isinstance(node, Group) and node.head == ":private":
            # Private predicates follow an agent's variable and type; private objects follow an agent's name.
            predicates = [part for part in node[1:] if isinstance(part, Group) and part.head != "either"]
            if predicates:
                yield from predicates
            else:
                yield from node[2:]
        else:
            yield node


def read_problem(
    domain_source: Source, problem_source: Source, goal_source: Source | None = None, usual_metric: str = ""
) -> Problem:
    """`goal_source` replaces the problem's own goal. `usual_metric`, as in `Problem.metric`, is for one with none."""
    checkpoint(f"reading {problem_source.name}")
    domain = _File(domain_source, "domain")
    problem = _File(problem_source, "problem")
    for named in problem.items(":domain"):
        if named != domain.name:
            message = f"the problem is for the domain '{show(named)}', but {domain_source.name} is '{domain.name}'"
            raise fault(named, message)
    reader = FormulaReader(_vocabulary(domain, problem))

    # The domain may use a predicate on undeclared types. The problem may only follow it in that.
    reader.lenient = True
    definitions = tuple(_definition(section, reader) for section in domain.sections[":derived"])
    schemas = _schemas(domain, reader, definitions)
    constants = frozenset(reader.named)
    reader.lenient = False

    facts = [group(node, "a fact in parentheses") for node in problem.items(":init")]
    init, numbers = _init([fact for fact in facts if not _is_timed_literal(fact)], reader)
    timed_literals = _timed_literals([fact for fact in facts if _is_timed_literal(fact)], reader)
    goal = _goal(problem, goal_source, reader)
    reader.finish()

    written_metric = problem.only(":metric")
    if written_metric is None and usual_metric:
        written_metric = parse(Source("the scenario's first problem", f"(:metric {usual_metric})"))
    metric = Metric.read(written_metric, schemas, reader.vocabulary, numbers)
    tallies = metric.tallies(schemas, _all_symbols_read(goal, schemas, definitions))
    state_values, tally_values = _split_values(numbers, tallies)
    vocabulary = _widened(reader.vocabulary, reader.extra_types)
    has_durations = any(schema.timing for schema in schemas)
    notes = list(reader.notes)
    if metric.note:
        notes.append(f"{problem_source.name} {metric.note}")
    return Problem(
        origin=problem_source.name,
        domain=str(domain.name),
        objects_text=" ".join(map(show, problem.items(":objects"))),
        metric=metric.text,
        vocabulary=replace(vocabulary, tallies=tallies),
        schemas=tuple(metric.priced(schemas, tallies)),
        definitions=definitions,
        constants=constants | metric.objects,
        init=init,
        numbers=state_values,
        goal=goal,
        notes=tuple(notes),
        tally_values=tally_values,
        timed_literals=tuple(each for each in timed_literals if each.symbol not in {f"={name}" for name in tallies}),
        counts_makespan=has_durations and metric.has_total_time,
        minimises_makespan=has_durations and metric.is_total_time,
    )


def is_void(problem_source: Source) -> bool:
    """Whether it says nothing but its domain's name."""
    return _File(problem_source, "problem").sections.keys() <= {":domain"}


def check_domain(domain_source: Source) -> None:
    """Raises if it cannot be read, with no objects besides its constants."""
    read_problem(domain_source, Source("a problem with no objects", "(define (problem void) (:goal (and)))"))


def _goal(problem: _File, replacement: Source | None, reader: FormulaReader) -> Formula:
    if replacement:
        return reader.condition(parse(replacement), {})
    section = problem.only(":goal")
    if section is None:
        raise fault(problem.root, "the problem has no :goal; write (:goal (and)) if there is none")
    _, condition = group(section, "(:goal CONDITION)", 2)
    return reader.condition(condition, {})


def _all_symbols_read(goal: Formula, schemas: Sequence[Schema], definitions: Sequence[Definition]) -> set[str]:
    symbols = set(symbols_read(goal))
    for formula in formulas_of(schemas, definitions):
        symbols.update(symbols_read(formula))
    return symbols


def _split_values(
    numbers: Mapping[Atom, float], tallies: Collection[str]
) -> tuple[dict[Atom, float], dict[Atom, float]]:
    """The initial values of the other functions, and those of the tallies. Unless it is given, total-cost is 0."""
    values: dict[Atom, float] = {(TOTAL_COST,): 0.0, **numbers}
    state_values = {term: value for term, value in values.items() if term[0] not in tallies}
    tally_values = {term: value for term, value in values.items() if term[0] in tallies}
    return state_values, tally_values


def _vocabulary(domain: _File, problem: _File) -> Vocabulary:
    types = _types(domain.items(":types"))
    objects = _objects(domain.sections[":constants"] + problem.sections[":objects"], types)
    functions = _signatures(list(_functions(domain.items(":functions"))), types)
    functions.setdefault(TOTAL_COST, ())
    derived = frozenset(_derived_predicate(section) for section in domain.sections[":derived"])
    predicates = _signatures(domain.items(":predicates"), types)
    return Vocabulary(types, objects, predicates, functions, derived)


def _types(nodes: Sequence[Node]) -> dict[str, frozenset[str]]:
    """Each type with itself and its ancestors. To name a type as a parent declares it."""
    parents: dict[str, set[str]] = {"object": set()}
    for name, declared in typed_list(nodes, None):
        for parent in declared:
            parents.setdefault(str(parent), set())
        parents.setdefault(str(name), set()).update(map(str, declared))
    return {type_name: _ancestors(type_name, parents) for type_name in parents}


def _ancestors(type_name: str, parents: Mapping[str, set[str]]) -> frozenset[str]:
    found = {type_name, "object"}
    fringe = [type_name]
    while fringe:
        child = fringe.pop()
        new = parents[child] - found
        found |= new
        fringe += new
    return frozenset(found)


def _objects(sections: Sequence[Group], types: Mapping[str, frozenset[str]]) -> dict[str, frozenset[str]]:
    """Each object with all its types. One that is declared twice has the types of both declarations."""
    objects: dict[str, frozenset[str]] = {}
    for section in sections:
        for name, declared in typed_list(list(_public(section[1:])), types):
            if name.startswith(("?", ":")):
                raise expected(name, "the name of an object")
            all_types: frozenset[str] = frozenset()
            for type_name in declared:
                all_types |= types[type_name]
            objects[str(name)] = all_types.union(objects.get(name, ()))
    return objects


def _derived_predicate(section: Group) -> str:
    _, declaration, _ = group(section, "(:derived (NAME VARIABLES) CONDITION)", 3)
    return str(group(declaration, "(NAME VARIABLES)").head)


def _functions(nodes: Sequence[Node]) -> Iterator[Node]:
    """The declarations, without the `- number` that may follow them."""
    for node in nodes:
        if isinstance(node, Group):
            yield node
        elif node not in ("-", "number", "-number"):
            raise fault(node, f"object fluents are not supported: '{node}' is not 'number'", UnsupportedError)


def _signatures(nodes: Sequence[Node], types: Collection[str]) -> dict[str, Signature]:
    signatures: dict[str, Signature] = {}
    for node in nodes:
        declaration = group(node, "(NAME VARIABLES)")
        name = str(declaration.head)
        if not name or name.startswith(("?", "=")):
            raise expected(node, "(NAME VARIABLES)")
        parameters = typed_list(declaration[1:], types)
        signature = tuple(frozenset(map(str, declared)) for _, declared in parameters)
        if name in signatures and signatures[name] != signature:
            raise fault(node, f"'{name}' is declared twice, with different arguments")
        signatures.setdefault(name, signature)
    return signatures


def _widened(vocabulary: Vocabulary, extra_types: Mapping[tuple[str, int], set[str]]) -> Vocabulary:
    """With each predicate also taking the types that the domain uses it on."""
    predicates: dict[str, Signature] = {}
    for name, signature in vocabulary.predicates.items():
        widened = [types | extra_types.get((name, position), set()) for position, types in enumerate(signature)]
        predicates[name] = tuple(widened)
    return replace(vocabulary, predicates=predicates)


def _schemas(domain: _File, reader: FormulaReader, definitions: Sequence[Definition]) -> tuple[Schema, ...]:
    schemas: dict[str, Schema] = {}
    for section in domain.sections[":action"] + domain.sections[":durative-action"]:
        name, fields = _fields(section)
        if name in schemas:
            raise fault(name, f"the action '{name}' is declared twice")
        schemas[name] = _schema(section, name, fields, reader, definitions)
    return tuple(schemas.values())


def _schema(
    section: Group, name: Word, fields: Mapping[str, Node], reader: FormulaReader, definitions: Sequence[Definition]
) -> Schema:
    """An action schema, whose cost is left for the metric to set. An agent becomes its first parameter."""

    def field(key: str) -> Node:
        return fields.get(key, Group())

    agent, scope = reader.variables(group(field(":agent"), "an agent"), {})
    parameters, scope = reader.variables(group(field(":parameters"), "parameters in parentheses"), scope)
    if section.head == ":action":
        changes = tuple(reader.effect(field(":effect"), scope))
        written = reader.condition(field(":precondition"), scope)
        precondition = joined(True, [written, commuting(changes, section.where)])
        timing = None
    elif ":duration" in fields:
        durative = DurativeReader(reader, scope, definitions)
        precondition, changes, timing = durative.read(field(":duration"), field(":condition"), field(":effect"))
    else:
        raise fault(name, f"the durative action '{name}' has no :duration")
    return Schema(str(name), agent + parameters, precondition, changes, cost=0.0, where=section.where, timing=timing)


def _fields(section: Group) -> tuple[Word, dict[str, Node]]:
    """An action's name, and the value that follows each of its keys."""
    known = _FIELDS[section.head]
    nodes = _with_agent_grouped(section[1:])
    if len(nodes) % 2 == 0:
        raise expected(section, f"({section.head} NAME {' (...) '.join(known)} (...))")
    name = word(nodes[0], "the action's name")
    keys = nodes[1::2]
    values = nodes[2::2]

    fields: dict[str, Node] = {}
    for key, value in zip(keys, values, strict=True):
        field = word(key, f"one of {', '.join(known)}")
        _check_supported(key, field)
        if field not in (*known, ":agent"):
            kind = "an action" if section.head == ":action" else "a durative action"
            raise fault(key, f"{kind} has no '{field}'{suggestion(field, known)}")
        if field in fields:
            raise fault(key, f"the action '{name}' has a second {field}")
        fields[field] = value
    return name, fields


def _with_agent_grouped(nodes: list[Node]) -> list[Node]:
    """MA-PDDL's `:agent ?a - type` has no parentheses. This gives it some, so that each key has one value."""
    if ":agent" not in nodes[:-1]:
        return nodes
    start = nodes.index(Word(":agent")) + 1
    end = start
    while end < len(nodes) and not show(nodes[end]).startswith(":"):
        end += 1
    return [*nodes[:start], Group(nodes[start:end]), *nodes[end:]]


def _definition(section: Group, reader: FormulaReader) -> Definition:
    """The axiom in `(:derived (NAME VARIABLES) CONDITION)`."""
    declaration = group(section[1], "(NAME VARIABLES)")
    name = str(declaration.head)
    parameters, scope = reader.variables(declaration[1:], {})
    predicates = reader.vocabulary.predicates
    if name not in predicates:
        raise fault(declaration, f"the predicate '{name}' is not declared{suggestion(name, predicates)}")
    arity = len(predicates[name])
    if len(parameters) != arity:
        raise fault(declaration, f"'{name}' takes {arity} arguments")
    body = reader.condition(section[2], scope)
    return Definition(name, parameters, body, section.where)


def _init(facts: Sequence[Group], reader: FormulaReader) -> tuple[frozenset[Atom], dict[Atom, float]]:
    """The atoms that hold in the initial state, and the values of functions. A fact may be given twice."""
    truth: dict[Atom, bool] = {}
    numbers: dict[Atom, float] = {}
    for fact in facts:
        if fact.head == "=":
            _add_value(fact, reader, numbers)
        else:
            _add_literal(fact, reader, truth)
    return frozenset(atom for atom, holds in truth.items() if holds), numbers


def _timed_literals(facts: Sequence[Group], reader: FormulaReader) -> list[TimedLiteral]:
    """Each is `(at TIME FACT)`, with a fact as in `_init`."""
    truth: defaultdict[float, dict[Atom, bool]] = defaultdict(dict)
    numbers: defaultdict[float, dict[Atom, float]] = defaultdict(dict)
    for _, written, node in facts:
        time = number(written)
        if time is None or time < 0:
            raise expected(written, "a time that is 0 or later")
        fact = group(node, "a fact in parentheses")
        if fact.head in ("=", "assign"):
            _add_value(fact, reader, numbers[time])
        elif fact.head in UPDATES:
            raise fault(fact, f"a timed literal may set a number with =, but not {fact.head} it", UnsupportedError)
        else:
            _add_literal(fact, reader, truth[time])

    found = []
    for time in sorted({*truth, *numbers}):
        found += [TimedLiteral(time, Literal(atom, holds)) for atom, holds in truth[time].items()]
        found += [TimedLiteral(time, update("=", term, value, ())) for term, value in numbers[time].items()]
    return found


def _add_value(fact: Group, reader: FormulaReader, numbers: dict[Atom, float]) -> None:
    _, target, written = group(fact, "(= (FUNCTION OBJECTS) NUMBER)", 3)
    value = number(written)
    if value is None:
        raise expected(written, "a number such as 2.5")
    term = reader.function(target, {})
    first_value = numbers.setdefault(term, value)
    if first_value != value:
        raise fault(fact, f"{show(target)} is given two different values")


def _add_literal(fact: Group, reader: FormulaReader, truth: dict[Atom, bool]) -> None:
    holds = fact.head != "not"
    written: Node = fact
    if not holds:
        _, written = group(fact, "(not ATOM)", 2)
    atom = reader.basic_atom(written, {})
    first_truth = truth.setdefault(atom, holds)
    if first_truth != holds:
        raise fault(fact, f"{show(written)} is both true and false in :init")


def _is_timed_literal(fact: Group) -> bool:
    """`(at TIME (ATOM))`. A predicate `at` has no parentheses among its arguments."""
    return len(fact) == 3 and isinstance(fact[2], Group) and isinstance(fact[1], Word) and fact.head == "at"
