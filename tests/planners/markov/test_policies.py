import math
from typing import NamedTuple

import numpy as np

from courteous.planners.markov import (
    Action,
    FactoredMDP,
    Policy,
    Scheme,
    augment,
    decision_process,
    discounted_model,
    policy_values,
)


class State(NamedTuple):
    place: str


def drift(state):
    outcomes = {
        "fork": [(0.5, {"place": "road"}), (0.5, {"place": "pit"})],
        "road": [(1.0, {"place": "goal"})],
        "pit": [(1.0, {})],
    }
    return outcomes[state.place]


def test_a_policy_that_may_reach_the_goal_but_may_be_trapped_has_no_undiscounted_value():
    mdp = FactoredMDP(State("fork"), lambda state: state.place == "goal", drift=[Action("drift", {"place"}, drift)])
    smdp = decision_process(augment(mdp, []), Scheme.ALL)
    waiting = Policy(smdp, np.zeros(len(smdp.augmented.situations)))
    values = policy_values(waiting, discounted_model(smdp))
    assert values[smdp.number(State("road"))] == -1
    assert math.isnan(values[smdp.number(State("pit"))])
    assert math.isnan(values[smdp.number(State("fork"))])
