"""Reads conditions, effects and costs, checking each name, arity and type against a vocabulary."""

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

NUMBER = re.compile(r"[-+]?([0-9]+\.?[0-9]*|\.[0-9]+)(e[-+]?[0-9]+)?")
_OPPOSITES = {"<": ">=", "<=": ">", "=": "/=", ">=": "<", ">": "<="}
_UPDATES = {"assign": "=", "increase": "+", "decrease": "-", "scale-up": "*", "scale-down": "/"}
_UNSUPPORTED = {
    "oneof": "uncertain facts and effects",
    "unknown": "unknown facts and sensing",
    "probabilistic": "probabilities",
    **dict.fromkeys(("always", "sometime", "at-most-once"), "trajectory constraints"),
    "preference": "preferences",
}


def number(node: Node) -> float | None:
    """The number that `node` spells, if it spells one."""
    if not isinstance(node, Word) or not NUMBER.fullmatch(node):
        return None
    if not math.isfinite(float(node)):
        raise fault(node, f"the number {node[:40]} is too large")
    return float(node)


def typed_list(nodes: Sequence[Node], known: Collection[str] | None) -> Iterator[tuple[Word, list[Word]]]:
    """The names in `a b - t c - (either u v) d`, each with its types, which must be `known`."""
    names: list[Word] = []
    rest = iter(nodes)
    for node in rest:
        name = word(node, "a name")
        if not name.startswith("-"):
            names.append(name)
            continue
        kind: Node | None = Word(name[1:]) if name[1:] else next(rest, None)
        if kind is None:
            raise fault(name, "expected a type after '-'")
        kind.where = name.where
        if isinstance(kind, Group) and (kind.head != "either" or len(kind) < 2):
            raise expected(kind, "a type or (either TYPE ...)")
        types = [word(part, "a type") for part in kind[1:]] if isinstance(kind, Group) else [kind]
        for each in types:
            if known is not None and each not in known:
                raise fault(each, f"the type '{each}' is not declared in :types{suggestion(each, known)}")
        yield from ((typed, types) for typed in names)
        names = []
    yield from ((untyped, [Word("object")]) for untyped in names)


def comparison(operator: str, left: Amount, right: Amount, variables: Iterable[Variable]) -> Comparison:
    """`variables` include those that it uses."""
    atom, used = _named(operator, (left, right), variables)
    return Comparison(atom, operator=operator, left=left, right=right, variables=used)


def update(operator: str, target: Atom, amount: Amount, variables: Iterable[Variable]) -> Update:
    atom, used = _named(f"{operator}=", (target, amount), variables)
    return Update(atom, operator=operator, target=target, amount=amount, variables=used)


def _named(operator: str, amounts: Sequence[Amount], known: Iterable[Variable]) -> tuple[Atom, tuple[Variable, ...]]:
    names = {name for term in terms_in(*amounts) for name in term[1:]}
    used = tuple({variable.name: variable for variable in known if variable.name in names}.values())
    words = [*map(spell_amount, amounts), *(word for name, types in used for word in (name, *sorted(types)))]
    return (f"({operator} {' '.join(words)})", *(variable.name for variable in used)), used


