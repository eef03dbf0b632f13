import pytest

from courteous.planners.markov import multi_option
from courteous.planners.markov.options import extensions
from courteous.system.errors import InputError
from tests.planners.markov.worlds import Pair, counter

X, Y = counter("x", 1), counter("y", 1)
RIVAL = counter("x", 1, name="rival", class_="other")


def test_an_incoherent_tuple_is_refused_by_its_shared_variable():
    with pytest.raises(InputError, match=r"'count x' and 'rival' .* variable 'x'"):
        multi_option(X, Y, RIVAL)


def test_a_class_runs_one_option():
    with pytest.raises(InputError, match="class 'x'"):
        multi_option(X, counter("y", 1, class_="x"))


def test_extensions_are_the_coherent_tuples_that_keep_what_runs():
    assert set(extensions((), [Y, X, RIVAL])) == {(), (X,), (Y,), (RIVAL,), (X, Y), (RIVAL, Y)}
    assert set(extensions((X,), [Y, X, RIVAL])) == {(X,), (X, Y)}


def test_an_option_keeps_to_its_declaration():
    with pytest.raises(InputError, match="none of that option's actions"):
        counter("x", 1, policy=Y.policy).action(Pair())
    with pytest.raises(InputError, match="no chance"):
        counter("x", 1, ends=2).chance_of_ending(Pair())
