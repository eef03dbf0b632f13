"""Writes the bundled worlds' layouts from their generators."""

from courteous.domains.storage import write_atomically
from courteous.domains.worlds import WORLDS, home, restaurant
from courteous.domains.worlds.floor_plans import SEEDS

for world, generator in {"home": home, "restaurant": restaurant}.items():
    for name, seed in SEEDS.items():
        write_atomically(WORLDS[world] / "layouts" / f"{name}.pddl", generator.generate(name, seed))
