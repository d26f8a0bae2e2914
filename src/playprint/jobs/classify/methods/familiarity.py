"""How far a player lies from all that `auto` has seen, and so how far to trust its scores.

Calibration holds only for play like the training players'. A new device or a new kind of bot gets
scores as large as any, so they are scaled down by how seldom a training player is that strange.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Annotated, Any

import numpy as np
from numpy.typing import NDArray

from playprint.arrays import Flags, Floats, Rows
from playprint.features.patterns import PatternCounter, PatternCounts
from playprint.features.vocabulary import Vocabulary
from playprint.jit import kernel
from playprint.jobs.classify.methods.field_likeness import FieldLikeness, squared_distances
from playprint.play.labelled import LabelledPlay
from playprint.play.log import Sequences
from playprint.play.table import session_chunks
from playprint.store.schema import Array, expect

NOVEL_SHARE = 0.01  # of players like the training ones are called novel: the usual false-alarm rate

_SAMPLE = 1000, 300_000  # sessions and events
# Trust falls from the strangest tenth on, which costs ordinary players 1 to 3 points of confidence.
# At a twentieth, sure and wrong labels for one held-out mouse generator more than double.
_DOUBTED_SHARE = 0.1
_CHUNK_EVENTS = 20_000  # each may be a session, with a distance to every landmark
_LEAST_TRUST = 0.01  # above zero, so that scores still decide the label
_FEWEST_FOR_A_TREND = 30  # players
_LEAST_SPREAD = 1e-3  # for classes that are all copies


@dataclass(frozen=True, eq=False)
class Landmarks:
    """Some training sessions, and the distance to the nearest in patterns and in fields."""

    counter: PatternCounter
    sequences: Sequences
    points: Annotated[NDArray[np.int8] | None, Array("sequences", "features")]
    """Their `FieldLikeness.points`."""

    @cached_property
    def _index(self) -> tuple[Vocabulary, Any]:
        # Weights by rarity would favour training players, whose own patterns they count.
        keys = np.unique(
            np.concatenate([self.counter.count(c).keys for c in session_chunks(self.sequences)])
        )
        vocabulary = Vocabulary(self.counter, keys, np.ones(len(keys) + 1, np.float32))
        return vocabulary, vocabulary.vectors(self.sequences).tocsc()

    def distances(self, counts: PatternCounts, points: Any, barred: Any = False) -> Rows:
        """(sessions, views), to the nearest landmark that is not `barred` to the session."""
        vocabulary, users = self._index
        rows = vocabulary.weigh(counts)[0]
        cosines = _products(
            *(rows.data, rows.indices, rows.indptr),
            *(users.data, users.indices, users.indptr),
            len(self.sequences),
        )
        views = [1 - cosines / self.counter.n_views]
        if self.points is not None:
            views.append(np.sqrt(squared_distances(points, self.points)))
        return np.column_stack([np.where(barred, np.inf, view).min(axis=1) for view in views])


@dataclass(frozen=True, eq=False)
class Familiarity:
    """Strangeness is a player's largest distance in any view, each on its own scale.

    Longer play lies nearer to everything, so a distance is taken from the trend with length.
    """

    landmarks: Landmarks
    span: Annotated[Floats, Array(2)]
    """The least and greatest log length, beyond which the trend is flat."""
    scales: Annotated[Floats, Array(3, "n_views")]
    """The trend's slope, the median from it, and from there to the doubted."""
    doubted: float
    limit: float
    """The strangeness at which doubt begins, and that beyond which a player is novel."""

    @classmethod
    def learn(
        cls, play: LabelledPlay, counter: PatternCounter, fields: FieldLikeness | None
    ) -> Familiarity | None:
        """Measure training players against landmarks of other units. None if there are none."""
        sessions = play.balanced(*_SAMPLE)
        sequences = play.sequences[sessions]
        points = fields.points(sequences) if fields else None
        landmarks = Landmarks(counter, replace(sequences, fields={}), points)
        keys = (play.units if play.units.any() else np.arange(len(play)))[play.session_owners]
        most = min(_SAMPLE[0], int(np.searchsorted(play.sequences.offsets, _SAMPLE[1])))
        sample, parts, done = play.head(most, least=100), [], 0
        for chunk in session_chunks(sample.sequences, _CHUNK_EVENTS):
            barred = keys[done : (done := done + len(chunk)), None] == keys[sessions]
            points = fields.points(chunk) if fields else None
            parts.append(landmarks.distances(counter.count(chunk), points, barred))
        distances, lengths = sample.mean(np.vstack(parts)), _log_lengths(sample)
        if (apart := np.isfinite(distances[:, 0])).sum() < 2:
            return None
        distances, lengths, slopes = distances[apart], lengths[apart], np.zeros(distances.shape[1])
        if len(lengths) >= _FEWEST_FOR_A_TREND and np.ptp(lengths):
            slopes = np.polyfit(lengths, distances, 1)[0]
        distances = distances - np.outer(lengths, slopes)
        middle, high = np.quantile(distances, [0.5, 1 - _DOUBTED_SHARE], axis=0)
        scales = np.array([slopes, middle, np.maximum(high - middle, _LEAST_SPREAD)])
        values = ((distances - middle) / scales[2]).max(axis=1)
        doubted = tail_limit(values, _DOUBTED_SHARE)
        limit = max(tail_limit(values, NOVEL_SHARE), doubted + _LEAST_SPREAD)
        return cls(landmarks, np.array([lengths.min(), lengths.max()]), scales, doubted, limit)

    def judge(self, batch: LabelledPlay, counts: PatternCounts, points: Any) -> tuple[Rows, Flags]:
        """The factor on each player's scores, and whether the player is novel.

        Along an exponential tail, the factor is the share of players as strange over the doubted.
        """
        distances = batch.mean(self.landmarks.distances(counts, points))
        slopes, middle, spread = self.scales
        usual = middle + np.outer(_log_lengths(batch).clip(*self.span), slopes)
        values = ((distances - usual) / spread).max(axis=1)
        beyond = np.maximum(values - self.doubted, 0) / (self.limit - self.doubted)
        trust = np.maximum((NOVEL_SHARE / _DOUBTED_SHARE) ** beyond, _LEAST_TRUST)
        return trust, values > self.limit

    def validate(self) -> None:
        sound = self.doubted < self.limit and self.scales[2].min() >= _LEAST_SPREAD
        expect(sound, "what it has seen is inconsistent")


