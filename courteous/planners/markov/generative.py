"""The first view of options: a whole run as one generative step, with a discount of its own.

This is a generative model of the SMDP: it samples one outcome and enumerates nothing, so it serves MDPs of any size.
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
    members = multi_option(*running, *starting)
    if mdp.is_terminal(state):
        raise InputError(f"nothing can start in {state}, which is terminal")
    for option in starting:
        mdp.check_variables(option.actions)
        if not option.initiation(state):
            raise InputError(f"'{option.name}' cannot start in {state}")

    active = members
    reward = 0.0
    discount = 1.0
    for steps in range(1, max_steps + 1):
        state, earned = _step(mdp, state, active, random)
        reward += discount * earned
        discount *= mdp.discount
        active = _draw_survivors(mdp, state, active, random)
        all_ended = not active
        some_ended = active != members
        if all_ended or (some_ended and termination is not Termination.ALL):
            carried = active if termination is Termination.CONTINUE else ()
            return Outcome(state, carried, reward, discount, steps)
    raise CourteousError(f"'{active[0].name}' has not ended after {max_steps} steps")


def _step(mdp: FactoredMDP[S], state: S, active: MultiOption[S], random: Random) -> tuple[S, float]:
    """The successor and the reward of one step, with one draw for each action."""
    actions = mdp.with_drift([option.action(state) for option in active])
    changes: dict[str, Any] = {}
    for action in actions:
        effects = action.possible_effects(state)
        chances = [chance for chance, _ in effects]
        _, drawn_changes = random.choices(effects, chances)[0]
        changes.update(drawn_changes)
    successor = state._replace(**changes)
    reward = mdp.reward(state, successor) + sum(action.reward for action in actions)
    return successor, reward


def _draw_survivors(mdp: FactoredMDP[S], state: S, active: MultiOption[S], random: Random) -> MultiOption[S]:
    """The members that run on after reaching `state`, with one draw for each. A terminal state ends them all."""
    if mdp.is_terminal(state):
        return ()
    survivors = []
    for option in active:
        draw = random.random()
        if draw >= option.chance_of_ending(state):
            survivors.append(option)
    return tuple(survivors)
