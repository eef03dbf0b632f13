"""Runs each page's `sh` and `python` blocks in order, in one folder. A `toml` block is saved as the scenario."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.harness import PLANT, ROOT, WARD

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page):
    return re.findall(r"(?ms)^```(sh|python|toml)\n(.*?)^```", page.read_text())


@pytest.mark.parametrize("page", list(filter(blocks, PAGES)), ids=lambda page: page.name)
def test_the_examples_run(page, tmp_path):
    """The README's run from the checkout, and the manual's from its folder of examples."""
    shutil.copytree(WARD, tmp_path / ("examples/ward" if page.name == "README.md" else "ward"))
    shutil.copytree(PLANT, tmp_path / "plant")
    shutil.copytree(WARD, tmp_path, ignore=shutil.ignore_patterns("*.toml"), dirs_exist_ok=True)
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    for language, text in blocks(page):
        if language == "toml":
            (tmp_path / "scenario.toml").write_text(text)
            continue
        command = ["bash", "-ec", text] if language == "sh" else [sys.executable, "-c", text]
        done = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True, check=False)
        assert done.returncode == 0, text + done.stderr


def test_the_tutorials_scenario_is_the_examples():
    assert ("toml", (WARD / "scenario.toml").read_text()) in blocks(ROOT / "docs" / "tutorial.md")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for name, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / name if name else page
        assert target.exists(), name
        headings = re.findall(r"(?m)^#+ (.*)", target.read_text()) if anchor else [""]
        assert anchor in [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]
