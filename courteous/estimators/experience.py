"""What the long-run value is fitted to: pairs of states that differ in one thing, and the ways on from each.

Both states of a pair are ends of real plans, and both get the same next tasks, so little but their difference is left
in the difference of their targets. Candidates are kept with their costs, so that fitting needs no more planning.
"""

import itertools
import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from random import Random
from typing import NamedTuple

import numpy as np

from courteous.domains.grounding.states import Goal, State, union
from courteous.domains.scenarios.sequences import draw_tasks
from courteous.domains.scenarios.tasks import Task
from courteous.estimators.config import EPISODES
from courteous.planners.anticipation import Chooser, Policy
from courteous.planners.anticipation.candidates import Pool, total
from courteous.planners.anticipation.choosers import Choosers
from courteous.planners.anticipation.sampling import FocusedSampler
from courteous.planners.budget import Budget
from courteous.planners.settings import SamplingSettings
from courteous.system.arrays import Floats

Difference = tuple[list[int], list[int], list[float]]
"""From one state to another: the conditions gained and lost, and what each robot's future cost rises by."""


class Choice(NamedTuple):
    """One task from one state."""

    robot: int
    costs: list[float]
    changes: list[Difference]


class Pair(NamedTuple):
    change: Difference
    offsets: list[float]  # by robot, an exact part of the difference in its next task's cost
    choices: list[tuple[int, float]]  # the rest of the target's difference is their sum, each with this factor


class Experience(NamedTuple):
    conditions: list[tuple[str, str]]  # each is a part, and its true atoms
    choices: list[Choice]
    pairs: list[Pair]
    work: float  # of a decision


class Episode(NamedTuple):
    policy: Policy
    layout_name: str
    number: int


@dataclass(frozen=True)
class Simulator:
    choosers: Choosers
    tasks: int
    seed: int

    def __call__(self, episode: Episode) -> Experience:
        chooser = self.choosers[episode.layout_name]
        team = episode.policy.team
        recorder = _Recorder(chooser, episode.policy, Random(f"experience {self.seed} {episode.number}"))
        for number in itertools.count():
            sequence = -1 - episode.number - 1000 * number  # below those of `data`, and apart from other episodes'
            siblings = recorder.run(draw_tasks(chooser.layout, team, self.tasks, "training", self.seed, sequence))
            for ends in recorder.rng.sample(siblings, len(siblings)):
                if recorder.work < EPISODES.most_work or not recorder.pairs:
                    recorder.add_pairs(ends)
            if recorder.work >= EPISODES.enough_work or number == EPISODES.further_sequences:
                break
        return Experience(recorder.names, recorder.choices, recorder.pairs, recorder.work / recorder.decisions)


