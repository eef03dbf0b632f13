"""Formulas, plans and problems as PDDL, for the user's own domain file."""

from collections.abc import Iterable

from courteous.domains.grounding.grounding import Grounding
from courteous.domains.grounding.states import Plan, State, derive, plan_cost
from courteous.domains.grounding.ways import way_of
from courteous.domains.pddl.amounts import spell_amount
from courteous.domains.pddl.atoms import is_reading, measured, spell, spell_number
from courteous.domains.pddl.model import Comparison, Formula, Literal, Update, Variable, instances


def spell_formula(formula: Formula) -> str:
    if isinstance(formula, Comparison):
        text = f"({formula.operator.lstrip('/')} {spell_amount(formula.left)} {spell_amount(formula.right)})"
        return text if formula.positive != (formula.operator == "/=") else f"(not {text})"
    if isinstance(formula, Literal):
        return spell(formula.atom) if formula.positive else f"(not {spell(formula.atom)})"
    parts = list(map(spell_formula, formula.parts))
    connective, quantifier = ("and", "forall") if formula.universal else ("or", "exists")
    body = parts[0] if len(parts) == 1 else spell((connective, *parts))
    if not formula.variables:
        return body
    return f"({quantifier} ({' '.join(map(_typed, formula.variables))}) {body})"


def spell_goals(grounding: Grounding, formulas: Iterable[Formula], end: State) -> list[str]:
    """Their conjuncts, which hold in `end`.

    The package `pddl` reads only literals in a goal. So in a domain that it could read, a conjunct with a choice in it
    becomes a comment, and the literals with which `end` meets it.
    """
    derived = derive(grounding.strata, end)
    lines = []
    for part in (part for formula in formulas for part in instances(formula, grounding.problem.vocabulary)):
        is_kept = isinstance(part, Literal) or grounding.problem.is_durative
        way = None if is_kept else way_of(grounding.goal(part), derived)
        if way is None or way.tests:
            lines.append(spell_formula(part))
        else:
            lines.append("\n    ".join([f"; for {spell_formula(part)}", *grounding.spell_condition(way.literals)]))
    return list(dict.fromkeys(lines))


def spell_plan(plan: Plan) -> str:
    return spell_steps(map(str, plan), plan_cost(plan))


def spell_steps(actions: Iterable[str], cost: float) -> str:
    return "".join(f"{action}\n" for action in actions) + f"; cost = {spell_number(cost)} (general cost)\n"


def spell_timed_steps(starts: Iterable[float], actions: Iterable[str], durations: Iterable[float]) -> str:
    """As POPF prints them, by their starts. A duration has more than three decimals only if it needs them."""
    lines = []
    for start, action, duration in sorted(zip(starts, actions, durations, strict=True), key=lambda step: step[0]):
        decimals = 3 if round(duration, 3) == duration else 9
        lines.append(f"{start:.3f}: {action}  [{duration:.{decimals}f}]\n")
    return "".join(lines)


def write_problem(grounding: Grounding, name: str, state: State, goals: Iterable[str]) -> str:
    """`goals` are formulas in PDDL, all of which must hold."""
    problem = grounding.problem
    atoms = [*sorted(grounding.static), *sorted(grounding.facts_in(state), key=spell)]
    numbers = {**problem.numbers, **dict(measured(atom) for atom in atoms if is_reading(atom))}
    numbers |= {term: value for term, value in problem.tally_values.items() if term[0] in problem.metric}
    facts = [spell(atom) for atom in atoms if not is_reading(atom)]
    facts += [f"(= {spell(term)} {spell_number(value)})" for term, value in numbers.items()]
    facts += [f"(at {spell_number(time)} {_spell_fact(literal)})" for time, literal in problem.timed_literals]
    sections = [
        f"(:domain {problem.domain})",
        f"(:objects {problem.objects_text})",
        "\n    ".join(["(:init", *facts]) + ")",
        "\n    ".join(["(:goal (and", *goals]) + "\n  ))",
    ]
    if problem.metric:
        sections.append(f"(:metric {problem.metric})")
    return "\n  ".join([f"(define (problem {name})", *sections]) + ")\n"


def _spell_fact(literal: Literal) -> str:
    if isinstance(literal, Update):
        return f"(= {spell(literal.target)} {spell_amount(literal.amount)})"
    return spell_formula(literal)


def _typed(variable: Variable) -> str:
    types = sorted(variable.types)
    return f"{variable.name} - {types[0] if len(types) == 1 else spell(('either', *types))}"
