"""Compiles a schedule of concurrent options to durative operators: a PDDL 2.1 domain, problem and timed plan.

Operators are ground, and so are predicates: `(at mug1 sink)` becomes `at_mug1_sink`. Three families are added.
`idle_C` says that class C is free. `option3_at_1500` says that option 3 stopped at that checkpoint, which is how
an interruption is expressed. `option3_done` lets the options that wait for it start. An option needs its
initiation set throughout, and takes effect at its end. Numbers are left out, and so are atoms that timed literals
change: the order and the times of the options settle them.
"""

import re
from collections.abc import Hashable, Iterable

from courteous.domains.grounding.states import Condition, bits
from courteous.planners.scheduling.operators import Operator, predecessors
from courteous.planners.scheduling.options import TICKS
from courteous.planners.scheduling.read_write_sets import ReadWriteSets
from courteous.planners.scheduling.team_schedule import TeamSchedule
from courteous.planners.scheduling.windows import Windows

_RESERVED = """all always and assign at decrease either end exists forall imply increase maximize minimize not number
    object or over preference sometime start total-cost total-time when within"""


class DurativeCompiler:
    def __init__(self, team: TeamSchedule) -> None:
        self._team = team
        self._options = team.schedule.options
        self._waits = predecessors(self._options)
        grounding = team.layout.grounding
        self._plain = ~grounding.numeric & ~Windows(grounding, ReadWriteSets(grounding)).atoms
        self._predicates: dict[Hashable, str] = {}
        self._init: list[str] = []
        self._names = set(_RESERVED.split())

    def files(self) -> dict[str, str]:
        operators = {operator_name(number, each): each for number, each in enumerate(self._team.schedule.operators)}
        actions = [self._action(name, operator) for name, operator in operators.items()]
        closings = (number for number, option in enumerate(self._options) if not option.plan)
        goals = [*self._literals(self._team.kept), *(self._checkpoint(number, None) for number in closings)]
        requirements = "(:requirements :strips :negative-preconditions :durative-actions)"
        domain = [requirements, _listed(":predicates", self._predicates.values()), *actions]
        problem = [
            "(:domain schedule-domain)",
            _listed(":init", self._init),
            f"(:goal {_listed('and', goals)})",
            "(:metric minimize (total-time))",
        ]
        plan = (
            f"{each.start / TICKS:.3f}: ({name}) [{each.duration / TICKS:.3f}]\n" for name, each in operators.items()
        )
        return {
            "domain.pddl": "\n  ".join(["(define (domain schedule-domain)", *domain]) + ")\n",
            "problem.pddl": "\n  ".join(["(define (problem schedule-problem)", *problem]) + ")\n",
            "plan.txt": "".join(plan),
        }

    def _action(self, name: str, operator: Operator) -> str:
        conditions: list[str] = []
        effects: list[str] = []
        for index, resumes, stops in operator.members:
            option = self._options[index]
            is_done = stops == self._options[index].duration
            classes = [self._predicate(("idle", robot), f"idle_{robot}", True) for robot in sorted(option.classes)]
            taken = [self._checkpoint(index, resumes), *classes]
            needs = self._literals(option.initiation)
            awaited = [self._checkpoint(earlier, None) for earlier in sorted(self._waits[index])]
            results = self._literals(Condition(option.add, option.delete)) if is_done else []
            reached = self._checkpoint(index, None if is_done else stops)
            conditions += [f"(at start {each})" for each in (*taken, *awaited, *needs)]
            conditions += [f"(over all {each})" for each in needs]
            effects += [f"(at start (not {each}))" for each in taken]
            effects += [f"(at end {each})" for each in (reached, *classes, *results)]
        return (
            f"(:durative-action {name}\n    :parameters ()\n    :duration (= ?duration {operator.duration / TICKS:.3f})"
            f"\n    :condition {_listed('and', dict.fromkeys(conditions))}\n    :effect {_listed('and', effects)})"
        )

    def _literals(self, condition: Condition) -> list[str]:
        true, false = (map(self._atom, bits(atoms)) for atoms in condition.within(self._plain))
        return [*true, *(f"(not {atom})" for atom in false)]

    def _atom(self, atom: int) -> str:
        name = "_".join(self._team.layout.grounding.atoms[atom])
        return self._predicate(atom, name, bool(self._team.start >> atom & 1))

    def _checkpoint(self, option: int, ticks: int | None) -> str:
        """None stands for the option's end."""
        name = f"option{option}_done" if ticks is None else f"option{option}_at_{ticks}"
        return self._predicate((option, ticks), name, ticks == 0)

    def _predicate(self, key: Hashable, name: str, initially: bool) -> str:
        """Its name is made one that any PDDL reader takes, and that nothing else has."""
        if key not in self._predicates:
            name = re.sub(r"^(?![a-z])|^(?=operator\d)", "p", re.sub(r"[^a-z0-9_-]", "_", name))
            while name in self._names:
                name += "_"
            self._names.add(name)
            self._predicates[key] = f"({name})"
            if initially:
                self._init.append(f"({name})")
        return self._predicates[key]


def operator_name(number: int, operator: Operator) -> str:
    return f"operator{number}_runs_{'_'.join(str(member.option) for member in operator.members)}"


def _listed(head: str, items: Iterable[str]) -> str:
    return "\n      ".join([f"({head}", *items]) + ")"
