"""What a log's telemetry lacks, player by player, so that the population can lack it too."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, replace

import numpy as np
from scipy import stats

from playprint.errors import counted, listing
from playprint.jobs.screen import ticks
from playprint.jobs.screen.norm import Flags
from playprint.play.channels import TIMES, Values, positions
from playprint.play.inputs import recoded, used_alphabet
from playprint.play.table import Indices, Play
from playprint.play.text import caseless
from playprint.play.units import BULK

_MOST = 6  # kinds of telemetry in one log, each of which takes a fit
_PRESENT = 0.7  # of what nearly all of the population has. Less is more than lost events explain
_DEFAULTS = (0, -1)  # what a program writes for a value that it does not have
_STUCK = 10  # events
_NAMED = 0.05  # of the players


@dataclass(frozen=True)
class Telemetry:
    """How some players' logs fall short of the population's."""

    blank: frozenset[str] = frozenset()
    """Columns."""
    ticks: frozenset[tuple[str, float]] = frozenset()
    """Columns that are coarser, with their steps."""
    gone: frozenset[str] = frozenset()
    """Actions."""
    nameless: bool = False
    """Whether the actions' names say nothing."""

    def __call__(self, events: Play) -> Play:
        """The same players, as this telemetry would have logged them."""
        sequences = events.sequences
        if self.gone:
            kept = np.array([action not in self.gone for action in sequences.alphabet])
            events = _without(events, ~kept[sequences.codes])
        if self.nameless:
            codes = np.zeros_like(events.sequences.codes)
            events = replace(
                events, sequences=replace(events.sequences, alphabet=("",), codes=codes)
            )
        columns = {name: ticks.in_steps(events, name, tick) for name, tick in self.ticks}
        columns |= {name: np.full(events.cuts[-1], np.nan) for name in self.blank}
        return events.with_columns(columns)


def allow_for(
    usual: Play, events: Play
) -> tuple[Play, dict[Telemetry, Indices], list[str], Counter[str]]:
    """A log without what the population lacks, its players by their telemetry, and the changes.

    The last is what was left out. An action that the population never had is no evidence, since
    nothing says what is ordinary for it.
    """
    events, nameless, changes, left_out = _known_actions(usual, events)
    gone = _gone(usual, events)
    changes += [f"{listing(sorted(gone))} no longer {'occur' + 's' * (len(gone) == 1)}"] * bool(
        gone
    )
    lacks: dict[tuple[str, float | None], Flags] = {}
    for column in usual.columns:
        subject, are, come = (
            ("times", "are", "come") if column == TIMES else (column, "is", "comes")
        )
        if (blank := _blank(usual, events, column)).any():
            lacks[column, None] = blank
            changes += _named(blank, f"{subject} {are} missing")
            left_out[f"players' {subject}, blank or unset"] = int(blank.sum())
        if tick := ticks.finer(usual, events, column):
            events = events.with_columns({column: ticks.rounded(events.columns[column], tick)})
            changes.append(f"{subject} {come} in finer steps than {tick:g}")
        for step, coarse in ticks.coarser(usual, events, column):
            if (rest := coarse & ~blank).any():
                lacks[column, step] = rest
                changes += _named(coarse, f"{subject} {come} in steps of {step:.4g}")
    marks = np.column_stack([nameless, *lacks.values()])
    rows, kinds, sizes = np.unique(marks, axis=0, return_inverse=True, return_counts=True)
    rarest = np.argsort(-sizes, kind="stable")[_MOST - 1 :]
    rows[rarest] = rows[rarest].any(0)
    players: dict[Telemetry, Flags] = {}
    for kind, row in enumerate(rows):
        own_lacks = [lack for lack, has in zip(lacks, row[1:], strict=True) if has]
        blanks = frozenset(column for column, step in own_lacks if step is None)
        steps = dict(sorted((c, step) for c, step in own_lacks if step and c not in blanks))
        telemetry = Telemetry(
            blanks, frozenset(steps.items()), frozenset() if row[0] else gone, bool(row[0])
        )
        players[telemetry] = (kinds.ravel() == kind) | players.get(telemetry, False)
    return events, {each: np.flatnonzero(own) for each, own in players.items()}, changes, left_out


