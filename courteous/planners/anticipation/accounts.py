"""What each errand of a chosen plan costs and saves, in figures that add up to its lead over the myopic plan."""

from collections import Counter
from collections.abc import Iterator, Mapping
from itertools import pairwise
from typing import NamedTuple

from courteous.domains.grounding.states import Condition, union
from courteous.domains.pddl.atoms import spell
from courteous.domains.scenarios.layout import Layout
from courteous.planners.anticipation.candidates import Candidate
from courteous.planners.anticipation.chooser import Chooser
from courteous.planners.anticipation.rule import Decision


class Item(NamedTuple):
    change: str  # what it leaves otherwise. It is empty for a cheaper plan to the same end
    cost: float
    saves: Mapping[str, float]  # by robot. It is empty if the time ran out first
    averts_failure: bool


def itemised(chooser: Chooser, decision: Decision) -> Iterator[Item]:
    """The errands in the order in which they were added. Each is judged with those before it in place."""
    if decision.myopic is None:
        return
    for before, after in pairwise(_milestones(chooser.layout, decision, decision.myopic)):
        cost = round(after.cost - before.cost, 9)
        old = decision.outlooks.get(before.state)
        new = decision.outlooks.get(after.state)
        if after.state == before.state:
            if cost:
                yield Item("", cost, {}, averts_failure=False)
        elif old and new:
            shares = zip(decision.robots, old.shares, new.shares, strict=True)
            saves = {robot: round(then - now, 9) + 0.0 for robot, then, now in shares}
            yield Item(_errand(chooser, after, before), cost, saves, averts_failure=new.risk < old.risk)
        else:
            yield Item(_errand(chooser, after, before), cost, {}, averts_failure=False)


def difference(layout: Layout, candidate: Candidate, other: Candidate) -> str:
    """What one leaves and the other does not. A thing's new place implies that it left the old one."""
    grounding = layout.grounding
    differing = candidate.state ^ other.state
    numbers = union(atoms for atoms in grounding.numbers.values() if atoms & differing)
    differing &= ~numbers
    left = differing & ~candidate.state & union(layout.places.values())
    literals = grounding.spell_condition(Condition.of(candidate.state, differing & ~left or differing))
    return " ".join([*literals, *grounding.spell(candidate.state & numbers)])


def _milestones(layout: Layout, decision: Decision, myopic: Candidate) -> list[Candidate]:
    """The plans that the chosen one grew from, without those whose changes it does not keep."""
    chosen = decision.chosen
    if chosen.state == myopic.state:
        return [myopic, chosen]
    unwanted = ~layout.grounding.numeric & ~(chosen.state ^ myopic.state)
    milestones = [chosen]
    earlier = chosen.parent
    while earlier:
        # It may differ from the myopic plan only where the next milestone does, and so in the same way.
        is_on_the_way = not (earlier.state ^ myopic.state) & unwanted
        if is_on_the_way and earlier.state != myopic.state and earlier.state in decision.outlooks:
            milestones.append(earlier)
            unwanted = ~layout.grounding.numeric & ~(earlier.state ^ myopic.state)
        earlier = earlier.parent
    return [myopic, *reversed(milestones)]


def _errand(chooser: Chooser, candidate: Candidate, other: Candidate) -> str:
    """A number says little of what is done, so an action that refills it is named too."""
    layout = chooser.layout
    refills = chooser.errands(layout.robots[0], layout.start).refills(layout.grounding.actions)
    refilling = {action.call for actions in refills.values() for action in actions}
    added = Counter(action.call for action in candidate.plan) - Counter(action.call for action in other.plan)
    named = [spell(call) for call in added if call in refilling]
    change = difference(layout, candidate, other)
    return f"{', '.join(named)}, for {change}" if named else change
