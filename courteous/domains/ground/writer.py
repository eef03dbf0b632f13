"""Formulas, plans and problems as PDDL, for the user's own domain file."""

from collections.abc import Iterable
from decimal import Decimal

from courteous.domains.ground.grounding import Grounding
from courteous.domains.ground.states import Plan, State, plan_cost
from courteous.domains.pddl.model import Formula, Literal, Variable, spell


def spell_formula(formula: Formula) -> str:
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
    facts = list(map(spell, sorted(grounding.static)))
    facts += grounding.spell(state)
    facts += [f"(= {spell(term)} {_decimal(value)})" for term, value in problem.numbers.items()]
    facts += ["(= (total-cost) 0)"] * problem.has_costs
    sections = [
        f"(:domain {problem.domain})",
        f"(:objects {problem.objects_text})",
        "\n    ".join(["(:init", *facts]) + ")",
        "\n    ".join(["(:goal (and", *goals]) + "))",
        *["(:metric minimize (total-cost))"] * problem.has_costs,
    ]
    return "\n  ".join([f"(define (problem {name})", *sections]) + ")\n"


def _decimal(value: float) -> str:
    """PDDL has no exponents."""
    return f"{Decimal(repr(value)).normalize():f}"


def _typed(variable: Variable) -> str:
    types = sorted(variable.types)
    return f"{variable.name} - {types[0] if len(types) == 1 else spell(('either', *types))}"
