"""Passing frames through another recorder's capture, in memory."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, cast

import av
import cv2
import numpy as np
from av.video.codeccontext import VideoCodecContext
from av.video.reformatter import VideoReformatter

from playprint.arrays import Pixels
from playprint.parallel import stop_point
from playprint.video.levels import distortion

_MOST_PIXELS = 640 * 360
_LEAST_SIDE = 16


@dataclass(frozen=True)
class Recapture:
    """One way to capture: levels, then scaling, then a lossy codec with 4:2:0 chroma."""

    zoom: float
    scaler: int  # one of OpenCV's
    levels: tuple[float, float, float]  # black, white and gamma
    codec: str
    quality: int  # a CRF for H.264, and a quantiser for the others

    @classmethod
    def for_training(cls, zoom: float, harsh: bool, rng: np.random.Generator) -> Recapture:
        """A random capture in H.264 or Motion JPEG, of a desktop's quality or a `harsh` one."""
        scaler = int(rng.choice([cv2.INTER_AREA, cv2.INTER_LINEAR, cv2.INTER_CUBIC]))
        if rng.random() < 0.75 and "libx264" in av.codecs_available:
            crf = rng.integers(28, 37) if harsh else rng.integers(18, 28)
            return cls(zoom, scaler, _levels(rng), "libx264", int(crf))
        return cls(zoom, scaler, _levels(rng), "mjpeg", int(rng.integers(2, 7) + 5 * harsh))

    @classmethod
    def as_wrapper(cls, zoom: float, rng: np.random.Generator) -> Recapture:
        """What an environment's video wrapper writes: H.264 near its default quality."""
        if "libx264" not in av.codecs_available:
            return cls.for_training(zoom, False, rng)
        return cls(zoom, cv2.INTER_AREA, (0, 255, 1), "libx264", int(rng.integers(20, 27)))

    @classmethod
    def for_control(cls, zoom: float, rng: np.random.Generator) -> Recapture:
        """A capture whose scaler and codec training never uses: Lanczos and MPEG-4 part 2."""
        return cls(zoom, cv2.INTER_LANCZOS4, _levels(rng), "mpeg4", 5)

    def __call__(self, frames: Iterable[Pixels], shape: tuple[int, ...]) -> Iterator[Pixels]:
        """Frames of one (height, width, 3) shape, captured and brought back to that shape."""
        height, width, _ = shape
        zoom = min(self.zoom, max(1.0, (_MOST_PIXELS / (width * height)) ** 0.5))
        across, down = (max(_LEAST_SIDE, 2 * round(side * zoom / 2)) for side in (width, height))
        encoder, table = self._encoder(across, down), distortion(*self.levels)
        decoder = cast(
            "VideoCodecContext", av.CodecContext.create(encoder.codec.canonical_name, "r")
        )
        decoder.thread_count, to_yuv, to_rgb = 1, VideoReformatter(), VideoReformatter()
        scaler = self.scaler if zoom > 1 else cv2.INTER_AREA

        def packets() -> Iterator[Any]:
            for number, rgb in enumerate(frames):
                stop_point()
                scaled = cv2.resize(cv2.LUT(rgb, table), (across, down), interpolation=scaler)
                picture = av.VideoFrame.from_ndarray(np.asarray(scaled, np.uint8), "rgb24")
                picture = to_yuv.reformat(picture, format=encoder.pix_fmt, threads=1)
                picture.pts = number
                yield from encoder.encode(picture)
            yield from encoder.encode()
            yield None

        for packet in packets():
            for picture in decoder.decode(packet):
                rgb = to_rgb.reformat(picture, format="rgb24", threads=1).to_ndarray()
                yield np.asarray(
                    cv2.resize(rgb, (width, height), interpolation=cv2.INTER_AREA), np.uint8
                )

    def _encoder(self, width: int, height: int) -> VideoCodecContext:
        encoder = cast("VideoCodecContext", av.CodecContext.create(self.codec, "w"))
        encoder.width, encoder.height, encoder.thread_count = width, height, 1
        encoder.pix_fmt = "yuvj420p" if self.codec == "mjpeg" else "yuv420p"
        encoder.time_base, encoder.framerate, encoder.gop_size = Fraction(1, 10), Fraction(10), 50
        quality = str(self.quality)
        # Its AVX-512 rate control gives other bits from run to run.
        x264 = {"crf": quality, "preset": "veryfast", "x264-params": "cpu-independent=1"}
        encoder.options = x264 if self.codec == "libx264" else {"qmin": quality, "qmax": quality}
        return encoder


def _levels(rng: np.random.Generator) -> tuple[float, float, float]:
    """The right levels, either mix-up of full and limited range, or a wrong gamma."""
    gamma = float(np.exp(rng.uniform(-0.3, 0.3)))
    options = [(0, 255, 1.0), (16, 235, 1.0), (-19, 278, 1.0), (0, 255, gamma), (8, 245, gamma)]
    return options[rng.integers(len(options))]
