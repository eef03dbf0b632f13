"""The numbers that bound the dispatcher. Work is counted as in `search.config`."""

from typing import NamedTuple


class Dispatching(NamedTuple):
    known_tasks: int = 3  # of the queue, that a decision looks at if they are all one robot's,
    known_tasks_of_several: int = 1  # and if not. Their order is then a guess, and with more the restaurant did worse
    passes: int = 3  # tasks of its helpers that a task lets go first
    attempts: int = 5  # at one action in a row. If one in ten fails by chance, five do once in 100,000
    errand_runs: int = 3  # of an idle robot between two pieces of news, so that noise cannot keep it moving for ever
    idle_work: int = 10_000_000  # once a call has spent this much, further idle robots wait for the next report


DISPATCHING = Dispatching()
