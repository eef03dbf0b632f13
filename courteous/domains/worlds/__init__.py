"""The bundled worlds. Each folder has a domain, a scenario, its layouts and the generator that wrote them."""

from pathlib import Path

WORLDS = {name: Path(__file__).parent / name for name in ("home", "restaurant")}


def world_files(name: str) -> dict[str, bytes]:
    """A world's PDDL and scenario, by their paths within its folder."""
    paths = (path for path in sorted(WORLDS[name].rglob("*")) if path.suffix in (".pddl", ".toml"))
    return {path.relative_to(WORLDS[name]).as_posix(): path.read_bytes() for path in paths}
