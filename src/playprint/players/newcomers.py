"""Fitting new players to what a model was trained on, and saying where they differ."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from playprint.errors import InputError, counted, listing, warn
from playprint.logs.inputs import recoded, used_alphabet
from playprint.logs.log import Sequences
from playprint.logs.text import caseless
from playprint.players.auto import Auto
from playprint.players.cohort import Cohort, Indices
from playprint.players.model import Model
from playprint.players.patterns import typical_gap

_UNIT_SLACK = 0.25  # of a factor of 1,000, on a log scale: a factor of 5.6


def admit(
    players: Cohort, model: Model, ignored: Sequence[str], source: str
) -> tuple[Cohort, Indices]:
    """The players in the model's terms, and each one's place among its training players or -1."""
    players = _without(players, ignored, source)
    sequences = _in_alphabet(players.sequences, model.cohort.sequences.alphabet)
    if isinstance(model.scorer, Auto):
        sequences = _in_time_unit(sequences, model.scorer.patterns.vocabulary.counter.gap)

    training = model.cohort
    places = {
        player: p for p, player in enumerate(training.players) if players.named and training.named
    }
    barred = np.array([places.get(player, -1) for player in players.players])
    if known := int((barred >= 0).sum()):
        seen = "" if model.settings.votes else ", but the model has learnt from their labels"
        warn(
            f"The training log also had {known:,} of these player ids. No player is its own "
            f"neighbour{seen}. Use evaluate to measure accuracy."
        )
    return replace(players, sequences=sequences), barred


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
    thinned = Sequences(sequences.alphabet, sequences.codes[kept], offsets, times)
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


def _in_alphabet(sequences: Sequences, known: tuple[str, ...]) -> Sequences:
    """Recode into the training alphabet, with unseen actions after it."""
    exact, spellings = set(known), {caseless(action): action for action in known}
    used = used_alphabet(sequences)
    respelled = {
        a: spellings[caseless(a)] for a in used if a not in exact and caseless(a) in spellings
    }
    if respelled:
        warn(f"Read {listing(list(respelled))} as the training actions that differ only by case.")
    unseen = [action for action in used if action not in exact and action not in respelled]
    if unseen:
        warn(
            f"{counted(len(unseen), 'action')} never occurred in training: {listing(unseen)}. "
            "Each use counts as a difference from every training player."
        )
    renamed = tuple(respelled.get(action, action) for action in sequences.alphabet)
    return recoded(replace(sequences, alphabet=renamed), (*known, *unseen))


def _in_time_unit(sequences: Sequences, trained_gap: float | None) -> Sequences:
    """Rescale times that are a power of 1,000 away from the training log's."""
    if trained_gap is None:
        return sequences
    if sequences.times is None:
        warn(
            "The model learnt from times and these sequences have none, so accuracy is lower and "
            "confidence is not calibrated. Pass times, or train without them."
        )
        return sequences
    thousands = np.log10((typical_gap(sequences) or trained_gap) / trained_gap) / 3
    power = round(thousands)
    if power == 0 or abs(thousands - power) > _UNIT_SLACK:
        return sequences
    warn(
        f"Gaps between events are about {1000 ** abs(power):,} times "
        f"{'longer' if power > 0 else 'shorter'} than in training, so the times were taken to be "
        "in another unit and rescaled."
    )
    return replace(sequences, times=sequences.times / 1000.0**power)
