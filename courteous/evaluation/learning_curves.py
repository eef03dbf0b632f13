"""Planning and learning under each scheme, for an MDP whose every step earns -1, undiscounted."""

import io
import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import LogFormatter
from numpy.typing import NDArray

from courteous.planners.markov import (
    AugmentedMDP,
    Scheme,
    decision_process,
    discounted_model,
    policy_values,
    q_learning,
    value_iteration,
)
from courteous.planners.markov.augmented import Vector
from courteous.planners.markov.mdp import S


@dataclass(frozen=True, eq=False)
class Study:
    """Expected steps are exact, and count from the start."""

    scheme: Scheme
    optimal_steps: float
    planning_seconds: float
    """For the multi-option models and value iteration."""
    learnt_steps: Vector
    """Of each seed's final greedy policy; infinite if it can loop for ever."""
    episode_steps: NDArray[np.int64]
    """A row for each seed, and a column for each episode."""


def study(
    augmented: AugmentedMDP[S], scheme: Scheme, seeds: Iterable[int], episodes: int, exploring_starts: int
) -> Study:
    began = time.perf_counter()
    smdp = decision_process(augmented, scheme)
    model = discounted_model(smdp)
    optimal_steps = -value_iteration(smdp, model).value(augmented.mdp.start)
    seconds = time.perf_counter() - began

    runs = [q_learning(smdp, episodes, seed, exploring_starts=exploring_starts) for seed in seeds]
    start = smdp.number(augmented.mdp.start)
    learnt_steps = np.nan_to_num([-policy_values(run.policy, model)[start] for run in runs], nan=np.inf)
    return Study(scheme, optimal_steps, seconds, learnt_steps, np.array([run.steps for run in runs]))


def binned(episode_steps: NDArray[np.int64], bins: int = 40) -> tuple[Vector, Vector]:
    """Middle episodes, counted from 1, and each seed's mean steps, in bins that widen geometrically."""
    edges = np.unique(np.geomspace(1, episode_steps.shape[1] + 1, bins + 1).round().astype(int))
    means = np.add.reduceat(episode_steps, edges[:-1] - 1, axis=1) / np.diff(edges)
    return (edges[:-1] + edges[1:] - 1) / 2, means


def plot(studies: Sequence[Study]) -> bytes:
    """The learning curves, as a PNG."""
    figure = Figure(figsize=(8, 4.8), layout="constrained")
    axes = figure.subplots()
    for number, each in enumerate(studies):
        colour = f"C{number}"
        episodes, means = binned(each.episode_steps)
        label = f"{each.scheme} (optimum {each.optimal_steps:.2f})"
        axes.plot(episodes, means.mean(axis=0), color=colour, label=label)
        axes.fill_between(episodes, means.min(axis=0), means.max(axis=0), color=colour, alpha=0.15, lw=0)
        # Dashes are staggered, so that optima which coincide both show.
        axes.axhline(each.optimal_steps, color=colour, linestyle=(4 * number, (3, 5)), linewidth=1)
    axes.set(xscale="log", yscale="log", xlabel="episode", ylabel="steps to the goal, exploration included")
    axes.set_title(f"SMDP Q-learning: mean and range over {len(studies[0].episode_steps)} seeds")
    axes.yaxis.set_major_formatter(LogFormatter())
    axes.yaxis.set_minor_formatter(LogFormatter(minor_thresholds=(3, 1)))
    axes.legend(frameon=False)
    image = io.BytesIO()
    figure.savefig(image, format="png", dpi=120)
    return image.getvalue()
