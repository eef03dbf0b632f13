"""The forms in which searches see one robot's actions, each built when a state first calls for it."""

from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property

from courteous.domains.grounding.actions import ActionTable
from courteous.domains.grounding.invariants.groups import Groups
from courteous.domains.grounding.invariants.mutexes import Regime
from courteous.domains.grounding.numeric import NumericCondition
from courteous.domains.grounding.states import Condition, Goal, State
from courteous.domains.scenarios.layout import Layout
from courteous.planners.outcomes import Engine
from courteous.planners.search.cegar.refinement import Refinement
from courteous.planners.search.cegar.structure import Structure
from courteous.planners.search.config import SIZES
from courteous.planners.search.encoding import Encoding
from courteous.planners.search.heuristics.supplies import Supplies
from courteous.planners.search.searcher import Searcher, SearchTables
from courteous.planners.search.transforms.numeric_relaxation import relaxed_actions, relaxed_goal
from courteous.planners.search.transforms.routes import Routes
from courteous.planners.search.transforms.strips import NotStripsError, StripsCompiler
from courteous.planners.search.transforms.subjects import Subjects
from courteous.planners.search.transforms.symmetry import Symmetry
from courteous.planners.search.transforms.travel import Travel, find_switches
from courteous.system.arrays import zeros
from courteous.system.memo import Memo

Tests = tuple[NumericCondition, ...]


class Analysis:
    """What the views of all robots in one layout share."""

    def __init__(self, layout: Layout, like: "Analysis | None" = None) -> None:
        """The layout of `like` differs only in its numbers."""
        self.layout = layout
        self.subjects: Subjects = like.subjects if like else Subjects(layout)
        self.strips: StripsCompiler = like.strips if like else StripsCompiler(layout.grounding.strata)

    @cached_property
    def symmetry(self) -> Symmetry:
        return Symmetry(self.layout.grounding, self.subjects.whereabouts)


class _Forms:
    """The part of the views that no cost bears on, and which so outlasts a change to one."""

    def __init__(self, analysis: Analysis, actions: ActionTable) -> None:
        layout = analysis.layout
        self._actions = actions
        self._subjects = analysis.subjects
        self._atoms = layout.grounding.atom_table
        self._strata = layout.grounding.strata
        self._mutexes = layout.mutexes
        self._reset = layout.dynamics.reset
        self.strips: ActionTable | None = None
        self.switches = 0
        with suppress(NotStripsError):
            self.strips = analysis.strips.table(actions)
            self.switches = find_switches(
                self.strips, layout.mutexes.all, self._subjects, layout.grounding.actions.writes
            )
        self.travel = Memo(self._find_travel, 4 * SIZES.forms)
        self._folded = Memo(self._fold, 2 * SIZES.forms)
        self.tables = Memo(self._build_tables, 2 * SIZES.forms)
        self.structure = Memo(self._build_structure, SIZES.forms)

    @cached_property
    def relaxed(self) -> ActionTable | None:
        return None if self.strips is None else relaxed_actions(self.strips, ())

    @cached_property
    def unfolded(self) -> Travel:
        """The actions as they are, with no travellers."""
        return Travel(self._actions, self._mutexes.all.take(zeros(0)), self._subjects, Condition(), is_gated=False)

    def _find_travel(self, regime: Regime, switched_on: int, is_gated: bool) -> Travel:
        assert self.strips is not None
        positions = self._positions(regime)
        gated = self._folded(self.strips, positions, switched_on, True)
        return gated if is_gated or gated.is_exact else self._folded(self.strips, positions, switched_on, False)

    def _positions(self, regime: Regime) -> tuple[int, ...]:
        """The groups that may be travellers. Regimes that differ only in things have the same."""
        core = self._subjects.core
        return tuple(group for group in self._mutexes.groups(regime, full=True).sets if group & core == group)

    def _fold(self, actions: ActionTable, positions: tuple[int, ...], switched_on: int, is_gated: bool) -> Travel:
        groups = Groups.of(positions, self._subjects.atom_count)
        return Travel(actions, groups, self._subjects, Condition.of(switched_on, self.switches), is_gated)

    def _build_tables(self, travel: Travel | None, tests: Tests) -> SearchTables:
        """With no travel, it has the actions and axioms as they are."""
        strata = () if travel else self._strata
        return SearchTables(Encoding(travel or self.unfolded, strata, self._subjects, tests), strata, self._reset)

    def _build_structure(self, regime: Regime, switched_on: int) -> Structure:
        assert self.relaxed is not None
        if self.relaxed is self.strips:
            travel = self.travel(regime, switched_on, False)
        else:
            travel = self._folded(self.relaxed, self._positions(regime), switched_on, False)
        return Structure(self._atoms, self._subjects, travel, self._mutexes.groups(regime))


