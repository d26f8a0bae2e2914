"""Writing frames to a lossless video, one at a time."""

from __future__ import annotations

import math
import numbers
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from fractions import Fraction
from pathlib import Path
from typing import cast

import av
import numpy as np
from av.video.stream import VideoStream
from numpy.typing import NDArray

from playprint.errors import InputError, quoted, warn

_TICK = Fraction(1, 1000)  # Matroska counts time in milliseconds
MIN_FPS, MAX_FPS = 0.01, 1000

# Both keep RGB exactly. The first is the faster and smaller, but some FFmpeg builds lack it.
CODECS: dict[str, tuple[str, dict[str, str]]] = {
    "libx264rgb": ("rgb24", {"qp": "0", "preset": "ultrafast"}),
    "ffv1": ("bgr0", {"level": "1"}),
}


def check_fps(fps: object) -> float:
    """Return a frame rate as a float, refusing one that a video cannot hold."""
    rate = float(fps) if isinstance(fps, numbers.Real) and not isinstance(fps, bool) else math.nan
    if not MIN_FPS <= rate <= MAX_FPS:
        raise InputError(f"fps must be a number from {MIN_FPS} to {MAX_FPS}; got {quoted(fps)}.")
    return rate


def as_rgb(frame: object) -> NDArray[np.uint8]:
    """A grey, RGB or RGBA frame as contiguous (height, width, 3) bytes."""
    pixels = np.asarray(frame)
    if pixels.ndim == 2:
        pixels = pixels[..., None]
    shaped = pixels.ndim == 3 and pixels.size > 0 and pixels.shape[2] in (1, 3, 4)
    if not shaped or pixels.dtype != np.uint8:
        found = "None" if frame is None else f"{pixels.dtype} of shape {np.shape(pixels)}"
        raise InputError(f"A frame must be a (height, width, 3) array of uint8; got {found}.")
    return np.ascontiguousarray(pixels.repeat(3, 2) if pixels.shape[2] == 1 else pixels[..., :3])


class VideoWriter:
    """Streams frames into a Matroska file, which is whole once `close` has returned."""

    def __init__(self, path: Path, fps: float) -> None:
        self._path = path
        self._rate = Fraction(check_fps(fps)).limit_denominator(1001)
        self._stream: VideoStream | None = None
        self._count, self._resized = 0, False
        with self._writing():
            # Python opens the file, as FFmpeg would read a colon in its name as a protocol.
            self._file = path.open("wb")
            self._container = av.open(self._file, "w", format="matroska")

    def write(self, frame: object, time: float | None = None) -> None:
        """Append a frame, `time` seconds from the first or else at the next step of the rate.

        One of another size than the first is resized, with a warning.
        """
        picture = av.VideoFrame.from_ndarray(as_rgb(frame), format="rgb24")
        picture.pts = round((self._count / self._rate if time is None else time) / _TICK)
        picture.time_base = _TICK
        self._count += 1
        with self._writing():
            stream = self._stream = self._stream or self._open_stream(picture)
            if (picture.width, picture.height) != (stream.width, stream.height):
                if not self._resized:
                    warn(
                        f"The picture changed size midway, so it is resized to the first frame's "
                        f"{stream.width}x{stream.height}. Those frames are not exact."
                    )
                self._resized = True
                picture = picture.reformat(stream.width, stream.height)
            self._container.mux(stream.encode(picture))

    def close(self) -> None:
        """Finish the file."""
        try:
            with self._writing():
                if self._stream is not None:
                    self._container.mux(self._stream.encode())
                self._container.close()
                self._file.close()
        finally:
            self.abandon()

    def abandon(self) -> None:
        """Let go of the file, whatever state it is in."""
        self._stream = None
        for opened in (self._container, self._file):
            with suppress(OSError, av.FFmpegError):
                opened.close()

    def _open_stream(self, first: av.VideoFrame) -> VideoStream:
        codec = next(name for name in CODECS if name in av.codecs_available)
        pixel_format, options = CODECS[codec]
        stream = cast("VideoStream", self._container.add_stream(codec, self._rate, dict(options)))
        stream.width, stream.height, stream.pix_fmt = first.width, first.height, pixel_format
        stream.codec_context.thread_count, stream.codec_context.time_base = 1, _TICK
        return stream

    @contextmanager
    def _writing(self) -> Iterator[None]:
        try:
            yield
        except (OSError, av.FFmpegError) as error:
            raise InputError(
                f"A video could not be written in {self._path.parent}: {error.strerror or error}. "
                "Earlier files are unchanged. Free some space or write somewhere else."
            ) from error
