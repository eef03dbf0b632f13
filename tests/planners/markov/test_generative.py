from random import Random

import pytest

from courteous.planners.markov import Outcome, generate
from courteous.system.errors import CourteousError, InputError
from tests.planners.markov.worlds import Pair, counter, reach

X, Y = counter("x", 2), counter("y", 4, reward=-1)


@pytest.mark.parametrize(
    ("termination", "outcome"),
    [
        ("all", Outcome(Pair(2, 4), (), -3.75, 1 / 16, 4)),
        ("any", Outcome(Pair(2, 2), (), -3, 1 / 4, 2)),
        ("continue", Outcome(Pair(2, 2), (Y,), -3, 1 / 4, 2)),
    ],
)
def test_each_termination_stops_where_it_should(termination, outcome):
    assert generate(reach(9, 9, discount=0.5), Pair(), [X, Y], termination, Random(0)) == outcome


def test_a_run_begins_in_the_given_state_and_ends_in_a_terminal_one():
    outcome = generate(reach(1, 3), Pair(1, 1), [], "continue", Random(0), running=(Y,))
    assert outcome == Outcome(Pair(1, 3), (), -4, 1, 2)


def test_idling_takes_one_step():
    assert generate(reach(1, 1), Pair(), [], "all", Random(0)) == Outcome(Pair(), (), -1, 1, 1)


@pytest.mark.parametrize(("state", "message"), [(Pair(2, 0), "cannot start"), (Pair(1, 1), "terminal")])
def test_a_wrong_start_is_refused(state, message):
    with pytest.raises(InputError, match=message):
        generate(reach(1, 1), state, [X], "all", Random(0))


def test_an_endless_option_is_given_up():
    with pytest.raises(CourteousError, match="not ended after 50"):
        generate(reach(1, 1), Pair(), [counter("x", 1, chance=0)], "all", Random(0), max_steps=50)
