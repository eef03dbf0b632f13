"""A domain and a problem as programs give them: files, objects of the package `pddl`, or one of unified-planning."""

import os
import sys
from fractions import Fraction
from pathlib import Path
from typing import Any, NamedTuple

from courteous.domains.pddl.syntax import Source
from courteous.planners.scheduling.options import SEPARATION, TICKS
from courteous.system.errors import InputError, UnsupportedError

Pddl = Any
"""A path, a `pddl.core.Domain` or `pddl.core.Problem`, or a `unified_planning.model.Problem`, which is both."""

Formula = Any
"""PDDL text, or a formula of the package `pddl`, whose `str` is that."""


class Texts(NamedTuple):
    domain: Source
    problem: Source
    bars_undefined: bool  # as in `Problem`


def texts_of(domain: Pddl, problem: Pddl) -> Texts:
    """Either may be None if the other is a problem of unified-planning."""
    task = domain if problem is None else problem
    if is_unified(task):
        _check_epsilon(task)
    if problem is not None and domain is not None:
        return Texts(domain_source(domain), problem_source(problem), bars_undefined=is_unified(problem))
    if not is_unified(task):
        raise InputError("give a domain and a problem, or one problem of unified-planning")
    return Texts(*_unified_sources(task), bars_undefined=True)


def domain_source(domain: Pddl) -> Source:
    return _unified_sources(domain)[0] if is_unified(domain) else _source(domain, "Domain")


def problem_source(problem: Pddl) -> Source:
    return _unified_sources(problem)[1] if is_unified(problem) else _source(problem, "Problem")


def _source(given: Pddl, kind: str) -> Source:
    if isinstance(given, str) and "(define" in given.lower():
        raise InputError(f"the {kind.lower()} must be the path of a file, not its text")
    if isinstance(given, str | os.PathLike):
        return Source.read(Path(given))
    from pddl import core

    if not isinstance(given, getattr(core, kind)):
        wanted = f"a path, a pddl.core.{kind} or a problem of unified-planning"
        raise InputError(f"the {kind.lower()} must be {wanted}, not {type(given).__name__}")
    return Source(f"the {kind.lower()} {given.name}", str(given))


def is_unified(given: Pddl) -> bool:
    """That library is slow to import, and whoever has one of its problems has done so."""
    model = sys.modules.get("unified_planning.model")
    return model is not None and isinstance(given, model.Problem)


def _unified_sources(problem: Pddl) -> tuple[Source, Source]:
    from courteous.api.unified.conversion import Conversion

    return Conversion(problem).sources


def _check_epsilon(problem: Pddl) -> None:
    """Its `epsilon` is the least gap between happenings, which PDDL cannot state."""
    if problem.epsilon and problem.epsilon > Fraction(SEPARATION, TICKS) and problem.kind.has_continuous_time():
        raise UnsupportedError(f"only the engine of unified-planning keeps happenings {problem.epsilon} apart")
