"""A problem of unified-planning as one of ours, and our plan as one of its own."""

import re
import warnings
from collections import Counter
from dataclasses import replace
from typing import Any
from unittest.mock import patch

from unified_planning.exceptions import UPException
from unified_planning.io import PDDLWriter
from unified_planning.io.pddl_writer import ConverterToPDDLString
from unified_planning.plans import ActionInstance, SequentialPlan, TimeTriggeredPlan

from courteous.api.unified.exact_times import exact_durations, exact_starts
from courteous.api.unified.restating import restated
from courteous.domains.pddl.model import Problem
from courteous.domains.pddl.reader import read_problem
from courteous.domains.pddl.syntax import Source, fold
from courteous.planners.scheduling.timed import TimedOutcome
from courteous.system.errors import UnsupportedError

_DIGITS = 20  # more than a double holds. With the writer's own 10, three thirds would not make 1
_SYNTAX = {
    "and", "or", "not", "imply", "forall", "exists", "when", "either", "object", "number", "total-cost", "total-time",
    "increase", "decrease", "assign",
}  # fmt: skip


class Conversion:
    """Its PDDL writer changes names such as `time`, which a scenario would then not find. They are changed back."""

    def __init__(self, problem: Any, original: Any = None) -> None:
        """Plans are for `original`, if `problem` is a copy of that with something left out."""
        self._original = original or problem
        self._restated = restated(problem)
        self._writer = PDDLWriter(self._restated, rewrite_bool_assignments=True)
        try:
            with patch.object(ConverterToPDDLString, "DECIMAL_PRECISION", _DIGITS), warnings.catch_warnings():
                warnings.filterwarnings("ignore", "The PDDL printer cannot exactly represent")
                texts = self._writer.get_domain(), self._writer.get_problem()
        except (UPException, NotImplementedError) as error:
            raise UnsupportedError(f"the problem {problem.name} cannot be put in PDDL: {error}") from None

        own = {name: fold(item.name) for name, item in self._writer.nto_renamings.items() if name[0] != "?"}
        uses = Counter(own.values())
        restored = {
            name: text
            for name, text in own.items()
            if re.fullmatch(r"\w[\w.-]*", text) and uses[text] == 1 and text not in own and text not in _SYNTAX
        }
        self._written = {text: name for name, text in restored.items()}
        domain, task = (re.sub(r"[^\s()]+", lambda word: restored.get(word[0], word[0]), text) for text in texts)
        self.sources = Source("the problem's domain", domain), Source("the problem", task)

    def problem(self) -> Problem:
        return replace(read_problem(*self.sources), bars_undefined=True)

    def plan(self, found: TimedOutcome) -> Any:
        """With the original problem's actions."""
        environment = self._original.environment
        steps = []
        for action in found.outcome.plan:
            schema, *objects = (self._writer.get_item_named(self._written.get(name, name)) for name in action.call)
            steps.append((schema, list(map(environment.expression_manager.ObjectExp, objects))))
        instances = [ActionInstance(self._original.action(schema.name), objects) for schema, objects in steps]
        if found.times is None:
            return SequentialPlan(instances, environment)
        durations = exact_durations(self._restated, steps)
        starts = exact_starts([slot.option for slot in found.times.slots], durations, self._original.epsilon)
        return TimeTriggeredPlan(list(zip(starts, instances, durations, strict=True)), environment)
