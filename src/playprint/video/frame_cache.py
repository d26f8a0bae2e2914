"""Prepared frames on disk, so that memory does not grow with the amount of video."""

from __future__ import annotations

import hashlib
import math
import os
import tempfile
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import islice
from typing import IO

import numpy as np

from playprint.arrays import Pixels
from playprint.errors import InputError

_BLOCK = 32  # frames written at a time


class FrameCache:
    """A file that several threads add recordings to. It is read, not mapped into memory."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        self._lock = threading.Lock()

    def add(self, frames: Iterable[Pixels]) -> CachedFrames:
        """Store one recording's frames, which have one shape."""
        stream, places, count = iter(frames), [], 0
        digest, shape = hashlib.sha256(), tuple[int, ...]()
        while some := list(islice(stream, _BLOCK)):
            block, shape = b"".join(frame.tobytes() for frame in some), some[0].shape
            digest.update(block)
            count += len(some)
            with self._lock, _room():
                places.append(self._file.seek(0, os.SEEK_END))
                self._file.write(block)
                self._file.flush()
        return CachedFrames(self, tuple(places), count, shape, digest.digest()[:16])

    def read(self, place: int, count: int) -> bytes:
        """`count` bytes from a place in the file."""
        with self._lock:
            self._file.seek(place)
            return self._file.read(count)


@dataclass(frozen=True)
class CachedFrames:
    """One recording in a cache."""

    cache: FrameCache
    places: tuple[int, ...]
    count: int
    shape: tuple[int, ...]
    fingerprint: bytes  # equal for recordings that show the same frames

    def read(self, start: int, stop: int, stride: int = 1) -> Pixels:
        """Frames `start:stop:stride`. Beyond either end, the end frame repeats."""
        wanted = np.arange(start, stop, stride).clip(0, self.count - 1)
        first, last = int(wanted[0]), int(wanted[-1]) + 1
        parts, size = [], math.prod(self.shape)
        for block in range(first // _BLOCK, (last - 1) // _BLOCK + 1):
            low, high = max(first, block * _BLOCK), min(last, (block + 1) * _BLOCK)
            place = self.places[block] + (low - block * _BLOCK) * size
            parts.append(self.cache.read(place, (high - low) * size))
        frames = np.frombuffer(b"".join(parts), np.uint8).reshape(-1, *self.shape)
        return np.asarray(frames.take(wanted - first, axis=0), np.uint8)

    def frame(self, index: int) -> Pixels:
        """One frame."""
        return np.asarray(self.read(index, index + 1)[0])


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
