"""Real processes and real signals."""

import os
import resource
import signal
import subprocess
import sys
import threading
import time
from contextlib import suppress
from random import Random

import psutil
import pytest

from courteous.system.workers import Workers, report
from tests.harness import BISTRO, TRAY, WARD, records, run, start, variant
from tests.processes import launched, wait_until

COMMANDS = {
    "data": ("data", WARD, "--states", 2000, "--tasks", 4),
    "evaluate": ("evaluate", WARD, "--sequences", 100, "--tasks", 4, "--planners", "myopic,courteous"),
}


@pytest.fixture(scope="module", params=COMMANDS)
def job(request, tmp_path_factory):
    """A command, and the records of its unbroken run in one process."""
    folder = tmp_path_factory.mktemp("unbroken")
    run(*COMMANDS[request.param], "--out", folder, "--jobs", 1)
    return COMMANDS[request.param], records(folder)


def finished(folder):
    return {path: path.stat().st_ino for path in folder.glob("*/*.jsonl")}


def survivors(process):
    """Workers share the command's session, and so do solvers."""
    found = []
    for other in psutil.process_iter():
        with suppress(OSError, psutil.Error):
            if os.getsid(other.pid) == process.pid and other.status() != psutil.STATUS_ZOMBIE:
                found.append(other)
    return found


def start_and_await_progress(command, folder, jobs, **options):
    before, process = len(finished(folder)), start(*command, "--out", folder, "--jobs", jobs, **options)
    wait_until(lambda: len(finished(folder)) > before or process.poll() is not None)
    return process


def assert_resumes(job, folder):
    command, expected = job
    run(*command, "--out", folder, "--jobs", 1)
    assert records(folder) == expected and not list(folder.rglob("*.partial"))


def test_ten_kills_at_random_moments_lose_nothing_and_change_nothing(job, tmp_path):
    rng, kept = Random(0), {}
    for number in range(10):
        process = start_and_await_progress(job[0], tmp_path, jobs=1 + (number % 5 == 4))
        time.sleep(rng.uniform(0, 0.02))
        process.kill()
        assert process.wait() == -signal.SIGKILL
        wait_until(lambda: not survivors(process))  # noqa: B023 (used at once)
        process.communicate()
        complete = {path: inode for path, inode in finished(tmp_path).items() if path in kept}
        assert complete == kept
        # A walk counts as finished once every robot has its file.
        found = finished(tmp_path)
        folders = {path.parent for path in found} | {path.parent for path in tmp_path.glob("*/dataset.json")}
        kept = {path: inode for path, inode in found.items() if all(each / path.name in found for each in folders)}
    assert_resumes(job, tmp_path)


def test_ctrl_c_stops_the_workers_quietly(job, tmp_path):
    (scratch := tmp_path / "scratch").mkdir()
    process = start_and_await_progress(job[0], tmp_path / "out", jobs=2, env=os.environ | {"TMPDIR": str(scratch)})
    os.killpg(process.pid, signal.SIGINT)
    errors = process.communicate()[1]
    assert process.returncode == 130 and "Traceback" not in errors
    wait_until(lambda: not survivors(process))
    assert not list(scratch.iterdir())
    assert_resumes(job, tmp_path / "out")


def test_a_dead_worker_is_reported(job, tmp_path):
    process = start_and_await_progress(job[0], tmp_path, jobs=2)
    next(each for each in survivors(process) if "LokyProcess" in " ".join(each.cmdline())).kill()
    assert "a worker died" in process.communicate()[1] and process.returncode == 12
    assert_resumes(job, tmp_path)


def test_a_write_that_fails_is_reported_and_leaves_no_part(job, tmp_path):
    def fill_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (6000, 6000))

    process = start(*job[0], "--out", tmp_path, "--jobs", 1, preexec_fn=fill_disk)
    errors = process.communicate()[1]
    assert process.returncode == 12 and str(tmp_path) in errors and "Traceback" not in errors
    assert_resumes(job, tmp_path)


def test_a_second_command_is_kept_out_of_a_folder_in_use(job, tmp_path):
    process = start_and_await_progress(job[0], tmp_path, jobs=1)
    process.send_signal(signal.SIGSTOP)
    try:
        assert "another command is writing" in run(*job[0], "--out", tmp_path, code=31).stderr
    finally:
        process.kill()
        process.communicate()


