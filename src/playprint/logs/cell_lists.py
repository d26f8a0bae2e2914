"""The actions in the cells of one row a player: lists split, and padding taken off."""

from __future__ import annotations

import json
import re
from contextlib import suppress

from playprint.errors import InputError, quoted, warn
from playprint.logs.formats.nested import as_text
from playprint.logs.table import sample_of

# As JSON, Python, NumPy, R and PostgreSQL enclose a list.
_ENCLOSED = re.compile(
    r"(?:(?:np\.)?array\()?\[(.*)\](?:,\s*dtype=[^()]*\)|\))?|c?\(([^()]*)\)|\{(.*)\}", re.DOTALL
)
_QUOTED = r"""(?:np\.\w+\()?(?:"((?:[^"\\]|\\.)*)"|'((?:[^'\\]|\\.)*)')\)?"""
_ITEM = {
    ",": re.compile(rf"{_QUOTED}|([^,\s][^,]*)"),
    " ": re.compile(rf"{_QUOTED}|(\S+)"),
}
_NUMPY_NUMBER = re.compile(r"np\.\w+\((.*)\)|(-?\d+)\.")
_SPELL = re.compile(r"\(([^(),]+),(\d{1,5})\)")  # TraMineR's (state,duration)
_MARKS = (",", ";", "|", "->", ">", "→", "\t", " - ", " ")
_MISSING = {"na", "nan", "<na>", "null", "\\n", "#n/a", "%"}
_FILLERS = {"0", "0.0", "-1", "-1.0", "none", "-", "*", "pad", "<pad>", "[pad]"}


def sequences_of(name: str, rows: list[list[str]], *, declared: bool) -> list[list[str]]:
    """Each row's actions: its cells, or the parts of its only cell."""
    rows = [sample_of(cells) for cells in rows]
    if all(len(cells) <= 1 for cells in rows):
        rows = _split(name, [cells[0] if cells else "" for cells in rows], declared=declared)
    return _unpadded(name, rows)


def _split(name: str, cells: list[str], *, declared: bool) -> list[list[str]]:
    filled = list(filter(None, cells))
    if all(_SPELL.sub("", cell).strip("-") == "" for cell in filled):
        return [
            [s for s, count in _SPELL.findall(cell) for _ in range(int(count))] for cell in cells
        ]
    if all(_ENCLOSED.fullmatch(cell) for cell in filled):
        inner = ["".join(m.groups("")) if (m := _ENCLOSED.fullmatch(c)) else "" for c in cells]
        commas = any("," in re.sub(_QUOTED, "", text) for text in inner)
        return [
            _items(name, *texts, "," if commas else " ") for texts in zip(cells, inner, strict=True)
        ]
    mark = next((mark for mark in _MARKS if any(mark in cell for cell in filled)), None)
    if mark is None and 2 * sum("-" in cell.strip("-") for cell in filled) >= len(filled):
        mark = "-"
    if mark is None:
        if any(len(cell) > 1 for cell in filled):
            warn(f"{name}: each row holds a single action. Put spaces or commas between actions.")
        return [sample_of([cell]) for cell in cells]
    if not declared:
        warn(f"{name}: each row has one cell of actions, which was split at {quoted(mark)}.")
    return [sample_of(cell.split(mark)) for cell in cells]


def _items(name: str, cell: str, inner: str, mark: str) -> list[str]:
    with suppress(ValueError, RecursionError):
        return sample_of(as_text(item) for item in json.loads(f"[{inner}]") if item is not None)
    items = []
    for double, single, bare in _ITEM[mark].findall(inner):
        if bare.strip() == "...":
            raise InputError(
                f'{name}: {quoted(cell)} was cut short with "..." when it was saved. '
                "Save each array as a list, with .tolist()."
            )
        if number := _NUMPY_NUMBER.fullmatch(bare.strip()):
            bare = number[1] or number[2]
        if bare.strip() not in ("NULL", "None", "nan"):
            items.append(bare or re.sub(r"""\\(["'\\])""", r"\1", double or single))
    return sample_of(items)


def _unpadded(name: str, rows: list[list[str]]) -> list[list[str]]:
    """Rows of one length, without what made them so."""
    filled = list(filter(None, rows))
    if len(set(map(len, filled))) != 1:
        return rows
    for step in (1, -1):  # at the end, or at the start
        turned = [row[::step] for row in rows]
        for filler in sorted({row[-1] for row in turned if row}):
            if filler.lower() not in _MISSING | _FILLERS:
                continue
            bare = [_without_run(row, filler) for row in turned]
            if filler.lower() in _MISSING and step == 1:
                if any(filler in row for row in bare):
                    warn(f"{name}: took {quoted(filler)} as padding, but within rows as an action.")
                return bare
            # Any other may be an action, unless it only ever fills rows up, and the longest not.
            runs = [len(row) - len(rest) for row, rest in zip(turned, bare, strict=True) if row]
            if min(runs) == 0 and max(runs) > 1 and not any(filler in row for row in bare):
                warn(f"{name}: took {quoted(filler)} as padding, since it only fills rows up.")
                return [row[::step] for row in bare]
    return rows


def _without_run(row: list[str], filler: str) -> list[str]:
    end = len(row)
    while end and row[end - 1] == filler:
        end -= 1
    return row[:end]
