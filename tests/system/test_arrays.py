from random import Random

import pytest

from courteous.system.arrays import Lists, ints

SIZE = 7


def as_python(lists):
    return [lists.at(number) for number in range(lists.size)]


@pytest.mark.seeds(20)
def test_ragged_lists_behave_as_lists_of_lists(seed):
    rng = Random(seed)
    one, other = ([rng.choices(range(SIZE), k=rng.randrange(4)) for _ in range(SIZE)] for _ in range(2))
    lists, others = Lists.of(one), Lists.of(other)
    chosen = rng.choices(range(SIZE), k=5)

    assert as_python(lists.take(ints(chosen))) == [one[number] for number in chosen]
    assert as_python(lists.where(lists.items > 2)) == [[item for item in own if item > 2] for own in one]
    assert as_python(lists.beside(others)) == [own + more for own, more in zip(one, other, strict=True)]
    assert as_python(lists.through(others)) == [[end for item in own for end in other[item]] for own in one]
    assert as_python(Lists.sets(SIZE, lists.owners, lists.items)) == [sorted(set(own)) for own in one]
    assert as_python(lists.transposed(SIZE).transposed(SIZE)) == list(map(sorted, one))
    assert lists.among(others).tolist() == [item in more for own, more in zip(one, other, strict=True) for item in own]