@pytest.mark.parametrize("command", [("data", TRAY, "--states", 5), ("evaluate", TRAY, "--sequences", 2)])
def test_another_runs_folder_is_left_as_it_is(command, tmp_path):
    run(*command, "--out", tmp_path, "--jobs", 1)
    before = {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()}
    assert "differs in seed" in run(*command, "--out", tmp_path, "--seed", 1, code=31).stderr
    assert {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()} == before


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_no_solver_or_file_outlives_an_interrupted_plan(number, tmp_path):
    goal = "(forall (?i - item) (at ?i cart))"
    files = BISTRO / "domain.pddl", BISTRO / "layout-1.pddl"
    process = start(
        "plan", *files, "--goal", goal, "--time-limit", 6000, cwd=tmp_path, env=os.environ | {"TMPDIR": "."}
    )
    wait_until(lambda: any(each.name() == "downward" for each in survivors(process)))
    process.send_signal(number)
    assert "Traceback" not in process.communicate(timeout=120)[1]
    wait_until(lambda: not survivors(process))
    assert not list(tmp_path.iterdir())


def test_a_signal_is_not_lost_in_a_callback_whose_exceptions_python_drops():
    script = (
        "import os, signal; from courteous.cli.main import main\n"
        "os.register_at_fork(after_in_parent=lambda: signal.raise_signal(signal.SIGTERM)); main()"
    )
    command = [sys.executable, "-c", script, "plan", TRAY / "domain.pddl", TRAY / "problem.pddl"]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    assert (result.returncode, result.stderr) == (143, "error: terminated\n")


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    """Each process runs in an empty folder of its own."""
    with launched(tmp_path_factory.mktemp("cluster"), "12") as (address, _):
        yield address


def test_a_cluster_gives_the_same_records_without_seeing_the_files(job, cluster, tmp_path, monkeypatch):
    (name, _, *options), expected = job
    monkeypatch.chdir(WARD)  # the workers cannot resolve a path from here
    run(name, "scenario.toml", *options, "--out", tmp_path, "--cluster", cluster)
    assert records(tmp_path) == expected


def test_a_run_that_stopped_on_bad_input_can_be_run_again_once_that_is_mended(tmp_path):
    world = variant(BISTRO, tmp_path, scenario=("(on-duty cook)", "(on-duty cok)"))
    command = "evaluate", world, "--out", tmp_path / "run", "--planners", "myopic", "--sequences", 1, "--tasks", 3
    run(*command, code=31)
    (world / "scenario.toml").write_text((BISTRO / "scenario.toml").read_text())
    run(*command)
    assert len(records(tmp_path / "run")) == 3


def test_a_folder_of_other_files_is_refused(tmp_path):
    (tmp_path / "steps.jsonl").write_text("mine")
    run("evaluate", TRAY, "--out", tmp_path, code=31)
    assert (tmp_path / "steps.jsonl").read_text() == "mine"


@pytest.mark.parametrize(
    ("victim", "message"), [(0, "connection to the scheduler"), (1, "has had no worker"), (None, "need this release")]
)
def test_a_cluster_that_fails_is_reported(victim, message, tmp_path, monkeypatch):
    monkeypatch.setattr("courteous.system.cluster._UNSTAFFED_SECONDS", 0.0)
    with launched(tmp_path, "1", lacks_package=victim is None) as (address, processes):
        if victim is not None:
            kill = threading.Thread(
                target=lambda: wait_until(lambda: finished(tmp_path / "out")) and processes[victim].kill()
            )
            kill.start()
        assert message in run(*COMMANDS["evaluate"], "--out", tmp_path / "out", "--cluster", address, code=12).stderr


@pytest.mark.parametrize("jobs", [1, 2])
def test_work_is_heard_from_before_it_ends(jobs):
    heard = []

    def work(item):
        report(item)
        return item

    assert list(Workers(jobs).map(work, [3, 4], listen=lambda news: heard.append(news))) == [3, 4]
    assert sorted(heard) == [3, 4]
