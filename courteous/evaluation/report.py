"""A run as one self-contained HTML page."""

import base64
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from jinja2 import Environment, PackageLoader, StrictUndefined

from courteous.evaluation.charts import Bar, Chart
from courteous.evaluation.runs import Run
from courteous.evaluation.steps import Step
from courteous.evaluation.summary import TURNS, by_planner, by_turn
from courteous.evaluation.tables import headline, planner_rows, saving_rows
from courteous.system.errors import InputError
from courteous.system.numerals import amount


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
    shown = {name: sequences[sequence] for name, sequences in runs.items() if not name.endswith(TURNS)}
    first, *_, last = [*shown, *shown]
    compared = {name: shown[name] for name in (first, last)}
    until = max(step.end or 0.0 for steps in compared.values() for step in steps)
    pages = Environment(loader=PackageLoader("courteous.evaluation", "."), autoescape=True, undefined=StrictUndefined)
    pages.filters |= {"amount": amount, "image": _data_address}
    return pages.get_template("report.html").render(
        settings=run.settings,
        headline=headline(summary),
        misfits=run.misfits,
        planners=planner_rows(summary),
        savings=saving_rows(summary),
        along=chart.costs_along(runs),
        per_robot=chart.costs_per_robot(summary),
        gantts={name: chart.gantt(_bars(steps), until) for name, steps in compared.items() if summary.is_concurrent},
        sequence=sequence,
        compared=list(compared),
        rows=_rows(compared),
    )


def _data_address(svg: bytes) -> str:
    """As an image, a chart can run no script and fetch nothing."""
    return f"data:image/svg+xml;base64,{base64.b64encode(svg).decode()}"


def _bars(steps: Sequence[Step]) -> list[Bar]:
    return [Bar(step.robot, step.start or 0.0, step.end or 0.0, str(step.step + 1), step.step) for step in steps]


def _rows(compared: Mapping[str, Sequence[Step]]) -> list[list[_Cell]]:
    """The same task side by side. In a concurrent run, planners may come to it at different points."""
    columns = [dict(_cells(steps)) for steps in compared.values()]
    return [[column[key] for column in columns] for key in columns[-1]]


def _cells(steps: Sequence[Step]) -> Iterator[tuple[tuple[str, int], _Cell]]:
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
