"""The numbers that bound and tune the scheduler. Work is counted as in `search.config`, but for CP-SAT's."""

from typing import NamedTuple


class Allocation(NamedTuple):
    compared_robots: int = 3  # of those that are free first, whose next jobs eager list scheduling compares
    cases: int = 6  # ways to meet a goal that the local search tries
    entries: int = 1200  # plans that the local search may enter in agendas
    work: int = 25 * 10**6  # for finding plans, in list scheduling and the local search together
    failed_moves_per_job: int = 25  # in a row, after which the local search ends
    spread: float = 0.2  # the weight of the robots' mean end, which shows the way across the makespan's plateaus
    case_choices: int = 2000  # in one backtracking search for goals that can hold together
    jobs_with_errands: int = 6  # the last so many. What an earlier one leaves, later ones mostly change again
    tried_candidates: int = 3  # of a job's plans with errands, each of which means planning the rest again


class Ordering(NamedTuple):
    compared_options: int = 110  # of the best agendas, that are ordered to choose between those
    model_options: int = 90  # at most. More are ordered a window at a time, which proves nothing
    window_options: int = 44  # of which half are also in the next window
    model_work: float = 0.6  # in CP-SAT's deterministic seconds
    window_work: float = 0.05  # the same for a window, of which there may be dozens


ALLOCATION = Allocation()
ORDERING = Ordering()
