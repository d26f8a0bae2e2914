"""Turning a recording into small frames, and those into grey or gradient images."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Any

import numpy as np
from annotated_types import Interval, MaxLen

from playprint.arrays import Pixels
from playprint.errors import InputError, check_whole
from playprint.parallel import stop_point
from playprint.video.frames import MAX_FPS, MIN_FPS, read_capture, resample
from playprint.video.pictures import Capture, Picture
from playprint.video.recordings import Recording

SIDE = 64
IMAGES = ("gradient", "gray")

MAX_MASKS = 64
MAX_COORDINATE = 1 << 20

Rate = Annotated[float, Interval(ge=MIN_FPS, le=MAX_FPS)]
Place = Annotated[int, Interval(ge=0, le=MAX_COORDINATE)]
Length = Annotated[int, Interval(ge=1, le=MAX_COORDINATE)]
Box = tuple[Place, Place, Length, Length]  # x, y, width, height


@dataclass(frozen=True)
class Footage:
    """A recording to decode."""

    path: Path
    capture: Capture
    fps: float | None = None  # replaces its timestamps
    threads: int = 1

    @classmethod
    def open(cls, recording: Recording, threads: int = 1) -> Footage:
        """Read how a recording was captured."""
        return cls(recording.location, read_capture(recording.location), recording.fps, threads)

    @property
    def stated(self) -> Capture:
        """Its capture, at the frame rate that was given if one was."""
        return replace(self.capture, fps=self.fps or self.capture.fps)

    def rate(self, usual: float) -> float:
        """Its frames a second, or `usual` if nothing says."""
        own = self.stated.fps or usual
        if not MIN_FPS <= own <= MAX_FPS:
            raise InputError(
                f"{self.path}: its timestamps give {own:.4g} frames a second, outside {MIN_FPS:g} "
                f"to {MAX_FPS:g}. Pass the true rate with --fps."
            )
        return own

    def pictures(self, rate: float, usual: float) -> Iterator[Picture]:
        """The picture on screen at each tick of `rate` a second."""
        timed = self.fps is None and self.capture.fps is not None
        for picture in resample(
            self.path, rate, self.rate(usual), timed=timed, threads=self.threads
        ):
            stop_point()
            yield picture


@dataclass(frozen=True)
class Preparation:
    """What a model does to every recording. Boxes are in pixels of a `width` by `height` frame."""

    rate: Rate
    width: Length
    height: Length
    crop: Box | None = None
    masks: Annotated[tuple[Box, ...], MaxLen(MAX_MASKS)] = ()
    sharp: bool = False  # enlarge by repeating pixels, which keeps a tiny avatar's colour

    def __post_init__(self) -> None:
        boxes = [("crop", self.crop)] if self.crop else []
        for name, (x, y, w, h) in boxes + [("mask", mask) for mask in self.masks]:
            if x + w > self.width or y + h > self.height:
                raise InputError(
                    f"--{name} {x},{y},{w},{h} reaches outside the {self.width}x{self.height} "
                    "frame. Give X,Y,W,H in pixels from its top left corner."
                )

    @property
    def area(self) -> Box:
        """The play area."""
        return self.crop or (0, 0, self.width, self.height)

    def boxed(self, rgb: Pixels, *, scaled: bool) -> Pixels:
        """A whole frame of any size, masked and cropped."""
        margin = 2 if scaled else 0  # scaling smears an overlay's edge
        if self.masks:
            rgb = rgb.copy()
            for mask in self.masks:
                rgb[self._slices(mask, rgb, margin)] = 0
        if self.crop:
            rgb = rgb[self._slices(self.crop, rgb, -margin)]
        return rgb

    def _slices(self, box: Box, rgb: Pixels, margin: int) -> tuple[slice, slice]:
        """A box's rows and columns in a frame of any size, grown except at the frame's edge."""

        def cut(start: int, length: int, whole: int, size: int) -> slice:
            low = start * size // whole - (margin if start else 0)
            high = math.ceil((start + length) * size / whole)
            high += margin if start + length < whole else 0
            return slice(max(low, 0), max(high, low + 1))

        x, y, w, h = box
        return cut(y, h, self.height, rgb.shape[0]), cut(x, w, self.width, rgb.shape[1])


@dataclass(frozen=True)
class Framing(ABC):
    """How a model looks at a recording, whatever the recording's own rate and size."""

    preparation: Preparation
    fps: Rate  # the humans' own, which stands in where a recording states none

    @abstractmethod
    def frames(self, footage: Footage) -> Iterator[tuple[Pixels, float]]:
        """The frames to measure, each with the ticks that have gone by since the one before."""

    @abstractmethod
    def square(self, frame: Pixels) -> Pixels:
        """What the networks see of one of those frames."""


def gray(rgb: Pixels) -> Pixels:
    """Luma by the weights of ITU-R BT.601, over the last axis."""
    red, green, blue = (rgb[..., channel].astype(np.uint16) for channel in range(3))
    return np.asarray((77 * red + 150 * green + 29 * blue + 128) >> 8, np.uint8)


def gradient(images: Pixels) -> Pixels:
    """The absolute Laplacian [2 0 2; 0 -8 0; 2 0 2] of (n, height, width) images, clipped."""
    wide = np.pad(images, ((0, 0), (1, 1), (1, 1)), mode="reflect").astype(np.int16)
    pairs = wide[:, :-2] + wide[:, 2:]
    laplacian = pairs[:, :, :-2] + pairs[:, :, 2:] - 4 * wide[:, 1:-1, 1:-1]
    return np.asarray(np.minimum(2 * np.abs(laplacian), 255), np.uint8)


def network_images(rgb: Pixels, images: str) -> Pixels:
    """What a network sees of (n, SIDE, SIDE, 3) frames: `gray` or `gradient` images."""
    return gradient(gray(rgb)) if images == "gradient" else gray(rgb)


def check_boxes(crop: Any, mask: Any) -> tuple[Box | None, tuple[Box, ...]]:
    """The play area, if one is given, and the overlays: none, one rectangle or several."""
    area = None if crop is None else _box("crop", crop)
    if mask is None:
        return area, ()
    if not _is_list(mask) or (len(mask) and not _is_list(mask[0])):
        return area, (_box("mask", mask),)
    if len(mask) > MAX_MASKS:
        raise InputError(f"There can be at most {MAX_MASKS} masks; got {len(mask):,}.")
    return area, tuple(_box("mask", box) for box in mask)


def _box(name: str, value: Any) -> Box:
    if not _is_list(value) or len(value) != 4:
        raise InputError(f"{name} must be four whole numbers X,Y,W,H; got {value!r}.")
    x, y, w, h = (
        check_whole(f"{name}'s {part}", number, int(part in "WH"), MAX_COORDINATE)
        for part, number in zip("XYWH", value, strict=True)
    )
    return x, y, w, h


def _is_list(value: Any) -> bool:
    return isinstance(value, Sequence | np.ndarray) and not isinstance(value, str | bytes)
