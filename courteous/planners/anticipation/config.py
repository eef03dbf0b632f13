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
    few_things: int = 5  # where no more can be moved, one search varies them all at once,
    rearranging_work: int = 300_000  # with so much work,
    nodes: tuple[int, int] = (1200, 2500)  # for at least and at most so many nodes
    rearrangements: int = 150  # the cheapest so many ends that it gives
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
    kept_starts: int = 256  # since a decision asks about its best ends several times
    failed_proofs: int = 3  # once so many more have failed than succeeded, the plans at hand stand
    failure_factor: int = 10  # times the dearest task, so that a failure stands out in any mean
    levels: int = 8  # into which a long-run value divides a number. Stored values rest on this and the next
    small_count: int = 12  # up to this, a whole number has a level for each value


class LongRunFit(NamedTuple):
    """Of the value that each decision fits."""

    discount: float = 0.9  # for each task further on
    trust: float = 0.9  # in all beyond the next task, since a courteous team would mend some of it for less
    refits: int = 2  # of the weight on future costs, where those of the followers are known
    ridge: float = 0.05  # in rows. It is small, since a condition is often met in one row only
    sweeps: int = 3  # times the number of tasks that the discount looks ahead
    most_unsampled_tasks: int = 32  # of the whole team. With no more than these, every row gets them all,
    sample: int = 24  # and otherwise so many
    hope: float = 3.0  # until the fit, an errand may be worth so many times what it saves the next task
    ends: int = 12  # of the first round's, that become rows,
    first_followers: int = 8  # with so many states that tasks lead to from there,
    last_followers: int = 16  # and so many more for the finalists
    doubt: float = 0.4  # the share of a gap between outlooks that those may change, where no task is likely
    least_visits: float = 0.07  # that a follower must expect from them to become a row
    least_rows: int = 12  # where the work pays for fewer, the finalists get none
    conditions_per_row: float = 1.8  # with more, the value looks less far ahead
    batch: int = 8  # followers that are chosen together
    work_share: float = 0.3  # of screening's allowance, which each of the two stages may spend
    follower_share: float = 0.3  # of a stage's work, which its ends leave to followers
    follower_work: int = 300  # what Python spends on one follower, in the units of searches


class KnownTaskLimits(NamedTuple):
    most: int = 8  # that a decision looks at
    work: int = 20_000_000  # for planning them with errands


KNOWN_TASKS = KnownTaskLimits()
LONG_RUN = LongRunFit()
SAMPLING = FocusedSampling()
SCREENING = Screening()
FUTURE_COSTS = FutureCosts()
