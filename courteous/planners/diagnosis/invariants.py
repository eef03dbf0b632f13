"""Finds a `given`, `after` or `reset` that leaves a state which the domain's own actions never could."""

from collections.abc import Iterator, Mapping
from itertools import groupby
from random import Random

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.linalg import lsqr

from courteous.domains.grounding.mutexes import rivals
from courteous.domains.grounding.states import Condition, State, bits, derive, union
from courteous.domains.pddl.atoms import symbol
from courteous.domains.scenarios.layout import Layout
from courteous.planners.search.solver import Solver
from courteous.system.memo import Memo

_TASKS = 40  # of each robot
_STRAY_ACTIONS = 8  # before each plan, since errands end a task in more ways than its cheapest plan does


class Invariants:
    """Mutex groups, and the sums that every action keeps, such as a truck's load plus its free room."""

    def __init__(self, layout: Layout) -> None:
        self._grounding, self._groups = layout.grounding, layout.mutexes.groups(layout.mutexes.regime(layout.start))
        excluded, changes, unsure = rivals(self._groups), set[tuple[int, int]](), 0
        for action in self._grounding.actions:
            true, false = action.precondition
            if not true & (false := false | union(excluded[atom] for atom in bits(true))):
                unsure |= action.writes & ~(true | false) | union(e.add | e.delete for e in action.conditional)
                changes.add((action.add & false, action.delete & true))
        self._counted = union(added | deleted for added, deleted in changes) & ~unsure
        entries = [
            (sign, atom, column)
            for column, change in enumerate(sorted(changes))
            for sign, atoms in zip((1, -1), change, strict=True)
            for atom in bits(atoms & self._counted)
        ]
        signs, *cells = np.array(entries, np.int64).reshape(-1, 3).T
        self._changes = coo_array(
            (1.0 * signs, tuple(cells)), shape=(len(self._grounding.atoms), len(changes) + 1)
        ).tocsr()
        self._tied = Memo(self._find_tied, 1024)

    def fault(self, before: State, after: State) -> str | None:
        """How a change breaks one, if it does."""
        spell = self._grounding.spell
        for group in self._groups:
            if (group & after).bit_count() > 1 >= (group & before).bit_count():
                return f"{' and '.join(spell(group & after)[:2])} then hold together"
        if tied := self.tied(before, after):
            changed = " ".join(self._grounding.spell_condition(Condition.of(after, (before ^ after) & tied))[:3])
            names = sorted({symbol(atom).lstrip("=") for atom in self._grounding.atoms_in(tied)})
            return f"it brings about {changed}, though every action keeps a sum over `{'`, `'.join(names)}`"
        return None

    def tied(self, before: State, after: State) -> int:
        """The atoms of the sums that a change breaks."""
        return self._tied(after & ~before & self._counted, before & ~after & self._counted)

    def _find_tied(self, added: int, deleted: int) -> int:
        wanted = np.zeros(self._changes.shape[0])
        wanted[list(bits(added))], wanted[list(bits(deleted))] = 1, -1
        rest = np.abs(wanted - self._changes @ lsqr(self._changes, wanted, atol=1e-10, btol=1e-10)[0])
        return union(1 << atom for atom in np.flatnonzero(rest > 1e-5).tolist())


def breaches(layout: Layout, solvers: Mapping[str, Solver]) -> Iterator[tuple[str, str, str]]:
    """Each robot and key at fault, with an example. It tries the keys on the ends of seeded plans."""
    invariants, grounding, rng = Invariants(layout), layout.grounding, Random("invariants")
    for robot, tasks in layout.tasks.items():
        state, faults = layout.start, dict[str, str]()
        for task in (rng.sample(tasks, min(_TASKS, len(tasks))) * _TASKS)[:_TASKS]:
            changes = {"`given`": (state, start := layout.begin(robot, state))}
            start = _strayed(layout, robot, start, rng)
            if (outcome := solvers[robot].first_plan(start, task.goal)).solved:
                after = grounding.apply(task.after, end := grounding.replay(start, outcome.plan))
                changes |= {"`after`": (end, after), "`reset`": (after, layout.finish(task, end))}
            found = {key: fault for key, change in changes.items() if (fault := invariants.fault(*change))}
            faults, state = found | faults, layout.finish(task, end) if outcome.solved and not found else layout.start
        yield from ((robot, key, fault) for key, fault in faults.items())


def _strayed(layout: Layout, robot: str, state: State, rng: Random) -> State:
    """After some random actions. A name is drawn first, or nearly all would be moves."""
    actions = layout.actions(robot)
    for _ in range(_STRAY_ACTIONS):
        derived = derive(layout.grounding.strata, state)
        possible = (a for a in actions if not a.precondition.true & ~derived | a.precondition.false & derived)
        if kinds := [list(own) for _, own in groupby(possible, key=lambda action: action.call[0])]:
            state = rng.choice(rng.choice(kinds)).apply(state, derived)
    return state
