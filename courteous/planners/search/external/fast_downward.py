"""Fast Downward's search binary. Tasks go in and plans come out through pipes, so no run touches a file."""

import math
import os
import re
from dataclasses import dataclass
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

from courteous.planners.budget import Budget, Effort
from courteous.planners.outcomes import Outcome, Query, Status
from courteous.planners.search.external.action_elimination import Eliminator
from courteous.planners.search.external.costs import cost_unit
from courteous.planners.search.external.sas import Sas
from courteous.system.errors import CourteousError, ExitCode
from courteous.system.processes import run_limited

_LAMA = (
    "let(hlm, eval_modify_costs(landmark_sum(lm_reasonable_orders_hps(lm_rhw())), cost_type={costs}), "
    "let(hff, eval_modify_costs(ff(), cost_type={costs}), {search}))"
)


class _Search(NamedTuple):
    name: str
    option: str
    share: float  # of the time that is left
    seconds: float  # at most
    is_optimal: bool = False
    needs_plain: bool = False  # it takes no axioms or conditional effects

    def spelt(self, bound: float, seconds: float) -> str:
        option = self.option.replace("BOUND", "infinity" if bound > 2**28 else str(round(bound)))
        return option.replace("SETUP", f"{seconds / 3:f}")


_FIRST = _LAMA.format(costs="one", search="lazy_greedy([hff, hlm], preferred=[hff, hlm], cost_type=one)")
_WEIGHTED = _LAMA.format(costs="plusone", search="lazy_wastar([hff, hlm], preferred=[hff, hlm], w=2, bound=BOUND)")
# Reduced tasks have few states and many actions, so blind search solves them sooner than a heuristic is set up.
_QUICK = (_Search("blind A*", "astar(blind())", 0.05, 0.5, True), _Search("LAMA, greedy", _FIRST, 0.9, math.inf))
_BRIEF = (
    *_QUICK,
    _Search("A* with LM-cut", "astar(lmcut())", 0.05, 0.5, True, True),
    _Search("A* with patterns", "astar(cpdbs(multiple_cegar(total_max_time=0.2)))", 0.5, 3.0, True, True),
)
_PORTFOLIOS = {
    Effort.RANK: _QUICK,
    Effort.LABEL: _BRIEF,
    Effort.IMPROVE: _BRIEF,
    Effort.PROVE: (
        *_BRIEF,
        _Search("LAMA, weighted", _WEIGHTED, 0.5, 2.0),
        _Search("A* with iPDB", "astar(ipdb(max_time=SETUP))", 0.6, 120.0, True, True),
        _Search("A* with FF", "astar(ff(), bound=BOUND)", 0.2, 30.0),
        _Search("A* with LM-cut", "astar(lmcut())", 1.0, math.inf, True, True),
        _Search("blind A*", "astar(blind())", 1.0, math.inf, True),
    ),
}
_PACKAGE = "up_fast_downward"
_FAILURES: dict[int, Status] = {
    ExitCode.UNSOLVABLE: Status.UNSOLVABLE,
    ExitCode.GAVE_UP: Status.GAVE_UP,
    13: Status.GAVE_UP,  # no plan within the bound
    ExitCode.MEMORY: Status.MEMORY,
    ExitCode.TIME: Status.TIMEOUT,
}


def is_installed() -> bool:
    """It has no wheel for Linux on Arm."""
    return find_spec(_PACKAGE) is not None


@cache
def installation() -> Path:
    """Found without importing up-fast-downward, which would import all of unified-planning."""
    package = find_spec(_PACKAGE)
    if package is None or package.origin is None:
        raise CourteousError("Fast Downward is missing; install the package up-fast-downward, or use --solver auto")
    return Path(package.origin).parent / "downward"


@dataclass(frozen=True)
class FastDownward:
    memory_limit: int = 4096  # megabytes
    binary: Path | None = None  # by default, the one in up-fast-downward

    def search(self, query: Query, effort: Effort, budget: Budget) -> Outcome:
        sas = Sas(query)
        if sas.is_hopeless:
            return Outcome(Status.UNSOLVABLE)
        is_plain = not query.strata and not any(action.conditional for action in query.actions)
        best = Outcome(Status.TIMEOUT)
        for search in _PORTFOLIOS[effort]:
            if (is_plain or not search.needs_plain) and budget.seconds and not best.proven:
                best = self._improve(
                    query, sas, search, best, Budget(min(search.seconds, budget.seconds * search.share))
                )
                budget.note(f"Fast Downward: {search.name}", best)
        return best

    def _improve(self, query: Query, sas: Sas, search: _Search, best: Outcome, budget: Budget) -> Outcome:
        while budget.seconds:
            unit, is_exact = cost_unit(query, best.cost)
            costs = {n: round(a.cost / unit) for n, a in enumerate(query.actions) if a.cost <= best.cost * 1.001}
            found = self._run(query, sas.text(costs), search.spelt(best.cost / unit, budget.seconds), budget.seconds)
            if not found.solved:
                return best if best.solved else found
            if not search.is_optimal:
                return best.improved_by(Outcome.of(Eliminator(query).shortened(found.plan, budget), optimal=False))
            best = best.improved_by(found)
            if best.cost == 0 or (found.cost / unit < 2**28 and (is_exact or best.cost / unit >= 2**25)):
                return best._replace(optimal=True)
            # The plan now in hand gives a scale that fits, so search again.
        return best

    def _run(self, query: Query, sas: str, option: str, seconds: float) -> Outcome:
        binary = self.binary or installation() / "builds" / "release" / "bin" / "downward"
        command = [str(binary), "--search", option, "--internal-plan-file", os.devnull]
        run = run_limited(command, sas, seconds, self.memory_limit)
        if run is None:
            return Outcome(Status.TIMEOUT)
        if run.returncode in _FAILURES:
            return Outcome(_FAILURES[run.returncode])
        if run.returncode != 0 or "Solution found" not in run.stdout:
            how = f"signal {-run.returncode}" if run.returncode < 0 else f"exit code {run.returncode}"
            raise CourteousError(f"Fast Downward crashed with {how}. {run.stderr.strip()[-300:]}".strip())
        steps = re.findall(r"^a(\d+) \(\d+\)$", run.stdout, re.MULTILINE)
        return Outcome.of(tuple(query.actions[int(index)] for index in steps), optimal=False)
