"""Numbers as people read them."""


def amount(value: float) -> str:
    """Four digits or more, whatever the user's units."""
    if float(value).is_integer():
        return str(int(value))
    return f"{value:.1f}" if abs(value) >= 100 else f"{value:.4g}"
