"""Putting a new log into the terms that a model learnt in."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from playprint.errors import InputError, counted, listing, warn
from playprint.parallel import Workers
from playprint.play.channels import TIMES
from playprint.play.crowd import Crowd, Step, applied, glance, in_words
from playprint.play.inputs import recoded, used_alphabet
from playprint.play.log import Sequences
from playprint.play.pace import Pace
from playprint.play.renames import to_old_names
from playprint.play.table import AnyPlay, Play
from playprint.play.text import caseless
from playprint.play.units import to_units_of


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
        """The players in these terms, with a warning of each change.

        With `as_played`, what may be a finding stays: names, and factors that are no known unit's.
        """
        events, changes = _without(events, self.ignored, source), Counter[str]()
        if isinstance(self.usual, Play):
            events, changes = applied(self._steps(glance(events), source, as_played), events)
            _check_filled(self.usual.sequences, events.sequences, source)
        else:
            self._check_fields(events.sequences, source)
            if self.usual:
                events, changes = self.usual.rescaled(events)
        self.mention(in_words(changes, len(events)), source)
        return replace(events, sequences=in_alphabet(events.sequences, self.alphabet))

    def mention(self, changes: list[str], source: str) -> None:
        advice = " If the unit is the same, look at them: no training player came near their pace."
        advice *= isinstance(self.usual, Pace)
        for change in changes:
            warn(f"In {source}, {change}. That was undone, and counts for nothing.{advice}")

    def crowd(self, events: Play, source: str, pool: Workers) -> Crowd:
        """Play in memory as a log on disk is read: without the ignored actions."""
        events = _without(events, self.ignored, source)
        sequences = recoded(events.sequences, used_alphabet(events.sequences))
        return Crowd.of(replace(events, sequences=sequences), pool)

    def translated(self, crowd: Crowd, source: str) -> Crowd:
        """A log of the same game in the population's units and names."""
        return crowd.then(*self._steps(glance(crowd), source, as_played=False))

    def admitted(self, crowd: Crowd, source: str) -> Crowd:
        """As `admit`, but the changes are known, for `mention`, only once the crowd is mapped."""
        assert isinstance(self.usual, Play)
        sample = glance(crowd := self.translated(crowd, source)).sequences
        _check_filled(self.usual.sequences, sample, source)
        codes = np.arange(len(sample.alphabet), dtype=np.int32)
        actions = Sequences(sample.alphabet, codes, np.array([0, len(codes)]))
        return crowd.then(partial(_recode, in_alphabet(actions, self.alphabet)))

    def _steps(self, sample: Play, source: str, as_played: bool) -> list[Step]:
        """What puts each chunk of a log into the population's terms, from a sample of the log."""
        usual = self.usual
        assert isinstance(usual, Play)
        _check_game(usual.sequences, sample.sequences, source)
        self._check_fields(sample.sequences, source)
        _check_columns(usual.sequences, sample.sequences, source)
        narrowed = partial(_with_columns, list(usual.columns))
        steps: list[Step] = [narrowed, *to_units_of(usual, narrowed(sample)[0], not as_played)]
        return steps if as_played else steps + to_old_names(usual, sample)

    def _check_fields(self, sequences: Sequences, source: str) -> None:
        if missing := [field for field in self.fields if field not in sequences.fields]:
            raise InputError(
                f"The model learnt from the field {listing(missing)}, which {source} was read "
                "without. Read it with the same fields (--field), or learn a model without them."
            )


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


def _check_columns(usual: Sequences, sequences: Sequences, source: str) -> None:
    if usual.times is not None and sequences.times is None:
        raise InputError(
            f"The model learnt from times, and {source} has none. Name their column with "
            "--time, or learn a model from a log without times."
        )
    if extra := [name for name in sequences.fields if name not in usual.fields]:
        warn(f"The model did not learn from the field {listing(extra)}, and does not use it.")


def _with_columns(columns: list[str], events: Play) -> tuple[Play, Counter[str]]:
    kept = {column: events.columns[column] for column in columns}
    sequences = replace(events.sequences, times=kept.pop(TIMES, None), fields=kept)
    return replace(events, sequences=sequences), Counter()


def _recode(actions: Sequences, events: Play) -> tuple[Play, Counter[str]]:
    """`actions` are those of the alphabet, once each, in the new one."""
    codes = actions.codes[events.sequences.codes]
    sequences = replace(events.sequences, alphabet=actions.alphabet, codes=codes)
    return replace(events, sequences=sequences), Counter()


def _check_filled(usual: Sequences, sequences: Sequences, source: str) -> None:
    for name, values in sequences.fields.items():
        if np.isnan(values).all() and not np.isnan(usual.fields[name]).all():
            raise InputError(
                f"The model learnt from the field {listing([name])}, which is blank throughout "
                f"{source}. Export it with the events, or learn a model without it."
            )
