"""Atoms and their spelling. A number's value is an atom too, a reading, so that a state is a set of facts."""

import re
from collections.abc import Mapping
from decimal import Decimal

Atom = tuple[str, ...]
"""A predicate or function and its arguments; those that start with `?` are variables."""

Binding = Mapping[str, str]

READING = re.compile(r"\(= \(([^()]+)\) (?:(-?\d+(?:\.\d+)?)|\(/ (-?\d+) ([1-9]\d*)\))\)")
"""Stored states of format version 2 may have a quotient."""


def bind(atom: Atom, binding: Binding) -> Atom:
    return tuple([binding.get(term, term) for term in atom])


def reading(term: Atom, value: float) -> Atom:
    """The value is part of the predicate, so that every argument is an object."""
    return (f"={term[0]} {value + 0.0!r}", *term[1:])


def is_reading(atom: Atom) -> bool:
    return atom[0][0] == "=" and len(atom[0]) > 1


def measured(atom: Atom) -> tuple[Atom, float]:
    """The inverse of `reading`."""
    function, value = atom[0][1:].split(" ")
    return (function, *atom[1:]), float(value)


def symbol(atom: Atom) -> str:
    """Its predicate; or, for a reading, its function with `=` before it."""
    return atom[0].partition(" ")[0]


def spell(atom: Atom) -> str:
    if is_reading(atom):
        term, value = measured(atom)
        return f"(= {spell(term)} {spell_number(value)})"
    return f"({' '.join(atom)})"


def unspell(text: str) -> Atom:
    """The inverse of `spell`."""
    match = READING.fullmatch(text) if text.startswith("(= ") else None
    if match is None:
        return tuple(text[1:-1].split())
    term, decimal, numerator, denominator = match.groups()
    value = float(decimal) if decimal else int(numerator) / int(denominator)
    return reading(tuple(term.split()), value)


def spell_number(value: float) -> str:
    """The shortest decimal that reads back as this double, with no exponent, which PDDL lacks."""
    return f"{Decimal(repr(value + 0.0)).normalize():f}"
