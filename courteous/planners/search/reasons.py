"""Why a task has no plan, and whether that holds for durative actions that overlap."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace

from courteous.domains.grounding.grounding import Grounding
from courteous.domains.grounding.states import Action, Condition, Goal, State, derive
from courteous.domains.grounding.writer import spell_formula
from courteous.domains.pddl.atoms import bind, spell
from courteous.domains.pddl.model import (
    TRUE,
    Comparison,
    Formula,
    Junction,
    Literal,
    Schema,
    Update,
    conjuncts,
    instances,
    symbols_read,
)
from courteous.planners.outcomes import Outcome, Status

_DEPTH = 4  # of preconditions, that a reason follows back
_IN_TURNS = (
    "no plan has its actions run one after another. One whose actions overlap may exist, but is not searched for"
)


def explained(
    outcome: Outcome, grounding: Grounding, actions: Sequence[Action], state: State, goal: Formula
) -> Outcome:
    """An outcome as users get it. A proof about actions in turns is no proof where they may overlap."""
    if outcome.status is not Status.UNSOLVABLE:
        return outcome
    if grounding.problem.is_durative and _overlap_may_help(grounding, state, goal):
        return Outcome(Status.GAVE_UP, reason=_IN_TURNS)
    return outcome._replace(reason=_Reach(grounding, actions, state).reason(goal))


class _Reach:
    """What can come true, and what false, if no action ever hinders another."""

    def __init__(self, grounding: Grounding, actions: Sequence[Action], state: State) -> None:
        self._grounding, self._actions, self._state = grounding, actions, state
        axioms = [(body, head, 0) for layer in grounding.strata for head, body in layer if isinstance(body, Condition)]
        rules = [(a.precondition.also(e.condition), e.add, e.delete) for a in actions for e in a.effects] + axioms
        self._true, self._false, before = derive(grounding.strata, state) | grounding.tests, ~state, None
        while before != (before := (self._true, self._false)):
            for condition, add, delete in rules:
                if not self._missing(condition).atoms:
                    self._true, self._false = self._true | add, self._false | delete

    def reason(self, goal: Formula) -> str:
        parts = list(instances(goal, self._grounding.problem.vocabulary))
        for part in parts:
            if not self.is_within_reach(ground := self._grounding.goal(part)):
                return f"nothing can bring about {spell_formula(part)}{self._cause(part, ground)}"
        unmet = [spell_formula(p) for p in parts if not self._grounding.meets(self._grounding.goal(p), self._state)]
        obstacle = (
            "the other parts of the goal, or the numbers, stand"
            if self._grounding.numeric
            else "the rest of the goal, or what it takes, stands"
        )
        return f"every way to {' and '.join(unmet[:3])} is barred: {obstacle} in the way"

    def _missing(self, condition: Condition) -> Condition:
        missing = Condition(condition.true & ~self._true, condition.false & ~self._false)
        return missing.within((1 << len(self._grounding.atoms)) - 1)

    def is_within_reach(self, goal: Goal) -> bool:
        return any(not self._missing(case).atoms for case in goal.cases)

    def _cause(self, part: Formula, goal: Goal) -> str:
        """The chain of preconditions behind it, each of the action that lacks the least."""
        cause, seen = "", 0
        wanted = min(map(self._missing, goal.cases), key=lambda each: each.atoms.bit_count(), default=None)
        if wanted is None:
            return self._static_cause(part)
        for _ in range(_DEPTH):
            seen, wanted = seen | wanted.atoms, wanted.within(wanted.atoms & -wanted.atoms)
            ways = [
                (lacks.atoms.bit_count(), str(action), lacks)
                for action in self._actions
                for when, add, delete in action.effects
                if (add & wanted.true or delete & wanted.false)
                and not (lacks := self._missing(action.precondition.also(when))).atoms & seen
            ]
            if not ways or (wanted := min(ways)[2]).atoms & self._grounding.derived:
                return cause or ": none of the actions that may be used does so"
            cause += f"{';' if cause else ':'} {min(ways)[1]} needs {self._grounding.spell_condition(wanted)[0]}"
        return cause

    def _static_cause(self, part: Formula) -> str:
        """For an atom that grounding found no action for: a fixed precondition of a schema that would add it."""
        if type(part) is not Literal or not part.positive:
            return ""
        for schema in self._grounding.problem.schemas:
            for change in (each.literal for each in schema.changes if each.literal.positive):
                binding = {term: name for term, name in zip(change.atom, part.atom, strict=False) if term[0] == "?"}
                if bind(change.atom, binding) != part.atom:
                    continue
                for need in (
                    each for each in conjuncts(schema.precondition) if type(each) is Literal and each.positive
                ):
                    pattern, known = bind(need.atom, binding), (*self._grounding.static, *self._grounding.atoms)
                    fits = (all(t[0] == "?" or t == n for t, n in zip(pattern, atom, strict=False)) for atom in known)
                    if pattern[0] != "=" and not any(fits):
                        return f": {schema.name} needs {spell(pattern)}"
        return ""


def _overlap_may_help(grounding: Grounding, state: State, goal: Formula) -> bool:
    """Whether the goal is within reach once starts and ends are actions of their own, and numbers are set aside."""
    problem, changeable = grounding.problem, grounding.changeable
    schemas = tuple(snap for schema in problem.schemas for snap in _snaps(schema, changeable))
    definitions = tuple(each._replace(body=_numberless(each.body, changeable)) for each in problem.definitions)
    init = grounding.static.union(grounding.atoms_in(state & ~grounding.numeric))
    loose = Grounding(replace(problem, schemas=schemas, definitions=definitions, init=init, goal=TRUE))
    return _Reach(loose, loose.actions, loose.start).is_within_reach(loose.goal(_numberless(goal, changeable)))


def _snaps(schema: Schema, changeable: Collection[str]) -> Iterator[Schema]:
    timing = schema.timing
    moments = [(schema.precondition, schema.changes)]
    if timing:
        moments = [
            (timing.at_start, timing.changes[0]),
            (Junction(True, (timing.at_start, timing.later)), timing.changes[1]),
        ]
    for number, (condition, changes) in enumerate(moments):
        kept = tuple(
            each._replace(condition=_numberless(each.condition, changeable))
            for each in changes
            if not isinstance(each.literal, Update)
        )
        yield Schema(f"{schema.name} {number}", schema.parameters, _numberless(condition, changeable), kept, 1.0, "")


def _numberless(formula: Formula, changeable: Collection[str]) -> Formula:
    """It also does without negations of what can change, since a start and its end see different states."""
    if isinstance(formula, Junction):
        return replace(formula, parts=tuple(_numberless(part, changeable) for part in formula.parts))
    is_doubtful = isinstance(formula, Comparison) or not formula.positive
    return TRUE if is_doubtful and any(name in changeable for name in symbols_read(formula)) else formula
