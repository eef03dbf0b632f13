"""Atoms and their spelling. A number's value is an atom too, a reading, so that a state is a set of facts."""

import re
from collections.abc import Mapping
from decimal import Decimal, localcontext
from fractions import Fraction

Atom = tuple[str, ...]
"""A predicate or function and its arguments; those that start with `?` are variables."""

Binding = Mapping[str, str]

READING = re.compile(r"\(= \(([^()]+)\) (?:(-?\d+(?:\.\d+)?)|\(/ (-?\d+) ([1-9]\d*)\))\)")


def bind(atom: Atom, binding: Binding) -> Atom:
    return tuple([binding.get(term, term) for term in atom])


def reading(term: Atom, value: Fraction) -> Atom:
    """The value is part of the predicate, so that every argument is an object."""
    return (f"={term[0]} {value}", *term[1:])


def is_reading(atom: Atom) -> bool:
    return atom[0][0] == "=" and len(atom[0]) > 1


def measured(atom: Atom) -> tuple[Atom, Fraction]:
    """The inverse of `reading`."""
    function, value = atom[0][1:].split(" ")
    return (function, *atom[1:]), Fraction(value)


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
    if found := text.startswith("(= ") and READING.fullmatch(text):
        return reading(tuple(found[1].split()), Fraction(found[2] or f"{found[3]}/{found[4]}"))
    return tuple(text[1:-1].split())


def spell_number(value: Fraction) -> str:
    """Exactly: as a decimal where there is one, and with no exponent, which PDDL lacks."""
    with localcontext(prec=400):
        decimal = (Decimal(value.numerator) / value.denominator).normalize()
    return f"{decimal:f}" if decimal == value else f"(/ {value.numerator} {value.denominator})"
