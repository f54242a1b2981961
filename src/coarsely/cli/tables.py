"""Plain tables for the terminal."""

import re
from collections.abc import Sequence


def printable(text: str) -> str:
    """File names may hold escape codes, which a terminal would obey."""
    return re.sub(r"[\x00-\x09\x0b-\x1f\x7f-\x9f\ud800-\udfff]", "?", text)


def print_table(rows: Sequence[Sequence[object]]) -> None:
    """The first column is aligned left, and the others right."""
    cells = [[str(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    for first, *rest in cells:
        print(
            first.ljust(widths[0]), *(cell.rjust(width) for cell, width in zip(rest, widths[1:], strict=True)), sep="  "
        )
