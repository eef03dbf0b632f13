"""The numbers that bound and tune a decision. Work is counted as in `search.config`."""

from typing import NamedTuple


class FocusedSampling(NamedTuple):
    cases: int = 8  # ways to meet the goal that are tried
    replanning_work: int = 4_000_000  # in a round. It pays for a few dozen things, the most wanted first
    follow_ups: int = 16  # errands of one kind in a round that each get a search of their own
    most_refills: int = 8  # in a row, where each adds a little
    kept_leads: int = 3  # of a round's leads, as candidates
    shortlist: int = 16  # subjects that stay in play after the first round
    rescored: int = 16  # leads in each later round: so many that did best before, and so many that are new
    least_return: float = 0.3  # of its price, that a gamble must save
    finalists: int = 3  # candidates that get a close look, besides the myopic plan


class Screening(NamedTuple):
    """Of many ends by their rough outlooks."""

    work: int = 1_500_000  # for the searches of a decision's first round,
    work_per_action: int = 1500  # and so much more for each ground action,
    most_work: int = 15_000_000  # up to about a fifth of a second. In a hotel, twice as much saved no more
    first_batch: int = 2  # of states, before anything is known of what one takes
    largest_batch: int = 128  # of states. The clock is read between batches
    caution: int = 3  # a batch may take so many times the work that the states before it suggest
    doubt: float = 0.25  # the share of the gap between two outlooks that may be due to plans that are not optimal


class FutureCosts(NamedTuple):
    most_known_tasks: int = 4096  # of one robot. Of more, a sample of this size stands for all
    most_unsampled_tasks: int = 256  # with no more than these, every state gets them all,
    sample: int = 64  # and otherwise so many, with those that name what the errand moves
    most_bearing_tasks: int = 32  # that name one thing. The sample has enough of a thing with more
    kept_forms: int = 16  # of the tasks' goals: one for each searcher
    failed_proofs: int = 3  # once so many more have failed than succeeded, the plans at hand stand
    failure_factor: int = 10  # times the dearest task, so that a failure stands out in any mean
    levels: int = 8  # into which a long-run value divides a number. Stored values rest on this and the next
    small_count: int = 12  # up to this, a whole number has a level for each value


SAMPLING = FocusedSampling()
SCREENING = Screening()
FUTURE_COSTS = FutureCosts()
