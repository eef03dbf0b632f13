"""A summary as rows of text, as CSV and as LaTeX."""

import csv
import io
from collections.abc import Mapping, Sequence

from courteous.evaluation.summary import ALL_WORK, RESPONSE, SHARED_WORK, TURNS, Saving, Summary
from courteous.system.numerals import amount

Rows = list[list[str]]
"""The first is the heading."""

_LATEX = str.maketrans(
    {character: f"\\{character}" for character in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "±": r"$\pm$"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}"}
)


def percentage(saving: float | None, margin: float | None) -> str:
    if saving is None:
        return "n/a"
    if margin is None:
        return f"{saving:z.1%}"
    return f"{saving:z.1%} ± {100 * margin:.1f}"


def planner_rows(summary: Summary) -> Rows:
    cells_of = _day_cells if summary.is_day else _planner_cells
    cells_by_planner = [cells_of(name, summary) for name in summary.planners]
    headings = [heading for heading, _ in cells_by_planner[-1]]
    rows = [headings]
    for cells in cells_by_planner:
        rows.append([text for _, text in cells])
    return rows


def _planner_cells(name: str, summary: Summary) -> list[tuple[str, str]]:
    """Each with its heading. A column is there only if it says something of some planner."""
    figures = summary.planners[name]
    all_figures = summary.planners.values()
    cells = [("planner", name), ("mean cost", amount(figures.mean_cost))]
    if any(other.idle_cost for other in all_figures):
        cells.append(("idle work", amount(figures.idle_cost)))
    for robot, cost in figures.cost_per_robot.items():
        cells.append((robot, amount(cost)))

    if summary.is_concurrent:
        cells.append(("makespan", amount(figures.makespan)))
        cells.append(("waiting", amount(figures.waiting)))
    if any(other.waiting_share is not None for other in all_figures):
        cells.append(("its share", "" if figures.waiting_share is None else f"{figures.waiting_share:.1%}"))
    if figures.bound:
        excess = figures.makespan / figures.bound - 1
        cells.append(("bound", amount(figures.bound)))
        cells.append(("above it", f"{excess:.1%}"))
    elif any(other.bound for other in all_figures):
        cells.append(("bound", ""))
        cells.append(("above it", ""))

    cells.append(("failures", str(figures.failures)))
    cells.append(("time-outs", str(figures.timeouts)))
    if summary.has_failures:
        work = "n/a" if figures.work_cost is None else amount(figures.work_cost)
        cells.append(("failure rate", f"{figures.failure_rate:.1%}"))
        cells.append(("work when solved", work))
    if all(other.undone_share is not None for other in all_figures):
        cells.append(("undone by errands", f"{figures.undone_share:.1%}"))
    cells.append(("optimal", f"{figures.optimal_share:.1%}"))

    cells.append(("median decision", _milliseconds(figures.seconds)))
    cells.append(("mean decision", _milliseconds(figures.mean_seconds)))
    cells.append(("slowest decision", _milliseconds(figures.slowest_seconds)))
    return cells


def _day_cells(name: str, summary: Summary) -> list[tuple[str, str]]:
    figures = summary.planners[name]
    service = figures.service
    assert service
    responses = {
        "mean response": service.mean_response,
        "95% within": service.response_95,
        "slowest": service.slowest_response,
    }
    return [
        ("planner", name),
        *((heading, "n/a" if time is None else amount(time)) for heading, time in responses.items()),
        ("missed deadlines", f"{service.missed_deadlines} of {service.deadlines}"),
        ("not done", str(figures.failures)),
        ("task work", amount(service.task_work)),
        ("idle work", amount(service.idle_work)),
        ("waiting", amount(figures.waiting)),
        ("failed actions", str(service.failed_actions)),
        ("mean decision", _milliseconds(figures.mean_seconds)),
        ("slowest decision", _milliseconds(figures.slowest_seconds)),
    ]


def _milliseconds(seconds: float) -> str:
    return f"{1000 * seconds:.1f} ms"