class Views:
    def __init__(
        self, analysis: Analysis, actions: ActionTable, engine: Engine | None, like: "Views | None" = None
    ) -> None:
        """`like` has the same actions at other costs. With an engine, that searches the projections."""
        self._analysis = analysis
        self._actions = actions
        self.action_count = len(actions)
        self._engine = engine
        self._forms: _Forms = like._forms if like else _Forms(analysis, actions)
        self._routes = Memo(self._find_routes, 2 * SIZES.forms)
        self._searcher = Memo(self._build_searcher, 2 * SIZES.forms)
        self._refinement = Memo(self._build_refinement, SIZES.forms)

    def searcher(self, state: State, goals: Sequence[Goal], is_exact: bool = False) -> tuple[Searcher, Sequence[Goal]]:
        """With the goals in the form that it needs. Unless it `is_exact`, it may be quicker and miss some plans."""
        bodies = [body for goal in goals for _, body in goal.axioms]
        tests = tuple(dict.fromkeys(body for body in bodies if isinstance(body, NumericCondition)))
        strips = self._strips_goals(goals)
        if strips is not None:
            travel = self._forms.travel(*self._form_of(state), not is_exact)
            # A last leg cannot tell which way of meeting a named disjunction to head for.
            if not any(body.atoms & travel.atoms for goal in strips for _, body in goal.axioms):
                return self._searcher(travel, tests), strips
        return self._searcher(None, tests), goals

    def goals_for(self, searcher: Searcher, goals: Sequence[Goal]) -> Sequence[Goal]:
        """In the form that it needs, if it was given for these."""
        return goals if searcher.tables.strata else self._strips_goals(goals) or goals

    def classical_cases(self, goal: Goal) -> Sequence[Condition] | None:
        """Those of its numeric relaxation, in basic literals; None if it, or the domain, cannot be put so."""
        strips = self._strips_goals([relaxed_goal(goal)])
        return None if strips is None or strips[0].axioms else strips[0].cases

    def refinement(self, state: State) -> Refinement:
        """For `classical_cases`. It plans in the numeric relaxation."""
        return self._refinement(*self._form_of(state))

    @cached_property
    def supplies(self) -> Supplies:
        return Supplies(self._analysis.layout.grounding, self._actions)

    def _form_of(self, state: State) -> tuple[Regime, int]:
        return self._analysis.layout.mutexes.regime(state), state & self._forms.switches

    def _strips_goals(self, goals: Sequence[Goal]) -> list[Goal] | None:
        try:
            return None if self._forms.strips is None else list(map(self._analysis.strips.goal, goals))
        except NotStripsError:
            return None

    def _find_routes(self, travel: Travel) -> Routes:
        return Routes(travel, self._actions.source.costs[travel.actions.call])

    def _build_searcher(self, travel: Travel | None, tests: Tests) -> Searcher:
        tables = self._forms.tables(travel, tests)
        return Searcher(tables, self._actions.source, self._routes(tables.encoding.travel))

    def _build_refinement(self, regime: Regime, switched_on: int) -> Refinement:
        structure = self._forms.structure(regime, switched_on)
        actions = structure.travel.actions.repriced(self._actions.source)
        return Refinement(structure, actions, self._routes(structure.travel), self._analysis.symmetry, self._engine)