def _known_actions(usual: Play, events: Play) -> tuple[Play, Flags, list[str], Counter[str]]:
    """Events of new actions go, unless they stand for known ones: then that player's names do."""
    known, alphabet = {caseless(a): a for a in usual.sequences.alphabet}, events.sequences.alphabet
    new = [action for action in used_alphabet(events.sequences) if caseless(action) not in known]
    strange = np.isin(alphabet, new)[events.sequences.codes]
    # A player who lacks a common action, and has new ones, may have that under other names.
    shares = (
        np.bincount(usual.sequences.codes, minlength=len(usual.sequences.alphabet)) / usual.cuts[-1]
    )
    n_strange = events.count(strange)
    nameless = n_strange == events.lengths
    for code in np.flatnonzero(shares > 0.1) if new else ():
        same = [known.get(caseless(a)) == usual.sequences.alphabet[code] for a in alphabet]
        lacks = events.count(np.array(same)[events.sequences.codes]) == 0
        nameless |= lacks & (n_strange > events.lengths * shares[code] / 3)
    named = (events.count(strange) > 0).mean() >= _NAMED
    events = events.only(~(dropped := strange & ~nameless[events.owners]))
    spelt = tuple(known.get(caseless(action), usual.sequences.alphabet[0]) for action in alphabet)
    sequences = recoded(replace(events.sequences, alphabet=spelt), usual.sequences.alphabet)
    changes = [f"{listing(new)} {'is' if len(new) == 1 else 'are'} new"] * bool(named)
    left_out = Counter({"events of new actions": int(dropped.sum())})
    return replace(events, sequences=sequences), nameless, changes, +left_out


def _gone(usual: Play, events: Play) -> frozenset[str]:
    """The actions that hardly anyone uses in a log in which many players should."""
    size = len(usual.sequences.alphabet)
    users = np.bincount(np.unique(usual.owners * size + usual.sequences.codes) % size, None, size)
    uses = np.bincount(events.sequences.codes, None, size)
    expected = np.bincount(usual.sequences.codes, None, size) / usual.cuts[-1] * events.cuts[-1]
    gone = (uses == 0) & (np.minimum(expected, users / len(usual) * len(events)) > 15)
    return frozenset(np.array(usual.sequences.alphabet, object)[gone & (len(events) >= BULK)])


def _without(events: Play, dropped: Flags) -> Play:
    """A player who would be left with no event keeps them all."""
    return events.only(~dropped | (events.count(~dropped) == 0)[events.owners])


def _blank(usual: Play, events: Play, column: str) -> Flags:
    """The players who mostly lack a column, or have only a default in it, unlike the population."""

    def present(side: Play) -> Values:
        return np.asarray(side.count(np.isfinite(side.columns[column])) / side.lengths)

    def only(side: Play, value: int) -> Flags:
        values = side.readings(column)
        return np.asarray(
            (side.count(values == value) > 4) & (side.count(abs(values - value) > 0) == 0)
        )

    least = np.quantile(present(usual), 0.05)
    luck = stats.binom.cdf(present(events) * events.lengths + 0.5, events.lengths, least)
    blank = (present(events) < _PRESENT * least) & (luck < 0.001)
    for value in _DEFAULTS:
        if only(usual, value).mean() < 0.02 and np.nanmean(usual.readings(column) == value) < 0.5:
            blank |= only(events, value)
    # One coordinate that is stuck while the other moves. Both at rest is a way of playing.
    for pair in (pair for pair in positions(sorted(usual.sequences.fields)) if column in pair):
        other = pair[pair[0] == column]
        if (_still(usual, column) & ~_still(usual, other)).mean() < 0.02:
            blank |= _still(events, column) & ~_still(events, other)
    return np.asarray(blank)


def _still(events: Play, field: str) -> Flags:
    values, starts = events.columns[field], events.cuts[:-1]
    same = np.fmin.reduceat(values, starts) == np.fmax.reduceat(values, starts)
    return np.asarray(same & (events.lengths > _STUCK))


def _named(players: Flags, change: str) -> list[str]:
    """What befell only a few is allowed for too, but is no change of the log's."""
    whom = "" if players.all() else f"for {counted(int(players.sum()), 'player')}, "
    return [whom + change] if players.mean() >= _NAMED else []
