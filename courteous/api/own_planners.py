"""An estimator, a sampler or a planner of one's own. They see the world as PDDL text, and none of our internals."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial

from courteous.api.inputs import Formula
from courteous.domains.grounding.grounding import InvalidPlanError
from courteous.domains.grounding.states import Condition, Goal, State, plain_number
from courteous.domains.pddl.atoms import spell, spell_number
from courteous.domains.pddl.formulas import read_goal
from courteous.domains.pddl.model import Junction
from courteous.domains.pddl.syntax import Source, fold
from courteous.domains.scenarios.layout import Layout
from courteous.estimators.assembly import Assembly
from courteous.planners.anticipation import Decision, Policy
from courteous.planners.anticipation.candidates import Pool
from courteous.planners.anticipation.lookahead import Estimator
from courteous.planners.budget import Effort
from courteous.planners.outcomes import Outcome, Status
from courteous.planners.settings import Planner
from courteous.system.errors import InputError, suggestion


@dataclass(frozen=True)
class Choice:
    """A plan for a turn's task."""

    plan: tuple[str, ...]
    cost: float
    state: frozenset[str]  # what the next task finds, after the task's `after` and the reset
    _turn: "Turn" = field(repr=False, compare=False)
    _outcome: Outcome = field(repr=False, compare=False)
    _goal: Goal = field(repr=False, compare=False)
    _left: State = field(repr=False, compare=False)


class Turn:
    """One robot's task in one state, with the means to plan it."""

    def __init__(self, pool: Pool) -> None:
        self._pool = pool
        self._layout = pool.layout
        self._grounding = pool.layout.grounding
        self.robot = pool.task.robot
        self.goal = pool.task.goal_text or "(and)"

    @cached_property
    def state(self) -> frozenset[str]:
        """The atoms that can change and are true, with the values of the numbers that can change."""
        return frozenset(self._grounding.spell(self._pool.start))

    @cached_property
    def static(self) -> frozenset[str]:
        """The same for those that cannot."""
        numbers = (f"(= {spell(term)} {spell_number(value)})" for term, value in self._layout.problem.numbers.items())
        return frozenset([*map(spell, self._grounding.static), *numbers])

    def objects(self, type_name: str = "object") -> list[str]:
        vocabulary = self._layout.problem.vocabulary
        kind = fold(type_name)
        if kind not in vocabulary.types:
            raise InputError(f"the domain has no type '{type_name}'{suggestion(kind, vocabulary.types)}")
        return list(vocabulary.members(frozenset([kind])))

    def solve(self, *errands: Formula) -> Choice | None:
        """The cheapest plan that is found for the task and these further goals, which are PDDL formulas."""
        pool = self._pool
        further = [read_goal(Source("an errand", str(each)), self._layout.problem.vocabulary) for each in errands]
        goal = self._grounding.goal(Junction(True, (self._layout.tasks.formula(pool.task), *further)))
        outcome = pool.solver.solve(pool.start, goal, Effort.IMPROVE, pool.budget)
        return self._choice(outcome, goal) if outcome.solved else None

    def run(self, plan: Iterable[str]) -> Choice:
        """For a plan that was made in some other way. It must be the robot's to carry out, and reach the goal."""
        pool = self._pool
        if isinstance(plan, str) or not isinstance(plan, Iterable):
            raise InputError(f"a plan is a Choice or a list of actions, not {type(plan).__name__}")
        try:
            actions, end = self._grounding.run(pool.start, map(str, plan))
        except InvalidPlanError as error:
            raise InputError(f"in the plan of {self.robot} for {self.goal}, {error}") from None
        for action in actions:
            if not pool.solver.actions.rows_of(action.call):
                raise InputError(f"in the plan of {self.robot} for {self.goal}, {action} is another robot's")
        if not self._grounding.meets(pool.task.goal, end):
            raise InputError(f"the plan of {self.robot} misses {self.goal}, or the scenario's `every_goal`")
        return self._choice(Outcome.of(actions, optimal=False), pool.task.goal)

    def future(self, choice: "PlanLike") -> float:
        """What the robots whose future counts are expected to pay afterwards. It is infinite at a dead end."""
        [outlook] = self._pool.forecast.rough([self._own(choice)._left])
        [now] = self._pool.forecast.rough([self._pool.first.state])
        return math.inf if outlook.risk > now.risk else outlook.later

    def _own(self, plan: "PlanLike") -> Choice:
        """A choice that was made in another turn is only a list of actions here."""
        if not isinstance(plan, Choice):
            return self.run(plan)
        return plan if plan._turn is self else self.run(plan.plan)

    def _choice(self, outcome: Outcome, goal: Goal) -> Choice:
        end = self._grounding.replay(self._pool.start, outcome.plan)
        left = self._layout.dynamics.finish(self._pool.task, end)
        state = frozenset(self._grounding.spell(left))
        return Choice(tuple(map(str, outcome.plan)), plain_number(outcome.cost), state, self, outcome, goal, left)


