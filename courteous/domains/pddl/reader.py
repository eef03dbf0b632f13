"""Reads a domain and a problem into one checked `Problem`, or raises an error that says where and why.

The two are read together because actions may name objects that only the problem declares.
"""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace

from courteous.domains.pddl.formulas import FormulaReader, number, typed_list
from courteous.domains.pddl.model import Arithmetic, Atom, Change, Definition, Problem, Schema, Vocabulary
from courteous.domains.pddl.syntax import Group, Node, Source, Word, expected, fault, group, parse, show, word
from courteous.system.errors import UnsupportedError, suggestion

_SECTIONS = {
    "domain": (":requirements", ":types", ":constants", ":predicates", ":functions", ":action", ":derived"),
    "problem": (":domain", ":requirements", ":objects", ":init", ":goal", ":metric"),
}
_UNSUPPORTED_SECTIONS = (
    ":durative-action", ":process", ":event", ":constraints", ":axiom", ":task", ":method", ":htn",
)  # fmt: skip
_ACTION_FIELDS = (":parameters", ":precondition", ":effect")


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
            if section.head in _UNSUPPORTED_SECTIONS:
                message = f"{section.head} is not supported: only classical planning with action costs is"
                raise fault(section, message, UnsupportedError)
            if section.head not in _SECTIONS[kind]:
                hint = suggestion(section.head, _SECTIONS[kind])
                raise fault(section, f"a {kind} has no section '{section.head}'{hint}")
            self.sections[section.head].append(section)

    def items(self, name: str) -> list[Node]:
        return [item for section in self.sections[name] for item in section[1:]]

    def only(self, name: str) -> Group | None:
        if len(self.sections[name]) > 1:
            raise fault(self.sections[name][1], f"there is a second {name}")
        return next(iter(self.sections[name]), None)


def read_problem(domain_source: Source, problem_source: Source, goal_source: Source | None = None) -> Problem:
    """`goal_source` replaces the problem's own goal."""
    domain, problem = _File(domain_source, "domain"), _File(problem_source, "problem")
    for named in problem.items(":domain"):
        if named != domain.name:
            message = f"the problem is for the domain '{show(named)}', but {domain_source.name} is '{domain.name}'"
            raise fault(named, message)
    reader = FormulaReader(_vocabulary(domain, problem))

    reader.lenient = True
    schemas = _schemas(domain.sections[":action"], reader)
    definitions = tuple(_definition(section, reader) for section in domain.sections[":derived"])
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

    has_costs = any(schema.cost != Arithmetic("+", ()) for schema in schemas)
    if (metric := problem.only(":metric")) is not None:
        _check_metric(metric, has_costs)
    elif has_costs:
        reader.notes.append(f"{problem_source.name} has no :metric; minimising total-cost")
    if not has_costs:
        schemas = tuple(schema._replace(cost=1.0) for schema in schemas)
    vocabulary = _widened(reader.vocabulary, reader.also_takes)
    heading = problem_source.name, str(domain.name), " ".join(map(show, problem.items(":objects"))), has_costs
    return Problem(*heading, vocabulary, schemas, definitions, constants, init, numbers, goal, tuple(reader.notes))


def _vocabulary(domain: _File, problem: _File) -> Vocabulary:
    types = _types(domain.items(":types"))
    objects: dict[str, frozenset[str]] = {}
    for section in domain.sections[":constants"] + problem.sections[":objects"]:
        for name, declared in typed_list(section[1:], types):
            if name.startswith(("?", ":")):
                raise expected(name, "the name of an object")
            has = frozenset().union(*(types[kind] for kind in declared))
            before = objects.get(name, has)
            if not (has <= before or before <= has):
                raise fault(name, f"the object '{name}' is declared twice, with different types")
            objects[str(name)] = has | before
    functions = _signatures(list(_functions(domain.items(":functions"))), types)
    functions.pop("total-cost", None)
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
        found, fringe = {kind, "object"}, [kind]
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


def _schemas(sections: Sequence[Group], reader: FormulaReader) -> tuple[Schema, ...]:
    schemas: dict[str, Schema] = {}
    for section in sections:
        if len(section) % 2:
            raise expected(section, "(:action NAME :parameters (...) :precondition (...) :effect (...))")
        name = word(section[1], "the action's name")
        if name in schemas:
            raise fault(name, f"the action '{name}' is declared twice")
        fields: dict[str, Node] = {}
        for key, value in zip(section[2::2], section[3::2], strict=True):
            if (field := word(key, f"one of {', '.join(_ACTION_FIELDS)}")) not in _ACTION_FIELDS:
                raise fault(key, f"an action has no '{field}'{suggestion(field, _ACTION_FIELDS)}")
            if fields.setdefault(field, value) is not value:
                raise fault(key, f"the action '{name}' has a second {field}")
        declared, precondition, effect = (fields.get(field, Group()) for field in _ACTION_FIELDS)
        parameters, scope = reader.variables(group(declared, "parameters in parentheses"), {})
        parts = list(reader.effect(effect, scope))
        changes = tuple(part for part in parts if isinstance(part, Change))
        cost = Arithmetic("+", tuple(part for part in parts if not isinstance(part, Change)))
        condition = reader.condition(precondition, scope)
        schemas[name] = Schema(str(name), parameters, condition, changes, cost, section.where)
    return tuple(schemas.values())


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
            if (value := number(written)) is None:
                raise expected(written, "a number such as 2.5")
            if show(target) in ("(total-cost)", "total-cost"):
                continue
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


def _check_metric(metric: Group, has_costs: bool) -> None:
    _, direction, quantity = group(metric, "(:metric minimize (total-cost))", 3)
    accepted = ("total-cost",) if has_costs else ("total-cost", "total-time")
    if direction != "minimize" or show(quantity).strip("()") not in accepted:
        message = f"the metric '{show(direction)} {show(quantity)[:80]}' is not supported"
        raise fault(metric, f"{message}: only 'minimize (total-cost)' is", UnsupportedError)
