"""A run as one self-contained HTML page."""

import base64
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from jinja2 import Environment, PackageLoader, StrictUndefined, Template

from courteous.evaluation.charts import Bar, Chart
from courteous.evaluation.runs import Run
from courteous.evaluation.steps import Step
from courteous.evaluation.summary import TURNS, by_planner, by_turn
from courteous.evaluation.tables import headline, planner_rows, saving_rows
from courteous.system.errors import InputError
from courteous.system.numerals import addend, amount


class _Cell(NamedTuple):
    step: Step
    total: float  # the cost of the sequence so far
    prepared: Sequence[Step]  # the idle turns just before it


def as_html(run: Run, sequence: int = 0) -> str:
    """`sequence` is the one that is shown step by step."""
    summary = run.summary
    runs = by_planner(run.steps)
    chart = Chart()
    if sequence >= run.settings["sequences"]:
        raise InputError(f"the run has only the sequences 0 to {run.settings['sequences'] - 1}")
    compared = _first_and_last_planner(runs, sequence)
    gantts = _gantts(chart, compared, summary.is_day) if summary.is_concurrent or summary.is_day else {}
    if summary.is_day:
        charts = {"Response times": chart.responses({name: own[sequence] for name, own in runs.items()})}
    else:
        charts = {"Cost along the sequence": chart.costs_along(runs), "Cost per robot": chart.costs_per_robot(summary)}
    return _template().render(
        settings=run.settings,
        headline=headline(summary),
        misfits=run.misfits,
        planners=planner_rows(summary),
        savings=saving_rows(summary),
        charts=charts,
        is_day=summary.is_day,
        gantts=gantts,
        sequence=sequence,
        compared=list(compared),
        rows=_rows(compared),
    )


def _first_and_last_planner(runs: Mapping[str, Sequence[Sequence[Step]]], sequence: int) -> dict[str, Sequence[Step]]:
    """Their steps in one sequence. They are one and the same if the run has only one planner."""
    planners = [name for name in runs if not name.endswith(TURNS)]
    return {name: runs[name][sequence] for name in (planners[0], planners[-1])}


def _gantts(chart: Chart, compared: Mapping[str, Sequence[Step]], is_day: bool) -> dict[str, bytes]:
    """A chart for each planner, all on the same time axis."""
    until = 0.0
    for steps in compared.values():
        for step in steps:
            until = max(until, step.end or 0.0)
    if is_day:
        robots = sorted({step.robot for steps in compared.values() for step in steps})
        return {name: chart.timeline(steps, robots, until) for name, steps in compared.items()}
    return {name: chart.gantt(_bars(steps), until) for name, steps in compared.items()}


def _template() -> Template:
    loader = PackageLoader("courteous.evaluation", ".")
    environment = Environment(loader=loader, autoescape=True, undefined=StrictUndefined)
    environment.filters["amount"] = amount
    environment.filters["addend"] = addend
    environment.filters["image"] = _data_address
    return environment.get_template("report.html")


def _data_address(svg: bytes) -> str:
    """As an image, a chart can run no script and fetch nothing."""
    return f"data:image/svg+xml;base64,{base64.b64encode(svg).decode()}"


def _bars(steps: Sequence[Step]) -> list[Bar]:
    bars = []
    for step in steps:
        start = step.start or 0.0
        end = step.end or 0.0
        bars.append(Bar(step.robot, start, end, label=str(step.step + 1), colour=step.step))
    return bars


def _rows(compared: Mapping[str, Sequence[Step]]) -> list[list[_Cell]]:
    """The same task side by side. In a concurrent run, planners may come to it at different points."""
    columns = [dict(_cells(steps)) for steps in compared.values()]
    rows = []
    for turn in sorted(columns[-1], key=lambda turn: columns[-1][turn].step.arrival or 0.0):
        rows.append([column[turn] for column in columns])
    return rows


def _cells(steps: Sequence[Step]) -> Iterator[tuple[tuple[str, int], _Cell]]:
    """A cell for each task, under its robot and the number of that robot's turn."""
    total = 0.0
    turns = iter(by_turn(steps))
    prepared: list[Step] = []
    for step in steps:
        total += step.cost
        if step.kind == "task":
            yield next(turns), _Cell(step, total, prepared)
            prepared = []
        elif step.plan:
            prepared.append(step)
