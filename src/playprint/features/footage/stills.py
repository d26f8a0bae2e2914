"""What the single-frame control sees of a frame: its scene, and little of its capture."""

from __future__ import annotations

import cv2
import numpy as np

from playprint.arrays import Pixels, Singles
from playprint.video.levels import color_codes
from playprint.video.tracking.scene import Scene

_GRID = 6  # cells a side, so coarse that blur and blocks average out
_LEAST_SLACK = 0.025  # of white: six levels of 255, for a capture that training did not try
_THING = 0.2  # what a figure's worth of colour counts for, against white in a cell


def n_stills(scene: Scene) -> int:
    """How many features a frame has."""
    return 3 * _GRID**2 + len(scene.figures) + len(scene.items)


def describe(scene: Scene, frame: Pixels, levels: Pixels) -> Singles:
    """The colour of each cell of a grid, and the amount of each figure's and item's colour."""
    level = np.asarray(cv2.LUT(frame, levels), np.uint8)
    cells = cv2.resize(level, (_GRID, _GRID), interpolation=cv2.INTER_AREA).ravel() / 255
    counts = np.bincount(color_codes(level).ravel())
    seen = np.flatnonzero(counts)
    held = np.vstack([table[:, seen] for table in scene.tables])
    amounts = (held * (held > 0.5)) @ counts[seen] / scene.weights.max(initial=1)
    return np.concatenate([cells, _THING * np.log1p(amounts)], dtype=np.float32)


def usual_band(plain: Singles, recaptured: Singles) -> Singles:
    """(2, features): the humans' median, less and plus what capture can make of it."""
    slack = np.maximum(1.5 * np.quantile(abs(recaptured - plain), 0.9, axis=0), _LEAST_SLACK)
    return np.asarray(np.median(plain, 0) + np.outer([-1, 1], slack), np.float32)


def beyond(stills: Singles, band: Singles) -> Singles:
    """How far each feature lies outside the usual band."""
    return np.asarray(stills - stills.clip(*band), np.float32)