def tail_limit(values: NDArray[Any], share: float) -> float:
    """What about `share` of new values exceed, from some earlier ones."""
    values = np.sort(values)
    rank = int(np.ceil((1 - share) * (len(values) + 1)))
    if rank <= len(values):
        return float(values[rank - 1])
    # Too few to reach that rank: extend the largest value along an exponential tail.
    tail = (values[-1] - np.median(values)) / np.log((len(values) + 1) / 2)
    return float(values[-1] - tail * np.log(share * (len(values) + 1)))


def _log_lengths(players: LabelledPlay) -> Rows:
    return players.mean(np.log(players.sequences.lengths))


@kernel
def _products(
    values: Any, columns: Any, cuts: Any, weights: Any, users: Any, starts: Any, n_users: int
) -> Any:
    """Sparse rows times sparse columns, each summed in one order whatever the batch."""
    products = np.zeros((len(cuts) - 1, n_users), np.float32)
    for row in range(len(products)):
        sums = products[row]
        for entry in range(cuts[row], cuts[row + 1]):
            value, first, end = values[entry], starts[columns[entry]], starts[columns[entry] + 1]
            for place in range(np.uint64(first), np.uint64(end)):  # unsigned indices never wrap
                sums[np.uint32(users[place])] += value * weights[place]
    return products
