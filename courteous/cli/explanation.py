"""Why a decision's plan won, in lines for the user."""

from collections import Counter
from collections.abc import Iterator, Mapping
from functools import cache
from itertools import pairwise

from courteous.cli.display import table
from courteous.domains.grounding.states import Condition, union
from courteous.domains.pddl.atoms import spell
from courteous.planners.anticipation import Chooser, Decision, Policy
from courteous.planners.anticipation.candidates import Candidate
from courteous.planners.anticipation.errands.refills import refills
from courteous.planners.budget import Budget
from courteous.system.numerals import amount


class Explanation:
    def __init__(
        self, chooser: Chooser, robot: str, decision: Decision, myopic: Candidate, policy: Policy, budget: Budget
    ) -> None:
        self._chooser = chooser
        self._decision = decision
        self._myopic = myopic
        self._policy = policy
        self._budget = budget
        self._counted = policy.planner.counts(robot, policy.team)
        self._is_long_run = chooser.long_run(policy) is not None
        self._worth = cache(lambda state: chooser.worth(state, policy, budget))

        self._shown = {"chosen": decision.chosen}
        if len(decision.candidates) > 1 and decision.candidates[1].state != myopic.state:
            self._shown["runner-up"] = decision.candidates[1]
        if decision.chosen.state != myopic.state:
            self._shown["myopic"] = myopic
        self.futures = {name: chooser.future(each.state, policy.team, budget) for name, each in self._shown.items()}
        """For each plan that is shown, each robot's future cost."""
        self._inexact = chooser.inexact

    def lines(self) -> Iterator[str]:
        rows = self._rows()
        yield f"{self._policy.planner}: best of {len(self._decision.candidates)}, {self._rule()}"
        if self._policy.long_run and not self._is_long_run:
            yield "note: the long-run value was learnt in other layouts, or for another failure_cost"

        if "myopic" in self._shown:
            yield from self._errands()
        elif self._counted and not self._budget.is_cut_short:
            yield "the cheapest plan is also the best in the long run"

        yield table(rows)
        for name, candidate in self._shown.items():
            if candidate.state != self._myopic.state:
                yield f"{name}, unlike myopic, leaves {self._difference(candidate, self._myopic)}"

        if self._budget.is_cut_short:
            yield "note: the time limit cut the search short, and this is the best so far"
        if self._inexact:
            yield f"note: lookahead met {self._inexact} tasks whose cost it could not prove"

    def _rule(self) -> str:
        if self._is_long_run:
            return "by the long-run value"
        source = "lookahead" if self._chooser.looks_ahead else "estimators"
        return f"at horizon {self._policy.horizon / self._policy.work_weight:.3g}, by {source}"

    def _rows(self) -> list[list[str]]:
        rows = [["plan", "now", *(f"{robot} later" for robot in self._policy.team), "total"]]
        for name, candidate in self._shown.items():
            worth = self._worth(candidate.state) if self._counted or self._is_long_run else {}
            total = candidate.cost + sum(worth[robot] for robot in self._counted) / self._policy.work_weight
            later = worth if self._is_long_run else self.futures[name]
            rows.append([name, *map(amount, (candidate.cost, *later.values(), total))])
        return rows

    def _errands(self) -> Iterator[str]:
        saved = {robot: self.futures["myopic"][robot] - cost for robot, cost in self.futures["chosen"].items()}
        yield f"pays {amount(self._decision.extra)} extra now; saves on each next task: {_by_robot(saved)}"
        for before, after in pairwise(_lineage(self._decision.chosen, self._myopic)):
            price = round(after.cost - before.cost, 9)
            if after.state != before.state:
                old = self._worth(before.state)
                new = self._worth(after.state)
                gains = _by_robot({robot: round(old[robot] - new[robot], 9) for robot in self._counted})
                yield f"errand {self._errand(after, before)}: costs {amount(price)}; expected to save {gains}"
            elif price:
                yield f"planned together, the errands cost {amount(-price)} less"

    def _errand(self, candidate: Candidate, other: Candidate) -> str:
        """A number says little of what is done, so an action that refills it is named too."""
        layout = self._chooser.layout
        actions = layout.grounding.actions
        refilling = {actions[row].call for rows in refills(layout, actions).values() for row in rows}
        added = Counter(action.call for action in candidate.plan) - Counter(action.call for action in other.plan)
        named = [spell(call) for call in added if call in refilling]
        difference = self._difference(candidate, other)
        return f"{', '.join(named)}, for {difference}" if named else difference

    def _difference(self, candidate: Candidate, other: Candidate) -> str:
        """A thing's new place implies that it left the old one."""
        layout = self._chooser.layout
        grounding = layout.grounding
        differing = candidate.state ^ other.state
        numbers = union(atoms for atoms in grounding.numbers.values() if atoms & differing)
        differing &= ~numbers
        left = differing & ~candidate.state & union(layout.places.values())
        literals = grounding.spell_condition(Condition.of(candidate.state, differing & ~left or differing))
        return " ".join([*literals, *grounding.spell(candidate.state & numbers)])


def _by_robot(amounts: Mapping[str, float]) -> str:
    return ", ".join(f"{robot} {amount(value)}" for robot, value in amounts.items())


def _lineage(candidate: Candidate, myopic: Candidate) -> list[Candidate]:
    """From the myopic plan to this one, an errand at a time."""
    earlier = _lineage(candidate.parent, myopic) if candidate.parent else [myopic]
    return [*earlier, candidate]
