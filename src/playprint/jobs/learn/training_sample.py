"""What learning looks at: a sample of players measured whole, in parts and cut short."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from playprint.arrays import Flags, Indices, Singles
from playprint.features.extractor import Extractor
from playprint.parallel import Workers
from playprint.play.table import Play

FOLDS = 5

_MOST_PARTS = 16
_ALL_PARTS = 10_000
_PART_EVENTS = 12  # sessions that are shorter on average are joined
_PAIRS = 3000
_SHORTENED = 250  # players


@dataclass(frozen=True, eq=False)
class FeatureRows:
    """Rows of features, each with its player's place in the sample and its number of events."""

    rows: Singles
    owners: Indices
    lengths: Indices

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, chosen: Indices | Flags) -> FeatureRows:
        return FeatureRows(self.rows[chosen], self.owners[chosen], self.lengths[chosen])

    @property
    def folds(self) -> Indices:
        return self.owners % FOLDS


@dataclass(frozen=True, eq=False)
class TrainingSample:
    """The sample is in random order, so a player's place can pick its fold."""

    whole: FeatureRows
    short: FeatureRows
    """The first events of some players, at a half and a quarter of the shorter usual lengths."""
    parts: FeatureRows
    """Each player's sessions, or its halves if it has one. A player's parts are adjacent."""
    pairs: tuple[FeatureRows, FeatureRows]
    """Two separate stretches of one player's play in each row, of many lengths."""

    @classmethod
    def of(cls, sample: Play, extractor: Extractor, seed: int, pool: Workers) -> TrainingSample:
        def measured(spans: Indices) -> FeatureRows:
            owners = spans[:, 0]
            if not len(owners):
                return FeatureRows(
                    np.empty((0, len(extractor.features)), np.float32), owners, owners
                )
            events = sample.spans(*spans.T)
            return FeatureRows(extractor.table(events, pool), owners, events.lengths)

        whole = np.column_stack([np.arange(len(sample)), 0 * sample.lengths, sample.lengths])
        parts = _parts(sample)
        left, right = _pairs(parts, sample.lengths, np.random.default_rng(seed))
        pairs = measured(left), measured(right)
        return cls(measured(whole), measured(_short(sample.lengths)), measured(parts), pairs)


# A span is a player, and the first event and the end of a stretch among that player's events.


def _short(lengths: Indices) -> Indices:
    rungs = [rung for shift in (1, 2) if (rung := int(np.quantile(lengths, 0.1)) >> shift)]
    found = [(p, 0, n) for n in rungs for p in np.flatnonzero(lengths >= n)[:_SHORTENED]]
    return np.array(found, np.int64).reshape(-1, 3)


def _parts(sample: Play) -> Indices:
    found: list[tuple[int, int, int]] = []
    for p in np.flatnonzero(sample.lengths > 1).tolist():
        ends = sample.sequences.offsets[sample.first[p] : sample.first[p + 1] + 1] - sample.cuts[p]
        if len(ends) == 2:
            ends = np.array([0, ends[1] // 2, ends[1]])
        count = min(len(ends) - 1, _MOST_PARTS, max(2, ends[-1] // _PART_EVENTS))
        ends = ends[np.arange(count + 1) * (len(ends) - 1) // count].tolist()
        found += [(p, ends[part], ends[part + 1]) for part in range(count)]
        if len(found) > _ALL_PARTS:
            break
    return np.array(found, np.int64).reshape(-1, 3)


def _pairs(parts: Indices, lengths: Indices, rng: np.random.Generator) -> tuple[Indices, Indices]:
    """A part with a later one, or with all later play. Some are cut short on one side or both."""
    if not len(parts):
        return parts, parts
    last = np.searchsorted(parts[:, 0], parts[:, 0], "right") - 1
    earlier = np.flatnonzero(np.arange(len(parts)) < last)
    chosen = np.resize(rng.permutation(earlier), min(4 * len(earlier), _PAIRS))
    left, right = parts[chosen], parts[rng.integers(chosen + 1, last[chosen] + 1)]
    kind = rng.integers(6, size=len(chosen))
    right[kind % 2 == 0, 2] = lengths[right[kind % 2 == 0, 0]]
    sizes = ((left[:, 2] - left[:, 1]) ** rng.random(len(chosen))).astype(np.int64)
    left[kind > 3, 2] = (left[:, 1] + sizes)[kind > 3]
    right[kind > 4, 2] = np.minimum(right[:, 1] + sizes, right[:, 2])[kind > 4]
    return left, right
