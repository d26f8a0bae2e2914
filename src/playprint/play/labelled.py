"""Play with each player's label, and the unit that no split may cut."""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import Annotated, Any, Self

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from playprint.arrays import Floats, Indices
from playprint.errors import InputError, counted, listing, warn
from playprint.play.inputs import as_sequences, recoded, used_alphabet
from playprint.play.log import ActionLog, Sequences, members
from playprint.play.table import Play, digest, numbered, places_in_groups
from playprint.store.schema import Array


@dataclass(frozen=True, eq=False)
class LabelledPlay(Play):
    """Two more columns for each player, which follow it through every selection."""

    labels: Annotated[Indices, Array("players", into="classes")]
    """Each player's place in `classes`, or -1."""
    classes: list[Any]
    units: Annotated[Indices, Array("players", into="players")]
    """Players who share a number stay on one side of every split."""
    named: bool = True
    """False if the ids are only places in a list."""

    @cached_property
    def names(self) -> list[str]:
        """The classes as text."""
        return [str(label) for label in self.classes]

    @property
    def session_labels(self) -> Indices:
        return self.labels[self.session_owners]

    @property
    def shares(self) -> Floats:
        """Each class's share of the players."""
        return np.bincount(self.labels) / len(self)

    def _selection(self, chosen: Indices, sequences: Sequences, first: Indices) -> Self:
        play = super()._selection(chosen, sequences, first)
        return replace(play, labels=self.labels[chosen], units=self.units[chosen])

    def balanced(self, count: int, events: float = np.inf, step: int = 1) -> Indices:
        """About `count` sessions or `events`, with the classes taking turns while each has any.

        Each class gives its first sessions, or with a `step` of -1 its last.
        """
        labels = self.session_labels
        sessions = np.argsort(places_in_groups(labels[::step])[::step], kind="stable")
        count = min(count, int(np.searchsorted(self.sequences.lengths[sessions].cumsum(), events)))
        return sessions[: max(count, 3 * (labels.max() + 1))]

    def shuffled(self, seed: int = 0) -> LabelledPlay:
        """The players in a random-looking order that depends on their play, not on the file.

        Ties, samples and folds all follow this order.
        """
        codes, times, offsets = self.sequences.codes, self.sequences.times, self.sequences.offsets
        plays = [digest(codes[start:end]).to_bytes(8) for start, end in pairwise(offsets.tolist())]
        paces = np.zeros(len(plays)) if times is None else times[offsets[1:] - 1]
        sessions = np.lexsort((paces, np.array(plays), self.session_owners))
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
        ranks = np.empty(len(self), np.uint64)
        for p in sorted(range(len(self)), key=keys.__getitem__):
            copies[keys[p][0]] += 1
            ranks[p] = digest(b"%d %d %b" % (seed, copies[keys[p][0]], keys[p][0]))
        order = np.argsort(ranks, kind="stable")
        places, first = members(self.first, order)
        ordered = self._selection(order, self.sequences[sessions[places]], first)
        return replace(ordered, units=numbered(ordered.units.tolist())[0])

    def narrowed(self) -> LabelledPlay:
        """The same players with only the actions and classes that they have."""
        present, labels = np.unique(self.labels, return_inverse=True)
        return replace(
            self,
            sequences=recoded(self.sequences, used_alphabet(self.sequences)),
            labels=labels,
            classes=[self.classes[label] for label in present],
        )


def gather(source: Any, labels: Any = None, groups: Any = None) -> LabelledPlay:
    """Group a log's sessions by player. In a plain list, each sequence is a player."""
    sequences = as_sequences(source)
    named = isinstance(source, ActionLog)
    if named:
        labels = source.labels if labels is None else labels
        groups = source.groups if groups is None else groups
    owners, players = numbered(source.players if named else map(str, range(len(sequences))))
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

    play = Play.grouped(owners, players, sequences)
    units = _units(owners, _one_each("groups", groups, len(sequences)))
    return LabelledPlay(players, play.sequences, play.first, player_labels, classes, units, named)


def labelled(play: LabelledPlay, source: str, seed: int) -> LabelledPlay:
    """The players to learn from: those with labels, in an order that the file does not affect."""
    known = np.flatnonzero(play.labels >= 0)
    if len(known) == 0:
        raise InputError(
            f"No player in {source} has a label. Name a column with --label or a file with "
            "--labels-file; `cluster` and `similar` need no labels."
        )
    if len(play.classes) == 1:
        raise InputError(
            f"Every labelled player in {source} is {listing(play.classes)}, and a classifier "
            "needs at least two classes. Label some of another class, or check --label."
        )
    if len(known) < len(play):
        warn(f"Skipped {counted(len(play) - len(known), 'unlabelled player')}.")
        play = play.take(known)
    return play.narrowed().shuffled(seed)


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
    numbers, names = numbered(groups[session] for session in sessions)
    size = n_players + len(names)
    links = sparse.coo_array(
        (np.ones(len(sessions)), (owners[sessions], n_players + numbers)), shape=(size, size)
    )
    units: Indices = connected_components(links, directed=False)[1][:n_players].astype(np.int64)
    return units
