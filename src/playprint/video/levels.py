"""Undoing a recording's wrong levels and gamma, or its HDR signal, by the colours that it shows."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.spatial.distance import cdist

from playprint.arrays import Pixels, Singles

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

# The HDR formulas are those of ITU-R BT.2100, and the primaries' matrix that of BT.2087.
_TO_BT709 = np.array(
    [[1.6605, -0.5876, -0.0728], [-0.1246, 1.1329, -0.0083], [-0.0182, -0.1006, 1.1187]], np.float32
)
_LUMINANCE = np.array([0.2627, 0.6780, 0.0593], np.float32)
_SIGNAL = np.linspace(0, 1, 256, dtype=np.float32)
_ROOT = _SIGNAL ** (1 / 78.84375)
_PQ = 1e4 * (np.maximum(_ROOT - 0.8359375, 0) / (18.8515625 - 18.6875 * _ROOT)) ** (16384 / 2610)
_HLG = np.where(
    _SIGNAL <= 0.5, _SIGNAL**2 / 3, (np.exp((_SIGNAL - 0.55991073) / 0.17883277) + 0.28466892) / 12
)


@dataclass(frozen=True)
class Hdr:
    """One way in which a game's colours become an HDR signal. No file states the last two."""

    transfer: str  # "pq" or "hlg"
    white: float  # the game's, in nits
    srgb: bool  # whether its values were taken as sRGB, or by BT.1886's gamma of 2.4

    def colors(self, signal: Pixels) -> Singles:
        """The game's RGB, on the last axis. What is brighter than its white lies above 255."""
        if self.transfer == "pq":
            nits = _PQ[signal]
        else:
            scene = _HLG[signal]
            nits = 1000 * scene * (scene @ _LUMINANCE)[..., None] ** 0.2
        light = np.maximum(nits @ (_TO_BT709.T / self.white), 0)
        values = light ** (1 / 2.4)
        if self.srgb:
            values = np.where(light <= 0.0031308, 12.92 * light, 1.055 * values - 0.055)
        return np.asarray(255 * values, np.float32)

    def undone(self, frame: Pixels) -> Pixels:
        """A frame in the game's colours."""
        colors = self.colors(frame.reshape(-1, 3)).reshape(frame.shape)
        return np.asarray(np.minimum(colors + 0.5, 255), np.uint8)


# Windows offers whites of 80 to 480 nits. A step moves no colour by more than 6 of 255.
_HDRS = tuple(
    Hdr(*choice)
    for choice in product(("pq", "hlg"), np.geomspace(76, 520, 40).tolist(), (True, False))
)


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
        self._costs = np.append(self._costs, [_HDR_COST] * len(_HDRS))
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
        undone = np.vstack([option.colors(signal) for option in _HDRS])
        hdr_gaps = cdist(undone, self._colors, "sqeuclidean").min(1).reshape(-1, len(seen))
        gaps = np.vstack([gaps, hdr_gaps])
        self._misfits += gaps / (gaps + _NOISE**2) @ weights / weights.sum()
        self._looks += 1
        best = (self._misfits / self._looks + self._costs).argmin()
        self.misfit = float(self._misfits[best] / self._looks)
        beyond = best - len(self._options)
        self.hdr = _HDRS[beyond] if beyond >= 0 else None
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
