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


class Episodes(NamedTuple):
    """Of the simulation to which a long-run value is fitted."""

    copies: int = 5  # other ends with which each state on the way is paired
    all_tasks: int = 12  # with no more than these, every pair gets them all;
    drawn_tasks: int = 3  # otherwise, so many of those that the difference bears on, and so many of the rest
    best_candidates: int = 20  # that are kept of one decision, by the value so far,
    other_candidates: int = 8  # and at random, since the value will change
    straying: float = 0.15  # how often a sequence goes on from a random end, to meet states that it would avoid
    enough_work: int = 60_000_000  # with less done, an episode runs another sequence,
    further_sequences: int = 4  # up to so many
    most_work: int = 400_000_000  # at which an episode adds no more pairs
    decision_work: int = 50_000  # what Python spends on a decision, in the units of searches,
    end_work: int = 500  # and on each end,
    network_work: int = 2000  # and on one network's estimate of it


class ValueIteration(NamedTuple):
    sweeps: int = 120  # several times the length of a sequence, so that the values settle
    step: float = 0.7  # of the way to each sweep's fit. A selfish team's values need not converge without it
    unexplained_share: float = 0.01  # of the variance in future costs, that a table may miss and still stand for them


WALKS = Walks()
DESCENT = Descent()
FIT = FitCheck()
EPISODES = Episodes()
VALUE_ITERATION = ValueIteration()
