"""Scenes: what an estimator is told about a layout, in plain names that can be stored beside its labels."""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from courteous.domains.pddl.atoms import READING, is_reading, spell, symbol, unspell
from courteous.domains.pddl.syntax import words_in
from courteous.domains.scenarios.layout import Layout
from courteous.domains.scenarios.scenario import Scenario


class Scene(NamedTuple):
    objects: Mapping[str, Sequence[str]]  # each with its types
    robots: Sequence[str]
    landmarks: Sequence[str]  # anchor objects, which the domain or the robot's tasks name. Stored files use this key
    facts: Sequence[str]  # the atoms that hold between any two tasks
    numbers: Mapping[str, float]
    reset: Sequence[str]  # the predicates whose atoms are among `facts` although plans change them
    arities: Mapping[str, int] | None = None  # of the changeable predicates; version 1 does not say

    @classmethod
    def of(cls, layout: Layout, robot: str) -> "Scene":
        problem = layout.problem
        scenario = layout.scenario
        objects = {name: sorted(types) for name, types in sorted(problem.vocabulary.objects.items())}
        signatures = {
            **problem.vocabulary.predicates,
            **{f"={f}": own for f, own in problem.vocabulary.functions.items()},
        }
        facts = layout.facts(layout.dynamics.home & layout.dynamics.reset)
        return cls(
            objects,
            [name for name in layout.robots if name in objects],
            sorted((problem.constants | _words(scenario, robot)) & objects.keys()),
            sorted(spell(atom) for atom in facts if not is_reading(atom)),
            {spell(atom): value for atom, value in sorted(problem.numbers.items())},
            sorted(layout.dynamics.reset_symbols),
            {name: len(signatures[name]) for name in sorted(layout.changeable)},
        )

    def knows(self, spelt: str) -> bool:
        if not re.fullmatch(r"\([^\s()=][^\s()]*( [^\s()]+)*\)", spelt) and not READING.fullmatch(spelt):
            return False
        atom = unspell(spelt)
        predicate = symbol(atom)
        names = atom[1:]
        is_declared = self.arities is None or self.arities.get(predicate) == len(names)
        return is_declared and all(name in self.objects for name in names)


def _words(scenario: Scenario, robot: str) -> frozenset[str]:
    entries = scenario.entries(robot)
    texts = [scenario.file.robots[robot].given or "", *(task.goal for task in entries)]
    texts += [row.goal.text for row in (scenario.log.tasks if scenario.log and not entries else ())]
    texts += [" ".join(names) for task in entries for names in task.each.values() if isinstance(names, list)]
    return words_in(*texts)
