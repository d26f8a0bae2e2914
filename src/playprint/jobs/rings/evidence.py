"""What ties a ring together, in words and as timelines to draw."""

from __future__ import annotations

import numpy as np

from playprint.arrays import Floats, Indices
from playprint.jobs.rings.result import Lane, Timeline
from playprint.jobs.rings.timelines import Tie, Timelines

_LANES = 12
_COLUMNS = 500  # of an overview
_CLOSE_UP = 40  # tied events
_MOST_DRAWN = 600  # events of a lane
_ALIGNED = 3  # pairs that are drawn event by event
_QUOTED = 5  # actions
_LAST_DATE = 253_402_300_799  # in the year 9999


def members(ties: list[Tie]) -> list[int]:
    """The accounts, the most closely tied first."""
    return list(dict.fromkeys(account for tie in ties for account in (tie.a, tie.b)))


def sentence(play: Timelines, tie: Tie) -> str:
    a, b, count = play.players[tie.a], play.players[tie.b], len(tie.ours)
    chance = f"about {tie.expected:,.0f}"
    if tie.in_step:
        assert play.times is not None
        lags = np.quantile(
            play.times[tie.theirs] - play.times[tie.ours], [0.05, 0.95], method="nearest"
        ).round(3)
        same = np.count_nonzero(play.codes[tie.ours] == play.codes[tie.theirs])
        alike = f" The action was the same in {same / count:.0%}." * bool(same > 0.8 * count)
        return (
            f"{b} acted {_lag(*lags)} {a} at {count:,} of {tie.n_tried:,} moments, from "
            f"{_span(play, *play.times[tie.ours[[0, -1]]])}; chance would give {chance}.{alike}"
        )
    shared = f", with {' and '.join(tie.likeness)}" * bool(tie.likeness)
    opening = ", ".join(_actions(play, tie.ours[:_QUOTED]))
    return (
        f"{b} repeats {count:,} of {tie.n_tried:,} actions in a row of {a}, in order{shared}; "
        f"unrelated play would agree in {chance} places. It begins {opening}: "
        f"{_where(play, tie.a, tie.ours[0])} for {a}, "
        f"and {_where(play, tie.b, tie.theirs[0])} for {b}."
    )


def timelines(play: Timelines, ties: list[Tie]) -> list[Timeline]:
    """All the members' play, and then the closest ties from near."""
    tied: dict[int, list[Indices]] = {account: [] for account in members(ties)[:_LANES]}
    for tie in ties:
        for account, events in ((tie.a, tie.ours), (tie.b, tie.theirs)):
            tied.get(account, []).append(events)
    marked = {account: np.concatenate(events) for account, events in tied.items()}
    together = [_together(play, ties[0], marked)] if ties[0].in_step else []
    scripts = [tie for tie in ties if not tie.in_step][:_ALIGNED]
    return [_overview(play, marked), *together, *(_side_by_side(play, tie) for tie in scripts)]


def _overview(play: Timelines, marked: dict[int, Indices]) -> Timeline:
    events = {account: np.arange(*play.cuts[account : account + 2]) for account in marked}
    caption = "When each member played, with the tied stretches in red"
    if play.origin is None or play.times is None:
        places = {account: (own - own[0]).astype(float) for account, own in events.items()}
        high = max(map(len, events.values())) - 1.0
        ends = "event 1", f"event {high + 1:,.0f}"
    else:
        times = np.unique(np.concatenate([play.times[own] for own in events.values()]))
        # Nights, and a wild time, must not squeeze the play into a corner.
        gaps = np.diff(times, prepend=times[0])
        longest = max(np.sort(gaps)[: int(0.98 * len(gaps)) + 1].sum() / 20, 1)
        clock = np.minimum(gaps, longest).cumsum()
        places = {a: clock[np.searchsorted(times, play.times[own])] for a, own in events.items()}
        high, ends = clock[-1], (_date(play, times[0]), _date(play, times[-1]))
        caption += " and long pauses shortened" * bool(gaps.max() > longest)
    lanes = []
    for account, own in events.items():
        columns = (places[account] / (high or 1) * _COLUMNS).round()
        shown = np.unique(columns)
        tied = np.isin(shown, columns[marked[account] - own[0]])
        lanes.append(Lane(play.players[account], (shown / _COLUMNS).tolist(), [], tied.tolist()))
    return Timeline(caption, ends, lanes, [])


