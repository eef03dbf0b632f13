"""From many plans for a task to the one that is best for the team."""

from courteous.planners.anticipation.chooser import Chooser, Decision, Policy

__all__ = ["Chooser", "Decision", "Policy"]
