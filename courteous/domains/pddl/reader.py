"""Reads a domain and a problem into one checked `Problem`, or raises an error that says where and why.

The two are read together because actions may name objects that only the problem declares.
"""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace

from courteous.domains.pddl.atoms import Atom
from courteous.domains.pddl.durative import DurativeReader
from courteous.domains.pddl.formulas import FormulaReader, number, typed_list
from courteous.domains.pddl.happenings import commuting
from courteous.domains.pddl.metrics import TOTAL_COST, Metric
from courteous.domains.pddl.model import Definition, Problem, Schema, Vocabulary, formulas_of, joined, symbols_read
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
        return [item for section in self.sections[name] for item in _public(section[1:])]

    def only(self, name: str) -> Group | None:
        if len(self.sections[name]) > 1:
            raise fault(self.sections[name][1], f"there is a second {name}")
        return next(iter(self.sections[name]), None)


def _check_supported(node: Node, key: str) -> None:
    if key in _UNSUPPORTED:
        raise fault(node, f"{key} is not supported, nor are any {_UNSUPPORTED[key]}", UnsupportedError)


def _public(nodes: Sequence[Node]) -> Iterator[Node]:
    """With MA-PDDL's `(:private AGENT ...)` opened up, since one planner plans for all."""
    for node in nodes:
        if isinstance(node, Group) and node.head == ":private":
            declarations = [each for each in node[1:] if isinstance(each, Group) and each.head != "either"]
            yield from declarations or node[2:]
        else:
            yield node


def read_problem(domain_source: Source, problem_source: Source, goal_source: Source | None = None) -> Problem:
    """`goal_source` replaces the problem's own goal."""
    checkpoint(f"reading {problem_source.name}")
    domain = _File(domain_source, "domain")
    problem = _File(problem_source, "problem")
    for named in problem.items(":domain"):
        if named != domain.name:
            message = f"the problem is for the domain '{show(named)}', but {domain_source.name} is '{domain.name}'"
            raise fault(named, message)
    reader = FormulaReader(_vocabulary(domain, problem))

    reader.lenient = True
    definitions = tuple(_definition(section, reader) for section in domain.sections[":derived"])
    schemas = _schemas([section for kind in _FIELDS for section in domain.sections[kind]], reader, definitions)
    constants = frozenset(reader.named)
    reader.lenient = False

    init, numbers = _init(problem.items(":init"), reader)
    if goal_source:
        goal = reader.condition(parse(goal_source), {})
    elif goal_section := problem.only(":goal"):
        goal = reader.condition(group(goal_section, "(:goal CONDITION)", 2)[1], {})
    else:
        raise fault(problem.root, "the problem has no :goal; write (:goal (and)) if there is none")
    reader.finish()

    metric = Metric.read(problem.only(":metric"), schemas, reader.vocabulary, numbers)
    read = {name for formula in (goal, *formulas_of(schemas, definitions)) for name in symbols_read(formula)}
    tallies = metric.tallies(schemas, read)
    numbers = {(TOTAL_COST,): 0.0, **numbers}
    metric_notes = [f"{problem_source.name} {metric.note}"] if metric.note else []
    return Problem(
        origin=problem_source.name,
        domain=str(domain.name),
        objects_text=" ".join(map(show, problem.items(":objects"))),
        metric=metric.text,
        vocabulary=replace(_widened(reader.vocabulary, reader.also_takes), tallies=tallies),
        schemas=tuple(metric.priced(schemas, tallies)),
        definitions=definitions,
        constants=constants | {name for term in metric.weights for name in term[1:]},
        init=init,
        numbers={term: value for term, value in numbers.items() if term[0] not in tallies},
        goal=goal,
        notes=(*reader.notes, *metric_notes),
        tally_values={term: value for term, value in numbers.items() if term[0] in tallies},
    )


def _vocabulary(domain: _File, problem: _File) -> Vocabulary:
    types = _types(domain.items(":types"))
    objects: dict[str, frozenset[str]] = {}
    for section in domain.sections[":constants"] + problem.sections[":objects"]:
        for name, declared in typed_list(list(_public(section[1:])), types):
            if name.startswith(("?", ":")):
                raise expected(name, "the name of an object")
            has = frozenset().union(*(types[kind] for kind in declared))
            objects[str(name)] = has.union(objects.get(name, ()))
    functions = _signatures(list(_functions(domain.items(":functions"))), types)
    functions.setdefault(TOTAL_COST, ())
    heads = (group(s, "(:derived (NAME VARIABLES) CONDITION)", 3)[1] for s in domain.sections[":derived"])
    derived = frozenset(str(group(head, "(NAME VARIABLES)").head) for head in heads)
    return Vocabulary(types, objects, _signatures(domain.items(":predicates"), types), functions, derived)


def _types(nodes: Sequence[Node]) -> dict[str, frozenset[str]]:
    parents: dict[str, set[str]] = {"object": set()}
    for name, declared in typed_list(nodes, None):
        for parent in declared:
            parents.setdefault(str(parent), set())
        parents.setdefault(str(name), set()).update(map(str, declared))

    def ancestors(kind: str) -> frozenset[str]:
        found = {kind, "object"}
        fringe = [kind]
        while fringe:
            new = parents[fringe.pop()] - found
            found |= new
            fringe += new
        return frozenset(found)

    return {kind: ancestors(kind) for kind in parents}


