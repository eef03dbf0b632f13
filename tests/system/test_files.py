"""Users' files are never lost, and a machine that lacks something gets a message."""

import os
import signal
import subprocess
import sys

import pytest

from tests.harness import TRAY, WARD, run, start
from tests.processes import wait_until


def contents(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


@pytest.mark.parametrize("command", ["evaluate", "data", "train"])
def test_a_refused_folder_is_left_untouched(command, ward_dataset, tmp_path):
    names = "porter/notes.txt", "porter.safetensors", ".lock", ".thesis.tex.partial", "porter/.a.jsonl.12.partial"
    for name in names:
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text("mine")
    before = contents(tmp_path)
    run(command, ward_dataset if command == "train" else WARD, "--out", tmp_path, code=31)
    assert contents(tmp_path) == before


def test_only_our_own_files_are_cleared_from_a_folder_that_is_accepted(tmp_path):
    (tmp_path / "sequences").mkdir()
    for name in (".lock", ".thesis.tex.12.partial", "sequences/.notes"):
        (tmp_path / name).write_text("mine")
    before = contents(tmp_path)
    run("evaluate", TRAY, "--out", tmp_path, "--sequences", 1, "--tasks", 2)
    assert before.items() <= contents(tmp_path).items()


def test_a_report_replaces_its_own_files_and_keeps_an_edited_one(tmp_path):
    run("evaluate", TRAY, "--out", tmp_path, "--sequences", 2, "--tasks", 2, "--jobs", 1)
    run("report", tmp_path)
    original = (tmp_path / "report.tex").read_text()
    (tmp_path / "report.tex").write_text(edited := original.replace("myopic", "greedy"))
    assert "report-2.tex" in run("report", tmp_path, "--sequence", 1).stderr
    assert [(tmp_path / name).read_text() for name in ("report.tex", "report-2.tex")] == [edited, original]
    assert [path.name for path in tmp_path.glob("*.html")] == ["report.html"]


def test_only_training_needs_torch_and_says_so(ward_dataset, ward_estimators, tmp_path):
    def without_torch(*arguments):
        program = "import sys; sys.modules['torch'] = None; from courteous.cli.main import main; main()"
        return subprocess.run([sys.executable, "-c", program, *arguments], capture_output=True, text=True, check=False)

    done = without_torch("train", ward_dataset, "--out", tmp_path)
    assert done.returncode == 12 and done.stderr.startswith("error: torch is missing")
    files = WARD / "domain.pddl", WARD / "problem.pddl", "--scenario", WARD, "--robot", "aide"
    assert "from estimators" in without_torch("plan", *files, "--estimators", ward_estimators).stderr


@pytest.mark.parametrize("jobs", [1, 2])
def test_ctrl_c_while_the_searches_compile_is_quiet(jobs, tmp_path):
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}
    process = start("evaluate", "restaurant", "--lookahead", "--out", tmp_path / "run", "--jobs", jobs, env=environment)
    wait_until(lambda: any(tmp_path.rglob("*.nbi")))
    os.killpg(process.pid, signal.SIGINT)
    errors = [line for line in process.communicate()[1].splitlines() if not line.startswith("compiling the searches")]
    assert (errors, process.returncode) == (["error: interrupted"], 130)
