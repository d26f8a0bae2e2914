"""Refusing a job that cannot fit in memory before it starts."""

from __future__ import annotations

from contextlib import suppress
from pathlib import Path

import psutil

from playprint.errors import InputError


def total_memory() -> int:
    """Bytes of memory on this machine, or its container's limit if that is lower."""
    total = int(psutil.virtual_memory().total)
    with suppress(ValueError, OSError):
        total = min(total, int(Path("/sys/fs/cgroup/memory.max").read_text()))
    return total


def check_fits(n_bytes: float, what: str, remedy: str) -> None:
    """Refuse `what` if it would take more than three quarters of the memory."""
    total = total_memory()
    if n_bytes > 0.75 * total:
        raise InputError(
            f"{what} would need {n_bytes / 1e9:,.1f} GB of memory, and this machine has "
            f"{total / 1e9:,.1f} GB. {remedy}"
        )
