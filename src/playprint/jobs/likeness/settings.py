"""Checking options, whether a user gave them or a model file did."""

from __future__ import annotations

import numbers
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from playprint.errors import InputError, check_whole
from playprint.network.options import Architecture
from playprint.video.frames import MAX_FPS, MIN_FPS
from playprint.video.prepare import Box

MAX_MASKS = 64
MAX_COORDINATE = 1 << 20


@dataclass(frozen=True)
class Plan:
    """Training's options, checked."""

    architecture: Architecture | None  # None for no network
    fps: float | None
    crop: Box | None
    masks: tuple[Box, ...]
    max_steps: int | None
    max_seconds: float
    device: str
    seed: int
    checkpoint: Path | None
    resume: bool


def check_number(name: str, value: Any, least: float, most: float) -> float:
    """An option as a float, refusing anything but a number in range."""
    real = isinstance(value, numbers.Real) and not isinstance(value, bool)
    if not real or not least <= value <= most:
        raise InputError(f"{name} must be a number from {least:g} to {most:g}; got {value!r}.")
    return float(value)


def check_fps(value: Any) -> float:
    """A frame rate."""
    return check_number("fps (--fps)", value, MIN_FPS, MAX_FPS)


def check_box(name: str, value: Any) -> Box:
    """A rectangle as x, y, width and height."""
    if not _is_list(value) or len(value) != 4:
        raise InputError(f"{name} must be four whole numbers X,Y,W,H; got {value!r}.")
    x, y, w, h = (
        check_whole(f"{name}'s {part}", number, int(part in "WH"), MAX_COORDINATE)
        for part, number in zip("XYWH", value, strict=True)
    )
    return x, y, w, h


def check_masks(value: Any) -> tuple[Box, ...]:
    """None, one rectangle or several."""
    if value is None:
        return ()
    if not _is_list(value) or (len(value) and not _is_list(value[0])):
        return (check_box("mask", value),)
    if len(value) > MAX_MASKS:
        raise InputError(f"There can be at most {MAX_MASKS} masks; got {len(value):,}.")
    return tuple(check_box("mask", box) for box in value)


def _is_list(value: Any) -> bool:
    return isinstance(value, Sequence | np.ndarray) and not isinstance(value, str | bytes)
