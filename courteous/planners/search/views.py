"""The forms in which searches see one robot's actions, each built when a state first calls for it."""

from collections.abc import Sequence
from contextlib import suppress

from courteous.domains.grounding.mutexes import Regime
from courteous.domains.grounding.states import Action, Axiom, Condition, Goal, State
from courteous.domains.scenarios.layout import Layout
from courteous.planners.outcomes import Engine
from courteous.planners.search.cegar.refinement import Refinement
from courteous.planners.search.cegar.structure import Structure
from courteous.planners.search.searcher import Searcher
from courteous.planners.search.transforms.strips import NotPlainError, Unfolder
from courteous.planners.search.transforms.subjects import Subjects
from courteous.planners.search.transforms.symmetry import Symmetry
from courteous.planners.search.transforms.travel import Travel, switches
from courteous.system.memo import Memo

_KEPT = 8  # of each form. States differ in form only where a scenario's effects break a mutex or disable a move


class Views:
    def __init__(self, layout: Layout, actions: Sequence[Action], subjects: Subjects, engine: Engine | None) -> None:
        self._layout, self._actions, self._subjects, self._engine = layout, actions, subjects, engine
        self._unfolder, self._symmetry = (
            Unfolder(layout.grounding.strata),
            Symmetry(layout.grounding, subjects.whereabouts),
        )
        self._plain: tuple[Action, ...] | None = None
        with suppress(NotPlainError):
            self._plain = self._unfolder.actions(actions)
        self._switches = switches(self._plain or (), layout.grounding.mutex_groups, subjects.core)
        self._regime = Memo(layout.mutexes.regime, 256)  # asked for once for each task of a label
        self._travel = Memo(self._build_travel, _KEPT)
        self._searcher = Memo(self._build_searcher, _KEPT)
        self._refinement = Memo(self._build_refinement, _KEPT)

    def plain(self, goal: Goal) -> Goal | None:
        """The goal in basic literals; None if it, or the domain, cannot be made plain."""
        try:
            return None if self._plain is None else self._unfolder.goal(goal)
        except NotPlainError:
            return None

    def searcher(self, state: State, goals: Sequence[Goal]) -> tuple[Searcher, Sequence[Goal]]:
        """With the goals in the form that it needs. They must have the same axioms."""
        plain = [each for each in map(self.plain, goals) if each]
        if self._plain is not None and len(plain) == len(goals):
            return self._searcher(self._travel_in(state), None), plain
        return self._searcher(None, goals[0].axioms if goals else ()), goals

    def refinement(self, state: State) -> Refinement:
        """For plain goals."""
        return self._refinement(self._regime(state), state & self._switches)

    def _travel_in(self, state: State) -> Travel:
        return self._travel_under(self._regime(state), state & self._switches)

    def _travel_under(self, regime: Regime, switched_on: int) -> Travel:
        groups = self._layout.mutexes.groups(regime, full=True)
        return self._travel(tuple(group for group in groups if not group & ~self._subjects.core), switched_on)

    def _build_travel(self, groups: tuple[int, ...], switched_on: int) -> Travel:
        return Travel(self._plain or (), groups, self._subjects.core, Condition.of(switched_on, self._switches))

    def _build_searcher(self, travel: Travel | None, axioms: tuple[Axiom, ...] | None) -> Searcher:
        """With no travel, it has the actions and axioms as they are."""
        strata = () if travel else self._layout.grounding.strata + ((axioms,) if axioms else ())
        return Searcher(travel or Travel(self._actions, (), 0, Condition()), strata, self._subjects, self._layout.reset)

    def _build_refinement(self, regime: Regime, switched_on: int) -> Refinement:
        travel, groups = self._travel_under(regime, switched_on), self._layout.mutexes.groups(regime)
        structure = Structure(self._layout.grounding.atoms, self._subjects, travel, groups)
        return Refinement(structure, self._symmetry, self._engine)
