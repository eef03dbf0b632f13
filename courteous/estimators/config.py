"""The numbers that bound and tune learning. Work is counted as in `planners.search.config`."""

from typing import NamedTuple


class Walks(NamedTuple):
    siblings: int = 6  # end states of one task that are labelled together
    tries_per_sibling: int = 3  # since a random errand may be impossible, or end as another did
    # One is drawn for each walk, so that the data has both tidy states and untidy ones
    horizons: tuple[float, ...] = (0.3, 1.0, 3.0, 10.0, 30.0)
    barren_walks: int = 24  # in a row that find no new state, after which there are taken to be no more
    walks_per_batch: int = 4  # of one layout, whose caches they share


class Descent(NamedTuple):
    held_out: int = 8  # one layout or sequence in so many
    usual_cost: float = 1.5  # times the median layout's. A dearer layout's errors are scaled down to that
    sets_per_piece: int = 4  # of siblings, all from one layout, which is encoded once for them
    pieces_per_batch: int = 6  # so a step sees about 140 states, of several layouts
    level_weight: float = 0.1  # in the loss, beside 1 for differences between siblings, which decide plans
    learning_rate: float = 3e-3  # at the peak of the one cycle
    least_steps: int = 25  # in an epoch; a small dataset is gone through several times
    ridge: float = 1e-5  # of the linear baseline, relative to its features' size: just enough to be solvable


class FitCheck(NamedTuple):
    tasks: int = 4  # whose siblings are solved, which makes about 25 states
    slack: float = 3.0  # how many times its own held-out error an estimator may err,
    level_range: tuple[float, float] = (0.2, 1.0)  # within these shares of the true cost
    differences: float = 0.5  # the share of the differences between siblings that it may always miss
    noise: float = 0.03  # of the true cost, in quick plans


class PolicyIteration(NamedTuple):
    """Of the long-run value that `tune` stores."""

    rows: int = 30  # that a round adds,
    steps: int = 1000  # in at most so many tasks
    growth: float = 0.1  # the policy is improved whenever the rows have grown by this share
    straying: float = 0.1  # how often a sequence goes on from an end that was passed over
    round_work: int = 150_000_000  # after which a round adds no more, which is a few seconds
    options: int = 150  # the most promising so many ends of each task are kept
    near_misses: int = 4  # of a task's ends, the best so many are likelier to become rows than the rest
    improvements: int = 3  # of the policy, each time
    hope: float = 5.0  # an end is kept if it may save so many times what the next task costs
    own_layouts: int = 4  # with more, a horizon is learnt in so many, and serves all


WALKS = Walks()
DESCENT = Descent()
FIT = FitCheck()
POLICY_ITERATION = PolicyIteration()
