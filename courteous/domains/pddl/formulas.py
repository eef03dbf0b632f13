"""Reads conditions, effects and numeric expressions by recursive descent.

Each name, arity and type is checked against a vocabulary, and a fault names its file and line. A condition comes out
in negation normal form. An effect comes out as a flat list of conditional effects, each with a single literal.
"""

import math
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from itertools import permutations

from courteous.domains.pddl.amounts import (
    ARITHMETIC,
    Amount,
    Arithmetic,
    UndefinedError,
    spell_amount,
    terms_in,
)
from courteous.domains.pddl.arithmetic import DIVIDE, calculate
from courteous.domains.pddl.atoms import Atom, reading
from courteous.domains.pddl.model import (
    TRUE,
    Change,
    Comparison,
    Formula,
    Junction,
    Literal,
    Update,
    Variable,
    Vocabulary,
)
from courteous.domains.pddl.syntax import Group, Node, Source, Word, expected, fault, group, parse, show, word
from courteous.system.errors import InputError, UnsupportedError, suggestion

Scope = Mapping[str, Variable]  # by the name as written
Signature = tuple[frozenset[str], ...]  # the types that each argument may have

NUMBER = re.compile(r"[-+]?([0-9]+\.?[0-9]*|\.[0-9]+)(e[-+]?[0-9]+)?")
_OPPOSITES = {"<": ">=", "<=": ">", "=": "/=", ">=": "<", ">": "<="}
UPDATES = {"assign": "=", "increase": "+", "decrease": "-", "scale-up": "*", "scale-down": "/"}
_UNSUPPORTED = {
    "oneof": "uncertain facts and effects",
    "unknown": "unknown facts and sensing",
    "probabilistic": "probabilities",
    **dict.fromkeys(("always", "sometime", "at-most-once"), "trajectory constraints"),
    "preference": "preferences",
}
_MOST_UNDECLARED_LISTED = 50  # keeps the message short enough to read
_MOST_ARGUMENTS_PERMUTED = 6  # the search for swapped arguments tries every order


def number(node: Node) -> float | None:
    """The number that `node` spells, if it spells one."""
    if not isinstance(node, Word) or not NUMBER.fullmatch(node):
        return None
    value = float(node)
    if not math.isfinite(value):
        raise fault(node, f"the number {node[:40]} is too large")
    return value


def typed_list(nodes: Sequence[Node], known: Collection[str] | None) -> Iterator[tuple[Word, list[Word]]]:
    """The names in `a b - t c - (either u v) d`, each with its types, which must be `known`."""
    names: list[Word] = []
    rest = iter(nodes)
    for node in rest:
        name = word(node, "a name")
        if not name.startswith("-"):
            names.append(name)
            continue
        types = _types_after(name, rest)
        for type_name in types:
            if known is not None and type_name not in known:
                hint = suggestion(type_name, known)
                raise fault(type_name, f"the type '{type_name}' is not declared in :types{hint}")
        for typed in names:
            yield typed, types
        names = []
    for untyped in names:
        yield untyped, [Word("object")]


def _types_after(dash: Word, rest: Iterator[Node]) -> list[Word]:
    """The types in `- t` or `- (either u v)`, which are taken from `rest`. Some files write `-t` as one word."""
    declared: Node | None = Word(dash[1:])
    if dash == "-":
        declared = next(rest, None)
    if declared is None:
        raise fault(dash, "expected a type after '-'")
    declared.where = dash.where
    if isinstance(declared, Word):
        return [declared]
    if declared.head != "either" or len(declared) < 2:
        raise expected(declared, "a type or (either TYPE ...)")
    return [word(part, "a type") for part in declared[1:]]


def comparison(operator: str, left: Amount, right: Amount, variables: Iterable[Variable]) -> Comparison:
    """A numeric condition. `variables` include those that it uses."""
    used = _variables_used((left, right), variables)
    atom = _numeric_atom(operator, (left, right), used)
    return Comparison(atom, operator=operator, left=left, right=right, variables=used)


def update(operator: str, target: Atom, amount: Amount, variables: Iterable[Variable]) -> Update:
    """A numeric effect. `variables` include those that it uses."""
    used = _variables_used((target, amount), variables)
    atom = _numeric_atom(f"{operator}=", (target, amount), used)
    return Update(atom, operator=operator, target=target, amount=amount, variables=used)


def _variables_used(amounts: Sequence[Amount], variables: Iterable[Variable]) -> tuple[Variable, ...]:
    arguments: set[str] = set()
    for term in terms_in(*amounts):
        arguments.update(term[1:])
    used = {variable.name: variable for variable in variables if variable.name in arguments}
    return tuple(used.values())


