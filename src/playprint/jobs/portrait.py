"""The sample of players that a report draws."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from playprint.distances.embedding import Embedding, mean_distances
from playprint.distances.measure import Measure
from playprint.jobs.result import Result
from playprint.parallel import workers
from playprint.play.labelled import LabelledPlay
from playprint.play.log import Sequences

_PLAYERS = 1000
_SESSIONS_EACH = 3
_ACTIONS = 7
_DEFINING = 12
_STRETCHES = 40


@dataclass(frozen=True)
class Portrait:
    """A sample of the players, in the form that a report draws."""

    n_players: int
    """How many players the sample stands for."""
    players: list[str]
    kinds: list[str]
    """Each sampled player's class or cluster."""
    sizes: Mapping[str, int]
    """How many of all the players each kind has."""
    points: NDArray[np.float64]
    """(players, 2), by classical MDS."""
    faithfulness: float
    """The share of the players' spread that those two axes hold."""
    actions: list[str]
    """The defining and the commonest actions."""
    timelines: NDArray[np.float64]
    """(players, stretches, actions + 1): shares in equal stretches of play, all others last."""


@dataclass(frozen=True, kw_only=True)
class ActionResult(Result):
    """What the results on action logs share."""

    source: str = field(default="the log", compare=False)
    portrait: Callable[[], Portrait] = field(repr=False, compare=False)
    """Computed only if a report is drawn."""


@dataclass(frozen=True, eq=False)
class PortraitSource:
    """Players and their kinds. Calling it does the work of a `Portrait`."""

    play: LabelledPlay
    kinds: Sequence[str]
    measure: Measure
    featured: Collection[str] = ()
    """Players who are drawn even if the sample would miss them."""
    defining: Sequence[str] = ()
    """Actions that get a colour before the commonest do."""

    def __call__(self) -> Portrait:
        kind_of = dict(zip(self.play.players, self.kinds, strict=True))
        sizes = Counter(self.kinds)
        everyone = self.play.shuffled()
        # Kinds are sampled in proportion, after a few players of each.
        seen: Counter[str] = Counter()
        turns = []
        for player in everyone.players:
            kind = kind_of[player]
            seen[kind] += 1
            early = -1 / seen[kind] if seen[kind] <= 5 else seen[kind] / sizes[kind]
            turns.append(-2 if player in self.featured else early)
        sample = everyone.take(np.sort(np.argsort(turns, kind="stable")[:_PLAYERS]))

        ends = np.minimum(sample.first[:-1] + _SESSIONS_EACH, sample.first[1:])
        few = sample.cut(sample.sequences.offsets[ends] - sample.cuts[:-1])
        with workers() as pool:
            distances = mean_distances(self.measure, few, None, pool)
        embedding = Embedding.fit(distances, 2)
        sequences = sample.sequences
        kinds = [kind_of[player] for player in sample.players]
        # Every kind has an equal say in which actions get a colour.
        _, places, drawn = np.unique(kinds, return_inverse=True, return_counts=True)
        weights = 1 / (drawn[places][sample.session_owners] * sequences.lengths)
        counts = np.bincount(sequences.codes, np.repeat(weights, sequences.lengths))
        commonest = np.argsort(-counts, kind="stable")[:_ACTIONS].tolist()
        defining = [sequences.alphabet.index(action) for action in self.defining[:_DEFINING]]
        common = list(dict.fromkeys(defining + [code for code in commonest if counts[code]]))
        common = common[: _DEFINING + 2]
        rows = np.full(len(sequences.alphabet), len(common))
        rows[common] = np.arange(len(common))
        return Portrait(
            len(everyone),
            sample.players,
            kinds,
            dict(sizes),
            embedding.place(distances),
            embedding.held,
            [sequences.alphabet[code] for code in common],
            sample.mean(_timelines(sequences, rows, len(common) + 1)),
        )


def _timelines(sequences: Sequences, rows: NDArray[np.int64], n_rows: int) -> NDArray[np.float64]:
    """Each sequence's share of every row in equal stretches of its events."""
    shares = np.zeros((len(sequences), _STRETCHES, n_rows))
    for number, sequence in enumerate(sequences):
        # Short sequences repeat their events, so that no stretch is empty.
        events = np.repeat(rows[sequence._codes], _STRETCHES if len(sequence) < 400 else 1)
        np.add.at(shares[number], (np.arange(len(events)) * _STRETCHES // len(events), events), 1)
    timelines: NDArray[np.float64] = shares / shares.sum(axis=2, keepdims=True)
    return timelines
