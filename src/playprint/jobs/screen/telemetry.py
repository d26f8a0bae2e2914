"""What a log's telemetry lacks, player by player, so that the population can lack it too."""

from __future__ import annotations

from collections import Counter, defaultdict
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy import stats

from playprint.arrays import Flags, Floats, Indices
from playprint.errors import counted, listing
from playprint.jobs.screen import ticks
from playprint.play.channels import TIMES, positions
from playprint.play.crowd import Crowd, glance
from playprint.play.table import Play
from playprint.play.text import caseless
from playprint.play.units import BULK

_MOST = 6  # kinds of telemetry in one log, each of which takes a fit
_PRESENT = 0.7  # of what nearly all of the population has. Less is more than lost events explain
_DEFAULTS = (0, -1)  # what a program writes for a value that it does not have
_STUCK = 10  # events
_NAMED = 0.05  # of the players

_Lack = tuple[str, float | None]
"""A column, and the step in which it comes, or None if it is blank."""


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
    usual: Play, crowd: Crowd
) -> tuple[Crowd, dict[Telemetry, Indices], list[str], Counter[str]]:
    """A log without what the population lacks, its players by their telemetry, and the changes.

    The last is what was left out. An action that the population never had is no evidence, since
    nothing says what is ordinary for it.
    """
    survey, n = _Survey.of(usual, sample := glance(crowd)), len(crowd)
    lengths, strangers, nameless = np.zeros(n, np.int64), np.zeros(n, bool), np.zeros(n, bool)
    uses = np.zeros(len(usual.sequences.alphabet), np.int64)
    found = defaultdict[_Lack, Flags](lambda: np.zeros(n, bool))
    for own, surveyed in crowd.map(_Survey.take, survey, "Checking telemetry"):
        lengths[own], strangers[own], nameless[own], counts, marked = surveyed
        uses += counts
        for lack, players in marked.items():
            found[lack][own] = players
    left_out = +Counter({"events of new actions": int((crowd.lengths - lengths).sum())})
    new, changes = [a for a in sample.sequences.alphabet if a not in survey.actions.spelt], []
    if strangers.mean() >= _NAMED:
        changes.append(f"{listing(new)} {'is' if len(new) == 1 else 'are'} new")
    if gone := _gone(usual, uses, n):
        changes.append(f"{listing(sorted(gone))} no longer {'occur' + 's' * (len(gone) == 1)}")
    lacks: dict[_Lack, Flags] = {}
    for column in usual.columns:
        subject, are, come = (
            ("times", "are", "come") if column == TIMES else (column, "is", "comes")
        )
        if (blank := found[column, None]).any():
            lacks[column, None] = blank
            changes += _named(blank, f"{subject} {are} missing")
            left_out[f"players' {subject}, blank or unset"] = int(blank.sum())
        if tick := survey.finer.get(column):
            changes.append(f"{subject} {come} in finer steps than {tick:g}")
        for step, *_ in survey.coarser[column]:
            if (rest := found[column, step] & ~blank).any():
                lacks[column, step] = rest
                changes += _named(found[column, step], f"{subject} {come} in steps of {step:.4g}")
    crowd = replace(crowd.then(survey.step), lengths=lengths)
    return crowd, _by_telemetry(nameless, lacks, gone), changes, left_out


def _by_telemetry(
    nameless: Flags, lacks: dict[_Lack, Flags], gone: frozenset[str]
) -> dict[Telemetry, Indices]:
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
    return {each: np.flatnonzero(own) for each, own in players.items()}


@dataclass(frozen=True)
class _Survey:
    """What to look for in each chunk of a log, going by the population and a sample of the log."""

    actions: _Actions
    blanks: list[_Blank]
    finer: dict[str, float]
    coarser: dict[str, list[ticks.Coarse]]

    @classmethod
    def of(cls, usual: Play, sample: Play) -> _Survey:
        actions = _Actions.of(usual, sample.sequences.alphabet)
        sample = actions(sample)[0]
        finer = {c: tick for c in usual.columns if (tick := ticks.finer(usual, sample, c))}
        sample = _rounded(sample, finer)
        coarser = {c: list(ticks.coarser(usual, sample, c)) for c in usual.columns}
        return cls(actions, [_Blank.of(usual, c) for c in usual.columns], finer, coarser)

    def step(self, events: Play) -> tuple[Play, Counter[str]]:
        return _rounded(self.actions(events)[0], self.finer), Counter()

    def take(self, events: Play) -> tuple[Indices, Flags, Flags, Indices, dict[_Lack, Flags]]:
        """Each player's length and `_Actions`' marks, each action's uses, and who lacks what."""
        events, strangers, nameless = self.actions(events)
        lacks: dict[_Lack, Flags] = {(blank.column, None): blank(events) for blank in self.blanks}
        events = _rounded(events, self.finer)
        for column, steps in self.coarser.items():
            lacks |= {(column, step): own for step, own in ticks.keeping_to(steps, events, column)}
        uses = np.bincount(events.sequences.codes, None, len(events.sequences.alphabet))
        return events.lengths, strangers, nameless, uses, lacks


