"""Fitting new players to what a model was trained on, and saying where they differ."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from playprint.errors import InputError, counted, listing, warn
from playprint.features.adapting import in_alphabet
from playprint.jobs.classify.inference import Trained
from playprint.play.labelled import LabelledPlay
from playprint.play.text import caseless


def admit(
    players: LabelledPlay, model: Trained, ignored: Sequence[str], source: str
) -> LabelledPlay:
    """The players in the model's terms. Each one's unit is its place in training, or -1."""
    players = _without(players, ignored, source)
    sequences = in_alphabet(players.sequences, model.training.sequences.alphabet)
    players = model.method.adapt(replace(players, sequences=sequences), source)

    training = model.training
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
    return replace(players, units=barred)


def _without(players: LabelledPlay, ignored: Sequence[str], source: str) -> LabelledPlay:
    """Drop the actions that were dropped from the training log."""
    sequences, unwanted = players.sequences, set(map(caseless, ignored))
    wanted = np.array([caseless(action) not in unwanted for action in sequences.alphabet])
    if wanted.all():
        return players
    kept = wanted[sequences.codes]
    if not kept.any():
        raise InputError(
            f"Every event in {source} is one that the model ignores ({listing(ignored)}). "
            "Check --action."
        )
    rest = players.only(kept)
    if skipped := len(players) - len(rest):
        warn(f"Skipped {counted(skipped, 'player')} with ignored actions only.")
    return rest
