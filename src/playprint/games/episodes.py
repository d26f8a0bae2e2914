"""Episodes on disk: claiming a free name, streaming into it, and publishing it when whole."""

from __future__ import annotations

import os
import re
import signal
import tempfile
import threading
import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from playprint.errors import InputError, quoted
from playprint.games import episode_log
from playprint.video.write import VideoWriter, as_rgb

MAX_NAME = 60  # characters; at four bytes each, that still fits a file system's 255
_WINDOWS_DEVICE = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)\s*(\..*)?", re.IGNORECASE)


def check_player(player: object) -> str:
    """Return a player's name, refusing one that is unsafe as a folder or in a spreadsheet."""
    if not isinstance(player, str):
        raise InputError(f"player must be text; got {quoted(player)}.")
    name = unicodedata.normalize("NFC", player).strip()
    if not 0 < len(name) <= MAX_NAME:
        fault = f"must have 1 to {MAX_NAME} characters"
    elif not name.isprintable() or re.search(r'[<>:"/\\|?*]', name):
        fault = 'cannot hold control characters or any of < > : " / \\ | ? *'
    elif name[0] in ".=+-@" or name[-1] == ".":
        fault = "cannot start with any of . = + - @ or end with a dot"
    elif _WINDOWS_DEVICE.fullmatch(name) or name.lower() == episode_log.NAME:
        fault = "cannot be a reserved file name"
    else:
        return name
    raise InputError(
        f"The player {quoted(name)} becomes a folder and a spreadsheet cell, so the name "
        f"{fault}. Choose another."
    )


@contextmanager
def _writing(folder: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(
            f"Cannot record in {folder}: {error.strerror or error}. Finished episodes are "
            "unchanged. Choose a folder that can be written and has space."
        ) from error


@contextmanager
def _uninterrupted() -> Iterator[None]:
    """Hold Ctrl-C back until the block ends, so that frames and actions stay in step."""
    handler = signal.getsignal(signal.SIGINT)
    if threading.current_thread() is not threading.main_thread() or not callable(handler):
        yield
        return
    pressed = []
    signal.signal(signal.SIGINT, lambda *received: pressed.append(received))
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, handler)
        if pressed:
            handler(*pressed[0])


class Episode:
    """One episode under way, in a hidden file that takes its real name on `finish`."""

    def __init__(self, path: Path, scratch: Path, fps: float) -> None:
        self.path, self.player, self.session = path, path.parent.name, path.stem
        self.steps = 0
        self.pace = fps
        """Actions a second, as of the first."""
        self._scratch, self._fps, self._ticks = scratch, fps, 0
        self._first: object = None
        self._video: VideoWriter | None = None
        self._actions = tempfile.TemporaryFile(  # noqa: SIM115
            "w+", encoding="utf-8", dir=path.parent, prefix="."
        )

    def start(self, frame: object) -> None:
        """Add the frame before the first action."""
        self._first = as_rgb(frame).copy()

    @_uninterrupted()
    def add(self, action: str | None, frame: object, ticks: int) -> None:
        """Add an action, if it can be logged, and the frame that it led to `ticks` later."""
        if self._video is None:  # only now is the video's rate known
            self.pace = self._fps / ticks
            self._video = VideoWriter(self._scratch, self.pace)
            self._video.write(self._first)
        self._video.write(frame, (self._ticks + ticks) / self._fps)
        if action is not None:
            with _writing(self.path.parent):
                self._actions.write(f"{self._ticks},{action}\n")
        self._ticks += ticks
        self.steps += 1

    def finish(self, log: episode_log.EventFile) -> None:
        """Publish the video, then the actions."""
        try:
            if self._video is not None:
                self._video.close()
            with _writing(self.path.parent):
                with self._scratch.open("rb+") as written:
                    os.fsync(written.fileno())
                logged = self._actions.tell() > 0
                self._actions.seek(0)
                self._scratch.rename(self.path)
            if logged:
                rows = (line.removesuffix("\n").partition(",") for line in self._actions)
                actions = ((int(tick) / self._fps, action) for tick, _, action in rows)
                log.append(self.player, self.session, actions, 1 / self.pace)
        finally:
            self.discard()

    def discard(self) -> None:
        """Remove whatever has not been published."""
        if self._video is not None:
            self._video.abandon()
        for tidy in (self._actions.close, self._scratch.unlink, self.path.parent.rmdir):
            with suppress(OSError):
                tidy()


class RecordingFolder:
    """Hands out names that no run, past or present, has used."""

    def __init__(self, folder: Path, player: str | None, fps: float) -> None:
        self.prefix = "player"
        """Unnamed players are PREFIX-001, PREFIX-002..."""
        self.episode: Episode | None = None
        self._player, self._fps = player, fps
        self._number = 1  # no lower one is free
        with _writing(folder):
            if folder.exists() and not folder.is_dir():
                raise InputError(f"{folder} is a file. Name a folder to record in.")
            folder.mkdir(parents=True, exist_ok=True)
            self._path = folder.absolute()
            self._log = episode_log.EventFile(self._path)
            self._log.refresh()
        self._process = os.getpid()

    @_uninterrupted()
    def claim(self) -> Episode:
        """The open episode, after opening one if there is none."""
        if self.episode is None:
            with _writing(self._path):
                self._log.refresh()
                self.episode = self._claim(self._player or self._new_player())
            self._process = os.getpid()
        return self.episode

    @_uninterrupted()
    def finish(self) -> None:
        """Publish the open episode, unless it has no steps."""
        if self._process != os.getpid():  # a forked copy must leave its parent's files alone
            return
        if self.episode and self.episode.steps:
            episode, self.episode = self.episode, None
            episode.finish(self._log)
        self.discard()

    def discard(self) -> None:
        """Drop the open episode."""
        if self.episode:
            self.episode.discard()
            self.episode, self._number = None, 1

    def _new_player(self) -> str:
        while True:
            name = f"{self.prefix}-{self._number:03d}"
            self._number += 1
            if name not in self._log.sessions:
                with suppress(FileExistsError):
                    (self._path / name).mkdir()
                    return name

    def _claim(self, player: str) -> Episode:
        home = self._path / player
        home.mkdir(exist_ok=True)
        taken = [int(file.stem) for file in home.iterdir() if file.stem.isdecimal()]
        number = max([self._log.sessions.get(player, 0), *taken])
        while True:
            number += 1
            path, scratch = home / f"{number:03d}.mkv", home / f".{number:03d}.mkv.part"
            with suppress(FileExistsError):
                scratch.touch(exist_ok=False)  # only one process can succeed
                if not path.exists():
                    return Episode(path, scratch, self._fps)
                scratch.unlink()
