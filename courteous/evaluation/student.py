"""Student's t distribution, for intervals. SciPy's takes longer to import than a short run takes."""

import math

_CONFIDENCE = 0.95
_HALVINGS = 60  # of the range of angles, which leaves less than a double can tell


def critical_value(degrees: int) -> float:
    """The half-width of the central 95% interval, for so many degrees of freedom."""
    low = 0.0
    high = math.pi / 2
    for _ in range(_HALVINGS):
        middle = (low + high) / 2
        if _central_probability(middle, degrees) < _CONFIDENCE:
            low = middle
        else:
            high = middle
    return math.sqrt(degrees) * math.tan(low)


def _central_probability(angle: float, degrees: int) -> float:
    """That |t| is under sqrt(degrees) tan(angle), by Abramowitz and Stegun's formulas 26.7.3 and 26.7.4."""
    is_odd = degrees % 2 == 1
    term = math.cos(angle) if is_odd else 1.0
    series = 0.0
    for power in range(is_odd, degrees - 1, 2):
        series += term
        term *= math.cos(angle) ** 2 * (power + 1) / (power + 2)
    series *= math.sin(angle)
    return 2 / math.pi * (angle + series) if is_odd else series