def _rounded(events: Play, steps: dict[str, float]) -> Play:
    return events.with_columns({c: ticks.rounded(events.columns[c], t) for c, t in steps.items()})


class _Actions(NamedTuple):
    """Events of new actions go, unless they stand for known ones: then that player's names do."""

    alphabet: tuple[str, ...]
    """The population's."""
    shares: Floats
    spelt: dict[str, int]
    """The place in it of each of the log's actions that has one."""

    @classmethod
    def of(cls, usual: Play, actions: tuple[str, ...]) -> _Actions:
        alphabet = usual.sequences.alphabet
        known = {caseless(action): code for code, action in enumerate(alphabet)}
        shares = np.bincount(usual.sequences.codes, None, len(alphabet)) / usual.cuts[-1]
        return cls(
            alphabet, shares, {a: known[caseless(a)] for a in actions if caseless(a) in known}
        )

    def __call__(self, events: Play) -> tuple[Play, Flags, Flags]:
        """The play in the population's alphabet, who had new actions, and whose names are void."""
        places = np.array([self.spelt.get(a, -1) for a in events.sequences.alphabet], np.int32)
        codes = places[events.sequences.codes]
        n_strange = events.count(strange := codes < 0)
        nameless = n_strange == events.lengths
        sequences = replace(events.sequences, alphabet=self.alphabet, codes=codes.clip(0))
        events = replace(events, sequences=sequences)
        if n_strange.any():
            # A player who lacks a common action, and has new ones, may have that under other names.
            for code in np.flatnonzero(self.shares > 0.1):
                lacks = events.count(codes == code) == 0
                nameless |= lacks & (n_strange > events.lengths * self.shares[code] / 3)
            events = events.only(~strange | nameless[events.owners])
        return events, n_strange > 0, nameless


def _gone(usual: Play, uses: Indices, n_players: int) -> frozenset[str]:
    """The actions that hardly anyone uses in a log in which many players should."""
    size = len(usual.sequences.alphabet)
    used = np.unique_counts(usual.owners * size + usual.sequences.codes).values
    users = np.bincount(used % size, None, size)
    expected = np.bincount(usual.sequences.codes, None, size) / usual.cuts[-1] * uses.sum()
    gone = (uses == 0) & (np.minimum(expected, users / len(usual) * n_players) > 15)
    return frozenset(np.array(usual.sequences.alphabet, object)[gone & (n_players >= BULK)])


def _without(events: Play, dropped: Flags) -> Play:
    """A player who would be left with no event keeps them all."""
    return events.only(~dropped | (events.count(~dropped) == 0)[events.owners])


class _Blank(NamedTuple):
    """The players who mostly lack a column, or have only a default in it, unlike the population."""

    column: str
    least: float
    """The share of its events in which nearly everyone has the column."""
    defaults: list[int]
    partners: list[str]
    """The other coordinate. One stuck while it moves is blank; both at rest is a way of playing."""

    @classmethod
    def of(cls, usual: Play, column: str) -> _Blank:
        values, pairs = usual.readings(column), positions(sorted(usual.sequences.fields))
        rare = [v for v in _DEFAULTS if _only(usual, values, v).mean() < 0.02]
        others = [pair[pair[0] == column] for pair in pairs if column in pair]
        return cls(
            column,
            float(np.quantile(_present(usual, column), 0.05)),
            [value for value in rare if np.mean(values == value) < 0.5],
            [o for o in others if (_still(usual, column) & ~_still(usual, o)).mean() < 0.02],
        )

    def __call__(self, events: Play) -> Flags:
        present, values = _present(events, self.column), events.readings(self.column)
        if (blank := present < _PRESENT * self.least).any():
            luck = stats.binom.cdf(present * events.lengths + 0.5, events.lengths, self.least)
            blank &= luck < 0.001
        for value in self.defaults:
            blank |= _only(events, values, value)
        for other in self.partners:
            if (still := _still(events, self.column)).any():
                blank |= still & ~_still(events, other)
        return blank


def _present(events: Play, column: str) -> Floats:
    return np.asarray(events.count(np.isfinite(events.columns[column])) / events.lengths)


def _only(events: Play, values: Floats, value: int) -> Flags:
    if (often := events.count(values == value) > 4).any():
        often &= events.count(abs(values - value) > 0) == 0
    return often


def _still(events: Play, field: str) -> Flags:
    values, starts = events.columns[field], events.cuts[:-1]
    same = np.fmin.reduceat(values, starts) == np.fmax.reduceat(values, starts)
    return np.asarray(same & (events.lengths > _STUCK))


def _named(players: Flags, change: str) -> list[str]:
    """What befell only a few is allowed for too, but is no change of the log's."""
    whom = "" if players.all() else f"for {counted(int(players.sum()), 'player')}, "
    return [whom + change] if players.mean() >= _NAMED else []
