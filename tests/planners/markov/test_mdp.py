import pytest

from courteous.planners.markov import Action, FactoredMDP
from courteous.system.errors import InputError
from tests.planners.markov.worlds import Pair, reach


def still(name, *writes):
    return Action(name, set(writes), lambda state: [(1, {})])


def test_drift_touches_only_unattended_variables():
    on_x, on_y, chosen = still("on x", "x"), still("on y", "y"), still("chosen", "x")
    assert reach(1, 1, drift=[on_x, on_y]).with_drift([chosen]) == [chosen, on_y]


@pytest.mark.parametrize(
    ("effects", "message"),
    [
        ([(0.5, {})], "no distribution"),
        ([], "no distribution"),
        ([(1.5, {}), (-0.5, {})], "no distribution"),
        ([(1, {"y": 1})], "changes 'y'"),
    ],
)
def test_bad_effects_are_refused(effects, message):
    with pytest.raises(InputError, match=message):
        Action("bad", {"x"}, lambda state: effects).possible_effects(Pair())


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"start": (0, 0)}, "named tuple"),
        ({"discount": 1.1}, "discount"),
        ({"drift": [still("a", "xx")]}, "did you mean 'x'"),
        ({"drift": [still("a", "x"), still("b", "x", "y")]}, "both write 'x'"),
    ],
)
def test_bad_mdps_are_refused(settings, message):
    with pytest.raises(InputError, match=message):
        FactoredMDP(**{"start": Pair(), "is_terminal": bool} | settings)
