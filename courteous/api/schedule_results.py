"""What `schedule` returns."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from courteous.api.displays import Displayed, Rows
from courteous.planners.scheduling.files import described, pddl_files
from courteous.planners.scheduling.team_schedule import TeamSchedule
from courteous.planners.settings import Planner
from courteous.planners.termination import Termination
from courteous.system.documents import stamped
from courteous.system.files import write_new_files


class ScheduleResult(Displayed):
    """As text, it is the timed plan in the user's own actions."""

    def __init__(
        self, team: TeamSchedule, termination: Termination, planner: Planner, origin: str | None, cut_short: bool
    ) -> None:
        self._team = team
        self.record: dict[str, Any] = {"termination": termination, "planner": planner, "origin": origin}
        """The content of schedule.json."""
        self.record |= described(team)
        self.cut_short = cut_short

    @property
    def makespan(self) -> float:
        return float(self.record["makespan"])

    @property
    def tasks(self) -> list[dict[str, Any]]:
        """In the order given."""
        return list(self.record["tasks"])

    @property
    def faults(self) -> list[str]:
        """A line for each task that is left out, or is undone with no proof that one must be."""
        return [
            f"task {job + 1}, {self._team.workload.short_goal(job)}, {fault}"
            for job, fault in self._team.faults.items()
        ]

    def charts(self) -> list[bytes]:
        from courteous.evaluation.schedule_chart import ScheduleChart

        return [ScheduleChart().schedule(self._team)]

    def save(self, folder: str | Path) -> None:
        """Writes the files of `courteous schedule`, unless that would replace one that says something else."""
        [chart] = self.charts()
        files: dict[str, str | bytes] = {
            **pddl_files(self._team),
            "schedule.json": stamped("schedule", self.record),
            "gantt.svg": chart,
        }
        write_new_files(Path(folder), files)

    def tables(self) -> list[Rows]:
        """A row for each task, with its number from 1."""
        has_deadlines = any(task["deadline"] is not None for task in self.tasks)
        times = ["start", "end", "deadline", "late"] if has_deadlines else ["start", "end"]
        rows = [["task", "robot", *times, "goal"]]
        for job, task in enumerate(self.tasks):
            shown = task | {"late": task["late"] or None}
            cells = ["" if shown[key] is None else f"{shown[key]:.2f}" for key in times]
            rows.append([str(job + 1), task["robot"] or "", *cells, self._team.workload.short_goal(job)])
        return [rows]

    def remarks(self) -> Iterator[str]:
        team = self._team
        record = self.record
        if record["origin"]:
            yield f"times are seconds since {record['origin']}"
        yield f"makespan {record['makespan']}, against {record['sequential']} with one robot at a time"
        gap = 1 - team.bound / team.schedule.makespan
        yield f"bound {record['bound']}, gap {gap:.1%}: the order is {'' if team.is_proven else 'not '}proven best"
        lates = [task["late"] for task in self.tasks if task["deadline"] is not None and task["robot"]]
        if lates:
            missed = sum(map(bool, lates))
            yield f"{missed} of {len(lates)} deadlines are missed" + (f", by {sum(lates):.2f} in all" if missed else "")
        for job, task in enumerate(self.tasks):
            if task["actors"] and task["robot"] not in task["actors"]:
                others = " and ".join(task["actors"])
                yield f"note: task {job + 1} is for {task['robot']}, but no plan was found without {others} doing it"
        if excused := [str(job + 1) for job in team.undone if job not in team.faults]:
            tasks = f"task {excused[0]} is" if len(excused) == 1 else f"tasks {', '.join(excused)} are"
            yield f"note: not all goals can hold together, so {tasks} reached and later undone"

    def __str__(self) -> str:
        return str(self._team.times)
