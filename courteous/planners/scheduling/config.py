"""The numbers that bound and tune the scheduler. Work is counted as in `search.config`, but for CP-SAT's."""

from typing import NamedTuple

from courteous.planners.budget import Effort


class Allocation(NamedTuple):
    few_jobs: int = 8  # up to so many, each change plans all later jobs anew, and branch and bound may run
    compared_jobs: int = 12  # of those that tie for a robot, among which eager list scheduling takes the nearest
    compared_robots: int = 3  # of those that are free first, whose next jobs eager list scheduling compares
    batch_size: int = 4  # the most jobs that list scheduling plans together,
    batch_cost: float = 0.9  # of which each must then add less than this share of what it costs by itself
    cases: int = 6  # ways to meet a goal that are tried
    detours: int = 2  # steps of a plan, besides its start, from which a detour to a refill is tried
    failed_moves_per_job: int = 25  # in a row, after which the local search ends
    repeated_move: float = 0.25  # what one that was tried before counts for among those
    critical_share: float = 0.7  # of its moves among many jobs, that are of a job which is late or ends last
    spread: float = 0.2  # the weight of the robots' mean end, which shows the way across the makespan's plateaus
    branch_entries: int = 400  # plans that branch and bound may enter in agendas,
    branch_work: int = 5 * 10**6  # and its work to find them
    urgent_branching: int = 50  # times as much of both, while some job is left out, undone or late
    window_nodes: tuple[int, ...] = (40, 400, 5000)  # for each effort, of a search for a plan that fits the windows
    better_window_nodes: int = 40  # the same, once it has one
    selection_work: float = 1.0  # for the most goals that can hold together, in CP-SAT's deterministic seconds
    joint_work_factors: tuple[int, ...] = (1, 100)  # of the tries of a joint search, beside the work for one job
    jobs_with_errands: int = 6  # the last so many. What an earlier one leaves, later ones mostly change again
    tried_candidates: int = 3  # of a job's plans with errands, each of which means planning the rest again

    def local_entries(self, jobs: int) -> int:
        """The most plans that one local search may enter in agendas."""
        return 1200 if jobs <= self.few_jobs else 3000

    def local_work(self, jobs: int) -> int:
        """And the most work to find them."""
        return (25 if jobs <= self.few_jobs else 400) * 10**6

    def list_effort(self, jobs: int) -> Effort:
        """A few jobs are planned anew at each change. Many keep their plans, so those are worth more effort."""
        return Effort.RANK if jobs <= self.few_jobs else Effort.LABEL


class Ordering(NamedTuple):
    compared_options: int = 110  # of the best agendas, that are ordered to choose between those
    model_options: int = 90  # at most. More are ordered a stretch at a time, which proves nothing
    stretch_options: int = 44  # of which half are also in the next stretch
    model_work: float = 0.6  # in CP-SAT's deterministic seconds
    stretch_work: float = 0.05  # the same for a stretch, of which there may be dozens


class Sharing(NamedTuple):
    time_in_turns: float = 0.05  # of the time limit, for the plan in turns, where the goal may then be shared out


ALLOCATION = Allocation()
ORDERING = Ordering()
SHARING = Sharing()