PlanLike = Choice | Iterable[str]
OwnPlanner = Callable[[Turn], PlanLike | None]
"""It returns the plan to carry out, or None if it has none."""
OwnSampler = Callable[[Turn], Iterable[PlanLike | None]]
"""It gives the plans to rank, besides the myopic one."""
OwnEstimator = Callable[[str, list[frozenset[str]]], Iterable[float]]
"""From a robot and some states, the expected cost of that robot's next task in each."""


@dataclass(frozen=True)
class Variant:
    """One of our planners, with a part replaced."""

    planner: Planner | str = Planner.COURTEOUS
    estimator: OwnEstimator | None = None
    sampler: OwnSampler | None = None
    horizon: float | None = None  # by default as for the call or, with an estimator, 1


PlannerLike = Planner | str | Variant | OwnPlanner


def policy_of(planner: PlannerLike, assembly: Assembly) -> Policy:
    if isinstance(planner, str):
        return assembly.policy(Planner.named(planner))
    if not isinstance(planner, Variant):
        if not callable(planner):
            raise InputError(f"a planner is a name, a Variant or a function, not {type(planner).__name__}")
        return Policy(
            Planner.COURTEOUS, assembly.team, assembly.settings.horizon or 1.0, rule=partial(_decide, planner)
        )

    policy = assembly.policy(Planner.named(planner.planner))
    if planner.estimator:
        estimator = partial(_estimator, planner.estimator)
        policy = policy._replace(estimator=estimator, horizon=assembly.settings.horizon or 1.0, long_run={})
    if planner.sampler:
        policy = policy._replace(sampling=partial(_sample, planner.sampler))
    return policy if planner.horizon is None else policy._replace(horizon=planner.horizon, long_run={})


def _decide(planner: OwnPlanner, pool: Pool) -> Decision:
    """The myopic plan is made too, since records say what a plan costs and undoes beyond that one."""
    cheapest = pool.solver.solve(pool.start, pool.task.goal, Effort.IMPROVE, pool.budget)
    myopic = pool.add(cheapest, pool.task.goal, Condition())
    if cheapest.status is Status.UNSOLVABLE and not pool.layout.problem.is_durative:
        return Decision(Status.UNSOLVABLE)
    turn = Turn(pool)
    answer = planner(turn)
    if answer is None:
        return Decision(Status.GAVE_UP, reason="the planner gave no plan")
    choice = turn._own(answer)
    chosen = pool.add(choice._outcome, choice._goal, Condition())
    if chosen is None:
        return Decision(Status.GAVE_UP, reason="the planner's plan costs more than the budget")
    return Decision(Status.SOLVED, (chosen,), myopic or chosen)


def _sample(sampler: OwnSampler, pool: Pool) -> None:
    """A plan that undoes what the scenario's `keep` or `errands_on` protects is passed over."""
    turn = Turn(pool)
    plans = sampler(turn)
    if not isinstance(plans, Iterable):
        raise InputError(f"a sampler must give a list of plans, not {type(plans).__name__}")
    for plan in plans:
        pool.budget.check()
        if plan is not None:
            choice = turn._own(plan)
            pool.add(choice._outcome, choice._goal, Condition(), parent=pool.first)


def _estimator(estimator: OwnEstimator, layout: Layout, robot: str) -> Estimator:
    def future_costs(states: Sequence[State]) -> list[float]:
        given = estimator(robot, [frozenset(layout.grounding.spell(state)) for state in states])
        costs = [math.nan if cost is None else float(cost) for cost in given] if isinstance(given, Iterable) else []
        if len(costs) != len(states) or not all(map(math.isfinite, costs)):
            raise InputError(f"the estimator must give a finite number for each of the {len(states)} states")
        return costs

    return future_costs
