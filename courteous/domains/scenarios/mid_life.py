"""Fits a scenario and a problem to each other, where the problem shows the scenario's world in mid-life.

A robot stack writes such a problem for each request. It names no metric, and lacks the objects that have gone.
"""

from dataclasses import replace

from courteous.domains.pddl.model import Problem
from courteous.domains.pddl.reader import read_problem
from courteous.domains.pddl.syntax import Source
from courteous.domains.scenarios.scenario import Scenario


def in_mid_life(scenario: Scenario, domain: Source, problem: Source, goal: Source | None) -> tuple[Scenario, Problem]:
    """An object has gone if the scenario's first layout has it, and the problem does not."""
    written = scenario.problem(scenario.layout_names("training")[0])
    present = read_problem(domain, problem, goal, usual_metric=written.metric)
    gone = frozenset(written.vocabulary.objects.keys() - present.vocabulary.objects.keys())
    named = sorted(gone & scenario.words)
    if not named:
        return scenario, present

    robots = scenario.file.robots.keys()
    if robots & gone and robots - gone:  # with none left, it is some other world's problem, and the layout says so
        scenario = _without_robots(scenario, gone, written)
    note = f"{present.origin} has no {' or '.join(named)}, so the scenario's tasks that need that are left out"
    return scenario, replace(present, vocabulary=replace(present.vocabulary, gone=gone), notes=(*present.notes, note))


def _without_robots(scenario: Scenario, gone: frozenset[str], written: Problem) -> Scenario:
    """And without the tasks that only they could take."""
    robots = {name: entry for name, entry in scenario.file.robots.items() if name not in gone}
    shared = []
    for number, entry in enumerate(scenario.file.tasks):
        takers = [robot for robot in scenario.takers(number, written) if robot not in gone]
        if takers:
            shared.append(entry.model_copy(update={"robots": takers}))
    log = scenario.log
    if log:
        log = log._replace(tasks=tuple(row for row in log.tasks if scenario.robot_in(row) not in gone))
    return replace(scenario, file=scenario.file.model_copy(update={"robots": robots, "tasks": shared}), log=log)
