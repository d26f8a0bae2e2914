"""A game's ordinary colours, from a recording that holds them as an HDR signal and looks grey.

The formulas are those of ITU-R BT.2100, and the primaries' matrix that of BT.2087.
"""

from __future__ import annotations

from dataclasses import dataclass
from itertools import product

import numpy as np

from playprint.arrays import Pixels, Singles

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
KNOWN = tuple(
    Hdr(*choice)
    for choice in product(("pq", "hlg"), np.geomspace(76, 520, 40).tolist(), (True, False))
)
