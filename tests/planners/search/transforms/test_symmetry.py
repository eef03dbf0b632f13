import pytest

from courteous.planners.search.views import Analysis
from tests.harness import WARD, first_layout, variant
from tests.oracles import reachable
from tests.random_worlds import ITEMS, RandomWorld


def test_things_that_no_action_tells_apart_are_peers_wherever_they_are():
    symmetry = Analysis(first_layout(WARD)).symmetry
    assert symmetry.leader("pump2") == symmetry.leader("pump1")
    assert not symmetry.has_peers("bed1")


def test_a_static_fact_that_an_action_reads_sets_a_thing_apart(tmp_path):
    world = variant(WARD, tmp_path, problem=("(:init", "(:init (light pump1)"))
    domain = (WARD / "domain.pddl").read_text().replace("(:predicates", "(:predicates (light ?e - equipment)")
    (world / "domain.pddl").write_text(
        domain.replace("(and (in ?r ?p) (at ?e ?p)", "(and (light ?e) (in ?r ?p) (at ?e ?p)")
    )
    symmetry = Analysis(first_layout(world)).symmetry
    assert symmetry.leader("pump2") != symmetry.leader("pump1")


def test_a_cost_of_its_own_sets_a_thing_apart(tmp_path):
    efforts = "(= (effort pump1) 2) (= (effort pump2) 3) (= (effort monitor1) 2) (= (effort monitor2) 2)"
    world = variant(WARD, tmp_path, problem=("(:init", f"(:init {efforts}"))
    domain = (WARD / "domain.pddl").read_text().replace("(:functions", "(:functions (effort ?e - equipment)")
    (world / "domain.pddl").write_text(domain.replace("(total-cost) 2)", "(total-cost) (effort ?e))"))
    symmetry = Analysis(first_layout(world)).symmetry
    assert symmetry.has_peers("monitor1") and not symmetry.has_peers("pump2")


@pytest.mark.seeds(12)
def test_a_renaming_maps_each_state_to_one_that_costs_as_much_from_the_renamed_start(seed):
    world = RandomWorld(5000 + seed)
    layout = world.layout()
    grounding = layout.grounding
    symmetry = Analysis(layout).symmetry
    renaming = symmetry.renaming([item for item in reversed(ITEMS) if symmetry.has_peers(item)])

    costs = reachable(grounding, grounding.actions, layout.start)
    renamed = reachable(grounding, grounding.actions, renaming.atoms(layout.start))
    assert renamed == {renaming.atoms(state): cost for state, cost in costs.items()}
