"""The log in memory: flat arrays with offsets, and no Python object per event."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Annotated, Any, overload

import numpy as np
from numpy.typing import ArrayLike, NDArray

from playprint.arrays import Indices
from playprint.errors import InputError, counted, listing
from playprint.play.text import clean
from playprint.store.schema import Array, Offsets, Positive, Unstored

if TYPE_CHECKING:
    import polars as pl

Fields = Mapping[str, NDArray[np.float64]]


@dataclass(frozen=True, eq=False, repr=False)
class ActionSequence(Sequence[str]):
    """One session's actions in order. It reads like a list of strings."""

    _alphabet: tuple[str, ...]
    _codes: NDArray[np.int32]
    times: NDArray[np.float64] | None = None
    """Each event's time since the session's first, or None for a log without times.

    Dates and clock times give seconds. Plain numbers keep the log's own unit.
    """
    fields: Fields = field(default_factory=dict)
    """Each field's number for each event, with NaN where it is missing."""
    _per_second: float | None = None
    start: float | None = None
    """When the session began, in Unix seconds, or None where the log has no shared clock."""

    def __len__(self) -> int:
        return len(self._codes)

    @overload
    def __getitem__(self, index: int) -> str: ...
    @overload
    def __getitem__(self, index: slice) -> ActionSequence: ...
    def __getitem__(self, index: int | slice) -> str | ActionSequence:
        if isinstance(index, slice):
            clock = self._per_second, self.start
            return ActionSequence(self._alphabet, self._codes[index], *_at(self, index), *clock)
        return self._alphabet[int(self._codes[index])]

    def __iter__(self) -> Iterator[str]:
        return map(self._alphabet.__getitem__, self._codes.tolist())

    def __eq__(self, other: object) -> bool:
        return isinstance(other, ActionSequence | list | tuple) and list(self) == list(other)

    def __repr__(self) -> str:
        more = f", ... {len(self):,} events" if len(self) > 6 else ""
        return f"ActionSequence({', '.join(map(repr, self[:6]))}{more})"


@dataclass(frozen=True, eq=False, repr=False)
class Sequences(Sequence[ActionSequence]):
    """Many non-empty sequences end to end: number `i` is `codes[offsets[i] : offsets[i + 1]]`."""

    alphabet: tuple[str, ...]
    """The action names, sorted. `codes` index them."""
    codes: Annotated[NDArray[np.int32], Array(None, into="alphabet", empty=False)]
    offsets: Annotated[NDArray[np.int64], Offsets("n_sequences", "codes")]
    times: Annotated[NDArray[np.float64] | None, Array("codes", blanks=True)] = None
    fields: Annotated[Fields, Array("codes", blanks=True)] = field(default_factory=dict)
    per_second: Positive | None = None
    """How many units of `times` make a second, or None if the log does not say."""
    starts: Annotated[NDArray[np.float64] | None, Unstored] = None
    """The Unix seconds from which each sequence's `times` count, or None without a shared clock."""

    def __post_init__(self) -> None:
        if self.starts is not None and (self.times is None or len(self.starts) != len(self)):
            object.__setattr__(self, "starts", None)  # `replace` made other sessions

    @property
    def lengths(self) -> NDArray[np.int64]:
        return np.diff(self.offsets)

    def __len__(self) -> int:
        return len(self.offsets) - 1

    @overload
    def __getitem__(self, index: int) -> ActionSequence: ...
    @overload
    def __getitem__(self, index: slice | list[int] | NDArray[Any]) -> Sequences: ...
    def __getitem__(
        self, index: int | slice | list[int] | NDArray[Any]
    ) -> ActionSequence | Sequences:
        if isinstance(index, int | np.integer):
            number = range(len(self))[index]
            span = slice(self.offsets[number], self.offsets[number + 1])
            start = None if self.starts is None else float(self.starts[number])
            return ActionSequence(
                self.alphabet, self.codes[span], *_at(self, span), self.per_second, start
            )
        events, offsets = members(self.offsets, index)
        clock = self.per_second, None if self.starts is None else self.starts[index]
        return Sequences(self.alphabet, self.codes[events], offsets, *_at(self, events), *clock)

    def __repr__(self) -> str:
        return f"<{counted(len(self), 'action sequence')}>"


