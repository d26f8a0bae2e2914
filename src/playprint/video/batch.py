"""Reading many recordings side by side, and skipping those that cannot be read."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import TypeVar

import cv2
from threadpoolctl import threadpool_limits

from playprint.errors import InputError, warn
from playprint.parallel import Workers
from playprint.video.frame_cache import NoRoomError
from playprint.video.recordings import Recording

Value = TypeVar("Value")


@contextmanager
def threads_each(n_jobs: int, n_tasks: int) -> Iterator[int]:
    """Share `n_jobs` cores among tasks that run side by side, and yield each one's share.

    Frames are small, so tasks on a core each get more done than tasks that take turns.
    """
    opencv = cv2.getNumThreads()
    with threadpool_limits(1, "blas"):
        cv2.setNumThreads(1)
        try:
            yield max(1, n_jobs // max(1, n_tasks))
        finally:
            cv2.setNumThreads(opencv)


def each(
    pool: Workers, function: Callable[[Recording], Value], items: Sequence[Recording], stage: str
) -> Iterator[Value | InputError]:
    """`function` of each recording on this machine's threads, or the InputError that it raised."""

    def attempt(_: None, recording: Recording) -> Value | InputError:
        try:
            return function(recording)
        except InputError as error:
            return error

    return pool.local().map(attempt, None, items, stage)


def readable(outcomes: Iterable[Value | InputError], where: object) -> Iterator[Value]:
    """The outcomes that are not errors. Those are reported and skipped, unless all are."""
    errors, any_read = [], False
    for outcome in outcomes:
        if isinstance(outcome, NoRoomError):
            raise outcome
        if isinstance(outcome, InputError):
            errors.append(outcome)
        else:
            any_read = True
            yield outcome
    if len(errors) == 1 and not any_read:
        raise errors[0]
    if not any_read:
        raise InputError(
            f"None of the {len(errors)} recordings in {where} can be used. {errors[0]}"
        )
    for error in errors:
        warn(f"Skipped a recording. {error}")
