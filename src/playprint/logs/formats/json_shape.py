"""JSON Lines at Polars' speed, for the lines that are shaped like those read so far.

Polars needs a schema, passes over keys that are not in it, and rounds numbers. So the fields seen
so far become one regular expression. A line that matches it holds nothing new and nothing that
Polars would change. Any other line is left to the plain reader, and extends the shape.
"""

from __future__ import annotations

import io
import json
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from playprint.logs.formats.nested import Field, Flattener

MAX_FIELDS = 2_000
MAX_DEPTH = 12

_STRING = r'"(?:[^"\\]|\\.)*"'
_SCALAR = rf"{_STRING}|[-0-9][-+.0-9eE]*|true|false"
# What Polars leaves as it is: strings without half a surrogate pair, whole numbers that fit in
# 64 bits, and fractions of up to 15 digits that end in no zero.
_ESCAPE = r"\\[^u]|\\u(?:[^dD]|[dD][0-7]|[dD][89abAB]..\\u[dD][c-fC-F])"
_FRACTION = r"(?:[1-9][0-9]{0,9}|0)\.[0-9]{0,4}[1-9]"
_EXACT = rf'"(?:[^"\\]|{_ESCAPE})*"|0|-?(?:[1-9][0-9]{{0,17}}|{_FRACTION})|true|false'
_NUMBER = r"-?(?:0|[1-9][0-9]*)(?:\.[0-9]+)?(?:[eE][-+]?[0-9]+)?"
_TYPED = ("string_value", "int_value", "float_value", "double_value")  # in Firebase's pairs


@dataclass(frozen=True)
class Decoded:
    """One block's lines, by their place in it from 0."""

    columns: dict[int, pl.Series]
    """The values of the kept fields, by their numbers, in the lines that `fit`."""
    fit: NDArray[np.int64]
    others: list[tuple[int, str]]


class Shape:
    """A snapshot of the fields. Several threads may `decode` at once."""

    def __init__(self, root: Field) -> None:
        self._leaves: dict[int, pl.Expr] = {}
        self._keys: set[str] = set()
        pattern, self._dtype = self._object(root, pl.nth(0), 0)
        self._pattern = rf"^ *{pattern} *$"
        self._numbers = rf"((?:{'|'.join(sorted(self._keys))}) *: *)({_NUMBER})"

    def decode(self, block: bytes) -> Decoded:
        text = pl.Series([block[:-1]], dtype=pl.Binary).cast(pl.String)
        lines = ready = text.str.split("\n")[0]
        columns: dict[int, pl.Series] = {}
        try:
            fits = lines.str.contains(self._pattern)
            if not fits.all():  # a number in quotes keeps every digit
                rest = (~fits).arg_true()
                quoted = lines.gather(rest).str.replace_all(self._numbers, '${1}"${2}"')
                ready = lines.clone().scatter(rest, quoted)
                fits.scatter(rest, quoted.str.contains(self._pattern))
            if fits.any():
                content = io.BytesIO(ready.filter(fits).str.join("\n").cast(pl.Binary).item())
                schema = self._dtype.to_schema()
                records = pl.read_ndjson(content, schema=schema).to_struct().to_frame()
                named = (leaf.alias(str(number)) for number, leaf in self._leaves.items())
                columns = dict(zip(self._leaves, records.select(named), strict=True))
        except pl.exceptions.PolarsError:  # broken JSON, or too large a pattern
            fits = pl.repeat(False, len(lines), eager=True)
        others = zip((~fits).arg_true(), lines.filter(~fits), strict=True)
        return Decoded(columns, fits.arg_true().to_numpy().astype(np.int64), list(others))

    def _object(self, parent: Field, record: pl.Expr, depth: int) -> tuple[str, Any]:
        """The pattern of an object, and the struct of what is kept from it, or None."""
        members: list[str] = []
        kept: dict[str, Any] = {}
        for key, field in parent.children.items() if depth < MAX_DEPTH else ():
            value, dtype = self._value(key, field, record.struct[len(kept)], depth + 1)
            members.append(f"{_literal(key)} *: *(?:{value}|null)")
            if dtype is not None:
                kept[key] = dtype
        return _members("{}", members), pl.Struct(kept) if kept else None

    def _value(self, key: str, field: Field, value: pl.Expr, depth: int) -> tuple[str, Any]:
        if field.paired:
            return self._pairs(field, value)
        pattern, dtype = self._object(field, value, depth)
        if dtype is not None:
            return pattern, dtype
        if field.kept:
            self._leaves[field.number] = value
            self._keys.add(_literal(key))
            return _EXACT, pl.String
        if field.kept is None:  # its first value decides
            return rf'{pattern}|""|\[ *\]', None
        listed = any(sample.startswith("[") for sample in field.samples)
        return f"{pattern}|{_SCALAR}" + (f"|{_any_list(6)}" if listed else ""), None

    def _pairs(self, parent: Field, pairs: pl.Expr) -> tuple[str, Any]:
        fields = {key: each for key, each in parent.children.items() if each.kept is not None}
        item = pl.element().struct
        first = pl.coalesce(item.field("value").struct.field(name) for name in _TYPED)
        kept = {key: field for key, field in fields.items() if field.kept}
        for key, field in kept.items():
            found = pairs.list.eval(first.filter(item.field("key") == key))
            self._leaves[field.number] = found.list.last()
            self._keys.update(map(_literal, _TYPED))
        names = "|".join([*_TYPED, "set_timestamp_micros"])
        typed = _members("{}", [f'"(?:{names})" *: *(?:{_EXACT if kept else _SCALAR}|null)'])
        keys = "|".join(map(_literal, fields))
        pair = rf'\{{ *"key" *: *(?:{keys}) *, *"value" *: *{typed} *\}}'
        values = pl.Struct(dict.fromkeys(_TYPED, pl.String))
        dtype = pl.List(pl.Struct({"key": pl.String, "value": values}))
        return _members("[]", [pair]), dtype if kept else None


def is_regular(flat: Flattener) -> bool:
    """Whether the records so far have a shape worth matching, and some field to keep."""
    return len(flat.fields) <= MAX_FIELDS and any(field.kept for field in flat.fields)


def undecoded(block: bytes) -> Decoded:
    return Decoded({}, np.empty(0, np.int64), list(enumerate(block.decode().split("\n")[:-1])))


def _literal(key: str) -> str:
    forms = {json.dumps(key), json.dumps(key, ensure_ascii=not key.isprintable())}
    return f"(?:{'|'.join(map(pl.escape_regex, sorted(forms)))})"


def _members(brackets: str, members: list[str]) -> str:
    """Any of `members` in any order. Polars checks the commas."""
    return rf"\{brackets[0]}(?:{'|'.join(['[ ,]', *members])})*\{brackets[1]}"


def _any_list(depth: int) -> str:
    inner = rf'{_STRING}|[^"\[\]{{}}]'
    for _ in range(depth):
        inner = rf'{_STRING}|[^"\[\]{{}}]|[\[{{](?:{inner})*[\]}}]'
    return rf"\[(?:{inner})*\]"
