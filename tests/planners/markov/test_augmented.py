import pytest

from courteous.planners.markov import Action, Situation, augment
from courteous.system.errors import CourteousError, InputError
from tests.planners.markov.worlds import Pair, counter, reach


def successors(augmented, state, running):
    row = augmented.transitions[[augmented.numbers[Situation(state, running)]]]
    return {augmented.situations[column]: chance for column, chance in zip(row.indices, row.data, strict=True)}


def test_the_members_chances_multiply():
    x, y = counter("x", 1, chance=0.5), counter("y", 1, chance=0.2)
    assert successors(augment(reach(1, 1), [x, y]), Pair(), (x, y)) == pytest.approx(
        {(Pair(0, 0), (x, y)): 0.4, (Pair(1, 0), (y,)): 0.4, (Pair(0, 1), (x,)): 0.1, (Pair(1, 1), ()): 0.1}
    )


def test_members_read_the_values_from_before_the_step():
    copy = Action("copy", {"y"}, lambda state: [(1, {"y": state.x})])
    x, y = counter("x", 1), counter("y", 1, ends=1, actions=[copy], policy=lambda state: copy)
    assert successors(augment(reach(1, 1), [x, y]), Pair(), (x, y)) == {(Pair(1, 0), ()): 1}


def test_an_unbounded_world_is_given_up():
    with pytest.raises(CourteousError, match="over 100 situations"):
        augment(reach(1, 1), [counter("x", 10**9)], max_situations=100)


def test_names_must_differ():
    with pytest.raises(InputError, match="same name"):
        augment(reach(1, 1), [counter("x", 1), counter("x", 2)])
