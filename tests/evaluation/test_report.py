import base64
import csv
import json
import re
from html.parser import HTMLParser
from xml.etree import ElementTree

from courteous.evaluation.tables import as_latex, percentage
from tests.harness import WARD, run, variant


class Page(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.sources, self.text = set(), [], ""
        self.feed(text)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.sources += [value for name, value in attributes if name in ("src", "href")]

    def handle_data(self, data):
        self.text += data


def test_the_page_is_self_contained_and_users_names_stay_text(tmp_path):
    world = variant(WARD, tmp_path)
    for path in world.iterdir():
        path.write_text(path.read_text().replace("bed1", "<script>&$x$").replace("aide", "aide_1"))
    run("evaluate", world, "--out", tmp_path / "run", "--concurrent", "--sequences", 2, "--tasks", 8, "--jobs", 1)
    run("report", tmp_path / "run", "--sequence", 1)
    page = Page((tmp_path / "run" / "report.html").read_text())
    assert "<script>&$x$" in page.text and "script" not in page.tags and "Sequence 1 in time" in page.text
    charts = [
        ElementTree.fromstring(base64.b64decode(s.removeprefix("data:image/svg+xml;base64,"))) for s in page.sources
    ]
    assert len(charts) == 4 and all("aide_1" in "".join(chart.itertext()) for chart in charts[1:])
    assert r"aide\_1" in (tmp_path / "run" / "report.tex").read_text()
    cells = [cell for row in csv.reader((tmp_path / "run" / "summary.csv").read_text().splitlines()) for cell in row]
    assert "cost of aide_1" in cells


def test_latex_is_escaped():
    assert r"\textbackslash{}input\{x\} & 5\% $\pm$ 1 \\" in as_latex([["a", "b"], [r"\input{x}", "5% ± 1"]])


def test_the_page_shows_the_tasks_of_the_sequence_that_is_asked_for(tmp_path):
    run("evaluate", WARD, "--out", tmp_path / "run", "--sequences", 2, "--tasks", 4, "--jobs", 1)
    run("report", tmp_path / "run", "--sequence", 1)
    goals = {0: [], 1: []}
    for line in (tmp_path / "run" / "steps.jsonl").read_text().splitlines():
        step = json.loads(line)
        if step.get("planner") == "myopic":
            goals[step["sequence"]].append(step["goal"])
    shown = re.findall(r"</b><br><code>(.*)</code>", (tmp_path / "run" / "report.html").read_text())
    assert goals[0] != goals[1]
    assert shown == goals[1]


def test_a_margin_is_in_percentage_points():
    assert percentage(0.25, 0.031) == "25.0% ± 3.1"
    assert percentage(0.25, None) == "25.0%"
