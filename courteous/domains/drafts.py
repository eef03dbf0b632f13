"""Drafts a scenario file from a domain and a problem, by guessing the robots and the placement."""

import json
from collections import Counter
from collections.abc import Collection, Sequence

from courteous.domains.ground.grounding import changeable_predicates
from courteous.domains.ground.writer import spell_formula
from courteous.domains.pddl.model import Atom, Formula, Junction, Literal, Problem, literals, spell

_ROBOT_WORDS = ("robot", "agent", "bot", "rover", "drone", "truck", "vehicle", "worker")


def draft_scenario(problem: Problem, domain_path: str, problem_path: str) -> str:
    """The parts of the problem's goal become the tasks, so the draft runs as it is."""
    changeable = changeable_predicates(problem, ())
    robots = _robots(problem, changeable)
    facts = sorted(atom for atom in problem.init if atom[0] in changeable)
    placement = _placement(facts, robots, {each.atom[0] for each in literals(problem.goal)})
    others = {atom[0] for atom in facts if not set(atom[1:]) & set(robots)}
    positions = sorted({atom[0] for atom in facts if len(atom) == 3} - others)
    hands = sorted({atom for atom in facts if len(atom) == 2 and atom[0] not in others})
    lines = [
        "# A draft: check each guess, list what the robots are really asked to do, and run `courteous check`.",
        f"domain = {_toml(domain_path)}",
        "# One layout or a list. `validation_problem` and `test_problem` name further ones.",
        f"problem = {_toml(problem_path)}",
        "",
        "# The atom that says where a thing is.",
        f"placement = {_toml(placement)}" if placement else '# placement = "(at ?thing ?place)"',
        "# Predicates that go back to their start values after each task, as when robots dock.",
        f"reset = {_toml(positions)}",
        "# What every task must also achieve, such as empty hands.",
        f"every_goal = {_toml(spell(('and', *map(spell, hands))))}" if hands else '# every_goal = "(and)"',
        '# "own": a task uses only its robot\'s actions. "all": the domain says who may act.',
        'actors = "own"',
    ]
    goals = _parts(problem.goal) or [problem.goal]
    for number, robot in enumerate(robots or ["robot"]):
        own = [goal for goal in goals if _owner(goal, robots) in (robot, None)]
        for goal in own or goals[:1]:
            lines += ["", f"[[robots.{_key(robot)}.tasks]]", f"goal = {_toml(spell_formula(goal))}"]
            if not number and goal is (own or goals)[0]:
                lines += [
                    '# each = { "?x" = "a-type", "?y" = ["this", "that"] }  # one task for each combination',
                    "# weight = 1                                           # how often it comes",
                    '# after = "(dirty ?x)"                                 # what the world does next',
                ]
    return "\n".join(lines) + "\n"


def _robots(problem: Problem, changeable: Collection[str]) -> list[str]:
    """The objects of a type or property that sounds like a robot, or else those that most actions name first."""
    vocabulary = problem.vocabulary
    kinds = {kind: vocabulary.members(frozenset([kind])) for kind in vocabulary.types}
    for predicate, *names in sorted(problem.init):
        if len(names) == 1 and predicate not in changeable:
            kinds[f"({predicate})"] = [*kinds.get(f"({predicate})", []), *names]
    for word in _ROBOT_WORDS:
        if named := [members for kind, members in kinds.items() if kind.strip("()s").endswith(word) and members]:
            return max(named, key=len)
    signatures = [[variable.types for variable in schema.parameters] for schema in problem.schemas]
    paired = {kind for kinds in signatures for kind in kinds if kinds.count(kind) > 1}  # as places are, in a move
    firsts = Counter(kinds[0] for kinds in signatures if kinds and kinds[0] not in paired)
    kind, count = next(iter(firsts.most_common(1)), (frozenset(["object"]), 0))
    # Things that are handled also come first in actions, but the goal is about those.
    members, wanted = vocabulary.members(kind), {name for each in literals(problem.goal) for name in each.atom[1:]}
    return members if "object" not in kind and 2 * count > len(problem.schemas) and not wanted & set(members) else []


def _placement(facts: Sequence[Atom], robots: Collection[str], asked: Collection[str]) -> str | None:
    """The changeable relation that gives the most objects one partner each. One that the goal asks for comes first."""
    pairs = [atom for atom in facts if len(atom) == 3 and not set(atom[1:]) & set(robots)]
    best, most = None, (False, 0)
    for predicate in dict.fromkeys(atom[0] for atom in pairs):
        for position, pattern in ((1, "?thing ?place"), (2, "?place ?thing")):
            things = [atom[position] for atom in pairs if atom[0] == predicate]
            if len(set(things)) == len(things) and (merit := (predicate in asked, len(things))) > most:
                best, most = f"({predicate} {pattern})", merit
    return best


def _parts(formula: Formula) -> list[Formula]:
    if isinstance(formula, Junction) and formula.universal and not formula.variables:
        return [each for part in formula.parts for each in _parts(part)]
    return [formula]


def _owner(goal: Formula, robots: Collection[str]) -> str | None:
    return next((name for name in goal.atom[1:] if name in robots), None) if isinstance(goal, Literal) else None


def _toml(value: str | list[str]) -> str:
    return json.dumps(value, ensure_ascii=False)


def _key(name: str) -> str:
    return name if name.isascii() and "." not in name else _toml(name)
