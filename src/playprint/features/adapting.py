"""Putting a new log into the terms of the one that a model learnt from."""

from __future__ import annotations

from dataclasses import replace

from playprint.errors import counted, listing, warn
from playprint.play.inputs import recoded, used_alphabet
from playprint.play.log import Sequences
from playprint.play.text import caseless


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
