"""The players who play most alike, and whether that is closer than usual."""

from __future__ import annotations

import difflib
from typing import Any

import numpy as np
from numpy.typing import NDArray

from playprint.distances.closest_pairs import SessionPairs, best, closest_pairs, nearest_others
from playprint.distances.measure import Measure
from playprint.distances.nearest import Index
from playprint.distances.tiles import Grid
from playprint.errors import InputError, check_whole, collect_warnings, counted, listing, warn
from playprint.jobs.portrait import PortraitSource
from playprint.jobs.similar.result import Pair, Pairs
from playprint.parallel import Workers, workers
from playprint.play.inputs import provenance, source_name
from playprint.play.labelled import LabelledPlay, gather
from playprint.play.log import ActionLog, ActionSequence
from playprint.play.text import clean
from playprint.progress import Progress

_TYPICAL_SESSIONS = 128
_BASELINE_SESSIONS = 200  # or as many as `_BASELINE_STEPS` of work allow
_BASELINE_STEPS = 1e11
_BASELINE_PLAYERS = 24  # at least
_SHORT = 10  # events. With a handful of actions, so few recur by chance in a large log
_ONE_ACTION_SHARE = 0.9  # of a session, with fewer than `_FEW_OTHERS` other events, is idling
_FEW_OTHERS = 50  # events


def similar(
    log: ActionLog,
    *,
    to: str | None = None,
    top: int = 10,
    method: str = "haar-dtw",
    mode: str = "rows",
    window: float | None = None,
    coefficients: int | None = None,
    padding: str = "stretch",
    merge: bool = False,
    n_jobs: int | None = None,
    scheduler: Any = None,
    progress: Progress = None,
) -> Pairs:
    """The `top` players closest to player `to`, or without it the closest pairs of all.

    Two players are as close as their closest sessions. Everyone has a nearest neighbour, so this
    does not say whether two are one person: `Population.identify` does.
    """
    measure, source = Measure(method, mode, window, coefficients, padding, merge), source_name(log)
    top = check_whole("top", top, 1)
    given = gather(log)
    if len(given) < 2:
        raise InputError(f"There is only one player in {source}. Check --player.")
    # In order of id, so that ties do not depend on the file.
    play = given.take(np.array(sorted(range(len(given)), key=given.players.__getitem__)))
    target = None if to is None else _find(play, str(to), source)

    with collect_warnings() as notes, workers(n_jobs, scheduler, progress) as pool:
        index, shuffled = Index.of(measure, play.sequences, play.session_owners), play.shuffled()
        neighbors = _sampled_neighbors(index, play, shuffled, pool)
        if target is None:
            found = closest_pairs(index, play.sequences, neighbors, top, pool)
        else:
            own = np.arange(play.first[target], play.first[target + 1])
            near = nearest_others(index, play.sequences, own, min(top, len(play) - 1), pool)
            found = best(near, play.session_owners, top)
        typical = _typical_distance(measure, shuffled, pool)
        sessions = np.union1d(found.firsts, found.seconds).tolist()
        reasons = {s: why for s in sessions if (why := _uninformative(play.sequences[s]))}
        marked = {play.players[play.session_owners[s]]: why for s, why in reasons.items()}
        if marked:
            first = next(iter(marked))
            warn(
                "Very short or one-action play carries little information and looks alike by "
                f"chance, so these listed players are weak evidence: {listing(list(marked))}. "
                f"{listing([first])} has {marked[first]}."
            )

    usual = np.full(len(play), np.nan)  # each sampled player's distance to its nearest
    np.fmin.at(usual, play.session_owners[neighbors.firsts], neighbors.distances)
    shares = _shares_as_close(found, play, usual)
    names = [play.players[p] for p in play.session_owners.tolist()]
    pairs = tuple(
        Pair(names[s], names[t], distance, share, s in reasons or t in reasons)
        for s, t, distance, share in zip(*(part.tolist() for part in found), shares, strict=True)
    )
    kinds = ["Other players"] * len(play)
    for p in play.session_owners[sessions]:
        kinds[p] = "The player searched for" if p == target else "Listed players"
    featured = {player for pair in pairs[:100] for player in (pair.player, pair.other)}
    return Pairs(
        pairs=pairs,
        typical_distance=typical,
        typical_nearest_distance=float(np.nanmedian(usual)),
        **provenance(notes, log),
        to=None if target is None else play.players[target],
        method=method,
        nearest=tuple(usual[~np.isnan(usual)].tolist()),
        uninformative=marked,
        portrait=PortraitSource(play, kinds, measure, featured),
    )


def _find(play: LabelledPlay, player: str, source: str) -> int:
    for spelling in (player, clean(player)):
        if spelling in play.players:
            return play.players.index(spelling)
    close = difflib.get_close_matches(player, play.players[:5000], 3) or play.players
    raise InputError(
        f"There is no player {listing([player])} in {source}. "
        f"Pass an id such as {listing(close[:3])}."
    )


def _sampled_neighbors(
    index: Index, play: LabelledPlay, shuffled: LabelledPlay, pool: Workers
) -> SessionPairs:
    """The nearest other player to each session of some players."""
    steps = index.measure.steps_per_pair(play.sequences) * len(play.sequences)
    most = min(_BASELINE_SESSIONS, int(_BASELINE_STEPS / steps))
    sample = shuffled.head(most, least=_BASELINE_PLAYERS)
    sampled = set(sample.players)
    sessions = np.flatnonzero(np.array([p in sampled for p in play.players])[play.session_owners])
    return nearest_others(index, play.sequences, sessions, 1, pool)


def _shares_as_close(
    found: SessionPairs, play: LabelledPlay, usual: NDArray[np.float64]
) -> list[float | None]:
    """For each pair, the share of the other sampled players who have someone at least as close."""
    sampled, own = np.sort(usual[~np.isnan(usual)]), usual[play.session_owners[np.array(found[:2])]]
    close = np.searchsorted(sampled, found.distances, "right") - (own <= found.distances).sum(
        axis=0
    )
    others = len(sampled) - np.isfinite(own).sum(axis=0)
    return [a / b if b else None for a, b in zip(close.tolist(), others.tolist(), strict=True)]


def _typical_distance(measure: Measure, shuffled: LabelledPlay, pool: Workers) -> float:
    sample = shuffled.head(_TYPICAL_SESSIONS, least=2)
    sessions = sample.sequences[sample.first[:-1]]
    among = Grid(measure, measure.prepare(sessions)).matrix(pool.local())
    return float(np.median(among[np.triu_indices(len(among), 1)]))


def _uninformative(session: ActionSequence) -> str | None:
    """Why a session says little about its player, if it does."""
    size, counts = len(session), np.bincount(session._codes)
    if size < _SHORT:
        return f"only {counted(size, 'event')}"
    if counts.max() >= _ONE_ACTION_SHARE * size and size - counts.max() < _FEW_OTHERS:
        action = listing([session._alphabet[counts.argmax()]])
        return f"{action} as {counts.max():,} of {size:,} events"
    return None
