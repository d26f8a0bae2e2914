"""Undoing a recording's wrong levels and gamma, or its HDR signal, by the colours that it shows."""

from __future__ import annotations

from itertools import product
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.spatial.distance import cdist

from playprint.arrays import Pixels
from playprint.video.hdr import KNOWN, Hdr

CELLS = 32  # to a side of the colour cube

# Black and white levels, each with its cost. The first three are full range, and its two mix-ups.
_RANGES = {(0, 255): 0.0, (16, 235): 0.02, (-19, 278): 0.02}
_RANGES = dict.fromkeys(product((-9, 0, 8, 26), (205, 225, 245, 270)), 0.05) | _RANGES
_GAMMAS = np.exp(np.linspace(-0.6, 0.6, 25))
_GAMMA_COST = 0.1  # for each unit of its logarithm
_HDR_COST = 0.15  # above any other option's, so that it is chosen only where levels cannot help
_SAMPLE = 4000  # pixels of a frame
_COLORS = 32  # of a frame: its commonest
_NOISE = 14  # how far a codec moves a colour


def color_codes(rgb: Pixels) -> NDArray[np.intp]:
    """Each pixel's cell in the colour cube."""
    coarse = (rgb >> 3).astype(np.intp)
    return (coarse[..., 0] * CELLS + coarse[..., 1]) * CELLS + coarse[..., 2]


class Levels:
    """The distortion of a game's colours that best explains the frames so far, and its undoing.

    Scenes differ between recordings, so it is their colours that are matched, not their histograms.
    """

    def __init__(self, colors: NDArray[np.float32]) -> None:
        self._options = np.array([(*ends, gamma) for ends in _RANGES for gamma in _GAMMAS])
        black, white, gamma = self._options.T[..., None, None]
        distorted = (black + (white - black) * (colors / 255) ** gamma).clip(0, 255)
        self._distorted = np.float32(distorted.transpose(1, 0, 2))  # (colours, options, 3)
        self._costs = np.add.outer(
            list(_RANGES.values()), _GAMMA_COST * abs(np.log(_GAMMAS))
        ).ravel()
        self._costs = np.append(self._costs, [_HDR_COST] * len(KNOWN))
        self._colors, self._misfits, self._looks = colors, np.zeros(len(self._costs)), 0
        self.hdr: Hdr | None = None  # to be undone before `table` applies
        self.table: Pixels = np.arange(256, dtype=np.uint8)
        self.misfit = 0.0  # the share of the colours seen that the game's do not explain

    def look(self, frame: Pixels) -> None:
        """Take one more frame into account."""
        pixels = frame.reshape(-1, 3)
        sample = pixels[np.linspace(0, len(pixels) - 1, min(_SAMPLE, len(pixels))).astype(np.intp)]
        _, cell, counts = np.unique(color_codes(sample), return_inverse=True, return_counts=True)
        means = np.stack([np.bincount(cell, channel) for channel in sample.T], 1) / counts[:, None]
        common = np.argsort(-counts, kind="stable")[:_COLORS]
        seen, weights = means[common].astype(np.float32), np.cbrt(counts[common])
        lengths: Any = np.square(self._distorted).sum(2, keepdims=True)
        gaps = (lengths - 2 * self._distorted @ seen.T).min(0) + np.square(seen).sum(1)
        signal = seen.round().astype(np.uint8)
        undone = np.vstack([option.colors(signal) for option in KNOWN])
        hdr_gaps = cdist(undone, self._colors, "sqeuclidean").min(1).reshape(-1, len(seen))
        gaps = np.vstack([gaps, hdr_gaps])
        self._misfits += gaps / (gaps + _NOISE**2) @ weights / weights.sum()
        self._looks += 1
        best = (self._misfits / self._looks + self._costs).argmin()
        self.misfit = float(self._misfits[best] / self._looks)
        beyond = best - len(self._options)
        self.hdr = KNOWN[beyond] if beyond >= 0 else None
        black, white, gamma = (0, 255, 1) if self.hdr else self._options[best]
        undone = 255 * ((np.arange(256) - black) / (white - black)).clip(0, 1) ** (1 / gamma)
        self.table = undone.round().astype(np.uint8)

    def standard(self, frame: Pixels) -> Pixels:
        """A frame in standard dynamic range, to which `table` applies."""
        return self.hdr.undone(frame) if self.hdr else frame


def distortion(black: float, white: float, gamma: float) -> Pixels:
    """The table by which a capture with these levels replaces each value."""
    levels = black + (white - black) * np.linspace(0, 1, 256) ** gamma
    return np.asarray(levels.round().clip(0, 255), np.uint8)