@dataclass(frozen=True, eq=False, repr=False)
class ActionLog:
    """Players' actions, as `read_log` returns them. Each list has one entry a session."""

    players: list[str]
    sequences: Sequences
    labels: list[str | None]
    """Each session's label, the same for all of a player's sessions; None if unlabelled."""
    groups: list[str | None] | None = None
    """Each session's `split_by` value, or None if no such column was named."""
    _sessions: list[str] | None = None
    _columns: Mapping[str, str | None] = field(default_factory=dict)
    """The source's column for each role: player, time, action, label, session, split_by."""
    _ignored: tuple[str, ...] = ()
    """Actions that were dropped on request. A model drops them from later logs too."""
    _warnings: tuple[str, ...] = ()
    _name: str = "the log"
    """What messages and reports call the source."""
    _reading: Mapping[str, Any] = field(default_factory=dict)
    """How it was read, ready for JSON. A model remembers this."""
    _vendor: str | None = None
    _left_out: Mapping[str, int] = field(default_factory=dict)
    """Rows by the rule, a vendor's or `where`, that left them out."""
    _candidate_fields: tuple[str, ...] = ()
    _groupings: tuple[str, ...] = ()
    """Unused columns that may be groups of players, the finest first."""
    _integer_ids: bool = False
    """pandas would hold the source's ids as integers."""
    _opens: NDArray[np.float64] | None = None
    """Each session's first time in the log's own unit, whether or not the clock is shared."""
    _matches: NDArray[np.int32] | None = None
    """A number for each event's `match`, or 0 where that is blank."""

    @property
    def sessions(self) -> list[str] | None:
        """Each session's name, or None if no `session` or `session_gap` parted the events."""
        return self._sessions

    def select(self, players: Iterable[str | int]) -> ActionLog:
        """The log of these players alone, in this log's order."""
        several = isinstance(players, Iterable) and not isinstance(players, str)
        wanted = {clean(str(player)) for player in (players if several else [players])}
        if unknown := sorted(wanted.difference(self.players)):
            raise InputError(
                f"{self._name} has no player {listing(unknown)}. "
                f"Its ids look like {listing(self.players[:2])}."
            )
        if not wanted:
            raise InputError("No players were selected. Pass at least one id.")
        rows = [row for row, player in enumerate(self.players) if player in wanted]
        chosen = self.sequences[rows]
        used, codes = np.unique(chosen.codes, return_inverse=True)
        alphabet = tuple(chosen.alphabet[code] for code in used)
        lists = {name: getattr(self, name) for name in ("players", "labels", "groups", "_sessions")}
        picked: Any = {name: each and [each[row] for row in rows] for name, each in lists.items()}
        if self._opens is not None:
            picked["_opens"] = self._opens[rows]
        if self._matches is not None:
            kept = np.array([player in wanted for player in self.players])
            picked["_matches"] = self._matches[kept.repeat(self.sequences.lengths)]
        sequences = replace(chosen, alphabet=alphabet, codes=codes.astype(np.int32))
        return replace(self, sequences=sequences, **picked)

    def to_frame(self) -> pl.DataFrame:
        """A Polars frame with a row for each event, in order. Times count within the session."""
        import polars as pl

        sequences, sessions = self.sequences, self._sessions
        owners = np.arange(len(self), dtype=np.uint32).repeat(sequences.lengths)
        if sessions is None and len(set(self.players)) < len(self):
            sessions = [str(number + 1) for number in range(len(self))]

        def spread(values: Sequence[str | None] | None) -> pl.Series | None:
            return pl.Series(values, dtype=pl.String).gather(owners) if values else None

        columns: dict[str, Any] = {
            "player": spread(self.players),
            "session": spread(sessions),
            "time": sequences.times,
            "action": pl.Series(sequences.alphabet, dtype=pl.String).gather(sequences.codes),
            "label": spread(self.labels if any(self.labels) else None),
            "group": spread(self.groups),
        }
        for name, values in sequences.fields.items():
            title = name if columns.get(name) is None else f"{name} (field)"
            columns[title] = pl.Series(values, nan_to_null=True)
        return pl.DataFrame({name: each for name, each in columns.items() if each is not None})

    def describe(self) -> dict[str, Any]:
        """What was read and how, as `actions inspect --json` prints it."""
        sequences = self.sequences
        labels = Counter(dict(zip(self.players, self.labels, strict=True)).values())
        counts = np.zeros(len(sequences.alphabet), np.int64)
        np.add.at(counts, sequences.codes, 1)
        actions = Counter(dict(zip(sequences.alphabet, counts.tolist(), strict=True)))
        return {
            "source": self._name,
            "n_events": len(sequences.codes),
            "n_players": labels.total(),
            "n_sessions": len(self),
            "n_actions": len(sequences.alphabet),
            "n_unlabelled": labels.pop(None, 0),
            "columns": dict(self._columns),
            "vendor": self._vendor,
            "left_out": dict(self._left_out),
            "session_gap": self._reading.get("session_gap"),
            "time_units_per_second": sequences.per_second,
            "fields": {k: int(np.isfinite(each).sum()) for k, each in sequences.fields.items()},
            "candidate_fields": list(self._candidate_fields),
            "labels": dict(labels.most_common()),
            "actions": dict(actions.most_common()),
        }

    def __len__(self) -> int:
        return len(self.players)

    def __repr__(self) -> str:
        sizes = (len(set(self.players)), len(self.sequences.codes), len(self.sequences.alphabet))
        counts = map(counted, sizes, ("player", "event", "action"))
        return f"<ActionLog of {self._name}: {', '.join(counts)}>"


def offsets_of(sizes: ArrayLike) -> Indices:
    """Where runs of these sizes begin when laid end to end, and where the last one ends."""
    return np.concatenate([[0], np.cumsum(sizes)]).astype(np.int64)


def ranges(starts: Indices, sizes: Indices) -> tuple[Indices, Indices]:
    """`sizes[i]` numbers from each `starts[i]` on, end to end, and their offsets."""
    offsets = offsets_of(sizes)
    return np.repeat(starts - offsets[:-1], sizes) + np.arange(offsets[-1]), offsets


def members(offsets: Indices, chosen: Any) -> tuple[Indices | slice, Indices]:
    """What the chosen runs hold, and their new offsets. Adjacent runs give a slice, so no copy."""
    starts, ends = offsets[:-1][chosen], offsets[1:][chosen]
    if len(starts) and (starts[1:] == ends[:-1]).all():
        return slice(starts[0], ends[-1]), np.append(starts, ends[-1]) - starts[0]
    return ranges(starts, ends - starts)


def _at(events: ActionSequence | Sequences, index: Any) -> tuple[Any, Fields]:
    """The times and fields of some events."""
    times = None if events.times is None else events.times[index]
    return times, {name: values[index] for name, values in events.fields.items()}
