"""Rows of text as a table. Users' names go through as plain text."""

from collections.abc import Sequence


def table(rows: Sequence[Sequence[str]], left: Sequence[int] = (0,)) -> str:
    """The columns with the numbers in `left` are set left, and the others right."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = []
    for row in rows:
        pads = (str.ljust if number in left else str.rjust for number in range(len(row)))
        lines.append("  ".join(pad(cell, width) for pad, cell, width in zip(pads, row, widths, strict=True)).rstrip())
    return "\n".join(lines)
