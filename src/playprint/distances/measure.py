"""One distance between sequences, with its options, and the kernel that serves it."""

from __future__ import annotations

import math
import numbers
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from playprint.distances import frequencies, haar
from playprint.distances.dtw_blocks import NO_BAND, blocks_tile
from playprint.distances.dtw_rows import rows_tile
from playprint.distances.dtw_runs import Runs, run_tables, runs_tile
from playprint.distances.series import Series, actions_used, code_rows, one_hot
from playprint.errors import InputError, check_choice, check_whole
from playprint.memory import check_fits
from playprint.parallel import stop_flag
from playprint.play.log import Sequences

DISTANCES = ("haar-dtw", "dtw", "transitions", "frequency")
MAX_COEFFICIENTS = 1 << 20

Prepared = Series | Runs | frequencies.Profiles
"""Sequences in the form that a measure's kernel reads."""


@dataclass(frozen=True)
class Measure:
    """A distance. Sequences that are compared must share one alphabet."""

    method: str = "haar-dtw"
    mode: str = "rows"
    window: float | None = None
    coefficients: int | None = None
    padding: str = "stretch"
    merge: bool = False

    def __post_init__(self) -> None:
        check_choice("The distance method", self.method, DISTANCES)
        check_choice("mode", self.mode, ("rows", "joint"))
        check_choice("padding", self.padding, ("stretch", "zero"))
        if not isinstance(self.merge, bool | np.bool_):
            raise InputError(f"merge must be True or False; got {self.merge!r}.")
        window: Any = self.window
        if window is not None and not (
            isinstance(window, numbers.Real) and 0 <= float(window) <= 1
        ):
            raise InputError(
                f"window is a share of the longer sequence, from 0 to 1; got {window!r}."
            )
        if self.coefficients is not None:
            check_whole("coefficients", self.coefficients, 0, MAX_COEFFICIENTS)

    @property
    def warps(self) -> bool:
        return self.method in ("haar-dtw", "dtw")

    @property
    def band(self) -> float:
        return NO_BAND if self.window is None else float(self.window)

    @property
    def plain_rows(self) -> bool:
        """Whether each row is warped alone, with no band."""
        return self.mode == "rows" and self.band == NO_BAND

    @property
    def compares_codes(self) -> bool:
        """Whether columns are one-hot, so that two are either equal or sqrt(2) apart."""
        return self.method == "dtw" and self.mode == "joint"

    def prepare(self, sequences: Sequences) -> Prepared:
        """Do the work that each sequence needs once, however many it is compared with."""
        if self.method == "frequency":
            return frequencies.frequencies(sequences)
        if self.method == "transitions":
            return frequencies.transitions(sequences)
        if self.method == "haar-dtw":
            return haar.reduce(sequences, self.coefficients, self.padding, self.merge)[0]
        if self.compares_codes:
            return code_rows(sequences)
        if self.band == NO_BAND:
            return run_tables(sequences)
        counts, lengths = actions_used(sequences)[0], sequences.lengths
        cells = counts @ lengths + 16 * len(sequences.alphabet) * lengths.max()
        check_fits(4.0 * cells, "The one-hot matrices", "Use haar-dtw, or leave out --window.")
        return one_hot(sequences)

    def tile(
        self, a: Prepared, queries: NDArray[np.int64], b: Prepared, others: NDArray[np.int64]
    ) -> NDArray[np.float64]:
        """The distances from `a[queries]` to `b[others]`, on this thread."""
        block: NDArray[np.float64]
        if isinstance(a, Runs) and isinstance(b, Runs):
            block = runs_tile(a, queries, b, others)
        elif isinstance(a, frequencies.Profiles) and isinstance(b, frequencies.Profiles):
            block = frequencies.profiles_tile(a, queries, b, others)
        elif isinstance(a, Series) and isinstance(b, Series):
            if len(others) < min(len(queries), 16):  # fill the lanes from the larger side
                return self.tile(b, others, a, queries).T.copy()
            order = np.argsort(b.lengths[others], kind="stable")
            block = np.empty((len(queries), len(others)))
            block[:, order] = self._warp(a, queries, b, others[order])
        else:
            raise TypeError("both sides must be prepared by this measure")
        return block

    def _warp(self, a: Series, queries: Any, b: Series, others: Any) -> Any:
        stop = np.frombuffer(stop_flag(), np.uint8)
        if self.plain_rows:
            return rows_tile(a, queries, b, others, stop)
        cap, scale = (1.0, math.sqrt(2)) if self.compares_codes else (math.inf, 1.0)
        joint = self.mode == "joint"
        return scale * blocks_tile(a, queries, b, others, joint, self.band, cap, stop)

    def columns(self, sequences: Sequences) -> NDArray[np.int64]:
        """How long each sequence is as DTW sees it, before merging."""
        if self.method == "haar-dtw":
            return haar.column_counts(sequences.lengths, self.coefficients)
        return sequences.lengths

    def steps_per_pair(self, sequences: Sequences) -> float:
        """A rough count of the operations for one typical pair, to size and choose jobs."""
        rows = float(actions_used(sequences)[0].mean())
        if self.method == "transitions":
            return 60 * min(float(sequences.lengths.mean()), rows**2)
        cells = float(self.columns(sequences).mean()) ** 2 * min(1.0, 2 * self.band + 0.05)
        if self.compares_codes:
            return 3 * cells
        if self.method == "frequency" or (self.method == "dtw" and self.plain_rows):
            return 150 * rows
        return cells * rows * (1 if self.plain_rows else 4)
