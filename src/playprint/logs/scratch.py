"""A private temporary folder for one job, on each machine that works on it."""

from __future__ import annotations

import hashlib
import math
import os
import secrets
import shutil
import socket
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from concurrent.futures import CancelledError
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

import portalocker

from playprint.errors import InputError
from playprint.parallel import Workers, stop_point

# The pause lets the parent's other children stop writing.
_REMOVE = "import shutil, sys, time; sys.stdin.read(); time.sleep(1); shutil.rmtree(sys.argv[1], 1)"

_removed: set[Scratch] = set()


@dataclass(frozen=True)
class Scratch:
    secret: str = field(default_factory=secrets.token_hex, repr=False)

    @property
    def folder(self) -> Path:
        """This machine's and user's, whose name cannot be guessed from another's."""
        user = os.getuid() if hasattr(os, "getuid") else ""  # on Windows each has a folder
        owner = f"{self.secret} {socket.gethostname()} {user}".encode()
        return Path(tempfile.gettempdir(), f"playprint-{hashlib.sha256(owner).hexdigest()[:24]}")

    @contextmanager
    def locked(self, name: str) -> Iterator[Path]:
        """The folder, while no other thread or process on this machine holds this name."""
        folder = self.folder
        try:
            folder.mkdir(0o700, exist_ok=True)
            with portalocker.Lock(folder / f"{name}.lock", timeout=math.inf):
                if self in _removed:
                    raise CancelledError
                stop_point()
                yield folder
        except OSError as error:
            raise InputError(
                f"A large log is sorted by player in {folder}, which failed: "
                f"{error.strerror or error}. Free some space, or point TMPDIR at a larger disk."
            ) from error
        finally:
            if self in _removed:  # a task may outlast a job that was interrupted
                self.remove()

    def remove(self) -> None:
        _removed.add(self)
        shutil.rmtree(self.folder, ignore_errors=True)


@contextmanager
def scratch(pool: Workers) -> Iterator[Scratch]:
    """Its folders go when the block ends. This machine's goes even if the process is killed."""
    own = Scratch()
    with ExitStack() as stack:
        if sys.executable and not getattr(sys, "frozen", False):
            line = [sys.executable, "-I", "-S", "-c", _REMOVE, str(own.folder)]
            watcher = subprocess.Popen(line, stdin=subprocess.PIPE, start_new_session=True)
            stack.enter_context(watcher)
            stack.callback(watcher.kill)
        try:
            yield own
        finally:
            own.remove()
            if pool.client is not None:
                with suppress(OSError):  # the scheduler has gone, which the job has reported
                    pool.client.run(own.remove, on_error="ignore")
