"""A recording's frames, as stored or resampled to a frame rate."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path

import av
import numpy as np

from playprint.arrays import Pixels
from playprint.errors import InputError, require, warn
from playprint.files import PathLike
from playprint.video.containers import video_capture, video_pictures
from playprint.video.pictures import Capture, Picture
from playprint.video.recordings import existing

DEFAULT_FPS = 30.0
MIN_FPS, MAX_FPS = 0.1, 1000.0
MAX_GAP_SECONDS = 600


def read_frames(path: PathLike) -> Iterator[Pixels]:
    """Stream a video file or a folder of numbered images as upright (height, width, 3) uint8 RGB.

    Every stored frame comes once, whatever its timestamp. If the size changes midway, later
    frames are scaled to the size of the first.
    """
    source = existing(path)
    capture = read_capture(source)
    size = (capture.width, capture.height)
    return (np.array(pixels(source, picture, size), order="C") for picture in _pictures(source))


def timed_frames(path: PathLike, fps: float | None, usual: float) -> tuple[Iterator[Pixels], float]:
    """A recording's frames at an even rate, and that rate: `fps`, its own, or else `usual`."""
    source = existing(path)
    capture = read_capture(source)
    if not (fps or capture.fps):
        warn(f"{source} has no timestamps: assuming {usual:.4g} frames a second. Pass fps=.")
    rate, size = fps or capture.fps or usual, (capture.width, capture.height)
    pictures = resample(source, rate, rate, timed=not fps and bool(capture.fps))
    return (pixels(source, picture, size) for picture in pictures), rate


def read_capture(path: Path) -> Capture:
    """How a recording was made, from its start alone."""
    if not existing(path).is_dir():
        return video_capture(path)
    require("video", "PIL")
    from playprint.video.image_folders import folder_capture

    return folder_capture(path)


def pixels(path: Path, picture: Picture, size: tuple[int, int]) -> Pixels:
    """A picture's pixels at `size`, or an error that names the recording."""
    try:
        return picture.pixels(size)
    except (av.FFmpegError, ValueError) as error:
        raise InputError(
            f"{path}: its pixels cannot be converted to RGB ({error}). Export it again."
        ) from error


def resample(
    path: Path, rate: float, fps: float, *, timed: bool, threads: int = 1
) -> Iterator[Picture]:
    """The picture on screen at each tick of `rate` a second, from the first frame on.

    `fps` is the recording's own rate. Unless it is `timed`, that rate replaces its timestamps.
    """
    slack = 0.49 / max(rate, fps)  # a frame that is a little late still belongs to its tick
    shown, stamp, now, tick = None, None, 0.0, 0
    for picture in _pictures(path, threads):
        if shown is not None:
            gap = 1 / fps
            if timed and picture.time is not None and stamp is not None:
                gap = picture.time - stamp
            if gap > MAX_GAP_SECONDS:
                raise InputError(
                    f"{path}: {gap:,.0f} s pass between two frames, above the limit of "
                    f"{MAX_GAP_SECONDS} s. If its timestamps are wrong, pass --fps."
                )
            if gap < 0:
                warn(f"{path}: its timestamps run backwards. If they are wrong, pass --fps.")
                gap = 1 / fps
            now += gap
            while tick / rate + slack < now:
                yield shown
                tick += 1
        shown, stamp = picture, picture.time
    while shown is not None and tick / rate + slack < now + 1 / fps:
        yield shown
        tick += 1


def _pictures(path: Path, threads: int = 1) -> Iterator[Picture]:
    if path.is_dir():
        from playprint.video.image_folders import folder_pictures

        pictures = folder_pictures(path)
    else:
        pictures = video_pictures(path, threads)
    sizes: list[tuple[int, int]] = []
    for picture in pictures:
        if len(sizes) < 2 and picture.size not in sizes:
            sizes.append(picture.size)
            if len(sizes) == 2:
                change = " to ".join(f"{width}x{height}" for width, height in sizes)
                warn(f"{path} changes size midway, from {change}. Frames are scaled to one size.")
        yield picture
