"""Goal mutexes: which goals can hold together, as far as the domain's invariants tell.

Two invariants count: a mutex group has at most one true atom, and an atom keeps a value that no action can change.
The most goals that they allow together is a MaxSAT problem. Its optimum is the proof that a schedule keeps enough.
"""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from ortools.sat.python import cp_model

from courteous.domains.grounding.states import Condition, Goal, State, bits
from courteous.domains.grounding.ways import Way, with_ways
from courteous.domains.scenarios.layout import Layout
from courteous.planners.scheduling.config import ALLOCATION
from courteous.planners.scheduling.cp_sat import solver_with
from courteous.system.memo import Memo


class Selection(NamedTuple):
    """Of goals that may hold together."""

    cases: Mapping[int, Condition]  # by job, the case of its goal
    least_losses: int  # of any schedule for these jobs


class GoalMutexes:
    def __init__(self, layout: Layout, state: State, goals: Sequence[Goal]) -> None:
        """`goals` are by job."""
        grounding = layout.grounding
        self._goals = goals
        self._atom_count = len(grounding.atoms)
        self._groups = groups = layout.mutexes.holding_in(state)
        self._addable, self._deletable = grounding.actions.may_bring_about
        self._basic = (1 << self._atom_count) - 1 & ~grounding.derived & ~grounding.numeric
        self.one_way = self._basic & (self._addable ^ self._deletable)
        """The atoms that can only come true, or only false."""
        self._lasting = Condition.of(state, self.lasting(state))
        self._refuted: list[frozenset[int]] = []
        self.likeness = list(map(goals.index, goals))
        """For each job, the first with an equal goal."""
        self._denied = Memo(lambda case: case.false | groups.rivals(case.true), 2**16)
        self._selection = Memo(self._select, 256)

    def lasting(self, state: State) -> int:
        """The atoms whose values in this state no action can change."""
        return self._basic & (state & ~self._deletable | ~state & ~self._addable)

    def clash(self, one: Condition, other: Condition) -> bool:
        return bool(self._denied(one) & other.true or one.true & other.false)

    def least_clashing(self, goal: Goal, kept: Collection[Way]) -> tuple[Goal, int]:
        """The cases that clash with the fewest of `kept`, and how many those are."""
        counts = []
        for case in goal.cases:
            denied = self._denied(case)
            counts.append(sum(1 for (true, false), _ in kept if denied & true or case.true & false))
        fewest = min(counts, default=0)
        cases = (case for case, count in zip(goal.cases, counts, strict=True) if count == fewest)
        return Goal(tuple(cases), goal.axioms), fewest

    def protecting(self, goal: Goal, kept: Collection[Way]) -> Goal:
        """Each case also asks for those of `kept` that it does not clash with."""
        protected = goal._replace(cases=())
        for case in goal.cases if kept else ():
            ways = [way for way in kept if not self.clash(case, way.literals)]
            own = with_ways(protected, case, ways, self._atom_count)
            protected = Goal(protected.cases + own.cases, own.axioms)
        return protected if kept else goal

    def without_heads(self, case: Condition) -> Condition:
        """A goal's own derived atoms mean nothing beside another goal."""
        return case.within((1 << self._atom_count) - 1)

    def least_losses(self, jobs: Collection[int]) -> int:
        return self.most_kept(jobs, {}).least_losses

    def most_kept(self, jobs: Collection[int], kept: Mapping[int, Way]) -> Selection:
        """Of the largest selections, one that changes little of what is `kept`."""
        return self._selection(frozenset(jobs), tuple(sorted(kept.items())), len(self._refuted))

    def refute(self, jobs: Collection[int]) -> None:
        """A search has shown that no schedule keeps all of these."""
        self._refuted.append(frozenset(self.likeness[job] for job in jobs))

    def _select(self, jobs: frozenset[int], kept: Sequence[tuple[int, Way]], _refutations: int) -> Selection:
        formula = _Formula(self._atom_count)
        model = formula.model
        cases = {job: formula.cases(self._goals[job]) for job in sorted({self.likeness[job] for job in jobs})}
        holds = {job: sum(own) for job, own in cases.items()}
        for refuted in self._refuted:
            if refuted <= holds.keys():
                model.add(sum(holds[job] for job in refuted) < len(refuted))
        ways = {self.likeness[job]: way for job, way in kept}
        unchanged = [formula.conjunction(way.literals, {}) + holds[job] for job, way in ways.items()]
        formula.add_invariants(self._groups.sets, self._lasting)

        weight = 2 * len(unchanged) + 1
        model.maximize(weight * sum(holds.values()) + sum(unchanged))
        solver = solver_with(ALLOCATION.selection_work)
        solver.parameters.linearization_level = 2  # which counts things against the goals that need one each
        if solver.solve(model) not in (cp_model.OPTIMAL, cp_model.FEASIBLE):
            return Selection({}, 0)
        chosen = {}
        for job in sorted(jobs):
            for case, variable in zip(self._goals[job].cases, cases[self.likeness[job]], strict=True):
                if solver.value(variable):
                    chosen[job] = case
        return Selection(chosen, len(holds) - round(solver.best_objective_bound) // weight)


class _Formula:
    """Goals as constraints on one state. Comparisons and the domain's derived atoms are free, which is a relaxation."""

    def __init__(self, atom_count: int) -> None:
        self.model = model = cp_model.CpModel()
        self._atom_count = atom_count
        self._atoms: defaultdict[int, cp_model.IntVar] = defaultdict(lambda: model.new_bool_var(""))

    def cases(self, goal: Goal) -> list[cp_model.IntVar]:
        """A variable for each. At most one is true, and its case then holds."""
        bodies: defaultdict[int, list[cp_model.IntVar]] = defaultdict(list)
        for head, body in goal.axioms:
            literals = body if isinstance(body, Condition) else Condition()
            bodies[head.bit_length() - 1].append(self.conjunction(literals, bodies))
        cases = [self.conjunction(case, bodies) for case in goal.cases]
        self.model.add_at_most_one(cases)
        return cases

    def conjunction(self, literals: Condition, bodies: Mapping[int, Sequence[cp_model.IntVar]]) -> cp_model.IntVar:
        """A variable that implies the literals. `bodies` are those of the goal's own derived atoms."""
        variable = self.model.new_bool_var("")
        needed: list[cp_model.LiteralT] = [~self._atoms[atom] for atom in bits(literals.false)]
        for atom in bits(literals.true):
            if atom < self._atom_count:
                needed.append(self._atoms[atom])
            else:
                self.model.add_bool_or(bodies[atom]).only_enforce_if(variable)
        self.model.add_bool_and(needed).only_enforce_if(variable)
        return variable

    def add_invariants(self, groups: Sequence[int], lasting: Condition) -> None:
        named = sum(1 << atom for atom in self._atoms)
        for group in groups:
            if (group & named).bit_count() > 1:
                self.model.add_at_most_one([self._atoms[atom] for atom in bits(group & named)])
        for atom in bits(lasting.atoms & named):
            self.model.add(self._atoms[atom] == lasting.true >> atom & 1)
