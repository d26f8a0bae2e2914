"""Turning a recording into small frames, and those into grey or gradient images."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from playprint.errors import InputError
from playprint.parallel import stop_point
from playprint.video.frames import MAX_FPS, MIN_FPS, pixels, resample
from playprint.video.pictures import Capture, Picture, Pixels

SIDE = 64
IMAGES = ("gradient", "gray")

Box = tuple[int, int, int, int]  # x, y, width, height

_ROUGH_SIDE = 3 * SIDE  # FFmpeg scales a larger play area down to this; the rest is exact


@dataclass(frozen=True)
class Footage:
    """A recording to decode."""

    path: Path
    capture: Capture
    fps: float | None = None  # replaces its timestamps
    threads: int = 1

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

    rate: float
    width: int
    height: int
    crop: Box | None = None
    masks: tuple[Box, ...] = ()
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

    def frames(self, footage: Footage) -> Iterator[Pixels]:
        """A recording as format 1's (SIDE, SIDE, 3) frames, at the model's rate."""
        last, small = None, np.empty(0, np.uint8)
        for picture in footage.pictures(self.rate, self.rate):
            if picture is not last:
                small = self.frame(picture, footage.path)
                last = picture
            yield small

    def frame(self, picture: Picture, path: Path = Path("A frame")) -> Pixels:
        """One picture as a (SIDE, SIDE, 3) frame."""
        size = self._rough_size(picture.size)
        rgb = self.boxed(pixels(path, picture, size), scaled=size != picture.size)
        return resize(rgb, sharp=self.sharp)

    def _rough_size(self, size: tuple[int, int]) -> tuple[int, int]:
        _, _, width, height = self.area
        limit = (_ROUGH_SIDE * self.width // width, _ROUGH_SIDE * self.height // height)
        if size[0] * size[1] <= 2 * limit[0] * limit[1]:
            return size
        return min(size[0], limit[0]), min(size[1], limit[1])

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


def resize(rgb: Pixels, *, sharp: bool = False) -> Pixels:
    """Resize (height, width, 3) to (SIDE, SIDE, 3): each new pixel is the mean of its area."""
    height, width, _ = rgb.shape
    rows = _areas(height, sharp) @ rgb.reshape(height, width * 3).astype(np.float32)
    planes = np.ascontiguousarray(rows.reshape(SIDE, width, 3).transpose(0, 2, 1))
    small = planes.reshape(SIDE * 3, width) @ _areas(width, sharp).T
    return (small + 0.5).astype(np.uint8).reshape(SIDE, 3, SIDE).transpose(0, 2, 1).copy()


@lru_cache(maxsize=16)
def _areas(size: int, sharp: bool) -> NDArray[np.float32]:
    """(SIDE, size): the share that each old pixel has in each new one."""
    edges, cells = np.arange(SIDE + 1)[:, None] * size / SIDE, np.arange(size)
    shares: NDArray[np.float64]
    if sharp and size < SIDE:
        shares = 1.0 * (cells == (edges[:-1] + edges[1:]) // 2)
    else:
        shares = (np.minimum(edges[1:], cells + 1) - np.maximum(edges[:-1], cells)).clip(0)
    return np.asarray(shares / shares.sum(1, keepdims=True), np.float32)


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
