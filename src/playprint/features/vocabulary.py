"""TF-IDF vectors of pattern counts."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from playprint.features.patterns import FAMILIES, VIEWS, PatternCounter, PatternCounts
from playprint.jit import kernel
from playprint.logs.buffers import GrowingArray
from playprint.play.log import Sequences
from playprint.play.table import session_chunks
from playprint.store.schema import Array

_MERGED_EVENTS = 2_000_000  # at a time, since each merge sorts all the keys so far


@dataclass(frozen=True, eq=False)
class Vocabulary:
    """The patterns met in training, sorted by key, and how rare each was."""

    counter: PatternCounter
    keys: Annotated[NDArray[np.uint64], Array(None, order="rising")]
    rarity: Annotated[NDArray[np.float32], Array("keys+1", low=1)]
    """Inverse document frequency, with one more entry last for patterns that are not listed."""

    @classmethod
    def learn(
        cls, counter: PatternCounter, sequences: Sequences, most: int
    ) -> tuple[Vocabulary, NDArray[np.int8]]:
        """The `most` widespread patterns, and the view of each."""
        keys, families = np.empty(0, np.uint64), np.empty(0, np.int8)
        users: NDArray[Any] = np.empty(0)
        for chunk in session_chunks(sequences, _MERGED_EVENTS):
            counts = counter.count(chunk)
            merged = np.concatenate([keys, counts.keys])
            keys, places = np.unique(merged, return_inverse=True)
            users = np.bincount(places, np.concatenate([users, np.ones(len(counts.keys))]))
            known, families = families, np.empty(len(keys), np.int8)
            families[places] = np.concatenate([known, counts.families])
        kept = np.sort(np.argsort(-users, kind="stable")[:most])
        rarity = 1 + np.log((1 + len(sequences)) / (1 + np.append(users[kept], 0)))
        views = FAMILIES[families[kept], 0].astype(np.int8)
        return cls(counter, keys[kept], rarity.astype(np.float32)), views

    @cached_property
    def _directory(self) -> tuple[NDArray[np.int64], np.uint64]:
        """Where each prefix of the keys begins. They are hashes, so each has about one."""
        bits = max(1, len(self.keys).bit_length())
        shift = np.uint64(64 - bits)
        return np.searchsorted(self.keys >> shift, np.arange(2**bits + 1, dtype=np.uint64)), shift

    def weigh(self, counts: PatternCounts) -> tuple[Any, NDArray[np.int64]]:
        """A sparse row for each sequence, with unit length in each view, and its counted entries.

        Unlisted patterns get no column but count in the length, so they make a player less
        like everyone.
        """
        values, columns, first, entries = _weigh(
            counts, self.keys, self.rarity, *self._directory, FAMILIES[:, 0].copy(), len(VIEWS)
        )
        shape = len(first) - 1, len(self.keys)
        return sparse.csr_array((values, columns, first), shape=shape), entries

    def vectors(self, sequences: Sequences) -> Any:
        """`weigh` for any number of sequences."""
        values = GrowingArray(np.float32)
        columns = GrowingArray(np.int32)
        sizes = [np.zeros(1, np.int32)]
        total = 0
        for chunk in session_chunks(sequences):  # stacking the parts would hold them all twice
            part = self.weigh(self.counter.count(chunk))[0]
            values.put(total, part.data)
            columns.put(total, part.indices)
            sizes.append(np.diff(part.indptr))
            total += part.nnz
        first = np.concatenate(sizes).cumsum(dtype=np.int32 if total < 2**31 else np.int64)
        shape = len(sequences), len(self.keys)
        return sparse.csr_array((values.take(total), columns.take(total), first), shape=shape)

    def rates(self, sequences: Sequences) -> Any:
        """A sparse row for each sequence, of each pattern's count an event, or 1 if it opens."""
        parts = []
        for chunk in session_chunks(sequences):
            counts = self.counter.count(chunk)
            rows, entries = self.weigh(counts)
            events = np.repeat(chunk.lengths, np.diff(rows.indptr))
            rows.data[:] = np.where(counts.opening(entries), 1, counts.counts[entries] / events)
            parts.append(rows.copy())
        return sparse.vstack(parts, format="csr")


@kernel
def _weigh(
    counts: PatternCounts,
    keys: Any,
    rarity: Any,
    directory: Any,
    shift: Any,
    view_of: Any,
    n_views: int,
) -> tuple[Any, Any, Any, Any]:
    values, columns = np.empty(len(counts.keys), np.float32), np.empty(len(counts.keys), np.int32)
    entries, first = np.empty(len(counts.keys), np.int64), np.zeros(len(counts.first), np.int32)
    total = 0
    for s in range(len(first) - 1):
        squares = np.zeros(n_views)
        for entry in range(counts.first[s], counts.first[s + 1]):
            key, column = counts.keys[entry], len(keys)
            prefix = np.int64(key >> shift)
            for place in range(directory[prefix], directory[prefix + 1]):
                if keys[place] == key:
                    column = place
            count = counts.counts[entry]
            value = rarity[column] * (1 + np.log(count) if count > 1 else 1.0)
            squares[view_of[counts.families[entry]]] += value * value
            if column < len(keys):
                values[total], columns[total], entries[total] = value, column, entry
                total += 1
        for place in range(first[s], total):
            values[place] /= np.sqrt(squares[view_of[counts.families[entries[place]]]])
        first[s + 1] = total
    return values[:total], columns[:total], first, entries[:total]
