"""Fitting new players to what a model was trained on, and saying where they differ."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from playprint.errors import InputError, counted, listing, warn
from playprint.features.adapting import in_alphabet
from playprint.jobs.classify.inference import Trained
from playprint.play.cohort import Cohort, Indices
from playprint.play.text import caseless


def admit(
    players: Cohort, model: Trained, ignored: Sequence[str], source: str
) -> tuple[Cohort, Indices]:
    """The players in the model's terms, and each one's place among its training players or -1."""
    players = _without(players, ignored, source)
    sequences = in_alphabet(players.sequences, model.cohort.sequences.alphabet)
    players = model.method.adapt(replace(players, sequences=sequences), source)

    training = model.cohort
    places = {
        player: p for p, player in enumerate(training.players) if players.named and training.named
    }
    barred = np.array([places.get(player, -1) for player in players.players])
    if known := int((barred >= 0).sum()):
        seen = "" if model.method.votes else ", but the model has learnt from their labels"
        warn(
            f"The training log also had {known:,} of these player ids. No player is its own "
            f"neighbour{seen}. Use evaluate to measure accuracy."
        )
    return players, barred


def _without(players: Cohort, ignored: Sequence[str], source: str) -> Cohort:
    """Drop the actions that were dropped from the training log."""
    sequences, unwanted = players.sequences, set(map(caseless, ignored))
    wanted = np.array([caseless(action) not in unwanted for action in sequences.alphabet])
    if wanted.all():
        return players
    kept = wanted[sequences.codes]
    lengths = np.add.reduceat(kept, sequences.offsets[:-1], dtype=np.int64)
    if not lengths.any():
        raise InputError(
            f"Every event in {source} is one that the model ignores ({listing(ignored)}). "
            "Check --action."
        )
    times = None if sequences.times is None else sequences.times[kept]
    offsets = np.concatenate([[0], np.cumsum(lengths)])
    fields = {name: values[kept] for name, values in sequences.fields.items()}
    thinned = replace(
        sequences, codes=sequences.codes[kept], offsets=offsets, times=times, fields=fields
    )
    if lengths.all():
        return replace(players, sequences=thinned)
    sessions = np.flatnonzero(lengths)
    left, counts = np.unique(players.owners[sessions], return_counts=True)
    if len(left) < len(players):
        warn(f"Skipped {counted(len(players) - len(left), 'player')} with ignored actions only.")
    return replace(
        players,
        players=[players.players[p] for p in left],
        sequences=thinned[sessions],
        first=np.concatenate([[0], np.cumsum(counts)]),
        labels=players.labels[left],
        units=players.units[left],
        origins=players.origins[sessions],
    )
