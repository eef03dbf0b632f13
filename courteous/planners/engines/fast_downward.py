"""Fast Downward's search binary. Tasks go in and plans come out through pipes, so no run touches a file.

Its costs are whole numbers, and paths above 2^29 overflow silently. Costs are therefore scaled: exactly if
they fit, and otherwise in steps of at most 2^-25 of the plan's cost.
"""

import math
import os
import re
import time
from dataclasses import dataclass
from functools import cache
from importlib.util import find_spec
from pathlib import Path

from courteous.planners.engines.sas import write_sas
from courteous.planners.outcomes import Effort, Outcome, Query, Status
from courteous.system.errors import CourteousError, ExitCode
from courteous.system.processes import run_limited

_GREEDY = "let(h, eval_modify_costs(ff(), cost_type=one), lazy_greedy([h], preferred=[h], cost_type=one))"
_WEIGHTED = "let(h, ff(), lazy_wastar([h], preferred=[h], w=2))"
_NEAR_OPTIMAL = "astar(ff())"
_BLIND = "astar(blind())"
_LANDMARKS = "astar(lmcut())"

# Each search with its share of the time that is left. Reduced tasks have few states and many actions, so blind
# search solves them several times faster than a heuristic does.
_STAGES = {
    Effort.PROVE: (
        (_BLIND, 0.04), (_LANDMARKS, 0.1), (_GREEDY, 0.6), (_WEIGHTED, 0.05), (_NEAR_OPTIMAL, 0.25), (_LANDMARKS, 1.0),
    ),
    Effort.POLISH: ((_BLIND, 0.04), (_LANDMARKS, 0.05)),
    Effort.QUICK: ((_BLIND, 0.01), (_WEIGHTED, 0.1)),
}  # fmt: skip
_FAILURES: dict[int, Status] = {
    ExitCode.UNSOLVABLE: Status.UNSOLVABLE,
    ExitCode.GAVE_UP: Status.GAVE_UP,
    ExitCode.MEMORY: Status.MEMORY,
    ExitCode.TIME: Status.TIMEOUT,
}


@cache
def installation() -> Path:
    """Found without importing up-fast-downward, which would import all of unified-planning."""
    package = find_spec("up_fast_downward")
    if package is None or package.origin is None:
        raise CourteousError("Fast Downward is missing; install the package up-fast-downward")
    return Path(package.origin).parent / "downward"


@dataclass(frozen=True)
class FastDownward:
    time_limit: float = 30.0  # wall-clock seconds for one query
    memory_limit: int = 4096  # megabytes
    binary: Path | None = None  # by default, the one in up-fast-downward

    def search(self, query: Query, effort: Effort) -> Outcome:
        deadline = time.monotonic() + self.time_limit
        is_plain = not query.strata and not any(action.conditional for action in query.actions)
        best = Outcome(Status.TIMEOUT)
        for stage, share in _STAGES[effort]:
            search = _BLIND if stage == _LANDMARKS and not is_plain else stage
            while (seconds := (deadline - time.monotonic()) * share) > 0:
                unit, is_exact = _cost_unit(query, best.cost)
                found = self._run(query, search, unit, best.cost, seconds)
                if found.cost < best.cost or not best.solved:
                    best = found
                if best.status is Status.UNSOLVABLE:
                    return best
                if not (found.solved and search in (_BLIND, _LANDMARKS)):
                    break
                steps = found.cost / unit
                if best.cost == 0 or (steps < 2**28 and (is_exact or best.cost / unit >= 2**25)):
                    return best._replace(optimal=True)
                # The plan now in hand gives a scale that fits, so search again.
        return best

    def _run(self, query: Query, search: str, unit: float, ceiling: float, seconds: float) -> Outcome:
        costs = {index: round(a.cost / unit) for index, a in enumerate(query.actions) if a.cost <= ceiling * 1.001}
        binary = self.binary or installation() / "builds" / "release" / "bin" / "downward"
        command = [str(binary), "--search", search, "--internal-plan-file", os.devnull]
        run = run_limited(command, write_sas(query, costs), seconds, self.memory_limit)
        if run is None:
            return Outcome(Status.TIMEOUT)
        if run.returncode in _FAILURES:
            return Outcome(_FAILURES[run.returncode])
        if run.returncode != 0 or "Solution found" not in run.stdout:
            how = f"signal {-run.returncode}" if run.returncode < 0 else f"exit code {run.returncode}"
            raise CourteousError(f"Fast Downward crashed with {how}. {run.stderr.strip()[-300:]}".strip())
        steps = re.findall(r"^a(\d+) \(\d+\)$", run.stdout, re.MULTILINE)
        return Outcome.of(tuple(query.actions[int(index)] for index in steps), optimal=False)


def _cost_unit(query: Query, known: float) -> tuple[float, bool]:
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
