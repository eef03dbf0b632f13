"""Which heuristic guides each kind of best-first search.

A heuristic is a compiled function with the arguments of `ff.estimate`. It need not be admissible, since no proof of
optimality rests on it, but it may be infinite only at a dead end. If it lists a relaxed plan, as `ff.extract` does, the
search tries the helpful actions first.

The imports choose them. `_for_a_task` guides the portfolio, whose plans are carried out. `_for_lookahead` guides the
thousands of small searches within future costs, and those for errands.
"""

from courteous.planners.search.goals import Goals
from courteous.planners.search.heuristics import ff
from courteous.planners.search.heuristics.ff import estimate as _for_a_task
from courteous.planners.search.heuristics.ff import estimate as _for_lookahead
from courteous.planners.search.transitions import Model
from courteous.system.arrays import Ints
from courteous.system.kernels import inlined

FOR_LOOKAHEAD, FOR_A_TASK = range(2)


@inlined
def estimate(
    purpose: int, model: Model, memory: ff.Relaxation, goals: Goals, goal: int, case: int, state: Ints
) -> float:
    memory.counts[ff.STAMP] += 1  # so that no earlier state's helpful actions count
    if purpose == FOR_LOOKAHEAD:
        return _for_lookahead(model, memory, goals, goal, case, state)
    return _for_a_task(model, memory, goals, goal, case, state)
