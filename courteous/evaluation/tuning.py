"""Picks each planner's horizon on validation sequences."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from courteous.estimators.assembly import Assembly
from courteous.evaluation.trials import Arm, Trials
from courteous.planners.settings import Planner
from courteous.system.workers import Workers

TUNED = (Planner.SELFISH, Planner.COURTEOUS)


class Tuning(NamedTuple):
    assembly: Assembly
    horizons: Sequence[float]
    sequences: int
    tasks: int
    seed: int

    def costs(self, workers: Workers, advance: Callable[[int], None]) -> dict[Planner, dict[float, float]]:
        """The mean task cost at each horizon. Both planners get the same sequences, sampler and horizons."""
        pairs = [(planner, horizon) for planner in TUNED for horizon in sorted(self.horizons)]
        arms = [Arm(planner, self.assembly.policy(planner)._replace(horizon=horizon)) for planner, horizon in pairs]
        trials = Trials(self.assembly.choosers, arms, self.assembly.team, "validation", self.tasks, self.seed)
        costs: dict[Planner, dict[float, float]] = {planner: dict.fromkeys(self.horizons, 0.0) for planner in TUNED}
        for by_arm in workers.map(trials, sorted(range(self.sequences), key=trials.layout_name)):
            for (planner, horizon), steps in zip(pairs, by_arm, strict=True):
                costs[planner][horizon] += sum(step.cost for step in steps) / (self.sequences * self.tasks)
            advance(1)
        return costs


def best_horizon(costs: Mapping[float, float]) -> float:
    """Of equally good ones, the shortest."""
    return min(sorted(costs), key=costs.__getitem__)
