"""Polars' threads do not survive a fork, and a child that waits for them hangs."""

from __future__ import annotations

import os
from contextlib import suppress
from pathlib import Path

from playprint.errors import InputError

_started_in: int | None = None
"""The process in which Polars is known to have started its threads."""


def refuse_after_fork() -> None:
    global _started_in
    _started_in = _started_in or os.getpid()
    if _started_in != os.getpid():
        raise InputError(
            "read_log cannot run in a process that was forked after its parent had used Polars, "
            'as it would hang. Start workers with multiprocessing.get_context("spawn"), or read '
            "the log in the parent."
        )


def _note_threads() -> None:
    """The parent may have used Polars by itself, which Linux shows."""
    global _started_in
    for task in Path("/proc/self/task").glob("*/comm") if _started_in is None else ():
        with suppress(OSError):
            if task.read_bytes() == b"polars-0\n":
                _started_in = os.getpid()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_note_threads)
