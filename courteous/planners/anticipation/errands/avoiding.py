"""Other plans for the task, each of which does without one side effect. No later action may be able to mend that."""

from courteous.planners.anticipation.config import SAMPLING
from courteous.planners.anticipation.errands.leads import Lead, Round, planned


def leads(this_round: Round) -> list[Lead]:
    """In the first round only, and only for the side effects that no lead so far undoes."""
    if not this_round.is_first:
        return []
    pool, errands, base, *_ = this_round
    side_effects = (base.end ^ pool.start) & ~this_round.changed
    return planned(
        pool, errands, base, pool.start, (), errands.restoring(pool.start, side_effects), SAMPLING.follow_ups
    )
