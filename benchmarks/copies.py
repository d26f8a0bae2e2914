"""Copies of recordings as other recorders would have made them, or with a scrolling camera."""

from fractions import Fraction
from typing import NamedTuple

import av
import cv2
import numpy as np
from av.video.reformatter import VideoReformatter

from playprint import read_frames
from playprint.video.frames import read_capture
from playprint.video.levels import distortion
from playprint.video.recordings import find_recordings

QUICK = {"preset": "veryfast"}


class Recorder(NamedTuple):
    options: dict
    zoom: float = 1
    scaler: str = "POINT"
    levels: tuple = (0, 255, 1)  # black, white and gamma
    codec: str = "libx264"
    pixels: str = "yuv420p"
    fps: float | None = None  # it shows whatever is on screen, starting at any moment


RECORDERS = {
    "wrapper": Recorder({"crf": "23", "preset": "medium"}),
    "desktop": Recorder({"crf": "20", **QUICK}, 4),
    "stream": Recorder({"crf": "33", **QUICK}, 4, "BICUBIC"),
    "washed": Recorder({"crf": "23", **QUICK}, 3, "BILINEAR", (16, 235, 1)),
    "mjpeg": Recorder({"qmin": "8", "qmax": "8"}, 1.5, "LANCZOS", codec="mjpeg", pixels="yuvj420p"),
    "mpeg4": Recorder({"qmin": "8", "qmax": "8"}, 2, "SPLINE", (-19, 278, 1), "mpeg4"),
    "vp9": Recorder(
        {"crf": "40", "b": "0", "deadline": "realtime", "cpu-used": "8"}, codec="libvpx-vp9"
    ),
    "gamma": Recorder({"crf": "26", **QUICK}, 1.25, "BICUBIC", (0, 255, 1.4)),
    "25fps": Recorder({"crf": "23", **QUICK}, fps=25),
    "follow": Recorder({"qp": "0", "preset": "ultrafast"}, codec="libx264rgb", pixels="rgb24"),
}


def copy_folder(source, target, name):
    """Copy every recording under `source` by one of `RECORDERS`. `target` appears when whole."""
    part, rng = target.with_suffix(".part"), np.random.default_rng(0)
    for recording in find_recordings(source):
        path = (part / recording.location.relative_to(source)).with_suffix(".mkv")
        path.parent.mkdir(parents=True, exist_ok=True)
        frames, fps = read_frames(recording.location), read_capture(recording.location).fps
        write(path, following(frames) if name == "follow" else frames, fps, RECORDERS[name], rng)
    part.rename(target)
    return target


def write(path, frames, fps, recorder, rng):
    rate, table = recorder.fps or fps, distortion(*recorder.levels)
    due, scale, convert = rng.random() * bool(recorder.fps), VideoReformatter(), VideoReformatter()
    with av.open(str(path), "w") as container:
        stream = container.add_stream(
            recorder.codec, Fraction(rate).limit_denominator(1001), recorder.options
        )
        stream.pix_fmt, stream.thread_count = recorder.pixels, 1
        for number, rgb in enumerate(frames):
            if not number:
                stream.height, stream.width = (
                    int(s * recorder.zoom) // 2 * 2 for s in rgb.shape[:2]
                )
            while due < number + 1 - 1e-6:
                picture = av.VideoFrame.from_ndarray(cv2.LUT(rgb, table), "rgb24")
                picture = scale.reformat(
                    picture, stream.width, stream.height, interpolation=recorder.scaler, threads=1
                )
                container.mux(
                    stream.encode(convert.reformat(picture, format=recorder.pixels, threads=1))
                )
                due += fps / rate
        container.mux(stream.encode())


def following(frames):
    """Overcooked on tiled ground, through a window of 112x80 that glides after the blue cook."""
    tiles = (
        np.random.default_rng(0).integers(0, 56, (26, 34, 1), np.uint8).repeat(8, 0).repeat(8, 1)
    )
    centre = None
    for frame in frames:
        world = np.pad(frame, ((64, 64), (64, 64), (0, 0)))
        cook = np.argwhere((world == (70, 130, 255)).all(2)).mean(0)
        centre = cook if centre is None else 0.65 * centre + 0.35 * cook
        ground = (world[..., :1] <= 130) & (world[..., 1:2] <= 100)
        top, left = np.round(centre - (40, 56)).astype(int)
        yield (world + tiles * ground)[top : top + 80, left : left + 112]