def saving_rows(summary: Summary) -> Rows:
    rows = [["planner", "against", "in", "saves (95%)"]]
    for saving in summary.savings:
        measure = saving.measure
        if measure == "cost" and summary.has_failures:
            measure = "cost with failures charged"
        rows.append([saving.planner, saving.against, measure, percentage(saving.saving, saving.margin)])
    return rows


def headline(summary: Summary) -> str:
    """The last planner against the first. A saving that rests on failure_cost is never given as one of work."""
    names = [name for name in summary.planners if not name.endswith(TURNS)]
    baseline = names[0]
    planner = names[-1]
    ours = summary.planners[planner]
    theirs = summary.planners[baseline]
    savings = _savings_by_measure(summary, planner, baseline)

    if summary.is_day:
        return _day_headline(summary, planner, baseline, savings)
    fails = f"{planner.capitalize()} planning fails {ours.failure_rate:.1%} of the tasks"
    if SHARED_WORK in savings:
        work = savings[SHARED_WORK]
        costs = f"{amount(work.ours)} a sequence against {amount(work.theirs)}"
        return f"{fails}, and {baseline} {theirs.failure_rate:.1%}; on those that both solve, its work costs {costs}"
    if ours.failures:
        if ours.work_cost is None:
            return fails
        return f"{fails}; the others cost {amount(ours.work_cost)} each"
    cost = savings.get("cost")
    if cost and cost.saving is not None:
        return f"{planner.capitalize()} planning saves {percentage(cost.saving, cost.margin)} against {baseline}"
    return "Task sequences"


def _day_headline(summary: Summary, planner: str, baseline: str, savings: Mapping[str, Saving]) -> str:
    """Quicker responses are bought with work, so the two are always given together."""
    if RESPONSE not in savings:
        return f"A day with the {planner} dispatcher"
    response = _beside(savings[RESPONSE], "shorter", "longer")
    work = _beside(savings[ALL_WORK], "less", "more")
    text = f"The {planner} dispatcher's mean response is {response} than the {baseline} one's, for {work} work"
    if summary.has_failures:
        left = [summary.planners[name].failures for name in (planner, baseline)]
        text += f"; they leave {left[0]} and {left[1]} tasks undone, which that mean leaves out"
    return text


def _beside(saving: Saving, below: str, above: str) -> str:
    if not saving.saving:
        return f"no {above}" if saving.ours <= saving.theirs else above
    return f"{percentage(abs(saving.saving), saving.margin)} {below if saving.saving > 0 else above}"


def _savings_by_measure(summary: Summary, planner: str, baseline: str) -> dict[str, Saving]:
    savings = {}
    for saving in summary.savings:
        if saving.planner == planner and saving.against == baseline:
            savings[saving.measure] = saving
    return savings


def as_csv(summary: Summary) -> str:
    """A row for each planner. Users' names appear only after words of ours, so no cell can be a formula."""
    rows = {}
    for name, figures in summary.planners.items():
        row = {"planner": name, **figures.model_dump(exclude={"cost_per_robot", "service"})}
        row |= figures.service.model_dump() if figures.service else {}
        for robot, cost in figures.cost_per_robot.items():
            row[f"cost of {robot}"] = cost
        rows[name] = row
    for saving in summary.savings:
        comparison = f"in {saving.measure} against {saving.against}"
        rows[saving.planner][f"saving {comparison}"] = saving.saving
        rows[saving.planner][f"margin {comparison}"] = saving.margin

    columns: list[str] = []
    for row in rows.values():
        columns += [column for column in row if column not in columns]
    text = io.StringIO()
    writer = csv.DictWriter(text, columns, lineterminator="\n")
    writer.writeheader()
    writer.writerows(rows.values())
    return text.getvalue()


def as_latex(rows: Sequence[Sequence[str]]) -> str:
    heading, *body = rows
    alignment = "l" + "r" * (len(heading) - 1)
    lines = [
        rf"\begin{{tabular}}{{{alignment}}}",
        r"\hline",
        _latex_row(heading),
        r"\hline",
        *map(_latex_row, body),
        r"\hline",
        r"\end{tabular}",
    ]
    return "\n".join(lines) + "\n"


def _latex_row(row: Sequence[str]) -> str:
    escaped = [cell.translate(_LATEX) for cell in row]
    return " & ".join(escaped) + r" \\"
