"""Walks: task sequences that are run in order to label the states along them.

An estimator must rank the end states of one task against each other. So a walk labels siblings: the myopic
end state, and those of plans with errands added at random. It goes on from the sibling that the choice rule
prefers, at a horizon drawn for the walk, and so visits both untidy worlds and those that courtesy leaves.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from random import Random
from typing import NamedTuple

from courteous.domains.grounding.states import State, union
from courteous.domains.scenarios.sequences import draw_tasks
from courteous.estimators.config import WALKS
from courteous.planners.anticipation import Chooser, Policy
from courteous.planners.anticipation.candidates import Candidate, Pool
from courteous.planners.anticipation.choosers import Choosers
from courteous.planners.anticipation.errands.appending import appended
from courteous.planners.anticipation.errands.catalogue import Errands
from courteous.planners.anticipation.errands.leads import Lead, follow
from courteous.planners.anticipation.errands.refilling import refilled
from courteous.planners.anticipation.errands.replanning import replanned
from courteous.planners.anticipation.lookahead import Label
from courteous.planners.budget import Effort
from courteous.planners.settings import Planner

_KINDS = ("any thing", "a touched thing", "a wanted condition", "any condition")


class Walk(NamedTuple):
    number: int
    layout: str
    labelled_steps: int


class Sample(NamedTuple):
    step: int  # siblings share it
    cost: float  # of the plan that led here
    state: tuple[str, ...]
    labels: tuple[Label, ...]  # one for each labelled robot


@dataclass(frozen=True)
class Walker:
    choosers: Choosers
    team: tuple[str, ...]  # who gets tasks
    robots: tuple[str, ...]  # whose future cost is labelled
    tasks: int
    seed: int

    def __call__(self, walks: Sequence[Walk]) -> list[list[Sample]]:
        return [self._walk(self.choosers[walk.layout], walk) for walk in walks]

    def _walk(self, chooser: Chooser, walk: Walk) -> list[Sample]:
        layout = chooser.layout
        rng = Random(f"walk {self.seed} {walk.number}")
        labelled = rng.sample(range(self.tasks), min(walk.labelled_steps, self.tasks))
        horizon = rng.choice(WALKS.horizons)

        def sample(step: int, cost: float, state: State) -> Sample:
            labels = tuple(
                chooser.lookaheads[robot].label(state, Effort.LABEL, chooser.budget()) for robot in self.robots
            )
            return Sample(step, cost, tuple(layout.grounding.spell(state)), labels)

        state = layout.start
        samples = [sample(-1, 0.0, layout.start)]
        for step, task in enumerate(draw_tasks(layout, self.team, self.tasks, "training", self.seed, walk.number)):
            sampler = RandomErrands(chooser.errands(task.robot, layout.dynamics.begin(task.robot, state)), rng)
            planner = Planner.COURTEOUS if step in labelled else Planner.MYOPIC
            decision = chooser.choose(state, task, Policy(planner, self.robots, horizon, sampler, is_hasty=True))
            if decision.candidates:
                state = decision.chosen.state
            if step in labelled:
                samples += [sample(step, candidate.cost, candidate.state) for candidate in decision.candidates]
        return samples


@dataclass(frozen=True)
class RandomErrands:
    """A sampler that adds one errand after another to the best plan so far."""

    errands: Errands
    rng: Random

    def __call__(self, pool: Pool) -> None:
        for _ in range(WALKS.tries_per_sibling * WALKS.siblings):
            if len(pool) >= WALKS.siblings:
                return
            best = pool.ranked()[0]
            leads = self._leads(pool, best)
            if leads:
                follow(pool, self.errands, best, self.rng.choice(leads))

    def _leads(self, pool: Pool, base: Candidate) -> list[Lead]:
        """Placements far outnumber the errands that matter most, so a kind is drawn first."""
        errands = self.errands
        subjects = errands.subjects
        kind = _KINDS[self.rng.randrange(len(_KINDS))]
        if pool.layout.grounding.numeric and not self.rng.randrange(len(_KINDS)):
            return list(refilled(pool, errands, base))

        if kind in ("any thing", "a touched thing"):
            touched = subjects.things(union(action.writes for action in base.plan))
            things = sorted(touched if kind == "a touched thing" and touched else subjects.whereabouts)
            return replanned(pool, base, self.rng.sample(things, min(1, len(things))), math.inf, work=0)

        placements = union(subjects.whereabouts.values())
        if kind == "a wanted condition":
            options = list(errands.wanted(base.end, pool.forecast.wants(base.state, 2 * subjects.atom_count)))
            options = [errand for errand in options if not errand.literals.true & placements] or options
        else:
            options = errands.undone(base.end, ~placements) or errands.undone(base.end)
        return appended(pool, errands, base, self.rng.sample(options, len(options)), most=1)
