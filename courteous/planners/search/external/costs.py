"""Costs as the whole numbers that outside planners need.

Fast Downward's paths overflow silently above 2^29. Costs are therefore scaled exactly if they fit, and otherwise in
steps of at most 2^-25 of a known plan's cost.
"""

import math

from courteous.planners.outcomes import Query


def cost_unit(query: Query, known: float) -> tuple[float, bool]:
    """What a cost of 1 should stand for, given the cost of a known plan, and whether that rounds nothing."""
    costs = {action.cost for action in query.actions if 0 < action.cost <= known * 1.001}
    if not costs:
        return 1.0, True
    finest = max(costs) / 2**20 if math.isinf(known) else known / 2**26
    for digits in range(10):
        scaled = [float(f"{cost * 10**digits:.15g}") for cost in costs]
        if all(each.is_integer() for each in scaled):
            exact: float = math.gcd(*map(int, scaled)) / 10**digits
            return (exact, True) if exact >= finest else (finest, False)
    return finest, False
