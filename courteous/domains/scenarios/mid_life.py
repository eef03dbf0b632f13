"""Fits a scenario and a problem to each other, where the problem shows the scenario's world in mid-life.

A robot stack writes such a problem for each request. It names no metric, and lacks the objects that have gone.
"""

import re
from dataclasses import replace

from courteous.domains.pddl.model import Problem
from courteous.domains.pddl.reader import read_problem
from courteous.domains.pddl.syntax import Source, fold
from courteous.domains.scenarios.scenario import Scenario


def in_mid_life(scenario: Scenario, domain: Source, problem: Source, goal: Source | None) -> tuple[Scenario, Problem]:
    """An object has gone if the scenario's first layout has it, and the problem does not."""
    written = scenario.problem(scenario.layout_names("training")[0])
    present = read_problem(domain, problem, goal, usual_metric=written.metric)
    gone = frozenset(written.vocabulary.objects.keys() - present.vocabulary.objects.keys())
    named = sorted(gone.intersection(re.findall(r"[\w.-]+", fold(scenario.text))))
    if not named:
        return scenario, present

    robots = {name: entry for name, entry in scenario.file.robots.items() if name not in gone}
    if robots:  # or else it is some other world's problem, and the first robot is named as missing
        scenario = replace(scenario, file=scenario.file.model_copy(update={"robots": robots}))
    note = f"{present.origin} has no {' or '.join(named)}, so the scenario's tasks that need that are left out"
    return scenario, replace(present, vocabulary=replace(present.vocabulary, gone=gone), notes=(*present.notes, note))
