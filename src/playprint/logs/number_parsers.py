"""The ways of writing a number, each parsed exactly into whole units and a fraction."""

from __future__ import annotations

import unicodedata
from collections.abc import Callable, Iterator
from enum import IntEnum
from functools import cache
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from playprint.arrays import Ints
from playprint.errors import InputError, warn

NO_VALUE = ["", "na", "n/a", "#n/a", "<na>", "nan", "nat", "null", "none", "-", "\\n"]
ONE = 10**18
"""Fractions count in this many parts of a unit."""


class Kind(IntEnum):
    """What a value is, and what it shows of its column's conventions."""

    BLANK = 0
    UNREADABLE = 1
    NUMBER = 2
    POINT = 3  # 1.5 or 1,234.5
    COMMA = 4  # 1,5 or 1.234,5
    POINT_OR_THOUSANDS = 5  # 1.234, held as a fraction
    COMMA_OR_THOUSANDS = 6  # 1,234, likewise
    MINUTES = 7  # 23:59, held as minutes and seconds
    CLOCK = 8
    DATE = 9
    DAY_FIRST = 10
    MONTH_FIRST = 11
    DAY_OR_MONTH = 12  # held as day first
    YEAR_IN_DOUBT = 13  # 26-03-01


_DECIMAL_MARKS = {"decimal-point": Kind.POINT, "decimal-comma": Kind.COMMA}
_MAY_BE_THOUSANDS = {Kind.POINT_OR_THOUSANDS: Kind.POINT, Kind.COMMA_OR_THOUSANDS: Kind.COMMA}


class Parsed(NamedTuple):
    kind: NDArray[np.uint8]
    whole: Ints
    fraction: Ints | None = None
    shift: Ints | None = None
    """Days to add if the month comes first."""
    zoned: NDArray[np.bool_] | None = None
    year_first: Ints | None = None
    """For a date such as 25/12/31, its day if the year comes first, or -1 if it cannot; else 0."""


class KindTally:
    """The kinds of a column's values so far, which settle what single values leave open."""

    def __init__(self, time_format: str | None) -> None:
        self.mark, self._semicolons = _DECIMAL_MARKS.get(time_format or ""), False
        self.counts = np.zeros(len(Kind), np.int64)
        self.examples: dict[Kind, tuple[int, str]] = {}
        """The first row and value of each kind."""

    def add(
        self, start: int, kinds: NDArray[np.uint8], values: pl.Series | None, *, semicolons: bool
    ) -> None:
        """Count a batch that begins at row `start`. Without `values`, its examples show none."""
        self._semicolons |= semicolons
        for kind in map(Kind, range(kinds.min(), kinds.max() + 1)):  # bincount copies to 64 bits
            rows = kinds == kind.value
            if not self.counts[kind] and rows[row := int(rows.argmax())]:
                text = "…" if values is None else str(values[row])
                self.examples[kind] = start + row, text.strip()[:200]
            self.counts[kind] += np.count_nonzero(rows)

    def thousands(self, example: Callable[[Kind], str]) -> Iterator[Kind]:
        """Is 1,234 a thousand or so? Only if the column's decimal mark is the other one."""
        seen, semicolons = {kind for kind in Kind if self.counts[kind]}, self._semicolons
        marks = {self.mark} if self.mark else seen & {Kind.POINT, Kind.COMMA}
        remedy = "Pass --time-format decimal-point or decimal-comma."
        for kind, own in _MAY_BE_THOUSANDS.items():
            if kind not in seen or marks == {own}:
                continue
            unclear = not semicolons if own == Kind.COMMA else semicolons and Kind.NUMBER in seen
            if len(marks) == 1:
                yield kind
            elif marks or unclear:
                raise InputError(f"{example(kind)} could be a fraction or thousands. {remedy}")
            elif own == Kind.POINT and semicolons:
                warn(f"{example(kind)} was read as a fraction, not as thousands. {remedy}")


