"""The registers' arithmetic for compiled searches: a stack machine on exact fractions, all in one array.

The array has a flag for overflow, where the tests start, where each trip's updates and its price start, the
instructions, and the stack. It is empty for a task with no such arithmetic.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction

from courteous.domains.grounding.registers import LIMIT, Program, Test, fits
from courteous.domains.grounding.states import Action, Condition, Write
from courteous.domains.pddl.amounts import SIGNS
from courteous.system.errors import InputError
from courteous.system.kernels import Ints, ints, kernel

OVERFLOWED, TESTS, TRIPS = range(3)
_END, _NUMBER, _BEFORE, _AFTER, _STORE, _TEST, _UNLESS, _JUMP, _ADD, _SUBTRACT, _MULTIPLY, _DIVIDE = range(12)
_OPERATORS = {"+": _ADD, "-": _SUBTRACT, "*": _MULTIPLY, "/": _DIVIDE}

_Instruction = tuple[int, int, int]


def assemble(
    trips: Sequence[Action], tests: Sequence[tuple[int, Test]], facts: Callable[[Condition], list[int]]
) -> Ints:
    """`tests` come with their derived atoms."""
    if not tests and not any(trip.updates or trip.price for trip in trips):
        return ints(())
    routines = [[step for head, test in tests for step in _test(head, test)]]
    for trip in trips:
        routines += [[step for write in trip.updates for step in _write(write, facts)], [*_compute(trip.price)]]
    code, starts = [0] * (1 + len(routines)), dict[tuple[_Instruction, ...], int]()
    for number, routine in enumerate(map(tuple, routines), TESTS):
        if routine not in starts:
            starts[routine] = len(code)
            code += [*(word for step in routine for word in step), _END]
        code[number] = starts[routine]
    return ints([*code, *[0] * 2 * (1 + max(map(len, routines)))])


def _compute(steps: Program) -> Iterator[_Instruction]:
    for name, number in steps:
        if not fits(value := Fraction(number)):
            raise InputError(f"the number {float(value):g} has too many digits to be worked with exactly")
        yield {"number": _NUMBER, "register": _BEFORE, **_OPERATORS}[name], value.numerator, value.denominator


def _test(head: int, test: Test) -> Iterator[_Instruction]:
    yield from _compute(test.amount)
    yield _TEST, head.bit_length() - 1, sum(1 << sign + 1 for sign in SIGNS[test.comparison])


def _write(write: Write, facts: Callable[[Condition], list[int]]) -> list[_Instruction]:
    body = list(_compute(write.amount))
    if write.operator != "=":
        body = [(_AFTER, write.register, 0), *body, (_OPERATORS[write.operator], 0, 0)]
    body.append((_STORE, write.register, 0))
    guards: list[_Instruction] = [(_JUMP, 0, len(body))]
    for needed in map(facts, write.cases):
        tries = [(_UNLESS, fact, len(needed) - n) for n, fact in enumerate(needed)]
        guards = [*tries, (_JUMP, 0, len(guards)), *guards]
    return guards + body


@kernel
def run(code: Ints, routine: int, before: Ints, after: Ints) -> float:
    """Reads `before`, writes `after`, and returns what is left on the stack, or else 0."""
    at, top = code[routine], len(code)
    while code[at] != _END:
        name, first, second, at = code[at], code[at + 1], code[at + 2], at + 3
        if name <= _AFTER:
            if name != _NUMBER:
                words = before if name == _BEFORE else after
                first, second = words[2 * first], words[2 * first + 1]
            top -= 2
            code[top], code[top + 1] = first, second
        elif name == _STORE:
            after[2 * first], after[2 * first + 1], top = code[top], code[top + 1], top + 2
        elif name == _TEST:
            if code[top + 1] and second >> (1 + (code[top] > 0) - (code[top] < 0)) & 1:
                after[first >> 6] |= 1 << (first & 63)
            top += 2
        elif name >= _ADD:
            top += 2
            code[top], code[top + 1] = _combine(name, code[top], code[top + 1], code[top - 2], code[top - 1])
            if code[top + 1] < 0:
                code[top], code[top + 1], code[OVERFLOWED] = 0, 0, 1
        elif name == _JUMP or (before[first >> 7] >> (first >> 1 & 63) ^ first) & 1:
            at += 3 * second
    return float(code[top] / code[top + 1]) if top < len(code) and code[top + 1] else 0.0


@kernel
def _combine(name: int, a: int, b: int, c: int, d: int) -> tuple[int, int]:
    """Of a/b and c/d, in lowest terms. The denominator is 0 if it is undefined, and -1 if it does not fit."""
    if name == _DIVIDE:
        c, d = (d, c) if c >= 0 and d else (-d, -c * (d != 0))
    if not b or not d:
        return 0, 0
    if name >= _MULTIPLY:
        left, right = math.gcd(a, d), math.gcd(c, b)
        a, b, c, d = a // left, b // right, c // right, d // left
        return (a * c, b * d) if max(abs(1.0 * a * c), 1.0 * b * d) < LIMIT else (0, -1)
    shared, c = math.gcd(b, d), c if name == _ADD else -c
    left, right = d // shared, b // shared
    if max(abs(1.0 * a * left) + abs(1.0 * c * right), 1.0 * b * left) >= LIMIT:
        return 0, -1
    shared = math.gcd(a * left + c * right, shared)
    return (a * left + c * right) // shared, b * left // shared
