"""A game's colours, and how much of each a pixel holds.

Scaling and compression blend a figure with what it stands on. So a pixel is explained as one of the
game's colours or as a blend of two, and a blurred figure keeps its weight and its centre.
"""

from __future__ import annotations

from itertools import combinations

import numpy as np
from scipy import ndimage

from playprint.arrays import Singles
from playprint.video.levels import CELLS

MAX_COLORS = 22

_CUBE = np.asarray(np.indices((CELLS,) * 3).reshape(3, -1).T * 8 + 3.5, np.float32)
_SCENE_COLORS = 10
_APART = 34  # between two colours of a game
_TOLERANCE = 14  # how far capture usually moves a colour
_BLEND = 0.12  # the odds of a blend with the commonest colour, against a pure colour
_STRANGE = 0.002  # and of a colour that is neither
# Luma, then two colour differences, which count for less as codecs keep them less well.
_METRIC = np.array(
    [[0.449, 0.881, 0.171], [-0.186, -0.364, 0.55], [0.55, -0.461, -0.089]], np.float32
).T
_NAMES = {
    "black": (10, 10, 10),
    "dark grey": (70, 70, 70),
    "grey": (150, 150, 150),
    "white": (250, 250, 250),
    "red": (235, 55, 55),
    "dark red": (135, 25, 25),
    "orange": (250, 140, 30),
    "brown": (130, 90, 50),
    "yellow": (245, 225, 70),
    "olive": (150, 145, 45),
    "green": (65, 205, 100),
    "dark green": (25, 105, 45),
    "cyan": (70, 220, 230),
    "teal": (30, 120, 125),
    "blue": (60, 110, 245),
    "dark blue": (25, 40, 135),
    "pale blue": (175, 200, 250),
    "purple": (130, 60, 165),
    "violet": (215, 95, 245),
    "pink": (250, 160, 190),
    "beige": (220, 190, 145),
}


def find_colors(anywhere: Singles, changing: Singles, means: Singles) -> tuple[Singles, Singles]:
    """A game's (colours, 3) RGB values, and the share of the picture that each has.

    They are the peaks of two histograms over the colour cube: of all pixels, and of changing ones.
    `means` is the mean of the pixels in each cell.
    """
    colors: list[Singles] = []
    for shares, least, most in ((anywhere, 0.004, _SCENE_COLORS), (changing, 0.004, MAX_COLORS)):
        cube = shares.reshape((CELLS,) * 3)
        dense = ndimage.uniform_filter(cube, 3, mode="constant") * 27
        peaks = (dense >= ndimage.maximum_filter(dense, 3)) & (dense > least)
        for cell in sorted(np.flatnonzero(peaks), key=lambda cell: -dense.flat[cell]):
            near = shares * (abs(_CUBE - _CUBE[cell]).max(1) <= 8)
            color = near @ means / near.sum()
            if len(colors) < most and _is_new(color, colors, dense):
                colors.append(color)
    found = np.array(colors or [means[anywhere.argmax()]], np.float32)
    nearest = _squared_gaps(_CUBE @ _METRIC, found @ _METRIC).argmin(1)
    return found, np.bincount(nearest, anywhere, len(found)).astype(np.float32)


def memberships(colors: Singles, shares: Singles) -> Singles:
    """(colours, cells of the colour cube): how much of each colour a pixel holds, from 0 to 1."""
    points = colors @ _METRIC
    gaps = np.ascontiguousarray(_squared_gaps(_CUBE @ _METRIC, points).T)
    held = np.exp(-np.minimum(gaps / (2 * _TOLERANCE**2), 40))
    total = held.sum(0) + _STRANGE
    common = np.sqrt(shares / max(shares.max(), 1e-9))
    for i, j in combinations(range(len(colors)), 2):
        length = max(float(np.square(points[i] - points[j]).sum()), 1.0)
        along = (0.5 + (gaps[i] - gaps[j]) / (2 * length)).clip(0, 1)  # from colour i to colour j
        off = (1 - along) * gaps[i] + along * gaps[j] - along * (1 - along) * length
        odds = np.exp(-np.minimum(off / (2 * _TOLERANCE**2), 40))
        odds *= _BLEND * max(common[i], common[j])
        held[i] += odds * (1 - along)
        held[j] += odds * along
        total += odds
    return np.asarray(held / total, np.float32)


def color_names(colors: Singles) -> list[str]:
    """The nearest everyday name of each colour, numbered where two would share one."""
    nearest = _squared_gaps(colors, np.array(list(_NAMES.values()), np.float32)).argmin(1)
    names = [list(_NAMES)[index] for index in nearest]
    return [
        f"{name} {names[:place].count(name) + 1}" if name in names[:place] else name
        for place, name in enumerate(names)
    ]


def _is_new(color: Singles, known: list[Singles], dense: Singles) -> bool:
    """Whether a peak is neither a known colour, nor a ripple on the ridge of blends between two."""
    points = (np.reshape(known, (-1, 3)) - color) @ _METRIC
    if (np.linalg.norm(points, axis=1) < _APART).any():
        return False

    def density(rgb: Singles) -> float:
        return float(dense[tuple((rgb // 8).astype(int))])

    for (a, first), (b, second) in combinations(zip(points, known, strict=True), 2):
        along = a @ (a - b) / np.square(a - b).sum()
        if 0 < along < 1 and np.linalg.norm(a + along * (b - a)) < _TOLERANCE:
            beside = min(density((color + end) / 2) for end in (first, second))
            if density(color) < 6 * beside:
                return False
    return True


def _squared_gaps(points: Singles, centres: Singles) -> Singles:
    gaps = np.square(points).sum(1)[:, None] - 2 * points @ centres.T + np.square(centres).sum(1)
    return np.asarray(gaps.clip(0), np.float32)
