"""Grounding again, as a live planner does when its site changes."""

import pytest

from courteous.api.snapshots import Snapshot
from courteous.domains.grounding.grounding import Grounding
from tests.harness import ground
from tests.random_worlds import ITEMS, PLACES, RandomWorld


@pytest.mark.seeds(20)
def test_a_grounding_that_draws_on_an_earlier_one_equals_a_fresh_one(seed):
    world = RandomWorld(seed)
    earlier, rng = ground(world.domain, world.problem()), world.rng
    written, site = earlier.problem, Snapshot.of(earlier.problem)
    for number in range(12):
        items = [name for name, types in site.objects.items() if "item" in types and name not in written.constants]
        change, new = rng.choice(["new", "gone", "static"]), f"new{number}"
        if change == "gone" and items:
            site = site.changed(gone=[rng.choice(items)])
        elif change == "static":
            fact = rng.choice([("road", *rng.sample(PLACES, 2)), ("basin", rng.choice(PLACES))])
            site = site.changed(false=[fact]) if fact in site.facts else site.changed([fact])
        else:
            site = site._replace(objects={**site.objects, new: written.vocabulary.objects[ITEMS[0]]})
            site = site.changed([("at", new, rng.choice(PLACES)), (rng.choice(["tool", "dirty"]), new)])
        earlier, fresh = Grounding(site.problem(written), like=earlier), Grounding(site.problem(written))
        assert (earlier.atoms, list(earlier.actions), earlier.strata) == (
            fresh.atoms,
            list(fresh.actions),
            fresh.strata,
        )
