"""Completes an agenda that leaves jobs out or undoes goals, and says why where it cannot."""

from collections.abc import Iterator

from courteous.domains.grounding.states import Plan
from courteous.planners.budget import Budget, Effort
from courteous.planners.outcomes import Outcome, Status, UnsolvedError
from courteous.planners.scheduling.agenda_builder import AgendaBuilder
from courteous.planners.scheduling.agendas import Agenda
from courteous.planners.scheduling.joint_compilation import solve_jointly
from courteous.planners.scheduling.options import TICKS
from courteous.planners.scheduling.timetable import Timetable
from courteous.planners.search.reasons import explained
from courteous.planners.settings import SolverSettings


class Completion:
    def __init__(self, builder: AgendaBuilder, settings: SolverSettings) -> None:
        self._builder = builder
        self._workload = builder.workload
        self._settings = settings
        self._alone: dict[int, Outcome] = {}
        """For jobs that were left out: what a search for that one alone found."""
        self._together = Status.GAVE_UP
        """And the same for all of them together."""

    def refuse_impossible_jobs(self, agenda: Agenda, budget: Budget) -> None:
        """Raises if a job that is left out is proven to have no plan, even as the only one."""
        for job in self._left_out(agenda):
            outcome = self._outcome_alone(job, budget.part(0.3))
            if outcome.status is Status.UNSOLVABLE:
                raise UnsolvedError(outcome.status, self._workload.name(job), outcome.reason)

    def with_all_jobs(self, agenda: Agenda, budget: Budget) -> Agenda:
        """By joint compilation, of those that may have a plan alone. It raises if it proves that there is none."""
        hopeless = {job for job, outcome in self._alone.items() if outcome.reason}
        jobs = [job for job in range(len(self._workload.jobs)) if job not in hopeless]
        if len(jobs) == len(agenda.assignments):
            return agenda
        for is_ordered in dict.fromkeys([self._workload.is_ordered, False]):
            found = solve_jointly(self._builder, jobs, (), is_ordered, self._settings, budget.part(0.6))
            if isinstance(found, Agenda):
                return self._builder.mended(found, Effort.LABEL, budget)
            self._together = found
        if self._together is Status.UNSOLVABLE and not self._builder.layout.problem.is_durative:
            raise UnsolvedError(self._together, "these tasks together", "whichever are reached first, they bar another")
        return agenda

    def keeping_more(self, agenda: Agenda, budget: Budget) -> Iterator[Agenda]:
        """By joint compilation, with the most goals that could hold together. A proof against them rules them out."""
        builder = self._builder
        while builder.may_keep_more(agenda):
            budget.check()
            kept = list(builder.goal_mutexes.most_kept(agenda.jobs, agenda.kept).cases)
            if len({builder.goal_mutexes.likeness[job] for job in agenda.jobs.difference(kept)}) >= agenda.rank.losses:
                return
            found = solve_jointly(builder, sorted(agenda.jobs), kept, True, self._settings, budget.part(0.6))
            if found is Status.UNSOLVABLE and self._workload.is_ordered:
                found = self._unless_out_of_order(agenda, kept, budget)
            budget.note("keeping goals", f"{len(kept)} together: {'kept' if isinstance(found, Agenda) else found}")
            if isinstance(found, Agenda):
                agenda = found
                yield agenda
            elif found is Status.UNSOLVABLE:
                builder.goal_mutexes.refute(kept)
            else:
                return

    def faults(self, agenda: Agenda, budget: Budget) -> dict[int, str]:
        """The cause for each job that is left out, and for each goal that is undone though more might be kept."""
        faults = {job: f"is left out: {self._why_left_out(job, budget)}" for job in self._left_out(agenda)}
        if self._builder.may_keep_more(agenda):
            wanted = self._builder.goal_mutexes.most_kept(agenda.jobs, agenda.kept).cases
            for job in [job for job in agenda.undone if job in wanted] or agenda.undone:
                undoer = self._workload.short_goal(_undoer(agenda, job))
                faults[job] = f"is undone on the way to {undoer}, and no plan was found that keeps it"
        return dict(sorted(faults.items()))

    def failure(self, budget: Budget) -> UnsolvedError:
        """For an agenda with no job at all."""
        status = Status.TIMEOUT if budget.is_cut_short else Status.GAVE_UP
        return UnsolvedError(status, self._workload.name(0), self._why_left_out(0, budget))

    def _outcome_alone(self, job: int, budget: Budget) -> Outcome:
        """It has a reason if it is proven that no plan has its actions run one after another."""
        if job not in self._alone:
            builder = self._builder
            layout = builder.layout
            robots = layout.fleet.members if layout.fleet.shares_work else self._workload.robots
            solver = builder.crews.solver(robots, Effort.PROVE)
            start = builder.opened(self._workload.robots).start
            task = self._workload.task(job)
            outcome = solver.solve(start, builder.segmenter.windows.settled(task.goal), Effort.IMPROVE, budget)
            self._alone[job] = explained(outcome, layout.grounding, solver.actions, start, layout.tasks.formula(task))
        return self._alone[job]

    def _unless_out_of_order(self, agenda: Agenda, kept: list[int], budget: Budget) -> Agenda | Status:
        """Robots keep their lines if they can, even if that undoes a goal."""
        done = [assignment.job for assignment in agenda.assignments]
        if all(job in self._workload.next_jobs(sorted(done[place:])) for place, job in enumerate(done)):
            return Status.UNSOLVABLE
        return solve_jointly(self._builder, sorted(agenda.jobs), kept, False, self._settings, budget.part(0.6))

    def _left_out(self, agenda: Agenda) -> list[int]:
        return [job for job in range(len(self._workload.jobs)) if job not in agenda.jobs]

    def _why_left_out(self, job: int, budget: Budget) -> str:
        if job not in self._alone and not budget.seconds:
            return "the time ran out before it was planned"
        alone = self._outcome_alone(job, budget.part(0.3))
        if not alone.solved:
            return alone.why
        if missed := self._missed_window(job, alone.plan):
            return missed
        if self._together is Status.UNSOLVABLE:
            return "it has a plan alone, but no plan whose actions run one after another does all the tasks"
        ending = " before the time ran out" if budget.is_cut_short else ""
        return f"it has a plan alone, but none was found beside the other tasks{ending}"

    def _missed_window(self, job: int, plan: Plan) -> str | None:
        builder = self._builder
        start = builder.opened(self._workload.robots).start
        robot = self._workload.task(job).robot
        options = builder.segmenter.options(job, robot, start, plan, self._workload.terms[job].release)
        for time, _, option in Timetable().slots_for(options):
            if time > option.window.latest:
                return (
                    f"in its cheapest plan, {option.plan[0]} starts at {time / TICKS:g}, which is too late for a timed "
                    "literal, and no other plan was found"
                )
        return None


def _undoer(agenda: Agenda, job: int) -> int:
    """The job whose plan last undid this one's goal."""
    later = next(each for each in agenda.history if each.earlier and job in each.earlier.kept)
    assert later.latest_job is not None  # errands undo no goal
    return later.latest_job
