"""Places the reading of a number at the point of a plan that explains it best.

Telemetry does not wait for reports. A battery's reading may already show actions that are still to be reported, and
those must not drain it a second time.
"""

from collections.abc import Sequence
from itertools import pairwise

from courteous.domains.grounding.numeric import value_of
from courteous.domains.pddl.arithmetic import ADD, SUBTRACT, calculate
from courteous.domains.pddl.atoms import Atom, spell
from courteous.planners.execution.ledger import Ledger, Rewound
from courteous.planners.execution.monitor import ExecutionMonitor, Prospect


def with_reading(ledger: Ledger, monitor: ExecutionMonitor, prospect: Prospect, term: Atom, value: float) -> Ledger:
    """`prospect` is from before the reading. Plans that change one number take turns, so at most one explains it."""
    fluent = monitor.layout.grounding.fluents.get(term)
    plans = []
    for pending in ledger.plans:
        rewound = [each for each in pending.rewound if each.term != spell(term)]
        ahead = prospect.of(pending)
        if ahead and fluent is not None:
            states = monitor.progress.states(ahead.rest)[: ahead.reach - ahead.first + 1]
            point = _best_point([value_of(state, fluent) for state in states], value)
            if point:
                actions, before = point
                rewound.append(Rewound(term=spell(term), value=before, step=ahead.first + actions))
        plans.append(pending.but(rewound=tuple(rewound)))
    return ledger.but(plans=tuple(plans))


def _best_point(planned: Sequence[float], reading: float) -> tuple[int, float] | None:
    """How many actions a reading shows, in whole or in part, and what the number must have been before them.

    `planned` has its value now and after each action. It is None if no action explains more than it leaves unexplained:
    the reading is then news of the present.
    """
    nearest = [min(max(reading, min(ends)), max(ends)) for ends in pairwise(planned)]
    if not nearest:
        return None
    best = min(nearest, key=lambda value: abs(reading - value))
    explained = abs(best - planned[0])
    if not explained >= abs(reading - best) or not explained:
        return None
    return nearest.index(best) + 1, calculate(ADD, planned[0], calculate(SUBTRACT, reading, best))
