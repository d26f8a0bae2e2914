"""The patterns that a linear model leans on."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from playprint.features.patterns import PatternCounter
from playprint.features.vocabulary import Vocabulary
from playprint.jit import kernel
from playprint.players.cohort import Cohort, Indices

_SHOWN = 5
_CANDIDATES = 12


def vocabulary_size(n_classes: int) -> int:
    """The most patterns to keep, so that their weights stay within about 100 MB."""
    return int(np.clip(25_000_000 // n_classes, 10_000, 500_000))


@dataclass(frozen=True, eq=False)
class PatternWeights:
    """Class scores that are linear in the vectors of a vocabulary."""

    vocabulary: Vocabulary
    weights: NDArray[np.float32]
    """(patterns, classes)"""

    @classmethod
    def contrast(cls, cohort: Cohort) -> PatternWeights:
        """How much commoner each short pattern is in each class than in the average class."""
        most = vocabulary_size(len(cohort.classes))
        vocabulary, _ = Vocabulary.learn(PatternCounter(n_views=3), cohort.sequences, most)
        labels = cohort.labels[cohort.owners]
        shares = (1 / np.bincount(labels))[labels].astype(np.float32)
        members = sparse.csr_array((shares, (labels, np.arange(len(labels)))))
        means = (members @ vocabulary.vectors(cohort.sequences)).T.toarray(order="C")
        return cls(vocabulary, means - means.mean(axis=1, keepdims=True))

    def strongest(self, batch: Cohort, labels: Indices) -> list[tuple[str, ...]]:
        """For each player, the patterns of their play that add most to the given class."""
        counter = self.vocabulary.counter
        counts = counter.count(batch.sequences)
        rows, entries = self.vocabulary.weigh(counts)
        cuts = rows.indptr[batch.first]
        best = _heaviest(rows.data, rows.indices, cuts, self.weights, labels)
        texts: dict[int, tuple[str, str]] = {}
        found = []
        for places in best:
            named: dict[str, str] = {}  # one line for each run of actions
            for place in places[places >= 0].tolist():
                column = int(rows.indices[place])
                if column not in texts:
                    actions, when = counter.describe(batch.sequences, counts, entries[place])
                    texts[column] = actions, actions + when
                named.setdefault(*texts[column])
                if len(named) == _SHOWN:
                    break
            found.append(tuple(named.values()))
        return found


@kernel
def _heaviest(values: Any, columns: Any, cuts: Any, weights: Any, labels: Any) -> Any:
    """Each player's entries of largest positive value * weight, in order, padded with -1."""
    best = np.full((len(labels), _CANDIDATES), -1)
    for player in range(len(labels)):
        gains = np.zeros(_CANDIDATES)
        for entry in range(cuts[player], cuts[player + 1]):
            gain = values[entry] * weights[columns[entry], labels[player]]
            place = _CANDIDATES
            while place > 0 and gain > gains[place - 1]:
                place -= 1
                if place + 1 < _CANDIDATES:
                    gains[place + 1], best[player, place + 1] = gains[place], best[player, place]
            if place < _CANDIDATES:
                gains[place], best[player, place] = gain, entry
    return best
