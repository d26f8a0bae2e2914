"""Printing, where users' text stays text."""

from __future__ import annotations

import re
import sys
from collections.abc import Iterable, Sequence

ROWS = 20  # of a list or a table
REASONS = 3  # for each player

# Control characters and text-direction overrides, which a terminal would obey.
_UNSAFE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def safe(text: object) -> str:
    """Text with its control characters spelled out."""
    return _UNSAFE.sub(lambda match: ascii(match[0])[1:-1], str(text))


def say(*lines: str) -> None:
    """Print lines of the result. A line break inside one is users' text, and is spelled out."""
    print(*map(_line, lines), sep="\n")


def tell(text: str) -> None:
    """Print a line that is not part of the result, on standard error."""
    print(_line(text), file=sys.stderr, flush=True)


def _line(text: str) -> str:
    """Safe text that keeps the blank lines around it."""
    inner = text.strip("\n")
    return text.replace(inner, safe(inner), 1)


def table(header: Sequence[str], rows: Iterable[Sequence[object]], align: str = "") -> None:
    """Print aligned columns, never cut short. `align` has `l` or `r` for each column."""
    from rich.cells import cell_len

    lines = [[safe(cell) for cell in row] for row in (header, *rows)]
    widths = [max(map(cell_len, column)) for column in zip(*lines, strict=True)]
    lines.insert(1, ["-" * width for width in widths])
    for line in lines:
        cells = []
        for cell, width, side in zip(line, widths, align.ljust(len(header), "l"), strict=True):
            gap = " " * (width - cell_len(cell))
            cells.append(gap + cell if side == "r" else cell + gap)
        print("  ".join(cells).rstrip())


def more(count: int, where: str = "-o FILE and --json have all") -> None:
    """Say how many rows a table left out, and where to find them."""
    if count > 0:
        say(f"... and {count:,} more; {where}.")
