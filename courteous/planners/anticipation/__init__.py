"""From many plans for a task to the one that is best for the team."""

from courteous.planners.anticipation.chooser import Chooser, Policy
from courteous.planners.anticipation.rule import Decision

__all__ = ["Chooser", "Decision", "Policy"]
