"""Scenarios for programs, whose domain and problems need not be files."""

from collections.abc import Sequence
from pathlib import Path

from courteous.api.inputs import Pddl, domain_source, is_unified, problem_source
from courteous.domains.scenarios.scenario import Scenario

ScenarioLike = Scenario | str | Path
"""A scenario, its file or folder, or the name of a bundled world."""


def load_scenario(name: str | Path, domain: Pddl = None, problem: Pddl | Sequence[Pddl] = None) -> Scenario:
    """`domain` and `problem` take the place of those that the file names, which may then leave them out.

    `problem` may be a list of layouts. A problem of unified-planning brings its domain along.
    """
    if problem is None and is_unified(domain):
        problem = domain
    given = problem if isinstance(problem, list | tuple) else [problem]
    problems = [each for each in given if each is not None]
    if domain is None and problems and is_unified(problems[0]):
        domain = problems[0]
    layouts = {f"layout-{number}": problem_source(each) for number, each in enumerate(problems, 1)}
    return Scenario.load(name, None if domain is None else domain_source(domain), layouts)
