"""Turning features into the rows that are judged, without what capture or tempo does to them.

The humans' clips are measured plain and re-captured. Features that differ between the two are left
out, and the directions in which the rest differ are shrunk, as in nuisance attribute projection.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import Annotated, Any, Self

import numpy as np

from playprint.arrays import Flags, Matrix, Rows, Singles
from playprint.store.schema import Array, expect

# Overcooked and its re-captured copies shaped these, between two aims: that other people pass
# under any capture, and that clones are still told. Each model's capture control tests the first.
_FRAGILE = 0.3  # the share of a feature's variance that capture may cause
_TOLD = 0.04  # and before it may no longer be a tell
_SHAKY = 0.2  # a figure with this share of fragile features loses those that no clip shows
_LOST = 0.5  # and with this share, all its others
_CAPTURE_WEIGHT = 30.0  # times its own variance, that what capture does counts as noise
_CAPTURE_AXES, _PLAY_AXES = 12, 16  # directions that are shrunk
_ROWS_AN_AXIS = 20  # with fewer windows, a direction of play would be their noise

FeatureFlags = Annotated[Flags, Array("kept")]


@dataclass(frozen=True)
class NuisanceFilter:
    """A linear map of the cube roots of features, whose spread the roots even out."""

    kept: FeatureFlags
    told: FeatureFlags  # those steady enough to be quoted as they are
    centre: Annotated[Singles, Array("kept", low=0, high=100)]
    spread: Annotated[Singles, Array("kept", low=1e-5, high=100)]
    axes: Annotated[Singles, Array("kept", "cuts", low=-2, high=2)]  # orthonormal directions
    cuts: Annotated[Singles, Array(None, low=0, high=1)]  # the share that a row loses along each

    def validate(self) -> None:
        expect(self.kept.any(), "it keeps no feature")

    def __call__(self, stretches: Rows) -> Singles:
        """(stretches, beats, features) as a row for each stretch."""
        standard = self._standard(stretches)
        shrunk = standard - (standard @ self.axes * self.cuts) @ self.axes.T
        return np.asarray(shrunk[:, self.kept], np.float32)

    @classmethod
    def of(cls, humans: Rows, plain: Rows, recaptured: Rows, owners: Any) -> Self:
        """Fit to windows of all the humans, and to pairs of windows of their clips."""
        roots, known = _roots(humans)
        centre = (roots * known).sum(0) / np.maximum(known.sum(0), 1e-9)
        variance = ((roots - centre) * known).var(0)
        spread = np.sqrt(variance + 0.3 * np.median(variance) + 0.1 * variance.mean() + 1e-8)
        kept, none = np.ones(len(centre), bool), np.zeros((len(centre), 0), np.float32)
        draft = cls(kept, kept, np.float32(centre), np.float32(spread), none, none[0])  # type: ignore[arg-type]
        shifts = draft._standard(recaptured) - draft._standard(plain)
        harm = np.square(shifts).sum(0) / max(len(shifts), 1)
        kept, tried = harm < _FRAGILE, (harm > 0) | (plain > 0).any((0, 1))
        for owner in np.unique(owners):
            own = owners == owner
            fragile = (own & ~kept).sum() / max((own & tried).sum(), 1)
            if fragile > _SHAKY:
                kept[own] &= tried[own] & (fragile <= _LOST)
        kept[0] |= not kept.any()
        rows, shifts = draft._standard(humans) * kept, shifts * kept
        # The largest directions of play are tempo and level, which drown what else differs.
        play, floor = _leading(rows, min(_PLAY_AXES, len(rows) // _ROWS_AN_AXIS))
        capture = _leading(shifts, _CAPTURE_AXES)[0] * _CAPTURE_WEIGHT**0.5
        axes, sizes, _ = np.linalg.svd(np.hstack([play / (1 + floor) ** 0.5, capture]), False)
        cuts = 1 - 1 / np.sqrt(1 + sizes**2)
        told = kept & (harm < _TOLD)
        return cls(kept, told, draft.centre, draft.spread, axes.astype("f"), cuts.astype("f"))

    def _standard(self, stretches: Rows) -> Singles:
        """What is not known yet counts as usual, so that a short recording does not stand out."""
        roots, known = _roots(stretches)
        return np.asarray(known * (roots - self.centre) / self.spread, np.float32)


def _roots(stretches: Rows) -> tuple[Singles, Singles]:
    """The cube root of each stretch's mean over the beats that are known, and their share."""
    values = stretches.astype(np.float32)
    counts = (values >= 0).sum(1, dtype=np.float32)
    return np.cbrt(np.fmax(values, 0).sum(1) / np.maximum(counts, 1)), counts / values.shape[1]


def _leading(rows: Rows, count: int) -> tuple[Matrix, float]:
    """The largest directions of some rows, each as long as its variance exceeds the next one's."""
    _, sizes, axes = np.linalg.svd(rows / np.sqrt(max(len(rows), 1)), full_matrices=False)
    floor = float(sizes[count] ** 2) if count < len(sizes) else 0.0
    return axes[:count].T * np.sqrt(sizes[:count] ** 2 - floor).astype(float), floor
