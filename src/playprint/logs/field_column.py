"""A field's column, read batch by batch into floats. NaN is missing."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np
import polars as pl
from numpy.typing import NDArray

from playprint.arrays import Floats
from playprint.errors import InputError, quoted
from playprint.logs.buffers import GrowingArray
from playprint.logs.formats.dataframe import as_strings
from playprint.logs.number_parsers import NO_VALUE, Kind, KindTally, number_kinds, tidy
from playprint.logs.table import Skipped, Wording

Kinds = NDArray[np.uint8]

_NO_NUMBER = Wording("{first} is not a number. Took {count} as missing.", "such value")
_TRUTHS = {"true": "1", "false": "0", "yes": "1", "no": "0"}
_ACCOUNTANTS_MINUS = r"^(?:\(([0-9][^()]*)\)|([0-9][^-]*)-)$"
_UNIT = r"\p{Sc} ?| ?[\p{Sc}\p{L}%°][\p{L}/]{0,7}$"


class FieldColumn:
    def __init__(self, name: str, time_format: str | None) -> None:
        self.name, self._tally = name, KindTally(time_format)
        self._values, self._kinds = GrowingArray(np.float64, np.nan), GrowingArray(np.uint8)

    @staticmethod
    def parse(values: pl.Series) -> tuple[Floats, Kinds]:
        """What `put` needs. Several threads may do this at once."""
        values = values.alias("")
        if values.dtype == pl.Duration:
            values = values.dt.total_microseconds() / 1e6
        if values.dtype.is_numeric() or values.dtype in (pl.Boolean, pl.Null):
            numbers = values.cast(pl.Float64).to_numpy()
            kinds = ~np.isnan(numbers) * np.uint8(Kind.NUMBER)
        else:
            numbers, kinds = _from_text(as_strings(values, ""))
        kinds[(kinds > Kind.UNREADABLE) & ~np.isfinite(numbers)] = Kind.UNREADABLE
        missing = kinds <= Kind.UNREADABLE
        return np.where(missing, np.nan, numbers) if missing.any() else numbers, kinds

    def put(
        self, start: int, values: pl.Series, parsed: tuple[Floats, Kinds], *, semicolons: bool
    ) -> None:
        numbers, kinds = parsed
        self._tally.add(start, kinds, values, semicolons=semicolons)
        self._values.put(start, numbers)
        if kinds.max() >= Kind.POINT_OR_THOUSANDS:
            self._kinds.put(start, kinds)

    def view(self, length: int) -> Floats:
        return self._values.view(length)

    def take(
        self, keep: NDArray[np.bool_], place: Callable[[int], str], skipped: Skipped
    ) -> Floats:
        """The values of the rows to `keep`. `place` names a row for messages."""

        def example(kind: Kind) -> str:
            row, text = self._tally.examples[kind]
            return f"{place(row)}: {quoted(text)} in the field {quoted(self.name)}"

        values = self._values.take(len(keep))
        for kind in self._tally.thousands(example):
            rows = self._kinds.view(len(keep)) == kind
            values[rows] = np.rint(values[rows] * 1000)
        numbers = self._tally.counts[Kind.NUMBER :].any()
        if texts := int(self._tally.counts[Kind.UNREADABLE]):
            if not numbers:
                raise InputError(
                    f"{example(Kind.UNREADABLE)} is not a number, nor is any other value there. "
                    f"Pass --field a column of numbers, or a vector's item such as {self.name}.0, "
                    "or join this one to the --action."
                )
            skipped.add(self.name, example(Kind.UNREADABLE), texts, _NO_NUMBER)
        elif not numbers:
            skipped.throughout(f"The field {quoted(self.name)} is blank in every row.")
        return values if keep.all() else values[keep]


def _from_text(text: pl.Series) -> tuple[Floats, Kinds]:
    numbers = text.cast(pl.Float64, strict=False).to_numpy().copy()
    pointed = text.str.contains(".", literal=True).fill_null(False).to_numpy()
    kinds = np.where(pointed, Kind.POINT, Kind.NUMBER).astype(np.uint8)
    kinds[blank := text.is_null().to_numpy()] = Kind.BLANK
    # Only what is no plain number, or may be thousands, needs a closer look.
    doubtful = (text.str.slice(-4, 1) == ".").fill_null(False).to_numpy()
    rows = np.flatnonzero(doubtful | (np.isnan(numbers) & ~blank))
    if len(rows):
        odd = tidy(text.gather(rows)).replace(_TRUTHS)
        if np.isnan(numbers).all():
            odd = _without_unit(odd)
        found, plain = number_kinds(odd.str.replace(_ACCOUNTANTS_MINUS, "-${1}${2}"))
        numbers[rows] = plain.cast(pl.Float64, strict=False).to_numpy()
        kinds[rows] = np.where(odd.is_in(NO_VALUE).to_numpy(), Kind.BLANK, found)
    return numbers, kinds


def _without_unit(text: pl.Series) -> pl.Series:
    """`$5` or `12 ms` as a bare number, if all the values have the same unit."""
    blank = text.is_in(NO_VALUE)
    same = text.filter(~blank).str.extract(_UNIT, 0).str.strip_chars().n_unique() == 1
    bare = text.str.replace(_UNIT, "")
    return bare.zip_with(~blank & bare.str.contains("[0-9]"), text) if same else text
