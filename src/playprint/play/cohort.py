"""Sessions grouped into players, and players into the units that no split may cut."""

from __future__ import annotations

import hashlib
from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from playprint.errors import InputError, counted, listing, warn
from playprint.play.inputs import as_sequences, recoded, used_alphabet
from playprint.play.log import ActionLog, Sequences

Indices = NDArray[np.int64]


@dataclass(frozen=True, eq=False)
class Cohort:
    """Player `p` owns `sequences[first[p] : first[p + 1]]`."""

    players: list[str]
    sequences: Sequences
    first: Indices
    labels: Indices
    """Each player's place in `classes`, or -1."""
    classes: list[Any]
    units: Indices
    """Players who share a number stay on one side of every split."""
    origins: Indices
    """Each session's place in the input."""
    named: bool = True
    """False if the ids are only places in a list."""

    def __len__(self) -> int:
        return len(self.players)

    @cached_property
    def names(self) -> list[str]:
        """The classes as text."""
        return [str(label) for label in self.classes]

    @cached_property
    def owners(self) -> Indices:
        """Each session's player."""
        return np.repeat(np.arange(len(self)), np.diff(self.first))

    def take(self, chosen: Indices, sessions: Indices | None = None) -> Cohort:
        """The chosen players, in that order. `sessions` may give another order within each."""
        counts = self.first[chosen + 1] - self.first[chosen]
        first = np.concatenate([[0], np.cumsum(counts)])
        places = np.repeat(self.first[chosen] - first[:-1], counts) + np.arange(first[-1])
        places = places if sessions is None else sessions[places]
        return replace(
            self,
            players=[self.players[p] for p in chosen.tolist()],
            sequences=self.sequences[places],
            first=first,
            labels=self.labels[chosen],
            units=self.units[chosen],
            origins=self.origins[places],
        )

    def head(self, sessions: int, least: int = 1) -> Cohort:
        """As many of the first players as have `sessions` in all, but at least `least`."""
        count = max(least, int(np.searchsorted(self.first, sessions, "right")) - 1)
        return self if count >= len(self) else self.take(np.arange(count))

    def balanced(self, count: int, events: float = np.inf, step: int = 1) -> Indices:
        """About `count` sessions or `events`, with the classes taking turns while each has any.

        Each class gives its first sessions, or with a `step` of -1 its last.
        """
        labels = self.labels[self.owners]
        order = np.arange(len(labels))[::step][np.argsort(labels[::step], kind="stable")]
        sizes, turns = np.bincount(labels), np.empty(len(labels), np.int64)
        turns[order] = np.arange(len(labels)) - np.repeat(np.cumsum(sizes) - sizes, sizes)
        sessions = np.argsort(turns, kind="stable")
        count = min(count, int(np.searchsorted(self.sequences.lengths[sessions].cumsum(), events)))
        return sessions[: max(count, 3 * len(sizes))]

    def mean(self, values: NDArray[Any]) -> NDArray[Any]:
        """Average rows of sessions into rows of players."""
        if len(values) == len(self):
            return values
        totals: NDArray[Any] = (np.add.reduceat(values, self.first[:-1]).T / np.diff(self.first)).T
        return totals

    def shuffled(self, seed: int = 0) -> Cohort:
        """The players in a random-looking order that depends on their play, not on the file.

        Ties, samples and folds all follow this order.
        """
        sequences = self.sequences
        spans = [slice(*cut) for cut in pairwise(sequences.offsets.tolist())]
        plays = [_digest(sequences.codes[span]) for span in spans]
        paces = [0 if sequences.times is None else sequences.times[s.stop - 1] for s in spans]
        sessions = np.lexsort((np.array(paces), np.array(plays), self.owners))
        keys = [
            (
                b"".join(plays[s] for s in sessions[start:end]),
                self.players[p] if self.named else int(self.labels[p]),
                paces[sessions[start]],
            )
            for p, (start, end) in enumerate(pairwise(self.first.tolist()))
        ]
        # Copies of one play get different ranks, so that a sample holds a fair share of them.
        copies: Counter[bytes] = Counter()
        ranks = [b""] * len(self)
        for p in sorted(range(len(self)), key=keys.__getitem__):
            copies[keys[p][0]] += 1
            ranks[p] = _digest(b"%d %d %b" % (seed, copies[keys[p][0]], keys[p][0]))
        ordered = self.take(np.argsort(np.array(ranks), kind="stable"), sessions)
        return replace(ordered, units=_numbered(ordered.units.tolist())[0])

    def narrowed(self) -> Cohort:
        """The same players with only the actions and classes that they have."""
        present, labels = np.unique(self.labels, return_inverse=True)
        return replace(
            self,
            sequences=recoded(self.sequences, used_alphabet(self.sequences)),
            labels=labels,
            classes=[self.classes[label] for label in present],
        )


