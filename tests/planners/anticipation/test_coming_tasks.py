import pytest

from courteous.planners.anticipation import Chooser, coming_tasks
from courteous.planners.anticipation.config import FUTURE_COSTS
from courteous.planners.budget import Budget
from tests.harness import PLANT, first_layout


def saving_of_moving_the_bolts(place):
    layout = first_layout(PLANT)
    moved = layout.start & ~layout.places["bolts"] | layout.grounding.state([("crate_at", "bolts", place)])
    lookahead = Chooser(layout, 1000).lookaheads["ada"]
    before, after = lookahead.estimates([layout.start, moved], Budget()).values
    return before - after, len(lookahead.coming.sample)


@pytest.mark.parametrize("place", ["hall", "line2", "shipping"])
def test_a_sample_of_tasks_still_gives_a_moved_things_whole_effect(place, monkeypatch):
    """No task about the panels depends on where the bolts are, so the corrected sample must be exact."""
    exact, tasks = saving_of_moving_the_bolts(place)
    monkeypatch.setattr(coming_tasks, "FUTURE_COSTS", FUTURE_COSTS._replace(most_unsampled_tasks=2, sample=2))
    sampled, sample = saving_of_moving_the_bolts(place)
    assert (tasks, sample) == (8, 2)
    assert exact != 0 and sampled == pytest.approx(exact)
