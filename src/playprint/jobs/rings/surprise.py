"""How hard each event is to foresee from the rest of the log, and the runs that are rare.

An event is read as a token: its action, alone or with its fields or its pause. Whatever many
accounts do alike is the game's doing: an opening, a tutorial, a forced move.
"""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from playprint.jit import kernel
from playprint.jobs.rings.timelines import Timelines, owners_of

Tokens = NDArray[np.uint32]
Nats = NDArray[np.float32]

CLOSE = 1.4  # pauses within this ratio, and a tick, agree: twice a jitter of 15%

_FIELD_BINS = 8
_SAMPLED = 200_000  # values of a field
_PAUSE_BIN = 1.6  # a ratio
_CONTEXTS = 3  # earlier tokens, at most
_LONGEST_RUN = 32
_MOST = 6.0  # nats that one event can give, so that no wild value decides


class RareRuns(NamedTuple):
    """For each event, the shortest run that ends there and that chance would not repeat."""

    entries: NDArray[np.uint64]
    """Sorted: a run's hash and its last event, in 32 bits each, without an account's repeats."""
    users: NDArray[np.int32]
    """For each event, how many accounts have its run, or 0 if its own account had it before."""


def field_tokens(play: Timelines, *, exact: bool) -> Tokens:
    """Actions with each field's value, or its bin if it has many. A blank is a value too."""
    tokens = play.codes.astype(np.uint32)
    for _, values in sorted(play.log.sequences.fields.items()):
        if exact or not is_fine(values):
            with np.errstate(over="ignore"):
                own = np.nan_to_num(values.astype(np.float32) + 0, nan=np.inf).view(np.uint32)
        else:
            edges = np.quantile(_some(values), np.arange(1, _FIELD_BINS) / _FIELD_BINS)
            own = np.searchsorted(np.append(edges, np.inf), values).astype(np.uint32)
        tokens = _joined(tokens, own[play.rows])
    return tokens


def is_fine(values: NDArray[np.float64]) -> bool:
    """Whether a field has so many values that a script could blur them unnoticed."""
    return len(np.unique(_some(values))) > 2 * _FIELD_BINS


