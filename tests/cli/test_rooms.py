import pytest
from click.testing import CliRunner

from courteous.cli.rooms import rooms


def test_rooms_prints_a_row_for_each_scheme_and_plots(tmp_path, monkeypatch):
    monkeypatch.setattr("courteous.planners.markov.rooms.IN_HAND", 1)  # A smaller world.
    image = tmp_path / "new" / "curves.png"
    result = CliRunner().invoke(rooms, ["--plot", image, "--seeds=1", "--episodes=20", "--exploring-starts=0"])
    assert result.exit_code == 0
    rows = [line.split() for line in result.stdout.splitlines()[1:]]
    assert [row[0] for row in rows] == ["sequential", "all", "continue", "any"]
    optimal = [float(row[1]) for row in rows]
    assert optimal == sorted(optimal, reverse=True)
    assert "try more --exploring-starts" in result.stderr
    assert image.read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize("argument", ["--seeds=0", "--episodes=0", "--seed=-1", "--plot=."])
def test_bad_arguments_are_usage_errors(argument):
    assert CliRunner().invoke(rooms, [argument]).exit_code == 2
