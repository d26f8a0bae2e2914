"""What scoring candidates against humans returns."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from playprint.judging.judge import SIGNIFICANT
from playprint.results.base import Result, plain

if TYPE_CHECKING:
    import polars as pl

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
    _surprise: float = field(default=0.0, repr=False, compare=False)
    _replay: Replay | None = field(default=None, repr=False, compare=False)


@dataclass(frozen=True)
class ScoredRecording:
    """One recording's scores. Its moments come least human first."""

    path: str
    player: str
    regularity: float
    typicality: float | None
    moments: tuple[Moment, ...]
    _seconds: float = field(default=0.0, repr=False, compare=False)
    _errors: tuple[float, ...] = field(default=(), repr=False, compare=False)  # evenly spaced


@dataclass(frozen=True)
class TimeToTell:
    """How well the judge tells a candidate from humans after so many seconds of play."""

    seconds: float
    auroc: float


@dataclass(frozen=True, kw_only=True)
class Candidate:
    """One candidate's scores. The judge's are None where the data cannot support them."""

    name: str
    path: str
    regularity: float
    regularity_gap: float
    human_likeness: float | None = None
    human_likeness_interval: tuple[float, float] | None = None
    recording_auroc: float | None = None
    p_value: float | None = None
    single_frame_auroc: float | None = None
    time_to_tell: tuple[TimeToTell, ...] = ()
    recordings: tuple[ScoredRecording, ...] = field(repr=False)
    _captured_alike: bool = field(default=True, repr=False)

    @property
    def _n_players(self) -> int:
        return len({recording.player for recording in self.recordings})

    @property
    def _typicalities(self) -> list[float]:
        return [r.typicality for r in self.recordings if r.typicality is not None]

    @property
    def _verdict(self) -> str:
        if self.human_likeness is None:
            return "not judged"
        if self.p_value is None:
            return "too few players to test"
        if self.p_value > SIGNIFICANT:
            return "not told apart"
        return "told apart from humans" if self._captured_alike else "told apart, maybe by capture"


@dataclass(frozen=True, kw_only=True)
class Comparison(Result):
    """Candidates, in the order given, scored against the humans that a model was trained on."""

    baseline_regularity: float
    window_seconds: float
    candidates: tuple[Candidate, ...]
    _n_references: int = field(default=0, repr=False)  # human recordings behind typicality
    _images: str = field(default="gradient", repr=False)
    _aspect: float = field(default=1.0, repr=False)  # the play area's width over its height
    _usual_error: float = field(default=0.0, repr=False)  # the humans' mean prediction error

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
    def _unusual(self) -> float:
        """The typicality that counts as unusual: with few humans, ranking below them all."""
        return max(UNUSUAL, 1.5 / (1 + self._n_references))

    def _n_unusual(self, candidate: Candidate) -> int:
        return sum(value <= self._unusual for value in candidate._typicalities)

    def _ranked(self) -> list[Candidate]:
        """Most human first. Time to tell breaks ties, and those not judged come last."""

        def standing(candidate: Candidate) -> tuple[float, ...]:
            if candidate.human_likeness is None:
                return 1, -float(np.mean(candidate._typicalities or [0]))
            return 0, -candidate.human_likeness, candidate.time_to_tell[0].auroc

        return sorted(self.candidates, key=standing)
