"""Action elimination with repair: a plan without the actions that it can do without."""

from collections import defaultdict

from courteous.domains.grounding.states import Action, Plan, State, bits, derive, plan_cost
from courteous.planners.budget import Budget
from courteous.planners.outcomes import Query, is_below


class Eliminator:
    def __init__(self, query: Query) -> None:
        self._query = query
        self._stand_ins: dict[Action, list[Action]] = {}
        self._adding = defaultdict(list)
        for action in query.actions:
            for atom in bits(action.add):
                self._adding[atom].append(action)

    def shortened(self, plan: Plan, budget: Budget) -> Plan:
        """Leaves out each action in turn, or swaps it for one that needs less, and mends the rest of the plan."""
        before = None
        while plan != before:
            before = plan
            state = self._query.start
            kept = 0
            while kept < len(plan) and budget.seconds:
                rest = self._better(state, plan[kept:])
                if rest is not None:
                    plan = plan[:kept] + rest
                else:
                    state = plan[kept].applied(state, derive(self._query.strata, state))
                    kept += 1
        return plan

    def _better(self, state: State, plan: Plan) -> Plan | None:
        """Of plans that cost the same, the one that needs less leaves more room for later changes."""
        cost = plan_cost(plan)
        needs = _needs(plan)
        derived = derive(self._query.strata, state)
        simpler = [(other,) for other in self._stand_ins_for(plan[0]) if _needs((other,)) < _needs(plan[:1])]
        for first in [(), *(each for each in simpler if not each[0].precondition.unmet(derived))]:
            rest = self._mended(state, first + plan[1:])
            if rest is None:
                continue
            if is_below(plan_cost(rest), cost) or (plan_cost(rest) <= cost and _needs(rest) < needs):
                return rest
        return None

    def _mended(self, state: State, plan: Plan) -> Plan | None:
        """An action that fails gives way to a stand-in, or is left out. None if the goal is then missed."""
        rest = []
        strata = self._query.strata
        for action in plan:
            derived = derive(strata, state)
            for each in self._stand_ins_for(action) if action.precondition.unmet(derived) else (action,):
                if not each.precondition.unmet(derived):
                    state = each.applied(state, derived)
                    rest.append(each)
                    break
        return tuple(rest) if self._query.goal.holds(derive(strata, state)) else None

    def _stand_ins_for(self, action: Action) -> list[Action]:
        """Those that add the same, or add some of it and name no other objects."""
        if action not in self._stand_ins:
            names = set(action.call[1:])
            others = (other for atom in bits(action.add) for other in self._adding[atom])
            near = {other for other in others if other.add == action.add or names.issuperset(other.call[1:])}
            self._stand_ins[action] = sorted(near, key=lambda other: (other.cost, other))
        return self._stand_ins[action]


def _needs(plan: Plan) -> int:
    return sum(1 + action.precondition.atoms.bit_count() for action in plan)
