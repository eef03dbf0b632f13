"""Compiles timed initial literals to events: free actions, each of which can happen once.

A search has no clock, so it may let an event happen at any step, or never. That is a relaxation. A plan counts only
once its actions fit between the times of the events, which `planners.scheduling.windows` sees to.
"""

from dataclasses import replace
from itertools import groupby
from operator import attrgetter

from courteous.domains.pddl.atoms import Atom
from courteous.domains.pddl.model import TRUE, Change, Formula, Literal, Problem, Schema, Update, joined
from courteous.system.errors import UnsupportedError


def with_events(problem: Problem) -> Problem:
    """One event has all the literals of one time. It follows the earlier events that change the same atoms.

    An event's name is that of its schema, and of the predicate which says that it has happened.
    """
    if not problem.timed_literals:
        return problem
    schemas = []
    times = {}
    objects: set[str] = set()
    latest: dict[Atom, Literal] = {}  # for each atom or term, that its last event so far has happened
    for time, timed in groupby(problem.timed_literals, attrgetter("time")):
        literals = [each.literal for each in timed]
        name = f"at {time!r}"  # no PDDL name has a space
        happened = Literal((name,))
        conditions: list[Formula] = [Literal((name,), positive=False)]
        conditions += dict.fromkeys(latest[_target(each)] for each in literals if _target(each) in latest)
        changes = tuple(Change((), TRUE, literal) for literal in (*literals, happened))
        schemas.append(Schema(name, (), joined(True, conditions), changes, cost=0.0, where=problem.origin))
        times[name] = time
        for literal in literals:
            latest[_target(literal)] = happened
            objects.update(_target(literal)[1:])

    predicates = {**problem.vocabulary.predicates, **dict.fromkeys(times, ())}
    return replace(
        problem,
        vocabulary=replace(problem.vocabulary, predicates=predicates),
        schemas=(*problem.schemas, *schemas),
        constants=problem.constants | objects,
        events=times,
    )


def without_timed_literals(problem: Problem) -> Problem:
    """The world as it is until the first of them."""
    return replace(problem, timed_literals=())


def refuse_timed_literals(problem: Problem) -> None:
    """Unless they are compiled, which only what keeps a clock may do."""
    if problem.timed_literals and not problem.events:
        raise UnsupportedError(f"{problem.origin}: timed initial literals are supported only by `plan` and `schedule`")


def _target(literal: Literal) -> Atom:
    return literal.target if isinstance(literal, Update) else literal.atom