class _Recorder:
    def __init__(self, chooser: Chooser, policy: Policy, rng: Random) -> None:
        self._chooser = chooser
        self._policy = policy
        self.rng = rng
        self.names: list[tuple[str, str]] = []
        self.choices: list[Choice] = []
        self.pairs: list[Pair] = []
        self.work = self.decisions = 0
        self._numbers: dict[tuple[str, int], int] = {}
        self._asked: dict[tuple[State, int], int] = {}
        self._met: Counter[int] = Counter()
        comings = [chooser.lookaheads[name].coming for name in policy.team]
        self._tasks = [
            (robot, own.tasks[number]) for robot, own in enumerate(comings) for number in own.sample.tolist()
        ]
        self._chances = np.concatenate([own.sample_weights[own.sample] for own in comings]) / len(policy.team)
        self._named = [_atoms(chooser.layout.grounding.goal(task.formula)) for _, task in self._tasks]

    def run(self, tasks: Sequence[Task]) -> list[dict[State, float]]:
        """The ends of each task that has a plan."""
        state = self._chooser.layout.start
        siblings = []
        for task in tasks:
            ends = self.ends(state, task)
            if not ends:
                continue
            siblings.append(ends)
            is_straying = self.rng.random() < EPISODES.straying
            state = self.rng.choice(list(ends)) if is_straying else next(iter(ends))
        return siblings

    def ends(self, state: State, task: Task) -> dict[State, float]:
        """The states that a decision weighs, best first, with their costs. None is riskier than the best."""
        chooser = self._chooser
        pools: list[Pool] = []
        settings = self._policy.sampling
        assert isinstance(settings, SamplingSettings)

        def sample(pool: Pool) -> None:
            pools.append(pool)
            FocusedSampler(chooser.errands(task.robot, pool.start), settings)(pool)

        budget = chooser.budget()
        chooser.choose(state, task, self._policy._replace(sampling=sample, is_hasty=True), budget)
        self.work += budget.work + EPISODES.decision_work
        self.decisions += 1
        if not pools:
            return {}

        [pool] = pools
        costs = pool.weighed | {each.state: each.cost for each in pool.scored()}
        networks = 0 if chooser.looks_ahead else len(self._policy.team)
        self.work += len(costs) * (EPISODES.end_work + EPISODES.network_work * networks)
        ranks = sorted((total(cost, pool.forecast.known[end]), cost, end) for end, cost in costs.items())
        least_risk = min((risk for (risk, _), _, _ in ranks), default=0.0)
        return {end: cost for (risk, _), cost, end in ranks if risk == least_risk}

    def add_pairs(self, ends: Mapping[State, float]) -> None:
        """The best end, with the cheapest, the dearest, and those that differ a little in ways that were met least."""
        state, *siblings = ends

        def rarity(other: State) -> tuple[bool, float]:
            gained = self._conditions(other, state)
            return len(gained) > 2, min(map(self._met.__getitem__, gained), default=math.inf) + 2 * self.rng.random()

        copies = list({min(ends, key=ends.__getitem__), max(ends, key=ends.__getitem__)} - {state})
        while len(copies) < min(EPISODES.copies, len(siblings)):
            copies.append(min((each for each in siblings if each not in copies), key=rarity))
            self._met.update(self._conditions(copies[-1], state))
        here, *there = self._task_costs([state, *copies])
        others = self.rng.choices(range(len(self._tasks)), self._chances.tolist(), k=EPISODES.drawn_tasks)
        for copy, change, costs in zip(copies, self._changes(state, copies), there, strict=True):
            exact = self._chances * (costs - here)
            choices = []
            offsets = [0.0] * len(self._policy.team)
            for number, (robot, _) in enumerate(self._tasks):
                offsets[robot] += exact[number]
            for number, factor in self._drawn(state ^ copy, costs != here, others):
                offsets[self._tasks[number][0]] -= factor * (costs[number] - here[number])
                choices += [(self._choice(copy, number), factor), (self._choice(state, number), -factor)]
            self.pairs.append(Pair(change, offsets, choices))

    def _drawn(self, changed: int, differs: Sequence[bool], others: Sequence[int]) -> list[tuple[int, float]]:
        """Tasks with factors that stand for all. `others` are shared by a state's pairs, and so is their planning."""
        chances = self._chances.tolist()
        if len(chances) <= EPISODES.all_tasks:
            return list(enumerate(chances))
        about = union(mask for mask in self._chooser.parts.masks.values() if mask & changed)
        bearing = [n for n, named in enumerate(self._named) if differs[n] or named & about]
        rest = [n for n in others if n not in bearing]
        if len(bearing) <= EPISODES.drawn_tasks:
            drawn = [(n, chances[n]) for n in bearing]
        else:
            weights = [chances[n] for n in bearing]
            drawn = [
                (n, sum(weights) / EPISODES.drawn_tasks)
                for n in self.rng.choices(bearing, weights, k=EPISODES.drawn_tasks)
            ]
        return drawn + [(n, (1 - sum(factor for _, factor in drawn)) / len(rest)) for n in rest]

    def _choice(self, state: State, number: int) -> int:
        if (state, number) not in self._asked:
            robot, task = self._tasks[number]
            ends = self.ends(state, task) or {state: self._chooser.failure_cost}
            ranked = list(ends)
            kept = {*ranked[: EPISODES.best_candidates], min(ranked, key=ends.__getitem__)}
            kept |= set(self.rng.sample(ranked, min(EPISODES.other_candidates, len(ranked))))
            ranked = [end for end in ranked if end in kept]
            self._asked[state, number] = len(self.choices)
            self.choices.append(Choice(robot, [ends[end] for end in ranked], self._changes(state, ranked)))
        return self._asked[state, number]

    def _task_costs(self, states: Sequence[State]) -> Floats:
        comings = (self._chooser.lookaheads[robot].coming for robot in self._policy.team)
        costs = np.hstack(
            [own.plan_sample(states, states[0], Budget(), corrects=False).costs[:, own.sample] for own in comings]
        )
        return np.where(np.isinf(costs), self._chooser.failure_cost, costs)

    def _changes(self, state: State, others: Sequence[State]) -> list[Difference]:
        budget = Budget()
        futures = np.array(
            [self._chooser.rough_future(robot, [state, *others], budget) for robot in self._policy.team]
        ).T
        self.work += budget.work + EPISODES.end_work * len(others)
        rises = (futures[1:] - futures[0]).tolist()
        return [
            (self._conditions(other, state), self._conditions(state, other), rise)
            for other, rise in zip(others, rises, strict=True)
        ]

    def _conditions(self, state: State, other: State) -> list[int]:
        """The numbers of those of `state` that `other` lacks."""
        parts = self._chooser.parts
        numbers = []
        state = parts.coarse(state)
        changed = state ^ parts.coarse(other)
        for name, mask in parts.masks.items():
            if mask & changed:
                key = (name, state & mask)
                if key not in self._numbers:
                    self._numbers[key] = len(self.names)
                    self.names.append((name, parts.spell(state & mask)))
                numbers.append(self._numbers[key])
        return numbers


def _atoms(goal: Goal) -> int:
    return union(case.atoms for case in goal.cases)
