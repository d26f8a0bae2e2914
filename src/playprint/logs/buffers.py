"""Columns that grow batch by batch."""

from __future__ import annotations

from typing import Any

import numpy as np
import polars as pl
from numpy.typing import DTypeLike, NDArray

from playprint.errors import quoted, warn
from playprint.play.text import caseless, clean

Codes = NDArray[np.int32]


class GrowingArray:
    """An array with room to grow, which takes no memory until used. Rows never put are `blank`."""

    def __init__(self, dtype: DTypeLike, blank: float = 0) -> None:
        self._room, self._blank, self._length = np.empty(0, dtype), blank, 0

    def __bool__(self) -> bool:
        return bool(self._length)

    def put(self, start: int, values: NDArray[Any]) -> None:
        self.view(start)
        self._grow(start + len(values))[start:] = values

    def view(self, length: int) -> NDArray[Any]:
        """The array itself, until it grows again."""
        filled, array = self._length, self._grow(length)
        array[filled:] = self._blank
        return array

    def take(self, length: int) -> NDArray[Any]:
        """Hand the array over, and forget it."""
        array = self.view(length)
        self._room, self._length = np.empty(0, array.dtype), 0
        return array

    def _grow(self, length: int) -> NDArray[Any]:
        assert length >= self._length, "rows come in order"
        if length > len(self._room):
            old, self._room = self._room[: self._length], np.empty(2 * length, self._room.dtype)
            self._room[: self._length] = old
        self._length = length
        return self._room[:length]


class Names:
    """A text column as a code for each row and a name for each code. Code 0 is blank."""

    def __init__(self, names: list[str], codes: Codes) -> None:
        self.names, self.codes = names, codes

    def counts(self) -> NDArray[np.int64]:
        counts = np.zeros(len(self.names), np.int64)
        np.add.at(counts, self.codes, 1)  # bincount would first copy the codes to 64 bits
        return counts

    def rename(self, names: list[str]) -> None:
        """Give each code a new name, and one code to those that then share it."""
        self.names = list(dict.fromkeys(names))
        if len(self.names) < len(names):
            code_of = {name: code for code, name in enumerate(self.names)}
            self.codes = np.array([code_of[name] for name in names], np.int32)[self.codes]

    def merge_cases(self, what: str) -> None:
        """Merge names that differ only by case into the commonest, and say so."""
        spellings: dict[str, list[int]] = {}
        for code, name in enumerate(self.names):
            spellings.setdefault(caseless(name), []).append(code)
        if len(spellings) == len(self.names):
            return
        counts, target = self.counts(), np.arange(len(self.names), dtype=np.int32)
        merges = []
        for group in spellings.values():
            # A tie goes to plain lower case, so that it does not depend on the order of rows.
            ranks = [
                ("." not in name, counts[code], name.isascii(), name, code)
                for code in group
                for name in [self.names[code]]
            ]
            *others, best = (rank[-1] for rank in sorted(ranks))
            target[others] = best
            merges += [(self.names[code], self.names[best]) for code in others if counts[code]]
        self.codes = target[self.codes]
        if shown := ", ".join(f"{quoted(a)} into {quoted(b)}" for a, b in sorted(merges)[:5]):
            more = f" and {len(merges) - 5:,} more" if len(merges) > 5 else ""
            warn(f"Merged {what} that differ only by case or form: {shown}{more}.")


class NameColumn:
    """Gathers a text column. Each distinct spelling is cleaned once, at the end."""

    def __init__(self) -> None:
        self._categories = pl.Categories.random()
        # Polars forgets the categories as soon as no series uses them.
        self._anchor = pl.Series([""], dtype=pl.Categorical(self._categories))
        self._codes = GrowingArray(np.int32)
        self.distinct = 0
        """Spellings so far."""

    def encode(self, text: pl.Series) -> NDArray[np.uint32]:
        """The codes to `put`. Several threads may do this at once."""
        lengths = None
        if len(text) > 1000 and len(text.head(1000).rle()) < 100:
            lengths, text = text.rle().struct.unnest()  # a log sorted by player has long runs
        codes = text.cast(self._anchor.dtype).to_physical().fill_null(0).to_numpy()
        return codes if lengths is None else codes.repeat(lengths.to_numpy())

    def put(self, start: int, codes: NDArray[np.uint32]) -> None:
        self.distinct = max(self.distinct, int(codes.max(initial=0)))
        self._codes.put(start, codes)

    def take(self, length: int) -> Names:
        column = Names(
            self._categories.to_series().fill_null("").to_list(), self._codes.take(length)
        )
        column.rename(list(map(clean, column.names)))
        return column
