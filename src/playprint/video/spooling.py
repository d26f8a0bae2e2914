"""Frames in memory as recordings, so that they are measured exactly as files are."""

from __future__ import annotations

import tempfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

from playprint.errors import InputError, quoted, warn
from playprint.files import PathLike, is_path
from playprint.video.recordings import Recording, find_recordings
from playprint.video.write import VideoWriter

Frames = Iterable[Any]
"""One recording: a (time, height, width, 3) uint8 array, or any iterable of frames."""

Source = PathLike | Mapping[Any, Iterable[Frames]] | Iterable[Frames]
"""A path; each player's recordings; or recordings that are a player each."""

_FORMS = "Pass a path, or {player: [frames, ...]} with (time, height, width, 3) uint8 frames."


@contextmanager
def open_recordings(source: Source, fps: float | None, usual: float) -> Iterator[list[Recording]]:
    """A source's recordings. Frames in memory last as lossless files until the block ends.

    All have `fps` frames a second, if it is given. Else those in memory have the `usual` rate.
    """
    if is_path(source):
        yield [replace(recording, fps=fps) for recording in find_recordings(source)]
        return
    if isinstance(source, Mapping) and not source:
        raise InputError(f"There are no recordings in an empty dict. {_FORMS}")
    with tempfile.TemporaryDirectory(prefix="playprint-") as folder:
        found: list[Recording] = []
        for player, name, frames in _labelled(source):
            path = f"{player}/{name}" if name else player
            found.append(Recording(path, player, Path(folder, f"{len(found)}.mkv"), name, fps))
            _write(found[-1], frames, stated_rate(fps, usual))
        yield found


def where(source: Source) -> PathLike:
    """A source, for a message."""
    return source if is_path(source) else "memory"


def stated_rate(fps: float | None, usual: float) -> float:
    """The rate of frames in memory, with a warning if it has to be assumed."""
    if fps is None:
        warn(f"Frames in memory have no timestamps: assuming {usual:.4g} a second. Pass fps=.")
    return fps or usual


def _labelled(source: Any) -> Iterator[tuple[str, str, Frames]]:
    """Each recording's player, name and frames."""
    if not isinstance(source, Mapping):
        yield from ((str(number), "", frames) for number, frames in enumerate(_listed(source)))
        return
    if len(set(map(str, source))) < len(source):
        raise InputError('Two players have ids that read alike, such as 1 and "1". Rename one.')
    for player, own in source.items():
        yield from ((str(player), str(n), frames) for n, frames in enumerate(_listed(own)))


def _listed(given: Any) -> Iterator[Frames]:
    """Several recordings, or the frames of a lone one, as recordings."""
    items = items_of(given)
    for first in items:
        everything = chain([first], items)
        is_frame = isinstance(first, np.ndarray) and first.shape[2:] in ((), (1,), (3,), (4,))
        yield from [everything] if is_frame else everything
        return
    yield ()  # which is refused by name, so that no player goes missing unseen


def items_of(given: Any) -> Iterator[Any]:
    """What should be frames or recordings in memory, one at a time."""
    if is_path(given) or isinstance(given, bytes) or not isinstance(given, Iterable):
        raise InputError(f"{quoted(given)} stands where frames should. {_FORMS}")
    if isinstance(given, Mapping):
        raise InputError("A dict stands where one recording should. Pass its frames alone.")
    if isinstance(given, np.ndarray) and (given.ndim < 3 or given.shape[2:] in ((3,), (4,))):
        raise InputError(f"An array of shape {given.shape} is no recording. {_FORMS}")
    return iter(given)


def _write(recording: Recording, frames: Frames, fps: float) -> None:
    count = 0
    with closing(VideoWriter(recording.location, fps)) as writer:
        for frame in items_of(frames):
            try:
                writer.write(frame)
            except InputError as error:
                raise InputError(f"{quoted(recording.path)}, frame {count:,}: {error}") from error
            count += 1
    if not count:
        raise InputError(
            f"{quoted(recording.path)} has no frames. An iterator can be read only once: make a "
            "new one for each call."
        )
