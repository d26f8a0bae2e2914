"""Players ranked by how unlike the population they are."""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Annotated, Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from playprint.errors import InputError, counted
from playprint.files import expanded, is_path
from playprint.jobs.result import Result, frame_of
from playprint.jobs.traces import Trace
from playprint.judging.tells import Tell
from playprint.store.schema import Text, Unstored

_REMEDY = "Pass the file that an earlier `actions screen` wrote with -o FILE.json or --json."


@dataclass(frozen=True, slots=True)
class Screened:
    player: str
    typicality: float
    """The share of ordinary players who are at least as odd: a conformal p-value."""
    flagged: bool
    oddness: float
    """What typicality ranks. It goes on where typicality reaches its floor."""
    n_events: int
    tells: tuple[Tell, ...]
    """Empty unless flagged."""
    group: str | None = None
    """The listed group that it plays like. Its members are not flagged."""
    like_banned: bool | None = None
    """Whether it is flagged and plays as the banned did. None unless the model has bans."""
    new: bool | None = None
    """Whether it is flagged and was not before. None without an earlier result."""
    verdict: str | None = None
    """What reviewers had decided of it when the model was learnt."""


@dataclass(frozen=True, slots=True)
class Group:
    """Players far from the rest of the learnt log, and near each other: bots, or a style."""

    name: Text
    n_players: int
    share: float
    traits: tuple[Text, ...]
    examples: Annotated[tuple[str, ...], Unstored] = ()
    """Some members to review. A stored model has none, since it holds no ids."""
    cleared: bool = False
    """Whether reviewers have cleared its members."""


@dataclass(frozen=True, kw_only=True)
class Screening(Result):
    """Every player of a log, the oddest first."""

    false_alarms: float
    n_reference: int
    note: str = "A flag is a reason to review, never proof: a rare style or device is odd too."
    changes: tuple[str, ...] = ()
    """How the log's telemetry or its whole crowd differs from the population's. None counts."""
    groups: tuple[Group, ...] = ()
    left_out: Mapping[str, int] = field(default_factory=dict)
    """The events and values that were not judged, by cause."""
    players: tuple[Screened, ...] = field(repr=False)
    source: str = field(default="the log", compare=False)
    limit: float = field(default=np.inf, compare=False)
    """The oddness above which a player is flagged."""
    usual: NDArray[np.float64] = field(repr=False, compare=False)  # the population's oddness
    traces: Mapping[str, Trace] = field(repr=False, compare=False)  # of the first few flagged
    ordinary: Trace = field(repr=False, compare=False)

    def to_frame(self) -> pl.DataFrame:
        """One row a player."""
        return frame_of(Screened, self.players)

    @property
    def flagged(self) -> list[Screened]:
        return [each for each in self.players if each.flagged]

    @property
    def finding(self) -> str:
        total, flagged = len(self.players), len(self.flagged)
        rate = f"{100 * self.false_alarms:.3g}%"
        if self.limit == np.inf:
            return f"The population is too small to flag anyone at {rate}."
        expected = self.false_alarms * total
        chance = f"about {expected:,.0f}" if expected >= 1.5 else f"about {expected:.1g}"
        new = sum(bool(each.new) for each in self.players)
        since = "" if self.players[0].new is None else f", {new:,} of them newly"
        return (
            f"{flagged:,} of {counted(total, 'player')} {'is' if flagged == 1 else 'are'} "
            f"flagged{since}. "
            f"At {rate} false alarms, {chance} would be if all were ordinary."
            f"{apart_in_words(self.groups)}"
        )


def apart_in_words(groups: Sequence[Group]) -> str:
    """The end of a finding, which would read as an all-clear without the unreviewed groups."""
    sizes = [group.n_players for group in groups if group.n_players and not group.cleared]
    if not sizes:
        return ""
    where = "a group" if len(sizes) == 1 else f"{len(sizes)} groups"
    verb = "is" if sum(sizes) == 1 else "are"
    return f" {counted(sum(sizes), 'player')} {verb} in {where} apart from the rest, to review."


def flagged_before(previous: Any) -> set[str]:
    """Who was flagged in an earlier `Screening`, its JSON's values, or the path of that JSON."""
    if isinstance(previous, Screening):
        return {each.player for each in previous.players if each.flagged}
    place = "previous"
    if is_path(previous):
        place = str(path := expanded(previous))
        try:
            previous = json.loads(path.read_bytes())
        except OSError as error:
            raise InputError(f"{place}: {error.strerror}. {_REMEDY}") from error
        except (ValueError, RecursionError) as error:
            raise InputError(f"{place} is not JSON ({error}). {_REMEDY}") from error
    players = previous.get("players") if isinstance(previous, Mapping) else None
    keys = {"player", "flagged", "oddness"}
    if not isinstance(players, list) or not all(
        isinstance(p, Mapping) and keys <= p.keys() for p in players
    ):
        raise InputError(f"{place} is not the result of a screen. {_REMEDY}")
    return {str(each["player"]) for each in players if each["flagged"] is True}
