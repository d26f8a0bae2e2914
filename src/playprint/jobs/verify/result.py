"""Accounts ranked by how unlike one person's their sessions are."""

from __future__ import annotations

from dataclasses import dataclass, field

import polars as pl

from playprint.errors import counted
from playprint.jobs.result import Result, frame_of
from playprint.judging.tells import Tell


@dataclass(frozen=True, slots=True)
class VerifiedSession:
    session: str
    similarity: float | None
    """To the owner's nearest other sessions. None if it is too short, or there are none."""
    typicality: float | None
    """The share of the population's sessions that lie as far from their own account's."""
    n_events: int
    new: bool
    """Whether it is from the second of two logs."""
    other_hand: bool


@dataclass(frozen=True, slots=True)
class Verified:
    player: str
    typicality: float | None
    """The share of one-person accounts whose sessions differ as much, if it could be judged."""
    flagged: bool
    kind: str | None
    """"changed hands", or "shared" if the owner plays again later."""
    since: str | None
    """The other hand's first session."""
    tells: tuple[Tell, ...]
    sessions: tuple[VerifiedSession, ...]


@dataclass(frozen=True, kw_only=True)
class Verification(Result):
    """Every account of a log, the least like one person's first."""

    false_alarms: float
    note: str = "A flag is a reason to review, never proof: a new device or role changes play too."
    players: tuple[Verified, ...] = field(repr=False)
    source: str = "the log"

    def to_frame(self) -> pl.DataFrame:
        """One row an account. The JSON also has its sessions."""
        columns = "player", "typicality", "flagged", "kind", "since", "tells"
        sessions = pl.Series("n_sessions", [len(each.sessions) for each in self.players])
        return frame_of(Verified, self.players, *columns).insert_column(-1, sessions)

    @property
    def finding(self) -> str:
        """The result in one plain sentence, and what chance would give."""
        judged = sum(each.typicality is not None for each in self.players)
        flagged, expected = sum(each.flagged for each in self.players), self.false_alarms * judged
        chance = f"{expected:,.0f}" if expected >= 1.5 else f"{expected:.1g}"
        return (
            f"{flagged:,} of {counted(judged, 'account')} {'is' if flagged == 1 else 'are'} "
            f"flagged as stolen, sold or shared. At {100 * self.false_alarms:.3g}% false alarms, "
            f"about {chance} would be if each had one player."
        )