class FormulaReader:
    """Call `finish` last: objects that nothing declares are reported together."""

    def __init__(self, vocabulary: Vocabulary, takes_types: bool = False) -> None:
        """With `takes_types`, a condition may test for a type as if it were a predicate."""
        self.vocabulary = vocabulary
        self.takes_types = takes_types
        self.named: set[str] = set()
        self.notes: list[str] = []
        # Domains in the wild use a predicate on types other than the declared ones. While `lenient`,
        # such uses are collected, and facts may then follow them.
        self.lenient = False
        self.also_takes: defaultdict[tuple[str, int], set[str]] = defaultdict(set)
        self._undeclared: dict[str, Word] = {}
        self.duration: Amount | None = None
        """What `?duration` stands for."""
        self.taken: set[str] | None = None
        """If it is a set, no two variables get the same name, so that formulas can be put inside each other."""

    def finish(self) -> None:
        if self._undeclared:
            lines = [
                f"{name.where}: the object '{name}' is not declared{suggestion(name, self.vocabulary.objects)}"
                for name in list(self._undeclared.values())[:50]
            ]
            advice = "Declare each as 'NAME - TYPE' in the problem's :objects or the domain's :constants."
            raise InputError("\n".join([*lines, advice]))

    def variables(self, nodes: Sequence[Node], outer: Scope) -> tuple[tuple[Variable, ...], Scope]:
        """New variables and the scope with them. One that hides an outer one gets a fresh name."""
        fresh: dict[str, Variable] = {}
        for name, types in typed_list(nodes, self.vocabulary.types):
            if not name.startswith("?"):
                raise expected(name, f"a variable such as ?{name}")
            if name in fresh:
                raise fault(name, f"the variable '{name}' is declared twice")
            unique = f"{outer[name].name} again" if name in outer else str(name)
            if self.taken is not None:
                while unique in self.taken:
                    unique += " again"
                self.taken.add(unique)
            fresh[name] = Variable(unique, frozenset(map(str, types)))
        return tuple(fresh.values()), {**outer, **fresh}

    def condition(self, node: Node, scope: Scope, positive: bool = True) -> Formula:
        parts = group(node, "a condition in parentheses")
        if not parts or parts.head in ("and", "or"):
            inner = tuple(self.condition(part, scope, positive) for part in parts[1:])
            return Junction((parts.head != "or") == positive, inner)
        if parts.head == "not":
            return self.condition(group(node, "(not CONDITION)", 2)[1], scope, not positive)
        if parts.head == "imply":
            _, premise, result = group(node, "(imply CONDITION CONDITION)", 3)
            inner = (self.condition(premise, scope, not positive), self.condition(result, scope, positive))
            return Junction(not positive, inner)
        if parts.head in ("forall", "exists"):
            _, declared, body = group(node, f"({parts.head} (VARIABLES) CONDITION)", 3)
            variables, scope = self.variables(group(declared, "variables in parentheses"), scope)
            universal = (parts.head == "forall") == positive
            return Junction(universal, (self.condition(body, scope, positive),), variables)
        if parts.head in _OPPOSITES:
            _, *sides = group(node, f"({parts.head} TERM TERM)", 3)
            if parts.head == "=" and not any(map(self._is_amount, sides)):
                return Literal(("=", *(self._term(term, scope) for term in sides)), positive)
            left, right = (self.amount(side, scope) for side in sides)
            return comparison(str(parts.head) if positive else _OPPOSITES[parts.head], left, right, scope.values())
        if self.takes_types and parts.head in self.vocabulary.types.keys() - self.vocabulary.predicates.keys():
            term = self._term(group(node, "(TYPE TERM)", 2)[1], scope)
            member = "?member of a type"
            variable = Variable(member, frozenset([str(parts.head)]))
            return Junction(not positive, (Literal(("=", term, member), positive),), (variable,))
        return Literal(self.atom(node, scope), positive)

    def effect(
        self, node: Node, scope: Scope, variables: tuple[Variable, ...] = (), condition: Formula = TRUE
    ) -> Iterator[Change]:
        parts = group(node, "an effect in parentheses")
        if not parts or parts.head == "and":
            for part in parts[1:]:
                yield from self.effect(part, scope, variables, condition)
        elif parts.head == "forall":
            _, declared, body = group(node, "(forall (VARIABLES) EFFECT)", 3)
            inner, scope = self.variables(group(declared, "variables in parentheses"), scope)
            yield from self.effect(body, scope, variables + inner, condition)
        elif parts.head == "when":
            _, premise, body = group(node, "(when CONDITION EFFECT)", 3)
            both = Junction(True, (condition, self.condition(premise, scope)))
            yield from self.effect(body, scope, variables, both)
        elif parts.head in _UPDATES and parts.head not in self.vocabulary.predicates:
            _, target, amount = group(node, f"({parts.head} (FUNCTION) AMOUNT)", 3)
            sides = self.function(target, scope), self.amount(amount, scope)
            yield Change(variables, condition, update(_UPDATES[parts.head], *sides, scope.values()))
        else:
            positive = parts.head != "not"
            atom = self.basic_atom(node if positive else group(node, "(not ATOM)", 2)[1], scope)
            yield Change(variables, condition, Literal(atom, positive))

    def amount(self, node: Node, scope: Scope) -> Amount:
        value = number(node)
        if value is not None:
            return value
        if node == "#t":
            raise fault(node, "continuous change with #t is not supported", UnsupportedError)
        if node == "?duration" and self.duration is not None:
            return Arithmetic("duration", (self.duration,))
        if isinstance(node, Group) and node.head in ARITHMETIC and len(node) > 1:
            return Arithmetic(str(node.head), tuple(self.amount(part, scope) for part in node[1:]))
        if not self._is_amount(node):
            raise expected(node, "a number such as 2.5, or a function in parentheses")
        return self.function(node, scope)

    def function(self, node: Node, scope: Scope) -> Atom:
        """One with no arguments may lack its parentheses."""
        if isinstance(node, Word):
            where = node.where
            node = Group([node])
            node.where = where
        if node.head in self.vocabulary.tallies:
            raise fault(node, f"only an action may increase {node.head}, and only the metric may read it")
        return self._applied(node, scope, self.vocabulary.functions, "function")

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
        return self._applied(node, scope, self.vocabulary.predicates, "predicate")

    def basic_atom(self, node: Node, scope: Scope) -> Atom:
        atom = self.atom(node, scope)
        if atom[0] in self.vocabulary.derived:
            raise fault(node, f"'{atom[0]}' is a derived predicate, so only its definition can set it")
        return atom

    def _applied(
        self, node: Node, scope: Scope, signatures: Mapping[str, tuple[frozenset[str], ...]], kind: str
    ) -> Atom:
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
        atom = (str(name), *(self._term(term, scope) for term in terms))
        for index, (term, wanted) in enumerate(zip(terms, signature, strict=True)):
            if self._fits(term, wanted, scope) or self._fits(
                term, wanted | self.also_takes.get((name, index), set()), scope
            ):
                continue
            message = f"in {show(node)}, '{name}' takes a {' or '.join(sorted(wanted))} where '{term}' stands"
            orders = permutations(terms) if len(terms) <= 6 else ()
            if any(all(map(self._fits, order, signature, [scope] * len(terms))) for order in orders):
                raise fault(node, f"{message}; are the arguments swapped?")
            if not self.lenient:
                raise fault(node, message)
            self.notes.append(f"{node.where}: {message}; read as written")
            self.also_takes[name, index] |= (
                scope[term].types if term in scope else self.vocabulary.objects[term] - {"object"}
            )
        return atom

    def _is_amount(self, node: Node) -> bool:
        if isinstance(node, Group) or node in self.vocabulary.objects:
            return isinstance(node, Group)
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
        if term in scope:
            return any(has & wanted and has & scope[term].types for has in self.vocabulary.types.values())
        return bool(self.vocabulary.objects.get(term, wanted) & wanted)


def _constant(node: Node) -> float:
    """A number, or a quotient of two."""
    if isinstance(node, Group) and node.head == "/" and len(node) == 3:
        value = calculate(DIVIDE, _constant(node[1]), _constant(node[2]))
    else:
        written = number(node)
        value = math.nan if written is None else written
    if math.isnan(value):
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
    formula = reader.condition(parse(source), {name: Variable(name, frozenset(["object"])) for name in variables})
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