def gather(source: Any, labels: Any = None, groups: Any = None) -> Cohort:
    """Group a log's sessions by player. In a plain list, each sequence is a player."""
    sequences = as_sequences(source)
    named = isinstance(source, ActionLog)
    if named:
        labels = source.labels if labels is None else labels
        groups = source.groups if groups is None else groups
    owners, players = _numbered(source.players if named else map(str, range(len(sequences))))
    values = _one_each("labels", labels, len(sequences))
    try:
        classes = sorted({value for value in values if value is not None})
    except TypeError as error:
        raise InputError("Labels must be all text or all whole numbers.") from error
    if odd := [c for c in classes if not isinstance(c, str | int | float)]:
        raise InputError(f"A label must be text or a number; got {odd[0]!r:.40}.")

    place = {label: number for number, label in enumerate(classes)}
    given = np.array([place.get(value, -1) for value in values])
    player_labels = np.full(len(players), -1)
    np.maximum.at(player_labels, owners, given)
    if len(torn := owners[(given >= 0) & (given != player_labels[owners])]):
        raise InputError(f"Player {listing([players[torn[0]]])} has two labels. Give each one.")

    origins = np.argsort(owners, kind="stable")
    return Cohort(
        players,
        sequences[origins] if (np.diff(owners) < 0).any() else sequences,
        np.concatenate([[0], np.cumsum(np.bincount(owners))]),
        player_labels,
        classes,
        _units(owners, _one_each("groups", groups, len(sequences))),
        origins,
        named,
    )


def labelled(cohort: Cohort, source: str, seed: int) -> Cohort:
    """The players to learn from: those with labels, in an order that the file does not affect."""
    known = np.flatnonzero(cohort.labels >= 0)
    if len(known) == 0:
        raise InputError(
            f"No player in {source} has a label. Name a column with --label or a file with "
            "--labels-file; `cluster` and `similar` need no labels."
        )
    if len(cohort.classes) == 1:
        raise InputError(
            f"Every labelled player in {source} is {listing(cohort.classes)}, and a classifier "
            "needs at least two classes. Label some of another class, or check --label."
        )
    if len(known) < len(cohort):
        warn(f"Skipped {counted(len(cohort) - len(known), 'unlabelled player')}.")
        cohort = cohort.take(known)
    return cohort.narrowed().shuffled(seed)


def source_name(source: Any) -> str:
    """What messages call a log or a list of sequences."""
    return source._name if isinstance(source, ActionLog) else "the sequences"


def source_warnings(source: Any) -> tuple[str, ...]:
    """What was said while a log was read, which its results repeat."""
    return source._warnings if isinstance(source, ActionLog) else ()


def _digest(data: Any) -> bytes:
    return hashlib.blake2b(data, digest_size=8).digest()


def _numbered(values: Iterable[Hashable]) -> tuple[Indices, list[Any]]:
    """Number values by first appearance."""
    numbers: dict[Hashable, int] = {}
    places = [numbers.setdefault(value, len(numbers)) for value in values]
    return np.array(places, np.int64), list(numbers)


def _one_each(name: str, values: Any, count: int) -> list[Any]:
    """Plain Python values, with None for whatever a library uses to mean missing."""
    if values is None:
        return [None] * count
    if isinstance(values, str) or not isinstance(values, Iterable):
        raise InputError(f"{name} must be a list with one entry for each sequence.")
    items = [value.item() if isinstance(value, np.generic) else value for value in values]
    if len(items) != count:
        raise InputError(f"Got {count:,} sequences and {len(items):,} {name}. Pass one for each.")
    if not all(isinstance(item, Hashable) for item in items):
        raise InputError(f"{name} must be a flat list, with one value for each sequence.")
    return [item if (item == item) is True and item != "" else None for item in items]


def _units(owners: Indices, groups: Sequence[Any]) -> Indices:
    """Join players who share a group, directly or through another player's sessions."""
    n_players = int(owners.max()) + 1
    sessions = [session for session, group in enumerate(groups) if group is not None]
    numbers, names = _numbered(groups[session] for session in sessions)
    size = n_players + len(names)
    links = sparse.coo_array(
        (np.ones(len(sessions)), (owners[sessions], n_players + numbers)), shape=(size, size)
    )
    units: Indices = connected_components(links, directed=False)[1][:n_players].astype(np.int64)
    return units
