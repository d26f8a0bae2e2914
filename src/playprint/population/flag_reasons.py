"""Why a player was flagged: the features in which it goes further than ordinary players do."""

from __future__ import annotations

import numpy as np

from playprint.features.scaling import NormalScores, Table
from playprint.features.wording import in_real_units
from playprint.judging.tells import Tell, UsualRanges
from playprint.population.outlier_score import Matrix
from playprint.population.player_events import Indices
from playprint.population.reference_sample import ReferenceSample

_PLAINNESS = 1.6
_ENOUGH = 40  # players who are as short by nature, for the others not to be cut
_BY_LUCK = 0.75  # this share of ordinary players have no feature past the bar


class Reasons:
    """Gives tells. A short player is set against ordinary ones of about its length."""

    def __init__(self, reference: ReferenceSample) -> None:
        self._reference, self._features = reference, reference.extractor.features
        self._weights = np.array([_PLAINNESS if each.plain else 1 for each in self._features])
        self._by_length: dict[int, tuple[UsualRanges, NormalScores, Matrix]] = {}

    def __call__(self, rows: Table, lengths: Indices) -> list[tuple[Tell, ...]]:
        """Each row's strongest tell, and any others that are too strong to be luck."""
        usual, found = self._reference.events.lengths, []
        octaves = 2 ** np.log2(lengths).round().astype(int)
        octaves[lengths >= np.quantile(usual, 0.1)] = usual.max()
        for row, real, octave in zip(
            rows, in_real_units(rows, self._features), octaves, strict=True
        ):
            ranges, scaling, bars = self._ordinary(octave)
            strengths = abs(scaling(row[None])[0]) / bars
            ranked = strengths * self._weights
            clear = ranges.tells(np.where(strengths >= 1, real, np.nan), ranked)
            found.append(clear or ranges.tells(real, ranked, most=1))
        return found

    def _ordinary(self, length: int) -> tuple[UsualRanges, NormalScores, Matrix]:
        """Ranges, normal scores, and for each feature the score that luck seldom reaches."""
        if length not in self._by_length:
            reference, extractor = self._reference, self._reference.extractor
            alike = reference.ordinary & (reference.events.lengths < 1.5 * length)
            if alike.sum() >= _ENOUGH:
                rows = reference.rows[alike]
            else:
                rows = extractor.rows(reference.events.cut(length))[reference.ordinary]
            held = np.arange(len(rows)) % 4 == 0
            scaling = NormalScores.learn(rows[~held])
            # Among hundreds of features, every player has one that is extreme.
            parts = np.hsplit(abs(scaling(rows[held])), [extractor.n_signals])
            bars = [np.quantile(part.max(1, initial=2), _BY_LUCK) for part in parts]
            self._by_length[length] = (
                UsualRanges(in_real_units(rows, self._features), self._features),
                scaling,
                np.repeat(bars, [part.shape[1] for part in parts]),
            )
        return self._by_length[length]
