"""A log -> its rings. It needs no model."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.cluster.hierarchy import DisjointSet

from playprint.errors import InputError, check_false_alarms, collect_warnings, quoted, warn
from playprint.jobs.rings import evidence
from playprint.jobs.rings.chance import FEWEST_ACCOUNTS
from playprint.jobs.rings.in_step import in_step
from playprint.jobs.rings.result import Ring, Rings, TiedPair
from playprint.jobs.rings.same_script import same_script
from playprint.jobs.rings.timelines import Tie, Timelines
from playprint.logs.read import read_log
from playprint.logs.table import find_named
from playprint.parallel import Workers, workers
from playprint.play.inputs import provenance
from playprint.play.log import ActionLog
from playprint.progress import Progress

_DRAWN = 12  # rings
_WEAKER = 0.8  # a ratio of evidence. Ties that are closer than this cannot say who is the member
_KINDS = ("same script", "in step")


def rings(
    log: Any,
    match: str | None = None,
    false_alarms: float = 0.01,
    *,
    n_jobs: int | None = None,
    scheduler: Any = None,
    progress: Progress = None,
) -> Rings:
    """Find groups of accounts that act in step on the shared clock, or that run the same script.

    Args:
        log: An `ActionLog`, or a path or data frame for `read_log`.
        match: The column of what players share by design, such as a match, a party or a trade.
            Acting together within one is no evidence.
        false_alarms: The chance that an honest log yields any ring at all.
    """
    false_alarms = check_false_alarms(false_alarms)
    log = log if isinstance(log, ActionLog) else read_log(log, match=match)
    with collect_warnings() as notes, workers(n_jobs, scheduler, progress) as pool:
        play = Timelines.of(log, _matches(log, match))
        groups = _groups(_unexplained(play, _ties(play, false_alarms, pool)))
        if groups and len(play) < FEWEST_ACCOUNTS:
            warn(
                f"{len(play)} accounts are too few to show what the game makes everyone do alike, "
                f"such as an opening or a round's start. Confirm these rings in a log that also "
                f"holds {FEWEST_ACCOUNTS} or more ordinary players."
            )
    return Rings(
        false_alarms=false_alarms,
        n_players=len(play),
        shared_clock=play.origin is not None,
        rings=tuple(_ring(play, f"Ring {n}", *group) for n, group in enumerate(groups, 1)),
        timelines=tuple(evidence.timelines(play, holding) for _, holding in groups[:_DRAWN]),
        **provenance(notes, log),
    )


def _matches(log: ActionLog, column: str | None) -> NDArray[np.int32] | None:
    """Each event's match, from whichever role the column was read in."""
    if column is None:
        return log._matches
    read = {role for role, name in log._columns.items() if name and find_named([name], column)}
    if "match" in read:
        return log._matches
    if "session" in read and log.sessions and not log._reading.get("session_gap"):
        numbers = np.unique(log.sessions, return_inverse=True)[1].astype(np.int32) + 1
        return numbers.repeat(log.sequences.lengths)
    raise InputError(
        f"{log._name} was read without the column {quoted(column)}. "
        f"Pass match={quoted(column)} to read_log, or give rings the path or the data frame."
    )


def _ties(play: Timelines, false_alarms: float, pool: Workers) -> list[Tie]:
    """The two searches share the false alarms."""
    source = play.log._name
    if len(play) < 2:
        raise InputError(f"There is only one player in {source}. Check --player.")
    searches = [same_script] if play.origin is None else [same_script, in_step]
    if play.origin is None:
        cause = "times" if play.times is None else "shared clock"
        warn(
            f"{source} has no {cause}, so it was searched only for accounts that run the same "
            "script. To find those that act in step, give --time a column of dates or Unix times."
        )
    ties = []
    for search in searches:
        found, usual = search(play, false_alarms / len(searches), pool)
        ties += [tie._replace(p_value=tie.p_value * len(searches)) for tie in found]
        if usual and search is in_step:
            warn(
                "Most accounts act in step with some other, as team-mates and opponents do, so "
                "only far closer ties count. Name what players share by design with --match. If "
                "most of these accounts are suspects, add ordinary players to the log."
            )
        elif usual:
            warn(
                "Most accounts share a long stretch with some other, as in a game of set "
                "sequences, so only far closer ties count. If most of these accounts are suspects, "
                "add ordinary players to the log."
            )
    return ties


def _unexplained(play: Timelines, ties: list[Tie]) -> list[Tie]:
    """Leave out a member's opponent, who keeps step with the ring only through their match."""

    def matches(tie: Tie) -> Iterator[tuple[int, int]]:
        """Each account, with the matches in which the other keeps step with it."""
        for account, events in ((tie.a, tie.theirs), (tie.b, tie.ours)):
            own = play.matches[events]
            yield from ((account, match) for match in np.unique(own[own > 0]).tolist())

    closest: dict[tuple[int, int], dict[int, float]] = {}
    for tie in (tie for tie in ties if tie.in_step):
        for key in matches(tie):
            others, other = closest.setdefault(key, {}), tie.a + tie.b - key[0]
            others[other] = max(others.get(other, 0), tie.evidence)

    def explained(tie: Tie) -> bool:
        for account, other, events in ((tie.a, tie.b, tie.theirs), (tie.b, tie.a, tie.ours)):
            own, counts = np.unique(play.matches[events], return_counts=True)
            rivals = (closest.get((account, match), {other: 0}) for match in own.tolist())
            weaker = [each[other] < _WEAKER * max(each.values()) for each in rivals]
            if 2 * counts[weaker].sum() > len(events):
                return True
        return False

    return [tie for tie in ties if not (tie.in_step and explained(tie))]


def _groups(ties: Iterable[Tie]) -> list[tuple[list[Tie], list[Tie]]]:
    """For each ring, one tie for each of its tied pairs, and the fewest that hold it together.

    Accounts that run one script at one time are in step, which is the plainer thing to show.
    """
    closest: dict[frozenset[int], Tie] = {}
    for tie in sorted(ties, key=lambda tie: (not tie.in_step, -tie.evidence, tie.a, tie.b)):
        closest.setdefault(frozenset((tie.a, tie.b)), tie)
    joined = DisjointSet(account for pair in closest for account in pair)
    holds = [joined.merge(tie.a, tie.b) for tie in closest.values()]
    groups: dict[int, tuple[list[Tie], list[Tie]]] = {}
    for tie, holding in zip(closest.values(), holds, strict=True):
        every, needed = groups.setdefault(joined[tie.a], ([], []))
        every.append(tie)
        needed += [tie] * holding
    return sorted(groups.values(), key=lambda group: -sum(tie.evidence for tie in group[1]))


def _ring(play: Timelines, name: str, ties: list[Tie], holding: list[Tie]) -> Ring:
    ids = play.players
    pairs = tuple(
        TiedPair(ids[t.a], ids[t.b], _KINDS[t.in_step], len(t.ours), t.expected, t.p_value)
        for t in ties
    )
    return Ring(
        name,
        _KINDS[2 * sum(tie.in_step for tie in holding) >= len(holding)],
        tuple(ids[account] for account in sorted(evidence.members(holding))),
        min(tie.p_value for tie in ties),
        tuple(evidence.sentence(play, tie) for tie in holding),
        pairs,
    )
