"""Pictures of runs and schedules. Users' names are drawn as they are, never read as mathematics."""

import io
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from statistics import fmean
from textwrap import shorten
from typing import NamedTuple

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from courteous.evaluation.steps import Step
from courteous.evaluation.summary import Summary
from courteous.planners.scheduling.operators import Schedule
from courteous.planners.scheduling.options import TICKS

_STYLE = {
    "text.parse_math": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "courteous",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
    "font.size": 10,
}
_SHADES = 12
_COLOURS = {"myopic": "#8a8f98", "selfish": "#e69f00", "courteous": "#0072b2", "prepared": "#009e73"}


class Bar(NamedTuple):
    row: str
    start: float
    end: float
    label: str
    colour: int | None  # bars of one task share it


def schedule_bars(schedule: Schedule) -> list[Bar]:
    """Each option, or each part of one, under the name of its last action."""
    bars = []
    for operator in schedule.operators:
        for number, resumes, stops in operator.members:
            option = schedule.options[number]
            start = operator.start
            end = operator.start + stops - resumes
            for row in sorted(option.classes) if option.plan else ():
                bars.append(Bar(row, start / TICKS, end / TICKS, option.plan[-1].call[0], option.task))
    return bars


class Chart:
    def __init__(self, image_format: str = "svg") -> None:
        self._format = image_format
        self._image = io.BytesIO()

    def costs_along(self, runs: Mapping[str, Sequence[Sequence[Step]]]) -> bytes:
        with self._axes(3.2, "task in the sequence", "mean cost") as axes:
            for name, sequences in runs.items():
                tasks = ([step.cost for step in steps if step.kind == "task"] for steps in sequences)
                means = list(map(fmean, zip(*tasks, strict=True)))
                style = "-" if name in _COLOURS else ":"
                axes.plot(range(1, len(means) + 1), means, style, marker=".", label=name, color=_colour(name))
            axes.set_ylim(bottom=0)
            axes.locator_params(axis="x", integer=True)
            axes.legend(loc="center left", bbox_to_anchor=(1, 0.5))
        return self._image.getvalue()

    def costs_per_robot(self, summary: Summary) -> bytes:
        with self._axes(2.8, "", "mean cost of a task") as axes:
            width = 0.8 / len(summary.planners)
            for number, (name, figures) in enumerate(summary.planners.items()):
                robots, costs = zip(*figures.cost_per_robot.items(), strict=True)
                places = [place - 0.4 + (number + 0.5) * width for place in range(len(robots))]
                axes.bar(places, costs, width, label=name, color=_colour(name), alpha=1 if name in _COLOURS else 0.45)
            axes.set_xticks(range(len(robots)), robots)
            axes.legend(loc="center left", bbox_to_anchor=(1, 0.5))
        return self._image.getvalue()

    def gantt(self, bars: Sequence[Bar], until: float = 0.0, tasks: Sequence[str] = ()) -> bytes:
        """`tasks` name the colours, in a legend, unless there are so many that colours repeat."""
        tasks = tasks if len(tasks) <= _SHADES else ()
        rows = sorted({bar.row for bar in bars})
        until = max(until, 1e-3, *(bar.end for bar in bars))
        with self._axes(0.9 + 0.5 * len(rows) + 0.25 * len(tasks), "time", "") as axes:
            for height, row in enumerate(rows):
                own = [bar for bar in bars if bar.row == row]
                spans = [(bar.start, bar.end - bar.start) for bar in own]
                shades = [_shade(bar.colour) for bar in own]
                axes.broken_barh(spans, (height - 0.35, 0.7), facecolors=shades, edgecolor="#444", linewidth=0.4)
            for row, start, end, label, _ in bars:
                if (end - start) / until > 0.008 * (len(label) + 1):
                    axes.text((start + end) / 2, rows.index(row), label, ha="center", va="center", fontsize=7)
            axes.set_yticks(range(len(rows)), rows)
            axes.set_xlim(0, until)
            axes.invert_yaxis()
            if tasks:
                keys = [Patch(color=_shade(number)) for number in range(len(tasks))]
                axes.figure.legend(keys, [shorten(task, 110) for task in tasks], loc="outside lower left")
        return self._image.getvalue()

    @contextmanager
    def _axes(self, height: float, across: str, up: str) -> Iterator[Axes]:
        with matplotlib.rc_context(_STYLE):  # type: ignore[arg-type, unused-ignore]
            figure = Figure(figsize=(9, height), dpi=110, layout="constrained")
            yield figure.add_subplot(xlabel=across, ylabel=up)
            self._image = io.BytesIO()
            figure.savefig(self._image, format=self._format, metadata={"Date": None})


def _shade(task: int | None) -> tuple[float, float, float, float]:
    """An idle robot's errands are white."""
    return (1.0, 1.0, 1.0, 1.0) if task is None else matplotlib.colormaps["Set3"](task % _SHADES)


def _colour(planner: str) -> str:
    return _COLOURS.get(planner.partition(" ")[0], "#333333")
