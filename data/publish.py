"""Fills the tables of the README and docs/results.md from `data/runs`, and draws the README's picture."""

import csv
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from courteous.evaluation.charts import Chart
from courteous.evaluation.runs import Run
from courteous.evaluation.summary import by_planner
from courteous.system.files import write_atomically

ROOT = Path(__file__).resolve().parent.parent
RUNS = ROOT / "data" / "runs"


def figures(run: str, planner: str) -> dict[str, str]:
    rows = csv.DictReader((RUNS / f"{run}.csv").read_text().splitlines())
    return next(row for row in rows if row["planner"] == planner)


def number(run: str, planner: str, key: str = "mean_cost", form: str = ".1f") -> str:
    return format(float(figures(run, planner)[key]), form)


def saving(run: str, planner: str = "courteous", against: str = "myopic", measure: str = "cost") -> str:
    row = figures(run, planner)
    what = f"in {measure} against {against}"
    return f"{float(row[f'saving {what}']):z.1%} ± {100 * float(row[f'margin {what}']):.1f}"


def table(heading: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    return "".join(f"| {' | '.join(row)} |\n" for row in (heading, ["---"] * len(heading), *rows))


def printed(*names: str) -> str:
    return "```text\n" + "\n".join((RUNS / f"{name}.txt").read_text() for name in names) + "```\n"


def beside_the_paper(first: str, papers: dict[str, tuple[str, str]]) -> str:
    rows = [
        [
            run,
            *(number(run, planner) for planner in ("myopic", "selfish", "courteous")),
            f"**{saving(run)}**",
            myopic,
            f"**{saving(run, against='selfish')}**",
            selfish,
        ]
        for run, (myopic, selfish) in papers.items()
    ]
    return table([first, "myopic", "selfish", "courteous", "below myopic", "paper", "below selfish", "paper"], rows)


def savings(labels: dict[str, str]) -> str:
    rows = [[label, number(run, "myopic"), number(run, "courteous"), saving(run)] for run, label in labels.items()]
    return table(["run", "myopic", "mean cost", "below myopic"], rows)


def idle() -> str:
    measures = ("cost", "cost with idle work")
    rows = [
        [other, *(saving("idle", "prepared", other, each) for each in measures)] for other in ("courteous", "myopic")
    ]
    return table(["against no idle work, with", "saving on tasks", "net of the idle work"], rows)


def concurrent() -> str:
    rows = [
        [
            planner,
            *(number("concurrent", planner, key, ".0f") for key in ("makespan", "bound", "waiting")),
            saving("concurrent", planner, f"{planner} in turns", "makespan"),
            *(number("concurrent", planner, key) for key in ("mean_cost", "idle_cost")),
        ]
        for planner in ("myopic", "courteous")
    ]
    return table(["planner", "makespan", "bound", "waiting", "below its turns", "cost of a task", "idle work"], rows)


PAPER = {"restaurant": ("17.41%", "13.24%"), "house": ("10.43%", "4.03%"), "home": ("10.43%", "4.03%")}
TABLES = {
    "headline": lambda: beside_the_paper("world", PAPER),
    "ablations": lambda: savings(
        {
            "default": "as shipped",
            "placements": "placements only",
            "lookahead": "lookahead, untuned",
            "in-process": "placements only, 2 sequences of 15",
            "fast-downward": "the same 2, with `--solver fast-downward --time-limit 5`",
        }
    ),
    "idle": idle,
    "concurrent": concurrent,
    "training": lambda: printed(*(f"{world}-training" for world in PAPER)),
    "tuning": lambda: printed("restaurant-tuning"),
}

if __name__ == "__main__":
    for page in (ROOT / "README.md", ROOT / "docs" / "results.md"):
        pattern = r"(?s)(<!-- table (\w+) -->\n).*?(?=<!-- end -->)"
        write_atomically(page, re.sub(pattern, lambda found: found[1] + TABLES[found[2]](), page.read_text()))
    folder = ROOT / "build" / "results" / "runs" / "restaurant"
    if folder.exists():
        picture = Chart().costs_along(by_planner(Run.read(folder).steps))
        write_atomically(ROOT / "docs" / "images" / "restaurant.svg", picture)
