"""A domain and a problem as programs give them: files, objects of the package `pddl`, or one of unified-planning."""

import os
import sys
from pathlib import Path
from typing import Any, NamedTuple

from courteous.domains.pddl.syntax import Source
from courteous.system.errors import InputError

Pddl = Any
"""A path, a `pddl.core.Domain` or `pddl.core.Problem`, or a `unified_planning.model.Problem`, which is both."""


class Texts(NamedTuple):
    domain: Source
    problem: Source
    bars_undefined: bool  # as in `Problem`


def texts_of(domain: Pddl, problem: Pddl) -> Texts:
    """Either may be None if the other is a problem of unified-planning."""
    if problem is None or domain is None:
        whole = domain if problem is None else problem
        if not _is_unified(whole):
            raise InputError("give a domain and a problem, or one problem of unified-planning")
        return Texts(*_unified_sources(whole), bars_undefined=True)
    return Texts(domain_source(domain), problem_source(problem), bars_undefined=_is_unified(problem))


def domain_source(domain: Pddl) -> Source:
    return _unified_sources(domain)[0] if _is_unified(domain) else _source(domain, "Domain")


def problem_source(problem: Pddl) -> Source:
    return _unified_sources(problem)[1] if _is_unified(problem) else _source(problem, "Problem")


def is_object(given: Pddl) -> bool:
    return not isinstance(given, str | os.PathLike)


def _source(given: Pddl, kind: str) -> Source:
    if not is_object(given):
        return Source.read(Path(given))
    from pddl import core

    if not isinstance(given, getattr(core, kind)):
        wanted = f"a path, a pddl.core.{kind} or a problem of unified-planning"
        raise InputError(f"the {kind.lower()} must be {wanted}, not {type(given).__name__}")
    return Source(f"the {kind.lower()} {given.name}", str(given))


def _is_unified(given: Pddl) -> bool:
    """That library is slow to import, and whoever has one of its problems has done so."""
    model = sys.modules.get("unified_planning.model")
    return model is not None and isinstance(given, model.Problem)


def _unified_sources(problem: Pddl) -> tuple[Source, Source]:
    from courteous.api.unified.conversion import Conversion

    return Conversion(problem).sources
