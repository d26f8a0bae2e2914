"""Features that are all counts: so many of a player's events, out of so many.

One event moves a count by about one, however wild it is. A count also says how much it rests on,
and reads as a sentence.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from playprint.arrays import Indices, Singles
from playprint.features.channel_counts import ChannelCounts, Countable
from playprint.features.habits import action_places, loops
from playprint.jit import kernel
from playprint.play.channels import channels, session_steps
from playprint.play.log import Sequences, offsets_of

# At most, which keeps the features fewer than the 1,000 players that their covariance rests on.
_ACTIONS, _PAIRS = 60, 100
_COMMON = 0.002  # of the events. A rarer one is missing from most players' few hundred
_OPENING, _CLOSING = 4, 2  # events


@dataclass(frozen=True, eq=False)
class Tally:
    """A row for each player. A feature with no trials is missing."""

    hits: Singles
    trials: Singles
    lengths: Indices
    ends: Singles
    """How its sessions open and close, which shows whether they are whole. It is no evidence."""

    def __len__(self) -> int:
        return len(self.lengths)

    @property
    def shares(self) -> Singles:
        return np.asarray(self.hits / np.maximum(self.trials, 1))

    def __getitem__(self, rows: Any) -> Tally:
        return Tally(self.hits[rows], self.trials[rows], self.lengths[rows], self.ends[rows])


@dataclass(frozen=True, eq=False)
class Counts:
    """The columns of the channels come first, and then those of the actions."""

    fields: tuple[str, ...]
    timed: bool
    unit: str
    angles: Mapping[str, float]
    channels: tuple[ChannelCounts, ...]
    actions: tuple[str, ...]
    pairs: Indices
    """Each is first * (len(actions) + 1) + second."""

    @classmethod
    def learn(cls, sequences: Sequences, angles: Mapping[str, float]) -> Counts:
        fields, timed = tuple(sorted(sequences.fields)), sequences.times is not None
        unit = "s" * (sequences.per_second == 1)
        found = channels(sequences, fields, timed, unit, angles)
        counted = tuple(ChannelCounts.learn(*each) for each in found)
        actions = tuple(sequences.alphabet[code] for code in _commonest(sequences.codes, _ACTIONS))
        codes, size = action_places(sequences, actions), len(actions) + 1
        named = (session_steps(sequences) > 0) & (np.maximum(codes, np.roll(codes, 1)) < size - 1)
        pairs = _commonest((np.roll(codes, 1) * size + codes)[named], _PAIRS)
        return cls(fields, timed, unit, angles, counted, actions, pairs)

    @cached_property
    def features(self) -> list[Countable]:
        found, topic = [], ""
        for each in self.channels:
            topic = each.channel.subject if each.channel.main else topic
            found += each.features(topic)
        for action in self.actions:
            found.append(Countable(action, f'"{action}" made up', "actions", topic=action))
        found.append(Countable("rare actions", "actions that few players use made up", "actions"))
        for key in self.pairs.tolist():
            first, second = (self.actions[code] for code in divmod(key, len(self.actions) + 1))
            run, among = f'"{first}" then "{second}"', "pairs of actions"
            found.append(Countable(run, f"{run} made up", among, topic=second, clarity=0.9))
        looping = "the same two actions led to the same third as last time in"
        return [
            *found,
            Countable("repetition", "the last action was repeated on", "actions", topic="habit"),
            Countable("monotony", "one single action made up", "actions", clarity=0),
            Countable("looping", looping, "cases", topic="habit"),
        ]

    @property
    def n_of_channels(self) -> int:
        return len(self.features) - len(self.actions) - len(self.pairs) - 4

    def tally(self, sequences: Sequences, first: Indices) -> Tally:
        """Player `p` has `sequences[first[p] : first[p + 1]]`. Pass a large log in chunks."""
        hits, trials = np.zeros((2, len(first) - 1, len(self.features)), np.float32)
        places, offsets, at = action_places(sequences, self.actions), sequences.offsets, 0
        marks = [(places, len(self.actions) + 1)]
        found = channels(sequences, self.fields, self.timed, self.unit, self.angles)
        for each, (channel, values) in zip(self.channels, found, strict=True):
            own = np.s_[:, at : (at := at + each.size)]
            eighths = each.count(values, offsets, first, hits[own], trials[own])
            marks += [(eighths + 1, 9)] * channel.main
        layout = offsets, first, len(self.actions) + 1, self.pairs
        _count_actions(sequences.codes, places, *layout, hits[:, at:], trials[:, at:])
        trials[:, -1], hits[:, -1] = loops(sequences, first)
        return Tally(hits, trials, np.diff(offsets[first]), _ends(sequences, first, marks))


@kernel
def _count_actions(
    codes: Any, places: Any, offsets: Any, first: Any, size: int, pairs: Any, hits: Any, trials: Any
) -> None:
    """The actions' shares, the pairs', the repeats and the commonest action's share."""
    repeats, columns = size + len(pairs), np.zeros(size * size, np.int64)
    for number, pair in enumerate(pairs):
        columns[pair] = size + number
    for p in range(len(first) - 1):
        own, length = hits[p], offsets[first[p + 1]] - offsets[first[p]]
        for session in range(first[p], first[p + 1]):
            own[places[offsets[session]]] += 1
            for e in range(offsets[session] + 1, offsets[session + 1]):
                column = columns[places[e - 1] * size + places[e]]
                own[places[e]] += 1
                own[column] += column > 0
                own[repeats] += codes[e] == codes[e - 1]
        for action in range(size - 1):
            own[repeats + 1] = max(own[repeats + 1], own[action])
        trials[p] = length
        trials[p, size : repeats + 1] = length - (first[p + 1] - first[p])


def _commonest(keys: NDArray[Any], most: int) -> Indices:
    counts = np.bincount(keys)
    best = np.argsort(-counts, kind="stable")[:most]
    return best[counts[best] > _COMMON * len(keys)]


def _ends(sequences: Sequences, first: Indices, marks: list[tuple[Indices, int]]) -> Singles:
    """The share of a player's sessions with each mark at each of their first and last events."""
    starts, lasts = sequences.offsets[:-1, None], sequences.offsets[1:, None] - 1
    events = np.hstack([starts + np.arange(_OPENING), lasts - np.arange(_CLOSING)])
    events, sessions = events.clip(starts, lasts), np.diff(first)
    columns = offsets_of(np.repeat([size for _, size in marks], events.shape[1]))
    cells = np.hstack([values[events] for values, _ in marks]) + columns[:-1]
    cells += np.repeat(np.arange(len(sessions)), sessions)[:, None] * columns[-1]
    counts = np.zeros((len(sessions), columns[-1]), np.float32)
    np.add.at(counts.ravel(), cells.ravel(), np.float32(1))
    counts /= sessions[:, None].astype(np.float32)
    return counts
