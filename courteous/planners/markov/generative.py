"""The first view of options: a whole run as one generative step, with a discount of its own.

Nothing is enumerated here, so it serves MDPs of any size.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from random import Random
from typing import Any, Generic

from courteous.planners.markov.mdp import FactoredMDP, S
from courteous.planners.markov.options import MultiOption, Option, multi_option
from courteous.planners.termination import Termination
from courteous.system.errors import CourteousError, InputError


@dataclass(frozen=True)
class Outcome(Generic[S]):
    state: S
    running: MultiOption[S]
    """The members that run on; only `continue` leaves any."""
    reward: float
    discount: float
    """The weight of whatever is earned afterwards."""
    steps: int


def generate(
    mdp: FactoredMDP[S],
    state: S,
    starting: Sequence[Option[S]],
    termination: Termination,
    random: Random,
    *,
    running: MultiOption[S] = (),
    max_steps: int = 100_000,
) -> Outcome[S]:
    """Start options beside those already `running`, and simulate up to the next decision."""
    termination = Termination(termination)
    members = active = multi_option(*running, *starting)
    if mdp.is_terminal(state):
        raise InputError(f"nothing can start in {state}, which is terminal")
    for option in starting:
        mdp.check_variables(option.actions)
        if not option.initiation(state):
            raise InputError(f"'{option.name}' cannot start in {state}")

    reward = 0.0
    discount = 1.0
    for steps in range(1, max_steps + 1):
        state, earned = _step(mdp, state, active, random)
        reward += discount * earned
        discount *= mdp.discount
        if mdp.is_terminal(state):
            active = ()
        active = tuple(option for option in active if random.random() >= option.chance_of_ending(state))
        if not active or (termination is not Termination.ALL and active != members):
            carried = active if termination is Termination.CONTINUE else ()
            return Outcome(state, carried, reward, discount, steps)
    raise CourteousError(f"'{active[0].name}' has not ended after {max_steps} steps")


def _step(mdp: FactoredMDP[S], state: S, active: MultiOption[S], random: Random) -> tuple[S, float]:
    actions = mdp.with_drift([option.action(state) for option in active])
    changes: dict[str, Any] = {}
    for action in actions:
        chances, alternatives = zip(*action.possible_effects(state), strict=True)
        changes.update(random.choices(alternatives, chances)[0])
    successor = state._replace(**changes)
    return successor, mdp.reward(state, successor) + sum(action.reward for action in actions)
