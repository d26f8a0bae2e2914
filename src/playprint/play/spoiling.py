"""Play as bad telemetry delivers it: cut short, joined late, with events lost or sent twice."""

from __future__ import annotations

import numpy as np

from playprint.arrays import Flags, Floats, Indices
from playprint.play.channels import session_steps
from playprint.play.table import Play

WHOLE, CUT_SHORT, JOINED_LATE, BOTH_ENDS, LOSSY, CAPPED, RESENT = range(7)
_SHORTEST = 6  # events. Fewer can hardly be odd, once each count is forgiven one


def spoilt_at_random(events: Play, resends: bool) -> list[Play]:
    """The same players in each state, in the order above. `RESENT` needs `resends`."""
    rng, owners, n = np.random.default_rng(0), events.owners, len(events)
    # An export's window cuts a player's whole log, and a buffer each of its sessions.
    by_session = (rng.random(n) < 0.5)[owners]
    places = np.where(by_session, session_steps(events.sequences), _steps(events))
    in_session = np.repeat(events.sequences.lengths, events.sequences.lengths)
    lengths = np.where(by_session, in_session, events.lengths[owners])

    def window(start: Floats | float) -> Flags:
        """From nearly all of the play down to `_SHORTEST` events, `start` of the way along."""
        share = np.minimum(_SHORTEST / events.lengths, 1) ** (rng.random(n) ** 1.5)
        size = np.ceil(share[owners] * lengths)
        first = np.round((lengths - size) * np.broadcast_to(start, n)[owners])
        return np.asarray((places >= first) & (places < first + size))

    def struck(least: float, most: float) -> Flags:
        return np.asarray(rng.random(len(owners)) < rng.uniform(least, most, n)[owners])

    def thinned(kept: Flags, least: float, most: float) -> Play:
        left = kept & ~struck(least, most)
        return events.only(np.where((events.count(left) > 0)[owners], left, kept))

    found = [events, events.only(window(0.0)), events.only(window(1.0))]
    found += [thinned(window(rng.random(n)), 0, 0.2), thinned(lengths > 0, 0.03, 0.3)]
    # A cap on events leaves long play only its very opening, which a share of it seldom does.
    caps = _SHORTEST * (max(np.median(lengths), _SHORTEST) / _SHORTEST) ** rng.random(n)
    found.append(events.only(places < caps[owners]))
    return found + [events.only(1 + struck(0.03, 0.3)) for _ in range(resends)]


def spoilt_to(events: Play, caps: Floats, shares: Floats) -> list[Play]:
    """The players `CAPPED` at so many events, and `JOINED_LATE` and `LOSSY` with these shares left.

    What a player loses depends on its length alone, and not on who else is there.
    """
    steps, lengths, owners = _steps(events), events.lengths, events.owners
    luck = (steps * 2654435761 + lengths[owners] * 40503) % 1009 / 1009
    return [
        events.cut(caps.astype(np.int64)),
        events.spans(np.arange(len(events)), ((1 - shares) * lengths).astype(np.int64), lengths),
        events.only((luck < shares[owners]) | (steps == lengths[owners] // 2)),
    ]


def _steps(events: Play) -> Indices:
    """Each event's place among its player's."""
    return np.arange(events.cuts[-1]) - events.cuts[events.owners]
