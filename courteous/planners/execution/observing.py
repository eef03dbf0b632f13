"""What an observation means for the plans under way."""

from collections.abc import Iterable

from courteous.domains.grounding.states import State
from courteous.domains.pddl.atoms import Atom, bind, is_reading, measured, unspell
from courteous.domains.pddl.model import TRUE, Update
from courteous.planners.anticipation.parts import Parts
from courteous.planners.execution.execution import Execution
from courteous.planners.execution.monitor import ExecutionMonitor
from courteous.planners.execution.readings import with_reading


def in_passing(execution: Execution) -> set[tuple[Atom, bool]]:
    """The atoms that the running actions have changed at their start, each with its value meanwhile.

    To see one of those is no news. The state takes in an action's effects all at once, when it is reported.
    """
    problem = execution.monitor.layout.problem
    found = set()
    for pending in execution.ledger.plans:
        for call in map(unspell, pending.plan[pending.executed : pending.released]):
            schema = problem.schema(call[0])
            for variables, condition, literal in schema.timing.changes[0] if schema.timing else ():
                if not variables and condition == TRUE and not isinstance(literal, Update):
                    found.add((bind(literal.atom, schema.binding(call)), literal.positive))
    return found


def having_observed(
    execution: Execution, monitor: ExecutionMonitor, parts: Parts, state: State, names: Iterable[str]
) -> Execution:
    """`state` is the world as it is now known, in the layout of `monitor` and `parts`. `names` are the report's own."""
    before = set(execution.monitor.layout.grounding.spell(execution.state))
    after = set(monitor.layout.grounding.spell(state))

    # What only follows for a robot, such as a free hand, is no sign of how far it has got.
    unseen = monitor.layout.fleet.members.difference(names)
    added = {atom for atom in after - before if unseen.isdisjoint(unspell(atom))}
    removed = {atom for atom in before - after if unseen.isdisjoint(unspell(atom))}
    ledger = execution.ledger
    ledger = ledger.but(plans=tuple(each.having_seen(added, removed) for each in ledger.plans))

    for atom in filter(is_reading, map(unspell, sorted(after - before))):
        ledger = with_reading(ledger, execution.monitor, execution.prospect, *measured(atom))

    # Telemetry comes all the time, and a small change in a number is no reason to plan again.
    is_same_site = monitor is execution.monitor
    if not is_same_site or parts.coarse(state) != parts.coarse(execution.state):
        ledger = ledger.after_news(is_observation=True)
    return Execution.of(monitor, state, ledger)
