"""What scoring candidates against humans returns."""

from __future__ import annotations

from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from playprint.errors import counted
from playprint.jobs.candidate_result import JudgedCandidate
from playprint.jobs.result import Result, plain

if TYPE_CHECKING:
    import polars as pl

    from playprint.video.excerpts import Excerpt

UNUSUAL = 0.1  # a typicality this low is unusual


@dataclass(frozen=True)
class Replay:
    """A few frames of a moment, as uint8: the input in RGB, the rest (frames, height, width)."""

    frames: NDArray[np.uint8]
    actual: NDArray[np.uint8]  # what the network had to predict
    predicted: NDArray[np.uint8]


@dataclass(frozen=True)
class Moment:
    """A stretch that is unlike human play, in seconds from the recording's first frame."""

    start: float
    end: float
    surprise: float = field(default=0.0, repr=False, compare=False)
    shown: bool = field(default=False, repr=False, compare=False)  # in a report
    replay: Replay | None = field(default=None, repr=False, compare=False)


@dataclass(frozen=True)
class ScoredRecording:
    """One recording's scores. Its moments come least human first."""

    path: str
    player: str
    regularity: float | None  # None without a network
    typicality: float | None
    moments: tuple[Moment, ...]
    cut_seconds: float = 0.0  # of menus, loading screens and freezes
    masked_share: float = 0.0  # of the picture, found to be a HUD, a weapon or a facecam
    seconds: float = field(default=0.0, repr=False, compare=False)
    errors: tuple[float, ...] = field(default=(), repr=False, compare=False)  # evenly spaced
    name: str = field(default="", repr=False, compare=False)  # within its player's folder
    excess: float = field(default=0.0, repr=False, compare=False)  # its distance over the humans'
    tell_values: tuple[float, ...] = field(default=(), repr=False, compare=False)

    @property
    def standing(self) -> tuple[float, float]:
        """Sorts the least typical first, by distance among those at typicality's floor."""
        return 2 if self.typicality is None else round(self.typicality, 9), -self.excess


@dataclass(frozen=True)
class TimeToTell:
    """How well the judge tells a candidate from humans after so many seconds of play."""

    seconds: float
    auroc: float


@dataclass(frozen=True, kw_only=True)
class Candidate(JudgedCandidate):
    """One candidate's scores. The judge's are None where the data cannot support them."""

    regularity: float | None  # None without a network
    regularity_gap: float | None
    recording_auroc: float | None = None
    single_frame_auroc: float | None = None
    time_to_tell: tuple[TimeToTell, ...] = ()
    recordings: tuple[ScoredRecording, ...] = field(repr=False)
    location: Path | None = field(default=None, repr=False, compare=False)  # `path`, absolute
    mask: NDArray[np.uint8] | None = field(default=None, repr=False, compare=False)  # on a frame
    tell_clips: tuple[Excerpt, ...] = field(default=(), repr=False, compare=False)
    people_clips: tuple[Excerpt | None, ...] = field(default=(), repr=False, compare=False)
    moment_clips: tuple[Excerpt, ...] = field(default=(), repr=False, compare=False)

    @property
    def n_players(self) -> int:
        return len({recording.player for recording in self.recordings})

    @property
    def typicalities(self) -> list[float]:
        return [r.typicality for r in self.recordings if r.typicality is not None]


@dataclass(frozen=True, kw_only=True)
class Comparison(Result):
    """Candidates, in the order given, scored against the humans that a model was trained on."""

    baseline_regularity: float | None
    window_seconds: float
    candidates: tuple[Candidate, ...]
    view: str = "fixed"  # or "scrolling", or "first person"
    baseline: str | None = None  # the candidate that the others' `change` is from
    n_references: int = field(default=0, repr=False, compare=False)
    """Human recordings behind typicality."""
    images: str = field(default="", repr=False, compare=False)
    steps: tuple[int, ...] = field(default=(), repr=False, compare=False)  # that each network took
    aspect: float = field(default=1.0, repr=False, compare=False)
    """The play area's width over its height."""
    usual_error: float | None = field(default=None, repr=False, compare=False)
    """The humans' mean, in predicting."""
    controls: dict[str, float | None] = field(default_factory=dict, repr=False, compare=False)
    rate: float = field(default=1.0, repr=False, compare=False)
    """Of a recording that has no timestamps."""

    @property
    def finding(self) -> str:
        judged = [each for each in self.ranked() if each.human_likeness is not None]
        if not judged:
            total = sum(len(candidate.typicalities) for candidate in self.candidates)
            if not total and self.n_references > 1:
                return "None of this play could be scored. The warnings say why."
            if not total:
                return "There are too few human recordings to say how human this play looks."
            unusual = sum(map(self.n_unusual, self.candidates))
            verb = "is" if unusual == 1 else "are"
            return f"{unusual} of {counted(total, 'recording')} {verb} unusual for a human."
        best, told = judged[0], sum(candidate.told_apart for candidate in judged)
        if len(judged) == 1:
            return f"{best.name} has a human likeness of {best.human_likeness:.2f}: {best.verdict}."
        lead = f"{best.name} is closest to human play"
        if best.distance is None or best.distance == judged[1].distance:
            lead = "No candidate is clearly the closest to human play"
        return f"{lead}. The judge tells {told} of {len(judged)} candidates from the humans."

    def to_frame(self) -> pl.DataFrame:
        """One row a recording, followed by the figures of its candidate."""
        import polars as pl

        figures = ("regularity_gap", "human_likeness", "recording_auroc", "p_value")
        schema = pl.Schema(
            {
                **dict.fromkeys(("name", "path", "player"), pl.String()),
                **dict.fromkeys(("regularity", "typicality"), pl.Float64()),
                "moments": pl.List(pl.Struct({"start": pl.Float64, "end": pl.Float64})),
                **dict.fromkeys((*figures, "single_frame_auroc"), pl.Float64()),
                "human_likeness_interval": pl.List(pl.Float64),
                "distance": pl.Float64(),
                "distance_interval": pl.List(pl.Float64),
                "change": pl.String(),
                **dict.fromkeys(("cut_seconds", "masked_share"), pl.Float64()),
            }
        )
        rows = [
            {**candidate, **recording}
            for candidate in plain(self.candidates)
            for recording in candidate["recordings"]
        ]
        # Arrow holds only valid Unicode, which a file's name need not be.
        for row in rows:
            for key in ("name", "path", "player"):
                row[key] = row[key].encode(errors="backslashreplace").decode()
        return pl.DataFrame({key: [row[key] for row in rows] for key in schema}, schema)

    @property
    def unusual(self) -> float:
        """The typicality that counts as unusual: with few humans, ranking below them all."""
        return max(UNUSUAL, 1.5 / (1 + self.n_references))

    def n_unusual(self, candidate: Candidate) -> int:
        return sum(value <= self.unusual for value in candidate.typicalities)

    def ranked(self) -> list[Candidate]:
        """Most human first, by distance. Those without one come last, by typicality."""

        def standing(candidate: Candidate) -> tuple[float, ...]:
            if candidate.distance is None:
                return 1, -float(np.mean(candidate.typicalities or [0]))
            return 0, candidate.distance, -(candidate.human_likeness or 0)

        return sorted(self.candidates, key=standing)
