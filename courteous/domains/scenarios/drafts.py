"""Drafts a scenario file from a domain and a problem. Its guesses rest on the domain's invariants."""

import json
from collections import Counter
from collections.abc import Collection
from dataclasses import replace

from courteous.domains.grounding.actions import ActionTable
from courteous.domains.grounding.grounding import Grounding
from courteous.domains.grounding.invariants.mutexes import Mutexes
from courteous.domains.grounding.relaxation import reachable
from courteous.domains.grounding.states import EVERY_ATOM, atoms_where, fact_table, union
from courteous.domains.grounding.writer import spell_formula
from courteous.domains.pddl.atoms import spell
from courteous.domains.pddl.formulas import read_goal
from courteous.domains.pddl.model import Formula, Junction, Literal, Problem, conjuncts, literals
from courteous.domains.pddl.syntax import fold
from courteous.domains.scenarios.actors import first_among
from courteous.domains.scenarios.logs import Log
from courteous.domains.scenarios.templates import templates
from courteous.system.errors import InputError, suggestion

_ROBOT_WORDS = ("robot", "agent", "bot", "rover", "drone", "truck", "vehicle", "worker")


def draft_scenario(
    problem: Problem, domain_path: str, problem_path: str, log: Log | None = None, log_path: str | None = None
) -> str:
    """The tasks are those of the log, or else the parts of the problem's goal, so the draft runs as it is."""
    if log:
        logged = dict.fromkeys(read_goal(row.goal, problem.vocabulary) for row in log.tasks)
        problem = replace(problem, goal=Junction(True, tuple(logged)))
    guesses = _Guesses(problem, _logged_robots(log, problem) if log else ())
    placement = guesses.placement()
    hands = guesses.hands()
    actors, tasks = guesses.tasks()
    lines = [
        "# A draft: check each guess, list what the robots are really asked to do, and run `courteous check`.",
        f"domain = {_toml(domain_path)}",
        "# One layout or a list. `validation_problem` and `test_problem` name further ones.",
        f"problem = {_toml(problem_path)}",
        "",
        "# The atom that says where a thing is.",
        f"placement = {_toml(placement)}" if placement else '# placement = "(at ?thing ?place)"',
        "# Predicates that go back to their start values after each task, as when robots dock.",
        f"reset = {_toml([] if log else guesses.reset())}",  # real robots stay where they stop
        "# What every task must also achieve, such as empty hands.",
        f"every_goal = {_toml(spell(('and', *hands)))}" if hands else '# every_goal = "(and)"',
        '# "own": a task uses only its robot\'s actions. "all": the domain says who may act.',
        f'actors = "{actors}"',
        "# For so many tasks after one, no errand undoes its goal.",
        "keep = 1",
        '# errands_on = "(not (private ?thing))"  # errands touch only the things that meet this',
    ]
    if log and log_path:
        lines += _from_log(log, log_path, problem)
        tasks = {robot: [] for robot in tasks}
    hints = [
        '# each = { "?x" = "a-type", "?y" = ["this", "that"] }  # one task for each combination',
        "# weight = 1                                           # how often it comes",
        '# after = "(dirty ?x)"                                 # what the world does next',
    ]
    for robot, goals in tasks.items():
        if not goals:
            lines += ["", f"[robots.{_key(robot)}]"]
        for goal in goals:
            lines += ["", f"[[robots.{_key(robot)}.tasks]]", f"goal = {_toml(spell_formula(goal))}", *hints]
            hints = []
    return "\n".join(lines) + "\n"


def _from_log(log: Log, path: str, problem: Problem) -> list[str]:
    lines = ["# How often each task comes, and when.", f"log = {_toml(path)}"]
    for template in templates((row.goal for row in log.tasks), problem.vocabulary):
        lines += ["", f"[[tasks]]  # {template.size} of the log's {len(log.tasks)}", f"goal = {_toml(template.goal)}"]
        if template.each:
            ranges = (f"{_toml(variable)} = {_toml(values)}" for variable, values in template.each.items())
            lines.append(f"each = {{ {', '.join(ranges)} }}")
        lines.append('# after = "(and)"  # what the world does next, such as use up what was brought')
    return lines


def _logged_robots(log: Log, problem: Problem) -> list[str]:
    """If the log's names are not objects, the domain has no object for its robots, and they stand as they are."""
    rows = [row for row in log.tasks if row.robot]
    objects = problem.vocabulary.objects
    robots = list(dict.fromkeys(fold(row.robot or "") for row in rows))
    for row in rows if objects.keys() & robots else ():
        name = fold(row.robot or "")
        if name not in objects:
            raise InputError(f"{row.where}: {problem.origin} has no object '{name}'{suggestion(name, objects)}")
    return robots


