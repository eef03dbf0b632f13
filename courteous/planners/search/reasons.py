"""Why a task has no plan, and whether that holds for durative actions that overlap."""

from collections.abc import Collection, Iterator

import numpy as np

from courteous.domains.grounding.actions import ActionTable
from courteous.domains.grounding.grounding import Grounding
from courteous.domains.grounding.invariants.mutexes import Mutexes
from courteous.domains.grounding.relaxation import reachable
from courteous.domains.grounding.states import Condition, Goal, State, derive, fact_table
from courteous.domains.grounding.writer import spell_formula
from courteous.domains.pddl.atoms import Atom, bind, spell
from courteous.domains.pddl.formulas import comparison
from courteous.domains.pddl.happenings import SHORTEST_DURATION, interferences
from courteous.domains.pddl.model import (
    TRUE,
    Change,
    Comparison,
    Formula,
    Junction,
    Literal,
    Problem,
    Schema,
    Timing,
    Update,
    conjuncts,
    instances,
    symbols_read,
)
from courteous.planners.outcomes import Outcome, Status
from courteous.planners.search.transforms.numeric_relaxation import comparing_heads
from courteous.planners.search.transforms.snap_actions import snapped, weakened, weakened_change
from courteous.system.arrays import Bools, Lists, ints, marked
from courteous.system.errors import GroundingLimitError

_DEPTH = 4  # of preconditions, that a reason follows back
_IN_TURNS = (
    "no plan has its actions run one after another. One whose actions overlap may exist, but is not searched for"
)


def explained(outcome: Outcome, grounding: Grounding, actions: ActionTable, state: State, goal: Formula) -> Outcome:
    """An outcome as users get it. A proof about actions in turns is no proof where they may overlap."""
    if outcome.status is not Status.UNSOLVABLE:
        return outcome
    reach = _Reach(grounding, actions, state)
    ground = grounding.goal(goal)
    contradiction = _contradiction(grounding, state, ground) if reach.allows_each_part(goal) else None
    if contradiction is None and grounding.problem.is_durative and _overlap_may_help(grounding, actions, state, goal):
        shortage = _shortage(grounding, actions, state, ground)
        return Outcome(Status.GAVE_UP, reason=f"{_IN_TURNS}; in turns, {shortage}" if shortage else _IN_TURNS)
    reason = reach.unreachable(goal) or contradiction or _shortage(grounding, actions, state, ground)
    return outcome._replace(reason=reason or _barred(grounding, state, goal))


def _shortage(grounding: Grounding, actions: ActionTable, state: State, goal: Goal) -> str | None:
    if not len(actions.tests.items):
        return None
    from courteous.planners.search.heuristics.supplies import Supplies  # which loads compiled code

    return Supplies(grounding, actions).reason(state, goal)


def _barred(grounding: Grounding, state: State, goal: Formula) -> str:
    parts = list(instances(goal, grounding.problem.vocabulary))
    unmet = [spell_formula(part) for part in parts if not grounding.meets(grounding.goal(part), state)]
    obstacles = ["what the actions undo"]
    if grounding.numeric:
        obstacles.insert(0, "the numbers")
    if len(parts) > 1:
        obstacles.insert(0, "the rest of the goal")
    return f"every way to {' and '.join(unmet[:3])} is barred, by {' or by '.join(obstacles)}"


def _contradiction(grounding: Grounding, state: State, goal: Goal) -> str | None:
    """That every case asks for atoms which exclude each other, also where actions overlap."""
    if not goal.cases:
        return "the goal contradicts itself"
    unsafe = _unsafe_in_overlap(grounding.problem)
    groups = Mutexes(grounding).holding_in(state)
    clashes = []
    for case in goal.cases:
        asked = (group for group in groups.sets if (group & case.true).bit_count() > 1)
        safe = (group for group in asked if not grounding.atoms_of(unsafe) & group)
        clashes.append(next(safe, 0) & case.true)
    if not all(clashes):
        return None
    return f"the goal asks for {' and '.join(grounding.spell(clashes[0])[:2])}, which cannot hold together"


def _unsafe_in_overlap(problem: Problem) -> set[str]:
    """The predicates whose mutex groups two overlapping actions might break.

    A group is safe if each action takes its atom away at its start, since no other can then use that atom too.
    """
    unsafe = set()
    for schema in problem.schemas:
        if schema.timing:
            first, last = schema.timing.changes
            unsafe |= {change.symbol for change in last if not change.literal.positive}
            if all(change.literal.positive for change in first):
                unsafe |= {change.symbol for change in last}
    return unsafe


