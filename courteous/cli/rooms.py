"""`courteous rooms`: concurrent options under uncertainty."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from courteous.system.files import write_atomically
from courteous.system.tables import table

if TYPE_CHECKING:
    from courteous.evaluation.learning_curves import Study


@click.command()
@click.option(
    "--plot",
    "image",
    type=click.Path(dir_okay=False, path_type=Path),
    default="rooms.png",
    help="Where the learning curves go, as a PNG.",
)
@click.option("--seeds", type=click.IntRange(1), default=5, help="Learning runs for each scheme.")
@click.option("--seed", type=click.IntRange(0), default=0, help="The first run's seed; the others count up.")
@click.option("--episodes", type=click.IntRange(1), default=50_000, help="Plotted episodes, from the start.")
@click.option(
    "--exploring-starts",
    type=click.IntRange(0),
    default=1_000_000,
    help="Further episodes, from random states, before a policy is judged.",
)
def rooms(image: Path, seeds: int, seed: int, episodes: int, exploring_starts: int) -> None:
    """Plan and learn concurrent options in four locked rooms.

    For each scheme, prints the exact expected steps to the goal of the optimal policy and of
    the greedy policies that Q-learning finds, and plots the learning curves.

    \b
    Example:
      courteous rooms --seeds 2 --plot rooms.png
    """
    # Imported here, so that `courteous --help` does not wait for numba and matplotlib.
    from courteous.evaluation.learning_curves import plot, study
    from courteous.planners.markov import Scheme, augment
    from courteous.planners.markov.rooms import rooms_mdp, rooms_options

    click.echo("enumerating the world", err=True)
    augmented = augment(rooms_mdp(), rooms_options())
    studies = []
    for scheme in Scheme:
        click.echo(f"{scheme}: planning, then learning", err=True)
        studies.append(study(augmented, scheme, range(seed, seed + seeds), episodes, exploring_starts))

    click.echo(
        table([["scheme", "optimal", "learnt mean", "learnt worst", "worst gap", "solving"], *map(_row, studies)])
    )
    if any(each.learnt_steps.max() == float("inf") for each in studies):
        click.echo("inf: a learnt policy can loop for ever; try more --exploring-starts", err=True)
    write_atomically(image, plot(studies))
    click.echo(f"wrote {image}", err=True)


def _row(study: "Study") -> list[str]:
    worst = study.learnt_steps.max()
    steps = (f"{value:.4f}" for value in (study.optimal_steps, study.learnt_steps.mean(), worst))
    gap = f"{worst / study.optimal_steps - 1:z.2%}"
    return [study.scheme, *steps, gap, f"{study.planning_seconds:.2f} s"]
