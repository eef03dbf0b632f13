"""Turns a problem's metric into a cost for each action."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import NamedTuple

from courteous.domains.pddl.amounts import Amount, Arithmetic, functions_in
from courteous.domains.pddl.formulas import number
from courteous.domains.pddl.model import TRUE, Change, Schema, Update
from courteous.domains.pddl.syntax import Group, Node, fault, group, show
from courteous.system.errors import UnsupportedError, suggestion

TOTAL_COST, _TOTAL_TIME = "total-cost", "total-time"


class Metric(NamedTuple):
    text: str  # in PDDL; empty for the number of actions
    weights: Mapping[str, float]  # of functions, and of time
    note: str = ""

    @classmethod
    def read(cls, section: Group | None, schemas: Sequence[Schema], functions: Collection[str]) -> "Metric":
        """With none, it is time where actions have durations, and else total-cost if that grows."""
        is_durative = any(schema.timing for schema in schemas)
        grown = {update.target[0] for schema in schemas for _, update in _updates(schema.changes)}
        usual = cls(f"({_TOTAL_TIME})", {_TOTAL_TIME: 1.0}) if is_durative else cls("", {})
        if section is None:
            costs = cls(f"({TOTAL_COST})", {TOTAL_COST: 1.0}, f"has no :metric; minimising {TOTAL_COST}")
            return costs if TOTAL_COST in grown and not is_durative else usual
        _, direction, quantity = group(section, "(:metric minimize (total-cost))", 3)
        weights = _weights(quantity, functions) if direction == "minimize" else None
        if not weights:
            message = f"the metric '{show(direction)} {show(quantity)[:80]}' is not supported"
            allowed = "total-time, a function with no arguments, or a weighted sum of those"
            raise fault(section, f"{message}: it must minimize {allowed}", UnsupportedError)
        if _TOTAL_TIME in weights and not is_durative:
            return cls(show(quantity), weights, "asks for total-time, but no action has a duration; each counts as 1")
        return cls(show(quantity), weights) if weights.keys() & {*grown, _TOTAL_TIME} else usual

    def tallies(self, schemas: Sequence[Schema], read: Collection[str]) -> frozenset[str]:
        """Its functions that no state need hold, since none of the symbols that are `read` is one of them."""
        timed = functions_in(*(schema.timing.duration for schema in schemas if schema.timing))
        names = {*self.weights, TOTAL_COST} - {_TOTAL_TIME} - timed
        return frozenset(name for name in names if f"={name}" not in read)

    def priced(self, schemas: Sequence[Schema], tallies: Collection[str]) -> Iterator[Schema]:
        step = 0.0 if any(schema.timing for schema in schemas) else 1.0
        for schema in schemas:
            parts: list[tuple[str, Amount]] = [(_TOTAL_TIME, schema.timing.duration if schema.timing else step)]
            for change, update in _updates(schema.changes):
                if (name := update.target[0]) in self.weights:
                    if change.variables or change.condition != TRUE:
                        raise UnsupportedError(f"{schema.where}: a cost under 'when' or 'forall' is not supported")
                    if update.operator != "+":
                        raise UnsupportedError(
                            f"{schema.where}: to change the cost {name} but by 'increase' is not supported"
                        )
                    parts.append((name, update.amount))
            amounts = (
                amount if self.weights[name] == 1 else Arithmetic("*", (self.weights[name], amount))
                for name, amount in parts
                if name in self.weights
            )
            cost, timing = _sum(tuple(amounts)) if self.weights else 1.0, schema.timing
            if timing:
                timing = timing._replace(changes=(_less(timing.changes[0], tallies), _less(timing.changes[1], tallies)))
            yield schema._replace(changes=_less(schema.changes, tallies), cost=cost, timing=timing)


def _sum(amounts: tuple[Amount, ...]) -> Amount:
    return amounts[0] if len(amounts) == 1 else Arithmetic("+", amounts)


def _less(changes: Sequence[Change], tallies: Collection[str]) -> tuple[Change, ...]:
    return tuple(c for c in changes if not (isinstance(c.literal, Update) and c.literal.target[0] in tallies))


def _updates(changes: Sequence[Change]) -> Iterator[tuple[Change, Update]]:
    return ((change, change.literal) for change in changes if isinstance(change.literal, Update))


def _weights(node: Node, functions: Collection[str]) -> dict[str, float] | None:
    """None unless it is a sum with positive weights."""
    if not isinstance(node, Group) or len(node) == 1:
        if (name := show(node).strip("()")) in (*functions, _TOTAL_TIME) or number(node) is not None:
            return None if number(node) is not None else {name: 1.0}
        raise fault(node, f"the function '{name}' is not declared{suggestion(name, [*functions, _TOTAL_TIME])}")
    if node.head == "*" and len(node) == 3:
        for factor, rest in (node[1:], node[:0:-1]):
            if (weight := number(factor) or 0.0) > 0 and (inner := _weights(rest, functions)):
                return {name: weight * each for name, each in inner.items()}
    if node.head == "+" and all(parts := [_weights(part, functions) for part in node[1:]]):
        return {name: sum(part.get(name, 0.0) for part in parts if part) for each in parts for name in each or ()}
    return None
