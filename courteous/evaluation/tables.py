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
    has_idle = any(figures.idle_cost for figures in summary.planners.values())
    has_bound = any(figures.bound for figures in summary.planners.values())
    has_undone = all(figures.undone_share is not None for figures in summary.planners.values())
    rows = []
    for name, figures in summary.planners.items():
        cells = [("planner", name), ("mean cost", amount(figures.mean_cost))]
        cells += [("idle work", amount(figures.idle_cost))] * has_idle
        cells += [(robot, amount(cost)) for robot, cost in figures.cost_per_robot.items()]
        cells += [("makespan", amount(figures.makespan)), ("waiting", amount(figures.waiting))] * summary.is_concurrent
        above = f"{figures.makespan / figures.bound - 1:.1%}" if figures.bound else ""
        cells += [("bound", amount(figures.bound) if figures.bound else ""), ("above it", above)] * has_bound
        cells += [("failures", str(figures.failures)), ("time-outs", str(figures.timeouts))]
        work = "n/a" if figures.work_cost is None else amount(figures.work_cost)
        cells += [("failure rate", f"{figures.failure_rate:.1%}"), ("work when solved", work)] * summary.has_failures
        cells += [("undone by errands", f"{figures.undone_share or 0:.1%}")] * has_undone
        times = {"median": figures.seconds, "mean": figures.mean_seconds, "slowest": figures.slowest_seconds}
        cells += [("optimal", f"{figures.optimal_share:.1%}")]
        cells += [(f"{which} decision", f"{1000 * seconds:.1f} ms") for which, seconds in times.items()]
        rows.append([text for _, text in cells])
    return [[heading for heading, _ in cells], *rows]


def saving_rows(summary: Summary) -> Rows:
    names = {"cost": "cost with failures charged"} if summary.has_failures else {}
    rows = [
        [s.planner, s.against, names.get(s.measure, s.measure), percentage(s.saving, s.margin)] for s in summary.savings
    ]
    return [["planner", "against", "in", "saves (95%)"], *rows]


def headline(summary: Summary) -> str:
    """The last planner against the first. A saving that rests on failure_cost is never given as one of work."""
    first, *_, last = 2 * [name for name in summary.planners if not name.endswith(TURNS)]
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