def _functions(nodes: Sequence[Node]) -> Iterator[Node]:
    for node in nodes:
        if isinstance(node, Group):
            yield node
        elif node not in ("-", "number", "-number"):
            raise fault(node, f"object fluents are not supported: '{node}' is not 'number'", UnsupportedError)


def _signatures(nodes: Sequence[Node], types: Collection[str]) -> dict[str, tuple[frozenset[str], ...]]:
    signatures: dict[str, tuple[frozenset[str], ...]] = {}
    for node in nodes:
        declaration = group(node, "(NAME VARIABLES)")
        if not declaration.head or declaration.head.startswith(("?", "=")):
            raise expected(node, "(NAME VARIABLES)")
        signature = tuple(frozenset(map(str, kinds)) for _, kinds in typed_list(declaration[1:], types))
        if signatures.setdefault(str(declaration.head), signature) != signature:
            raise fault(node, f"'{declaration.head}' is declared twice, with different arguments")
    return signatures


def _widened(vocabulary: Vocabulary, also_takes: Mapping[tuple[str, int], set[str]]) -> Vocabulary:
    predicates = {
        name: tuple(types | also_takes.get((name, index), set()) for index, types in enumerate(signature))
        for name, signature in vocabulary.predicates.items()
    }
    return replace(vocabulary, predicates=predicates)


def _schemas(sections: Sequence[Group], reader: FormulaReader, definitions: Sequence[Definition]) -> tuple[Schema, ...]:
    schemas: dict[str, Schema] = {}
    for section in sections:
        name, fields = _fields(section)
        if name in schemas:
            raise fault(name, f"the action '{name}' is declared twice")
        declared, *parts = (fields.get(field, Group()) for field in _FIELDS[section.head])
        agent, agents = reader.variables(group(fields.get(":agent", Group()), "an agent"), {})
        parameters, scope = reader.variables(group(declared, "parameters in parentheses"), agents)
        if section.head == ":action":
            changes = tuple(reader.effect(parts[1], scope))
            condition = joined(True, [reader.condition(parts[0], scope), commuting(changes, section.where)])
            timing = None
        elif ":duration" in fields:
            condition, changes, timing = DurativeReader(reader, scope, definitions).read(*parts)
        else:
            raise fault(name, f"the durative action '{name}' has no :duration")
        schemas[name] = Schema(str(name), agent + parameters, condition, changes, 0.0, section.where, timing)
    return tuple(schemas.values())


def _fields(section: Group) -> tuple[Word, dict[str, Node]]:
    """An action's name and fields. MA-PDDL's `:agent ?a - type`, which has no parentheses, becomes a group."""
    known = _FIELDS[section.head]
    nodes = list(section[1:])
    fields: dict[str, Node] = {}
    if ":agent" in nodes[:-1]:
        first = nodes.index(Word(":agent")) + 1
        last = next((n for n in range(first, len(nodes)) if show(nodes[n]).startswith(":")), len(nodes))
        nodes[first:last] = [Group(nodes[first:last])]
    if not len(nodes) % 2:
        raise expected(section, f"({section.head} NAME {' (...) '.join(known)} (...))")
    name = word(nodes[0], "the action's name")
    for key, value in zip(nodes[1::2], nodes[2::2], strict=True):
        field = word(key, f"one of {', '.join(known)}")
        _check_supported(key, field)
        if field not in (*known, ":agent"):
            kind = "an action" if section.head == ":action" else "a durative action"
            raise fault(key, f"{kind} has no '{field}'{suggestion(field, known)}")
        if fields.setdefault(field, value) is not value:
            raise fault(key, f"the action '{name}' has a second {field}")
    return name, fields


def _definition(section: Group, reader: FormulaReader) -> Definition:
    head = group(section[1], "(NAME VARIABLES)")
    parameters, scope = reader.variables(head[1:], {})
    predicates = reader.vocabulary.predicates
    if head.head not in predicates:
        raise fault(head, f"the predicate '{head.head}' is not declared{suggestion(head.head, predicates)}")
    if len(parameters) != len(predicates[head.head]):
        raise fault(head, f"'{head.head}' takes {len(predicates[head.head])} arguments")
    return Definition(str(head.head), parameters, reader.condition(section[2], scope), section.where)


def _init(nodes: Sequence[Node], reader: FormulaReader) -> tuple[frozenset[Atom], dict[Atom, float]]:
    facts: dict[Atom, bool] = {}
    numbers: dict[Atom, float] = {}
    for node in nodes:
        fact = group(node, "a fact in parentheses")
        if fact.head == "=":
            _, target, written = group(fact, "(= (FUNCTION OBJECTS) NUMBER)", 3)
            value = number(written)
            if value is None:
                raise expected(written, "a number such as 2.5")
            if numbers.setdefault(reader.function(target, {}), value) != value:
                raise fault(fact, f"{show(target)} is given two different values")
        elif fact.head == "at" and len(fact) == 3 and isinstance(fact[2], Group) and isinstance(fact[1], Word):
            raise fault(fact, "timed initial literals are not supported", UnsupportedError)
        else:
            holds = fact.head != "not"
            atom = fact if holds else group(fact, "(not ATOM)", 2)[1]
            if facts.setdefault(reader.basic_atom(atom, {}), holds) != holds:
                raise fault(fact, f"{show(atom)} is both true and false in :init")
    return frozenset(atom for atom, holds in facts.items() if holds), numbers
