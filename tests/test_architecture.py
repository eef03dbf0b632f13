import ast
import subprocess
import sys

import pytest

import courteous
from tests.harness import ROOT, TRAY

FOLDERS = ["system", "domains", "planners", "estimators", "evaluation", "api", "cli"]
PARTS = ["search", "diagnosis", "anticipation", "scheduling", "execution"]


def nodes(folder):
    for path in (ROOT / "courteous" / folder).rglob("*.py"):
        yield from ast.walk(ast.parse(path.read_text()))


def imports(folder):
    for node in nodes(folder):
        if isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}" for alias in node.names)
        elif isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)


@pytest.mark.parametrize("folder", FOLDERS)
def test_a_folder_imports_only_those_before_it(folder):
    used = {name.split(".")[1] for name in imports(folder) if name.startswith("courteous.")}
    assert used and used <= set(FOLDERS[: FOLDERS.index(folder) + 1])


@pytest.mark.parametrize(("library", "users"), [("torch", ["estimators"]), ("click", ["cli"]), ("tqdm", ["cli"])])
def test_a_library_stays_in_its_folder(library, users):
    assert [folder for folder in FOLDERS if any(name.startswith(library) for name in imports(folder))] == users


@pytest.mark.parametrize("part", PARTS)
def test_a_part_of_the_planners_imports_only_those_before_it(part):
    used = {name.split(".")[2] for name in imports(f"planners/{part}") if name.startswith("courteous.planners.")}
    assert used and not used & set(PARTS[PARTS.index(part) + 1 :])


def test_a_classical_plan_imports_nothing_heavy():
    command = [
        sys.executable,
        "-X",
        "importtime",
        "-m",
        "courteous",
        "plan",
        TRAY / "domain.pddl",
        TRAY / "problem.pddl",
    ]
    log = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    imported = {line.rpartition("|")[2].strip() for line in log.splitlines()}
    assert "click" in imported and not imported & {"torch", "numba", "pydantic", "unified_planning"}


def test_every_exported_name_is_there():
    assert [getattr(courteous, name).__name__ for name in courteous.__all__] == courteous.__all__