def _together(play: Timelines, tie: Tie, marked: dict[int, Indices]) -> Timeline:
    """Every member on the shared clock, over the busiest moments of one tie."""
    assert play.times is not None
    moments, count = play.times[tie.ours], min(_CLOSE_UP, len(tie.ours)) - 1
    first = int(np.argmin(moments[count:] - moments[: len(moments) - count]))
    low, high = moments[first], moments[first + count]
    low, high = low - (high - low) / 50, high + (high - low) / 50
    lanes = []
    for account, tied in marked.items():
        own = np.arange(*play.cuts[account : account + 2])
        own = own[(play.times[own] >= low) & (play.times[own] <= high)]
        lanes.append(_lane(play, account, own, (play.times[own] - low) / (high - low), tied))
    ends = _date(play, low), _date(play, high)
    return Timeline("Close up on the shared clock, with a mark for each event", ends, lanes, [])


def _side_by_side(play: Timelines, tie: Tie) -> Timeline:
    """The start of an aligned stretch, with a line between counterparts."""
    lanes, links = [], []
    for account, tied in ((tie.a, tie.ours[:_CLOSE_UP]), (tie.b, tie.theirs[:_CLOSE_UP])):
        own = np.arange(tied[0], tied[-1] + 1)
        places = (np.arange(len(own)) + 0.5) / len(own)
        lanes.append(_lane(play, account, own, places, tied))
        links.append(places[tied - own[0]].tolist())
    starts = _where(play, tie.a, tie.ours[0]), _where(play, tie.b, tie.theirs[0])
    ends = "The first begins {}, and the second {}".format(*starts), ""
    caption = "The start of a shared stretch, event by event"
    return Timeline(caption, ends, lanes, list(zip(*links, strict=True)))


def _lane(play: Timelines, account: int, events: Indices, places: Floats, tied: Indices) -> Lane:
    marked = np.isin(events, tied)
    shown = marked | (np.arange(len(events)) % (1 + len(events) // _MOST_DRAWN) == 0)
    actions = _actions(play, events[shown])
    return Lane(play.players[account], places[shown].tolist(), actions, marked[shown].tolist())


def _actions(play: Timelines, events: Indices) -> list[str]:
    return [play.log.sequences.alphabet[code] for code in play.codes[events]]


def _lag(low: float, high: float) -> str:
    if low == high == 0:
        return "at the same time as"
    if low < 0 < high:
        return f"within {max(-low, high):.3g} s of"
    near, far = sorted((abs(low), abs(high)))
    span = f"{near:.3g}" if f"{near:.3g}" == f"{far:.3g}" else f"{near:.3g} to {far:.3g}"
    return f"{span} s {'after' if high > 0 else 'before'}"


def _where(play: Timelines, account: int, event: int) -> str:
    if play.origin is not None and play.times is not None:
        return f"at {_date(play, play.times[event])}"
    if not play.log.sessions:
        return f"at event {event - play.cuts[account] + 1:,}"
    offsets, row = play.log.sequences.offsets, play.rows[event]
    session = int(np.searchsorted(offsets, row, "right")) - 1
    return f"at event {row - offsets[session] + 1:,} of session {play.log.sessions[session]}"


def _date(play: Timelines, time: float) -> str:
    seconds = int(np.clip((play.origin or 0) + time, 0, _LAST_DATE))
    return f"{np.datetime64(seconds, 's')} UTC".replace("T", " ", 1)


def _span(play: Timelines, first: float, last: float) -> str:
    start, end = _date(play, first), _date(play, last)
    return f"{start[:-4]} to {end.removeprefix(start[:11])}"
