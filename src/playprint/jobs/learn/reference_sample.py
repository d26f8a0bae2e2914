"""The events of a sample of the population, to set beside a new log."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from playprint.features.extractor import Extractor
from playprint.features.scaling import Table
from playprint.jobs.learn.pseudonyms import Pseudonyms
from playprint.jobs.traces import Trace
from playprint.play.channels import channels, positions
from playprint.play.log import Sequences
from playprint.play.table import Play
from playprint.play.terms import Terms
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

    def terms(self, ignored: Sequence[str]) -> Terms:
        own = self.events.sequences
        return Terms(own.alphabet, ignored, self.extractor.signals.fields, self.events)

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
