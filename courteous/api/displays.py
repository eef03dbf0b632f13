"""Results that show themselves: as tables in a terminal, and as tables and charts in a notebook."""

import base64
from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from html import escape
from pathlib import Path

from courteous.system.errors import InputError
from courteous.system.tables import table

Rows = Sequence[Sequence[str]]
"""The first is the heading."""


class Displayed(ABC):
    @abstractmethod
    def tables(self) -> list[Rows]: ...

    def remarks(self) -> Iterable[str]:
        return ()

    def charts(self) -> Iterable[bytes]:
        """As SVG."""
        return ()

    def __str__(self) -> str:
        return "\n\n".join([*map(table, self.tables()), *self.remarks()])

    def _repr_html_(self) -> str:
        """Users' names stay text, and as an image a chart can run no script."""
        images = (f'<img src="data:image/svg+xml;base64,{base64.b64encode(svg).decode()}">' for svg in self.charts())
        remarks = (f"<p>{escape(remark)}</p>" for remark in self.remarks())
        # Without this class, a notebook would take two dollar signs for mathematics.
        parts = "\n".join([*map(_html_table, self.tables()), *remarks, *images])
        return f'<div class="tex2jax_ignore mathjax_ignore">\n{parts}\n</div>'


def _html_table(rows: Rows) -> str:
    def row(tag: str, cells: Sequence[str]) -> str:
        return "<tr>" + "".join(f'<{tag} style="text-align: left">{escape(cell)}</{tag}>' for cell in cells) + "</tr>"

    return "\n".join(["<table>", row("th", rows[0]), *(row("td", cells) for cells in rows[1:]), "</table>"])


class Stored(Displayed):
    """A result in a folder. It serves wherever that folder's path does."""

    def __init__(self, folder: Path | None) -> None:
        self.folder = folder

    def __fspath__(self) -> str:
        if self.folder is None:
            raise InputError("this result was not stored; give `out` to the call that made it")
        return str(self.folder)
