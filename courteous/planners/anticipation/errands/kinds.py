"""The kinds of errand that focused sampling looks for, after those of `replanning`, in this order."""

from courteous.planners.anticipation.errands import appending, avoiding, refilling
from courteous.planners.anticipation.errands.leads import ErrandKind

KINDS: tuple[ErrandKind, ...] = (
    appending.leads,
    refilling.leads,
    avoiding.leads,
)
