"""The actions, pace and length that set a group of players apart."""

from __future__ import annotations

import numpy as np
from scipy import sparse

from playprint.arrays import Flags
from playprint.jobs.cluster.result import Curve, Mix
from playprint.judging.traits import contrast, strongest, trait
from playprint.play.table import Play

_PERIODS = (
    "in the first third of play",
    "in the middle third of play",
    "in the last third of play",
    "overall",
)
_STRETCHES = 9  # of a curve
_SHARE_FLOOR = 0.01  # so that one point of share is never a whole deviation
_LOG_FLOOR = 0.1  # for pace and length, which are compared by their logarithms


class ActionProfile:
    """Each player's share of every action through a session, and their pace and length."""

    def __init__(self, play: Play) -> None:
        sequences = self.sequences = play.sequences
        sessions = np.repeat(np.arange(len(sequences)), sequences.lengths)
        places = np.arange(len(sessions)) - sequences.offsets[sessions]
        owners, size = play.session_owners[sessions], len(sequences.alphabet)

        def shares(n_parts: int) -> sparse.csr_array:
            parts = n_parts * places // sequences.lengths[sessions]
            cells = owners * n_parts + parts
            entries = 1 / np.bincount(cells)[cells], (owners, parts * size + sequences.codes)
            return sparse.csr_array(entries, shape=(len(play), n_parts * size))

        self.overall, self.stretches = shares(1), shares(_STRETCHES)
        self.periods = sparse.hstack([shares(3), self.overall], format="csr")
        lengths, spans = play.mean(sequences.lengths), np.zeros(len(play))
        if (times := sequences.times) is not None:
            spans = play.mean(times[sequences.offsets[1:] - 1] - times[sequences.offsets[:-1]])
        gaps = np.where(spans > 0, spans, np.nan) / np.maximum(lengths - 1, 1e-9)
        self.pace_and_length = np.log(np.column_stack([gaps, lengths]))

    def actions(self, inside: Flags) -> tuple[Curve, ...]:
        """The actions that the players `inside` use most distinctively."""
        if inside.all():
            return ()
        alphabet = self.sequences.alphabet
        own, others, effects = contrast(self.periods, inside, _SHARE_FLOOR)
        # What a group does is listed before what it avoids, and a third only if it adds something.
        strength = np.where(effects > 0, effects, -effects / 2)
        strength[-len(alphabet) :] *= 1.2
        found = []
        for column in strongest(strength, alphabet * len(_PERIODS)):
            period, code = divmod(column, len(alphabet))
            headline = (
                f"{'more' if effects[column] > 0 else 'less'} {alphabet[code]} {_PERIODS[period]}"
            )
            text = trait(headline, f"{own[column]:.1%} of actions", f"{others[column]:.1%}")
            lines = self._curve(code, inside), self._curve(code, ~inside)
            found.append(Curve(alphabet[code], text, *lines))
        return tuple(found)

    def timing(self, inside: Flags) -> tuple[str, ...]:
        """Traits of pace and length, where those differ. The figures are geometric means."""
        own, others, effects = contrast(self.pace_and_length, inside, _LOG_FLOOR)
        (gap, length), (other_gap, other_length) = np.exp(own), np.exp(others)
        ticks = self.sequences.per_second
        gaps = [
            np.format_float_positional(g / (ticks or 1), 3, fractional=False, trim="-")
            for g in (gap, other_gap)
        ]
        texts = (
            trait(
                "slower pace" if gap > other_gap else "faster pace",
                f"{gaps[0]} {'seconds' if ticks else 'time units'} between events",
                gaps[1],
            ),
            trait(
                "longer play" if length > other_length else "shorter play",
                f"{length:,.0f} events a session",
                f"{other_length:,.0f}",
            ),
        )
        return tuple(texts[column] for column in strongest(np.abs(effects), range(2)))

    def mix(self, inside: Flags, actions: list[str]) -> Mix:
        """The group's share of these actions, and how far each is from other players'."""
        codes = [self.sequences.alphabet.index(action) for action in actions]
        own, _, effects = contrast(self.overall[:, codes].toarray(), inside, _SHARE_FLOOR)
        return Mix(tuple(own.tolist()), tuple(effects.tolist()))

    def commonest(self, count: int) -> list[str]:
        totals = self.overall.sum(axis=0)
        codes = np.argsort(-totals, kind="stable")[:count]
        return [self.sequences.alphabet[code] for code in codes if totals[code]]

    def _curve(self, code: int, inside: Flags) -> tuple[float, ...]:
        """An action's share in each stretch, among the players whose sessions reach into it."""
        totals = (inside @ self.stretches).reshape(_STRETCHES, -1)
        players = totals.sum(axis=1)
        return tuple((totals[players > 0, code] / players[players > 0]).tolist())