def tidy(text: pl.Series) -> pl.Series:
    """Lower case, plain digits and single spaces, which is all that the patterns here know."""
    if text.str.contains(r"[^ -~]").any():
        text = text.str.normalize("NFKC").str.replace_many(_plain_digits())
    return (
        text.str.replace_all(r"[\s\x00\p{Cf}]{2,}|[^\S ]|[\x00\p{Cf}]", " ")
        .str.strip_chars()
        .str.replace(r'^="([^"]*)"$', "${1}")
        .str.to_lowercase()
    )


@cache
def _plain_digits() -> dict[str, str]:
    digits = (each for each in map(chr, range(0x80, 0x20000)) if each.isdecimal())
    marks = {"\u2212": "-", "\u066b": ".", "\u066c": " "}  # minus; Arabic decimal and thousands
    return {digit: str(unicodedata.decimal(digit)) for digit in digits} | marks


def plain_numbers(values: pl.Series) -> Parsed:
    """Numbers as programs write them, or a numeric column."""
    # Floats are exact for up to 15 digits, and twice as fast as decimals.
    short = values.dtype == pl.String and not (values.str.len_bytes() > 16).any()
    if short and (quick := millionths_of(values.cast(pl.Float64, strict=False).to_numpy())):
        return quick
    exact = values.cast(pl.Decimal(38, 18), strict=False).to_physical()
    one = pl.Series([ONE], dtype=pl.Int128)
    whole = (exact // one).cast(pl.Int64, strict=False)
    fraction = (exact - whole.cast(pl.Int128) * one).cast(pl.Int64)
    return Parsed(
        kinds_of(whole.is_not_null().to_numpy(), Kind.NUMBER), ints(whole), ints(fraction)
    )


def millionths_of(floats: NDArray[np.float64]) -> Parsed | None:
    """Floats by their shortest spelling, if that is sure to be in whole millionths."""
    if not (np.abs(floats) < 4e9).all():
        return None
    millionths = np.rint(floats * 1e6)
    if not (millionths / 1e6 == floats).all():
        return None
    ticks = millionths.astype(np.int64)
    whole = ticks // 10**6
    return Parsed(
        np.full(len(floats), Kind.NUMBER, np.uint8), whole, (ticks - whole * 10**6) * 10**12
    )


def local_numbers(text: pl.Series) -> Parsed:
    """Numbers with either decimal mark, and perhaps with their thousands set apart."""
    kind, plain = number_kinds(text)
    number = plain_numbers(plain)
    kind[number.kind == Kind.UNREADABLE] = Kind.UNREADABLE
    return Parsed(kind, number.whole, number.fraction)


def number_kinds(text: pl.Series) -> tuple[NDArray[np.uint8], pl.Series]:
    """How each number is written, and the same as a program would write it."""

    def fits(mark: str, groups: str) -> NDArray[np.bool_]:
        whole = f"(?:[0-9]*|[1-9][0-9]{{0,2}}(?:[{groups} '\u2019][0-9]{{3}})+)"
        return text.str.contains(f"^[+-]?{whole}(?:[{mark}][0-9]*)?(?:e[+-]?[0-9]+)?$").to_numpy()

    point, comma = fits(".", ","), fits(",", ".")
    has_point, has_comma = (text.str.contains(m, literal=True).to_numpy() for m in ".,")
    kind = np.select(
        [point & comma & has_point, point & comma & has_comma, point & comma, point, comma],
        [Kind.POINT_OR_THOUSANDS, Kind.COMMA_OR_THOUSANDS, Kind.NUMBER, Kind.POINT, Kind.COMMA],
        Kind.UNREADABLE,
    ).astype(np.uint8)
    by_comma = pl.Series((kind == Kind.COMMA) | (kind == Kind.COMMA_OR_THOUSANDS))
    swapped = text.str.replace_all("[. '\u2019]", "").str.replace(",", ".")
    return kind, swapped.zip_with(by_comma, text.str.replace_all("[, '\u2019]", ""))


def kinds_of(good: NDArray[np.bool_], kind: Kind) -> NDArray[np.uint8]:
    return np.where(good, np.uint8(kind), np.uint8(Kind.UNREADABLE))


def ints(values: pl.Series) -> Ints:
    return values.cast(pl.Int64, strict=False).fill_null(0).to_numpy()
