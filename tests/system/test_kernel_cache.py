import os
import subprocess
import sys

import pytest

from tests.harness import LABORATORY, PLANT, WARD, run

CALLEE = """
from courteous.system.kernels import subroutine

@subroutine
def scaled(number):
    return 2 * number
"""
CALLER = """
from callee import scaled
from courteous.system.kernels import kernel

@kernel
def answer(number):
    return scaled(number) + 1
"""
PROGRAM = "from caller import answer; print(answer(10), sum(answer.stats.cache_hits.values()))"


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "callee.py").write_text(CALLEE)
    (tmp_path / "caller.py").write_text(CALLER)
    return tmp_path


def answer_and_hits(folder, **variables):
    environment = os.environ | {"PYTHONDONTWRITEBYTECODE": "1", "NUMBA_CACHE_DIR": str(folder / "cache")} | variables
    done = subprocess.run([sys.executable, "-c", PROGRAM], cwd=folder, env=environment, capture_output=True, check=True)
    return tuple(map(int, done.stdout.split()))


def test_a_change_to_a_subroutine_in_another_file_is_compiled_and_leaves_no_old_entry(folder):
    assert [answer_and_hits(folder), answer_and_hits(folder)] == [(21, 0), (21, 1)]
    (folder / "callee.py").write_text(CALLEE.replace("2 *", "3 *"))
    assert answer_and_hits(folder) == (31, 0)
    assert len(list(folder.rglob("*.nbc"))) == 1


@pytest.mark.parametrize("pattern", ["*.nbi", "*.nbc"])
@pytest.mark.parametrize("share_kept", [0, 0.5])
def test_a_damaged_entry_is_made_again(folder, pattern, share_kept):
    answer_and_hits(folder)
    [path] = folder.rglob(pattern)
    path.write_bytes(path.read_bytes()[: int(share_kept * path.stat().st_size)])
    assert [answer_and_hits(folder), answer_and_hits(folder)] == [(21, 0), (21, 1)]


def test_kernels_work_where_nothing_may_be_written(folder):
    """A file stands where each cache's folder would be made, which stops root too."""
    for name in ("__pycache__", "home"):
        (folder / name).write_text("")
    homes = dict.fromkeys(("HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR"), str(folder / "home"))
    assert answer_and_hits(folder, **homes) == (21, 0)


def test_compile_leaves_nothing_for_other_worlds_to_compile():
    program = f"""
import gc
from courteous import LivePlanner
from courteous.api.rehearsal import rehearse

def versions():
    found = (each for each in gc.get_objects() if type(each).__name__ == "CPUDispatcher")
    return {{each.__qualname__: len(each.signatures) for each in found if each.__module__.startswith("courteous")}}

rehearse()
before = versions()
for world in {[str(WARD), str(PLANT), str(LABORATORY)]!r}:
    planner = LivePlanner(world)
    task = next(planner._site.layout.tasks.all)
    assert planner.plan(task.robot, task.goal_text).plan is not None
assert any(before.values()) and versions() == before, versions().items() - before.items()
"""
    assert "ready" in run("compile").stdout
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
