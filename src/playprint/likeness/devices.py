"""Where the networks run."""

from __future__ import annotations

import os
import re
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import copy_context
from typing import TypeVar

import cv2
import torch
from threadpoolctl import threadpool_limits

from playprint.errors import InputError

Value = TypeVar("Value")

_forked = threading.Event()
_APPLE = "playprint-mps"
_apple_thread = ThreadPoolExecutor(1, _APPLE)  # which starts when it is first given work


def _after_fork() -> None:
    """OpenMP's threads do not survive a fork, and a child that waits for them hangs."""
    _forked.set()
    torch.set_num_threads(1)


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_after_fork)


def check_device(name: object) -> str:
    """The `device` option, which only the machine that does the work can resolve."""
    if not isinstance(name, str) or not re.fullmatch(r"auto|cpu|mps|cuda(:\d{1,3})?", name):
        raise InputError(f"device must be auto, cpu, cuda, cuda:N or mps; got {name!r}.")
    return name


def choose_device(option: object) -> str:
    """This machine's torch device: `auto` takes CUDA, then Apple's GPU, then the CPU."""
    if (name := check_device(option)) == "cpu":
        return name
    n_cuda = torch.cuda.device_count() if torch.cuda.is_available() else 0
    apple = torch.backends.mps.is_available()
    if name == "auto":
        return "cuda" if n_cuda else "mps" if apple else "cpu"
    if not (apple if name == "mps" else int(name[5:] or 0) < n_cuda):
        raise InputError(f"PyTorch finds no {name} device on this machine. Pass --device cpu.")
    return name


def on_device(device: str, work: Callable[[], Value]) -> Value:
    """Do some work with a device. Apple's GPU is not thread-safe, so one thread does all of its."""
    if device != "mps" or threading.current_thread().name.startswith(_APPLE):
        return work()
    return _apple_thread.submit(copy_context().run, work).result()


@contextmanager
def threads_each(n_jobs: int, n_tasks: int) -> Iterator[int]:
    """Share `n_jobs` cores among tasks that run side by side, and yield each one's share.

    The layers are small, so tasks on a core each get more done than tasks that take turns.
    """
    before, share = torch.get_num_threads(), max(1, n_jobs // max(1, n_tasks))
    opencv = cv2.getNumThreads()
    with threadpool_limits(1, "blas"):
        cv2.setNumThreads(1)
        torch.set_num_threads(1 if _forked.is_set() else share)
        try:
            yield share
        finally:
            torch.set_num_threads(before)
            cv2.setNumThreads(opencv)
