"""Samples of two sets of play that can be set side by side."""

from __future__ import annotations

import numpy as np
from scipy import stats

from playprint.arrays import Indices
from playprint.play.crowd import Crowd
from playprint.play.table import Play

_PLAYERS = (200, 1000)
_EVENTS = 400_000
_SAME_LENGTHS = 0.05  # a p-value, as for the judge that must not tell the sides by their lengths
# Of a side's play, to matching. In a simulated game with a hurried opening, leaving a fifth
# unmatched told people from people in 4 draws of 30, and a third in 15. Matched, in none.
_MOST_LOST = 0.1
_SHORTER = 0.8  # a ratio of median lengths that is worth a warning


def sampled(events: Play | Crowd, order: Indices) -> Play:
    """The first players in `order`: fewer if they play long, and cut if that is not enough."""
    room = np.searchsorted(events.lengths[order].cumsum(), _EVENTS, "right")
    return events.sample(order[: np.clip(room, *_PLAYERS)], _EVENTS)


def matched_lengths(usual: Indices, own: Indices) -> tuple[Indices, Indices] | None:
    """Lengths to cut two sides to, so that they are distributed alike; None if they are already.

    Otherwise a judge would tell the start of a game from the rest of it. A test misses much
    between small sides, so they are also unlike if one would lose much of its play.
    """

    def like(lengths: Indices, other: Indices) -> Indices:
        levels = (stats.rankdata(lengths, "ordinal") - 0.5) / len(lengths)
        return np.asarray(np.minimum(lengths, np.quantile(other, levels, method="inverted_cdf")))

    theirs, ours = like(usual, own), like(own, usual)
    lost = 1 - min(theirs.sum() / usual.sum(), ours.sum() / own.sum())
    alike = stats.ks_2samp(usual, own, method="asymp").pvalue > _SAME_LENGTHS
    return None if alike and lost <= _MOST_LOST else (theirs, ours)


def matched(usual: Play, own: Play) -> tuple[Play, Play]:
    """Two logs, cut to their `matched_lengths`."""
    if (lengths := matched_lengths(usual.lengths, own.lengths)) is None:
        return usual, own
    # Everyone loses a last event, or a closing action would mark those who were not cut.
    theirs, ours = (np.maximum(each - 1, 1) for each in lengths)
    return usual.cut(theirs), own.cut(ours)


def unequal_lengths(usual: Play, own: Play) -> str:
    """How the sides' typical lengths differ, if they are cut to match and by enough to mention."""
    theirs, ours = (float(np.median(each.lengths)) for each in (usual, own))
    near = min(ours, theirs) >= _SHORTER * max(ours, theirs)
    if near or matched_lengths(usual.lengths, own.lengths) is None:
        return ""
    return f"a player has typically {ours:,.0f} events, and {theirs:,.0f} in the population"
