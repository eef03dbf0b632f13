"""The Gantt chart of a schedule: a row for each robot, a colour and a number for each task, and the deadlines."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import groupby

from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from courteous.evaluation.charts import LATE, LETTER_WIDTH, Bar, Chart, shade
from courteous.planners.scheduling.options import TICKS
from courteous.planners.scheduling.team_schedule import Span, TeamSchedule

_HATCH = "//////"
_HATCH_INK = "#aaaaaa"
_INK = "#333333"
_ONE_COLUMN = 8  # tasks at most in a legend of one column
_NAME_WIDTH = 190  # in letters, of all columns together


class ScheduleChart(Chart):
    def schedule(self, team: TeamSchedule) -> bytes:
        bars, errands = _bars(team)
        rows = [robot for robot in team.layout.robots if any(bar.row == robot for bar in bars)]
        rows += sorted({bar.row for bar in bars}.union(team.robots.values()).difference(rows))
        until = max(team.schedule.makespan / TICKS, 1e-3) * 1.02
        spans = team.spans
        count = len(team.workload.jobs)
        columns = 1 if count <= _ONE_COLUMN else 2
        height = 1.3 + 0.7 * len(rows) + 0.165 * math.ceil(count / columns)

        with self._axes(height, "time", "", width=12) as axes:
            for level, row in enumerate(rows):
                own = sorted((bar for bar in bars if bar.row == row), key=lambda bar: bar.start)
                _draw_row(axes, level, own, errands, until)
            _draw_deadlines(axes, team, spans, rows, until)
            axes.set_yticks(range(len(rows)), rows)
            axes.set_xlim(0, until)
            axes.set_ylim(len(rows) - 0.5, -0.7)
            if keys := dict(_keys(team, spans, has_errands=bool(errands))):
                axes.figure.legend(keys.values(), keys, loc="outside upper right", ncols=len(keys), fontsize=8)
            names = [_name(team, job, _NAME_WIDTH // columns) for job in range(count)]
            colours = [Patch(color=shade(job)) for job in range(count)]
            axes.figure.legend(colours, names, loc="outside lower left", ncols=columns, fontsize=8, labelspacing=0.3)
        return self._image.getvalue()


def _bars(team: TeamSchedule) -> tuple[list[Bar], set[Bar]]:
    """One for each action and robot. And those of them that are errands."""
    bars = []
    errands = set()
    for step in team.steps:
        start = step.start / TICKS
        for row in sorted(step.option.actors):
            bars.append(Bar(row, start, start + step.duration, step.action.call[0], step.option.task))
            if step.is_errand:
                errands.add(bars[-1])
    return bars, errands


def _draw_row(axes: Axes, level: int, bars: Sequence[Bar], errands: set[Bar], until: float) -> None:
    """A task's run of bars has a frame and its number, and a bar that is wide enough has its action's name."""
    band = level - 0.22, 0.44
    for is_errand in (False, True):
        own = [bar for bar in bars if (bar in errands) == is_errand]
        axes.broken_barh(
            [(bar.start, bar.end - bar.start) for bar in own],
            band,
            facecolors=[shade(bar.colour) for bar in own],
            edgecolor=_HATCH_INK if is_errand else "white",
            linewidth=0 if is_errand else 0.3,
            hatch=_HATCH if is_errand else None,
        )
    for bar in bars:
        if (bar.end - bar.start) / until > 0.6 * LETTER_WIDTH * (len(bar.label) + 1):
            axes.text((bar.start + bar.end) / 2, level, bar.label, ha="center", va="center", fontsize=7)

    frames = []
    for task, run in groupby(bars, lambda bar: bar.colour):
        own = list(run)
        if task is not None:
            start = own[0].start
            end = own[-1].end
            frames.append((start, end - start))
            axes.text((start + end) / 2, level + 0.25, str(task + 1), ha="center", va="top", fontsize=7)
    axes.broken_barh(frames, band, facecolors="none", edgecolor=_INK, linewidth=0.5)


def _draw_deadlines(axes: Axes, team: TeamSchedule, spans: Mapping[int, Span], rows: list[str], until: float) -> None:
    """Above the robot's row, and tied to the task's end. One that lies beyond the chart is an arrow at its edge."""
    marks: defaultdict[float, list[tuple[float, int]]] = defaultdict(list)
    for job, span in spans.items():
        due = team.workload.terms[job].due
        if due is None:
            continue
        deadline = min(max(0, due.deadline / TICKS), until)
        level = rows.index(team.robots[job]) - 0.29
        colour = LATE if span.late else _INK
        marker = "v" if deadline < until else ">"
        axes.plot([deadline], [level], marker, color=colour, markersize=4, clip_on=False)
        if deadline < until:
            marks[level].append((deadline, job))
        if span.late:
            axes.plot([deadline, span.end / TICKS], [level, level], color=LATE, linewidth=1)

    for level, own in marks.items():
        for time, label in _labels(own, letter=0.6 * LETTER_WIDTH * until):
            axes.text(time, level - 0.05, label, ha="center", va="bottom", fontsize=6, color=_INK)


def _labels(marks: Iterable[tuple[float, int]], letter: float) -> list[tuple[float, str]]:
    """The numbers of tasks at their times. Those that would run into each other share a label."""
    labels: list[tuple[float, str]] = []
    for time, job in sorted(marks):
        label = str(job + 1)
        while labels and time - labels[-1][0] < letter * (len(labels[-1][1] + label) / 2 + 1):
            earlier_time, earlier = labels.pop()
            time = (earlier_time + time) / 2
            label = f"{earlier}, {label}"
        labels.append((time, label))
    return labels


def _keys(team: TeamSchedule, spans: Mapping[int, Span], has_errands: bool) -> Iterator[tuple[str, Artist]]:
    if has_errands:
        yield "errand or refill", Patch(facecolor="white", edgecolor=_HATCH_INK, hatch=_HATCH)
    if any(terms.due for terms in team.workload.terms):
        yield "deadline", Line2D([], [], marker="v", linestyle="", color=_INK, markersize=4)
    if any(span.late for span in spans.values()):
        yield "missed deadline, to the task's end", Line2D([], [], marker="v", color=LATE, markersize=4, linewidth=1)


def _name(team: TeamSchedule, job: int, width: int) -> str:
    remark = "left out: " if job not in team.robots else "undone: " if job in team.undone else ""
    return f"{job + 1}  {remark}{team.workload.short_goal(job, width - len(remark))}"
