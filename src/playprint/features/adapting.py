"""Putting a new log into the terms of the one that a model learnt from."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from playprint.errors import counted, listing, warn
from playprint.features.patterns import typical_gap
from playprint.logs.inputs import recoded, used_alphabet
from playprint.logs.log import Sequences
from playprint.logs.text import caseless

_UNIT_SLACK = 0.25  # of a factor of 1,000, on a log scale: a factor of 5.6


def in_alphabet(sequences: Sequences, known: tuple[str, ...]) -> Sequences:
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


def in_time_unit(sequences: Sequences, trained_gap: float | None) -> Sequences:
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
