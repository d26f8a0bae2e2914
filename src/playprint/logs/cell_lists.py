"""The actions in the cells of one row a player: lists split, and padding taken off."""

from __future__ import annotations

import json
import re
from contextlib import suppress

from playprint.errors import InputError, quoted, warn
from playprint.logs.formats.nested import as_text
from playprint.logs.table import SAMPLE_ROWS, sample_of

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
_MISSING = {"na", "nan", "<na>", "null", "\\n", "n/a", "#n/a", "%"}
_FILLERS = {"0", "0.0", "-1", "-1.0", "none", "-", "*", ".", "pad", "<pad>", "[pad]"}


def sequences_of(name: str, rows: list[list[str]], *, declared: bool) -> list[list[str]]:
    """Each row's actions: its cells, or the parts of its only cell."""
    rows = [sample_of(cells) for cells in rows]
    if all(cells[0][0] + cells[-1][-1] in ("[]", "{}") for cells in rows if len(cells) > 1):
        rows = [_rejoined(cells) for cells in rows]
    if all(len(cells) <= 1 for cells in rows):
        rows = _split(name, [cells[0] if cells else "" for cells in rows], declared=declared)
    return _unpadded(name, rows)


def _rejoined(cells: list[str]) -> list[str]:
    """A list that was not quoted, and so fell apart at its commas."""
    return [",".join(cells)] if cells and cells[0][-1] not in "]}" else cells


def _split(name: str, cells: list[str], *, declared: bool) -> list[list[str]]:
    cells = ["" if cell.lower() in _MISSING else cell for cell in cells]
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
    dashed = 2 * sum("-" in cell.strip("-") for cell in filled) >= len(filled)
    # "open door-walk" or "pick-up walk": the right mark gives parts that recur.
    if dashed and (mark is None or (mark == " " and _variety(filled, "-") < _variety(filled, " "))):
        mark = "-"
    if mark is None:
        if any(len(cell) > 1 for cell in filled):
            warn(f"{name}: each row holds a single action. Put spaces or commas between actions.")
        return [sample_of([cell]) for cell in cells]
    if not declared:
        warn(f"{name}: each row has one cell of actions, which was split at {quoted(mark)}.")
    return [sample_of(cell.split(mark)) for cell in cells]


def _variety(cells: list[str], mark: str) -> float:
    parts = [part for cell in cells[:SAMPLE_ROWS] for part in cell.split(mark)]
    return len(set(parts)) / len(parts)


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
    """The rows without what filled them up to one length."""
    lengths = [len(row) for row in rows if row]
    width = max(lengths, default=0)
    for filler in sorted({row[-1] for row in rows if row and row[-1].lower() in _MISSING}):
        full = all(len(row) == width for row in rows if row[-1:] == [filler])
        if full and lengths.count(width) >= min(2, len(lengths)):
            bare = [_without_run(row, filler) for row in rows]
            if any(filler in row for row in bare):
                warn(f"{name}: took {quoted(filler)} as padding, but within rows as an action.")
            return bare
    # Any other may be an action, unless it only ever fills rows up, and the longest not.
    for step in (1, -1) if set(lengths) == {width} else ():  # at the end, or at the start
        turned = [row[::step] for row in rows]
        for filler in sorted({row[-1] for row in turned if row}):
            if filler.lower() not in _MISSING | _FILLERS:
                continue
            bare = [_without_run(row, filler) for row in turned]
            runs = [len(row) - len(rest) for row, rest in zip(turned, bare, strict=True) if row]
            least = 2 if step == -1 or filler.startswith("0") else 1  # 0 may well be an action
            if min(runs) == 0 and max(runs) >= least and not any(filler in row for row in bare):
                warn(f"{name}: took {quoted(filler)} as padding, since it only fills rows up.")
                return [row[::step] for row in bare]
    return rows


def _without_run(row: list[str], filler: str) -> list[str]:
    end = len(row)
    while end and row[end - 1] == filler:
        end -= 1
    return row[:end]
