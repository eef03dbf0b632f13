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

from courteous.domains.ground.states import State, union
from courteous.domains.sequences import draw_tasks
from courteous.planners.choice import Chooser, Policy
from courteous.planners.choice.candidates import Pool
from courteous.planners.choice.choosers import Choosers
from courteous.planners.choice.errands import Errand, Errands
from courteous.planners.choice.future import Label
from courteous.planners.settings import Planner

SIBLINGS = 6
_HORIZONS = (0.3, 1.0, 3.0, 10.0, 30.0)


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
        layout, rng = chooser.layout, Random(f"walk {self.seed} {walk.number}")
        labelled = rng.sample(range(self.tasks), min(walk.labelled_steps, self.tasks))
        horizon, helpful = rng.choice(_HORIZONS), list[Errand]()

        def sample(step: int, cost: float, state: State) -> Sample:
            labels = tuple(chooser.lookaheads[robot].label(state) for robot in self.robots)
            return Sample(step, cost, tuple(layout.grounding.spell(state)), labels)

        state, samples = layout.start, [sample(-1, 0.0, layout.start)]
        for step, task in enumerate(draw_tasks(layout, self.team, self.tasks, "training", self.seed, walk.number)):
            sampler = _RandomErrands(chooser.errands(task.robot, layout.begin(task.robot, state)), rng, helpful)
            planner = Planner.COURTEOUS if step in labelled else Planner.MYOPIC
            decision = chooser.choose(state, task, Policy(planner, self.robots, horizon, sampler))
            if decision.candidates:
                state = decision.chosen.state
            if step in labelled:
                samples += [sample(step, candidate.cost, candidate.state) for candidate in decision.candidates]
        return samples


@dataclass(frozen=True)
class _RandomErrands:
    """A sampler that adds one errand after another to the best plan so far."""

    errands: Errands
    rng: Random
    helpful: list[Errand]  # those that lowered the future cost earlier in the walk

    def __call__(self, pool: Pool) -> None:
        tried: set[Errand] = set()
        while len(tried) < 3 * SIBLINGS and pool.solves < SIBLINGS - 1:
            best = pool.ranked()[0]
            if not (options := [errand for errand in self.errands.undone(best.end) if errand not in tried]):
                return
            tried.add(errand := self._draw(options, union(action.writes for action in best.plan)))
            goal = pool.narrowed(best).also(errand.literals)
            is_possible = pool.solver.lower_bound(best.end, errand.literals) < math.inf
            if is_possible and pool.layout.grounding.meets(goal, errand.edit(best.end)):
                candidate = pool.solve(goal, best.errands.also(errand.literals))
                before, after = pool.later([best.state, (candidate or best).state])
                if after < before:
                    self.helpful.append(errand)

    def _draw(self, options: Sequence[Errand], written: int) -> Errand:
        """Placements far outnumber the errands that matter most, so a kind is drawn first."""
        touched, allowed = self.errands.subjects(written), set(options)
        kinds = [
            options,
            [errand for errand in options if errand.subject in touched],
            [errand for errand in options if not errand.is_placement],
            [errand for errand in self.helpful if errand in allowed],
        ]
        return self.rng.choice(self.rng.choice([kind for kind in kinds if kind]))
