"""Why a decision's plan won, in lines for the user. Every figure is one by which the candidates were ranked."""

from collections.abc import Iterator

from courteous.planners.anticipation import Chooser, Decision, Policy
from courteous.planners.anticipation.accounts import Item, difference, itemised
from courteous.planners.anticipation.candidates import Candidate
from courteous.planners.anticipation.config import KNOWN_TASKS
from courteous.system.numerals import addend
from courteous.system.tables import table


def explanation(chooser: Chooser, decision: Decision, myopic: Candidate, policy: Policy) -> Iterator[str]:
    shown = {"chosen": decision.chosen}
    if len(decision.candidates) > 1 and decision.candidates[1].state != myopic.state:
        shown["runner-up"] = decision.candidates[1]
    if decision.chosen.state != myopic.state:
        shown["myopic"] = myopic

    if not decision.robots:
        yield f"{policy.planner}: the cheapest plan, since no robot's future counts"
        return
    yield f"{policy.planner}: best of {len(decision.candidates)}, {_rule(chooser, policy)}"
    if policy.long_run and not chooser.long_run(policy):
        yield "note: the tuned value was learnt in other layouts, or for another failure_cost"

    heading = ["plan", "now", *(f"{robot} later" for robot in decision.robots), "total"]
    yield table([heading, *([name, *_figures(decision, candidate)] for name, candidate in shown.items())])
    if "myopic" in shown:
        yield from map(_errand, itemised(chooser, decision))
    else:
        yield "no errand that was tried saves more than it costs"
    if "runner-up" in shown:
        yield f"the runner-up, unlike myopic, leaves {difference(chooser.layout, shown['runner-up'], myopic)}"


def _rule(chooser: Chooser, policy: Policy) -> str:
    source = "lookahead" if chooser.looks_ahead and not policy.estimator else "estimators"
    if chooser.long_run(policy):
        rule = "by the tuned long-run value"
    elif policy.horizon is None:
        rule = f"by the long-run value, from {source}"
    else:
        rule = f"at horizon {policy.horizon:.3g}, by {source}"
    known = min(len(policy.upcoming), KNOWN_TASKS.most)
    if known:
        rule = f"by the {'next task' if known == 1 else f'next {known} tasks'}, and after that {rule}"
    return rule if policy.work_weight == 1 else f"{rule}; later costs count {1 / policy.work_weight:.3g} times"


def _figures(decision: Decision, candidate: Candidate) -> list[str]:
    outlook = decision.outlooks.get(candidate.state)
    if outlook is None:
        return [addend(candidate.cost), *["unknown"] * (len(decision.robots) + 1)]
    return list(map(addend, (candidate.cost, *outlook.shares, candidate.cost + outlook.later)))


def _errand(item: Item) -> str:
    if not item.change:
        return f"planned together, the errands cost {addend(-item.cost)} less"
    line = f"errand {item.change}: costs {addend(item.cost)}"
    if item.saves:
        by_robot = ", ".join(f"{robot} {addend(saving)}" for robot, saving in item.saves.items())
        line += f"; expected to save {addend(sum(item.saves.values()))} ({by_robot})"
    return f"{line}; without it, a coming task has no plan" if item.averts_failure else line