def _numeric_atom(operator: str, amounts: Sequence[Amount], variables: Sequence[Variable]) -> Atom:
    """An atom over `variables` whose predicate spells the expression and their types, so equal ones share it."""
    words = [spell_amount(amount) for amount in amounts]
    for variable in variables:
        words.append(variable.name)
        words.extend(sorted(variable.types))
    predicate = f"({operator} {' '.join(words)})"
    arguments = [variable.name for variable in variables]
    return (predicate, *arguments)


class FormulaReader:
    """Call `finish` last: objects that nothing declares are reported together."""

    def __init__(self, vocabulary: Vocabulary, takes_types: bool = False) -> None:
        """With `takes_types`, a condition may test for a type as if it were a predicate."""
        self.vocabulary = vocabulary
        self.takes_types = takes_types
        self.named: set[str] = set()
        """The objects that the formulas so far name."""
        self.notes: list[str] = []
        self.lenient = False
        """Whether an argument of the wrong type is accepted with a note, since domains in the wild have such."""
        self.extra_types: defaultdict[tuple[str, int], set[str]] = defaultdict(set)
        """The types that were accepted so, by predicate and argument position. Facts may then have them too."""
        self.duration: Amount | None = None
        """What `?duration` stands for."""
        self.used_names: set[str] | None = None
        """If it is a set, no two variables get the same name, so that formulas can be put inside each other."""
        self._undeclared: dict[str, Word] = {}  # each object with its first mention

    def finish(self) -> None:
        if not self._undeclared:
            return
        lines = []
        for name in list(self._undeclared.values())[:_MOST_UNDECLARED_LISTED]:
            hint = suggestion(name, self.vocabulary.objects)
            lines.append(f"{name.where}: the object '{name}' is not declared{hint}")
        lines.append("Declare each as 'NAME - TYPE' in the problem's :objects or the domain's :constants.")
        raise InputError("\n".join(lines))

    def variables(self, nodes: Sequence[Node], outer: Scope) -> tuple[tuple[Variable, ...], Scope]:
        """New variables and the scope with them. One that hides an outer one gets a fresh name."""
        declared: dict[str, Variable] = {}
        for name, types in typed_list(nodes, self.vocabulary.types):
            if not name.startswith("?"):
                raise expected(name, f"a variable such as ?{name}")
            if name in declared:
                raise fault(name, f"the variable '{name}' is declared twice")
            unique_name = self._rename_apart(name, outer)
            declared[name] = Variable(unique_name, frozenset(map(str, types)))
        return tuple(declared.values()), {**outer, **declared}

    def quantified(self, node: Group, scope: Scope, body_kind: str) -> tuple[tuple[Variable, ...], Scope, Node]:
        """The variables of a `forall` or `exists`, the scope within it, and its body, which is still to be read."""
        _, declared, body = group(node, f"({node.head} (VARIABLES) {body_kind})", 3)
        variables, inner_scope = self.variables(group(declared, "variables in parentheses"), scope)
        return variables, inner_scope, body

    def _rename_apart(self, name: str, outer: Scope) -> str:
        """A new name has a space in it, so no variable in a file can have it."""
        unique_name = str(name)
        if name in outer:
            unique_name = f"{outer[name].name} again"
        if self.used_names is not None:
            while unique_name in self.used_names:
                unique_name += " again"
            self.used_names.add(unique_name)
        return unique_name

    def condition(self, node: Node, scope: Scope, positive: bool = True) -> Formula:
        """The condition, or unless `positive` its negation, which De Morgan's laws push down to the atoms."""
        parts = group(node, "a condition in parentheses")
        head = parts.head
        if not parts or head in ("and", "or"):
            operands = tuple(self.condition(part, scope, positive) for part in parts[1:])
            is_conjunction = not positive if head == "or" else positive
            return Junction(is_conjunction, operands)
        if head == "not":
            _, operand = group(node, "(not CONDITION)", 2)
            return self.condition(operand, scope, not positive)
        if head == "imply":
            _, premise, conclusion = group(node, "(imply CONDITION CONDITION)", 3)
            operands = (self.condition(premise, scope, not positive), self.condition(conclusion, scope, positive))
            return Junction(universal=not positive, parts=operands)
        if head in ("forall", "exists"):
            variables, inner_scope, body = self.quantified(parts, scope, "CONDITION")
            is_universal = positive if head == "forall" else not positive
            return Junction(is_universal, (self.condition(body, inner_scope, positive),), variables)
        if head in _OPPOSITES:
            return self._comparison(parts, scope, positive)
        if self.takes_types and head in self.vocabulary.types and head not in self.vocabulary.predicates:
            return self._type_test(parts, scope, positive)
        return Literal(self.atom(node, scope), positive)

    def _comparison(self, node: Group, scope: Scope, positive: bool) -> Literal:
        """Of two numbers; or, with `=`, of two objects."""
        operator = str(node.head)
        _, left, right = group(node, f"({operator} TERM TERM)", 3)
        if operator == "=" and not self._is_amount(left) and not self._is_amount(right):
            equality = ("=", self._term(left, scope), self._term(right, scope))
            return Literal(equality, positive)
        if not positive:
            operator = _OPPOSITES[operator]
        return comparison(operator, self.amount(left, scope), self.amount(right, scope), scope.values())

    def _type_test(self, node: Group, scope: Scope, positive: bool) -> Formula:
        """`(TYPE TERM)` means that some member of the type equals the term."""
        _, term = group(node, "(TYPE TERM)", 2)
        member = Variable("?member of a type", frozenset([str(node.head)]))
        is_member = Literal(("=", self._term(term, scope), member.name), positive)
        return Junction(universal=not positive, parts=(is_member,), variables=(member,))

    def effect(
        self, node: Node, scope: Scope, variables: tuple[Variable, ...] = (), condition: Formula = TRUE
    ) -> Iterator[Change]:
        """`variables` and `condition` are those of the `forall`s and `when`s around it."""
        parts = group(node, "an effect in parentheses")
        head = parts.head
        if not parts or head == "and":
            for part in parts[1:]:
                yield from self.effect(part, scope, variables, condition)
        elif head == "forall":
            inner_variables, inner_scope, body = self.quantified(parts, scope, "EFFECT")
            yield from self.effect(body, inner_scope, variables + inner_variables, condition)
        elif head == "when":
            _, premise, body = group(node, "(when CONDITION EFFECT)", 3)
            both = Junction(universal=True, parts=(condition, self.condition(premise, scope)))
            yield from self.effect(body, scope, variables, both)
        else:
            yield Change(variables, condition, self._simple_effect(parts, scope))

    def _simple_effect(self, node: Group, scope: Scope) -> Literal:
        """A numeric effect, a delete effect or an add effect."""
        head = node.head
        if head in UPDATES and head not in self.vocabulary.predicates:
            _, target, amount = group(node, f"({head} (FUNCTION) AMOUNT)", 3)
            return update(UPDATES[head], self.function(target, scope), self.amount(amount, scope), scope.values())
        if head == "not":
            _, deleted = group(node, "(not ATOM)", 2)
            return Literal(self.basic_atom(deleted, scope), positive=False)
        return Literal(self.basic_atom(node, scope))

    def amount(self, node: Node, scope: Scope) -> Amount:
        """A numeric expression."""
        value = number(node)
        if value is not None:
            return value
        if node == "#t":
            raise fault(node, "continuous change with #t is not supported", UnsupportedError)
        if node == "?duration" and self.duration is not None:
            return Arithmetic("duration", (self.duration,))
        if isinstance(node, Group) and node.head in ARITHMETIC and len(node) > 1:
            operands = tuple(self.amount(part, scope) for part in node[1:])
            return Arithmetic(str(node.head), operands)
        if not self._is_amount(node):
            raise expected(node, "a number such as 2.5, or a function in parentheses")
        return self.function(node, scope)

    def function(self, node: Node, scope: Scope) -> Atom:
        """A function with its arguments. One with none may lack its parentheses."""
        if isinstance(node, Word):
            where = node.where
            node = Group([node])
            node.where = where
        if node.head in self.vocabulary.tallies:
            raise fault(node, f"only an action may increase {node.head}, and only the metric may read it")
        return self._application(node, scope, self.vocabulary.functions, "function")

    def fact(self, node: Group) -> Atom:
        """A basic atom, or a reading such as `(= (battery r1) 40)`."""
        if node.head != "=":
            return self.basic_atom(node, {})
        _, target, written = group(node, "(= (FUNCTION OBJECTS) NUMBER)", 3)
        try:
            return reading(self.function(target, {}), _constant(written))
        except UndefinedError:
            raise expected(written, "a number such as 2.5") from None

    def atom(self, node: Node, scope: Scope) -> Atom:
        return self._application(node, scope, self.vocabulary.predicates, "predicate")

    def basic_atom(self, node: Node, scope: Scope) -> Atom:
        atom = self.atom(node, scope)
        if atom[0] in self.vocabulary.derived:
            raise fault(node, f"'{atom[0]}' is a derived predicate, so only its definition can set it")
        return atom

    def _application(self, node: Node, scope: Scope, signatures: Mapping[str, Signature], kind: str) -> Atom:
        """`(NAME ARGUMENTS)`, checked against the name's signature. `kind` is "predicate" or "function"."""
        parts = group(node, f"a {kind} in parentheses")
        name = parts.head
        if not name:
            raise expected(node, f"(NAME ARGUMENTS) for a {kind}")
        if name not in signatures:
            if name in _UNSUPPORTED:
                raise fault(node, f"{_UNSUPPORTED[name]} ('{name}') are not supported", UnsupportedError)
            raise fault(node, f"the {kind} '{name}' is not declared{suggestion(name, signatures)}")
        signature = signatures[name]
        if len(parts) - 1 != len(signature):
            raise fault(node, f"'{name}' takes {len(signature)} arguments, but {show(node)[:80]} has {len(parts) - 1}")

        terms = [word(part, "an object or variable") for part in parts[1:]]
        arguments = [self._term(term, scope) for term in terms]
        for position, term in enumerate(terms):
            if not self._fits(term, signature[position], scope):
                self._accept_or_refuse_type(parts, terms, position, signature, scope)
        return (str(name), *arguments)

    def _accept_or_refuse_type(
        self, node: Group, terms: Sequence[Word], position: int, signature: Signature, scope: Scope
    ) -> None:
        """For the term at `position`, which has none of the declared types."""
        name = node.head
        term = terms[position]
        declared = signature[position]
        if self._fits(term, declared | self.extra_types.get((name, position), set()), scope):
            return
        message = f"in {show(node)}, '{name}' takes a {' or '.join(sorted(declared))} where '{term}' stands"
        if self._fit_in_some_order(terms, signature, scope):
            raise fault(node, f"{message}; are the arguments swapped?")
        if not self.lenient:
            raise fault(node, message)

        self.notes.append(f"{node.where}: {message}; read as written")
        if term in scope:
            self.extra_types[name, position] |= scope[term].types
        else:
            self.extra_types[name, position] |= self.vocabulary.objects[term] - {"object"}

    def _fit_in_some_order(self, terms: Sequence[Word], signature: Signature, scope: Scope) -> bool:
        if len(terms) > _MOST_ARGUMENTS_PERMUTED:
            return False
        for order in permutations(terms):
            if all(self._fits(term, types, scope) for term, types in zip(order, signature, strict=True)):
                return True
        return False

    def _is_amount(self, node: Node) -> bool:
        """Whether it is numeric. An object goes before a function of the same name."""
        if isinstance(node, Group):
            return True
        if node in self.vocabulary.objects:
            return False
        is_duration = node == "?duration" and self.duration is not None
        return is_duration or node in self.vocabulary.functions or number(node) is not None

    def _term(self, node: Node, scope: Scope) -> str:
        term = word(node, "an object or variable")
        if term in scope:
            return scope[term].name
        if term.startswith("?"):
            raise fault(term, f"the variable '{term}' is not declared here{suggestion(term, scope)}")
        if term not in self.vocabulary.objects:
            self._undeclared.setdefault(term, term)
        self.named.add(str(term))
        return str(term)

    def _fits(self, term: str, wanted: frozenset[str], scope: Scope) -> bool:
        """Whether the term can have a wanted type. An undeclared object fits, since `finish` reports it."""
        if term in scope:
            # A variable fits if some type descends both from one of its own and from a wanted one.
            own = scope[term].types
            return any(ancestors & wanted and ancestors & own for ancestors in self.vocabulary.types.values())
        return bool(self.vocabulary.objects.get(term, wanted) & wanted)


