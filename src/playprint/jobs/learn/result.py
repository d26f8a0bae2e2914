"""What a population is made of."""

from __future__ import annotations

from dataclasses import dataclass, field

import numpy as np
import polars as pl
from numpy.typing import NDArray

from playprint.errors import counted
from playprint.jobs.result import Result, frame_of
from playprint.jobs.screen.result import Group, apart_in_words
from playprint.jobs.segment.result import Segment, SegmentMap
from playprint.judging.clustering import Count


@dataclass(frozen=True, kw_only=True)
class Summary(Result):
    """What was learnt. Segments come largest first."""

    n_players: int
    n_set_aside: int
    """Players who lay so far from the rest that they do not count as ordinary."""
    n_banned: int
    n_cleared: int
    groups: tuple[Group, ...]
    fields: tuple[str, ...]
    segments: tuple[Segment, ...]
    silhouette: float | None
    counts: tuple[Count, ...] = field(repr=False)
    source: str = field(default="the log", compare=False)
    segment_map: SegmentMap = field(repr=False, compare=False)
    lasting: tuple[tuple[str, float], ...] = field(repr=False, compare=False)
    """Features, with their stability."""
    same: NDArray[np.float64] = field(repr=False, compare=False)
    different: NDArray[np.float64] = field(repr=False, compare=False)

    def to_frame(self) -> pl.DataFrame:
        """One row a segment."""
        return frame_of(Segment, self.segments)

    @property
    def finding(self) -> str:
        segments = counted(len(self.segments), "segment")
        learnt = f"Learnt {counted(self.n_players, 'player')}, who fall into {segments}."
        if self.n_banned or self.n_cleared:
            learnt += f" Reviewers banned {self.n_banned:,} and cleared {self.n_cleared:,}."
        return learnt + apart_in_words(self.groups)
