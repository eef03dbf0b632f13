import pytest

from courteous.domains.scenarios.scenario import Scenario
from courteous.domains.worlds import WORLDS
from courteous.planners.diagnosis.checks import check_layout
from courteous.planners.settings import SolverSettings
from tests.harness import BISTRO, first_layout, run


@pytest.mark.parametrize(
    ("world", "checksum"),
    [("home", "23d316dfa831091b"), ("house", "02aec9a1b9e36c2c"), ("restaurant", "3008d7a16db6b209")],
)
def test_the_seeds_give_the_published_layouts_and_no_two_splits_share_one(world, checksum):
    scenario = Scenario.load(world)
    assert scenario.identity == checksum
    names = [name for split in ("training", "validation", "test") for name in scenario.layout_names(split)]
    assert len({scenario.problems[name].text.partition("(:init")[2] for name in names}) == len(names) == 76


@pytest.mark.parametrize("world", WORLDS)
def test_a_written_world_is_the_bundled_one_and_has_no_faults(world, tmp_path):
    run("world", world, "--out", tmp_path)
    assert Scenario.load(tmp_path).identity == Scenario.load(world).identity
    assert not list(check_layout(first_layout(tmp_path), SolverSettings()))
    (tmp_path / "domain.pddl").write_text("; edited")
    run("world", world, "--out", tmp_path, code=31)
    assert (tmp_path / "domain.pddl").read_text() == "; edited"


def test_the_restaurant_has_the_tasks_and_handling_costs_of_the_bistro():
    def facts(layout):
        goals = {task.goal_text.replace("mixed", "cooked") for tasks in layout.tasks.values() for task in tasks}
        return goals, sorted(a.cost for a in layout.grounding.actions if a.call[0] not in ("go", "move"))

    assert facts(first_layout("restaurant")) == facts(first_layout(BISTRO))
