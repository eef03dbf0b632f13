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
    row, what = figures(run, planner), f"in {measure} against {against}"
    return f"{float(row[f'saving {what}']):z.1%} ± {100 * float(row[f'margin {what}']):.1f}"


def table(heading: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    return "".join(f"| {' | '.join(row)} |\n" for row in (heading, ["---"] * len(heading), *rows))


def printed(*names: str) -> str:
    return "```text\n" + "\n".join((RUNS / f"{name}.txt").read_text() for name in names) + "```\n"


def beside_the_paper(first: str, papers: dict[str, tuple[str, str]]) -> str:
    rows = [
        [
            run.replace("-", ", "),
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
    rows = []
    for run, label in labels.items():
        planner = "selfish" if run.startswith("selfish") else "courteous"
        rows.append([label, number(run, "myopic"), number(run, planner), saving(run, planner)])
    return table(["run", "myopic", "mean cost", "below myopic"], rows)


def idle() -> str:
    rows = [
        [weight, against, saving(run, "prepared", against), saving(run, "prepared", against, "cost with idle work")]
        for run, weight in {"idle": "0.1", "idle-thrifty": "1"}.items()
        for against in ("courteous", "myopic")
    ]
    return table(["idle weight", "against no idle work, with", "saving on tasks", "net of the idle work"], rows)


def concurrent() -> str:
    labels = {"concurrent": "restaurant", "concurrent-plain": "the same, `--delay-weight 0`", "concurrent-home": "home"}
    rows = [
        [
            label,
            *(number(run, "courteous", key, ".0f") for key in ("makespan", "waiting")),
            saving(run, against="courteous in turns", measure="makespan"),
            saving(run),
        ]
        for run, label in labels.items()
    ]
    return table(["run", "makespan", "waiting", "makespan below turns", "cost below concurrent myopic"], rows)


TABLES = {
    "headline": lambda: beside_the_paper("world", {"restaurant": ("17.41%", "13.24%"), "home": ("10.43%", "4.03%")}),
    "teams": lambda: beside_the_paper(
        "team",
        {"cook-cleaner": ("8.62%", "7.01%"), "cleaner-server": ("4.18%", "2.26%"), "cook-server": ("7.22%", "6.69%")},
    ),
    "others": lambda: savings(
        {"lookahead-200": "restaurant by lookahead, 200 sequences", "bistro": "bistro with all defaults, 20 sequences"}
    ),
    "ablations": lambda: savings(
        {
            "default": "as shipped",
            "placements": "placements only",
            "one-errand": "one errand",
            "lookahead": "lookahead",
            "gin": "the paper's GIN",
            "linear": "linear",
            "selfish-3x": "selfish, at three times the courteous horizon",
            "in-process": "as shipped, first 6 sequences",
            "fast-downward": "the same 6, with `--solver fast-downward --time-limit 5`",
        }
    ),
    "modularity": lambda: savings(
        {
            "from-pairs": "three robots, with estimators from two-robot teams",
            "four-robots": "four robots, with the three shipped estimators and a new one",
            "four-robots-lookahead": "four robots, by lookahead",
        }
    ),
    "home": lambda: savings({f"home-lookahead-{horizon}": f"lookahead, horizon {horizon}" for horizon in (1, 2, 4, 8)}),
    "idle": idle,
    "concurrent": concurrent,
    "training": lambda: printed("restaurant-training", "gin-training", "home-training"),
    "rollouts": lambda: printed("rollouts"),
}

if __name__ == "__main__":
    for page in (ROOT / "README.md", ROOT / "docs" / "results.md"):
        pattern = r"(?s)(<!-- table (\w+) -->\n).*?(?=<!-- end -->)"
        write_atomically(page, re.sub(pattern, lambda found: found[1] + TABLES[found[2]](), page.read_text()))
    if (folder := ROOT / "build" / "results" / "runs" / "restaurant").exists():
        picture = Chart().costs_along(by_planner(Run.read(folder).steps))
        write_atomically(ROOT / "docs" / "images" / "restaurant.svg", picture)
