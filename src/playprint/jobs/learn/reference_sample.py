"""The events of a sample of the population, to set beside a new log."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from playprint.errors import InputError, counted, listing, warn
from playprint.features.adapting import in_alphabet
from playprint.features.extractor import Extractor
from playprint.features.scaling import Table
from playprint.jobs.learn.pseudonyms import Pseudonyms
from playprint.jobs.traces import Trace
from playprint.play.channels import channels, positions
from playprint.play.log import ActionLog, Sequences
from playprint.play.renames import under_old_names
from playprint.play.table import Play
from playprint.play.text import caseless
from playprint.play.units import in_units_of
from playprint.store.file import StoredModel, Tensors, text_tensors

_TRACED = 150  # events


@dataclass(frozen=True, eq=False)
class ReferenceSample:
    """Its alphabet holds every action of the log that it was drawn from."""

    extractor: Extractor
    events: Play
    ordinary: NDArray[np.bool_]
    """The players who are in no group."""
    pseudonyms: Pseudonyms
    """What stands for the ids in `events`."""

    @cached_property
    def rows(self) -> Table:
        return self.extractor.rows(self.events)

    def admit(self, log: ActionLog, ignored: Sequence[str], *, as_played: bool = False) -> Play:
        """A new log's players in the population's terms, with a warning of each change."""
        events, changes = self.translate(log, ignored, as_played=as_played)
        for change in changes:
            warn(f"In {log._name}, {change}. That was undone, and counts for nothing.")
        own = self.events.sequences
        for name, values in events.sequences.fields.items():
            if np.isnan(values).all() and not np.isnan(own.fields[name]).all():
                raise InputError(
                    f"The model learnt from the field {listing([name])}, which is blank throughout "
                    f"{log._name}. Export it with the events, or learn a model without it."
                )
        return replace(events, sequences=in_alphabet(events.sequences, own.alphabet))

    def translate(
        self, log: ActionLog, ignored: Sequence[str], *, as_played: bool = False
    ) -> tuple[Play, list[str]]:
        """A log of the same game in the population's units and names, and what had changed.

        With `as_played`, what may be a finding stays: names, and factors that are no known unit's.
        """
        own, source = self.events.sequences, log._name
        events = _without(Play.of(log), ignored, source)
        self._check_actions(events.sequences, source)
        self.extractor.signals.check(log.sequences, source)
        if own.times is not None and log.sequences.times is None:
            raise InputError(
                f"The model learnt from times, and {source} has none. Name their column with "
                "--time, or learn a model from a log without times."
            )
        if extra := [name for name in log.sequences.fields if name not in own.fields]:
            warn(f"The model did not learn from the field {listing(extra)}, and does not use it.")
        sequences = replace(
            events.sequences,
            times=None if own.times is None else events.sequences.times,
            fields={name: events.sequences.fields[name] for name in own.fields},
        )
        events, changes = in_units_of(
            self.events, replace(events, sequences=sequences), not as_played
        )
        if as_played:
            return events, changes
        events, renames = under_old_names(self.events, events)
        return events, changes + renames

    def _check_actions(self, sequences: Sequences, source: str) -> None:
        spellings = set(map(caseless, self.events.sequences.alphabet))
        known = np.array([caseless(action) in spellings for action in sequences.alphabet])
        counts = np.bincount(sequences.codes, minlength=len(known))
        if 2 * counts[known].sum() < counts.sum() and known[counts > 0].mean() < 0.5:
            common = [sequences.alphabet[c] for c in np.argsort(-counts * ~known)[: (~known).sum()]]
            raise InputError(
                f"{source} looks like a log of another game: the model never saw "
                f"{counts[~known].sum() / counts.sum():.0%} of its events' actions, such as "
                f"{listing(common[:3])}, and knows {listing(self.extractor.habits.actions, 3)}. "
                "Check --action, or learn a model from this game."
            )

    def tensors(self) -> Tensors:
        key = np.frombuffer(self.pseudonyms.key, np.uint8)
        return event_tensors(self.events, "") | {
            "ordinary": self.ordinary.astype(np.uint8),
            "key": key,
        }

    @classmethod
    def restore(cls, stored: StoredModel, extractor: Extractor) -> ReferenceSample:
        signals = extractor.signals
        events = restore_events(stored, "", signals.timed, signals.in_seconds, signals.fields)
        ordinary = stored.tensor("ordinary", np.uint8, len(events)) > 0
        if not ordinary.any():
            raise ValueError("none of its players is ordinary")
        if stored.version < 3:  # it holds the ids themselves
            pseudonyms = Pseudonyms.of(events)
            return cls(extractor, pseudonyms.hide(events), ordinary, pseudonyms)
        return cls(
            extractor, events, ordinary, Pseudonyms(stored.tensor("key", np.uint8, 16).tobytes())
        )


def event_tensors(events: Play, prefix: str) -> Tensors:
    sequences = events.sequences
    columns = [values for _, values in sorted(events.columns.items())]
    values = np.reshape(columns, (len(columns), len(sequences.codes)))
    tensors = {
        **text_tensors("alphabet", sequences.alphabet),
        **text_tensors("players", events.players),
        "sessions": events.first,
        "offsets": sequences.offsets,
        "codes": sequences.codes,
        "values": np.nan_to_num(values),
        "blank": np.isnan(values).astype(np.uint8),
    }
    return {prefix + name: tensor for name, tensor in tensors.items()}


def restore_events(
    stored: StoredModel, prefix: str, timed: bool, in_seconds: bool, fields: Sequence[str]
) -> Play:
    """Kernels trust their indices, so every one is checked here."""
    alphabet, players = (stored.texts(prefix + name) for name in ("alphabet", "players"))
    codes = stored.tensor(f"{prefix}codes", np.int32, None)
    offsets = stored.offsets(f"{prefix}offsets", len(codes), least=1)
    first = stored.offsets(f"{prefix}sessions", len(offsets) - 1, least=1)
    if len(first) != len(players) + 1:
        raise ValueError("its players do not match its sessions")
    if codes.min() < 0 or codes.max() >= len(alphabet):
        raise ValueError("its events do not match its alphabet")
    shape = timed + len(fields), len(codes)
    blank = stored.tensor(f"{prefix}blank", np.uint8, *shape) > 0
    values = list(np.where(blank, np.nan, stored.tensor(f"{prefix}values", np.float64, *shape)))
    times = values.pop(0) if timed else None
    numbers = dict(zip(sorted(fields), values, strict=True))
    sequences = Sequences(
        tuple(alphabet), codes, offsets, times, numbers, 1.0 if in_seconds else None
    )
    return Play(players, sequences, first)


def _without(events: Play, ignored: Sequence[str], source: str) -> Play:
    dropped = set(map(caseless, ignored))
    kept = np.array([caseless(action) not in dropped for action in events.sequences.alphabet])
    if kept.all():
        return events
    if not kept.any():
        raise InputError(f"{source} has only actions that the model ignores. Pass another log.")
    rest = events.only(kept[events.sequences.codes])
    if skipped := len(events) - len(rest):
        warn(f"Skipped {counted(skipped, 'player')} with only actions that the model ignores.")
    return rest


def trace(events: Play, player: int, *, named: bool = True) -> Trace:
    """A player's first events, for a report."""
    own = events.spans([player], 0, _TRACED).sequences
    fields = sorted(own.fields)
    found = channels(own, fields, own.times is not None)
    path = np.empty((0, 2))
    for pair in positions(fields)[:1]:
        path = np.column_stack([own.fields[name][: own.offsets[1]] for name in pair])
    return Trace(
        events.players[player] if named else "",
        int(events.lengths[player]),
        [own.alphabet[code] for code in own.codes],
        {channel.subject: values for channel, values in found if channel.main},
        path[~np.isnan(path).any(1)],
    )