class _Reach:
    """What can come true, and what false, if no action ever hinders another and every comparison holds."""

    def __init__(self, grounding: Grounding, actions: ActionTable, state: State) -> None:
        self._grounding = grounding
        self._actions = actions
        conditional = actions.conditional
        conditions, facts = actions.source.conditional
        axioms = [(head, body) for layer in grounding.strata for head, body in layer if isinstance(body, Condition)]
        self._pre = Lists.stacked([
            actions.precondition,
            actions.precondition.take(conditional.owners).beside(conditions.take(conditional.items)),
            Lists.of([body.facts for _, body in axioms]),
        ])  # fmt: skip
        self._post = Lists.stacked([
            actions.effect,
            Lists(np.arange(len(conditional.items) + 1), facts[conditional.items]),
            Lists.of([Condition(head).facts for head, _ in axioms]),
        ])  # fmt: skip
        self._rows = np.concatenate([np.arange(len(actions)), conditional.owners])

        true = derive(grounding.strata, state) | comparing_heads(grounding.strata)
        self._is_reached = reachable(fact_table(true, ~state, len(grounding.atoms)), self._pre, self._post)

    def allows(self, goal: Goal) -> bool:
        return any(not self._missing(case.facts) for case in goal.cases)

    def allows_each_part(self, goal: Formula) -> bool:
        return all(
            self.allows(self._grounding.goal(part)) for part in instances(goal, self._grounding.problem.vocabulary)
        )

    def unreachable(self, goal: Formula) -> str | None:
        """The first part of a goal that is out of reach, with the cause."""
        for part in instances(goal, self._grounding.problem.vocabulary):
            ground = self._grounding.goal(part)
            if not self.allows(ground):
                cause = self._cause(ground) if ground.cases else self._static_cause(part)
                return f"nothing can bring about {spell_formula(part)}{cause}"
        return None

    def _missing(self, facts: Collection[int]) -> list[int]:
        """A goal's own derived atoms are taken to be within reach."""
        return sorted(fact for fact in facts if fact < len(self._is_reached) and not self._is_reached[fact])

    def _cause(self, goal: Goal) -> str:
        """The chain of preconditions behind it, each of the action that lacks the least."""
        grounding = self._grounding
        links = []
        seen: list[int] = []
        wanted = min((self._missing(case.facts) for case in goal.cases), key=len)
        for _ in range(_DEPTH):
            seen += wanted
            is_seen = marked(len(self._is_reached), ints(seen))
            is_way = self._post.any(self._post.items == wanted[0]) & ~self._pre.any(is_seen[self._pre.items])
            ways = np.flatnonzero(is_way[: len(self._rows)])
            if not len(ways):
                break
            way = int(ways[np.argmin(self._pre.counts(~self._is_reached[self._pre.items])[ways])])
            wanted = self._missing(self._pre.at(way))
            needed = Condition.of_facts(wanted)
            if needed.atoms & grounding.derived:
                break
            links.append(f"{self._actions[int(self._rows[way])]} needs {grounding.spell_condition(needed)[0]}")
        return f": {'; '.join(links)}" if links else ": none of the actions that may be used does so"

    def _static_cause(self, part: Formula) -> str:
        """For an atom that grounding found no action for: a fixed precondition of a schema that would add it."""
        if type(part) is not Literal or not part.positive:
            return ""
        known = (*self._grounding.static, *self._grounding.atoms)
        for schema in self._grounding.problem.schemas:
            needs = [each.atom for each in conjuncts(schema.precondition) if type(each) is Literal and each.positive]
            for added in (change.literal.atom for change in schema.changes if change.literal.positive):
                binding = {term: name for term, name in zip(added, part.atom, strict=False) if term[0] == "?"}
                if bind(added, binding) != part.atom:
                    continue
                for pattern in (bind(need, binding) for need in needs if need[0] != "="):
                    if not any(_matches(pattern, atom) for atom in known):
                        return f": {schema.name} needs {spell(pattern)}"
        return ""


def _matches(pattern: Atom, atom: Atom) -> bool:
    return all(term[0] == "?" or term == name for term, name in zip(pattern, atom, strict=False))


def _overlap_may_help(grounding: Grounding, actions: ActionTable, state: State, goal: Formula) -> bool:
    """Whether the goal is within reach, and no supply runs out, once starts and ends are actions of their own."""
    changeable = grounding.changeable
    snap_actions = (snap for schema in grounding.problem.schemas for snap in _snap_actions(schema, changeable))
    try:
        snaps = snapped(grounding, state, snap_actions)
    except GroundingLimitError:  # there are up to twice as many of them
        return True
    own = snaps.actions.where(~_is_among(snaps.actions, grounding.actions) | _is_among(snaps.actions, actions))
    ground = snaps.goal(weakened(goal, changeable))
    return _Reach(snaps, own, snaps.start).allows(ground) and not _shortage(snaps, own, snaps.start, ground)


def _is_among(snaps: ActionTable, actions: ActionTable) -> Bools:
    """For each snap action, whether it has the arguments of one of these actions, and so their robot."""
    keys = snaps.source.calls.objects.keys
    width = max(snaps.arguments.shape[1], actions.arguments.shape[1])
    own, theirs = (
        np.pad(each.arguments + 1, [(0, 0), (0, width - each.arguments.shape[1])]) for each in (snaps, actions)
    )
    return np.isin(keys(own), keys(theirs))


def _snap_actions(schema: Schema, changeable: Collection[str]) -> Iterator[Schema]:
    """Each asks for no more, and uses up no more, than the part of the action that it stands for."""
    timing = schema.timing
    moments: list[tuple[Formula, Formula, tuple[Change, ...]]]
    if timing is None:
        moments = [(schema.precondition, TRUE, schema.changes)]
    else:
        first, last = timing.changes
        at_start = Junction(True, (timing.at_start, _has_a_duration(timing, schema)))
        # What a later condition waits for may have been brought about after the start, with its use already counted.
        is_undisturbed = set(symbols_read(timing.later)).isdisjoint(changeable)
        used = tuple(change for change in first if isinstance(change.literal, Update) and is_undisturbed)
        moments = [(at_start, TRUE, first), (at_start, timing.later, used + last)]
    for number, (before, later, changes) in enumerate(moments):
        comparisons = [part for part in conjuncts(before) if isinstance(part, Comparison)]
        condition = Junction(True, (*comparisons, weakened(before, changeable), weakened(later, changeable)))
        effects = tuple(weakened_change(change, changeable) for change in changes)
        yield Schema(f"{schema.name} {number}", schema.parameters, condition, effects, 1.0, "")


def _has_a_duration(timing: Timing, schema: Schema) -> Formula:
    if any(one == other for one, other in interferences(timing)):
        return comparison(">", timing.duration, SHORTEST_DURATION, schema.parameters)
    return comparison(">=", timing.duration, 0.0, schema.parameters)
