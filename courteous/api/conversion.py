"""A problem of unified-planning as one of ours, and our plan as one of its own."""

import re
from collections import Counter
from dataclasses import replace
from typing import Any

from unified_planning.io import PDDLWriter
from unified_planning.plans import ActionInstance, SequentialPlan, TimeTriggeredPlan

from courteous.domains.grounding.grounding import Grounding
from courteous.domains.grounding.states import Plan
from courteous.domains.pddl.reader import read_problem
from courteous.domains.pddl.syntax import Source, fold
from courteous.planners.scheduling.timed import TimedPlan

_SYNTAX = {
    "and", "or", "not", "imply", "forall", "exists", "when", "either", "object", "number", "total-cost", "total-time",
    "increase", "decrease", "assign",
}  # fmt: skip


class Conversion:
    """Its PDDL writer changes names such as `time`, which a scenario would then not find. They are changed back."""

    def __init__(self, problem: Any) -> None:
        self._environment = problem.environment
        self._writer = PDDLWriter(problem)
        texts = {"the problem's domain": self._writer.get_domain(), "the problem": self._writer.get_problem()}
        own = {name: fold(item.name) for name, item in self._writer.nto_renamings.items() if name[0] != "?"}
        uses = Counter(own.values())
        restored = {
            name: text
            for name, text in own.items()
            if re.fullmatch(r"\w[\w.-]*", text) and uses[text] == 1 and text not in own and text not in _SYNTAX
        }
        self._written = {text: name for name, text in restored.items()}
        sources = (
            Source(name, re.sub(r"[^\s()]+", lambda word: restored.get(word[0], word[0]), text))
            for name, text in texts.items()
        )
        self.problem = replace(read_problem(*sources), bars_undefined=True)

    def plan(self, grounding: Grounding, plan: Plan) -> Any:
        calls = ([self._writer.get_item_named(self._written.get(name, name)) for name in each.call] for each in plan)
        instances = [ActionInstance(action, names) for action, *names in calls]
        if not self.problem.is_durative:
            return SequentialPlan(instances, self._environment)
        _, starts, durations, _ = TimedPlan.of(grounding, plan)
        lengths = (d if self.problem.schema(a.call[0]).timing else None for a, d in zip(plan, durations, strict=True))
        return TimeTriggeredPlan(list(zip(starts, instances, lengths, strict=True)), self._environment)
