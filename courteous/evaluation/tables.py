"""A summary as rows of text, as CSV and as LaTeX."""

import csv
import io
from collections.abc import Sequence

from courteous.evaluation.summary import SHARED_WORK, TURNS, Summary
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
    return f"{saving:z.1%}" + ("" if margin is None else f" ± {100 * margin:.1f}")


def planner_rows(summary: Summary) -> Rows:
    cells = [_planner_cells(name, summary) for name in summary.planners]
    headings = [heading for heading, _ in cells[-1]]
    return [headings, *([text for _, text in own] for own in cells)]


def _planner_cells(name: str, summary: Summary) -> list[tuple[str, str]]:
    """Each with its heading. A column is there only if it says something of some planner."""
    figures = summary.planners[name]
    everyone = summary.planners.values()
    cells = [("planner", name), ("mean cost", amount(figures.mean_cost))]
    if any(each.idle_cost for each in everyone):
        cells.append(("idle work", amount(figures.idle_cost)))
    cells += [(robot, amount(cost)) for robot, cost in figures.cost_per_robot.items()]

    if summary.is_concurrent:
        cells += [("makespan", amount(figures.makespan)), ("waiting", amount(figures.waiting))]
    if figures.bound:
        cells += [("bound", amount(figures.bound)), ("above it", f"{figures.makespan / figures.bound - 1:.1%}")]
    elif any(each.bound for each in everyone):
        cells += [("bound", ""), ("above it", "")]

    cells += [("failures", str(figures.failures)), ("time-outs", str(figures.timeouts))]
    if summary.has_failures:
        work = "n/a" if figures.work_cost is None else amount(figures.work_cost)
        cells += [("failure rate", f"{figures.failure_rate:.1%}"), ("work when solved", work)]
    if all(each.undone_share is not None for each in everyone):
        cells.append(("undone by errands", f"{figures.undone_share:.1%}"))
    cells.append(("optimal", f"{figures.optimal_share:.1%}"))

    times = {"median": figures.seconds, "mean": figures.mean_seconds, "slowest": figures.slowest_seconds}
    return cells + [(f"{which} decision", f"{1000 * seconds:.1f} ms") for which, seconds in times.items()]


def saving_rows(summary: Summary) -> Rows:
    names = {"cost": "cost with failures charged"} if summary.has_failures else {}
    rows = [
        [s.planner, s.against, names.get(s.measure, s.measure), percentage(s.saving, s.margin)] for s in summary.savings
    ]
    return [["planner", "against", "in", "saves (95%)"], *rows]


def headline(summary: Summary) -> str:
    """The last planner against the first. A saving that rests on failure_cost is never given as one of work."""
    names = [name for name in summary.planners if not name.endswith(TURNS)]
    first = names[0]
    last = names[-1]
    savings = {each.measure: each for each in summary.savings if (each.planner, each.against) == (last, first)}
    ours = summary.planners[last]
    theirs = summary.planners[first]
    fails = f"{last.capitalize()} planning fails {ours.failure_rate:.1%} of the tasks"
    if work := savings.get(SHARED_WORK):
        costs = f"{amount(work.ours)} a sequence against {amount(work.theirs)}"
        return f"{fails}, and {first} {theirs.failure_rate:.1%}; on those that both solve, its work costs {costs}"
    if ours.failures:
        return fails + ("" if ours.work_cost is None else f"; the others cost {amount(ours.work_cost)} each")
    cost = savings.get("cost")
    if cost and cost.saving is not None:
        return f"{last.capitalize()} planning saves {percentage(cost.saving, cost.margin)} against {first}"
    return "Task sequences"


def as_csv(summary: Summary) -> str:
    """A row for each planner. Users' names appear only after words of ours, so no cell can be a formula."""
    rows = {}
    for name, figures in summary.planners.items():
        rows[name] = {"planner": name, **figures.model_dump(exclude={"cost_per_robot"})}
        rows[name] |= {f"cost of {robot}": cost for robot, cost in figures.cost_per_robot.items()}
    for each in summary.savings:
        what = f"in {each.measure} against {each.against}"
        rows[each.planner] |= {f"saving {what}": each.saving, f"margin {what}": each.margin}
    text = io.StringIO()
    writer = csv.DictWriter(text, list(dict.fromkeys(key for row in rows.values() for key in row)), lineterminator="\n")
    writer.writeheader()
    writer.writerows(rows.values())
    return text.getvalue()


def as_latex(rows: Sequence[Sequence[str]]) -> str:
    heading, *body = (" & ".join(cell.translate(_LATEX) for cell in row) + r" \\" for row in rows)
    lines = [rf"\begin{{tabular}}{{l{'r' * (len(rows[0]) - 1)}}}", r"\hline", heading, r"\hline", *body, r"\hline"]
    return "\n".join([*lines, r"\end{tabular}", ""])
