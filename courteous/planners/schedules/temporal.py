"""A schedule as a PDDL 2.1 domain, problem and timed plan, written through unified-planning.

Operators are ground, and so are predicates: `(at mug1 sink)` becomes `at_mug1_sink`. Three families are added.
`idle_C` says that class C is free. `option3_at_1500` says that option 3 stopped at that checkpoint, which is how
an interruption is expressed. `option3_done` lets the options that wait for it start. An option needs its
initiation set throughout, and takes effect at its end.
"""

from collections.abc import Hashable
from fractions import Fraction
from typing import Any

from unified_planning.io import PDDLWriter
from unified_planning.model import DurativeAction, EndTiming, Fluent, OpenTimeInterval, Problem, StartTiming
from unified_planning.plans import ActionInstance, TimeTriggeredPlan

from courteous.domains.ground.states import Condition, bits
from courteous.planners.schedules.operators import Operator, predecessors
from courteous.planners.schedules.options import TICKS
from courteous.planners.schedules.together import Together


class Temporal:
    """`problem` and `plan` are unified-planning's."""

    def __init__(self, together: Together) -> None:
        self._together, self._options = together, together.schedule.options
        self._waits = predecessors(self._options)
        self.problem: Any = Problem("schedule")
        self._fluents: dict[Hashable, Any] = {}
        timed = [
            (Fraction(each.start, TICKS), ActionInstance(self._action(number, each)), Fraction(each.duration, TICKS))
            for number, each in enumerate(together.schedule.operators)
        ]
        self.plan: Any = TimeTriggeredPlan(timed)
        closing = {option.task: number for number, option in enumerate(self._options)}
        for goal in [*self._literals(together.kept), *(self._checkpoint(number, None) for number in closing.values())]:
            self.problem.add_goal(goal)

    def files(self) -> dict[str, str]:
        writer = PDDLWriter(self.problem)
        files = {"domain.pddl": writer.get_domain(), "problem.pddl": writer.get_problem()}
        lines = (
            f"{float(start):.3f}: ({writer.get_pddl_name(instance.action)}) [{float(duration):.3f}]\n"
            for start, instance, duration in self.plan.timed_actions
        )
        return files | {"plan.txt": "".join(lines)}

    def _action(self, number: int, operator: Operator) -> Any:
        start, end = StartTiming(), EndTiming()
        action = DurativeAction(self._free_name(operator_name(number, operator)))
        action.set_fixed_duration(Fraction(operator.duration, TICKS))
        for index, resumes, stops in operator.members:
            option = self._options[index]
            taken = [self._checkpoint(index, resumes)]
            taken += [self._fluent(("idle", name), f"idle_{name}", True) for name in sorted(option.classes)]
            awaited = [self._checkpoint(earlier, None) for earlier in sorted(self._waits[index])]
            for condition in (*taken, *awaited, *self._literals(option.initiation)):
                action.add_condition(start, condition)
            for condition in self._literals(option.initiation):
                action.add_condition(OpenTimeInterval(start, end), condition)
            for fluent in taken:
                action.add_effect(start, fluent, False)
            is_done = stops == option.duration
            for fluent in (self._checkpoint(index, None if is_done else stops), *taken[1:]):
                action.add_effect(end, fluent, True)
            for atom in bits(option.writes if is_done else 0):
                action.add_effect(end, self._atom(atom), bool(option.add >> atom & 1))
        self.problem.add_action(action)
        return action

    def _literals(self, condition: Condition) -> list[Any]:
        return [*map(self._atom, bits(condition.true)), *(self._atom(atom).Not() for atom in bits(condition.false))]

    def _atom(self, atom: int) -> Any:
        name = "_".join(self._together.layout.grounding.atoms[atom])
        return self._fluent(atom, name, bool(self._together.start >> atom & 1))

    def _checkpoint(self, option: int, ticks: int | None) -> Any:
        """None stands for the option's end."""
        name = f"option{option}_done" if ticks is None else f"option{option}_at_{ticks}"
        return self._fluent((option, ticks), name, ticks == 0)

    def _fluent(self, key: Hashable, name: str, initially: bool) -> Any:
        if key not in self._fluents:
            fluent = self.problem.add_fluent(Fluent(self._free_name(name)), default_initial_value=initially)
            self._fluents[key] = fluent()
        return self._fluents[key]

    def _free_name(self, name: str) -> str:
        while self.problem.has_name(name):
            name += "_"
        return name


def operator_name(number: int, operator: Operator) -> str:
    return f"operator{number}_runs_{'_'.join(str(member.option) for member in operator.members)}"
