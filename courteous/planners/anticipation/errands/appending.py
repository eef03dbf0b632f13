"""Errands that are run after the task. This finds those that take a tool, or that concern no thing."""

from collections.abc import Iterable

from courteous.planners.anticipation.candidates import Candidate, Pool
from courteous.planners.anticipation.config import SAMPLING
from courteous.planners.anticipation.errands.catalogue import Errand, Errands
from courteous.planners.anticipation.errands.leads import Lead, Round, planned


def leads(this_round: Round) -> list[Lead]:
    """Those that coming tasks want most, and that no lead so far sees to."""
    pool, errands, base, in_play, wants, *_ = this_round
    changed = this_round.changed
    wanted = (errand for errand in errands.wanted(base.end, wants) if errand.subject in in_play)
    left = (errand for errand in wanted if not errand.literals.atoms & changed)
    return appended(pool, errands, base, left, SAMPLING.follow_ups)


def appended(pool: Pool, errands: Errands, base: Candidate, wanted: Iterable[Errand], most: int) -> list[Lead]:
    return planned(pool, errands, base, base.end, base.plan, wanted, most)