def _some(values: NDArray[np.float64]) -> NDArray[np.float64]:
    some = values[:: 1 + len(values) // _SAMPLED]
    return some[np.isfinite(some)]


def pause_bins(play: Timelines) -> NDArray[np.uint8]:
    """The size of the pause before each event, from 1, or 0 at the start of a session."""
    assert play.times is not None
    gaps = play.some_gaps[play.some_gaps > 0]
    least = max(play.tick, float(np.quantile(gaps, 0.05)))
    pauses = np.diff(play.times, prepend=0).astype(np.float32).clip(0)
    bins = np.log1p(pauses / np.float32(least)) / np.float32(np.log(_PAUSE_BIN))
    return np.where(play.opens, 0, 1 + bins.clip(0, 62).astype(np.uint8))


def pause_tokens(play: Timelines, bins: NDArray[np.uint8]) -> Tokens:
    return _joined(play.codes.astype(np.uint32), bins)


def rare_runs(play: Timelines, tokens: Tokens) -> RareRuns:
    counts = _table(len(tokens))
    _count(tokens, tokens, np.ones(len(tokens), bool), counts)
    entries = _run_entries(tokens, play.cuts, counts, np.log(len(tokens)) + 1)
    entries.sort()
    users = np.ones(len(tokens), np.int32)
    return RareRuns(entries[: _count_users(entries, owners_of(play.cuts), users)], users)


def surprises(
    tokens: Tokens, runs: RareRuns, allowed: list[int], given: Tokens | None = None
) -> Nats:
    """(allowed, events): minus the log of the best forecast of each token, from 0 to 3 before it.

    A ring must not make its own script look usual, so each count is first lessened by the
    accounts `allowed` to one. With `given`, the forecast also knows that part of the token.
    """
    chances, first = np.zeros((len(allowed), len(tokens)), np.float32), runs.users > 0
    wholes, heads = tokens, np.zeros_like(tokens) if given is None else given
    counts = _table(len(tokens))
    for length in range(_CONTEXTS + 1):
        if length:
            wholes, heads = (_joined(each, np.roll(tokens, length)) for each in (wholes, heads))
        counts[:] = 0
        _count(wholes, heads, first, counts)
        _forecast(wholes, heads, counts, np.array(allowed) * (length > 0), chances)
    for own, most in zip(chances, allowed, strict=True):
        own[~first | (runs.users > most)] = 1
    np.log(chances.clip(np.exp(-_MOST), 1, out=chances), out=chances)
    return np.negative(chances, out=chances)


def pause_surprises(play: Timelines, bins: NDArray[np.uint8], foreseen: Nats) -> Nats:
    """How unlikely another account is to agree with each pause, where `foreseen` is of its bin."""
    assert play.times is not None
    gaps, shares = play.some_gaps, np.bincount(bins) / len(bins)
    agreeing = np.searchsorted(gaps, gaps * CLOSE + play.tick, "right")
    agreeing -= np.searchsorted(gaps, (gaps - play.tick) / CLOSE)
    return _pause_surprises(
        play.times, play.cuts, bins, foreseen, shares, gaps, agreeing / len(gaps)
    )


def _table(events: int) -> NDArray[np.int32]:
    """Counts by hash, of tokens and of what comes before them. Collisions add little."""
    return np.zeros((2, 1 << min(events.bit_length() + 2, 23)), np.int32)


@kernel
def _mix(head: Any, tail: Any) -> Any:
    mixed = (np.uint64(head) << np.uint64(32) | np.uint64(tail)) + np.uint64(1)
    mixed *= np.uint64(0x9E3779B97F4A7C15)
    mixed = (mixed ^ mixed >> np.uint64(32)) * np.uint64(0xBF58476D1CE4E5B9)
    return np.uint32(mixed >> np.uint64(32))


@kernel
def _joined(heads: Any, tails: Any) -> Tokens:
    joined = np.empty(len(heads), np.uint32)
    for e in range(len(heads)):
        joined[e] = _mix(heads[e], tails[e])
    return joined


@kernel
def _count(wholes: Any, heads: Any, counted: Any, counts: Any) -> None:
    mask = counts.shape[1] - 1
    for e in range(len(wholes)):
        counts[0, wholes[e] & mask] += counted[e]
        counts[1, heads[e] & mask] += counted[e]


@kernel
def _forecast(wholes: Any, heads: Any, counts: Any, allowed: Any, chances: Any) -> None:
    mask = counts.shape[1] - 1
    for e in range(len(wholes)):
        whole, head = counts[0, wholes[e] & mask], max(counts[1, heads[e] & mask], 1)
        for k in range(len(allowed)):
            chances[k, e] = max(chances[k, e], (whole - allowed[k]) / head)


@kernel
def _run_entries(tokens: Any, cuts: Any, counts: Any, needed: float) -> Any:
    nats = np.empty(len(tokens), np.float32)
    for e in range(len(tokens)):
        nats[e] = min(np.log(len(tokens) / counts[0, tokens[e] & counts.shape[1] - 1]), _MOST)
    entries, n = np.empty(len(tokens), np.uint64), 0
    for p in range(len(cuts) - 1):
        for e in range(cuts[p], cuts[p + 1]):
            key, total = np.uint32(0), 0.0
            for f in range(e, max(e - _LONGEST_RUN, cuts[p] - 1), -1):
                key, total = _mix(key, tokens[f]), total + nats[f]
                if total >= needed:
                    break
            entries[n] = np.uint64(key) << np.uint64(32) | np.uint64(e)
            n += 1
    return entries


@kernel
def _count_users(entries: Any, owners: Any, users: Any) -> int:
    """Fill in `users`, move the entries that are no repeats to the front, and count those."""
    n, k, high, low = 0, 0, np.uint64(32), np.uint64(0xFFFFFFFF)
    while k < len(entries):
        key, first, last = entries[k] >> high, n, -1
        while k < len(entries) and entries[k] >> high == key:
            e = entries[k] & low
            if owners[e] == last:
                users[e] = 0
            else:
                entries[n], last = entries[k], owners[e]
                n += 1
            k += 1
        for kept in range(first, n):
            users[entries[kept] & low] = n - first
    return n


@kernel
def _pause_surprises(
    times: Any, cuts: Any, bins: Any, foreseen: Any, shares: Any, gaps: Any, agreeing: Any
) -> Nats:
    step = 1 + len(gaps) // 2000
    gaps, agreeing = gaps[::step].copy(), agreeing[::step].copy()
    found = np.zeros(len(times), np.float32)
    for p in range(len(cuts) - 1):
        own = np.bincount(bins[cuts[p] : cuts[p + 1]]) / (cuts[p + 1] - cuts[p])
        for e in range(cuts[p], cuts[p + 1]):
            if bins[e]:
                place = min(np.searchsorted(gaps, times[e] - times[e - 1] - 1e-6), len(gaps) - 1)
                # The context, or this account's own habit, may make the pause likelier.
                likelier = max(np.exp(-foreseen[e]), own[bins[e]]) / shares[bins[e]]
                found[e] = min(max(-np.log(agreeing[place] * max(likelier, 1)), 0), _MOST)
    return found
