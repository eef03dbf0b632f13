"""Formulas, plans and problems as PDDL, for the user's own domain file."""

from collections.abc import Iterable
from fractions import Fraction

from courteous.domains.grounding.grounding import Grounding
from courteous.domains.grounding.states import Plan, State, plan_cost
from courteous.domains.pddl.amounts import exact, spell_amount
from courteous.domains.pddl.atoms import Atom, is_reading, measured, spell, spell_number
from courteous.domains.pddl.model import Comparison, Formula, Literal, Variable


def spell_formula(formula: Formula) -> str:
    if isinstance(formula, Comparison):
        text = f"({formula.operator.lstrip('/')} {spell_amount(formula.left)} {spell_amount(formula.right)})"
        return text if formula.positive != (formula.operator == "/=") else f"(not {text})"
    if isinstance(formula, Literal):
        return spell(formula.atom) if formula.positive else f"(not {spell(formula.atom)})"
    parts = list(map(spell_formula, formula.parts))
    body = parts[0] if len(parts) == 1 else f"({' '.join(['and' if formula.universal else 'or', *parts])})"
    if not formula.variables:
        return body
    return f"({'forall' if formula.universal else 'exists'} ({' '.join(map(_typed, formula.variables))}) {body})"


def spell_plan(plan: Plan) -> str:
    return "".join(f"{action}\n" for action in plan) + f"; cost = {_decimal(plan_cost(plan))} (general cost)\n"


def write_problem(grounding: Grounding, name: str, state: State, goals: Iterable[str]) -> str:
    """`goals` are formulas in PDDL, all of which must hold."""
    problem = grounding.problem
    atoms = [*sorted(grounding.static), *sorted(grounding.facts_in(state), key=spell)]
    numbers: dict[Atom, float | Fraction] = {
        **problem.numbers,
        **dict(measured(atom) for atom in atoms if is_reading(atom)),
    }
    numbers |= {(name,): 0.0 for name in sorted(problem.vocabulary.tallies) if name in problem.metric}
    facts = [spell(atom) for atom in atoms if not is_reading(atom)]
    facts += [f"(= {spell(term)} {_decimal(float(value))})" for term, value in numbers.items()]
    sections = [
        f"(:domain {problem.domain})",
        f"(:objects {problem.objects_text})",
        "\n    ".join(["(:init", *facts]) + ")",
        "\n    ".join(["(:goal (and", *goals]) + "))",
        *[f"(:metric minimize {problem.metric})"] * bool(problem.metric),
    ]
    return "\n  ".join([f"(define (problem {name})", *sections]) + ")\n"


def _decimal(value: float) -> str:
    return spell_number(exact(value))


def _typed(variable: Variable) -> str:
    types = sorted(variable.types)
    return f"{variable.name} - {types[0] if len(types) == 1 else spell(('either', *types))}"
