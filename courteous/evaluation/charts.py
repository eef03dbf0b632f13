"""Pictures of runs and schedules. Users' names are drawn as they are, never read as mathematics."""

import io
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from statistics import fmean
from typing import NamedTuple

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from courteous.evaluation.steps import Step
from courteous.evaluation.summary import Summary

_STYLE = {
    "text.parse_math": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "courteous",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
    "font.size": 10,
}
_SHADES = 12  # the colours in matplotlib's Set3
LETTER_WIDTH = 0.008  # of a bar's label, as a share of the time axis
LATE = "#b3261e"
_GROUP_WIDTH = 0.8  # of one robot's bars together, where robots are 1 apart
_COLOURS = {"myopic": "#8a8f98", "selfish": "#e69f00", "courteous": "#0072b2", "prepared": "#009e73"}


class Bar(NamedTuple):
    row: str
    start: float
    end: float
    label: str
    colour: int | None  # bars of one task share it


class Chart:
    """Each method draws one chart, and returns the bytes of its image."""

    def __init__(self, image_format: str = "svg") -> None:
        self._format = image_format
        self._image = io.BytesIO()

    def costs_along(self, runs: Mapping[str, Sequence[Sequence[Step]]]) -> bytes:
        """A line for each planner: the mean cost of the first task, of the second, and so on."""
        with self._axes(3.2, "task in the sequence", "mean cost") as axes:
            for planner, sequences in runs.items():
                means = _mean_cost_by_position(sequences)
                positions = range(1, len(means) + 1)
                style = "-" if planner in _COLOURS else ":"
                axes.plot(positions, means, style, marker=".", label=planner, color=_colour(planner))
            axes.set_ylim(bottom=0)
            axes.locator_params(axis="x", integer=True)
            axes.legend(loc="center left", bbox_to_anchor=(1, 0.5))
        return self._image.getvalue()

    def costs_per_robot(self, summary: Summary) -> bytes:
        """A group of bars for each robot, with a bar for each planner."""
        with self._axes(2.8, "", "mean cost of a task") as axes:
            width = _GROUP_WIDTH / len(summary.planners)
            for number, (planner, figures) in enumerate(summary.planners.items()):
                robots = list(figures.cost_per_robot)
                costs = list(figures.cost_per_robot.values())
                offset = (number + 0.5) * width
                centres = [place - _GROUP_WIDTH / 2 + offset for place in range(len(robots))]
                opacity = 1 if planner in _COLOURS else 0.45
                axes.bar(centres, costs, width, label=planner, color=_colour(planner), alpha=opacity)
            axes.set_xticks(range(len(robots)), robots)
            axes.legend(loc="center left", bbox_to_anchor=(1, 0.5))
        return self._image.getvalue()

    def responses(self, runs: Mapping[str, Sequence[Step]]) -> bytes:
        """A dot for each task of a day, and a cross for each missed deadline."""
        with self._axes(3.2, "arrival", "response time") as axes:
            for planner, steps in runs.items():
                done = [step for step in steps if step.response is not None]
                arrivals = [step.arrival or 0.0 for step in done]
                responses = [step.response or 0.0 for step in done]
                axes.plot(arrivals, responses, ".", label=planner, color=_colour(planner))
            late = [step for steps in runs.values() for step in steps if step.is_late and step.response is not None]
            if late:
                points = [step.arrival or 0.0 for step in late], [step.response or 0.0 for step in late]
                axes.plot(*points, "x", label="missed its deadline", color=LATE, markersize=8)
            axes.set_ylim(bottom=0)
            axes.legend(loc="center left", bbox_to_anchor=(1, 0.5))
        return self._image.getvalue()

    def timeline(self, steps: Sequence[Step], robots: Sequence[str], until: float) -> bytes:
        """A day is too long for a bar to have a label, so bars have the colour of their kind."""
        kinds = {"task": "#0072b2", "late task": LATE, "errands": "#b8d8a8"}
        with self._axes(0.9 + 0.35 * len(robots), "time since the first task arrived", "") as axes:
            for step in steps:
                kind = "errands" if step.kind == "prepare" else "late task" if step.is_late else "task"
                span = step.start or 0.0, (step.end or 0.0) - (step.start or 0.0)
                axes.broken_barh([span], (robots.index(step.robot) - 0.35, 0.7), color=kinds[kind], linewidth=0.2)
            axes.set_yticks(range(len(robots)), robots)
            axes.set_xlim(0, max(until, 1e-3))
            axes.set_ylim(len(robots) - 0.5, -0.5)
            keys = [Patch(color=colour) for colour in kinds.values()]
            axes.legend(keys, list(kinds), loc="center left", bbox_to_anchor=(1, 0.5))
        return self._image.getvalue()

    def gantt(self, bars: Sequence[Bar], until: float) -> bytes:
        rows = sorted({bar.row for bar in bars})
        until = max(until, 1e-3, *(bar.end for bar in bars))
        height = 0.9 + 0.5 * len(rows)
        with self._axes(height, "time", "") as axes:
            _draw_bars(axes, bars, rows)
            _label_bars(axes, bars, rows, until)
            axes.set_yticks(range(len(rows)), rows)
            axes.set_xlim(0, until)
            axes.invert_yaxis()
        return self._image.getvalue()

    @contextmanager
    def _axes(self, height: float, x_label: str, y_label: str, width: float = 9) -> Iterator[Axes]:
        """The axes of a new figure, which is saved to `_image` when the block ends."""
        with matplotlib.rc_context(_STYLE):  # type: ignore[arg-type, unused-ignore]
            figure = Figure(figsize=(width, height), dpi=110, layout="constrained")
            yield figure.add_subplot(xlabel=x_label, ylabel=y_label)
            self._image = io.BytesIO()
            figure.savefig(self._image, format=self._format, metadata={"Date": None})


def _mean_cost_by_position(sequences: Sequence[Sequence[Step]]) -> list[float]:
    costs_by_sequence = []
    for steps in sequences:
        costs_by_sequence.append([step.cost for step in steps if step.kind == "task"])
    costs_by_position = zip(*costs_by_sequence, strict=True)
    return [fmean(costs) for costs in costs_by_position]


def _draw_bars(axes: Axes, bars: Sequence[Bar], rows: Sequence[str]) -> None:
    for level, row in enumerate(rows):
        in_row = [bar for bar in bars if bar.row == row]
        spans = [(bar.start, bar.end - bar.start) for bar in in_row]
        shades = [shade(bar.colour) for bar in in_row]
        axes.broken_barh(spans, (level - 0.35, 0.7), facecolors=shades, edgecolor="#444", linewidth=0.4)


def _label_bars(axes: Axes, bars: Sequence[Bar], rows: Sequence[str], until: float) -> None:
    """Only those that are wide enough for their labels."""
    for bar in bars:
        bar_width = (bar.end - bar.start) / until
        label_width = LETTER_WIDTH * (len(bar.label) + 1)
        if bar_width > label_width:
            middle = (bar.start + bar.end) / 2
            axes.text(middle, rows.index(bar.row), bar.label, ha="center", va="center", fontsize=7)


def shade(task: int | None) -> tuple[float, float, float, float]:
    """An idle robot's errands are white."""
    if task is None:
        return (1.0, 1.0, 1.0, 1.0)
    return matplotlib.colormaps["Set3"](task % _SHADES)


def _colour(planner: str) -> str:
    """A variant of a planner, whose name has further words, shares its colour."""
    first_word, _, _ = planner.partition(" ")
    return _COLOURS.get(first_word, "#333333")
