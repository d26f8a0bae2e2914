"""Samples of two logs that can be set side by side."""

from __future__ import annotations

import numpy as np
from scipy import stats

from playprint.play.table import Indices, Play

_PLAYERS = (200, 1000)
_EVENTS = 400_000
_SAME_LENGTHS = 0.05  # a p-value, as for the judge that must not tell the sides by their lengths
_SHORTER = 0.8  # a ratio of median lengths that is worth a warning


def sampled(events: Play, order: Indices) -> Play:
    """The first players in `order`: fewer if they play long, and cut if that is not enough."""
    room = np.searchsorted(events.lengths[order].cumsum(), _EVENTS, "right")
    return events.sample(order[: np.clip(room, *_PLAYERS)], _EVENTS)


def matched(usual: Play, own: Play) -> tuple[Play, Play]:
    """Both sides, cut so that their players' lengths are distributed alike, if they are not."""
    if stats.ks_2samp(usual.lengths, own.lengths, method="asymp").pvalue > _SAME_LENGTHS:
        return usual, own

    def like(events: Play, other: Play) -> Play:
        levels = (stats.rankdata(events.lengths, "ordinal") - 0.5) / len(events)
        lengths = np.minimum(
            events.lengths, np.quantile(other.lengths, levels, method="inverted_cdf")
        )
        # Everyone loses a last event, or a closing action would mark those who were not cut.
        return events.cut(np.maximum(lengths - 1, 1))

    return like(usual, own), like(own, usual)


def unequal_lengths(usual: Play, own: Play) -> str:
    """How the sides' typical lengths differ, if by enough to mention."""
    theirs, ours = (float(np.median(each.lengths)) for each in (usual, own))
    if min(ours, theirs) >= _SHORTER * max(ours, theirs):
        return ""
    return f"a player has typically {ours:,.0f} events, and {theirs:,.0f} in the population"