class _Guesses:
    def __init__(self, problem: Problem, known_robots: Collection[str] = ()) -> None:
        self._problem = problem
        self._grounding = Grounding(problem)
        mutexes = Mutexes(self._grounding)
        self._groups = mutexes.holding_in(self._grounding.start).sets
        self._asked = [each.atom for each in literals(problem.goal)]
        self._positions = [group for group in self._groups if self._is_position(group)]
        named = {name for atom in self._asked for name in atom[1:]}
        movers = [name for group in self._positions for name in sorted(self._owners(group)) if name not in named]
        self._robots = list(dict.fromkeys([*self._sounding(), *movers])) or self._leading(named)
        self._robots += [robot for robot in known_robots if robot not in self._robots]

    def reset(self) -> list[str]:
        """Only robots' positions can go back on their own: any other atom may stand for a load or a level."""
        positions = union(group for group in self._positions if self._owners(group) & set(self._robots))
        atoms_of = self._grounding.atoms_of
        names = {atom[0] for atom in self._grounding.atoms_in(positions)}
        asked = {atom[0] for atom in self._asked}
        return sorted(name for name in names - asked if not atoms_of([name]) & ~positions)

    def hands(self) -> list[str]:
        """A robot's atoms that hold at the start, and give way to an atom about some other object."""
        grounding = self._grounding
        own = []
        for group in self._groups:
            for atom in grounding.atoms_in(group & grounding.start):
                is_robots = set(atom[1:]) <= set(self._robots)
                if is_robots and any(len(other) > len(atom) for other in grounding.atoms_in(group)):
                    own.append(spell(atom))
        return sorted(set(own))

    def placement(self) -> str | None:
        """A relation that gives a thing one partner, and that the goal names or that a thing leaves when carried."""
        grounding = self._grounding
        asked = {atom[0] for atom in self._asked}
        found = set()
        for group in self._groups:
            kinds = {atom[0] for atom in grounding.atoms_in(group)}
            for predicate, *pair in grounding.atoms_in(group & grounding.start):
                if len(pair) == 2 and not set(pair) & set(self._robots) and (predicate in asked or len(kinds) > 1):
                    found |= {(predicate, pair.index(thing), thing) for thing in self._owners(group) & set(pair)}
        counts = Counter(sorted((predicate, position) for predicate, position, _ in found))
        best = max(counts, key=lambda each: (each[0] in asked, counts[each]), default=None)
        return best and f"({best[0]} {'?place ?thing' if best[1] else '?thing ?place'})"

    def tasks(self) -> tuple[str, dict[str, list[Formula]]]:
        """Each robot gets the goals that it can reach alone. If some goal takes several robots, all may act."""
        goals = list(conjuncts(self._problem.goal)) or [self._problem.goal]
        robots = self._robots or ["robot"]
        shared = {robot: [goal for goal in goals if self._concerns(goal) in (robot, None)] for robot in robots}
        actions = self._grounding.actions
        numbers = self._grounding.atom_table.objects.numbers
        actors = first_among(actions, robots)
        alone = {}
        for robot in robots:
            reached = self._reached(actions.where((actors < 0) | (actors == numbers.get(robot, -1))))
            alone[robot] = [goal for goal in shared[robot] if self._is_within(goal, reached)]
        is_covered = all(any(goal in own for own in alone.values()) for goal in goals)
        return ("own", alone) if is_covered else ("all", shared)

    def _reached(self, actions: ActionTable) -> int:
        """The atoms that can come true if nothing is ever deleted. Derived ones, and a goal's own, are taken to."""
        count = len(self._grounding.atoms)
        true = self._grounding.start | self._grounding.derived
        is_reached = reachable(fact_table(true, EVERY_ATOM, count), actions.precondition, actions.possible_effects)
        return atoms_where(is_reached[1::2]) | EVERY_ATOM << count

    def _is_within(self, goal: Formula, reached: int) -> bool:
        return any(not case.true & ~reached for case in self._grounding.goal(goal).cases)

    def _concerns(self, goal: Formula) -> str | None:
        names = goal.atom[1:] if isinstance(goal, Literal) else ()
        return next((name for name in names if name in self._robots), None)

    def _owners(self, group: int) -> set[str]:
        return set.intersection(*(set(atom[1:]) for atom in self._grounding.atoms_in(group)))

    def _is_position(self, group: int) -> bool:
        """Whether it is one relation, and each action that changes it changes nothing else."""
        if len({atom[0] for atom in self._grounding.atoms_in(group)}) > 1:
            return False
        actions = self._grounding.actions
        return not (actions.writing(group) & actions.writing(~group & ~self._grounding.numeric)).any()

    def _sounding(self) -> list[str]:
        """The objects of a type or property that sounds like a robot."""
        vocabulary = self._problem.vocabulary
        kinds = {kind: vocabulary.members(frozenset([kind])) for kind in vocabulary.types}
        for predicate, *names in sorted(self._grounding.static):
            if len(names) == 1:
                kinds[f"({predicate})"] = [*kinds.get(f"({predicate})", []), *names]
        for word in _ROBOT_WORDS:
            if named := [members for kind, members in kinds.items() if kind.strip("()s").endswith(word) and members]:
                return max(named, key=len)
        return []

    def _leading(self, named: Collection[str]) -> list[str]:
        """The objects that most actions name first. Things that are handled may too, but the goal is about those."""
        signatures = [[variable.types for variable in schema.parameters] for schema in self._problem.schemas]
        paired = {kind for kinds in signatures for kind in kinds if kinds.count(kind) > 1}  # as places are, in a move
        firsts = Counter(kinds[0] for kinds in signatures if kinds and kinds[0] not in paired)
        kind, count = next(iter(firsts.most_common(1)), (frozenset(["object"]), 0))
        members = self._problem.vocabulary.members(kind)
        leads_most = "object" not in kind and 2 * count > len(signatures)
        return members if leads_most and set(named).isdisjoint(members) else []


def _toml(value: str | list[str]) -> str:
    return json.dumps(value, ensure_ascii=False)


def _key(name: str) -> str:
    return name if name.isascii() and "." not in name else _toml(name)
