"""Numbers as people read them."""


def amount(value: float) -> str:
    """Four digits or more, whatever the user's units."""
    if float(value).is_integer():
        return str(int(value))
    return f"{value:.1f}" if abs(value) >= 100 else f"{value:.4g}"


def addend(value: float) -> str:
    """To two decimals whatever its size, so that a reader can add a row of these. A tiny one keeps three digits."""
    is_tiny = 1e-9 < abs(value) < 0.1
    return f"{value:.3g}" if is_tiny else f"{round(value, 2) + 0.0:,.2f}".rstrip("0").rstrip(".")
