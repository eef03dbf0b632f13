"""Goals as arrays, for compiled searches.

A goal is a disjunction of cases. A case is a conjunction of facts and of the goal's named disjunctions, or heads, each
of which is in turn a disjunction of such conjunctions. In a list of facts, head `h` stands as `-1 - h`.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from courteous.domains.grounding.numeric import NumericCondition
from courteous.domains.grounding.states import Condition, Goal
from courteous.planners.search.transforms.subjects import Subjects
from courteous.planners.search.transitions import holds
from courteous.system.arrays import Floats, Ints, Lists, ints, zeros
from courteous.system.kernels import inlined, listed, mixed


class Goals(NamedTuple):
    facts: Lists  # by conjunction, but for positions. The cases of all goals come first
    cases: Ints  # those of goal `g` are the conjunctions from `cases[g]` to the next goal's
    heads: Ints  # the same for its heads
    bodies: Ints  # and for the conjunctions of each head
    legs: Ints  # by case, its row of `stops`
    stops: Ints  # rows of `Routes.last_stops`
    codes: Ints  # by case, a hash of all that it asks for
    things: Lists  # by goal, those that it names
    head_cost: Floats  # working memory by head: its cost,
    head_body: Ints  # its cheapest conjunction,
    head_stamp: Ints  # and the latest relaxed plan that needs it
    promise: Floats  # and by case


class PackedGoals(NamedTuple):
    """All but `stops`, which depends on distances."""

    arrays: Goals
    positions: Sequence[Condition]  # for each row of `stops`, what it asks of the travellers


def pack(
    goals: Sequence[Goal], subjects: Subjects, positions: int, tests: Mapping[NumericCondition, int]
) -> PackedGoals:
    """`positions` are the travellers' atoms, and `tests` has the derived atom for each comparison."""
    first_own = 2 * subjects.atom_count
    cases: list[list[int]] = []
    bodies: list[list[list[int]]] = []
    heads = [0]
    rows = {Condition(): 0}
    legs = []
    for goal in goals:
        own: dict[int, int] = {}

        def facts_of(condition: Condition, own: dict[int, int] = own) -> list[int]:
            return [fact if fact < first_own else own[fact] for fact in condition.facts]

        definitions = defaultdict(list)
        for head, body in goal.axioms:
            definitions[2 * head.bit_length() - 1].append(body)
        for fact, (first, *others) in definitions.items():
            if isinstance(first, NumericCondition):
                own[fact] = 2 * tests[first] + 1
            else:
                own[fact] = -1 - len(bodies)
                bodies.append([facts_of(body) for body in (first, *others) if isinstance(body, Condition)])
        heads.append(len(bodies))
        for case in goal.cases:
            stops = case.within(positions)
            legs.append(rows.setdefault(stops, len(rows)))
            cases.append(facts_of(Condition(case.true ^ stops.true, case.false ^ stops.false)))

    facts = Lists.of([*cases, *(body for own_bodies in bodies for body in own_bodies)])
    case_starts = ints(accumulate((len(goal.cases) for goal in goals), initial=0))
    body_starts = ints(accumulate(map(len, bodies), initial=len(cases)))
    head_starts = ints(heads)
    goal_of = np.repeat(
        np.tile(np.arange(len(goals)), 2), np.append(np.diff(case_starts), np.diff(body_starts[head_starts]))
    )
    arrays = Goals(
        facts,
        case_starts,
        head_starts,
        body_starts,
        ints(legs),
        stops=zeros(0),
        codes=_codes(goals),
        things=_things(facts, goal_of, len(goals), subjects),
        head_cost=np.zeros(len(bodies)),
        head_body=zeros(len(bodies)),
        head_stamp=zeros(len(bodies)),
        promise=np.zeros(len(cases)),
    )
    return PackedGoals(arrays, list(rows))


def _codes(goals: Sequence[Goal]) -> Ints:
    """Equal cases get equal codes in any batch, so that they share their searches."""
    codes = []
    for goal in goals:
        own = tuple((head.bit_length(), _key(body)) for head, body in goal.axioms)
        codes += [hash((_key(case), own)) for case in goal.cases]
    return mixed(ints(codes))


def _key(body: Condition | NumericCondition) -> object:
    """Python's hash of a large int is too weak to stand for it."""
    return tuple(body.facts) if isinstance(body, Condition) else body


def _things(facts: Lists, goal_of: Ints, count: int, subjects: Subjects) -> Lists:
    basic = facts.where((facts.items >= 0) & (facts.items < 2 * subjects.atom_count))
    named = basic._replace(items=basic.items >> 1).through(subjects.things_of_atom)
    return Lists.sets(count, goal_of[named.owners], named.items)


@inlined
def _conjunction_holds(goals: Goals, conjunction: int, state: Ints) -> bool:
    for fact in listed(goals.facts, conjunction):
        if not (holds(state, fact) if fact >= 0 else goals.head_cost[-1 - fact] == 0):
            return False
    return True


@inlined
def case_holds(goals: Goals, goal: int, case: int, state: Ints) -> bool:
    """Wherever the travellers are."""
    for head in range(goals.heads[goal], goals.heads[goal + 1]):
        goals.head_cost[head] = np.inf
        for body in range(goals.bodies[head], goals.bodies[head + 1]):
            if _conjunction_holds(goals, body, state):
                goals.head_cost[head] = 0.0
                break
    return _conjunction_holds(goals, case, state)
