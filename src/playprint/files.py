"""Writing a file so that a failure leaves the earlier one whole."""

from __future__ import annotations

import os
import secrets
import shutil
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from typing import TypeGuard

from playprint.errors import InputError

PathLike = str | os.PathLike[str]


def expanded(path: PathLike) -> Path:
    """`path` with a leading ~ as the home folder, as a shell would have it."""
    return Path(os.path.expanduser(path))  # noqa: PTH111 (Path's raises on unknown users)


def check_target(path: PathLike) -> Path:
    """Refuse an output path that cannot be written, before the work that would fill it."""
    target = expanded(path)
    try:
        if target.is_dir():
            raise InputError(f"{target} is a folder. Name a file to write.")
        if target.exists() and not target.is_file():
            raise InputError(f"{target} is not an ordinary file. Name a file to write.")
        folder = target.resolve().parent
        if not folder.is_dir():
            raise InputError(
                f"{target}: the folder {target.parent} does not exist. Create it first."
            )
    except OSError as error:
        raise InputError(f"{target} cannot be written: {error.strerror}.") from error
    if not os.access(folder, os.W_OK):
        raise InputError(f"{target}: its folder is read-only. Write somewhere else.")
    return target


@contextmanager
def replacing(path: PathLike) -> Iterator[Path]:
    """Yield a scratch path beside `path`, and rename it over `path` if the block succeeds."""
    target = check_target(path).resolve()
    with _scratch_beside(target) as scratch, _writing(path):
        yield scratch
        _settle(scratch, target)
        scratch.replace(target)


def replace_together(contents: Mapping[Path, bytes]) -> None:
    """Write several files, or none: a failure leaves every earlier one as it was."""
    with ExitStack() as scratches, ExitStack() as undo:
        staged = []
        for path, content in contents.items():
            target = check_target(path).resolve()
            new, old = (scratches.enter_context(_scratch_beside(target)) for _ in range(2))
            staged.append((path, target, new, old))
            with _writing(path):
                new.write_bytes(content)
                _settle(new, target)
                if target.exists() and len(staged) < len(contents):  # a later rename may fail
                    shutil.copy2(target, old)
        for path, target, new, old in staged:
            with _writing(path):
                new.replace(target)
            undo.callback(partial(old.replace, target) if old.exists() else target.unlink)
        undo.pop_all()


@contextmanager
def _scratch_beside(target: Path) -> Iterator[Path]:
    scratch = target.with_name(f".{target.name[:80]}.{secrets.token_hex(4)}.part")
    try:
        yield scratch
    finally:
        scratch.unlink(missing_ok=True)


def _settle(scratch: Path, target: Path) -> None:
    """Put a scratch file on the disk, with the permissions of the file that it will replace."""
    with scratch.open("rb+") as written:
        os.fsync(written.fileno())
    if target.exists():
        shutil.copymode(target, scratch)


@contextmanager
def _writing(path: PathLike) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        held = isinstance(error, PermissionError)  # Windows replaces no file that is open
        remedy = "Close any program or array that has it open" if held else "Free some space"
        raise InputError(
            f"{path} could not be written: {error.strerror or error}. Any earlier file is "
            f"unchanged. {remedy}, or write somewhere else."
        ) from error


def is_path(source: object) -> TypeGuard[PathLike]:
    """Whether a source is given by a path, and not as data."""
    return isinstance(source, str | os.PathLike)
