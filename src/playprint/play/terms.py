"""Putting a new log into the terms that a model learnt in."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from playprint.errors import InputError, counted, listing, warn
from playprint.play.inputs import recoded, used_alphabet
from playprint.play.log import Sequences
from playprint.play.pace import Pace
from playprint.play.renames import under_old_names
from playprint.play.table import AnyPlay, Play
from playprint.play.text import caseless
from playprint.play.units import in_units_of


@dataclass(frozen=True, eq=False)
class Terms:
    """The actions, fields and units that a model knows. Every later log enters through `admit`."""

    alphabet: tuple[str, ...]
    ignored: Sequence[str]
    fields: Sequence[str]
    usual: Play | Pace | None
    """What shows the units. A classifier has only its `Pace`, and judges each player alone.

    A population has ordinary play. Most of a later log is taken to be like it, so that what befell
    all of the log can be undone too: any factor, a field's unit, or a renamed action.
    """

    def admit(self, events: AnyPlay, source: str, *, as_played: bool = False) -> AnyPlay:
        """The players in these terms, with a warning of each change."""
        events, changes = self.translate(events, source, as_played=as_played)
        advice = " If the unit is the same, look at them: no training player came near their pace."
        advice *= isinstance(self.usual, Pace)
        for change in changes:
            warn(f"In {source}, {change}. That was undone, and counts for nothing.{advice}")
        if isinstance(self.usual, Play):
            _check_filled(self.usual.sequences, events.sequences, source)
        return replace(events, sequences=in_alphabet(events.sequences, self.alphabet))

    def translate(
        self, events: AnyPlay, source: str, *, as_played: bool = False
    ) -> tuple[AnyPlay, list[str]]:
        """A log of the same game in the model's units and names, and what had changed.

        With `as_played`, what may be a finding stays: names, and factors that are no known unit's.
        """
        events, usual = _without(events, self.ignored, source), self.usual
        if isinstance(usual, Play):
            _check_game(usual.sequences, events.sequences, source)
        if missing := [field for field in self.fields if field not in events.sequences.fields]:
            raise InputError(
                f"The model learnt from the field {listing(missing)}, which {source} was read "
                "without. Read it with the same fields (--field), or learn a model without them."
            )
        if not isinstance(usual, Play):
            return usual.rescaled(events) if usual else (events, [])
        events = replace(
            events, sequences=_with_columns_of(usual.sequences, events.sequences, source)
        )
        events, changes = in_units_of(usual, events, not as_played)
        if as_played:
            return events, changes
        events, renames = under_old_names(usual, events)
        return events, changes + renames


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


def _without(events: AnyPlay, ignored: Sequence[str], source: str) -> AnyPlay:
    """Drop the actions that were dropped from the learnt log."""
    dropped = set(map(caseless, ignored))
    wanted = np.array([caseless(action) not in dropped for action in events.sequences.alphabet])
    if wanted.all():
        return events
    if not (kept := wanted[events.sequences.codes]).any():
        raise InputError(
            f"Every event in {source} is one that the model ignores ({listing(ignored)}). "
            "Check --action."
        )
    rest = events.only(kept)
    if skipped := len(events) - len(rest):
        warn(f"Skipped {counted(skipped, 'player')} with only actions that the model ignores.")
    return rest


def _check_game(usual: Sequences, sequences: Sequences, source: str) -> None:
    spellings = set(map(caseless, usual.alphabet))
    known = np.array([caseless(action) in spellings for action in sequences.alphabet])
    counts = np.bincount(sequences.codes, minlength=len(known))
    if 2 * counts[known].sum() < counts.sum() and known[counts > 0].mean() < 0.5:
        common = [sequences.alphabet[c] for c in np.argsort(-counts * ~known)[: (~known).sum()]]
        learnt = [usual.alphabet[c] for c in np.argsort(-np.bincount(usual.codes), kind="stable")]
        raise InputError(
            f"{source} looks like a log of another game: the model never saw "
            f"{counts[~known].sum() / counts.sum():.0%} of its events' actions, such as "
            f"{listing(common[:3])}, and knows {listing(learnt, 3)}. "
            "Check --action, or learn a model from this game."
        )


def _with_columns_of(usual: Sequences, sequences: Sequences, source: str) -> Sequences:
    if usual.times is not None and sequences.times is None:
        raise InputError(
            f"The model learnt from times, and {source} has none. Name their column with "
            "--time, or learn a model from a log without times."
        )
    if extra := [name for name in sequences.fields if name not in usual.fields]:
        warn(f"The model did not learn from the field {listing(extra)}, and does not use it.")
    fields = {name: sequences.fields[name] for name in usual.fields}
    return replace(sequences, times=None if usual.times is None else sequences.times, fields=fields)


def _check_filled(usual: Sequences, sequences: Sequences, source: str) -> None:
    for name, values in sequences.fields.items():
        if np.isnan(values).all() and not np.isnan(usual.fields[name]).all():
            raise InputError(
                f"The model learnt from the field {listing([name])}, which is blank throughout "
                f"{source}. Export it with the events, or learn a model without it."
            )
