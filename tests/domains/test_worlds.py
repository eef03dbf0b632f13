import pytest

from courteous.domains.scenario import Scenario
from courteous.domains.worlds import WORLDS, home, restaurant
from courteous.domains.worlds.floor_plans import SEEDS
from courteous.planners.checks import check_layout
from courteous.planners.settings import SolverSettings
from tests.harness import BISTRO, first_layout, run


@pytest.mark.parametrize(("world", "generator"), [("home", home), ("restaurant", restaurant)])
def test_layouts_are_what_their_seeds_give_and_no_two_splits_share_one(world, generator):
    for name in list(SEEDS)[::15]:
        assert (WORLDS[world] / "layouts" / f"{name}.pddl").read_text() == generator.generate(name, SEEDS[name])
    scenario = Scenario.load(world)
    names = [name for split in ("training", "validation", "test") for name in scenario.layouts(split)]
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
