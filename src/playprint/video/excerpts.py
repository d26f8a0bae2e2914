"""A few seconds of a recording as a looping image, at the recording's own size."""

from __future__ import annotations

import io
import math
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from PIL import Image

from playprint.errors import InputError, collect_warnings
from playprint.video.frames import pixels, read_capture, resample
from playprint.video.recordings import Recording

_PIXELS = 30_000_000  # in all frames of a loop; a larger picture gets fewer of them
_FEWEST_FRAMES = 12
_FASTEST, _FASTEST_TURNS = 15.0, 40.0  # frames a second. A snap of the view lasts a single one
_LOSSLESS_PIXELS = 400 * 300  # a picture this small is shown enlarged


@dataclass(frozen=True)
class Excerpt:
    """A stretch of a recording, in seconds from its first frame."""

    recording: Recording
    start: float
    end: float
    caption: str = ""
    turning: bool = False  # whether it is in first person
    loop: bytes | None = field(default=None, repr=False)  # animated WebP, once it is filmed


def filmed(excerpts: Sequence[Excerpt], rate: float) -> list[Excerpt]:
    """The excerpts with their loops, where their files can still be read. Each is read once.

    A recording without timestamps has `rate` frames a second.
    """
    waiting: dict[Path, set[Excerpt]] = {}
    for excerpt in excerpts:
        if excerpt.loop is None:
            waiting.setdefault(excerpt.recording.location, set()).add(excerpt)
    loops: dict[Excerpt, bytes] = {}
    for path, wanted in waiting.items():
        with suppress(InputError), collect_warnings(silent=True):  # scoring has given them
            loops.update(_loops(path, list(wanted), rate))
    return [replace(excerpt, loop=loops.get(excerpt, excerpt.loop)) for excerpt in excerpts]


def _loops(path: Path, excerpts: list[Excerpt], rate: float) -> Iterator[tuple[Excerpt, bytes]]:
    capture, fps = read_capture(path), excerpts[0].recording.fps
    own, size = fps or capture.fps or rate, (capture.width, capture.height)
    room = max(_FEWEST_FRAMES, _PIXELS // math.prod(size)) / max(e.end - e.start for e in excerpts)
    turning = excerpts[0].turning
    fastest = _FASTEST_TURNS if turning else _FASTEST
    shown = own / math.ceil(own / min(room, fastest) - 1e-6)  # every n-th frame, for an even pace
    frames: dict[Excerpt, list[Image.Image]] = {excerpt: [] for excerpt in excerpts}
    for tick, picture in enumerate(resample(path, shown, own, timed=not fps and bool(capture.fps))):
        now = (tick + 0.5) / shown
        for excerpt in [excerpt for excerpt in frames if excerpt.start <= now]:
            frames[excerpt].append(Image.fromarray(pixels(path, picture, size)))
            if now + 1 / shown >= excerpt.end:
                yield excerpt, _encoded(frames.pop(excerpt), shown, turning)
        if not frames:
            break
    yield from (
        (excerpt, _encoded(images, shown, turning)) for excerpt, images in frames.items() if images
    )


def _encoded(images: list[Image.Image], rate: float, turning: bool) -> bytes:
    data, small = io.BytesIO(), not turning and math.prod(images[0].size) <= _LOSSLESS_PIXELS
    options = {"duration": round(1000 / rate), "lossless": small, "quality": 60, "method": 0}
    images[0].save(data, "WEBP", save_all=True, append_images=images[1:], loop=0, **options)
    return data.getvalue()
