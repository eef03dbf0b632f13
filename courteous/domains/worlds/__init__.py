"""The bundled worlds. Each folder has a domain, a scenario, and a generator that makes its layouts from seeds."""

import importlib
from pathlib import Path

WORLDS = {name: Path(__file__).parent / name for name in ("home", "house", "restaurant")}

SEEDS = {
    **{f"layouts/training-{number:02}.pddl": number for number in range(1, 61)},
    **{f"layouts/validation-{number}.pddl": 1000 + number for number in range(1, 7)},
    **{f"layouts/test-{number:02}.pddl": 2000 + number for number in range(1, 11)},
}
"""The seed of each bundled layout, by its name in the scenario."""


def layout_text(world: str, name: str) -> str:
    text: str = importlib.import_module(f"{__name__}.{world}").generate(Path(name).stem, SEEDS[name])
    return text


def world_files(world: str) -> dict[str, str]:
    """A world's PDDL and scenario, by their paths within its folder."""
    files = {name: (WORLDS[world] / name).read_text() for name in ("domain.pddl", "scenario.toml")}
    return files | {name: layout_text(world, name) for name in SEEDS}