def _constant(node: Node) -> float:
    """A number, or a quotient of two."""
    value: float | None
    if isinstance(node, Group) and node.head == "/" and len(node) == 3:
        _, dividend, divisor = node
        value = calculate(DIVIDE, _constant(dividend), _constant(divisor))
    else:
        value = number(node)
    if value is None or math.isnan(value):
        raise UndefinedError
    return value


def read_goal(source: Source, vocabulary: Vocabulary) -> Formula:
    """A condition that stands on its own, as in a scenario or on the command line."""
    reader = FormulaReader(vocabulary)
    formula = reader.condition(parse(source), {})
    reader.finish()
    return formula


def read_filter(source: Source, vocabulary: Vocabulary, variables: Iterable[str]) -> Formula:
    """A scenario's condition on variables that may be any object."""
    reader = FormulaReader(vocabulary, takes_types=True)
    scope = {name: Variable(name, frozenset(["object"])) for name in variables}
    formula = reader.condition(parse(source), scope)
    reader.finish()
    return formula


def read_facts(sources: Iterable[Source], vocabulary: Vocabulary) -> frozenset[Atom]:
    reader = FormulaReader(vocabulary)
    facts = frozenset(reader.fact(parse(source)) for source in sources)
    reader.finish()
    return facts


def read_effect(source: Source, vocabulary: Vocabulary) -> tuple[Change, ...]:
    """An effect that stands on its own, and so has no cost."""
    reader = FormulaReader(vocabulary)
    changes = tuple(reader.effect(parse(source), {}))
    reader.finish()
    return changes
