"""Runs each compiled loop once, on small tasks, which compiles it and stores the result."""

from courteous.api.live import LivePlanner
from courteous.domains.grounding.expressions import Expressions
from courteous.domains.grounding.numeric import FLUENT
from courteous.planners.search.numerics import slopes_of
from courteous.system.arrays import zeros


def rehearse() -> None:
    LivePlanner("restaurant").plan("cleaner", "(not (dirty mug1))")
    slopes_of(Expressions.of([((FLUENT, 0),)]), zeros(1), zeros(1))  # which only a world with numbers needs
