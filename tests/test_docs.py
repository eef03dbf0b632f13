"""Runs each page's `sh` and `python` blocks in order, in one folder. A `toml` block is saved as the scenario."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from courteous.planners.anticipation import sampling
from tests.harness import ROOT, WARD, plan_in

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page):
    return re.findall(r"(?ms)^```(sh|python|toml)\n(.*?)^```", page.read_text())


@pytest.mark.parametrize("page", list(filter(blocks, PAGES)), ids=lambda page: page.name)
def test_the_examples_run(page, tmp_path):
    """As from the root of a checkout. The tutorial's run beside the ward's two PDDL files."""
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    shutil.copytree(WARD, tmp_path, ignore=shutil.ignore_patterns("*.toml"), dirs_exist_ok=True)
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    for language, text in blocks(page):
        if language == "toml":
            (tmp_path / "scenario.toml").write_text(text)
            continue
        command = ["bash", "-ec", text] if language == "sh" else [sys.executable, "-c", text]
        done = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True, check=False)
        assert done.returncode == 0, text + done.stderr


@pytest.mark.parametrize(
    ("row", "goal"),
    [
        ("at bed 2", "(at monitor1 bed2)"),
        ("at the sluice", "(at monitor1 sluice)"),
        ("at the sluice, disinfected", "(and (at monitor1 sluice) (not (soiled monitor1)))"),
    ],
)
def test_the_worked_example_has_the_planners_own_figures(row, goal):
    result = json.loads(plan_in(WARD, "porter", "--goal", goal, "--planner", "myopic", "--json").stdout)
    aide, porter = result["future"].values()
    figures = f"| {row} | {result['cost']} | {aide:.1f} | {porter:.1f} | {result['cost'] + aide + porter:.1f} |"
    assert figures in (ROOT / "docs" / "method.md").read_text()


def test_the_example_of_a_kind_of_errand_offers_leads(monkeypatch):
    [text] = [text for _, text in blocks(ROOT / "docs" / "architecture.md") if "def leads" in text]
    module = {"__name__": "example"}
    exec(text, module)
    monkeypatch.setattr(sampling, "KINDS", {"example": module["leads"]})
    assert "example 4;" in plan_in(WARD, "porter", "-v").stderr


def test_the_tutorials_scenario_is_the_examples():
    assert ("toml", (WARD / "scenario.toml").read_text()) in blocks(ROOT / "docs" / "tutorial.md")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for name, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / name if name else page
        assert target.exists(), name
        headings = re.findall(r"(?m)^#+ (.*)", target.read_text()) if anchor else [""]
        assert anchor in [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]
