"""The distance methods: a vote of the nearest labelled players."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Any

import numpy as np
from numpy.typing import NDArray

from playprint.jobs.classify.methods.base import Method, Nearest
from playprint.parallel import Workers
from playprint.play.labelled import LabelledPlay
from playprint.store.schema import Unstored

if TYPE_CHECKING:
    from playprint.jobs.classify.methods import Settings

_TIE_BREAK = 1e-9


@dataclass(frozen=True, eq=False)
class Vote(Method):
    """Each of a player's sessions gives one vote to each of its k nearest labelled players."""

    voters: Annotated[LabelledPlay, Unstored]
    n_neighbors: Annotated[int, Unstored]

    confidence_means = "the share of the neighbours' vote, not a probability"
    votes = True

    @classmethod
    def fit(cls, play: LabelledPlay, settings: Settings, pool: Workers) -> Vote:
        return cls(play, settings.n_neighbors)

    def given(self, training: LabelledPlay, settings: Settings) -> Vote:
        return Vote(training, settings.n_neighbors)

    @staticmethod
    def rough_seconds(play: LabelledPlay, settings: Settings, n_folds: int) -> float:
        return len(play.sequences) ** 2 * (settings.pair_seconds(play) + 1e-8)

    def probabilities(self, batch: LabelledPlay, nearest: Nearest) -> NDArray[Any]:
        """Vote shares. Among tied classes, that of the nearest member leads by a hair."""
        places, values = nearest(self.n_neighbors)
        allowed = np.isfinite(values)
        owners = np.broadcast_to(batch.session_owners[:, None], places.shape)[allowed]
        places, values = self.voters.session_owners[places[allowed]], values[allowed]
        labels = self.voters.labels[places]
        votes = np.zeros((len(batch), len(self.voters.classes)))
        np.add.at(votes, (owners, labels), 1)

        leading = votes == votes.max(axis=1, keepdims=True)
        order = np.lexsort((places, values, ~leading[owners, labels], owners))
        winners = order[np.flatnonzero(np.diff(owners[order], prepend=-1))]
        tied = leading.sum(axis=1) > 1
        votes[owners[winners], labels[winners]] += _TIE_BREAK * tied[owners[winners]]
        shares: NDArray[Any] = votes / votes.sum(axis=1, keepdims=True)
        return shares
