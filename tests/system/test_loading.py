import itertools
import json

import pytest

from courteous.planners import budget
from courteous.system import loading
from tests.harness import WARD, plan_in, run

FILES = WARD / "domain.pddl", WARD / "problem.pddl"


@pytest.fixture
def slow_clock(monkeypatch):
    """Each look at it takes a third of a second."""
    ticks = itertools.count(loading.now(), 1 / 3)
    for module in (loading, budget):
        monkeypatch.setattr(module, "now", lambda: next(ticks))


@pytest.mark.usefixtures("slow_clock")
@pytest.mark.parametrize("more", [(), ("--scenario", WARD, "--robot", "porter")])
def test_the_time_limit_ends_a_plan_that_is_still_loading(more):
    result = run("plan", *FILES, *more, "--time-limit", 2, "--json", code=23)
    assert json.loads(result.stdout)["status"] == "timeout"
    assert "the time limit ran out while" in result.stderr


@pytest.mark.usefixtures("slow_clock")
def test_the_time_limit_ends_a_schedule_that_is_still_loading(tmp_path):
    run("schedule", WARD, "--task", "(at pump2 bed2)", "--out", tmp_path / "out", "--time-limit", 2, code=23)
    assert not (tmp_path / "out").exists()


@pytest.mark.usefixtures("slow_clock")
def test_slow_loading_shows_its_steps():
    assert "\ngrounding the tasks of " in plan_in(WARD, "porter", "--time-limit", 10**6).stderr


def test_quick_loading_is_silent(monkeypatch):
    monkeypatch.setattr(loading, "now", lambda: 0.0)
    assert "grounding" not in plan_in(WARD, "porter").stderr
