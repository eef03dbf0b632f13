from contextlib import closing

from courteous.system.resuming import resumed


class Squares(dict):
    def has(self, item):
        return item in self

    def write(self, item, result):
        self[item] = result

    def read(self, item):
        return self[item]


def test_only_what_is_missing_is_worked_out_and_results_come_in_order():
    asked = []

    def backwards(due):
        asked.extend(due)
        yield from ((item, item * item) for item in reversed(due))

    store = Squares({2: "stored"})
    assert list(resumed([1, 2, 3], store, backwards)) == [1, "stored", 9]
    assert asked == [1, 3]


def test_work_stops_with_its_reader_and_what_was_finished_is_kept():
    is_stopped = []

    def work(due):
        try:
            yield from ((item, item * item) for item in due)
        finally:
            is_stopped.append(True)

    store = Squares()
    with closing(resumed([1, 2, 3], store, work)) as results:
        next(results)
    assert store == {1: 1}
    assert is_stopped
