"""Prepared frames on disk, so that memory does not grow with the amount of video."""

from __future__ import annotations

import hashlib
import os
import tempfile
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import islice
from typing import IO

import numpy as np

from playprint.errors import InputError
from playprint.video.pictures import Pixels
from playprint.video.prepare import SIDE

_BLOCK = 128  # frames written at a time
_FRAME_BYTES = SIDE * SIDE * 3


class FrameCache:
    """A file that several threads add recordings to. It is read, not mapped into memory."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        self._lock = threading.Lock()

    def add(self, frames: Iterable[Pixels]) -> CachedFrames:
        """Store one recording's (SIDE, SIDE, 3) frames."""
        stream, places, count = iter(frames), [], 0
        digest = hashlib.sha256()
        while block := b"".join(frame.tobytes() for frame in islice(stream, _BLOCK)):
            digest.update(block)
            count += len(block) // _FRAME_BYTES
            with self._lock, _room():
                places.append(self._file.seek(0, os.SEEK_END))
                self._file.write(block)
                self._file.flush()
        return CachedFrames(self, tuple(places), count, digest.digest()[:16])

    def read(self, place: int, count: int) -> bytes:
        """`count` frames from a place in the file."""
        with self._lock:
            self._file.seek(place)
            return self._file.read(count * _FRAME_BYTES)


@dataclass(frozen=True)
class CachedFrames:
    """One recording in a cache."""

    cache: FrameCache
    places: tuple[int, ...]
    count: int
    fingerprint: bytes  # equal for recordings that show the same frames

    def read(self, start: int, stop: int, stride: int = 1) -> Pixels:
        """Frames `start:stop:stride`. Beyond either end, the end frame repeats."""
        wanted = np.arange(start, stop, stride).clip(0, self.count - 1)
        first, last = int(wanted[0]), int(wanted[-1]) + 1
        parts = []
        for block in range(first // _BLOCK, (last - 1) // _BLOCK + 1):
            low, high = max(first, block * _BLOCK), min(last, (block + 1) * _BLOCK)
            place = self.places[block] + (low - block * _BLOCK) * _FRAME_BYTES
            parts.append(self.cache.read(place, high - low))
        frames = np.frombuffer(b"".join(parts), np.uint8).reshape(-1, SIDE, SIDE, 3)
        return np.asarray(frames.take(wanted - first, axis=0), np.uint8)


class NoRoomError(InputError):
    """The temporary folder is full, which is no fault of the recording being read."""


@contextmanager
def frame_cache() -> Iterator[FrameCache]:
    """A cache in a nameless temporary file, which even a killed process leaves nothing of."""
    with _room():
        file = tempfile.TemporaryFile(prefix="playprint-")  # noqa: SIM115
    try:
        yield FrameCache(file)
    finally:
        with suppress(OSError):  # closing repeats a write that failed
            file.close()


@contextmanager
def _room() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise NoRoomError(
            f"Frames cannot be kept in the temporary folder: {error.strerror}. They take 12 kB "
            "each. Free some space, or point TMPDIR at a larger disk."
        ) from error
