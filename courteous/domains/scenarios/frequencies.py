"""How often each kind of task comes, as a log shows it: over the whole day, and in each period of the day.

The day is cut into periods with equal numbers of logged tasks. A period's counts are smoothed towards a model in which
only the share of each form of goal changes with the time, such as that of meals against rooms to clean. The number of
periods and the strength of the smoothing are those that best predict each logged task from all the others. So a log in
which the time tells nothing has a single period.
"""

from itertools import product
from typing import NamedTuple

import numpy as np

from courteous.domains.scenarios.times import DAY
from courteous.system.arrays import Floats, Ints

_PERIODS = (2, 4, 8, 16, 32)  # the numbers that are tried
_STRENGTHS = (0.05, 0.25, 1.0, 4.0, 16.0)  # likewise, of the smoothing, as multiples of a period's own count
_ALL_DAY = 0.1  # the share of the whole day in every period's forms, so that no robot's future is left out
_LEAST_GAIN = 6.0  # in log likelihood, for periods to be worth having. Less arises by chance


class _Model(NamedTuple):
    periods: Ints  # of each timed task, in the order of the day
    strength: float


class Frequencies:
    def __init__(self, prior: Floats, forms: Ints, logged: Ints, times: Floats) -> None:
        """`prior` and `forms` are by kind: its chance by the scenario's weights, and the number of its goal's form.

        `logged` has the kind of each logged task, and `times` its time or NaN.
        """
        counts = np.bincount(logged, minlength=len(prior))
        # Good and Turing: the kinds that were seen once show how much those that were never seen matter.
        self._counts: Floats = counts + max(1, int((counts == 1).sum())) * prior
        self.overall: Floats = self._counts / self._counts.sum()
        self._forms = forms

        is_timed = ~np.isnan(times)
        order = np.argsort(times[is_timed] % DAY, kind="stable")
        self._times = (times[is_timed] % DAY)[order]
        self._logged = logged[is_timed][order]
        self._model = self._best_model()

    def period(self, time: float) -> int | None:
        """That of the next logged task after this time of day. It is None if the time tells nothing."""
        if self._model is None:
            return None
        following = np.searchsorted(self._times, time % DAY) % len(self._times)
        return int(self._model.periods[following])

    def within(self, period: int) -> Floats:
        """Each kind's chance."""
        assert self._model
        own = self._logged[self._model.periods == period]
        counts = np.bincount(own, minlength=len(self._forms))
        form_counts = np.bincount(self._forms, counts)[self._forms]
        kinds = np.arange(len(self._forms))
        return self._chances(kinds, counts / len(own), form_counts / len(own), self._model.strength, left_out=0)

    def _best_model(self) -> _Model | None:
        if len(np.unique(self._times)) < 2:
            return None
        size = len(self._times)
        first_at_its_time = np.searchsorted(self._times, self._times)
        models = [
            _Model(first_at_its_time * periods // size, strength) for periods, strength in product(_PERIODS, _STRENGTHS)
        ]
        best = max(models, key=self._likelihood)
        timeless = _log_likelihood((self._counts[self._logged] - 1) / (self._counts.sum() - 1))
        return best if self._likelihood(best) > timeless + _LEAST_GAIN else None

    def _likelihood(self, model: _Model) -> float:
        """Of each logged task, by the frequencies that all the others give."""

        def others_with_its(labels: Ints) -> Ints:
            pairs = model.periods * (len(self._forms) + 1) + labels
            _, numbers, counts = np.unique(pairs, return_inverse=True, return_counts=True)
            return counts[numbers] - 1

        sizes = np.maximum(1, others_with_its(0 * self._logged))
        kind_shares = others_with_its(self._logged) / sizes
        form_shares = others_with_its(self._forms[self._logged]) / sizes
        chances = self._chances(self._logged, kind_shares, form_shares, model.strength, left_out=1)
        return _log_likelihood(chances[self._counts[self._logged] > 1])

    def _chances(self, kinds: Ints, kind_shares: Floats, form_shares: Floats, strength: float, left_out: int) -> Floats:
        """For these kinds, whose shares of a period are given. So many of each are `left_out` of the whole day."""
        kind_counts = self._counts[kinds] - left_out
        form_counts = np.bincount(self._forms, self._counts)[self._forms[kinds]] - left_out
        form_chances = (1 - _ALL_DAY) * form_shares + _ALL_DAY * form_counts / (self._counts.sum() - left_out)
        by_form = form_chances * kind_counts / np.where(form_counts > 0, form_counts, 1)
        chances: Floats = (kind_shares + strength * by_form) / (1 + strength)
        return chances


def _log_likelihood(chances: Floats) -> float:
    """A task that the log has once and the scenario not at all cannot be predicted, and is left out."""
    return float(np.log(chances[chances > 0]).sum())
